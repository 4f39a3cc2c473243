"""Adding a block's new terms at all n points, a tile of the state at a time. Nearly all the cosines are here."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from triply.common.arrays import Array, Index

from .state import State, Tables
from .window import Block, cosine

TILE_BYTES = 2**20  # what a tile works on, to stay in the cache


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
    """Add every variant's new terms, whose stored coefficients are given, to its f and h."""
    (S, B), draws = block.slot.shape, block.draws
    cached = tables.gram.nbytes <= TILE_BYTES  # then the Gram table can be read in any order
    rounded = [c.astype(tables.x.dtype) for c in coefficients]
    size = min(S, max(1, TILE_BYTES // (max(B, tables.m) * tables.columns[0].nbytes)))
    order = np.arange(size * B)
    for start in range(0, S, size):
        tile, count = slice(start, start + size), min(size, S - start)
        features = cosine(draws.frequency[tile] @ tables.columns).reshape(count * B, -1)
        rows = (draws.kernel[tile] * count + order[:count, None]).ravel()
        for state, c in zip(states, rounded, strict=True):
            add(state.values[0, :, tile], rows, (c[tile] * block.own[tile]).ravel(), features, order[: count * B])
            if cached:
                add(state.values[1, :, tile, : tables.n], rows, c[tile].ravel(), tables.gram, block.cell[tile].ravel())
    if not cached:
        _add_sections_in_order(tables, block, states, rounded, add)


def _add_sections_in_order(
    tables: Tables, block: Block, states: Sequence[State], coefficients: Sequence[Array], add: Adder
) -> None:
    """Here a tile is consecutive slots. They mostly share a kernel, so its Gram matrix can be read in order."""
    size = max(1, TILE_BYTES // (2 * tables.gram[0].nbytes))
    tiles = block.slot.ravel() // size
    ends = np.bincount(tiles).cumsum().tolist()
    keys = (tiles * tables.n + block.draws.point.ravel()).astype(np.min_scalar_type(len(ends) * tables.n))
    order = keys.argsort(kind="stable")  # by radix, while the keys are small
    slots, cells, factors = block.slot.take(order), block.cell.take(order), [c.take(order) for c in coefficients]
    for tile, (start, end) in enumerate(pairwise([0, *ends])):
        first, steps = tile * size, slice(start, end)
        for state, c in zip(states, factors, strict=True):
            h = state.values[1].reshape(-1, len(tables.x))[first : first + size, : tables.n]
            add(h, slots[steps] - first, c[steps], tables.gram, cells[steps])
