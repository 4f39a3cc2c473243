"""Expressions as polynomials in *moments*: the inner products of basic vectors, function values, norms and means.

A basic vector is a name, a gradient, or the mean of a random one. E is linear, and only known factors come out of it.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import sympy as sp

from ..algebra.formulas import Condition, at_most, equal, symbol, symbols_of
from ..algebra.kernel import Inapplicable
from ..algebra.printing import text
from ..algebra.vectors import Dot, Mean, Norm, Value, summands
from .model import Setting, as_scalar

MAX_MONOMIALS = 2000
ZERO, ONE = sp.S.Zero, sp.S.One

Vector = dict[sp.Expr, sp.Expr]  # a basic vector → its coefficient
Pair = tuple[sp.Expr, sp.Expr]


def _collected(pairs: Iterable[Pair]) -> dict[sp.Expr, sp.Expr]:
    totals: dict[sp.Expr, sp.Expr] = defaultdict(lambda: ZERO)
    for count, (key, coefficient) in enumerate(pairs):
        if count > MAX_MONOMIALS:
            raise Inapplicable("it is too large to multiply out")
        totals[key] += coefficient
    return {key: total for key, total in totals.items() if total != 0}


def monomials(expression: sp.Expr, varies: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """Multiply out the parts that vary, and return each product of them with its coefficient."""
    if not varies(expression):
        return _collected([(ONE, expression)])
    if expression.is_Add:
        return _collected(pair for part in expression.args for pair in monomials(part, varies).items())
    is_whole_power = expression.is_Pow and expression.exp.is_Integer and expression.exp > 0
    if not (expression.is_Mul or is_whole_power):
        return {expression: ONE}
    product = {ONE: ONE}
    for factor in [expression.base] * int(expression.exp) if is_whole_power else expression.args:
        pairs = itertools.product(product.items(), monomials(factor, varies).items())
        product = _collected((one * other, a * b) for (one, a), (other, b) in pairs)
    return product


def has_square(expression: sp.Expr) -> bool:
    return any(isinstance(power.base, Norm) and power.exp.is_even for power in expression.atoms(sp.Pow))


class Lowering:
    """One set of moments. A basic vector that an equation gives in terms of others is `eliminated`."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.sources: dict[sp.Symbol, sp.Expr] = {}  # what each moment stands for
        self.products: dict[sp.Symbol, Pair] = {}  # ⟨a, b⟩
        self.covariances: dict[sp.Symbol, Pair] = {}  # E⟨a − E a, b − E b⟩
        self.norms: dict[sp.Symbol, sp.Expr] = {}  # each with its square
        self.eliminated: dict[sp.Expr, Vector] = {}
        self.replaced: set[sp.Expr] = set()  # those of them that were met
        self._random = set(setting.random)
        self._lowered: dict[sp.Expr, sp.Expr] = {}

    def _moment(self, source: sp.Expr) -> sp.Symbol:
        moment = symbol(text(source))
        if self.sources.setdefault(moment, source) != source:
            raise Inapplicable(f"two things are written {moment}")
        if self.setting.is_random(source):
            self._random.add(moment)
        return moment

    def is_random(self, lowered: sp.Expr) -> bool:
        return not self._random.isdisjoint(lowered.free_symbols)

    @property
    def unknowns(self) -> frozenset[sp.Symbol]:
        """The moments in which a sum of facts is linear. The others, such as norms and E(eta), serve as parameters."""
        moments = (one for one, source in self.sources.items() if source.has(Dot, Value) or has_square(source))
        return frozenset(moments).difference(self.norms)

    def raised(self, lowered: sp.Expr) -> sp.Expr:
        return lowered.xreplace(self.sources)

    def eliminate(self, equation: Condition, basic: sp.Expr) -> sp.Expr:
        """Solve an equation between vectors for one of them. Return its coefficient, which must not be 0."""
        others = self.vector(equation.gap)
        if equation.relation != "=" or basic not in others:
            raise Inapplicable("an equation does not give that vector")
        coefficient = others.pop(basic)
        self.eliminated[basic] = {other: -share / coefficient for other, share in others.items()}
        self._lowered.clear()
        return coefficient

    def _basic(self, basic: sp.Expr) -> Vector:
        if basic not in self.eliminated:
            return {basic: ONE}
        self.replaced.add(basic)
        return self._combined((share, self._basic(other)) for other, share in self.eliminated[basic].items())

    @staticmethod
    def _combined(parts: Iterable[tuple[sp.Expr, Vector]]) -> Vector:
        return _collected((basic, scale * share) for scale, vector in parts for basic, share in vector.items())

    def vector(self, source: sp.Expr) -> Vector:
        return self._combined(
            (
                self.scalar(scale),
                self._mean_vector(self.vector(part.args[0])) if isinstance(part, Mean) else self._basic(part),
            )
            for scale, part in summands(source, self.setting.vectors)
        )

    def _mean_vector(self, vector: Vector) -> Vector:
        parts = []
        for basic, coefficient in vector.items():
            for random, known in monomials(coefficient, self.is_random).items():
                if self.setting.is_random(basic):
                    parts.append((known, self._basic(Mean(self.raised(random) * basic))))
                else:
                    parts.append((known * self._mean(random), self._basic(basic)))
        return self._combined(parts)

    def _paired(self, a: sp.Expr, b: sp.Expr, *, is_covariance: bool = False) -> sp.Symbol:
        a, b = sorted((a, b), key=sp.default_sort_key)
        u, v = (a - Mean(a), b - Mean(b)) if is_covariance else (a, b)
        product = Norm(u) ** 2 if a == b else Dot(u, v)
        moment = self._moment(Mean(product) if is_covariance else product)
        (self.covariances if is_covariance else self.products)[moment] = (a, b)
        return moment

    def dot(self, u: Vector, v: Vector) -> sp.Expr:
        pairs = itertools.product(u.items(), v.items())
        products = _collected((self._paired(a, b), s * t) for (a, s), (b, t) in pairs)
        return sp.Add(*(moment * coefficient for moment, coefficient in products.items()))

    def _square(self, norm: Norm) -> sp.Expr:
        vector = self.vector(norm.args[0])
        return self.dot(vector, vector)

    def _norm(self, norm: Norm) -> sp.Expr:
        square = self._square(norm)
        same = (moment for moment, other in self.norms.items() if other == square)
        moment = next(same, None) or self._moment(norm)
        self.norms[moment] = square
        return moment

    def _mean(self, lowered: sp.Expr) -> sp.Expr:
        parts = monomials(lowered, self.is_random)
        return sp.Add(*(known * self._mean_of_product(random) for random, known in parts.items()))

    def _mean_of_product(self, product: sp.Expr) -> sp.Expr:
        if not self.is_random(product):
            return product
        factors = sp.Mul.make_args(product)
        for base, exponent in (factor.as_base_exp() for factor in factors):
            if base in self.norms and exponent.is_Integer and exponent >= 2:
                return self._mean(product / base**2 * self.norms[base])
        inner = [factor for factor in factors if factor in self.products]
        if len(inner) == 1:
            (a, b), rest = self.products[inner[0]], product / inner[0]
            if not self.setting.is_random(a) or not self.setting.is_random(b):
                known, random = (b, a) if self.setting.is_random(a) else (a, b)
                return self.dot(self._basic(known), self._mean_vector({random: rest}))
            if rest == 1:
                means = (self._mean_vector({one: ONE}) for one in (a, b))
                return self.dot(*means) + self._paired(a, b, is_covariance=True)
        return self._moment(Mean(self.raised(product)))

    def scalar(self, source: sp.Expr) -> sp.Expr:
        if (
            source.is_Atom
            or source.free_symbols.isdisjoint({*self.setting.vectors, *self.setting.random, *self.setting.functions})
            and not source.has(Mean, Norm, Dot)
        ):
            return source
        if source not in self._lowered:
            self._lowered[source] = self._scalar(source)
        return self._lowered[source]

    def _scalar(self, source: sp.Expr) -> sp.Expr:
        if isinstance(source, Dot):
            return self.dot(*map(self.vector, source.args))
        if source.is_Pow and isinstance(source.base, Norm) and source.exp.is_even and source.exp.is_Integer:
            return self._square(source.base) ** (source.exp // 2)
        if isinstance(source, Norm):
            return self._norm(source)
        if isinstance(source, Value):
            return self._moment(source)
        if isinstance(source, Mean):
            return self._mean(self.scalar(source.args[0]))
        return source.func(*map(self.scalar, source.args))

    def condition(self, source: Condition) -> Condition:
        source = as_scalar(self.setting, source)
        domain = tuple(map(self.condition, source.domain))
        return replace(source, left=self.scalar(source.left), right=self.scalar(source.right), domain=domain)

    def of_norms(self, conditions: Iterable[Condition]) -> list[Condition]:
        """Return the definition of each norm that these use."""
        used = symbols_of(conditions)
        found = []
        for moment, square in reversed(self.norms.items()):
            if moment in used:
                used |= square.free_symbols
                found += [at_most(0, moment), equal(moment**2, square)]
        return found

    def in_coordinates(self, moments: Iterable[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        """Return inner products and covariances in a triangular basis, which any vectors have."""
        moments = set(moments)
        found: dict[sp.Symbol, sp.Expr] = {}
        for kind, pairs in (("axis", self.products), ("noise", self.covariances)):
            used = {moment: pair for moment, pair in pairs.items() if moment in moments}
            basics = sorted({basic for pair in used.values() for basic in pair}, key=sp.default_sort_key)
            rows = {basic: [symbol(f"{kind}!{row}!{k}") for k in range(row + 1)] for row, basic in enumerate(basics)}
            found |= {
                moment: sum(s * t for s, t in zip(rows[a], rows[b], strict=False)) for moment, (a, b) in used.items()
            }
        return found
