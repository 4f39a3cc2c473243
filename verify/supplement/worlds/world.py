"""Exact small worlds: a few points, kernels and feature atoms, in which an expectation is a finite sum.

A world is built backwards from its optimum, so F_* is exact: the vector `a` fixes f_r = d_r K_r a, and the
loss is the one whose slopes there are −nν·a. The features are unbiased because the kernels are their means.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from triply.simulations import BLOCK, Draw, History, Literal, Rule

from ...algebra.exact import Number, maximum, minimum, power, sign, sqrt
from .vectors import Kernels

ZERO, ONE = Fraction(0), Fraction(1)


class Atom(NamedTuple):
    """A feature whose product at points i and j is scale·vector[i]·vector[j]."""

    probability: Fraction
    scale: Fraction
    vector: tuple[Fraction, ...]


EXACT_FEATURE = (Atom(ONE, ONE, (ONE,)),)
ZERO_OR_TWO = (Atom(ONE / 2, ZERO, (ONE,)), Atom(ONE / 2, 2 * ONE, (ONE,)))


def true_weights(norms_sq: Sequence[Number], inverse_p: Fraction, floor: Fraction, *, dual: bool) -> list[Number]:
    """Return d_r = max(floor, λ·‖h_r‖^(2/(p+1))) with ‖d‖_p = 1, or the dual state's d_r ∝ ‖w_r‖^(2/(p−1))."""
    m, uniform = len(norms_sq), power(len(norms_sq), -inverse_p)
    if m == 1 or inverse_p == 0 or sign(uniform - floor) == 0 or all(sign(norm) == 0 for norm in norms_sq):
        return [uniform] * m
    roots = [power(maximum(norm, 0), inverse_p / (1 - inverse_p if dual else 1 + inverse_p)) for norm in norms_sq]
    powers = [power(root, 1 / inverse_p) for root in roots]
    # The level is the largest that any choice of kernels off the floor would ask for.
    choices = (free for k in range(1, m + 1) for free in itertools.combinations(powers, k)) if floor else [powers]
    level = maximum(*(sum(free) / (1 - (m - len(free)) * power(floor, 1 / inverse_p)) for free in choices))
    return [maximum(root / power(level, inverse_p), floor) for root in roots]


