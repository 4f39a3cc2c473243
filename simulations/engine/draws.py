"""The random draws. Those of trajectory k depend on (seed, k), the design and the algorithm, but not on γ."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from ..model.kernels import GAUSSIAN
from ..model.rules import Algorithm
from .state import Tables


class Page(NamedTuple):
    """The draws of consecutive steps. Frequencies and phases are in turns, so a feature is √2·cos 2π(ω·x + b)."""

    kernel: Index  # [trajectories, steps]
    points: Index  # [batch, trajectories, steps]
    frequencies: Array  # [trajectories, steps × features, dimensions]
    phases: Array  # [trajectories, steps × features]


def page_length(tables: Tables, algorithm: Algorithm) -> int:
    single_draws = 64 * min(max(256 // tables.dimensions, 1), 16)
    return max(1, single_draws // max(algorithm.batch, algorithm.features))


def draw_pages(
    tables: Tables, algorithm: Algorithm, seed: int, trajectories: Sequence[int], fill_random: Callable
) -> Iterator[Page]:
    """Yield the draws of steps 1, 2, … a page at a time. The precision rounds them, and does not change them."""
    m, n, dimensions, batch, features = tables.m, tables.n, tables.dimensions, algorithm.batch, algorithm.features
    seeds = [np.random.SeedSequence(seed, spawn_key=(k,)) for k in trajectories]
    generators = [np.random.Generator(np.random.SFC64(one)) for one in seeds]
    families = list(dict.fromkeys(kernel.family for kernel in tables.kernels))
    family_of = np.array([families.index(kernel.family) for kernel in tables.kernels])
    scales = np.zeros((m, dimensions))
    for scale, kernel in zip(scales, tables.kernels, strict=True):
        scale[list(kernel.columns or range(dimensions))] = 1 / (2 * np.pi * kernel.bandwidth)

    is_gaussian, is_uneven = families == [GAUSSIAN], algorithm.rule.probabilities is not None
    count, length = len(generators), page_length(tables, algorithm)
    uniform = np.empty((count, batch + features + is_uneven, length))
    unit = np.empty((count, length * features, dimensions))
    frequencies: Array = np.zeros((*unit.shape[:2], len(tables.columns)), tables.real)
    normal = unit.reshape(count, -1) if is_gaussian else np.empty((count, 0))  # other families draw their own
    while True:
        fill_random(generators, uniform.reshape(count, -1), normal)
        cell = (uniform[:, 0] * (m * n)).astype(np.uint32)  # one number gives a kernel and the first point
        chosen = cell // n
        points = np.array([cell - chosen * n, *uniform[:, 1:batch].swapaxes(0, 1) * n], np.uint32)
        if is_uneven:
            chosen[:] = algorithm.rule.chances(m).cumsum()[:-1].searchsorted(uniform[:, -1], "right")
        of_features = chosen.repeat(features, axis=1) if features > 1 else chosen
        for number, family in enumerate([] if is_gaussian else families):
            for rng, own, rows in zip(generators, family_of[of_features] == number, unit, strict=True):
                rows[own if len(families) > 1 else ...] = family.frequencies(rng, (int(own.sum()), dimensions))
        np.multiply(unit, scales.take(of_features, axis=0), out=frequencies[..., :dimensions])
        phases: Array = uniform[:, batch : batch + features].astype(tables.real).reshape(count, -1)
        yield Page(chosen, points, frequencies, phases)
