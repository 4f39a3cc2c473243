"""What the engine holds for a group of trajectories."""

import math
from dataclasses import dataclass

import numpy as np

from triply.common.arrays import Array

from ..model.kernels import Kernel
from ..model.problem import Design, Objective
from ..model.rules import Algorithm
from ..theory.optimum import Optimum

NEGLIGIBLE = 1e-20  # smaller kernel values become 0 in single precision, where their subnormal products are slow


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """Return zeros that start on a cache line, which NumPy's own arrays seldom do."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def sum_blocks(scale: Array, values: Array, out: Array | None = None) -> Array:
    """Return Σ_r scale[r]·values[r], [S, points], by one product for each trajectory."""
    return np.vecmat(scale.T.astype(values.dtype, order="C"), values.swapaxes(0, 1), out=out)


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
        if real is np.float32 and gram.min() < NEGLIGIBLE:
            for rows in np.array_split(gram, 1 + gram.size // 2**16):
                rows *= np.abs(rows) >= NEGLIGIBLE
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
    """F_t and H_t (W_t under rule `dual`) of S trajectories. Block r is `scale[r]` times what is stored.

    Shrinking a block so touches one number, which stays in double precision however small γν is.
    """

    values: Array  # f_r, then h_r, [2, m, S, points]; nothing reads h_r at held-out points
    alpha: Array  # the coefficients of h_r, [m, S, n]
    scale: Array  # [m, S]
    norms_sq: Array  # ‖h_r‖², [m, S]
    mass: Array  # Σ|v^i| of each block, which is c_t when it is drawn, [m, S]
    squares: Array  # Σ(a^i)² of each block, [m, S]
    total: Array | None = None  # F at every point, while a march keeps it running, [S, points]

    @classmethod
    def zero(cls, tables: Tables, trajectories: int) -> "State":
        S, m, n = trajectories, tables.m, tables.n
        values = aligned_zeros((2, m, S, len(tables.x)), tables.x.dtype)
        return cls(values, np.zeros((m, S, n)), np.ones((m, S)), np.zeros((m, S)), np.zeros((m, S)), np.zeros((m, S)))

    def fold_scale(self) -> None:
        """Multiply in each scale that has left a safe range; among them is 0, after a step with γν = 1."""
        size = np.abs(self.scale)
        if size.min() < 1e-4 or size.max() > 1e4:
            unsafe = (size < 1e-4) | (size > 1e4)
            for stored in (*self.values, self.alpha):
                stored[unsafe] *= self.scale[unsafe][:, None]
            self.scale[unsafe] = 1
