"""The parts of a document, and their two forms: Markdown and LaTeX. Text is Unicode, and is never read as markup."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from triply.common import tables
from triply.common.unicode_math import prose_to_latex
from triply.verify import Typeset


class Strong(NamedTuple):
    text: str


class Id(NamedTuple):
    """A name that the command line takes. One that `is_linked` has a heading of its own in the Markdown."""

    text: str
    is_linked: bool = False


Span = str | Typeset | Strong | Id
Text = Span | list[Span]


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    text: Text


class Display(NamedTuple):
    formulas: Sequence[Typeset]


class Bullets(NamedTuple):
    items: Sequence[Text]


class Table(NamedTuple):
    """In LaTeX, the columns have these `shares` of the width."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    shares: Sequence[float] = ()


class Image(NamedTuple):
    name: str
    path: Path


Block = Heading | Paragraph | Display | Bullets | Table | Image


def paragraph(*spans: Span) -> Paragraph:
    return Paragraph(list(spans))


def joined(spans: Iterable[Span], joint: str = ", ") -> list[Span]:
    return [part for span in spans for part in (joint, span)][1:]


def _in_markdown(text: Text) -> str:
    match text:
        case list():
            return "".join(map(_in_markdown, text))
        case Strong():
            return f"**{tables.markdown_text(text.text)}**"
        case Id():
            return f"[`{text.text}`](#{text.text.lower().replace('.', '')})" if text.is_linked else f"`{text.text}`"
    return tables.markdown_text(text if isinstance(text, str) else text.text)


def _aligned(display: Display) -> str:
    if len(display.formulas) == 1:
        return display.formulas[0].latex
    rows = " \\\\\n".join(f"&{formula.latex}" for formula in display.formulas)
    return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_in_markdown(text)}"
        case Paragraph(text):
            return _in_markdown(text)
        case Display():
            return "```math\n" + _aligned(block).replace("<", r"\lt ") + "\n```"
        case Bullets(items):
            return "\n".join(f"- {_in_markdown(item)}" for item in items)
        case Table(columns, rows, _):
            return tables.as_markdown(columns, [[tables.Verbatim(_in_markdown(cell)) for cell in row] for row in rows])
    return f"![{block.name}]({block.path.as_posix().replace(' ', '%20')})"


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_markdown_block(block).strip() for block in blocks) + "\n"


_PAGE = r"""\documentclass[10pt]{article}
\usepackage{amsmath,amssymb,array,longtable}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
\setlength{\tabcolsep}{4pt}
\setlength{\emergencystretch}{3em}
\renewcommand{\arraystretch}{1.4}
\renewcommand{\labelitemi}{$\bullet$}
\begin{document}
\begin{center}{\Large %s\par}%s\end{center}

%s
\end{document}
"""


def _in_latex(text: Text) -> str:
    match text:
        case list():
            return "".join(map(_in_latex, text))
        case Strong():
            return rf"\textbf{{{_in_latex(text.text)}}}"
        case Id():
            return rf"\texttt{{{text.text}}}"
        case Typeset():
            return "$" + text.latex.replace(r",\quad ", "$, $") + "$"
    return prose_to_latex(text)


def _latex_table(table: Table) -> str:
    columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{0.93 * share:.3f}\linewidth}}" for share in table.shares)
    heading, *rows = (" & ".join(map(_in_latex, row)) + r" \\" for row in (table.columns, *table.rows))
    lines = [rf"{{\small\begin{{longtable}}{{{columns}}}", heading, r"\hline\endhead", *rows, r"\end{longtable}}"]
    return "\n".join(lines)


def _latex_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return rf"\{'sub' * (level - 2)}section*{{{_in_latex(text)}}}"
        case Paragraph(text):
            return _in_latex(text)
        case Display():
            return rf"\[{_aligned(block)}\]"
        case Bullets(items):
            return "\n".join([r"\begin{itemize}", *(rf"\item {_in_latex(item)}" for item in items), r"\end{itemize}"])
        case Table():
            return _latex_table(block)
    return ""


def as_latex(title: str, subtitle: str, blocks: Iterable[Block]) -> str:
    body = "\n\n".join(map(_latex_block, blocks)).replace("\n\n\\[", "\n\\[")
    return _PAGE % (_in_latex(title), _in_latex(subtitle), body)
