"""Ways to follow a system. Each new term takes a share of the room that the steps leave it. They only propose."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.floats import approximately
from ...algebra.formulas import Condition, at_most, linear_parts, substituted, symbol, symbols_of
from ...algebra.functions import Choice
from ...algebra.sampling import Point, Sampler
from ..system import System
from ..terms import (
    Term,
    accumulated,
    lag,
    lags,
    moved,
    own_terms,
    terms_in,
    value_at,
)
from .trajectory import RoughTrajectory, Rules, time_of

MAX_HEAD = 40  # times before the rules begin
MAX_WRITTEN = 200  # terms of a sequence, or parts of a sum, that are written out
_SETTINGS = ("1 1 1 1/2 1/2 0 1/10 1/100", "0 0 1", "1 1 0 1/10 10", "0 0 0 -1 -2 1 2")  # to draw each knob from
ZERO, ONE = sp.S.Zero, sp.S.One


def written_out(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Put in some values, and write each sum over a known range as its parts."""
    expression = moved(expression, values)
    sums = {}
    for sequence, term in accumulated(expression.free_symbols):
        first = substituted(sequence.first, values)
        if not ((term.index - first).is_Integer and term.index - first < MAX_WRITTEN):
            raise Undefined("a sum is too long to write out")
        total = sequence.when_empty
        for k in range(term.index - first + 1):
            part = written_out(moved(sequence.body, {sequence.t: first + k}), values)
            total = part if k == 0 else substituted(sequence.combine(total, part), values)
        if total is None:
            raise Undefined("a range is empty")
        sums[term] = total
    return substituted(expression, sums)


def condition_written_out(condition: Condition, values: Mapping[sp.Symbol, sp.Expr]) -> Condition:
    left, right = written_out(condition.left, values), written_out(condition.right, values)
    return replace(
        condition, left=left, right=right, domain=tuple(condition_written_out(one, values) for one in condition.domain)
    )


@dataclass
class Room:
    """The formulas that limit a new term. One that is `exact` settles it."""

    lows: list[sp.Expr] = field(default_factory=lambda: [ZERO])
    highs: list[sp.Expr] = field(default_factory=list)
    exact: sp.Expr | None = None
    is_limited_by_others: bool = False


@dataclass(frozen=True)
class Knobs:
    """The names of a strategy's choices for one sequence."""

    share: sp.Symbol  # of the room, which is divided by (t + 1)^decay
    decay: sp.Symbol
    level: sp.Symbol  # the room where nothing limits it, which is multiplied by (t + 1)^growth
    growth: sp.Symbol

    @classmethod
    def of(cls, name: str) -> "Knobs":
        return cls(*(symbol(f"{knob}!{name}") for knob in ("share", "decay", "level", "growth")))

    def set(self, *values: Fraction | int) -> Point:
        return dict(zip((self.share, self.decay, self.level, self.growth), map(Fraction, values), strict=True))


