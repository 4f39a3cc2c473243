"""One block of B steps for S trajectories, in four stages.

A step reads F and H at one point only, and adds one new term to f_r and one to h_r. So a block's steps can be
taken in a *window* of W points that holds the ones they draw.

1. `lay_out`: the new terms' values in the window. They do not depend on the state, so all variants share them.
2. `march` or `sweep`, each in its own file: the terms' coefficients c_t = −γ_t d_r l′(F_t(x_t), y_t).
3. `settle`: the scales, the coefficients of H and the running sums, at the end of the block.
4. `spread`, in its own file: the new terms at all n points.

The window is the B drawn points, in order. On small data it is all the points: stage 2 then updates the state's own
values, and nothing is left to spread.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from .draws import Draws
from .state import State, Tables


class Block(NamedTuple):
    """Arrays are [S, B] unless marked."""

    draws: Draws
    y: Array  # the drawn targets
    slot: Index  # each step's kernel r, in a flattened [m, S]
    cell: Index  # its row of the Gram table
    place: Index  # its point, in a flattened [S, W]
    own: Array  # 2·cos(ω_t·x_t + b_t), so that a feature product is own times a cosine
    cosines: Array  # cos(ω_t·x + b_t) for x in the window, [B, S, W]
    sections: Array | None  # see `_sections`; None when the window is all the points, where the Gram table has them

    @property
    def everywhere(self) -> bool:
        return self.sections is None


class Solution(NamedTuple):
    d: Array  # each step's kernel weight, [S, B]
    c: Array  # its coefficient
    after: Array  # its kernel's scale after it
    scale: Array  # every scale at the block's end, [m, S]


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
def _ranges(S: int, B: int) -> tuple[Index, Index]:
    """Return each step's trajectory and its time in the block. Written out in full, they are faster than broadcast."""
    trajectory, time = np.indices((S, B))
    return trajectory, time


def _sections(tables: Tables, slot: Index, cell: Index, point: Index) -> Array:
    """Return [s, S, t]: k_r(x_s, x_t) where a later step t drew the same kernel r as step s, and 0 elsewhere."""
    S, B = slot.shape
    sections = np.zeros((B, S, B), tables.gram.dtype)
    if tables.m == 1:  # they serve the weights alone, and then those are fixed
        return sections
    order = slot.astype(np.min_scalar_type(tables.m * S)).argsort(axis=None, kind="stable")  # by slot, then by time
    sizes, steps = np.bincount(slot.ravel()), np.arange(S * B)
    before = steps - (sizes.cumsum() - sizes).take(slot.take(order))  # how many earlier steps drew each one's kernel
    t = steps.repeat(before)  # with s, the pairs, as places in `order`
    s = np.arange(len(t)) - (before.cumsum() - steps).repeat(before)
    time = _ranges(S, B)[1].take(order)
    entries = (cell.take(order) * tables.n).take(s) + point.take(order).take(t)
    sections.ravel()[(time * (S * B) + order - time).take(s) + time.take(t)] = tables.gram.take(entries)
    return sections


def lay_out(tables: Tables, draws: Draws, *, everywhere: bool) -> Block:
    """Evaluate each step's feature and kernel section at the drawn points, or `everywhere`."""
    S, B = draws.point.shape
    point, kernel, frequency = draws.point.astype(np.intp), draws.kernel.astype(np.intp), draws.frequency.mT.copy().mT
    k, time = _ranges(S, B)
    slot, cell = kernel * S + k, kernel * tables.n + point
    if everywhere:
        columns, place, sections = tables.columns, k * len(tables.x) + point, None
    else:
        columns, place, sections = tables.x.take(point, axis=0).mT, k * B + time, _sections(tables, slot, cell, point)
    # With a spare trajectory, the rows of a product are not a power of two apart, where they would evict each other.
    angles = np.empty((B, S + 1, columns.shape[-1]), tables.x.dtype)
    angles[:, S] = 0
    np.matmul(frequency, columns, out=angles[:, :S].swapaxes(0, 1))
    own = 2 * cosine(angles).take(time * angles[0].size + place)
    y = tables.y[point]
    return Block(Draws(point, kernel, frequency), y, slot, cell, place, own, angles[:, :S], sections)


def at_drawn(values: Array, block: Block) -> Array:
    """From [..., S, points], pick each trajectory's drawn points, [..., S, B]."""
    *others, S, points = values.shape
    places = block.draws.point + np.arange(0, S * points, points)[:, None]
    return values.reshape(*others, S * points).take(places, axis=-1, mode="wrap")  # nothing wraps: it is just faster


def old_values(block: Block, state: State) -> tuple[Array, Array]:
    """Return the stored f at the drawn points, [m, S, B], and each step's own h_r(x_t), [S, B]."""
    f, h = state.values
    return at_drawn(f, block), h.take(block.slot * h.shape[-1] + block.draws.point)


def settle(block: Block, state: State, gamma: Array, solution: Solution) -> Array:
    """Bring the small parts of the state to the block's end, and return the new terms' stored coefficients."""
    d, c, after, scale = solution
    slots, total = block.slot.ravel(), np.abs(scale / state.scale)
    survival = scale.take(block.slot) / after
    a = np.abs(gamma * survival)
    state.mass *= total
    state.squares *= total * total
    np.add.at(state.mass.ravel(), slots, (a * d).ravel())
    np.add.at(state.squares.ravel(), slots, (a * a).ravel())
    state.scale = scale
    state.fold_scale()
    stored = c * survival / state.scale.take(block.slot)
    np.add.at(state.alpha.ravel(), (block.slot * state.alpha.shape[2] + block.draws.point).ravel(), stored.ravel())
    return stored
