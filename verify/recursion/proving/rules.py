"""The rule that proves a system's claim: a chain of lemmas, each by strong induction on t.

Everything in a `Chain` but its system is a proposal. Whatever it is, the obligations imply the claim.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from ...algebra.combination import Combination
from ...algebra.formulas import Condition, Wholes, at_most, defined, less, symbols_of
from ...algebra.functions import is_whole
from ...algebra.kernel import Inapplicable, Obligation
from ...algebra.printing import text
from ..system import System
from ..terms import Accumulation, Ranged, accumulated, names_in, signs, terms_in


class Use(NamedTuple):
    """A step, a definition or a lemma, taken at one index."""

    fact: Ranged
    at: sp.Expr


class Case(NamedTuple):
    """What shows a statement at one place. Each of its conditions has a combination, or else goes to the solver."""

    uses: tuple[Use, ...]
    combinations: tuple[Combination | None, ...]


class Lemma(NamedTuple):
    """A statement, with a case for each of its `places`. The first `depth` of them are base cases."""

    statement: Ranged
    depth: int
    cases: tuple[Case, ...]


class Place(NamedTuple):
    """The index `at` which a statement is shown, and the `bounds` that put it in the statement's range."""

    name: str
    at: sp.Expr
    bounds: tuple[Condition, ...]
    wholes: Wholes


def places(system: System, statement: Ranged, depth: int) -> list[Place]:
    """Return the first `depth` indices of a statement, and then one that stands for all the others."""
    t, first, last = system.t, statement.first, statement.last
    if depth < 0 or not is_whole(first, system.wholes) or system.varies(first.free_symbols | last.free_symbols):
        raise Inapplicable("a range should begin at a whole number, and not depend on the index")

    def place(name: str, index: sp.Expr, least: sp.Expr | None) -> Place:
        ends = (at_most(index, last),) if last is not sp.oo and (last - index).free_symbols else ()
        if least is None:
            return Place(name, index, ends, system.wholes)
        return Place(
            name, index, (at_most(least, t), *ends), {**system.wholes, t: int(least) if least.is_Integer else None}
        )

    def is_past_end(index: sp.Expr) -> bool:
        return bool((last - index).is_Rational and last - index < 0)

    found = [
        place(f"base case {t} = {text(first + k)}", first + k, None) for k in range(depth) if not is_past_end(first + k)
    ]
    if is_past_end(first + depth):
        return found
    if depth == 0:
        return [place(f"for all {t}", t, first)]
    return [*found, place(f"induction step for {t} >= {text(first + depth - 1)}", t + 1, first + depth - 1)]


def hypothesis(statement: Ranged, place: Place) -> Ranged:
    """Return what may be assumed of a statement, while it is shown at a place."""
    return statement._replace(last=place.at - 1, name="the induction hypothesis")


def _is_definition(system: System, fact: Ranged) -> bool:
    def is_sound(sequence: Accumulation) -> bool:
        is_fixed = not system.varies(sequence.first.free_symbols | sequence.discount.free_symbols)
        return sequence.t == system.t and is_fixed and is_whole(sequence.first, system.wholes)

    return any(fact in sequence.facts and is_sound(sequence) for sequence, _ in accumulated(fact.symbols))


def permission(system: System, place: Place, use: Use, proved: Sequence[Ranged]) -> tuple[Condition, ...]:
    """Return what must be shown before a use may be assumed: its range, and any domain that is no part of the fact."""
    conditions = system.at(use.fact.conditions, use.at)
    if not is_whole(use.at, place.wholes):
        raise Inapplicable("an index should be whole")
    if use.fact in proved:
        needs: Iterable[Condition] = ()
    elif use.fact in system.constraints:
        needs = (need for condition in conditions for need in condition.domain if need.cautious)
    elif _is_definition(system, use.fact):
        needs = (need for condition in conditions for need in defined(condition, place.wholes).domain)
    else:
        raise Inapplicable("a fact is used that is not known")
    return (*use.fact.covers(use.at), *needs)


