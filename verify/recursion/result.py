"""The outcome of checking a recursion."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import mpmath
import sympy as sp

from triply.simulations import write_text

from ..exact import show
from ..formulas import Condition, latex, text
from ..solver import Obligation
from .model import Recursion
from .rates import Case, ProvedBound
from .witness import Witness, table


@dataclass(frozen=True)
class RecursionResult:
    """`proved` with its `obligations`, `refuted` with a `witness`, or `undecided` with a `reason`.

    `bound` is a further proved bound: from a later index after a refutation, or the explicit one when there is no
    claim. `cases` holds the rates found when there is no claim.
    """

    recursion: Recursion
    verdict: Literal["proved", "refuted", "undecided"]
    reason: str | None = None
    witness: Witness | None = None
    obligations: tuple[Obligation, ...] = ()
    bound: ProvedBound | None = None
    cases: tuple[Case, ...] = ()
    assumed_facts: tuple[str, ...] = ()

    @property
    def rate(self) -> str | None:
        """The rate in the first of the `cases`."""
        return text(self.cases[0].rate) if self.cases else None

    @property
    def constant(self) -> str | None:
        """The leading constant in the first of the `cases`."""
        return text(self.cases[0].constant) if self.cases and self.cases[0].constant is not None else None

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        witness, bound = self.witness, self.bound
        return {
            **{name: getattr(self, name) for name in ("verdict", "reason", "rate", "constant")},
            "witness": witness
            and {
                "parameters": {name: str(value) for name, value in witness.parameters.items()},
                "index": witness.index,
                "start": witness.start,
                "sequence": [float(x) if x < 1e308 else mpmath.nstr(mpmath.mpf(int(x)), 17) for x in witness.sequence],
            },
            "cases": [
                {
                    "conditions": list(map(str, case.conditions)),
                    "rate": text(case.rate),
                    "constant": None if case.constant is None else text(case.constant),
                    "credit": case.credit,
                }
                for case in self.cases
            ],
            "bound": bound
            and {"claim": str(bound.claim), "from": text(bound.since), "conditions": list(map(str, bound.conditions))},
            "proof": [obligation.name for obligation in self.obligations],
            "assumed_facts": list(self.assumed_facts),
        }

    def lines(self, *, as_latex: bool = False) -> list[str]:
        """Return the outcome for people, as plain text or as LaTeX."""
        recursion, t = self.recursion, self.recursion.t

        def math(item: Condition | sp.Expr) -> str:
            if isinstance(item, Condition):
                return f"${recursion.short(item).latex()}$" if as_latex else str(recursion.short(item))
            return f"${latex(item)}$" if as_latex else text(item)

        def when(conditions: tuple[Condition, ...]) -> str:
            return " if " + " and ".join(map(math, conditions)) if conditions else ""

        claim = f": {math(recursion.claim)} for {_from(math, t, recursion.claim_from)}" if recursion.claim else ""
        lines = [f"{self.verdict.capitalize()}{claim}", *([f"Reason: {self.reason}."] if self.reason else [])]
        for case in self.cases:
            size = f"{math(recursion.now)} = O({math(case.rate)})"
            if case.constant is not None:
                size += f", and limsup {math(recursion.now / case.rate)} is at most {math(case.constant)}"
            lines.append(f"{size}{when(case.conditions)} (by {case.credit})")
        if self.witness:
            values = ", ".join(
                math(Condition(sp.Symbol(k), "=", sp.Rational(v))) for k, v in self.witness.parameters.items()
            )
            lines += [f"It first fails at {t} = {self.witness.index}, with {values}.", *self._table(as_latex)]
        if bound := self.bound:
            start = _from(math, t, bound.since)
            if not bound.since.is_number:
                N = sp.Symbol("N")
                start = f"{_from(math, t, N)}, with any whole {_from(math, N, bound.since)}"
            lead = "What does hold" if self.witness else "Explicit bound"
            lines.append(f"{lead}: {math(bound.claim)} for {start}{when(bound.conditions)}")
        for obligation in self.obligations:
            known = [c for c in obligation.hypotheses if c not in recursion.given]
            name = obligation.name.replace(">=", r"$\ge$") if as_latex else obligation.name
            if len(known) > 10:
                lines.append(f"Proved, {name}: by unrolling the step.")
            else:
                given = ", ".join(map(math, known)) or "the assumptions"
                lines.append(f"Proved, {name}: {math(obligation.goal)}, from {given}.")
        return lines

    def _table(self, as_latex: bool) -> list[str]:
        recursion, rows, previous = self.recursion, [], None
        for k, term, bound, broken in table(recursion, self.witness) if self.witness else ():
            if previous is not None and k > previous + 1:
                rows.append(["...", "", "", ""])
            rows.append([str(k), show(term), "" if bound is None else show(bound), "fails" if broken else ""])
            previous = k
        ending = "The last term of the replayed sequence repeats for ever, which is proved to meet the step."
        if as_latex:
            rows.insert(0, [f"${latex(recursion.t)}$", f"${latex(recursion.now)}$", "claimed bound", ""])
            body = [" & ".join(row).replace("≈", r"$\approx$") + r" \\" for row in rows]
            return ["\n".join([r"\begin{tabular}{rrrl}", *body, r"\end{tabular}"]), ending]
        rows.insert(0, [str(recursion.t), str(recursion.now), "claimed bound", ""])
        return [*(f"{a:>8} {b:>18} {c:>18}  {d}".rstrip() for a, b, c, d in rows), ending]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def latex(self) -> str:
        return "\n\n".join(self.lines(as_latex=True))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def write_smtlib(self, folder: str | Path) -> list[Path]:
        """Write each closed obligation as an SMT-LIB script, which any solver should find unsatisfiable."""
        scripts = [script for obligation in self.obligations for script in obligation.smtlib()]
        paths = [Path(folder, f"obligation-{number:02}.smt2") for number in range(1, len(scripts) + 1)]
        for path, script in zip(paths, scripts, strict=True):
            write_text(script, path)
        return paths


def _from(math: Callable[[Any], str], index: sp.Symbol, first: Any) -> str:
    shown = math(index), math(sp.sympify(first, strict=True))
    return f"{shown[0][:-1]} \\ge {shown[1][1:]}" if shown[0].startswith("$") else " >= ".join(shown)
