"""All the audited steps, and `check`."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

from triply.simulations import InputError, suggestion

from ..algebra.exact import show
from ..proof.judge import Outcome, judge
from .hypotheses import HYPOTHESES
from .records import Severity, Step
from .steps import coefficients, conclusion, descent, lemma_5_2, lemma_a_1, theorems

STEPS: dict[str, Step] = {
    step.id: step
    for module in (lemma_5_2, descent, coefficients, conclusion, lemma_a_1, theorems)
    for step in module.STEPS
}


@dataclass(frozen=True)
class Checked:
    """A step with its computed verdicts. `repaired` is None where no repair is needed."""

    step: Step
    printed: Outcome
    repaired: Outcome | None

    @property
    def id(self) -> str:
        return self.step.id

    @property
    def severity(self) -> Severity | None:
        return self.step.severity

    @property
    def depends_on(self) -> tuple[str, ...]:
        return self.step.depends_on

    @property
    def needs_reconstruction(self) -> bool:
        return self.step.needs_reconstruction

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one, and any repair holds."""
        repair_holds = self.repaired is None or self.repaired.verdict in ("proved", "tested")
        return self.printed.verdict == self.step.expected and repair_holds

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        plain = {name: getattr(self, name) for name in ("id", "severity", "needs_reconstruction", "as_expected")}
        about = {"title": self.step.title, "ours": self.step.ours, "note": self.step.note}
        outcomes = {"printed": _as_dict(self.printed), "repaired": self.repaired and _as_dict(self.repaired)}
        return plain | about | {"depends_on": list(self.depends_on)} | outcomes

    def __repr__(self) -> str:
        return f"<{self.id}: {self.printed.verdict}" + (f", repair {self.repaired.verdict}>" if self.repaired else ">")


def _as_dict(outcome: Outcome) -> dict[str, Any]:
    return {
        "verdict": outcome.verdict,
        "assumed_facts": list(outcome.assumed_facts),
        "statement": outcome.statement.text,
        "hypotheses": list(outcome.statement.hypotheses),
        "method": outcome.method,
        "witnesses": [{"where": w.where, "left": show(w.left), "right": show(w.right)} for w in outcome.witnesses],
    }


class Audit(list[Checked]):
    """A list of checked steps, which a notebook shows as a table."""

    COLUMNS = ("id", "step", "as printed", "severity", "repair")

    @property
    def as_expected(self) -> bool:
        return all(checked.as_expected for checked in self)

    def rows(self) -> list[tuple[str, ...]]:
        return [
            (c.id, c.step.title, c.printed.verdict, c.severity or "", c.repaired.verdict if c.repaired else "")
            for c in self
        ]

    def _repr_html_(self) -> str:
        rows = [("th", self.COLUMNS), *(("td", row) for row in self.rows())]
        body = "".join("<tr>" + "".join(f"<{tag}>{escape(c)}</{tag}>" for c in row) + "</tr>" for tag, row in rows)
        return f"<table>{body}</table>"


def check(ids: str | Iterable[str] | None = None, *more: str, drop: str | Iterable[str] = ()) -> Audit:
    """Compute the verdicts of the named steps, or of all. `drop` removes hypotheses, to show what breaks."""
    by_lower = {id.lower(): step for id, step in STEPS.items()}
    wanted = [*([ids] if isinstance(ids, str) else ids or ()), *more]
    for id in wanted:
        if id.lower() not in by_lower:
            raise InputError(f"there is no step '{id}'; {suggestion(id, STEPS)}")
    steps = [by_lower[id.lower()] for id in wanted] or list(STEPS.values())
    dropped = frozenset([drop] if isinstance(drop, str) else drop)
    used = {step: {*step.printed.hypotheses, *(step.repaired.hypotheses if step.repaired else ())} for step in steps}
    known = [name for name in HYPOTHESES if any(name in names for names in used.values())]
    if unknown := sorted(dropped - set(known)):
        raise InputError(f"'{unknown[0]}' is not a hypothesis here, where they are: {', '.join(known) or 'none'}")
    if dropped and not wanted:
        steps = [step for step in steps if dropped & used[step]]
    return Audit(
        Checked(s, judge(s.printed, dropped), judge(s.repaired, dropped) if s.repaired else None) for s in steps
    )
