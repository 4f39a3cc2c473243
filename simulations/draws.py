"""The random draws. Those of trajectory k depend on (seed, k) and the design alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .losses import Array
from .state import Tables

Index = NDArray[np.intp]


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
    """Yield the draws of steps 1, 2, … a page at a time. The precision rounds them and does not change them."""
    dimensions = tables.x.shape[1] - 1
    length = page_length(dimensions)
    generators = [np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(k,))) for k in trajectories]
    families = list(dict.fromkeys(kernel.family for kernel in tables.kernels))
    family_of = np.array([families.index(kernel.family) for kernel in tables.kernels])
    scales = np.full((tables.m, dimensions + 1), 2 * np.pi)
    for row, kernel in zip(scales, tables.kernels, strict=True):
        row[:-1] = np.isin(range(dimensions), kernel.columns or range(dimensions)) / kernel.bandwidth
    unit = np.empty((length, dimensions + 1))
    while True:
        point, chosen = np.empty((2, len(generators), length), np.intp)
        frequency = np.empty((len(generators), length, dimensions + 1), tables.x.dtype)
        for k, rng in enumerate(generators):
            uniform = rng.random((3, length))
            point[k], chosen[k], unit[:, -1] = uniform[0] * tables.n, uniform[1] * tables.m, uniform[2]
            for number, family in enumerate(families):
                rows = slice(None) if len(families) == 1 else family_of[chosen[k]] == number
                unit[rows, :-1] = family.frequencies(rng, (len(chosen[k, rows]), dimensions))
            np.multiply(unit, scales.take(chosen[k], axis=0), out=frequency[k])
        yield Draws(point, chosen, frequency)
