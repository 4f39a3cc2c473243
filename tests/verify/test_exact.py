"""The enclosures on which every refutation rests, against the standard library's correctly rounded decimals."""

from decimal import Decimal, localcontext
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triply.verify.algebra import exact

TINY = [Fraction(sign, 2**k) for k in range(90, 215, 4) for sign in (1, -1)]
positives = st.fractions(Fraction(1, 10**6), 1000, max_denominator=10**9)


def encloses(ball, function, *arguments):
    with localcontext(prec=300):
        truth = Fraction(function(*(Decimal(x.numerator) / x.denominator for x in arguments)))
    low, high = exact.ends(ball)
    slack = abs(truth) / 10**290
    return low - slack <= truth <= high + slack and high - low <= (abs(truth) + 1) / 10**50


def test_exp_and_log_next_to_one():
    assert all(encloses(exact.exp(x), Decimal.exp, x) for x in TINY)
    assert all(encloses(exact.log(1 + x), Decimal.ln, 1 + x) for x in TINY)


@given(positives, positives, st.fractions(-8, 8, max_denominator=5000))
def test_each_operation_encloses_its_value(x, y, k):
    assert encloses(exact.exp(k), Decimal.exp, k)
    assert encloses(exact.log(x), Decimal.ln, x)
    assert encloses(exact.power(x, k), pow, x, k)
    a, b = exact.sqrt(x), exact.exp(k)
    assert encloses(exact.power(a, k), lambda x, k: x.sqrt() ** k, x, k)
    assert encloses((y - a) * b / (a + 1), lambda x, y, k: (y - x.sqrt()) * k.exp() / (x.sqrt() + 1), x, y, k)
    assert encloses(exact.maximum(a, abs(-b)), lambda x, k: max(x.sqrt(), k.exp()), x, k)
    assert encloses(exact.minimum(a, y), lambda x, y: min(x.sqrt(), y), x, y)


@given(positives)
def test_rounding_goes_down(x):
    root = exact.round_down(exact.sqrt(x))
    assert root**2 <= x < (root * (1 + Fraction(1, 10**27))) ** 2


def test_rational_values_are_exact():
    assert exact.power(Fraction(8, 27), Fraction(-2, 3)) == Fraction(9, 4)
    assert (exact.power(Fraction(-1, 2), 3), exact.power(0, 0), exact.sqrt(0)) == (Fraction(-1, 8), 1, 0)
    assert exact.sign(exact.power(Fraction(-1, 2), 5001)) == -1


def test_what_cannot_be_told_has_no_sign():
    zero = exact.sqrt(2) * exact.sqrt(3) - exact.sqrt(6)
    for unknown in (zero, zero**2, zero**3, abs(zero), exact.sqrt(zero), exact.maximum(zero, 0)):
        assert exact.sign(unknown) is None and exact.sign(1 - unknown) == 1
    for unbounded in (1 / zero, abs(1 / zero), (1 / zero) ** 2, exact.maximum(1 / zero, 1), exact.minimum(1 / zero, 1)):
        assert exact.sign(unbounded - 5) is None and exact.sign(unbounded + 5) is None


@pytest.mark.parametrize(
    "attempt",
    [
        lambda zero: exact.power(zero, -1),
        lambda zero: exact.power(zero, Fraction(1, 2)),
        lambda zero: exact.power(-1, Fraction(1, 3)),
        lambda zero: exact.log(zero),
        lambda zero: exact.round_down(1 / zero),
    ],
)
def test_what_may_not_exist_is_undefined(attempt):
    with pytest.raises(exact.Undefined):
        attempt(exact.sqrt(2) * exact.sqrt(3) - exact.sqrt(6))
