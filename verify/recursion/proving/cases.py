"""Searching for the cases that prove one statement. It only proposes."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from ...algebra.combination import Combination
from ...algebra.exact import Undefined
from ...algebra.floats import Floats, approximately, seems_broken, seems_met
from ...algebra.formulas import Condition, linear_parts, nonzero, symbols_of
from ...algebra.kernel import Direct, Failure, Inapplicable, Kernel, Obligation
from ...algebra.multipliers import LinearProblem, settled
from ...algebra.sampling import Point
from ...algebra.solver import OUT_OF_WORK
from ..refuting.trajectory import Trajectory
from ..system import System, accumulations
from ..terms import Ranged, Term, inner_symbols, lag, lags, terms_in
from .rules import Case, Lemma, Place, Use, goal_obligations, hypothesis, known_at, places
from .uses import Nearby, is_trivial

SCREENED = 16  # indices at which a statement is first tried on the examples
SECONDS_A_PROGRAM, SECONDS_A_LEMMA = 0.005, 4.0
MAX_LINKS = 6
MAX_COMBINATIONS = 4  # that are tried for one goal


def linear_sequences(system: System) -> set[str]:
    """Return sequences in which all the steps and sums are linear at once. The others are like step sizes."""
    in_equations = [one for part in system.steps for one in part.conditions if one.relation == "="]
    constrained = {name for name, _ in lags(symbols_of(in_equations), system.t)}
    assumed = {name for part in system.standing for name, _ in lags(part.symbols, system.t)}
    formulas = [one.gap for part in system.steps for one in part.conditions]
    formulas += [sequence.body for sequence in accumulations(system.symbols)]
    chosen: set[str] = set()
    for name in sorted(system.sequences, key=lambda name: (name in constrained, name in assumed)):
        if all(linear_parts(formula, _of(formula.free_symbols, {*chosen, name})) for formula in formulas):
            chosen.add(name)
    return chosen


def _of(symbols: Iterable[sp.Symbol], sequences: set[str]) -> list[Term]:
    """Return the terms of these sequences, and of sums of them."""
    return [
        term
        for term in terms_in(symbols)
        if (
            term.sequence in sequences
            if isinstance(term.sequence, str)
            else _of(inner_symbols(term.sequence), sequences)
        )
    ]


@dataclass
class Cases:
    """Attempts on the statements of one system. The `examples` are solutions in floating point."""

    system: System
    kernel: Kernel
    examples: Sequence[Trajectory]
    last: Failure = Failure("", OUT_OF_WORK)
    leads: list[Point] = field(default_factory=list)  # the solver's counter-models

    @cached_property
    def linear(self) -> set[str]:
        return linear_sequences(self.system)

    @cached_property
    def span(self) -> int:
        """The most indices that a step reaches across."""
        offsets = [[offset for _, offset in lags(part.symbols, self.system.t)] for part in self.system.steps]
        return max(1, *(max(one) - min(one) for one in offsets))

    def linear_terms(self, symbols: Iterable[sp.Symbol]) -> list[Term]:
        return _of(symbols, self.linear)

    def closes(self, obligations: Iterable[Obligation], kernel: Kernel | None = None) -> bool:
        try:
            outcome = (kernel or self.kernel).prove(Direct(tuple(obligations)))
        except (Inapplicable, Undefined):
            return False
        if isinstance(outcome, Failure):
            self.last = outcome
            self.leads += [outcome.answer.model] * (outcome.answer.status == "sat")
        return not isinstance(outcome, Failure)

    def is_nonzero(self, constant: sp.Expr) -> bool:
        return constant != 0 and self.kernel.implies(self.system.given, nonzero(constant), self.system.wholes)

    def _on_examples(self, statement: Ranged) -> Iterator[bool]:
        """Yield whether a statement seems broken, wherever an example gives it a value among its first indices."""
        for example in self.examples:
            with suppress(Undefined):
                for state in map(example.state, example.indices(statement)[:SCREENED]):
                    yield any(seems_broken(condition, state) for condition in statement.conditions)

    def is_plausible(self, statement: Ranged) -> bool:
        return not any(self._on_examples(statement))

    def is_promising(self, helper: Ranged) -> bool:
        """Return whether a lemma is plausible, and is not undefined on all the examples."""
        found = list(self._on_examples(helper))
        return not any(found) and (bool(found) or not self.examples or not helper.first.is_Integer)

    def points(self, place: Place, hypotheses: Iterable[Condition] = ()) -> Iterator[Floats]:
        """Yield values from the examples that are at the place."""
        hypotheses = tuple(hypotheses)
        for number, example in enumerate(self.examples):
            try:
                least = [
                    approximately(one.left, example.state(0)) for one in place.bounds if one.right == self.system.t
                ]
            except Undefined:
                continue
            for delay in (2 + number % 3, 1, 0):
                state = example.state(int(max(least, default=0)) + delay)
                if all(seems_met(one, state) for one in (*place.bounds, *hypotheses)):
                    yield state
                    break

    def obligation(self, place: Place, uses: Iterable[Use], goal: Condition) -> Obligation:
        assumed = [one for use in uses for one in self.system.at(use.fact.conditions, use.at)]
        return Obligation(place.name, known_at(self.system, place, assumed, [goal]), goal, place.wholes)

    def problem(self, whole: Obligation, fixed: Collection[Term], preferred: Collection[Term] = ()) -> LinearProblem:
        """Take as unknowns the terms that are not `fixed`, but for those in which the goal is not linear."""
        unknowns = set(self.linear_terms(symbols_of((*whole.hypotheses, whole.goal)))).difference(fixed)
        kept = unknowns.difference(whole.goal.gap.free_symbols)
        for term in terms_in(unknowns - kept):
            kept |= {term} if linear_parts(whole.goal.gap, {*kept, term}) else set()
        return LinearProblem(whole.hypotheses, whole.goal, kept, preferred)

    def _combinations(self, place: Place, whole: Obligation, problem: LinearProblem) -> list[Combination] | None:
        """Return combinations to try, or None if an example shows that the hypotheses are not enough."""
        context = [one for one in whole.hypotheses if one.symbols.isdisjoint(problem.unknowns)]
        found: list[Combination | None] = []
        for point in self.points(place, context):
            self.kernel.budget.spend(SECONDS_A_PROGRAM)
            try:
                here = list(problem.combinations(point))
            except Undefined:
                continue
            if not here:
                return [] if problem.left_out else None
            found += [settled(one, point) for one in here if one] + here
        return list(dict.fromkeys(filter(None, found)))[:MAX_COMBINATIONS]

    def _shown(self, place: Place, whole: Obligation, fixed: list[Term]) -> list[Combination | None]:
        """Return the one way that shows a goal, or none."""
        problem = self.problem(whole, fixed)
        is_linear = whole.goal.relation in ("<=", "<") and problem.unknowns & whole.goal.gap.free_symbols
        combinations = self._combinations(place, whole, problem) if is_linear else []
        if combinations is None:
            return []
        if combinations and not (apart := self.problem(whole, (), fixed)).unknowns <= problem.unknowns:
            combinations = [*(self._combinations(place, whole, apart) or ())[:2], *combinations]
        hasty = replace(self.kernel, patience=self.kernel.patience / 3)
        for number, combination in enumerate(dict.fromkeys(combinations)):
            for attempt in (combination, replace(combination, links=MAX_LINKS)):
                if self.closes(goal_obligations(whole, attempt), hasty if number else self.kernel):
                    return [attempt]
                if self.last.answer.status != "sat":  # more hypotheses would only make it harder
                    break
        return [None] if self.closes([whole], hasty if combinations else self.kernel) else []

    def fixed_terms(self, statement: Ranged) -> list[Term]:
        """Return the terms that play the part of parameters."""
        is_ranged = self.system.varies(statement.symbols)
        terms = terms_in(statement.symbols | symbols_of(self.system.given))
        return [term for term in terms if (lag(term, self.system.t) is None if is_ranged else term.index.is_Integer)]

    def case(self, statement: Ranged, place: Place, proved: Sequence[Ranged], back: int) -> Case | None:
        """Show a statement at one place, from what is near; and then from a little more."""
        goals = self.system.at(statement.conditions, place.at)
        nearby = Nearby(self.system, self.kernel, place, [hypothesis(statement, place), *proved] if back else proved)
        choices = (nearby.uses(goals, *reach) for reach in ((back, 0), (max(back, self.span), 1)))
        tried = None
        for uses in itertools.chain([[]] if is_trivial(goals) else [], choices):
            if uses == tried or self.kernel.budget.left <= 0:
                continue
            tried = uses
            ways = (
                self._shown(place, self.obligation(place, uses, goal), self.fixed_terms(statement)) for goal in goals
            )
            if len(found := [way for (way,) in itertools.takewhile(bool, ways)]) == len(goals):
                return Case(tuple(uses), tuple(found))
        return None

    def lemma(self, statement: Ranged, proved: Sequence[Ranged], depths: Iterable[int]) -> Lemma | None:
        """Prove a statement with as few base cases as possible, and within a part of the budget."""
        whole, self.kernel = self.kernel, replace(self.kernel, budget=self.kernel.budget.part(SECONDS_A_LEMMA))
        try:
            return self._lemma(statement, proved, depths)
        finally:
            self.kernel = whole

    def _lemma(self, statement: Ranged, proved: Sequence[Ranged], depths: Iterable[int]) -> Lemma | None:
        is_ranged = self.system.varies(statement.symbols) or statement.first != statement.last
        for depth in (depths if is_ranged else [1]) if self.is_plausible(statement) else ():
            back = min(depth, self.span + 1) if is_ranged else 0
            try:
                wanted = places(self.system, statement, depth)
                order = -1 if statement.first.is_Integer else 1  # the likelier failure first
                attempts = (self.case(statement, place, proved, back) for place in wanted[::order])
                found = [case for case in itertools.takewhile(bool, attempts) if case]
            except (Undefined, Inapplicable):
                return None
            if len(found) == len(wanted):
                return Lemma(statement, depth, tuple(found[::order]))
            is_base_open = bool(found) if order < 0 else len(found) < depth
            if is_base_open:  # more base cases will not mend it
                return None
        return None
