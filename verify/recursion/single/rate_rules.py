"""The rules that prove a rate. Each is an argument for the kernel, and rests on one named lemma.

They read the step as e[t+1] ≤ e[t] + Σ c_k(t)·e[t]^k, and each c_k through its expansion at infinity. A term with
k > 1 must end up non-positive, so it may be dropped. docs/verdicts.md derives the rules from the lemmas.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import sympy as sp

from ...algebra.expansions import Expansion, expand_at_infinity
from ...algebra.formulas import Condition, all_of, at_most, equal, less, linear_parts
from ...algebra.functions import log
from ...algebra.kernel import Inapplicable, Obligation
from .bound_rules import WellDefined
from .model import Recursion

CHUNG = "Chung's lemma"
PRODUCT = "the product of the contraction factors"
TANGENTS = "a concave function lies below its tangents"
MAX_OPERATIONS = 100

ONE = sp.S.One
Terms = Mapping[sp.Expr, Expansion]  # k → c_k


def coefficients(recursion: Recursion) -> dict[sp.Expr, sp.Expr]:
    """Return each c_k(t) that is not 0."""
    if sp.count_ops(recursion.step.right) > MAX_OPERATIONS:
        raise Inapplicable("the step is too long to expand")
    e, t = sp.Dummy(positive=True), sp.Dummy(positive=True)
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for part in sp.Add.make_args(sp.expand(recursion.f(t, e) - e, multinomial=False)):
        coefficient, power = part.as_coeff_exponent(e)
        if coefficient.has(e) or not power.is_Rational or power < 0:
            raise Inapplicable(f"the step is not a sum of powers of {recursion.now}")
        groups[power] += coefficient.subs(t, recursion.t)
    return {power: groups[power] for power in sorted(groups) if groups[power] != 0}


def expanded_terms(recursion: Recursion) -> Terms:
    """Return the expansion of each c_k. That of c_1 is always there."""
    terms = {power: expand_at_infinity(c, recursion.t) for power, c in coefficients(recursion).items()}
    return {ONE: Expansion({})} | terms


def noise_order(terms: Terms, k: sp.Expr, s: sp.Expr) -> sp.Expr:
    """Return the p at which e[t] = t^(−p) balances a pull t^(−s)·e[t]^k with the terms in lower powers, or ∞."""
    return min(((c.order - s) / (k - power) for power, c in terms.items() if power < 1), default=sp.oo)


@dataclass(frozen=True)
class Rate:
    """e[t] = O(rate), and limsup e[t]/rate ≤ constant if there is one. A subclass is one way to show that."""

    premises: WellDefined

    @cached_property
    def terms(self) -> Terms:
        return expanded_terms(self.premises.recursion)

    @property
    def t(self) -> sp.Symbol:
        return self.premises.recursion.t

    @property
    def rate(self) -> sp.Expr:
        raise NotImplementedError

    @property
    def constant(self) -> sp.Expr | None:
        return None

    @property
    def lemmas(self) -> tuple[str, ...]:
        return (CHUNG,) if set(self.terms) <= {0, 1} else (CHUNG, TANGENTS)

    def hypotheses(self) -> Iterator[Condition]:
        """Yield what the lemma asks of the parameters."""
        for power, c in self.terms.items():
            yield from c.conditions
            if power > 1:
                yield at_most(0, -c.leading) if c.is_monomial else less(0, -c.leading)

    def obligations(self) -> Iterator[Obligation]:
        recursion = self.premises.recursion
        yield Obligation(f"the hypotheses of {self.lemmas[0]}", recursion.given, all_of(self.hypotheses()))
        yield from self.premises.obligations()


@dataclass(frozen=True)
class Balanced(Rate):
    """The rate t^(−p), at which the term in e[t]^pull holds off all the others.

    u = t^p·e[t] moves by about t^(−clock)·drift(u). The drift is concave, so u ends below any x where it is negative.
    """

    pull: sp.Expr
    p: sp.Expr
    level: sp.Expr | None = None  # beyond which the drift is negative

    @property
    def rate(self) -> sp.Expr:
        return self.t**-self.p

    @property
    def constant(self) -> sp.Expr | None:
        return self.level

    @cached_property
    def clock(self) -> sp.Expr:
        clock = min(ONE, self.terms[self.pull].order + self.p * (self.pull - 1))
        if not (self.p.is_Rational and self.pull >= 1 and clock >= 0):
            raise Inapplicable("the step does not contract")
        return clock

    @cached_property
    def drift(self) -> dict[sp.Expr, sp.Expr]:
        """The coefficient of each power of u."""
        drift = {}
        for power, c in self.terms.items():
            order = self.clock - self.p * (power - 1)
            is_dropped = power > 1 and c.order != order
            drift[power] = sp.S.Zero if is_dropped else c.limit_at(order)
        drift[ONE] += self._rescaling
        return drift

    @property
    def _rescaling(self) -> sp.Expr:
        """What the growth of t^p adds to the drift."""
        return self.p if self.clock == 1 else sp.S.Zero

    def hypotheses(self) -> Iterator[Condition]:
        yield from super().hypotheses()
        yield from (at_most(0, b) for power, b in self.drift.items() if power < 1)
        rescaling = self._rescaling if self.pull == 1 else 0
        yield less(rescaling, rescaling - self.drift[self.pull])
        if self.clock == 0 and self.level is not None:  # the steps do not shrink, so they must not overshoot
            yield at_most(-sum(k * c * self.level ** (k - 1) for k, c in self.drift.items() if k >= 1), 1)

    def obligations(self) -> Iterator[Obligation]:
        yield from super().obligations()
        if self.level is not None:
            recursion = self.premises.recursion
            if not self.level.free_symbols <= set(recursion.parameters):
                raise Inapplicable("the constant should depend on the parameters alone")
            x = recursion.fresh("x")
            drift = sum(c * x**power for power, c in self.drift.items())
            yield Obligation("the constant is not negative", recursion.given, at_most(0, self.level))
            beyond = (*recursion.given, less(self.level, x))
            yield Obligation("the drift is negative beyond the constant", beyond, less(drift, 0))


@dataclass(frozen=True)
class Unforced(Rate):
    """The rate t^(−a) of a contraction a/t alone, which the other terms are too small to change."""

    @property
    def a(self) -> sp.Expr:
        return -self.terms[ONE].limit_at(ONE)

    @property
    def p(self) -> sp.Expr:
        return noise_order(self.terms, ONE, ONE)

    @property
    def rate(self) -> sp.Expr:
        return self.t**-self.a

    @property
    def lemmas(self) -> tuple[str, ...]:
        return (PRODUCT,) if self.p is sp.oo else super().lemmas

    def hypotheses(self) -> Iterator[Condition]:
        yield from super().hypotheses()
        slowest_noise = self.a + 1 if self.p is sp.oo else self.p
        yield less(self.a, slowest_noise)


@dataclass(frozen=True)
class Resonant(Rate):
    """The rate log(t)/t^p, where a contraction a/t meets additive noise t^(−p − 1) at a = p."""

    @property
    def rate(self) -> sp.Expr:
        return log(self.t) / self.t ** noise_order(self.terms, ONE, ONE)

    def hypotheses(self) -> Iterator[Condition]:
        if [power for power in self.terms if power < 1] != [0]:
            raise Inapplicable("the noise is not additive")
        yield from super().hypotheses()
        yield equal(-self.terms[ONE].limit_at(ONE), noise_order(self.terms, ONE, ONE))


@dataclass(frozen=True)
class Geometric(Rate):
    """The rate factor^t of a constant factor with no noise."""

    @property
    def factor(self) -> sp.Expr:
        linear = self.terms[ONE]
        if min(self.terms) < 1 or not linear.is_monomial or linear.order != 0:
            raise Inapplicable("the step is not a constant contraction")
        return 1 + linear.leading

    @property
    def rate(self) -> sp.Expr:
        return self.factor**self.t

    @property
    def lemmas(self) -> tuple[str, ...]:
        return (PRODUCT,)

    def hypotheses(self) -> Iterator[Condition]:
        yield from super().hypotheses()
        yield from (less(0, 1 - self.factor), at_most(1 - self.factor, 1))


class Decay(NamedTuple):
    """size/t^order·(1 + O(1/t)), provided that the `conditions` hold."""

    size: sp.Expr
    order: sp.Expr
    conditions: tuple[Condition, ...]


def _decay(product: sp.Expr, t: sp.Symbol) -> Decay:
    """Read a product of powers of linear functions of t, whose exponents may be names."""
    size, varying = product.as_independent(t, as_Add=False)
    order, conditions = sp.S.Zero, []
    for factor in sp.Mul.make_args(varying) if varying != 1 else ():
        base, exponent = factor.as_base_exp()
        parts = linear_parts(base, {t})
        if not parts or t not in parts or exponent.has(t):
            raise Inapplicable("a coefficient is not a power of the index")
        size, order = size * parts[t] ** exponent, order - exponent
        conditions.append(less(0, parts[t]))
    return Decay(size, order, tuple(conditions))


Regime = Literal["slow steps", "above", "at", "below"]  # in the last three, where a stands beside p


@dataclass(frozen=True)
class Chung(Rate):
    """Chung's lemma as it is stated, for e[t+1] ≤ (1 − a/t^s)·e[t] + b/t^(s+p). Here s and p may be names."""

    regime: Regime

    @cached_property
    def decays(self) -> tuple[Decay, Decay]:
        recursion = self.premises.recursion
        parts = linear_parts(recursion.step.right, {recursion.now})
        if not parts or len(parts) < 2:
            raise Inapplicable("the step is not linear with noise")
        return _decay(1 - parts[recursion.now], self.t), _decay(parts[ONE], self.t)

    @property
    def p(self) -> sp.Expr:
        pull, noise = self.decays
        return sp.expand(noise.order - pull.order)

    @property
    def rate(self) -> sp.Expr:
        power = self.t ** -(self.decays[0].size if self.regime == "below" else self.p)
        return power * log(self.t) if self.regime == "at" else power

    @property
    def constant(self) -> sp.Expr | None:
        (a, _, _), (b, _, _) = self.decays
        return {"slow steps": b / a, "above": b / (a - self.p)}.get(self.regime)

    @property
    def lemmas(self) -> tuple[str, ...]:
        return (CHUNG,)

    def hypotheses(self) -> Iterator[Condition]:
        (a, s, of_pull), (b, _, of_noise) = self.decays
        yield from (*of_pull, *of_noise, at_most(0, b))
        if self.regime == "slow steps":
            yield from (less(0, a), less(s, 1), less(0, s) if of_pull else at_most(a, 1))
        else:
            yield equal(s, 1)
            yield {"above": less(self.p, a), "at": equal(a, self.p), "below": less(a, self.p)}[self.regime]
