"""One block of B steps for S trajectories, in four stages.

Within a block, F and H are sums of m + B *atoms*: the m blocks as they stood at its start, and one new
term a step. The draws do not depend on the state, so every atom's value at every drawn point is known
in advance. Only the new terms' coefficients need a recurrence.

1. `lay_out`: the atoms' values at the drawn points, shared by all variants.
2. `recur` (recurrence.py): the coefficients c_t = −γ_t d_r l′(F_t(x_t), y_t).
3. `settle`: shrink the old state and the new terms to the end of the block.
4. `spread`: add the new terms at all n points. Nearly all the cosines are here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .draws import Draws, Index
from .losses import Array
from .state import State, Tables

TILE_BYTES = 2**20  # of features at a time, to stay in the cache


class Block(NamedTuple):
    draws: Draws
    y: Array  # the drawn targets, [B, S]
    values: Array  # [B, 2, S, m + B]: at step t's point, each atom of F, and each atom of step t's block of H
    owner: NDArray[np.int16]  # each atom's kernel, [S, m + B]
    born: NDArray[np.bool_]  # whether an atom is there before step t, [B, 1, m + B]
    drawn: NDArray[np.bool_]  # whether it is there, and in the block that step t draws, [B, S, m + B]
    own: Array  # 2·cos(ω_t·x_t + b_t), [S, B]
    row: Index  # each step's row in a flattened [S, m], [S, B]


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


def lay_out(tables: Tables, draws: Draws) -> Block:
    """Evaluate the block's new atoms at the block's points. `load` adds the old ones."""
    (S, B), m, n = draws.point.shape, tables.m, tables.n
    owner = np.empty((S, m + B), np.int16)
    owner[:, :m], owner[:, m:] = np.arange(m), draws.kernel
    born = (np.arange(-m, B) < np.arange(B)[:, None])[:, None]
    drawn = (owner == owner[:, m:].T[:, :, None]) & born

    values = np.zeros((B, 2, S, m + B), tables.x.dtype)
    cosines = cosine(tables.x.take(draws.point, axis=0) @ draws.frequency.transpose(0, 2, 1))  # [S, t, s]
    own = 2 * cosines.diagonal(axis1=1, axis2=2)
    np.multiply(cosines.transpose(1, 0, 2), own, out=values[:, 0, :, m:])

    pairs = np.flatnonzero(drawn[:, :, m:])  # of a step (t, S) and an earlier one s that drew the same kernel
    step = pairs // B
    t = step // S
    gram_row = (draws.kernel * n + draws.point).T.ravel()
    entries = tables.gram.take(gram_row[step] * n + draws.point.ravel()[pairs - t * (S * B)])
    values.ravel()[pairs + (step + 1) * m + (t + 1) * (S * (m + B))] = entries
    row = draws.kernel + m * np.arange(S)[:, None]
    return Block(draws, tables.y.take(draws.point.T), values, owner, born, drawn, own, row)


def load(block: Block, state: State) -> None:
    """Evaluate a variant's old atoms at the block's points."""
    (S, m, n), (point, kernel, _) = state.h.shape, block.draws
    trajectory = np.arange(S)
    block.values[:, 0, :, :m] = state.f[trajectory, :, point.T]
    block.values[np.arange(len(block.y))[:, None], 1, trajectory, kernel.T] = state.h.take(block.row * n + point).T


def settle(block: Block, state: State, shrink: Array, survival: Array, every: bool, terms: Array) -> Array:
    """Bring the small parts of the state to the block's end, and return the new terms' stored coefficients.

    `survival` [S, m + B] is the product of the shrinks that each atom met, in the one block drawn or in
    `every` block. `terms` [3, S, B] holds γ, d and c.
    """
    S, m, n = state.alpha.shape
    rows = block.row.ravel()
    if every:
        state.scale *= shrink.prod()
    else:
        np.multiply.at(state.scale.ravel(), rows, np.tile(shrink, S))
    state.fold_scale()
    (gamma, d, c), old, new = terms, np.abs(survival[:, :m]), survival[:, m:]
    a = np.abs(gamma * new)
    state.mass = old * state.mass + np.bincount(rows, (a * d).ravel(), S * m).reshape(S, m)
    state.squares = old * old * state.squares + np.bincount(rows, (a * a).ravel(), S * m).reshape(S, m)
    stored = c * new / state.scale.take(block.row)
    np.add.at(state.alpha.ravel(), rows * n + block.draws.point.ravel(), stored.ravel())
    return stored


def spread(tables: Tables, block: Block, states: Sequence[State], coefficients: Sequence[Array]) -> None:
    """Add every variant's new terms to f and h at all points, computing the features once."""
    from scipy.sparse import coo_array

    (S, B), m, points = block.row.shape, tables.m, len(tables.x)
    real = tables.x.dtype
    size = min(S, max(1, TILE_BYTES // (max(B, m) * points * real.itemsize)))
    buffer = np.empty((size, B, points), real)
    gram_row = block.draws.kernel * tables.n + block.draws.point
    for start in range(0, S, size):
        tile, count = slice(start, start + size), min(size, S - start)
        features = cosine(np.matmul(block.draws.frequency[tile], tables.columns, out=buffer[:count]))
        features = features.reshape(-1, points)
        rows, ones = (block.row[tile] - start * m).ravel(), np.ones(count * B, real)
        to_f = coo_array((ones, (rows, np.arange(count * B))), shape=(count * m, count * B))
        to_h = coo_array((ones, (rows, gram_row[tile].ravel())), shape=(count * m, len(tables.gram)))
        for state, c in zip(states, coefficients, strict=True):
            to_f.data, to_h.data = (c[tile] * block.own[tile]).ravel().astype(real), c[tile].ravel().astype(real)
            state.f[tile] += (to_f @ features).reshape(count, m, -1)
            state.h[tile] += (to_h @ tables.gram).reshape(count, m, -1)