@dataclass(frozen=True, eq=False)
class World:
    """The algorithm on uniform points, with the loss l′(u, y_i) = clip(b_i + curvature·u, ±largest_slope)."""

    name: str
    atoms: tuple[tuple[Atom, ...], ...]  # for each kernel
    a: tuple[Number, ...]
    theta: Fraction
    nu: Fraction = ONE
    p: Fraction | float = Fraction(2)
    Cq: Fraction = ONE
    offset: Fraction = ZERO
    largest_slope: Fraction = ONE
    curvature: Fraction = ZERO
    rule: Rule = BLOCK
    floored: bool = True
    weight_table: tuple[Fraction, ...] = ()  # if given, rational weights that the past picks from it
    feature_weight: Fraction | None = None  # if given, F uses this weight where H uses its own
    understated: str = ""  # a constant that is stated eight times too small, to see what needs it

    def _stated(self, name: str, value: Fraction) -> Fraction:
        return value / 8 if name == self.understated else value

    @property
    def m(self) -> int:
        return len(self.atoms)

    @property
    def n(self) -> int:
        return len(self.a)

    @property
    def c(self) -> Fraction:
        return self.theta * self.nu

    @property
    def M(self) -> Fraction:
        return self._stated("M", self.largest_slope)

    @property
    def L(self) -> Fraction:
        return self._stated("L", self.curvature)

    @cached_property
    def kappa(self) -> Fraction:
        return self._stated("kappa", self.gram.max())

    @cached_property
    def phi(self) -> Fraction:
        return self._stated(
            "phi", max(s * v * v for atoms in set(self.atoms) for _, s, vector in atoms for v in vector)
        )

    @property
    def inverse_p(self) -> Fraction:
        return ZERO if self.p == math.inf else 1 / Fraction(self.p)

    @property
    def q(self) -> Fraction:
        return 2 / (1 + self.inverse_p)

    @property
    def s(self) -> Number:
        """The largest that Σ d_r can be."""
        return power(self.m, 1 - self.inverse_p)

    @property
    def rho(self) -> Number:
        """The largest that Σ d_r² can be."""
        return power(self.m, max(ZERO, 1 - 2 * self.inverse_p))

    @cached_property
    def gram(self) -> np.ndarray:
        means = {
            atoms: sum(np.outer(np.array(v), np.array(v)) * np.array(p * scale) for p, scale, v in atoms)
            for atoms in set(self.atoms)
        }
        return np.array([means[atoms] for atoms in self.atoms])

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(self.gram)

    @cached_property
    def sizes(self) -> np.ndarray:
        """aᵀK_r a for each kernel."""
        return self.gram @ np.array(self.a) @ np.array(self.a)

    @cached_property
    def optimal_weights(self) -> np.ndarray:
        return np.array(true_weights(list(self.sizes), self.inverse_p, ZERO, dual=True))

    @cached_property
    def optimum(self) -> np.ndarray:
        """The coefficients of F_*, [m, n]."""
        return np.outer(self.optimal_weights, np.array(self.a))

    @cached_property
    def optimal_values(self) -> np.ndarray:
        """f_r(x_j) at F_*, [m, n]."""
        return self.optimal_weights[:, None] * (self.gram @ np.array(self.a))

    @cached_property
    def norm_sq(self) -> Number:
        return (self.optimum * self.optimal_values).sum()

    @cached_property
    def norm(self) -> Number:
        return sqrt(self.norm_sq)

    @cached_property
    def mixed_sq(self) -> Number:
        """‖F_*‖²_{2,q}."""
        return self.optimal_weights @ self.sizes

    @cached_property
    def least_objective(self) -> Number:
        return self.risk(self.optimal_values.sum(axis=0)) + self.nu / 2 * self.mixed_sq

    @cached_property
    def max_psi(self) -> Number:
        return 1 / minimum(*self.optimal_weights)

    @cached_property
    def intercepts(self) -> np.ndarray:
        slopes = -self.n * self.nu * np.array(self.a)
        return slopes - self.curvature * self.optimal_values.sum(axis=0) if self.curvature else slopes

    def slope(self, u: Number, i: int) -> Number:
        line = self.intercepts[i] + self.curvature * u
        return minimum(maximum(line, -self.largest_slope), self.largest_slope)

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """Return the slopes for predictions at the n points."""
        return np.array([self.slope(u, i) for i, u in enumerate(values)])

    def risk(self, values: np.ndarray) -> Number:
        """Return the mean loss of predictions at the n points, up to a constant."""
        slopes = self.slopes(values)
        if not self.curvature:
            return slopes @ values / self.n
        return slopes @ (self.intercepts + self.curvature * values - slopes / 2) / (self.curvature * self.n)

    def gamma(self, t: int) -> Fraction:
        return self.theta / (t + self.offset)

    def _weights(self, history: History) -> Sequence[Number]:
        if self.weight_table:
            past = int(history.kernel.sum() + 2 * history.point.sum()) + int((history.products > 0).sum())
            return [self.weight_table[(past + r) % len(self.weight_table)] for r in range(self.m)]
        floor = 1 / self.Cq if self.floored and not self.rule.dual else ZERO
        return true_weights(list(history.norms_sq), self.inverse_p, floor, dual=self.rule.dual)

    @cached_property
    def start(self) -> History:
        def products(draw: Draw) -> np.ndarray:
            _, scale, vector = self.atoms[draw.kernel][draw.feature]
            return scale * vector[draw.point] * np.array(vector)

        own: Callable[[History], Any] | None = (
            (lambda _: [self.feature_weight] * self.m) if self.feature_weight else None
        )
        return Literal(self.gram, products, self.slope, self.gamma, self.nu, self._weights, self.rule, own).start()

    @cached_property
    def outcomes(self) -> list[tuple[Fraction, Draw]]:
        """Every draw of one step, with its probability."""
        return [
            (atom.probability / (self.n * self.m), Draw(i, r, k))
            for i in range(self.n)
            for r, atoms in enumerate(self.atoms)
            for k, atom in enumerate(atoms)
        ]

    @cached_property
    def is_linear(self) -> bool:
        """Whether this is Lin(m, p, θ), whose error has a closed-form recursion."""
        plain = set(self.atoms) == {EXACT_FEATURE} and not (self.curvature or self.weight_table or self.feature_weight)
        return plain and self.rule is BLOCK and self.floored and power(self.m, self.inverse_p) == self.Cq


def lin(m: int, p: Fraction | float, theta: Fraction | int) -> World:
    """One point, k_r = 1, l(u) = −u, ν = 1, exact features and C_q = m^(1/p), so every weight is 1/C_q."""
    name = f"Lin({m}, {'∞' if p == math.inf else p}, {theta})"
    return World(
        name, (EXACT_FEATURE,) * m, (ONE,), Fraction(theta), p=p, Cq=power(m, ZERO if p == math.inf else ONE / p)
    )


def hub(theta: int) -> World:
    """One point, k = 1, ν = 2/θ, l′(u) = clip(2u/θ − 1, ±1), p = 4, and a feature product of 0 or 2."""
    nu = Fraction(2, theta)
    return World(f"Hub({theta})", (ZERO_OR_TWO,), (Fraction(theta, 4),), Fraction(theta), nu, 4, curvature=nu)