def known_at(
    system: System, place: Place, conditions: Iterable[Condition], about: Iterable[Condition]
) -> tuple[Condition, ...]:
    """Return the conditions with the assumptions, and the signs of their terms and of those that they are `about`."""
    conditions = tuple(conditions)
    return tuple(dict.fromkeys((*system.given, *place.bounds, *signs(symbols_of((*conditions, *about))), *conditions)))


def goal_obligations(whole: Obligation, combination: Combination | None) -> Iterable[Obligation]:
    symbols = symbols_of((*whole.hypotheses, whole.goal))
    return combination.obligations(whole, symbols.difference(terms_in(symbols))) if combination else [whole]


def case_obligations(
    system: System, statement: Ranged, place: Place, case: Case, proved: list[Ranged]
) -> Iterator[Obligation]:
    name = f"{statement.name}, {place.name}"
    assumed: list[Condition] = []
    for use in case.uses:
        for need in permission(system, place, use, [*proved, hypothesis(statement, place)]):
            known = known_at(system, place, assumed if terms_in(need.symbols) else (), [need])
            yield Obligation(f"{name}: {use.fact.name} applies", known, need, place.wholes)
        assumed += system.at(use.fact.conditions, use.at)
    for goal, combination in zip(system.at(statement.conditions, place.at), case.combinations, strict=True):
        whole = Obligation(name, known_at(system, place, assumed, [goal]), goal, place.wholes)
        yield from goal_obligations(whole, combination)


def for_constant(system: System, constant: sp.Expr, since: int) -> System:
    """Return the system whose claim has this value for its open constant, and if allowed, begins at a later index."""
    claim, existence = system.claim, system.existence
    if not (claim and existence):
        raise Inapplicable("no constant is open")
    if names_in(constant.free_symbols) & {system.t, system.horizon, existence.constant}:
        raise Inapplicable("the constant should depend on neither the index nor the horizon")
    conditions = tuple(condition.at({existence.constant: constant}) for condition in claim.conditions)
    assumptions = tuple(one for one in system.assumptions if existence.constant not in one.symbols)
    if existence.eventually and system.horizon:
        assumptions += (at_most(since, system.horizon),)
    elif existence.eventually and system.varies(claim.symbols):
        claim = claim._replace(first=sp.Integer(since))
    return replace(system, assumptions=assumptions, claim=claim._replace(conditions=conditions), existence=None)


@dataclass(frozen=True)
class Chain:
    """The lemmas show that the system is defined and its claim true: with the `constant`, if one is open."""

    system: System
    steps: tuple[Lemma, ...]
    constant: sp.Expr | None = None
    since: int = 0
    lemmas: tuple[str, ...] = ()

    @property
    def settled(self) -> System:
        return self.system if self.constant is None else for_constant(self.system, self.constant, self.since)

    def obligations(self) -> Iterator[Obligation]:
        system = self.settled
        if system.claim is None or system.existence:
            raise Inapplicable("there is no definite claim")
        yield from system.definedness()
        if self.constant is not None:
            known = (*system.given, *signs(self.constant.free_symbols))
            yield Obligation("the constant is positive", known, less(0, self.constant), system.wholes)
        proved: list[Ranged] = []
        for statement, depth, cases in self.steps:
            for place, case in zip(places(system, statement, depth), cases, strict=True):
                yield from case_obligations(system, statement, place, case, proved)
            proved.append(statement)
        for goal in (*system.well_defined, system.claim):
            yield from self._covered(system, goal, proved)

    def _covered(self, system: System, goal: Ranged, proved: list[Ranged]) -> Iterator[Obligation]:
        lemma = next(
            (one for one in reversed(proved) if (one.conditions, one.last) == (goal.conditions, goal.last)), None
        )
        if lemma is None:
            raise Inapplicable(f"no lemma states {goal.name}")
        name = f"the range of {goal.name}"
        for end in (goal.first, lemma.first):
            known = (*system.given, *signs(end.free_symbols))
            yield Obligation(name, known, at_most(end, goal.first), system.wholes)
