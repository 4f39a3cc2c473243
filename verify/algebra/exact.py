"""Numbers that a witness can be trusted in: fractions where possible, and Arb's rigorous balls elsewhere."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb, ctx, fmpq
from sympy import integer_nthroot

BITS = 192
MAX_EXACT_EXPONENT = 4096  # beyond it a power is enclosed, not worked out
MAX_BITS = 2**19  # of a fraction

Number = Any  # int, Fraction or Ball


class Undefined(ArithmeticError):
    """A value does not exist, or cannot be shown to."""


def _enclosure(value: Number) -> arb:
    return value.enclosure if isinstance(value, Ball) else arb(fmpq(int(value.numerator), int(value.denominator)))


def _ball(operation: Callable[..., arb], *values: Number) -> "Ball":
    with ctx.workprec(BITS):
        return Ball(operation(*map(_enclosure, values)))


def _lifted(operation: Callable[[arb, arb], arb]) -> Callable[["Ball", Any], "Ball"]:
    def method(self: "Ball", other: Any) -> "Ball":
        return _ball(operation, self, other) if isinstance(other, Ball | Fraction | int) else NotImplemented

    return method


class Ball:
    """An interval that certainly holds a real number, and mixes with fractions.

    After a division by what may be zero it holds every number, and so has no sign.
    """

    __slots__ = ("enclosure",)

    def __init__(self, enclosure: arb) -> None:
        self.enclosure = enclosure

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(operator.mul)
    __sub__ = _lifted(operator.sub)
    __rsub__ = _lifted(lambda a, b: b - a)
    __truediv__ = _lifted(operator.truediv)
    __rtruediv__ = _lifted(lambda a, b: b / a)

    def __neg__(self) -> "Ball":
        return _ball(operator.neg, self)

    def __abs__(self) -> "Ball":
        return _ball(lambda x: abs(x).nonnegative_part(), self)

    def __pow__(self, exponent: int) -> Number:
        """Multiply it out, since Arb's own power gives up on a ball that holds 0."""
        if exponent < 0:
            return 1 / self**-exponent
        if exponent < 2:
            return self if exponent else Fraction(1)
        half = self ** (exponent // 2)
        square = _ball(lambda x: (x * x).nonnegative_part(), half)
        return square * self if exponent % 2 else square

    def __float__(self) -> float:
        return float(self.enclosure.mid())

    def __repr__(self) -> str:
        return str(self.enclosure.str(12))


def _as_fraction(point: arb) -> Fraction:
    mantissa, exponent = point.man_exp()
    if abs(exponent) > MAX_BITS:
        raise Undefined("a number is too large or too small to work with")
    return int(mantissa) * Fraction(2) ** int(exponent)


def ends(value: Number) -> tuple[Fraction, Fraction]:
    """Return fractions between which the value certainly lies."""
    if not isinstance(value, Ball):
        return Fraction(value), Fraction(value)
    if not value.enclosure.is_finite():
        raise Undefined("division by what may be zero")
    middle = _as_fraction(value.enclosure.mid())
    radius = _as_fraction(value.enclosure.rad())
    return middle - radius, middle + radius


def sign(value: Number) -> int | None:
    """Return −1, 0 or 1, or None for a ball that does not settle it."""
    number = value.enclosure if isinstance(value, Ball) else value
    if number > 0:  # Arb's comparisons are true only when they are certain
        return 1
    if number < 0:
        return -1
    return 0 if number == 0 else None


def maximum(first: Number, *others: Number) -> Number:
    for other in others:
        order = sign(first - other)
        if order is None:
            first = _ball(arb.max, first, other)
        elif order < 0:
            first = other
    return first


def minimum(*values: Number) -> Number:
    return -maximum(*(-value for value in values))


def _rational_root(base: Fraction, degree: int) -> Fraction | None:
    top, top_is_exact = integer_nthroot(base.numerator, degree)
    bottom, bottom_is_exact = integer_nthroot(base.denominator, degree)
    return Fraction(int(top), int(bottom)) if top_is_exact and bottom_is_exact else None


def _root(base: Number, degree: int) -> Number:
    if not isinstance(base, Ball):
        if base < 0:
            raise Undefined("a root of a negative number")
        rational = _rational_root(Fraction(base), degree)
        return _ball(lambda x: x.root(degree), base) if rational is None else rational
    if sign(base) == 1:
        return _ball(lambda x: x.root(degree), base)
    low, high = ends(base)
    if low < 0:
        raise Undefined("a root of what may be a negative number")
    return _ball(lambda top: top.union(arb(0)).nonnegative_part(), _root(high, degree))


def _bits(value: Number) -> int:
    return int(max(abs(value.numerator), value.denominator).bit_length())


def power(base: Number, exponent: Number) -> Number:
    """Return base^exponent, exactly if it is rational. A fractional power needs a base that is at least 0."""
    if sign(exponent) == -1 and not sign(base):
        raise Undefined("division by zero")
    if sign(exponent) == 1 and sign(base) == 0:
        return Fraction(0)
    if isinstance(exponent, Ball) or exponent.denominator > MAX_EXACT_EXPONENT:
        return exp(exponent * log(base))
    if exponent.denominator > 1:
        base = _root(base, exponent.denominator)
    if isinstance(base, Ball) or abs(exponent.numerator) > MAX_EXACT_EXPONENT or _bits(base) * abs(exponent) > MAX_BITS:
        if abs(exponent.numerator) > 10**9:
            raise Undefined("a power is too large to work with")
        return _ball(operator.pos, base) ** exponent.numerator
    return Fraction(base) ** exponent.numerator


def sqrt(value: Number) -> Number:
    """Return the root of a quantity that cannot be negative, though its enclosure may dip below 0."""
    return _root(_ball(arb.nonnegative_part, value) if sign(value) is None else maximum(value, 0), 2)


def log(value: Number) -> Number:
    if sign(value) != 1:
        raise Undefined("the logarithm of a number that is not positive")
    return Fraction(0) if value == 1 else _ball(arb.log, value)


def exp(value: Number) -> Number:
    if sign(abs(value) - 10**5) != -1:
        raise Undefined("a power is too large to work with")
    return Fraction(1) if value == 0 else _ball(arb.exp, value)


def floor(value: Number) -> Fraction:
    low, high = map(math.floor, ends(value))
    if low != high:
        raise Undefined("a number is too close to a whole one to round")
    return Fraction(low)


def ceil(value: Number) -> Fraction:
    return -floor(-value)


def shortened(value: Number) -> Number:
    """Return a ball in place of a fraction that has grown long."""
    is_long = not isinstance(value, Ball) and _bits(value) > 8 * BITS
    return _ball(operator.pos, value) if is_long else value


def pi() -> Ball:
    return _ball(arb.pi)


def round_down(value: Number, digits: int = 30) -> Fraction:
    """Return `value` if it is a short fraction, else a decimal of that many digits just below it."""
    low, _ = ends(value)
    if low.denominator < 10**digits and not isinstance(value, Ball):
        return low
    magnitude = int((low.numerator.bit_length() - low.denominator.bit_length()) * math.log10(2))
    unit = Fraction(10) ** (magnitude - digits)
    return math.floor(low / unit) * unit


def show(value: Number) -> str:
    """Return a short fraction as it is, and anything else to eight digits."""
    if not isinstance(value, Ball) and max(abs(value.numerator), value.denominator) < 10**9:
        return str(value)
    enclosure = _ball(operator.pos, value).enclosure
    if enclosure.contains(0):
        return "≈ 0"
    mantissa, exponent = enclosure.mid().man_exp()
    return "≈ " + mpmath.nstr(mpmath.ldexp(int(mantissa), int(exponent)), 8).removesuffix(".0")
