"""What is minimised, and by which steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from triply.common.errors import InputError

from ..inputs.settings import Rule
from .kernels import Kernel
from .losses import Array, Loss
from .weights import primal_exponent

Schedule = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Design:
    """Points and kernels: all that runs with common draws and features share.

    `x` [points, dimensions] and `y` hold the n training points first, then any held-out ones.
    """

    x: Array
    y: Array
    n: int
    kernels: tuple[Kernel, ...]
    gram: Array = field(repr=False)  # [m, n, n]

    @classmethod
    def of(cls, x: Array, y: Array, n: int, kernels: tuple[Kernel, ...]) -> "Design":
        """Compute the Gram matrices. Centring changes no kernel and keeps the features' angles small."""
        x = x - x[:n].mean(axis=0)
        gram = np.empty((len(kernels), n, n))
        for matrix, kernel in zip(gram, kernels, strict=True):
            matrix[:] = kernel.gram(x[:n], x[:n])
            if not np.allclose(matrix.diagonal(), 1, rtol=0, atol=1e-9):
                raise InputError(f"kernel '{kernel.family.name}' should have k(x, x) = 1")
            np.fill_diagonal(matrix, 1)
        return cls(x, y, n, kernels, gram)

    @property
    def m(self) -> int:
        return len(self.kernels)


@dataclass(frozen=True, eq=False)
class Objective:
    """J(F) = mean l(Σ f_r(x_i), y_i) + (ν/2)(Σ‖f_r‖^q)^(2/q)."""

    loss: Loss
    nu: float
    p: float

    @property
    def q(self) -> float:
        return primal_exponent(self.p)

    def value(self, predictions: Array, y: Array, norms_sq: Array) -> Array:
        """Return J from predictions [..., n] and squared block norms [..., m]."""
        penalty = (np.abs(norms_sq) ** (self.q / 2)).sum(axis=-1) ** (2 / self.q)
        return self.loss.value(predictions, y).mean(axis=-1) + self.nu / 2 * penalty


@dataclass(frozen=True)
class Algorithm:
    """An update rule with steps γ_t = theta/(t + offset), or those of a user's `schedule`."""

    rule: Rule
    theta: float
    offset: float
    Cq: float = math.inf
    schedule: Schedule | None = None

    def steps(self, t: Array) -> Array:
        """Return γ_t for an array of t."""
        if self.schedule is None:
            return self.theta / (t + self.offset)
        gamma = np.broadcast_to(np.asarray(self.schedule(t), dtype=float), t.shape)
        if (bad := ~(np.isfinite(gamma) & (gamma >= 0))).any():
            raise InputError(f"the schedule gives the step {gamma[bad][0]} at t = {t[bad][0]:.0f}")
        return gamma
