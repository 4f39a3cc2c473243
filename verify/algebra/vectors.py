"""Vectors, functions and means within expressions. A vector's name is a plain symbol."""

from collections.abc import Collection
from typing import Any

import sympy as sp

from .tidying import tidy


class _Written(sp.Function):
    """It stays as it is written."""

    is_real = True
    is_number = False
    in_text = in_latex = ""  # formats of the arguments

    def _sympystr(self, printer: Any) -> str:
        return self.in_text.format(*map(printer._print, self.args))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        typeset = self.in_latex.format(*map(printer._print, self.args))
        return typeset if exp is None else f"{typeset}^{{{exp}}}"


class Dot(_Written):
    in_text, in_latex = "dot({}, {})", r"\langle {}, {} \rangle"


class Norm(_Written):
    is_nonnegative = True
    in_text, in_latex = "norm({})", r"\| {} \|"


class Value(_Written):
    """A function, by its name, at a point."""

    in_text, in_latex = "{}({})", "{}({})"


class Gradient(_Written):
    in_text, in_latex = "grad({}, {})", r"\nabla {}({})"


class Mean(_Written):
    """The mean, given the past, of a number or a vector."""

    in_text, in_latex = "E({})", r"\mathbb{{E}}[{}]"


def is_vector(expression: sp.Expr, vectors: Collection[sp.Symbol]) -> bool:
    """Return whether an expression that the parser accepted is a vector. The zero vector is the number 0."""
    if isinstance(expression, sp.Add | sp.Mul | Mean):
        return any(is_vector(part, vectors) for part in expression.args)
    return isinstance(expression, Gradient) or expression in vectors


def is_random(expression: sp.Expr, random: Collection[sp.Symbol]) -> bool:
    """Return whether it has a random name outside every mean."""
    if isinstance(expression, Mean):
        return False
    return expression in random or any(is_random(part, random) for part in expression.args)


def summands(vector: sp.Expr, vectors: Collection[sp.Symbol]) -> list[tuple[sp.Expr, sp.Expr]]:
    """Return a vector as (coefficient, part) pairs. A part is a name, a gradient or a mean."""
    if vector.is_Add:
        return [pair for part in vector.args for pair in summands(part, vectors)]
    if vector.is_Mul:
        (inner,) = (factor for factor in vector.args if is_vector(factor, vectors))
        scale = sp.Mul(*(factor for factor in vector.args if factor is not inner))
        return [(scale * coefficient, part) for coefficient, part in summands(inner, vectors)]
    return [] if vector == 0 else [(sp.S.One, vector)]


def point(vector: sp.Expr, vectors: Collection[sp.Symbol]) -> sp.Expr:
    """Return one form for the many ways to write a vector."""
    coefficients: dict[sp.Expr, sp.Expr] = {}
    for coefficient, part in summands(vector, vectors):
        coefficients[part] = coefficients.get(part, 0) + coefficient
    return sp.Add(*(tidy(coefficient) * part for part, coefficient in coefficients.items()))
