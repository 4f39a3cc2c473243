"""The algorithm as the supplement writes it: a sum over all past steps, at O(t) a step.

It works in any number type that NumPy can hold as objects. In floats it is the oracle that the engine is
tested against; in fractions and intervals it enumerates the exact small worlds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .model.rules import Rule

Numbers = np.ndarray  # of floats, fractions or intervals
WeightRule = Callable[["History"], Sequence[Any] | Numbers]


class Draw(NamedTuple):
    point: int
    kernel: int
    feature: Any


@dataclass(frozen=True, eq=False)
class Literal:
    """The ingredients of the update."""

    gram: Numbers  # k_r(x_i, x_j), [m, n, n]
    products: Callable[[Draw], Numbers]  # φ_ω(x_i) φ_ω(x_j) for every j
    slope: Callable[[Any, int], Any]  # l′(u, y_i)
    gamma: Callable[[int], Any]
    nu: Any
    weights: WeightRule
    rule: Rule = "block"
    feature_weights: WeightRule | None = None  # weights of F, where they are not those of H

    def start(self) -> "History":
        """Return F_1 = H_1 = 0."""
        none, nowhere = np.empty(0, self.gram.dtype), np.empty(0, int)
        return History(self, nowhere, nowhere, none, none, none, none, np.empty((0, self.gram.shape[1]), none.dtype))


@dataclass(frozen=True, eq=False)
class History:
    """The state before step t. Each array has one entry for each earlier step i."""

    model: Literal
    point: np.ndarray
    kernel: np.ndarray
    a: Numbers  # a_{t−1}^i
    d: Numbers  # the weight that step i gave its term of H
    feature_d: Numbers  # and of F
    g: Numbers  # l′(F_i(x_i), y_i)
    products: Numbers  # [steps, n]

    @property
    def t(self) -> int:
        return len(self.a) + 1

    @cached_property
    def stored(self) -> Numbers:
        """The coefficients on k_r(x_j, ·) of h_r, or of w_r under rule `dual`, [m, n]."""
        total = 0 * self.model.gram[:, 0]
        np.add.at(total, (self.kernel, self.point), self.a * self.d * self.g)
        return total

    @cached_property
    def norms_sq(self) -> Numbers:
        """‖h_r‖², or ‖w_r‖² under rule `dual`."""
        return np.array([c @ K @ c for c, K in zip(self.stored, self.model.gram, strict=True)])

    @cached_property
    def weights(self) -> Numbers:
        return np.array(self.model.weights(self))

    @cached_property
    def coefficients(self) -> Numbers:
        """The coefficients of h_r on k_r(x_j, ·), [m, n]."""
        return self.weights[:, None] * self.stored if self.model.rule == "dual" else self.stored

    @cached_property
    def h(self) -> Numbers:
        """h_r(x_j), [m, n]."""
        return np.array([K @ c for c, K in zip(self.coefficients, self.model.gram, strict=True)])

    @cached_property
    def F(self) -> Numbers:
        """F_t(x_j), [n]."""
        d = self.feature_d * (self.weights[self.kernel] if self.model.rule == "dual" else 1)
        return 0 * self.model.gram[0, 0] + (self.a * d * self.g) @ self.products

    def c(self, r: int) -> Any:
        """c_t, when step t draws kernel r."""
        return abs(self.a * self.d)[self.kernel == r].sum()

    def step(self, draw: Draw) -> "History":
        """Return the state after step t."""
        model, (i, r, _) = self.model, draw
        gamma = model.gamma(self.t)
        shrunk = self.a * (1 - gamma * model.nu)
        a = np.where(self.kernel == r, shrunk, self.a) if model.rule == "block" else shrunk
        d = len(model.gram) if model.rule == "dual" else self.weights[r]
        return History(
            model,
            np.append(self.point, i),
            np.append(self.kernel, r),
            np.append(a, -gamma),
            np.append(self.d, d),
            np.append(self.feature_d, model.feature_weights(self)[r] if model.feature_weights else d),
            np.append(self.g, model.slope(self.F[i], i)),
            np.vstack([self.products, model.products(draw)]),
        )
