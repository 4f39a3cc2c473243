"""Expressions and conditions that remember where they are defined, and their exact values."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy as sp

from . import exact
from .exact import Number, Undefined
from .functions import Choice, ceil, floor, log
from .printing import latex, text

Values = Mapping[sp.Symbol, Number]
Wholes = Mapping[sp.Symbol, int | None]  # the names that are whole numbers, each with its least value if known

_ALLOWED_SIGNS = {"<=": (-1, 0), "<": (-1,), "=": (0,), "!=": (-1, 1)}
_IN_LATEX = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_OPPOSITE = {"<=": "<", "<": "<=", "=": "!=", "!=": "="}


def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


def positive(name: str) -> sp.Symbol:
    return sp.Symbol(name, positive=True)


def as_positive(expression: sp.Expr) -> sp.Expr:
    """Let sympy simplify as if every name were positive."""
    return expression.xreplace({name: positive(name.name) for name in expression.free_symbols})


def as_real(expression: sp.Expr) -> sp.Expr:
    return expression.xreplace({name: symbol(name.name) for name in expression.free_symbols})


def fresh(stem: str, taken: Iterable[str]) -> sp.Symbol:
    """Return a symbol named after `stem` that cannot be mistaken for any of the names taken."""
    looks = {name.replace("_", "") for name in taken}
    names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(1)))
    return symbol(next(name for name in names if name not in looks))


@dataclass(frozen=True)
class Condition:
    """`left relation right`. `domain` lists what makes both sides defined, inner parts first.

    sympy cancels u/u and √u² as it builds an expression, so the domain is kept beside it. A part of a domain is
    `cautious` if it may ask for more than is necessary, as x > 0 does for x^a. Such a part may never be assumed.
    """

    left: sp.Expr
    relation: str  # "<=", "<", "=" or "!="
    right: sp.Expr
    domain: tuple["Condition", ...] = ()
    cautious: bool = False

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        in_domain = (part.symbols for part in self.domain)
        return frozenset(self.left.free_symbols).union(self.right.free_symbols, *in_domain)

    @property
    def gap(self) -> sp.Expr:
        return self.right - self.left

    def guarded(self, gap: sp.Expr, *, when: bool) -> "Condition":
        """Return a condition that asks for this one only where it is `when` that gap ≥ 0."""
        branches = (self.gap, sp.Integer(self.relation != "="))
        return replace(self, left=sp.S.Zero, right=Choice(gap, *(branches if when else branches[::-1])))

    def negated(self) -> "Condition":
        return Condition(self.right, _OPPOSITE[self.relation], self.left, self.domain)

    def at(self, values: Mapping[sp.Expr, Any]) -> "Condition":
        """Substitute expressions for symbols."""
        rules = {name: sp.sympify(value, strict=True) for name, value in values.items()}
        domain = tuple(part.at(rules) for part in self.domain)
        return replace(self, left=substituted(self.left, rules), right=substituted(self.right, rules), domain=domain)

    def holds(self, values: Values) -> bool:
        """Return whether it is certain that both sides are defined and stand in the relation.

        False may mean that it could not be told. To show that a condition fails, show that its negation holds.
        """
        if not all(part.holds(values) for part in self.domain):
            return False
        try:
            difference = evaluate(self.left, values) - evaluate(self.right, values)
        except Undefined:
            return False
        return self.allows(exact.sign(difference))

    def allows(self, sign: int | None) -> bool:
        """Return whether it holds when left − right has this sign."""
        return sign in _ALLOWED_SIGNS[self.relation]

    def written(self, printer: Callable[[sp.Expr], str], *, as_latex: bool = False) -> str:
        names = _IN_LATEX if as_latex else {}
        left, relation, right = self.left, self.relation, self.right
        if left.is_number and not right.is_number:
            left, relation, right = right, relation.replace("<", ">"), left
        return f"{printer(left)} {names.get(relation, relation)} {printer(right)}"

    def __str__(self) -> str:
        return self.written(text)

    def latex(self, notation: Mapping[str, str] | None = None) -> str:
        return self.written(lambda side: latex(side, notation), as_latex=True)


def _relate(left: Any, relation: str, right: Any) -> Condition:
    return Condition(sp.sympify(left, strict=True), relation, sp.sympify(right, strict=True))


def at_most(left: Any, right: Any) -> Condition:
    return _relate(left, "<=", right)


def less(left: Any, right: Any) -> Condition:
    return _relate(left, "<", right)


def equal(left: Any, right: Any) -> Condition:
    return _relate(left, "=", right)


def nonzero(value: Any) -> Condition:
    return _relate(0, "!=", value)


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Return a condition that is defined, and then holds, just where all of these hold."""
    return replace(equal(0, 0), domain=tuple(dict.fromkeys(conditions)))


def _any_whole(least: int | None) -> sp.Expr:
    return sp.Dummy(integer=True) if least is None else least + sp.Dummy(integer=True, nonnegative=True)


