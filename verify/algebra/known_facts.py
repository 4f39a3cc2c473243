"""All that the solver is ever told of powers, exponentials, logarithms and whole numbers.

Each such value is an unknown. A fact ties some of them together, and is true of their real values. No fact divides by
anything that its parts do not, so each is defined wherever they are.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import sympy as sp

from . import exact
from .formulas import Condition, at_most, equal, evaluate, less

POWERS = "a power of a positive base is positive, and stays on its base's side of 1"
EXPONENTIAL = "exp(x) is positive, at least 1 + x, and at least 1 + x + x^2/2 for x >= 0"
LOGARITHM = "1 - 1/x <= log(x) <= x - 1"
LAWS = "the laws of exponents and logarithms"
TANGENTS = "exp lies above its tangents, and log below its own"
CHORDS = "log(x/y) >= 2*(x - y)/(x + y) for x >= y > 0"
BERNOULLI = "Bernoulli's inequality"
MONOTONE = "a power is monotone in its base and in its exponent"
BELOW_EXP = "x^s <= exp(s*(x - 1)) for x, s >= 0"

DIGITS = 24  # of the enclosure of a constant such as log(2)
MAX_DEGREE = 12  # of a root, and of a power in a law of exponents
ONE, ZERO = sp.S.One, sp.S.Zero


class Fact(NamedTuple):
    """The `premises` imply the `conclusion`. One with no `name` is mere arithmetic."""

    name: str
    premises: tuple[Condition, ...]
    conclusion: Condition

    def is_broken(self, values: Mapping[sp.Symbol, Fraction]) -> bool:
        return all(premise.holds(values) for premise in self.premises) and not self.conclusion.holds(values)


class Power(NamedTuple):
    base: sp.Expr
    exponent: sp.Expr
    value: sp.Expr


class Point(NamedTuple):
    """A point on the graph of exp: y = exp(x), or x = log(y)."""

    x: sp.Expr
    y: sp.Expr


def _rising(relation: str, *values: sp.Expr | int) -> tuple[Condition, ...]:
    relate = less if relation == "<" else at_most
    return tuple(itertools.starmap(relate, itertools.pairwise(values)))


def enclosure(number: exact.Number, value: sp.Expr) -> list[Fact]:
    low, high = exact.round_down(number, DIGITS), -exact.round_down(-number, DIGITS)
    return [Fact("", (), at_most(sp.Rational(low), value)), Fact("", (), at_most(value, sp.Rational(high)))]


def of_power(power: Power) -> Iterator[Fact]:
    base, exponent, value = power
    for relation in ("<", "<="):
        grows = _rising(relation, 0, exponent)
        yield Fact(POWERS, _rising(relation, 0, base), *_rising(relation, 0, value))
        for bound in _rising(relation, -1, value, 1):
            yield Fact(POWERS, grows + _rising(relation, -1, base, 1), bound)
        yield Fact(POWERS, grows + _rising(relation, 1, base), *_rising(relation, 1, value))


def of_exponential(point: Point) -> Iterator[Fact]:
    x, y = point
    yield Fact(EXPONENTIAL, (), less(0, y))
    yield Fact(EXPONENTIAL, (), at_most(1 + x, y))
    yield Fact(EXPONENTIAL, (at_most(0, x),), at_most(1 + x + x**2 / 2, y))


def of_logarithm(point: Point) -> Iterator[Fact]:
    x, y = point
    yield Fact(LOGARITHM, (), less(0, y))
    yield Fact(LOGARITHM, (), at_most(y - 1, x * y))
    yield Fact(LOGARITHM, (), at_most(x, y - 1))


def of_whole(number: sp.Expr) -> Fact:
    return Fact("", _rising("<", -1, number, 1), equal(number, 0))


def shifts(power: Power, others: Iterable[Power]) -> Iterator[Fact]:
    """Yield b^(s + n) = b^s·b^n for whole n. It holds for any b at which both powers are defined."""
    for other in others:
        n = sp.expand(power.exponent - other.exponent)
        if other.base == power.base and n.is_Integer and abs(n) <= MAX_DEGREE:
            low, high = (other, power) if n > 0 else (power, other)
            yield Fact(LAWS, (), equal(high.value, low.value * power.base ** abs(n)))


def _same_exponent(one: Power, other: Power) -> Iterator[Fact]:
    (x, s, u), (y, _, v) = one, other
    tangent = v * (y + s * (x - y))  # at y, times y
    yield Fact(MONOTONE, (at_most(0, s), *_rising("<=", 0, x, y)), at_most(u, v))
    yield Fact(BERNOULLI, (at_most(0, x), less(0, y), at_most(1, s)), at_most(tangent, u * y))
    yield Fact(BERNOULLI, (at_most(0, x), less(0, y), at_most(0, s)), at_most(u * (y - s * (x - y)), v * y))  # for −s
    yield Fact(BERNOULLI, (less(0, x), less(0, y), at_most(s, 0)), at_most(tangent, u * y))
    yield Fact(BERNOULLI, (at_most(0, x), less(0, y), *_rising("<=", 0, s, 1)), at_most(u * y, tangent))


def _same_base(one: Power, other: Power) -> Iterator[Fact]:
    (b, s, u), (_, r, v) = one, other
    for gap, high, low in ((0, u, v), (1, u, b * v), (-1, b * u, v)):
        yield Fact(MONOTONE, (at_most(1, b), at_most(r + gap, s)), at_most(low, high))
        yield Fact(MONOTONE, (less(0, b), at_most(b, 1), at_most(r + gap, s)), at_most(high, low))


def _by_roots(one: Power, other: Power, root: Power) -> Iterator[Fact]:
    """From x^s·D ≤ y^s, yield x·D^(1/s) ≤ y. The root's exponent is 1/s or −1/s."""
    (x, s, u), (y, _, v), (D, r, w) = one, other, root
    premises = (at_most(0, x), at_most(0, y), less(0, s), less(0, D))
    yield Fact(MONOTONE, (*premises, equal(r * s, 1), at_most(u * D, v)), at_most(x * w, y))
    yield Fact(MONOTONE, (*premises, equal(r * s, -1), at_most(u * D, v)), at_most(x, y * w))
    yield Fact(MONOTONE, (*premises, equal(r * s, 1), at_most(u, v * D)), at_most(x, y * w))


