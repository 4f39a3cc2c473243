"""How an expression behaves as t → ∞, with the conditions under which it does.

sympy's own series take 1/(1 + d·t) for 1/(d·t) without saying that d must not be 0, so they cannot be used in a proof.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import sympy as sp

from .formulas import Condition, less, nonzero
from .kernel import Inapplicable
from .printing import text

KEPT_TERMS = 3
MAX_OPERATIONS = 400  # in one coefficient


@dataclass(frozen=True)
class Expansion:
    """Σ terms[r]·t^(−r) + O(t^(−error)) for large t, provided that the `conditions` hold.

    Every order r is rational and below `error`, which is ∞ if the sum is exact. A coefficient may be 0 for some values.
    """

    terms: Mapping[sp.Expr, sp.Expr]
    error: sp.Expr = sp.oo
    conditions: tuple[Condition, ...] = ()

    @property
    def order(self) -> sp.Expr:
        """The largest r for which it is known to be O(t^(−r))."""
        return min(self.terms, default=self.error)

    @property
    def leading(self) -> sp.Expr:
        return self.terms.get(self.order, sp.S.Zero)

    @property
    def is_monomial(self) -> bool:
        return len(self.terms) <= 1 and self.error is sp.oo

    def limit_at(self, order: sp.Expr) -> sp.Expr:
        """Return c, where the expression is c·t^(−order) + O(t^(−order − δ)) for some δ > 0."""
        if self.order < order or self.error <= order:
            raise Inapplicable("a term of the step falls too slowly")
        return self.terms.get(order, sp.S.Zero)

    def __add__(self, other: "Expansion") -> "Expansion":
        terms = [*self.terms.items(), *other.terms.items()]
        return _collected(terms, min(self.error, other.error), self.conditions + other.conditions)

    def __mul__(self, other: "Expansion") -> "Expansion":
        terms = [(r + s, a * b) for r, a in self.terms.items() for s, b in other.terms.items()]
        error = min(self.error + other.order, other.error + self.order)
        return _collected(terms, error, self.conditions + other.conditions)

    def __pow__(self, exponent: sp.Rational) -> "Expansion":
        if exponent.is_Integer and exponent >= 0:
            half = self ** (exponent // 2) if exponent > 1 else _ONE
            return half * half * (self if exponent % 2 else _ONE)
        if not self.terms:
            raise Inapplicable("the leading terms of a root or a denominator cancel")
        # It is leading·t^(−order)·(1 + rest), and rest → 0, so the binomial series applies.
        need = nonzero(self.leading) if exponent.is_Integer else less(0, self.leading)
        later = [(r - self.order, c / self.leading) for r, c in self.terms.items() if r != self.order]
        rest = _collected(later, self.error - self.order, ())
        series = Expansion({}, KEPT_TERMS * rest.order)
        for k in range(KEPT_TERMS):
            series += _constant(sp.binomial(exponent, k)) * rest ** sp.Integer(k)
        return Expansion({self.order * exponent: self.leading**exponent}, sp.oo, (*self.conditions, need)) * series


def _collected(terms: Iterable[tuple[sp.Expr, sp.Expr]], error: sp.Expr, needs: Iterable[Condition]) -> Expansion:
    sums: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for order, coefficient in terms:
        sums[order] += coefficient
    orders = sorted(order for order, coefficient in sums.items() if order < error and coefficient != 0)
    kept = {order: sums[order] for order in orders[:KEPT_TERMS]}
    if any(sp.count_ops(coefficient) > MAX_OPERATIONS for coefficient in kept.values()):
        raise Inapplicable("the step is too long to expand")
    return Expansion(kept, min([error, *orders[KEPT_TERMS:]]), tuple(dict.fromkeys(needs)))


def _constant(value: sp.Expr) -> Expansion:
    return Expansion({} if value == 0 else {sp.S.Zero: value})


_ONE = _constant(sp.S.One)


def expand_at_infinity(expression: sp.Expr, t: sp.Symbol) -> Expansion:
    """Expand sums, products and rational powers of t. Anything else in t raises `Inapplicable`."""
    if not expression.has(t):
        return _constant(expression)
    if expression == t:
        return Expansion({sp.S.NegativeOne: sp.S.One})
    if expression.is_Pow and expression.exp.is_Rational:
        return expand_at_infinity(expression.base, t) ** expression.exp
    if not (expression.is_Add or expression.is_Mul):
        raise Inapplicable(f"the growth of {text(expression)} is not known here")
    total, *others = (expand_at_infinity(part, t) for part in expression.args)
    for other in others:
        total = total + other if expression.is_Add else total * other
    return total
