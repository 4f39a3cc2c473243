"""Reaching a statement's verdict: replay its witnesses, check its proof, and failing those search its worlds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from ..algebra.exact import sign
from .catalogue import Verdict
from .deduction import first_unproved
from .hypotheses import HYPOTHESES, are_met
from .moments import Sides, all_sides, needs_all_paths
from .statements import Statement
from .witness import Counterexample, among_numbers, violation
from .wording import claim
from .worlds.probes import PROBES
from .worlds.scenes import Scene
from .worlds.witnesses import WITHOUT_A_HYPOTHESIS

SEARCHED_WORLDS = 40  # the tests search many more
MAX_PATHS = 64  # of a fixed scene, for a mean over whole runs


@dataclass(frozen=True)
class Outcome:
    """A statement's verdict under some `hypotheses`, and `method`: how it was reached."""

    statement: Statement
    hypotheses: tuple[str, ...]
    verdict: Verdict
    method: str
    witnesses: tuple[Counterexample, ...] = ()

    @property
    def assumptions(self) -> tuple[Statement, ...]:
        """All that a proved statement rests on."""
        return self.statement.assumptions if self.verdict == "proved" else ()

    @property
    def assumed_facts(self) -> tuple[str, ...]:
        """The known results and written lemmas among those."""
        known = (one for one in self.assumptions if one.kind in ("textbook", "lemma"))
        return tuple(f"{claim(one).text} ({one.why})" for one in known)


class Probed(NamedTuple):
    """What the fixed scenes show of a statement. `closest` is the largest ratio of a smaller side to a larger."""

    scenes: int
    closest: float | None
    witness: Counterexample | None


def _usable(statement: Statement, scenes: Iterable[Scene], hypotheses: Iterable[str]) -> list[Scene]:
    hypotheses, is_whole = list(hypotheses), needs_all_paths(statement)
    return [scene for scene in scenes if not (is_whole and scene.paths > MAX_PATHS) and are_met(hypotheses, scene)]


def _ratio(sides: Sides) -> float | None:
    is_sized = sides.condition.relation != "=" and sides.condition.left != 0 and sign(sides.right) == 1
    return float(sides.left / sides.right) if is_sized else None


@cache
def probed(statement: Statement) -> Probed:
    """Evaluate a statement in each fixed scene that meets its hypotheses."""
    found = {scene: list(all_sides(statement, scene)) for scene in _usable(statement, PROBES, statement.hypotheses)}
    ratios = [ratio for sides in found.values() for ratio in map(_ratio, sides) if ratio is not None]
    broken = (scene for scene, sides in found.items() if any(one.is_broken for one in sides))
    witness = next((violation(statement, scene) for scene in broken), None)
    return Probed(sum(map(bool, found.values())), max(ratios, default=None), witness)


def drawn_kind(statement: Statement, hypotheses: Iterable[str]) -> str:
    """Return the kind of drawn world in which a statement is searched."""
    from .worlds.strategies import kind_for

    definitions = statement.file.paper.setting.definitions
    names = {name.name for one in statement.conditions for name in one.gap.xreplace(definitions).free_symbols}
    return kind_for(list(hypotheses), has_p="p" in names)


def _candidates(statement: Statement, kept: list[str], dropped: frozenset[str]) -> Iterator[Scene]:
    from .worlds.strategies import sample

    yield from _usable(statement, (*WITHOUT_A_HYPOTHESIS, *PROBES), kept)
    understated = sorted({HYPOTHESES[id].bounds for id in dropped} - {""})
    for kind in dict.fromkeys(drawn_kind(statement, ids) for ids in (kept, [*kept, *dropped])):
        for scene in sample(kind, SEARCHED_WORLDS, whole_runs=needs_all_paths(statement)):
            worlds = (
                replace(scene.world, name=f"a drawn world with {name} understated", understated=name)
                for name in understated
            )
            yield from (one for one in (scene, *(replace(scene, world=w) for w in worlds)) if are_met(kept, one))


def _doubt(statement: Statement) -> tuple[str, Counterexample | None] | None:
    """Say why it is not proved: a line that does not follow, or an assumption that the worlds do not bear out."""
    if unproved := first_unproved(statement):
        return f"its proof was not closed at {unproved.id}", None
    for assumption in statement.assumptions if statement.has_worlds else ():
        if witness := probed(assumption).witness:
            return f"its proof assumes {assumption.id}, which fails in a world", witness
        if not probed(assumption).scenes:
            return f"its proof assumes {assumption.id}, which no world gave a value", None
    return None


@dataclass(frozen=True)
class Trial:
    """A statement, with the hypotheses of the `standard` to which its `witnesses` or `values` are held."""

    statement: Statement
    standard: tuple[str, ...] = ()
    witnesses: tuple[Scene, ...] = ()
    values: str = ""

    @property
    def hypotheses(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.standard, *self.statement.hypotheses)))

    def _outcome(self, verdict: Verdict, method: str, *witnesses: Counterexample | None) -> Outcome:
        return Outcome(self.statement, self.hypotheses, verdict, method, tuple(filter(None, witnesses)))

    def _of_numbers(self, dropped: frozenset[str]) -> Outcome:
        statement = self.statement
        doubt = ("its proof needs what was dropped", None) if dropped else None if self.values else _doubt(statement)
        if not (doubt or self.values):
            return self._outcome("proved", "by the kernel")
        if witness := among_numbers(statement, self.values, without=dropped):
            return self._outcome("refuted", "replayed in exact arithmetic", witness)
        return self._outcome("undecided", doubt[0] if doubt else "its witness does not break it")

    def _searched(self, kept: list[str], dropped: frozenset[str], doubt: tuple[str, Counterexample | None]) -> Outcome:
        statement, has_values = self.statement, False
        for scene in () if statement.granted else _candidates(statement, kept, dropped):
            if witness := violation(statement, scene):
                return self._outcome("refuted", "found by search in an exact world", witness)
            has_values = has_values or any(all_sides(statement, scene))
        if has_values and statement.role == "step" and not statement.cites and not dropped:  # no proof is offered
            return self._outcome("tested", "searched in exact worlds")
        return self._outcome("undecided", *doubt)

    def outcome(self, dropped: frozenset[str] = frozenset()) -> Outcome:
        """Return the verdict without the hypotheses that are `dropped`."""
        statement, dropped = self.statement, dropped & set(self.hypotheses)
        if not statement.has_worlds:
            return self._of_numbers(dropped)
        kept = [id for id in self.hypotheses if id not in dropped]
        if any(replayed := [violation(statement, scene) for scene in self.witnesses if are_met(kept, scene)]):
            return self._outcome("refuted", "replayed in an exact world", *replayed)
        lacking = sorted(dropped.intersection(statement.hypotheses))
        if doubt := (f"its proof needs {' and '.join(lacking)}", None) if lacking else _doubt(statement):
            return self._searched(kept, dropped, doubt)
        if not statement.granted and (witness := probed(statement).witness):
            return self._outcome("refuted", "found in an exact world, though its proof was closed", witness)
        if statement.role in ("definition", "assumption"):
            return self._outcome("definition", "there is nothing to prove")
        return self._outcome("proved", "by the kernel, from assumptions that hold in every world tried")
