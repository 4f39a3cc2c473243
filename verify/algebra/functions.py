"""The functions that sympy must not work out by itself, since it would use floating point or ignore a domain."""

import math
from collections.abc import Collection

import sympy as sp


class log(sp.Function):
    """The natural logarithm. sympy's own finds log(1 + 1e-20) less than 5e-21."""

    is_real = True
    is_number = False

    @classmethod
    def eval(cls, argument: sp.Expr) -> sp.Expr | None:
        base, exponent = argument.as_base_exp()
        if base is sp.E:
            return exponent
        return sp.S.Zero if argument == 1 else None


class floor(sp.Function):
    is_integer = True
    is_number = False

    @classmethod
    def eval(cls, argument: sp.Expr) -> sp.Expr | None:
        return sp.Integer(math.floor(argument)) if argument.is_Rational else None


class ceil(sp.Function):
    is_integer = True
    is_number = False

    @classmethod
    def eval(cls, argument: sp.Expr) -> sp.Expr | None:
        return sp.Integer(math.ceil(argument)) if argument.is_Rational else None


class Choice(sp.Function):
    """Choice(gap, a, b) is a where gap ≥ 0, and b elsewhere. The branch that is not taken need not be defined."""

    is_real = True
    is_number = False

    @classmethod
    def eval(cls, gap: sp.Expr, when: sp.Expr, otherwise: sp.Expr) -> sp.Expr | None:
        if gap.is_Rational:
            return when if gap >= 0 else otherwise
        return None


def is_whole(expression: sp.Expr, wholes: Collection[sp.Symbol]) -> bool:
    """Return whether its form shows it to be a whole number, given that the `wholes` are."""
    if expression.is_Integer or isinstance(expression, floor | ceil) or expression in wholes:
        return True
    if isinstance(expression, Choice):
        return all(is_whole(branch, wholes) for branch in expression.args[1:])
    if expression.is_Pow:
        return bool(expression.exp.is_Integer and expression.exp > 0 and is_whole(expression.base, wholes))
    is_closed = isinstance(expression, sp.Add | sp.Mul | sp.Max | sp.Min | sp.Abs)
    return is_closed and all(is_whole(part, wholes) for part in expression.args)
