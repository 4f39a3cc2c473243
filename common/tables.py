"""The one place where a table becomes text, Markdown, HTML or LaTeX. A cell's text is never read as markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any, NamedTuple


class Cell(NamedTuple):
    """Text with a `colour`, which is a key of `COLOURS`, and a `detail` that HTML sets smaller below it."""

    text: str
    colour: str | None = None
    detail: str = ""


class Verbatim(str):
    """A cell that is already Markdown, such as a link."""


COLOURS = {"green": "#00694d", "red": "#b34700", "cyan": "#006a8e", "yellow": "#7a6200", "grey": "#555"}
_STYLE = (
    "<style>.triply table {width: 100%; font-size: 0.9rem} .triply th, .triply td {padding: 2px 8px; "
    "text-align: left; border-bottom: 1px solid #8883; line-height: 1.25} "
    ".triply small {white-space: pre-line}</style>"
)

Rows = Iterable[Sequence[str | Cell]]


def _cell(content: str | Cell) -> Cell:
    return content if isinstance(content, Cell) else Cell(content)


def _tabulated(columns: Sequence[str], rows: Rows, show: Callable[[Cell], str], form: Any, **options: Any) -> str:
    from tabulate import tabulate

    heading, *body = ([show(_cell(content)) for content in row] for row in (columns, *rows))
    return str(tabulate(body, heading, form, disable_numparse=True, **options))


def for_terminal(columns: Sequence[str], rows: Rows) -> str:
    """Return a table that fits standard output, in colour if that is a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell.text, cell.colour or "") for cell in map(_cell, row)))
    console = Console() if Console().is_terminal else Console(width=160)
    with console.capture() as captured:
        console.print(table)
    return captured.get().removesuffix("\n")


def as_text(columns: Sequence[str], rows: Rows) -> str:
    """Return a table of numbers as plain text."""
    return _tabulated(columns, rows, lambda cell: cell.text, "plain", stralign="right")


def as_latex(columns: Sequence[str], rows: Rows) -> str:
    """Return a tabular, from cells that are LaTeX already."""
    return _tabulated(columns, rows, lambda cell: cell.text, "latex_raw", stralign="right")


def markdown_text(text: str) -> str:
    """Keep formulas written in plain text from being read as Markdown."""
    return text if isinstance(text, Verbatim) else re.sub(r"([*_|<])", r"\\\1", text)


def as_markdown(columns: Sequence[str], rows: Rows) -> str:
    """Return a table without padding, so that a change to one cell is a change to one line."""
    from tabulate import DataRow, TableFormat

    def rule(widths: list[int], _: object) -> str:
        return "|" + " --- |" * len(widths)

    line = DataRow("| ", " | ", " |")
    form = TableFormat(None, rule, None, None, line, line, padding=0, with_header_hide=None)
    return _tabulated(columns, rows, lambda cell: markdown_text(cell.text), form, stralign=None)


def _in_html(cell: Cell) -> str:
    text = f'<b style="color:{COLOURS[cell.colour]}">{escape(cell.text)}</b>' if cell.colour else escape(cell.text)
    return f"{text}<br><small>{escape(cell.detail)}</small>" if cell.detail else text


def as_html(columns: Sequence[str], rows: Rows, id: str | None = None) -> str:
    table = _tabulated(columns, rows, _in_html, "unsafehtml", stralign=None)
    identified = f' id="{escape(id)}"' if id else ""
    return f'<div class="triply"{identified}>{_STYLE}{table}</div>'