def power_needs(base: sp.Expr, exponent: sp.Expr, wholes: Wholes) -> tuple[Condition, ...]:
    """Return what makes base^exponent defined, with 0^0 = 1."""
    counted = exponent.xreplace({name: _any_whole(least) for name, least in wholes.items()})
    if counted.is_integer and counted.is_nonnegative:
        return ()
    if counted.is_integer:
        need = nonzero(base)
        if not exponent.is_Rational and base.free_symbols:
            return (need.guarded(exponent, when=False),)
    elif counted.is_positive:
        need = at_most(0, base)
    elif not exponent.is_Rational and not base.free_symbols <= wholes.keys():
        either = less(0, sp.Max(base, exponent, evaluate=False))
        return replace(at_most(0, base), cautious=True), replace(either, cautious=True)
    else:
        need = less(0, base)
    is_necessary = exponent.is_Rational and (exponent.q == 1 or exponent.q % 2 == 0)
    return (replace(need, cautious=not is_necessary),)


def needs(expression: sp.Expr, wholes: Wholes) -> tuple[Condition, ...]:
    """Return what makes an expression defined as it stands, inner parts first."""
    if isinstance(expression, Choice):
        return choice_needs(expression.args[0], *(needs(part, wholes) for part in expression.args))
    found = [need for part in expression.args for need in needs(part, wholes)]
    if expression.is_Pow:
        found += power_needs(expression.base, expression.exp, wholes)
    elif isinstance(expression, log):
        found.append(less(0, expression.args[0]))
    return tuple(dict.fromkeys(found))


def choice_needs(
    gap: sp.Expr, of_gap: Iterable[Condition], when: Iterable[Condition], otherwise: Iterable[Condition]
) -> tuple[Condition, ...]:
    """Return what makes a choice defined, from what its three parts need."""
    guarded = [need.guarded(gap, when=True) for need in when] + [need.guarded(gap, when=False) for need in otherwise]
    return tuple(dict.fromkeys((*of_gap, *guarded)))


def symbols_of(conditions: Iterable[Condition]) -> frozenset[sp.Symbol]:
    return frozenset().union(*(condition.symbols for condition in conditions))


def flattened(conditions: Iterable[Condition]) -> list[Condition]:
    """Return each condition after what it needs, all with no domain of their own."""
    return [replace(part, domain=()) for whole in conditions for part in (*whole.domain, whole)]


def defined(condition: Condition, wholes: Wholes) -> Condition:
    """Complete the domain of a condition that may have been built here, and not parsed."""
    domain = (*condition.domain, *needs(condition.left, wholes), *needs(condition.right, wholes))
    return replace(condition, domain=tuple(dict.fromkeys(domain)))


def substituted(expression: sp.Expr, rules: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Like `xreplace`, but it refuses to work out a huge power, such as 2^(2^t) at t = 64."""
    if expression in rules or expression.is_Atom:
        return rules.get(expression, expression)
    if isinstance(expression, Choice) and (gap := substituted(expression.args[0], rules)).is_Rational:
        return substituted(expression.args[1 if gap >= 0 else 2], rules)
    parts = tuple(substituted(part, rules) for part in expression.args)
    if expression.is_Pow and parts[1].is_Rational and abs(parts[1]) > 10**4:
        raise Undefined("a power is too large to work with")
    try:
        return expression if parts == expression.args else expression.func(*parts)
    except (ValueError, TypeError):
        raise Undefined(f"{text(expression)} is not always a real number") from None


def linear_parts(expression: sp.Expr, unknowns: Collection[sp.Symbol]) -> dict[sp.Expr, sp.Expr] | None:
    """Return the coefficient of each unknown and of 1, or None if it is not linear in them as it stands."""
    if expression in unknowns:
        return {expression: sp.S.One}
    if expression.free_symbols.isdisjoint(unknowns):
        return {sp.S.One: expression}
    if expression.is_Add:
        total: dict[sp.Expr, sp.Expr] = {}
        for summand in expression.args:
            if (parts := linear_parts(summand, unknowns)) is None:
                return None
            total |= {unknown: total.get(unknown, 0) + coefficient for unknown, coefficient in parts.items()}
        return total
    varying = [factor for factor in expression.args if not factor.free_symbols.isdisjoint(unknowns)]
    if not expression.is_Mul or len(varying) > 1 or (parts := linear_parts(varying[0], unknowns)) is None:
        return None
    scale = sp.Mul(*(factor for factor in expression.args if factor is not varying[0]))
    return {unknown: scale * coefficient for unknown, coefficient in parts.items()}


OPERATIONS: dict[type, Callable[..., Number]] = {
    sp.Add: lambda *terms: sum(terms[1:], terms[0]),
    sp.Mul: lambda *factors: math.prod(factors[1:], start=factors[0]),
    sp.Pow: exact.power,
    sp.Max: exact.maximum,
    sp.Min: exact.minimum,
    sp.Abs: lambda *value: abs(*value),
    log: exact.log,
    sp.exp: exact.exp,
    floor: exact.floor,
    ceil: exact.ceil,
}
_CONSTANTS = {sp.E: exact.exp(1), sp.pi: exact.pi()}


def evaluate(expression: sp.Expr, values: Values) -> Number:
    """Return the value as a fraction, or as a ball that encloses it."""
    if expression.is_Symbol:
        return values[expression]
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    if expression.is_NumberSymbol and expression in _CONSTANTS:
        return _CONSTANTS[expression]
    if isinstance(expression, Choice):
        if (side := exact.sign(evaluate(expression.args[0], values))) is None:
            raise Undefined("a condition is too close to call")
        return evaluate(expression.args[1 if side >= 0 else 2], values)
    if expression.func not in OPERATIONS:
        raise Undefined(f"{expression} is not a real number")
    return OPERATIONS[expression.func](*(evaluate(part, values) for part in expression.args))
