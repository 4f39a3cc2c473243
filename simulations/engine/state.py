"""What the engine holds for a *tile*: a few trajectories that are run together.

A *lane* is one trajectory under one sequence of steps γ; only in a sweep does a trajectory have several.
A *row* is one kernel's block in one lane, and has the number lane·m + r.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from ..model.kernels import Kernel
from ..model.problem import Design
from ..model.rules import Rule
from ..model.weights import are_fixed
from ..theory.solved import Variant

NEGLIGIBLE = 1e-20  # smaller kernel values become 0 in single precision, where their subnormal products are slow
LINE = 64  # bytes in a cache line
FIRST_DIMENSIONS, MORE_DIMENSIONS = 2, 8  # the compiled angles take the inputs' dimensions in groups of these sizes

PerLane = Any  # under NumPy, an array with an entry for each trajectory of the tile; compiled, one lane's number


def aligned_zeros(rows: int, length: int, real: type) -> Array:
    """Return rows that are padded to whole cache lines, and start on one."""
    size = rows * LINE * math.ceil(length * np.dtype(real).itemsize / LINE)
    raw = np.zeros(size + LINE, np.uint8)
    return raw[-raw.ctypes.data % LINE :][:size].view(real).reshape(rows, -1)


@dataclass(frozen=True, eq=False)
class Tables:
    """A design in the engine's precision and layout. Zeros pad it."""

    columns: Array  # the inputs, [dimensions, points]
    y: Array
    gram: Array  # row r·n + i is k_r(x_i, ·)
    kernels: tuple[Kernel, ...]
    m: int
    n: int
    dimensions: int
    real: type

    @classmethod
    def of(cls, design: Design, real: type) -> "Tables":
        (points, dimensions), m, n = design.x.shape, design.m, design.n
        groups = math.ceil((dimensions - FIRST_DIMENSIONS) / MORE_DIMENSIONS)
        columns = aligned_zeros(FIRST_DIMENSIONS + groups * MORE_DIMENSIONS, points, real)
        columns[:dimensions, :points] = design.x.T
        gram = aligned_zeros(m * n, n, real)
        gram[:, :n] = design.gram.reshape(-1, n)
        for matrix in np.split(gram, m):
            if real is np.float32 and matrix[:, :n].min() < NEGLIGIBLE:
                matrix *= np.abs(matrix) >= NEGLIGIBLE
        return cls(columns, np.array(design.y, float), gram, design.kernels, m, n, dimensions, real)


def slots_for(features: int) -> int:
    """Return how many features to evaluate at once, those of whole steps. They share one reading of the inputs."""
    return features * max(1, 16 // features)


class Function(NamedTuple):
    """F and its twin H in every lane. A block is its `scale` times what is stored.

    Shrinking a block so touches one number, which stays in double precision however small γν is.
    """

    f: Array  # f_r at every point, [rows, points]
    h: Array  # h_r at the training points, [rows, n]
    alpha: Array  # the coefficients of h_r, [rows, n]
    scale: Array  # [rows]
    factors: Array  # the same, but under a dual rule the scale times the weight, [rows]
    norms_sq: Array  # ‖h_r‖² as stored, [rows]
    powers: Array  # ‖h_r‖^q with the scale, where the weights need them, [lanes, m]
    level: Array  # the weights' level when it was last found, [lanes]

    @classmethod
    def zero(cls, tables: Tables, lanes: int, rule: Rule) -> "Function":
        rows, scale = lanes * tables.m, np.ones(lanes * tables.m)
        return cls(
            f=aligned_zeros(rows, len(tables.y), tables.real),
            h=aligned_zeros(rows, tables.n, tables.real),
            alpha=np.zeros((rows, tables.n)),
            scale=scale,
            factors=scale.copy() if rule.dual else scale,
            norms_sq=np.zeros(rows),
            powers=np.zeros((lanes, tables.m)),
            level=np.zeros(lanes),
        )


class Tile(NamedTuple):
    """All that a step reads and changes."""

    iterate: Function  # F_t and H_t, or W_t under a dual rule
    spares: tuple[Function, ...]  # for a user's rule
    memory: Array  # likewise, [lanes, any]
    mass: Array  # Σ|a^i|·d_i of each row, which is c_t when it is drawn
    squares: Array  # Σ(a^i)² of each row
    cosines: Array  # room for the features over √2, [trajectories × slots, points]
    coefficients: Array  # and for those of a step's terms, [batch, trajectories]
    y: Array
    columns: Array
    gram: Array
    loss_slope: Callable[[PerLane, PerLane, float], PerLane]  # of u, y and `delta`
    delta: float
    m: int
    n: int
    batch: int
    features: int
    nu: float
    p: float
    floor: float  # 1/C_q
    floor_share: float  # what a floored weight takes of ‖d‖_p^p
    weights_are_fixed: bool
    shrinks_all: bool
    dual: bool

    @classmethod
    def start(cls, tables: Tables, variants: Sequence[Variant], trajectories: int, slope: Any, delta: float) -> "Tile":
        """Return F_1 = H_1 = 0 for variants that differ in their steps γ alone."""
        objective, algorithm, rule = variants[0].objective, variants[0].algorithm, variants[0].algorithm.rule
        m, lanes = tables.m, len(variants) * trajectories
        return cls(
            iterate=Function.zero(tables, lanes, rule),
            spares=tuple(Function.zero(tables, lanes, rule) for _ in range(rule.spares)),
            memory=np.zeros((lanes, rule.memory)),
            mass=np.zeros(lanes * m),
            squares=np.zeros(lanes * m),
            cosines=aligned_zeros(trajectories * slots_for(algorithm.features), len(tables.y), tables.real),
            coefficients=np.zeros((algorithm.batch, trajectories)),
            y=tables.y,
            columns=tables.columns,
            gram=tables.gram,
            loss_slope=slope,
            delta=float(delta),
            m=m,
            n=tables.n,
            batch=algorithm.batch,
            features=algorithm.features,
            nu=float(objective.nu),
            p=float(objective.p),
            floor=1 / algorithm.Cq,
            floor_share=(1 / algorithm.Cq) ** objective.p,
            weights_are_fixed=are_fixed(m, objective.p, algorithm.Cq),
            shrinks_all=bool(rule.shrinks_all),
            dual=bool(rule.dual),
        )


class Draw(NamedTuple):
    """What step t has drawn, and where."""

    t: int
    lane: PerLane
    kernel: PerLane
    row: PerLane  # that kernel's
    points: Index  # a `PerLane` for each point of the batch
    coefficients: Array  # likewise: room for the coefficient of each point's term
    feature: PerLane  # the row of `tile.cosines` that holds the first of its features
