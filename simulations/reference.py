"""The algorithm as the supplement writes it: a sum over all past steps, at O(t) a step.

It works in any number type that NumPy can hold as objects. In floats it is the oracle that the engine is
tested against; in fractions and intervals it enumerates the exact small worlds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .model.rules import BLOCK, Rule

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
    products: Callable[[Draw], Numbers]  # φ_ω(x_i) φ_ω(x_j) for every j, in the mean over the draw's features
    slope: Callable[[Any, int], Any]  # l′(u, y_i)
    gamma: Callable[[int], Any]
    nu: Any
    weights: WeightRule
    rule: Rule = BLOCK  # its `shrinks_all` and `dual` count
    feature_weights: WeightRule | None = None  # weights of F, where they are not those of H

    def start(self) -> "History":
        """Return F_1 = H_1 = 0."""
        none, nowhere = np.empty(0, self.gram.dtype), np.empty(0, int)
        return History(self, nowhere, nowhere, none, none, none, none, np.empty((0, self.gram.shape[1]), none.dtype))


@dataclass(frozen=True, eq=False)
class History:
    """The state before step t. Each array has one entry for each point that an earlier step i drew."""

    model: Literal
    point: np.ndarray
    kernel: np.ndarray
    a: Numbers  # a_{t−1}^i
    d: Numbers  # the weight that step i gave its term of H
    feature_d: Numbers  # and of F
    g: Numbers  # l′(F_i(x_i), y_i)
    products: Numbers  # [entries, n]
    t: int = 1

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
        return self.weights[:, None] * self.stored if self.model.rule.dual else self.stored

    @cached_property
    def h(self) -> Numbers:
        """h_r(x_j), [m, n]."""
        return np.array([K @ c for c, K in zip(self.coefficients, self.model.gram, strict=True)])

    @cached_property
    def F(self) -> Numbers:
        """F_t(x_j), [n]."""
        d = self.feature_d * (self.weights[self.kernel] if self.model.rule.dual else 1)
        return 0 * self.model.gram[0, 0] + (self.a * d * self.g) @ self.products

    def c(self, r: int) -> Any:
        """c_t, when step t draws kernel r."""
        return abs(self.a * self.d)[self.kernel == r].sum()

    def step(self, *draws: Draw) -> "History":
        """Return the state after step t. A batch is several draws of the same kernel and feature."""
        model, r, count = self.model, draws[0].kernel, len(draws)
        gamma = model.gamma(self.t)
        shrunk = self.a * (1 - gamma * model.nu)
        a = shrunk if model.rule.shrinks_all else np.where(self.kernel == r, shrunk, self.a)
        d = len(model.gram) if model.rule.dual else self.weights[r]
        return History(
            model,
            np.append(self.point, [draw.point for draw in draws]),
            np.append(self.kernel, [r] * count),
            np.append(a, [-gamma / count] * count),
            np.append(self.d, [d] * count),
            np.append(self.feature_d, [model.feature_weights(self)[r] if model.feature_weights else d] * count),
            np.append(self.g, [model.slope(self.F[draw.point], draw.point) for draw in draws]),
            np.vstack([self.products, *map(model.products, draws)]),
            self.t + 1,
        )
