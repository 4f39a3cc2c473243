"""One block of B steps for S trajectories, in five stages.

The draws, and so all shrink factors, do not depend on the state. Within a block, F and H are therefore
known combinations of the old state and of one new term a step, and only the new terms' coefficients wait
for each other.

1. `lay_out`: each new term's value at the block's later points. All variants share it.
2. `couple`: the shrink factors and the old state, which turn those into a triangular system.
3. `solve` (recurrence.py): its solution, the coefficients c_t = −γ_t d_r l′(F_t(x_t), y_t).
4. `settle`: the scales, the coefficients of H and the running sums, at the end of the block.
5. `spread`: the new terms at all n points. Nearly all the cosines are here.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .draws import Draws, Index
from .losses import Array
from .state import State, Tables

TILE_BYTES = 2**20  # of features at a time, to stay in the cache


class Block(NamedTuple):
    draws: Draws
    y: Array  # the drawn targets, [S, B]
    cosines: Array  # [t, S, s]: cos(ω_s·x_t + b_s)
    own: Array  # 2·cos(ω_s·x_s + b_s), so that a feature product is own times a cosine, [S, B]
    cross: Array  # [t, 2, S, s]: see `System`, whose first half each variant fills in turn
    row: Index  # each step's block in a flattened [S, m], [S, B]
    cell: Index  # each step's block and point in a flattened [S, m, n], [S, B]
    column: Index  # each step's point in every block of a flattened f, [S, B, m]


class System(NamedTuple):
    """With z_s = c_s/after_s, F_t(x_t) = weights·old_f + cross·(own·z) and h_r(x_t) ∝ old_h + cross·z."""

    gamma: Array  # [B]
    shrink: Array  # 1 − γν, [B]
    scales: Array  # how far each block has shrunk since the start, before step t, [B, S, m]
    total: Array  # and by the end, in double precision, [S, m]
    after: Array  # the drawn block's scale after each step, [S, B]
    # [t, 2, S, s]. For F: the cosine, times the scale of step s's block at step t. For H: k_r(x_s, x_t) where an
    # earlier step s drew the same kernel r as step t, else 0.
    cross: Array
    old_f: Array  # the old f_r(x_t), to be multiplied by `weights`, [B, S, m]
    weights: Array  # the scales, with the state's own
    old_h: Array  # [S, B]


def cosine(angles: Array) -> Array:
    """Replace angles by their cosines."""
    if angles.dtype == np.float32:
        return np.cos(angles, out=angles)
    # NumPy vectorises the double-precision tangent but not the cosine: cos z = 2/(1 + tan²(z/2)) − 1.
    angles *= 0.5
    np.square(np.tan(angles, out=angles), out=angles)
    angles += 1
    np.divide(2, angles, out=angles)
    angles -= 1
    return angles


@lru_cache(maxsize=8)
def earlier(B: int, S: int, dtype: str) -> Array:
    """Return [t, S, s]: whether step s comes before step t. Written out in full, it is faster than broadcast."""
    return np.tri(B, k=-1, dtype=dtype)[:, None].repeat(S, axis=1)


def lay_out(tables: Tables, draws: Draws) -> Block:
    """Evaluate each step's feature and kernel section at the block's points."""
    (S, B), m, n = draws.point.shape, tables.m, tables.n
    point, kernel = draws.point.copy(), draws.kernel.astype(np.int16)
    cosines, cross = np.empty((B, S, B), tables.x.dtype), np.empty((B, 2, S, B), tables.x.dtype)
    np.matmul(tables.x.take(point, axis=0), draws.frequency.mT, out=cosines.transpose(1, 0, 2))
    own = 2 * cosine(cosines).diagonal(axis1=0, axis2=2)

    same = kernel.T.repeat(B).reshape(B, S, B) == kernel
    pairs = np.flatnonzero(np.logical_and(same, earlier(B, S, "bool"), out=same))
    rows = ((draws.kernel * n + point) * n).T.ravel()
    before = pairs // (S * B) * (S * B)  # the entries of earlier t
    cross[:, 1] = 0
    cross.ravel()[S * B :][pairs + before] = tables.gram.take(rows.take(pairs // B) + point.take(pairs - before))
    blocks = np.arange(S * m).reshape(S, m)
    row, column = draws.kernel + blocks[:, :1], point.repeat(m).reshape(S, B, m)
    column += blocks[:, None] * len(tables.x)
    return Block(draws, tables.y.take(point), cosines, own, cross, row, row * n + point, column)


def couple(block: Block, state: State, gamma: Array, shrink: Array, *, every: bool) -> System:
    """Shrink the drawn block at each step, or `every` block, and read the old state at the drawn points."""
    (S, B, m), real = block.column.shape, block.cosines.dtype
    slots = block.row + S * m * np.arange(B)
    scales, total = np.ones((B, S, m), real), np.ones((S, m))
    if every:
        scales[1:], total[:] = shrink[:-1, None, None], shrink.prod()
    else:
        scales.ravel()[slots[:, :-1] + S * m] = shrink[:-1]
        np.multiply.at(total.ravel(), block.row.ravel(), shrink[None].repeat(S, axis=0).ravel())
    if S * m <= 100:
        np.multiply.accumulate(scales, out=scales)
    else:  # the same products, far faster
        for previous, following in pairwise(scales):
            following *= previous
    np.multiply(scales.reshape(B, -1).take(block.row, axis=1, mode="wrap"), block.cosines, out=block.cross[:, 0])
    before = scales.take(slots).astype(float)
    old_f = state.f.take(block.column, mode="wrap").swapaxes(0, 1)  # nothing wraps: this mode is just faster
    old_h = state.h.take(block.cell) * state.scale.take(block.row)
    weights = scales * state.scale.astype(real)
    return System(gamma, shrink, scales, total, before * shrink, block.cross, old_f, weights, old_h)


def settle(block: Block, system: System, state: State, d: Array, c: Array) -> Array:
    """Bring the small parts of the state to the block's end, and return the new terms' stored coefficients."""
    rows, total = block.row.ravel(), system.total
    survival = total.take(block.row) / system.after
    a = np.abs(system.gamma * survival)
    state.mass = np.abs(total) * state.mass + np.bincount(rows, (a * d).ravel(), total.size).reshape(total.shape)
    state.squares = total * total * state.squares + np.bincount(rows, (a * a).ravel(), total.size).reshape(total.shape)
    state.scale *= total
    state.fold_scale()
    stored = c * survival / state.scale.take(block.row)
    np.add.at(state.alpha.ravel(), block.cell.ravel(), stored.ravel())
    return stored


class Adder:
    """Adds multiples of rows to chosen rows, as a sparse product. Building a sparse array costs more than using it."""

    def __init__(self) -> None:
        self._arrays: dict[tuple[int, int], Any] = {}

    def __call__(self, target: Array, to: Index, factors: Array, source: Array, of: Index) -> None:
        """Do target[to] += factors·source[of], where the rows of `target` are along its last axis."""
        shape = (target.size // target.shape[-1], len(source))
        if (array := self._arrays.get(shape)) is None:
            from scipy.sparse import coo_array

            array = self._arrays[shape] = coo_array(shape, dtype=source.dtype)
        array.coords, array.data = (to, of), factors
        target += (array @ source).reshape(target.shape)


def spread(tables: Tables, block: Block, states: Sequence[State], coefficients: Sequence[Array], add: Adder) -> None:
    """Add every variant's new terms to f and h at all points, computing the features once."""
    (S, B), real, points = block.row.shape, tables.x.dtype, len(tables.x)
    size = min(S, max(1, TILE_BYTES // (max(B, tables.m) * points * real.itemsize)))
    buffer, order = np.empty((size, B, points), real), np.arange(size * B)
    factors = [(c * block.own).astype(real) for c in coefficients]
    for start in range(0, S, size):
        tile, count = slice(start, start + size), min(size, S - start)
        features = cosine(np.matmul(block.draws.frequency[tile], tables.columns, out=buffer[:count]))
        rows = block.row[tile].ravel() - start * tables.m
        for state, factor in zip(states, factors, strict=True):
            add(state.f[tile], rows, factor[tile].ravel(), features.reshape(-1, points), order[: count * B])
    sections = block.draws.kernel * tables.n + block.draws.point
    size = max(1, TILE_BYTES // (2 * tables.m * tables.n * real.itemsize))
    for state, c in zip(states, coefficients, strict=True):
        rounded = c.astype(real)
        for start in range(0, S, size):
            tile = slice(start, start + size)
            rows = block.row[tile].ravel() - start * tables.m
            add(state.h[tile], rows, rounded[tile].ravel(), tables.gram, sections[tile].ravel())
