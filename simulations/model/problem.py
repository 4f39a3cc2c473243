"""What is minimised."""

from dataclasses import dataclass, field

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

from .kernels import Kernel
from .losses import Loss
from .weights import primal_exponent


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


@dataclass(frozen=True, eq=False)
class Problem:
    """A design and an objective. `description` says what was read."""

    design: Design
    objective: Objective
    description: str
