"""Numbers that a witness can be trusted in: fractions where possible, enclosing intervals elsewhere."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
from mpmath.ctx_iv import MPIntervalContext
from sympy import integer_nthroot

_IV = MPIntervalContext()
_IV.prec = 192

Number = Any  # int, Fraction or Interval


class Undefined(ArithmeticError):
    """A value does not exist, or cannot be shown to."""


def _enclose(value: Number) -> Any:
    return value.bounds if isinstance(value, Interval) else _IV.mpf(value.numerator) / value.denominator


def _lifted(operation: Callable[[Any, Any], Any]) -> Callable[["Interval", Any], "Interval"]:
    def method(self: "Interval", other: Any) -> "Interval":
        if not isinstance(other, Interval | Fraction | int):
            return NotImplemented
        return Interval(operation(self.bounds, _enclose(other)))

    return method


class Interval:
    """An `mpmath.iv` interval that mixes with fractions."""

    __slots__ = ("bounds",)

    def __init__(self, bounds: Any) -> None:
        self.bounds = bounds

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(operator.mul)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(lambda a, b: b - a)
    __truediv__, __rtruediv__ = _lifted(operator.truediv), _lifted(lambda a, b: b / a)

    def __neg__(self) -> "Interval":
        return Interval(-self.bounds)

    def __abs__(self) -> "Interval":
        return Interval(abs(self.bounds))

    def __pow__(self, exponent: int) -> "Interval":
        return Interval(self.bounds**exponent)

    def __float__(self) -> float:
        return float(self.bounds.mid)

    def __repr__(self) -> str:
        return _IV.nstr(self.bounds, 12)


def sign(value: Number) -> int | None:
    """Return −1, 0 or 1, or None for an interval that does not settle it."""
    low, high = (value.bounds.a, value.bounds.b) if isinstance(value, Interval) else (value, value)
    return 1 if low > 0 else -1 if high < 0 else 0 if low == high else None


def maximum(first: Number, *others: Number) -> Number:
    for other in others:
        if (order := sign(first - other)) is None:
            a, b = _enclose(first), _enclose(other)
            first = Interval(_IV.mpf([max(a.a, b.a), max(a.b, b.b)]))
        elif order < 0:
            first = other
    return first


def minimum(*values: Number) -> Number:
    return -maximum(*(-value for value in values))


def power(base: Number, exponent: Number) -> Number:
    """Return base^exponent, exactly if it is rational. A fractional power needs a base that is at least 0."""
    if sign(exponent) == -1 and not sign(base):
        raise Undefined("division by zero")
    if isinstance(exponent, Interval) or max(abs(exponent.numerator), exponent.denominator) > 4096:
        return exp(exponent * log(base))
    if exponent.denominator == 1:
        return (base if isinstance(base, Interval) else Fraction(base)) ** int(exponent)
    if sign(base) == -1 or isinstance(base, Interval) and base.bounds.a < 0:
        raise Undefined("a root of a negative number")
    if not isinstance(base, Interval):
        (top, whole), (bottom, also) = (integer_nthroot(k, exponent.denominator) for k in base.as_integer_ratio())
        if whole and also:
            return Fraction(top, bottom) ** exponent.numerator
    if exponent.denominator == 2:
        return Interval(_IV.sqrt(_enclose(base)) ** exponent.numerator)
    return Interval(_enclose(base) ** _enclose(exponent))


def sqrt(value: Number) -> Number:
    """Return the root of a quantity that cannot be negative, though its enclosure may dip below 0."""
    return power(maximum(value, 0), Fraction(1, 2))


def log(value: Number) -> Number:
    if sign(value) != 1:
        raise Undefined("the logarithm of a number that is not positive")
    return Fraction(0) if value == 1 else Interval(_IV.log(_enclose(value)))


def exp(value: Number) -> Number:
    if sign(abs(value) - 10**5) != -1:
        raise Undefined("a power is too large to work with")
    return Fraction(1) if value == 0 else Interval(_IV.exp(_enclose(value)))


def round_down(value: Number, digits: int = 30) -> Fraction:
    """Return `value` if it is a short fraction, else a decimal of that many digits just below it."""
    if isinstance(value, Interval):
        negative, mantissa, exponent, _ = value.bounds._mpi_[0]
        value = (-1) ** negative * int(mantissa) * Fraction(2) ** exponent
    elif value.denominator < 10**digits:
        return Fraction(value)
    unit = Fraction(10) ** (int((value.numerator.bit_length() - value.denominator.bit_length()) * 0.30103) - digits)
    return math.floor(value / unit) * unit


def show(value: Number) -> str:
    """Return a short fraction as it is, and anything else to eight digits."""
    if not isinstance(value, Interval) and max(abs(value.numerator), value.denominator) < 10**9:
        return str(value)
    return "≈ " + mpmath.nstr(mpmath.mpf(_enclose(value).mid), 8).removesuffix(".0")
