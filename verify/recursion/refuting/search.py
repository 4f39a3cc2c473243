"""Looking for solutions of a system, and for counterexamples among them. Whatever is found is replayed."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import sympy as sp

from ...algebra.exact import Undefined, round_down
from ...algebra.floats import seems_broken
from ...algebra.formulas import Condition, evaluate, linear_parts
from ...algebra.kernel import Kernel
from ...algebra.sampling import Point
from ..system import System
from ..terms import Ranged, moved, terms_in
from .endings import Prefix, continued, endings, followed
from .strategies import Strategies, condition_written_out, seems_solution
from .trajectory import RoughTrajectory, time_of
from .witness import Witness, replay

EXAMPLES = 4
SECONDS_A_TERM = 4e-5
SECONDS_A_CONDITION = 5e-4  # to substitute in it


def _with_rational_coefficients(condition: Condition) -> Condition:
    """Return a stronger condition on non-negative terms, if this one is linear with irrational coefficients."""
    parts = linear_parts(condition.gap, terms_in(condition.symbols))
    if condition.relation not in ("<=", "<") or not parts or all(part.is_Rational for part in parts.values()):
        return condition
    gap = sum(sp.Rational(round_down(evaluate(part, {}), 12)) * term for term, part in parts.items())
    return replace(condition, left=sp.S.Zero, right=gap)


@dataclass
class Search:
    """The searches on one system. `leads` are values that other attempts came upon."""

    system: System
    kernel: Kernel
    leads: list[Point] = field(default_factory=list)
    reached: int = 0  # the largest index that was searched
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    @cached_property
    def strategies(self) -> Strategies:
        return Strategies(self.system)

    @property
    def hasty(self) -> Kernel:
        return replace(self.kernel, patience=0.4)

    @cached_property
    def starts(self) -> list[Point]:
        """The solver's values for the parameters and the first few terms."""
        strategies, wholes = self.strategies, self.system.wholes
        found: list[Point] = []
        for steps, whole in ((2, 4), (0, 1), (0, None), (2, None)):
            values = dict.fromkeys(wholes if whole else (), sp.Integer(whole or 0))
            if whole or not found:
                answer = self.hasty.ask(strategies.unrolled(strategies.since + steps, values), wholes)
                found += [answer.model | {name: Fraction(whole or 0) for name in values}] * (answer.status == "sat")
        strategies.reference = next(iter(strategies.sampler.walk(found, 1, is_round=False)), {})
        return found

    def why_empty(self) -> str | None:
        """Return a proof's summary if no parameters admit any sequences."""
        strategies = self.strategies
        if not self.starts and self.kernel.ask(self.system.given, self.system.wholes).status == "unsat":
            return "the assumptions contradict each other, or that the terms are not negative"
        if not self.system.wholes and self.hasty.ask(strategies.unrolled(strategies.since + 2, {})).status == "unsat":
            return "no non-negative sequences can meet the steps"
        return None

    @cached_property
    def examples(self) -> list[RoughTrajectory]:
        """Solutions in floating point, with no chance relation among their values."""
        starts, strategies = self.starts, self.strategies
        points = strategies.sampler.walk(starts, 6 * EXAMPLES, is_round=False)
        drawn = (strategies.rough(point | strategies.mild(self.rng)) for point in points)
        return list(itertools.islice((one for one in drawn if seems_solution(one, 24)), EXAMPLES))

    def points(self, count: int) -> list[Point]:
        """Return round values of the parameters, of the first terms and of the knobs."""
        starts, strategies = self.starts, self.strategies
        points = strategies.sampler.walk([*starts, *self.leads[-6:]], count, is_round=True)
        self.kernel.budget.spend(len(points) * len(strategies.sampler.names) * 2e-4)
        repeated = itertools.islice(itertools.cycle(points), count)
        return [
            point | strategies.settings(self.rng, is_greedy=number % 4 < 3) for number, point in enumerate(repeated)
        ]

    def has_solution(self) -> bool:
        """Return whether it is certain that some parameters admit sequences."""
        starts, strategies = self.starts, self.strategies
        mild = [point | strategies.settings(self.rng, is_greedy=False) for point in starts]
        for point in itertools.chain(mild, *map(self.points, (8, 24))):
            parameters, head = strategies.start(point)
            with suppress(Undefined):
                for prefix in filter(
                    None, [head, followed(strategies, parameters, head, strategies.rules, self._end(point, 3))]
                ):
                    if next(endings(strategies, parameters, prefix, self.hasty), None):
                        return True
        return False

    def _end(self, point: Point, index: int) -> int:
        """Return a time before which the claim's terms at an index are made, and all those up to any horizon."""
        system, lead = self.system, self.strategies.lead
        values = {name: sp.Rational(point[name]) for name in system.parameters}
        times = [self.strategies.since]
        for part in system.statements:
            last = moved(part.last, values)
            last = (
                sp.Integer(index) if part is system.claim and (last is sp.oo or system.varies(part.symbols)) else last
            )
            if last is not sp.oo:
                fixed = (
                    moved(term.index, values | {system.t: last})
                    for term in terms_in(part.symbols)
                    if not system.varies([term])
                )
                times += [int(last) + time_of(part.symbols, lead, system.t) + 1]
                times += [int(at) + 1 - min(lead.values()) for at in fixed if at.is_Integer]
        return max(times)

    def _witness(self, parameters: Point, prefix: Prefix, index: int) -> Witness | None:
        found = (replay(one, index, self.hasty) for one in endings(self.strategies, parameters, prefix, self.hasty))
        return next(filter(None, itertools.islice(found, 2)), None)

    def _breach(self, claim: Ranged, point: Point, steps: int) -> int | None:
        rough = self.strategies.rough(point)
        try:
            for index in rough.indices(claim)[:steps]:
                self.reached = max(self.reached, index)
                if any(seems_broken(condition, rough.state(index)) for condition in claim.conditions):
                    return index if seems_solution(rough, self._end(point, index) - rough.since) else None
        except Undefined:
            pass
        finally:
            self.kernel.budget.spend(SECONDS_A_TERM * (sum(map(len, rough.terms.values())) + 10))
        return None

    def _with_least_horizon(self, claim: Ranged, point: Point) -> Point:
        T = self.system.horizon
        if T is None or self.system.varies(claim.symbols):
            return point
        shorter = (point | {T: Fraction(length)} for length in range(1, min(int(point[T]), 12)))
        return next(
            (one for one in shorter if self.strategies.sampler.meets(one) and self._breach(claim, one, 1) == 0), point
        )

    def by_following(self, count: int, steps: int) -> Witness | None:
        """Follow some strategies for a number of steps, which is also the horizon if it is large."""
        claim, strategies, T = self.system.claim, self.strategies, self.system.horizon
        false_alarms = 0
        for point in self.points(count) if claim and not self.system.existence else ():
            point |= {T: Fraction(steps)} if T and steps > 100 else {}
            if not claim or self.kernel.budget.left <= 0 or false_alarms > 5:
                break
            if (index := self._breach(claim, point, steps)) is None:
                continue
            point = self._with_least_horizon(claim, point)
            parameters, head = strategies.start(point)
            if prefix := followed(strategies, parameters, head, strategies.rules, self._end(point, index)):
                witness = self._witness(parameters, prefix, index)
            else:
                solved = continued(strategies, parameters, head, strategies.rules, self.hasty)
                witness = replay(solved, index, self.hasty) if solved else None
            if witness:
                return witness
            false_alarms += 1
        return None

    def _queries(self, point: Point, length: int) -> Iterator[tuple[Point, int, tuple[Condition, ...]]]:
        """Yield the whole parameters, an index, and what makes the claim fail there after about `length` steps."""
        system, claim = self.system, self.system.claim
        wholes = {name: point[name] for name in system.wholes}
        if system.horizon:
            floors = [one.left for one in system.given if one.right == system.horizon and one.left.is_Integer]
            wholes[system.horizon] = Fraction(int(max(floors)) + length - 1)
        values = {name: sp.Rational(value) for name, value in wholes.items()}
        if claim is None or not (first := moved(claim.first, values)).is_Integer or first > system.earliest + 30:
            return
        index = int(first) + (length - 1) * system.varies(claim.symbols)
        known = self.strategies.unrolled(self._time(point | wholes, index), values)
        for condition in system.at(claim.conditions, index):
            yield wholes, index, (*known, condition_written_out(condition.negated(), values))

    def _time(self, point: Point, index: int) -> int:
        """Look one step further where the steps go on, so that the last terms can be continued."""
        return self._end(point, index) + (self.system.steps[0].last is sp.oo)

    def _from_solver(self, fixed: Point, index: int, query: Sequence[Condition]) -> Witness | None:
        answer = self.hasty.ask(tuple(query))
        if answer.status != "sat":
            return None
        point = dict.fromkeys(self.system.parameters, Fraction(1)) | answer.model | fixed
        self.leads.append(point)
        for time in dict.fromkeys((self._end(point, index), self._time(point, index))):
            parameters, prefix = self.strategies.start(point | self.strategies.settings(self.rng, is_greedy=True), time)
            if witness := self._witness(parameters, prefix, index):
                return witness
        return None

    def by_solver(self, lengths: Iterable[int], count: int) -> Witness | None:
        """Ask for a failure within a few steps: at each of `count` values of the parameters, or at any if that is 0."""
        points = self.points(count or 1) if not self.system.existence else []
        for length in lengths if points else ():
            with suppress(Undefined):
                for wholes, index, query in self._queries(points[0], length):
                    for point in points:
                        if self.kernel.budget.left <= 0:
                            return None
                        fixed = {name: point[name] for name in self.system.parameters if count} | wholes
                        if witness := self._at_values(fixed, index, query, is_numeric=count > 0):
                            return witness
        return None

    def _at_values(self, fixed: Point, index: int, query: Sequence[Condition], *, is_numeric: bool) -> Witness | None:
        self.kernel.budget.spend(SECONDS_A_CONDITION * len(query))
        try:
            if is_numeric:
                query = [_with_rational_coefficients(one.at(fixed)) for one in query]
            return self._from_solver(fixed, index, query)
        except Undefined:
            return None
