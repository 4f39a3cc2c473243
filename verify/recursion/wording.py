"""The parts of a recursion's outcome in words, as plain text or as LaTeX."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from triply.common.tables import as_latex, as_text

from ..algebra.exact import show
from ..algebra.formulas import Condition, equal, symbol
from ..algebra.kernel import Obligation
from ..algebra.printing import latex, latex_prose, text
from .explicit import ProvedBound
from .model import Recursion
from .rates import Case
from .witness import Witness, table

MAX_HYPOTHESES = 12  # that are listed for one obligation


@dataclass(frozen=True)
class Wording:
    recursion: Recursion
    as_latex: bool

    def math(self, item: Condition | sp.Expr) -> str:
        if isinstance(item, Condition):
            short = self.recursion.short(item)
            return f"${short.latex()}$" if self.as_latex else str(short)
        return f"${latex(item)}$" if self.as_latex else text(item)

    def prose(self, words: str) -> str:
        return latex_prose(words) if self.as_latex else words

    def _at_least(self, name: sp.Expr, least: Any) -> str:
        least = sp.sympify(least, strict=True)
        return rf"${latex(name)} \ge {latex(least)}$" if self.as_latex else f"{text(name)} >= {text(least)}"

    def _when(self, conditions: Sequence[Condition]) -> str:
        return " if " + " and ".join(map(self.math, conditions)) if conditions else ""

    def heading(self, verdict: str, cases: Sequence[Case]) -> str:
        recursion = self.recursion
        if recursion.claim:
            indices = self._at_least(recursion.t, recursion.claim_from)
            return f"{verdict.capitalize()}: {self.math(recursion.claim)} for {indices}"
        if cases and all(case.conditions for case in cases):
            return f"{verdict.capitalize()}, in these cases only"
        return verdict.capitalize()

    def case(self, case: Case) -> str:
        now = self.recursion.now
        size = f"{self.math(now)} = O({self.math(case.rate)})"
        if case.constant is not None:
            size += f", and limsup {self.math(now / case.rate)} is at most {self.math(case.constant)}"
        return f"{size}{self._when(case.conditions)} (by {case.credit})"

    def bound(self, lead: str, bound: ProvedBound) -> str:
        indices = self._at_least(self.recursion.t, bound.first)
        if not bound.first.is_Integer:
            indices += f", with any whole {self._at_least(bound.first, bound.since)}"
        return f"{lead}: {self.math(bound.claim)} for {indices}{self._when(bound.conditions)}"

    def obligations(self, obligations: Iterable[Obligation]) -> Iterator[str]:
        for obligation in obligations:
            shown = [condition for condition in obligation.conclusions if condition.symbols]
            known = [condition for condition in obligation.hypotheses if condition not in self.recursion.given]
            lead = f"Proved, {self.prose(obligation.name)}"
            if len(known) > MAX_HYPOTHESES:
                yield f"{lead}: by unrolling the step."
            elif shown:
                given = ", ".join(map(self.math, known)) or "the assumptions"
                yield f"{lead}: {', '.join(map(self.math, shown))}, from {given}."

    def witness(self, witness: Witness) -> Iterator[str]:
        values = ", ".join(self.math(equal(symbol(name), value)) for name, value in witness.parameters.items())
        yield f"It first fails at {self.math(equal(self.recursion.t, witness.index))}, with {values}."
        columns = [self.math(self.recursion.t), self.math(self.recursion.now), "claimed bound", ""]
        rows = [[self.prose(cell) for cell in row] for row in self._rows(witness)]
        yield from [as_latex(columns, rows)] if self.as_latex else as_text(columns, rows).splitlines()
        yield "The last term of the replayed sequence repeats for ever, which is proved to meet the step."

    def _rows(self, witness: Witness) -> Iterator[list[str]]:
        expected = witness.start
        for k, term, bound, broken in table(self.recursion, witness):
            if k > expected:
                yield ["...", "", "", ""]
            yield [str(k), show(term), "" if bound is None else show(bound), "fails" if broken else ""]
            expected = k + 1
