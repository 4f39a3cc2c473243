"""The outcome of checking a proof file."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from triply.common.tables import Cell, as_html

from ..algebra.smtlib import write_scripts
from ..recursion.terms import Term
from .model import Paper
from .outcomes import StepResult, TheoremResult, Verdict
from .reading import T
from .wording import Wording

_COLOURS = {"proved": "green", "refuted": "red", "undecided": "yellow"}
_PAGE = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{3pt}
\setlength{\lineskip}{3pt}
\everymath{\displaystyle}
\begin{document}
\raggedright
%s
\end{document}"""
_LEGEND = "Under a proved line, its larger side less its smaller is written as a sum of parts that are not negative."

Section = tuple[str, list[str]]  # a heading, and the lines under it


@dataclass(frozen=True)
class ProofResult:
    """The verdict on each step and on each theorem. `unused` has the assumptions that no proof needed."""

    paper: Paper
    steps: tuple[StepResult, ...]
    theorems: tuple[TheoremResult, ...]
    unused: tuple[str, ...]

    @property
    def theorem(self) -> TheoremResult | None:
        """The last one."""
        return self.theorems[-1] if self.theorems else None

    @property
    def _results(self) -> list[StepResult | TheoremResult]:
        return [*self.steps, *self.theorems]

    def __getitem__(self, id: str) -> StepResult | TheoremResult:
        return {result.id: result for result in self._results}[id]

    @property
    def verdict(self) -> Verdict:
        """The weakest of them."""
        verdicts = {result.verdict for result in self._results}
        return "refuted" if "refuted" in verdicts else "undecided" if "undecided" in verdicts else "proved"

    @property
    def first_error(self) -> str | None:
        """The first line that is not proved and certainly does not follow from what it cites."""
        return next((one.id for one in self._results if one.follows is False and one.verdict != "proved"), None)

    def _evidence(self, words: Wording, step: StepResult) -> Iterator[str]:
        if step.inherits:
            yield f"it follows from {words.prose(', '.join(step.inherits))}, and inherits that failure"
        if step.verdict == "proved" and not step.follows:
            yield f"it {'does not' if step.follows is False else 'was not shown to'} follow from what it cites, but:"
        if step.proof:
            yield from words.certificate(step.proof.argument)
        elif step.witness:
            yield from words.counterexample(step.witness, step.line)
        elif step.gap:
            yield "it does not follow from what it cites, which holds"
            yield from words.counterexample(step.gap, step.line)
        elif step.reason and not step.inherits:
            yield words.prose(step.reason)

    def _section(self, words: Wording, step: StepResult) -> Section:
        line = step.line
        given = [f"if {words.all(one.shown)}" for one in line.given]
        note = [words.prose(line.note)] if line.note else []
        lines = [", ".join([words.all(line.shown), *given]), *note, *self._evidence(words, step)]
        return f"{words.prose(step.id)}, {step.verdict}", lines

    def _of_theorem(self, words: Wording, theorem: TheoremResult) -> Iterator[str]:
        stated = next(one for one in self.paper.theorems if one.id == theorem.id)
        invariant = self.paper.invariant
        yield from [words.prose(stated.entry.note)] if stated.entry.note else []
        for name, sequence in stated.sequences.items():
            yield f"{words.math(Term(name, T))} is the mean, over the whole past, of {words.math(sequence.now)}"
        if invariant:
            yield f"the invariant {words.all(invariant.assumed.shown)} is assumed at the first step"
        if theorem.recursion and (constants := theorem.recursion.system.parameters):
            yield f"the same at every step: {words.all(constants, ', ')}"
        if theorem.inherits:
            yield f"it rests on {words.prose(', '.join(theorem.inherits))}, which is not proved"
        for line in theorem.lines:
            if line.verdict != "proved" or (invariant and stated.entry.invariant and line.line == invariant.preserved):
                heading, lines = self._section(words, line)
                yield from (f"{heading}: {lines[0]}", *lines[1:])
        yield from [words.prose(theorem.reason)] if theorem.reason else []
        if theorem.follows is False:
            yield "it does not follow from these steps, since their recursions allow what is below"
        yield from theorem.recursion.lines(as_latex=words.as_latex) if theorem.recursion else ()

    def _summary(self, words: Wording) -> Iterator[str]:
        if self.first_error:
            yield f"The first line that does not follow is {words.prose(self.first_error)}."
        if heirs := [one.id for one in self._results if one.inherits and one.follows and one.verdict != "proved"]:
            yield f"These only inherit a failure: {words.prose(', '.join(heirs))}."
        if self.unused:
            yield f"No step needed: {words.prose(', '.join(self.unused))}."

    def sections(self, *, as_latex: bool = False) -> list[Section]:
        words = Wording(self.paper, as_latex)
        found = [(words.prose(self.paper.title or "Read as"), [*words.setting(), _LEGEND])]
        found += [self._section(words, step) for step in self.steps]
        for theorem in self.theorems:
            found.append((f"{words.prose(theorem.id)}, {theorem.verdict}", list(self._of_theorem(words, theorem))))
        return [*found, (self.verdict.capitalize(), list(self._summary(words)))]

    def __str__(self) -> str:
        return "\n\n".join("\n  ".join([heading, *lines]) for heading, lines in self.sections())

    def latex(self) -> str:
        """Return a whole page."""
        sections = (
            rf"\subsection*{{{heading}}}" + "\n" + "\n\n".join(lines) for heading, lines in self.sections(as_latex=True)
        )
        return _PAGE % "\n\n".join(sections)

    def _as_dict(self, words: Wording, result: StepResult | TheoremResult) -> dict[str, Any]:
        shown: dict[str, Any] = {key: getattr(result, key) for key in ("id", "verdict", "follows", "reason")}
        shown |= {"inherits": list(result.inherits), "certificate": None, "witness": None}
        if isinstance(result, TheoremResult):
            shown["recursion"] = result.recursion.as_dict() if result.recursion else None
            shown["certificate"] = list(self._of_theorem(words, result)) if result.verdict == "proved" else None
        elif result.proof:
            shown["certificate"] = list(words.certificate(result.proof.argument))
        elif result.witness:
            shown["witness"] = words.as_dict(result.witness, result.line)
        return shown

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        words = Wording(self.paper, as_latex=False)
        summary = {"verdict": self.verdict, "first_error": self.first_error, "unused": list(self.unused)}
        return {"title": self.paper.title, **summary, "steps": [self._as_dict(words, one) for one in self._results]}

    def _repr_html_(self) -> str:
        (title, setting), *sections, (verdict, summary) = self.sections()
        rows: list[list[str | Cell]] = [
            [one.id, Cell(one.verdict, _COLOURS[one.verdict]), Cell("".join(lines[:1]), detail="\n".join(lines[1:]))]
            for one, (_, lines) in zip(self._results, sections, strict=True)
        ]
        head, foot = (
            "<br>".join([f"<b>{escape(lead)}</b>", *map(escape, lines)])
            for lead, lines in ((title, setting), (verdict, summary))
        )
        return f"<p>{head}</p>{as_html(['line', 'verdict', 'claim and evidence'], rows)}<p>{foot}</p>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def write_smtlib(self, folder: str | Path) -> list[Path]:
        """Write each closed obligation as an SMT-LIB script, in place of those of any earlier run."""
        proofs = [proof for one in self._results for proof in one.proofs]
        of_recursion = [script for one in self.theorems if one.recursion for script in one.recursion.scripts]
        return write_scripts([*(script for proof in proofs for script in proof.scripts), *of_recursion], Path(folder))
