"""Reaching a statement's verdict: replay its witnesses, try its proofs, and failing those search its worlds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..algebra.exact import sign
from .outcomes import Counterexample, Outcome
from .scalar import Attempt, attempt
from .statements import Scene, Statement, Verdict

Dropped = frozenset[str]


@dataclass(frozen=True)
class Worlds:
    """All that the judge needs to know of a subject."""

    is_met: Callable[[str, Scene], bool]  # whether a hypothesis holds in a scene
    candidates: Callable[[Statement, Dropped], Iterable[Scene]]  # where to search for a counterexample

    def meet(self, statement: Statement, scene: Scene, dropped: Dropped = frozenset()) -> bool:
        """Return whether a scene meets every hypothesis that the statement makes."""
        return all(self.is_met(name, scene) for name in statement.hypotheses if name not in dropped)


def violation(statement: Statement, scene: Scene) -> Counterexample | None:
    """Return both sides if it is certain that they break the statement in this scene."""
    if statement.sides is None:
        return None
    left, right = statement.sides(scene)
    broken = sign(left - right) in ((1, -1) if statement.relation == "=" else (1,))
    return Counterexample(str(scene), left, right, statement.relation, scene) if broken else None


class _Replayed(NamedTuple):
    counterexamples: tuple[Counterexample, ...]
    scenes: int  # that met the hypotheses


def _replay(statement: Statement, scenes: Iterable[Scene], worlds: Worlds, dropped: Dropped) -> _Replayed:
    found = []
    for scene in scenes:
        try:
            if worlds.meet(statement, scene, dropped):
                found.append(violation(statement, scene))
        except (TypeError, ZeroDivisionError):
            if not dropped:  # only a dropped hypothesis may leave a constant undefined
                raise
    return _Replayed(tuple(filter(None, found)), len(found))


@dataclass(frozen=True)
class _Support:
    """What a statement's proof rests on: its scalar proofs, and the outcomes of its parts."""

    attempts: list[Attempt]
    parts: list[Outcome]

    @property
    def verdicts(self) -> set[Verdict]:
        return {attempt.verdict for attempt in self.attempts} | {part.verdict for part in self.parts}

    @property
    def counterexamples(self) -> tuple[Counterexample, ...]:
        return tuple(attempt.counterexample for attempt in self.attempts if attempt.counterexample)

    @property
    def method(self) -> str:
        return " and ".join(dict.fromkeys(attempt.method for attempt in self.attempts)) or "through its parts"

    def facts(self, statement: Statement) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*statement.facts, *(fact for part in self.parts for fact in part.assumed_facts))))

    def failure(self, statement: Statement) -> Outcome:
        """Return the outcome where something that the proof needs is false or undecided."""
        undecided = [attempt.method for attempt in self.attempts if attempt.verdict == "undecided"]
        broken = [part for part in self.parts if part.verdict in ("refuted", "undecided")]
        reasons = [*undecided, *(f"its proof needs: {part.statement.text}" for part in broken)]
        witnesses = (*self.counterexamples, *(witness for part in self.parts for witness in part.witnesses))
        return Outcome(statement, "undecided", next(iter(reasons), "a scalar step of its proof fails"), (), witnesses)


def _support(statement: Statement, worlds: Worlds, dropped: Dropped) -> _Support:
    attempts = [attempt(proof, dropped & set(getattr(proof, "given", ()))) for proof in statement.proofs]
    return _Support(attempts, [judge(part, worlds, dropped) for part in statement.parts])


def _proof_survives(statement: Statement, dropped: Dropped) -> bool:
    """A claim may use a hypothesis in the step from its scalar core, where no solver would notice its loss."""
    in_proofs = {name for proof in statement.proofs for name in getattr(proof, "given", ())}
    return statement.sides is None or dropped <= in_proofs


def _searched(statement: Statement, support: _Support, worlds: Worlds, dropped: Dropped) -> Outcome:
    search = _replay(statement, worlds.candidates(statement, dropped) if statement.sides else (), worlds, dropped)
    if search.counterexamples:
        return Outcome(statement, "refuted", "found by search in an exact world", witnesses=search.counterexamples[:1])
    if support.verdicts & {"refuted", "undecided"}:
        return support.failure(statement)
    if not search.scenes:
        return Outcome(statement, "undecided", "no world met its hypotheses")
    return Outcome(statement, "tested", "searched in exact worlds", support.facts(statement))


@cache
def judge(statement: Statement, worlds: Worlds, dropped: Dropped = frozenset()) -> Outcome:
    """Return the statement's verdict without the hypotheses that are `dropped`."""
    dropped &= set(statement.hypotheses)
    if witnesses := _replay(statement, statement.witnesses, worlds, dropped).counterexamples:
        return Outcome(statement, "refuted", "replayed in an exact world", witnesses=witnesses)
    support = _support(statement, worlds, dropped)
    if support.counterexamples and statement.sides is None:
        return Outcome(statement, "refuted", "replayed in exact arithmetic", witnesses=support.counterexamples)
    if support.verdicts == {"proved"} and _proof_survives(statement, dropped):
        return Outcome(statement, "proved", support.method, support.facts(statement))
    return _searched(statement, support, worlds, dropped)
