"""Values of the constants as exact rationals, and of formulas at them. Only p may be infinite."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import sympy as sp

from triply.common.errors import InputError, located

from ..algebra import exact
from ..algebra.formulas import Condition, as_positive, evaluate, positive
from ..algebra.parser import parse_formula
from .proof_file import MAY_BE_ZERO

Given = float | Fraction | str | None
Values = Mapping[str, Any]


def _read(name: str, given: Given) -> Fraction | float:
    """Return a value as the rational that its digits spell: 0.1 is 1/10."""
    if name == "p" and str(given).strip().lower() in ("inf", "infinity", "oo", "∞"):
        return math.inf
    with located(name):
        number = parse_formula(str(given)).expression
    if not number.is_Rational:
        raise InputError(f"{name} should be a decimal or a fraction, not '{given}'")
    low = 1 if name == "p" else 0
    if name in MAY_BE_ZERO and number < low:
        raise InputError(f"{name} should be at least {low}")
    if name not in MAY_BE_ZERO and number <= low:
        raise InputError(f"{name} should be greater than {low}")
    if name == "m" and not number.is_Integer:
        raise InputError(f"m should be a whole number, not {given}")
    return Fraction(number.p, number.q)


def read_values(given: Mapping[str, Given]) -> dict[str, Fraction | float]:
    """Check constants and return them as exact rationals, without those that are None."""
    return {name: _read(name, value) for name, value in given.items() if value is not None}


def _factors(product: sp.Expr) -> Iterator[sp.Expr]:
    """Yield the factors, with the part of a root that is in p alone set apart, so that it can cancel."""
    for factor in product.args:
        base, exponent = factor.as_base_exp()
        in_p = [part for part in sp.Mul.make_args(base) if part.free_symbols == {positive("p")}]
        if base.is_Mul and exponent.is_Rational and in_p:
            yield from (sp.Mul(*in_p) ** exponent, (base / sp.Mul(*in_p)) ** exponent)
        else:
            yield factor


@cache
def _without_p(expression: sp.Expr) -> sp.Expr:
    """Return the limit as p → ∞ of an expression, part by part."""
    p = positive("p")
    if not expression.has(p):
        return expression
    if all(power.exp.is_Rational for power in expression.atoms(sp.Pow)) and not expression.has(sp.Max):
        coefficient, order = expression.subs(p, 1 / p).leadterm(p)
        return coefficient * sp.S.Zero**order
    if expression.is_Mul:
        plain, rest = sp.sift(_factors(expression), lambda part: part.free_symbols == {p}, binary=True)
        return _without_p(sp.Mul(*plain)) * sp.Mul(*map(_without_p, rest))
    options = {"evaluate": False} if isinstance(expression, sp.Max) else {}
    return expression.func(*map(_without_p, expression.args), **options)


def at_p(expression: sp.Expr, values: Values) -> sp.Expr:
    return _without_p(expression) if values.get("p") == math.inf else expression


def value_at(expression: sp.Expr | None, values: Values) -> exact.Number | None:
    if expression is None:
        return None
    try:
        return evaluate(at_p(expression, values), {positive(name): value for name, value in values.items()})
    except (KeyError, exact.Undefined):
        return None


def float_at(expression: sp.Expr | None, values: Values) -> float | None:
    value = value_at(expression, values)
    return None if value is None or exact.sign(abs(value) - 10**308) != -1 else float(value)


def slack(condition: Condition) -> sp.Expr:
    return as_positive(condition.right - condition.left)


def status_at(condition: Condition, values: Values) -> bool | None:
    """Return whether a condition holds, or None if a value is missing or that cannot be told."""
    room = value_at(slack(condition), values)
    sign = None if room is None else exact.sign(room)
    return None if sign is None else condition.allows(-sign)
