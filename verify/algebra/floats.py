"""Values in floating point, for searches. No verdict rests on them."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from .exact import Undefined
from .formulas import Condition
from .functions import Choice, ceil, floor, log

TOLERANCE = 1e-9
Floats = Mapping[sp.Symbol, Any]

_OF_MANY: dict[type, Callable[..., float]] = {sp.Add: sum, sp.Mul: math.prod, sp.Max: max, sp.Min: min}
_OF_EACH: dict[type, Callable[..., float]] = {sp.Pow: math.pow, sp.Abs: abs, sp.exp: math.exp, log: math.log}
_OF_EACH |= {floor: lambda x: math.floor(x + TOLERANCE), ceil: lambda x: math.ceil(x - TOLERANCE)}


@lru_cache(maxsize=2**14)
def _compiled(expression: sp.Expr) -> Callable[[Floats], float]:
    if expression.is_Symbol:
        return lambda values: values[expression]
    if expression.is_Atom:
        number = float(expression)
        return lambda values: number
    parts = [_compiled(part) for part in expression.args]
    if isinstance(expression, Choice):
        return lambda values: parts[1 if parts[0](values) >= 0 else 2](values)
    if combine := _OF_MANY.get(expression.func):
        return lambda values: combine([part(values) for part in parts])
    operation = _OF_EACH[expression.func]
    return lambda values: operation(*[part(values) for part in parts])


def approximately(expression: sp.Expr, values: Floats) -> float:
    try:
        value = float(_compiled(expression)(values))
    except (ArithmeticError, ValueError, TypeError, KeyError) as error:
        raise Undefined(str(error)) from None
    if not math.isfinite(value):
        raise Undefined("a value is too large")
    return value


def margin(condition: Condition, values: Floats) -> float:
    """Return right − left as a share of their size, or 0 if rounding could explain it."""
    left, right = approximately(condition.left, values), approximately(condition.right, values)
    share = (right - left) / (abs(left) + abs(right) + 1e-290)
    return share if abs(share) > TOLERANCE else 0


def seems_met(condition: Condition, values: Floats) -> bool:
    try:
        shares = [(part, margin(part, values)) for part in (*condition.domain, condition)]
    except Undefined:
        return False
    return all(part.allows((share < 0) - (share > 0)) for part, share in shares)


def seems_broken(condition: Condition, values: Floats) -> bool:
    """Return whether it fails by more than rounding. It raises `Undefined` if a side has no value."""
    share = margin(condition, values)
    return share < 0 or (condition.relation == "=" and share > 0)