class Strategies:
    """The rules of one system, with knobs. The terms before they begin are drawn like parameters."""

    def __init__(self, system: System) -> None:
        self.system, self.t = system, system.t
        in_steps = [pair for part in system.steps for pair in lags(part.symbols, self.t)]
        newest = {
            name: max((offset for other, offset in in_steps if other == name), default=0) for name in system.sequences
        }
        alone = [
            {name for name, offset in lags(one.symbols, self.t) if offset == newest[name]}
            for one in self.aligned(newest)
        ]
        self.inputs = {
            name for name in system.sequences if len({offset for other, offset in in_steps if other == name}) < 2
        }
        order = sorted(system.sequences, key=lambda name: ({name} not in alone, name not in self.inputs))
        self.lead = {name: newest[name] for name in order}
        self.new = [Term(name, self.t + lead) for name, lead in self.lead.items()]
        self.knobs = {name: Knobs.of(name) for name in system.sequences}
        self.reference: Point = {}  # the values at which signs are judged

    def aligned(self, lead: Mapping[str, int]) -> Iterator[Condition]:
        """Yield the constraints whose last terms are made at time t."""
        for part in self.system.constraints:
            yield from self.system.at(part.conditions, self.t - time_of(part.symbols, lead, self.t))

    @cached_property
    def since(self) -> int:
        """The first time at which every constraint applies, and every term that the assumptions name is made."""
        system = self.system
        times = [system.earliest - min(self.lead.values())]
        times += [
            int(part.first) + time_of(part.symbols, self.lead, self.t)
            for part in system.constraints
            if part.first.is_Integer
        ]
        named = own_terms(symbols_of(system.assumptions))
        times += [int(term.index) - self.lead[str(term.sequence)] + 1 for term in named if term.index.is_Integer]
        return min(max(times), system.earliest + MAX_HEAD)

    def terms_before(self, time: int) -> dict[str, list[Term]]:
        if time - self.system.earliest > MAX_WRITTEN:
            raise Undefined("there are too many terms to write out")
        return {
            name: [Term(name, k) for k in range(self.system.earliest, time + lead)] for name, lead in self.lead.items()
        }

    def unrolled(self, time: int, values: Mapping[sp.Symbol, sp.Expr]) -> tuple[Condition, ...]:
        """Return what is known of the terms that are made before a time. What cannot be written out is left out."""
        system = self.system
        terms = [term for row in self.terms_before(time).values() for term in row]
        wanted = list(system.given)
        for part in system.constraints:
            first, last = (moved(end, values) for end in (part.first, part.last))
            last = min(time - 1 - time_of(part.symbols, self.lead, self.t), last if last.is_Integer else time + 99)
            indices = range(first if first.is_Integer else system.earliest, last + 1)
            wanted += [one for k in indices for one in system.at(part.conditions, k)]
        found = [at_most(0, term) for term in terms]
        for condition in wanted:
            try:
                plain = condition_written_out(condition, values)
            except Undefined:
                continue
            is_about_constant = system.existence and system.existence.constant in plain.symbols
            found += [plain] * (set(terms_in(plain.symbols)) <= set(terms) and not is_about_constant)
        return tuple(dict.fromkeys(found))

    @cached_property
    def sampler(self) -> Sampler:
        head = [term for row in self.terms_before(self.since).values() for term in row]
        return Sampler([*self.system.parameters, *head], self.unrolled(self.since, {}), self.system.wholes)

    def time(self, term: Term) -> int:
        """Return how long after time t a term is made."""
        return time_of([term], self.lead, self.t) if lags([term], self.t) else lag(term, self.t) or 0

    def unfolded(self, expression: sp.Expr) -> sp.Expr:
        """Take the newest part out of each sum that has a new term in it."""
        parts = {}
        for sequence, term in accumulated(expression.free_symbols):
            if lag(term, self.t) is not None and self.time(term) >= 0:
                newest = moved(sequence.body, {self.t: term.index})
                parts[term] = self.unfolded(sequence.combine(value_at(sequence, term.index - 1), newest))
        return substituted(expression, parts)

    def _is_negative(self, expression: sp.Expr) -> bool:
        values = {name: float(self.reference.get(name, 1)) for name in expression.free_symbols}
        return approximately(expression, values | {self.t: self.since + 7.0}) < 0

    def _limit(self, gap: sp.Expr, term: Term) -> tuple[sp.Expr, bool] | None:
        """Return the value of a term at which a gap closes, and whether that is an upper limit."""
        if parts := linear_parts(gap, {term}):
            return -parts.get(ONE, ZERO) / parts[term], self._is_negative(parts[term])
        top, bottom = sp.fraction(sp.together(gap))
        polynomial = top.as_poly(term) if sp.count_ops(top) < 200 else None
        if polynomial is None or polynomial.degree() not in (1, 2):
            return None
        a, b, *c = polynomial.all_coeffs()
        root = (-b + (-1 if self._is_negative(a) else 1) * sp.sqrt(b**2 - 4 * a * c[0])) / (2 * a) if c else -b / a
        return root, self._is_negative(a * bottom)

    @cached_property
    def rooms(self) -> dict[Term, Room]:
        rooms = {term: Room() for term in self.new}
        for condition in self.aligned(self.lead):
            gap = self.unfolded(condition.gap)
            made = [term for term in self.new if term in gap.free_symbols]
            try:
                limit = self._limit(gap, made[-1]) if made and condition.relation != "!=" else None
            except Undefined:
                continue
            if limit is None:
                continue
            *earlier, pivot = made
            if condition.relation == "=" and rooms[pivot].exact is None:
                rooms[pivot].exact = limit[0]
            else:
                (rooms[pivot].highs if limit[1] else rooms[pivot].lows).append(limit[0])
            if limit[1] or condition.relation == "=":
                self._leave_room(rooms, limit[0], earlier)
        return rooms

    def _leave_room(self, rooms: dict[Term, Room], limit: sp.Expr, earlier: Sequence[Term]) -> None:
        """Keep each earlier new term from making a later one's upper limit negative."""
        for place, term in enumerate(earlier):
            parts = linear_parts(limit.xreplace(dict.fromkeys(earlier[place + 1 :], ZERO)), {term})
            if parts and term in parts and not parts[term].is_nonnegative and not limit.has(sp.zoo):
                spare = self._unlimited(str(term.sequence))
                rooms[term].highs.append(Choice(parts[term], spare, -parts.get(ONE, ZERO) / parts[term]))
                rooms[term].is_limited_by_others = True

    def _clock(self) -> sp.Expr:
        return self.t - self.since + 1

    def _unlimited(self, name: str) -> sp.Expr:
        return self.knobs[name].level * self._clock() ** self.knobs[name].growth

    @cached_property
    def rules(self) -> Rules:
        found = {}
        for term, room in self.rooms.items():
            name, low = str(term.sequence), sp.Max(*room.lows, evaluate=len(room.lows) == 1)
            share = self.knobs[name].share / self._clock() ** self.knobs[name].decay
            if room.exact is not None:
                found[term] = room.exact
            elif room.highs:
                found[term] = (1 - share) * low + share * sp.Min(*room.highs, evaluate=len(room.highs) == 1)
            else:
                found[term] = low + self._unlimited(name)
        return found

    def settings(self, rng: random.Random, *, is_greedy: bool) -> Point:
        """Draw the knobs. A greedy strategy takes all the room that a sequence's own steps leave."""
        chosen: Point = {}
        for term, room in self.rooms.items():
            name = str(term.sequence)
            if is_greedy and not room.is_limited_by_others and name not in self.inputs:
                chosen |= self.knobs[name].set(1, 0, 0, 0)
            else:
                chosen |= self.knobs[name].set(*(Fraction(rng.choice(values.split())) for values in _SETTINGS))
        return chosen

    def mild(self, rng: random.Random) -> Point:
        """Draw knobs that leave every inequality some slack."""
        chosen: Point = {}
        for term, room in self.rooms.items():
            share = rng.uniform(0.05, 0.2) if room.is_limited_by_others else rng.uniform(0.85, 0.98)
            chosen |= self.knobs[str(term.sequence)].set(Fraction(share), 0, Fraction(rng.uniform(0.1, 1)), 0)
        return chosen

    def start(self, point: Point, time: int | None = None) -> tuple[Point, dict[str, list[Fraction]]]:
        """Return the parameters of a point, and its terms before a time."""
        terms = self.terms_before(self.since if time is None else time)
        parameters = {name: value for name, value in point.items() if not isinstance(name, Term)}
        return parameters, {name: [point.get(term, Fraction(0)) for term in row] for name, row in terms.items()}

    def rough(self, point: Point) -> RoughTrajectory:
        return RoughTrajectory(self.system, *self.start(point), self.rules)


def seems_solution(trajectory: RoughTrajectory, steps: int) -> bool:
    """Return whether a trajectory seems to meet its system for some steps, or up to its horizon."""
    system = trajectory.system
    try:
        until = min(trajectory.since + steps, *(trajectory.indices(part).stop for part in system.steps))
        if not all(trajectory.meets(part, until) for part in system.constraints):
            return False
    except Undefined:
        return False
    return all(term >= 0 for terms in trajectory.terms.values() for term in terms)
