"""The few operations that know how the step is run. Here they take a whole tile, with a first axis of lanes.

Each has a loop of the same name in `fused.py`, which takes one lane. They know no rule, loss or schedule.
"""

from collections.abc import Iterable

import numpy as np

from triply.common.arrays import Array

from .state import PerLane


def each(count: int) -> Iterable[PerLane]:
    """Go through the numbers below `count`: all at once."""
    return [np.arange(count)]


def choose(condition: PerLane, chosen: PerLane, otherwise: PerLane) -> PerLane:
    """Choose in each lane, which `if` cannot do."""
    return np.where(condition, chosen, otherwise)


def power(x: PerLane, exponent: float) -> PerLane:
    return x**exponent


def prefetch(table: Array, row: PerLane, column: PerLane, count: int) -> None:
    """Ask the processor to load some entries of a row, which will soon be used. NumPy has no way to."""


def add_row(table: Array, row: PerLane, factor: PerLane, values: Array) -> None:
    table[row] += np.asarray(factor, table.dtype)[..., None] * values


def multiply_row(table: Array, row: PerLane, factor: PerLane) -> None:
    table[row] *= factor[..., None]


def dot_rows(left: Array, right: Array) -> PerLane:
    """Return the inner product, without the padding that `right` may have."""
    return np.vecdot(left, right[..., : left.shape[-1]])


def sum_kernels(table: Array, scale: Array, lane: PerLane, m: int, point: PerLane) -> PerLane:
    """Return the sum of a lane's m scaled rows at a point."""
    rows = lane[:, None] * m + np.arange(m)
    return (scale[rows] * table[rows, point[:, None]]).sum(axis=1)


def fill_cosines(table: Array, first: PerLane, frequencies: Array, phases: Array, columns: Array) -> None:
    """Fill the rows from `first` with cos 2π(ω·x + b), for each frequency ω and at every point x."""
    angles = table.reshape(len(first), -1, table.shape[1])[:, : phases.shape[1]]  # `first` is evenly spaced
    np.matmul(2 * np.pi * frequencies, columns, out=angles)
    angles += 2 * np.pi * phases[..., None]
    np.cos(angles, out=angles)


def fill_random(generators: list[np.random.Generator], uniform: Array, normal: Array) -> None:
    for k, rng in enumerate(generators):
        rng.random(out=uniform[k])
        rng.standard_normal(out=normal[k])
