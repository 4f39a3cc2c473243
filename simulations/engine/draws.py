"""The random draws. Those of trajectory k depend on (seed, k) and the design alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from .state import Tables


class Draws(NamedTuple):
    """Consecutive steps of several trajectories."""

    point: Index  # [trajectories, steps]
    kernel: Index  # [trajectories, steps]
    frequency: Array  # [trajectories, steps, dimensions + 1]: ω, then the phase b

    def steps(self, start: int, stop: int) -> "Draws":
        return Draws(self.point[:, start:stop], self.kernel[:, start:stop], self.frequency[:, start:stop])


def page_length(dimensions: int) -> int:
    """Return how many steps are drawn at a time."""
    return 64 * min(max(256 // dimensions, 1), 16)


def draw_pages(tables: Tables, seed: int, trajectories: Sequence[int]) -> Iterator[Draws]:
    """Yield the draws of steps 1, 2, … a page at a time. Each page overwrites the last.

    The precision rounds the draws and does not change them.
    """
    dimensions = tables.x.shape[1] - 1
    length = page_length(dimensions)
    generators = [
        np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(k,)))) for k in trajectories
    ]
    families = list(dict.fromkeys(kernel.family for kernel in tables.kernels))
    family_of = np.array([families.index(kernel.family) for kernel in tables.kernels])
    scales = np.array(
        [
            np.isin(range(dimensions), kernel.columns or range(dimensions)) / kernel.bandwidth
            for kernel in tables.kernels
        ]
    )
    unit, scales = np.empty((length, dimensions)), scales.T.copy()
    point, chosen = np.empty((2, len(generators), length), np.int32)
    frequency = np.empty((len(generators), dimensions + 1, length), tables.x.dtype)
    while True:
        for k, rng in enumerate(generators):
            cell, turn = rng.random((2, length))
            cell = (cell * (tables.m * tables.n)).astype(np.int32)
            kernel = np.floor_divide(cell, tables.n, out=chosen[k])
            np.subtract(cell, kernel * tables.n, out=point[k])
            for number, family in enumerate(families):
                rows = slice(None) if len(families) == 1 else family_of[kernel] == number
                unit[rows] = family.frequencies(rng, (len(kernel[rows]), dimensions))
            scaled = scales.take(kernel, axis=1, mode="wrap")
            scaled *= unit.T
            frequency[k, :-1], frequency[k, -1] = scaled, 2 * np.pi * turn
        yield Draws(point, chosen, frequency.mT)
