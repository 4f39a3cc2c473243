"""What the engine holds for a group of trajectories."""

from dataclasses import dataclass

import numpy as np

from .kernels import Kernel
from .losses import Array
from .optimum import Optimum
from .problem import Algorithm, Design, Objective


@dataclass(frozen=True, eq=False)
class Tables:
    """A design in the engine's precision and layout."""

    x: Array  # [points, dimensions + 1], ending in a 1 for the phase
    columns: Array  # its transpose
    y: Array
    gram: Array  # [m·n, n]
    kernels: tuple[Kernel, ...]
    m: int
    n: int

    @classmethod
    def of(cls, design: Design, real: type) -> "Tables":
        x: Array = np.column_stack([design.x, np.ones(len(design.x))]).astype(real)
        gram: Array = design.gram.reshape(-1, design.n).astype(real, copy=False)
        return cls(x, x.T.copy(), design.y, gram, design.kernels, design.m, design.n)


@dataclass(frozen=True, eq=False)
class Variant:
    """One run's settings on a design. `attractor` is where its rule converges, if that is not the optimum."""

    objective: Objective
    algorithm: Algorithm
    optimum: Optimum
    attractor: Optimum | None = None


@dataclass(eq=False)
class State:
    """F_t and H_t (W_t under rule `dual`) of S trajectories. Block r is `scale[:, r]` times what is stored.

    Shrinking a block so touches one number, which stays in double precision however small γν is.
    """

    f: Array  # f_r at every point, [S, m, points]
    h: Array  # h_r at the training points, [S, m, n]
    alpha: Array  # the coefficients of h_r, [S, m, n]
    scale: Array  # [S, m]
    norms_sq: Array  # ‖h_r‖², [m, S]
    mass: Array  # Σ|v^i| of each block, which is c_t when it is drawn, [S, m]
    squares: Array  # Σ(a^i)² of each block, [S, m]

    @classmethod
    def zero(cls, tables: Tables, trajectories: int) -> "State":
        S, m, n = trajectories, tables.m, tables.n
        f, h = (np.zeros((S, m, points), tables.x.dtype) for points in (len(tables.x), n))
        return cls(f, h, np.zeros((S, m, n)), np.ones((S, m)), np.zeros((m, S)), np.zeros((S, m)), np.zeros((S, m)))

    def fold_scale(self) -> None:
        """Multiply in each scale that has left a safe range; among them is 0, after a step with γν = 1."""
        size = np.abs(self.scale)
        if size.min() < 1e-4 or size.max() > 1e4:
            unsafe = (size < 1e-4) | (size > 1e4)
            for stored in (self.f, self.h, self.alpha):
                stored[unsafe] *= self.scale[unsafe][:, None]
            self.scale[unsafe] = 1
