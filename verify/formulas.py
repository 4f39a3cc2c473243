"""Expressions and conditions that remember where they are defined, and their exact values."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy as sp

from . import exact
from .exact import Number, Undefined

Values = Mapping[sp.Symbol, Number]

_ALLOWED_SIGNS = {"<=": (-1, 0), "<": (-1,), "=": (0,), "!=": (-1, 1)}
_OPPOSITE = {"<=": "<", "<": "<=", "=": "!=", "!=": "="}


def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


@dataclass(frozen=True)
class Condition:
    """`left relation right`. `domain` lists what makes both sides defined, inner parts first.

    sympy cancels u/u and √u² as it builds an expression, so the domain is kept beside it.
    """

    left: sp.Expr
    relation: str  # "<=", "<", "=" or "!="
    right: sp.Expr
    domain: tuple["Condition", ...] = ()

    @property
    def symbols(self) -> set[sp.Symbol]:
        return self.left.free_symbols.union(self.right.free_symbols, *(part.symbols for part in self.domain))

    def negated(self) -> "Condition":
        return Condition(self.right, _OPPOSITE[self.relation], self.left, self.domain)

    def at(self, values: Mapping[sp.Symbol, Any]) -> "Condition":
        """Substitute expressions for symbols."""
        rules = {name: sp.sympify(value, strict=True) for name, value in values.items()}
        domain = tuple(part.at(rules) for part in self.domain)
        return Condition(_substituted(self.left, rules), self.relation, _substituted(self.right, rules), domain)

    def holds(self, values: Values) -> bool:
        """Return whether it is certain that both sides are defined and stand in the relation."""
        try:
            return all(part.holds(values) for part in self.domain) and (
                exact.sign(evaluate(self.left, values) - evaluate(self.right, values)) in _ALLOWED_SIGNS[self.relation]
            )
        except Undefined:
            return False

    def _sides(self, printer: Callable[[sp.Expr], str], names: Mapping[str, str]) -> str:
        if self.left.is_number and not self.right.is_number:
            return f"{printer(self.right)} {names[self.relation.replace('<', '>')]} {printer(self.left)}"
        return f"{printer(self.left)} {names[self.relation]} {printer(self.right)}"

    def __str__(self) -> str:
        return self._sides(text, {name: name for name in (*_OPPOSITE, ">", ">=")})

    def latex(self) -> str:
        return self._sides(latex, {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "<": "<", ">": ">", "=": "="})


def at_most(left: Any, right: Any) -> Condition:
    return Condition(sp.sympify(left, strict=True), "<=", sp.sympify(right, strict=True))


def defined(condition: Condition) -> Condition:
    """Attach the domain of a condition that was built here, and not parsed."""
    needs = []
    for part in sp.postorder_traversal(condition.right):
        if part.is_Pow and part.base.free_symbols and not (part.exp.is_Integer and part.exp > 0):
            relation = "!=" if part.exp.is_Integer else "<=" if part.exp.is_positive else "<"
            needs.append(Condition(sp.S.Zero, relation, part.base))
    return replace(condition, domain=tuple(dict.fromkeys(needs)))


def _substituted(expression: sp.Expr, rules: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Like `xreplace`, but it refuses to work out a huge power, such as 2^(2^t) at t = 64."""
    if expression in rules or expression.is_Atom:
        return rules.get(expression, expression)
    parts = tuple(_substituted(part, rules) for part in expression.args)
    if expression.is_Pow and parts[1].is_Rational and abs(parts[1]) > 10**4:
        raise Undefined("a power is too large to work with")
    try:
        return expression if parts == expression.args else expression.func(*parts)
    except (ValueError, TypeError):
        raise Undefined(f"{text(expression)} is not always a real number") from None


_OPERATIONS: dict[type, Callable[..., Number]] = {
    sp.Add: lambda *terms: sum(terms[1:], terms[0]),
    sp.Mul: lambda *factors: math.prod(factors[1:], start=factors[0]),
    sp.Pow: exact.power,
    sp.Max: exact.maximum,
    sp.Min: exact.minimum,
    sp.Abs: lambda *value: abs(*value),
    sp.log: exact.log,
    sp.exp: exact.exp,
}


def evaluate(expression: sp.Expr, values: Values) -> Number:
    """Return the value as a fraction, or as an interval that encloses it."""
    if expression.is_Symbol:
        return values[expression]
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    if expression is sp.E:
        return exact.exp(1)
    if expression.func not in _OPERATIONS:
        raise Undefined(f"{expression} is not a real number")
    return _OPERATIONS[expression.func](*(evaluate(part, values) for part in expression.args))


def text(expression: sp.Expr) -> str:
    """Return an expression in the syntax of the input files."""
    printed = sp.sstr(expression).replace("**", "^")
    return printed.replace("Max(", "max(").replace("Min(", "min(").replace("Abs(", "abs(")


_LATEX_NAMES = {"Cq": "C_q", "norm": r"\|F_*\|", "nu_prime": r"\nu'", "offset": r"t_0", "e_bound": "C"}


def latex(expression: sp.Expr) -> str:
    names = {}
    for name in expression.free_symbols:
        sequence, bracket, index = name.name.partition("[")
        if bracket:
            names[name] = f"{{{sp.latex(sp.Symbol(sequence))}}}_{{{index[:-1]}}}"
        elif name.name in _LATEX_NAMES:
            names[name] = _LATEX_NAMES[name.name]
    return str(sp.latex(expression, symbol_names=names))