def _between(one: Point, other: Point) -> Iterator[Fact]:
    (x, u), (z, v) = one, other
    yield Fact(TANGENTS, (), at_most(v * (1 + x - z), u))
    yield Fact(TANGENTS, (), at_most(1 + x + z, u * v))
    yield Fact(TANGENTS, (), at_most(u * v * (1 - x - z), 1))


def _factors(expression: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield (factor, whole power) pairs whose product it is."""
    for side, sign in zip(sp.fraction(sp.together(expression)), (1, -1), strict=True):
        for part in sp.Mul.make_args(side):
            if part != 1:
                yield (part.base, sign * part.exp) if part.is_Pow else (part, sign * ONE)


def _summands(exponent: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Return the rational coefficient of each monomial. That of 1 is the constant term."""
    return dict(sp.expand(exponent).as_coefficients_dict())


@dataclass
class Unknowns:
    """The loosely known values of one question. Their parts are rational in its names and in other unknowns."""

    fresh: Callable[[], sp.Symbol]
    powers: list[Power] = field(default_factory=list)
    exponentials: list[Point] = field(default_factory=list)
    logarithms: list[Point] = field(default_factory=list)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """Return the unknown for a power. Where that is undefined, no fact says more of it than of sign(b)·|b|^s."""
        if base is sp.E:
            return self._exponential(exponent)
        if not any((power.base, power.exponent) == (base, exponent) for power in self.powers):
            self.powers.append(Power(base, exponent, self.fresh()))
        return next(power.value for power in self.powers if (power.base, power.exponent) == (base, exponent))

    def _exponential(self, x: sp.Expr) -> sp.Expr:
        if not any(point.x == x for point in self.exponentials):
            self.exponentials.append(Point(x, self.fresh()))
        return next(point.y for point in self.exponentials if point.x == x)

    def _splits(self) -> Iterator[Fact]:
        """Write each power as a product of the fewest simpler ones, where its base's factors are positive."""
        whole = [(list(_factors(base)), _summands(s), value) for base, s, value in self.powers]
        whole += [([(sp.E, ONE)], _summands(x), y) for x, y in self.exponentials if x.free_symbols]
        shares = defaultdict(list)
        for factors, summands, _ in whole:
            for (factor, times), (monomial, share) in itertools.product(factors, summands.items()):
                shares[factor, monomial].append(times * share)
        for factors, summands, value in whole:
            product = ONE
            for (factor, times), (monomial, share) in itertools.product(factors, summands.items()):
                unit = abs(reduce(sp.gcd, shares[factor, monomial]))
                product *= self._part(factor, monomial, times * share, unit)
            above, below = sp.fraction(product)
            positive = tuple(less(0, factor) for factor, _ in factors if factor is not sp.E)
            yield Fact(LAWS, positive, equal(value * below, above))

    def _part(self, factor: sp.Expr, monomial: sp.Expr, share: sp.Expr, unit: sp.Expr) -> sp.Expr:
        """Return factor^(share·monomial), as a small power of the unknown for factor^(unit·monomial) if it is one."""
        if monomial == 1 and factor is not sp.E and abs(share) <= MAX_DEGREE:
            whole, fraction = divmod(share, 1)
            return factor**whole * (self.power(factor, fraction) if fraction else ONE)
        if abs(share / unit) > MAX_DEGREE:
            unit = abs(share)
        return self.power(factor, unit * monomial) ** (share / unit)

    def _of_each(self) -> Iterator[Fact]:
        for power in self.powers:
            base, exponent, value = power
            yield from of_power(power)
            yield Fact(LAWS, (equal(exponent, 0),), equal(value, 1))
            yield Fact(LAWS, (equal(base, 0), less(0, exponent)), equal(value, 0))
            if exponent.is_Rational and max(abs(exponent.p), exponent.q) <= MAX_DEGREE and exponent > 0:
                yield Fact(LAWS, (less(0, base),), equal(value**exponent.q, base**exponent.p))
        for point in self.exponentials:
            if point.x.free_symbols or abs(point.x) > 1000:
                yield from of_exponential(point)
            else:
                yield from enclosure(exact.exp(evaluate(point.x, {})), point.y)

    def _logarithms_of_products(self) -> Iterator[Fact]:
        known = {point.y: point.x for point in self.logarithms}
        for x, y in self.logarithms:
            factors = list(_factors(y))
            if all(factor in known for factor, _ in factors):
                yield Fact(LAWS, (), equal(x, sum(times * known[factor] for factor, times in factors)))

    def _pairs(self) -> Iterator[Fact]:
        for power in self.powers:
            yield from _same_exponent(power, Power(ONE, power.exponent, ONE))
            yield from _same_base(power, Power(power.base, ZERO, ONE))
            yield from _same_base(Power(power.base, ZERO, ONE), power)
        for one, other in itertools.permutations(self.powers, 2):
            yield from _same_exponent(one, other) if one.exponent == other.exponent else ()
            yield from _same_base(one, other) if one.base == other.base else ()
        for first, second in itertools.permutations([*self.exponentials, *self.logarithms, Point(ZERO, ONE)], 2):
            yield from _between(first, second)

    def _roots(self) -> Iterator[Fact]:
        for root, one in itertools.permutations(self.powers, 2):
            if one.exponent.free_symbols and sp.cancel(root.exponent * one.exponent) in (1, -1):
                for other in (*self.powers, Power(ONE, one.exponent, ONE)):
                    yield from _by_roots(one, other, root) if other.exponent == one.exponent else ()

    def _sharper(self) -> Iterator[Fact]:
        for (x, u), (z, v) in itertools.permutations([*self.logarithms, Point(ZERO, ONE)], 2):
            yield Fact(CHORDS, (at_most(v, u),), at_most(2 * (u - v), (x - z) * (u + v)))

    def _bridges(self, powers: Iterable[Power]) -> Iterator[Fact]:
        for base, s, value in powers:
            above = self._exponential(sp.cancel(s * (base - 1)))
            yield Fact(BELOW_EXP, (at_most(0, base), at_most(0, s)), at_most(value, above))
            yield Fact(BELOW_EXP, (less(0, base), at_most(s, 0)), at_most(above, value))

    def stages(self) -> Iterator[list[Fact]]:
        """Yield further facts in groups, the plainest first."""
        as_given = [power for power in self.powers if power.exponent.free_symbols]
        yield [*self._splits(), *self._of_each(), *self._logarithms_of_products()]
        yield list(self._roots())
        yield list(self._pairs())
        yield [*self._sharper(), *self._bridges(as_given), *self._of_each(), *self._pairs()]

    def near(self, values: Mapping[sp.Symbol, Fraction]) -> Iterator[Fact]:
        """Yield the tangents at points near these values, with the enclosures of those points."""
        for point in (*self.exponentials, *self.logarithms):
            is_logarithm = point in self.logarithms
            try:
                place = exact.round_down(evaluate(point.y if is_logarithm else point.x, values), 3)
                height = exact.log(place) if is_logarithm else exact.exp(place)
            except exact.Undefined:
                continue
            if abs(place) < (10**12 if is_logarithm else 50):
                unknown = self.fresh()
                anchor = Point(unknown, sp.Rational(place)) if is_logarithm else Point(sp.Rational(place), unknown)
                yield from enclosure(height, unknown)
                yield next(_between(point, anchor))
                yield next(_between(anchor, point))
