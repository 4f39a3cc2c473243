"""All the audited steps, and `check`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from triply.common.errors import InputError, suggestion
from triply.common.tables import as_html

from ..algebra.exact import show
from ..constants.derivation import NAMES
from .catalogue import STEPS, Severity, Step
from .hypotheses import HYPOTHESES, STANDARDS
from .judge import Outcome, Trial
from .statements import statement
from .witness import Counterexample
from .wording import claim, full_text, names_of
from .worlds.witnesses import WITNESSES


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
        """The steps that the supplement's argument uses, or for a line of ours, those that its proof does."""
        used = {f"{one.file.name}/{one.id}" for one in self.printed.statement.ancestry[:-1]} if self.step.ours else ()
        return (*self.step.depends_on, *(step.id for step in STEPS.values() if step.ours and step.printed in used))

    @property
    def needs_reconstruction(self) -> bool:
        return self.step.needs_reconstruction

    @property
    def example(self) -> Counterexample:
        """The smallest witness against a refuted step, replayed like the others."""
        if self.step.example is None:
            return self.printed.witnesses[0]
        return _outcome(replace(trials(self.step)[0], witnesses=(WITNESSES[self.step.example],))).witnesses[0]

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one, and any repair holds."""
        repair_holds = self.repaired is None or self.repaired.verdict == "proved"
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
        "statement": full_text(outcome.statement),
        "hypotheses": list(outcome.hypotheses),
        "assumptions": [
            {"id": one.id, "kind": one.kind, "statement": claim(one).text, "why": one.why}
            for one in outcome.assumptions
        ],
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
        return as_html(self.COLUMNS, self.rows())


def _step(id: str) -> Step:
    for step in STEPS.values():
        if step.id.lower() == id.lower():
            return step
    raise InputError(f"there is no step '{id}'; {suggestion(id, STEPS)}")


def trials(step: Step) -> list[Trial]:
    """Return the trial of a step's printed line, and then that of any repair."""
    printed, witnesses = statement(step.printed, step.granted), tuple(WITNESSES[name] for name in step.witnesses)
    standard = STANDARDS[step.standard] if witnesses else ()
    repairs = [Trial(statement(step.repaired))] if step.repaired else []
    return [Trial(printed, standard, witnesses, step.values), *repairs]


def _hypotheses(step: Step) -> set[str]:
    return {id for trial in trials(step) for id in trial.hypotheses}


_outcome = cache(Trial.outcome)


def _checked(step: Step, dropped: frozenset[str]) -> Checked:
    printed, *repaired = (_outcome(trial, dropped) for trial in trials(step))
    return Checked(step, printed, next(iter(repaired), None))


def check(ids: str | Iterable[str] | None = None, *more: str, drop: str | Iterable[str] = ()) -> Audit:
    """Compute the verdicts of the named steps, or of all. `drop` removes hypotheses, to show what breaks."""
    wanted = [*([ids] if isinstance(ids, str) else ids or ()), *more]
    steps = list(map(_step, wanted)) or list(STEPS.values())
    dropped = frozenset([drop] if isinstance(drop, str) else drop)
    known = [id for id in HYPOTHESES if any(id in _hypotheses(step) for step in steps)]
    if unknown := sorted(dropped - set(known)):
        raise InputError(f"'{unknown[0]}' is not a hypothesis here, where they are: {', '.join(known) or 'none'}")
    if dropped and not wanted:
        steps = [step for step in steps if dropped & _hypotheses(step)]
    return Audit(_checked(step, dropped) for step in steps)


def constants_of(id: str) -> list[str]:
    """Return a bound and the definitions of its constants, as its proof file has them."""
    bound = statement(STEPS[id].printed)
    lines = bound.file.statements
    used = {name.name for name in names_of([bound, *bound.assumptions])}
    defined = [one for one in lines.values() if one.role == "definition" and one.id in (*NAMES, "tau")]
    constants = [one for one in lines.values() if one.kind == "constant" and one.conditions[0].left.name in used]
    return [claim(one).text for one in (bound, *defined, *constants)]
