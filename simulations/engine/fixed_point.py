"""A block's steps, all at once.

Their coefficients solve a triangular system. Once γ is small the steps barely interact, and a few fixed-point sweeps
over the whole block solve it. That takes far fewer NumPy calls than a march.
"""

from functools import lru_cache

import numpy as np

from triply.common.arrays import Array

from ..model.weights import Weights, kernel_weights, powers_of
from .state import State, Tables, Variant
from .window import Block, Solution, at_drawn, old_values

MAX_SWEPT_KERNELS = 8  # a sweep handles every kernel's norm at every step
# Sweeps stop when the coefficients' relative error is about this over B, since the errors of a block's steps add up.
TOLERANCE = {np.float32: 1e-2, np.float64: 3e-12}


@lru_cache(maxsize=2)
def _later(B: int, S: int, dtype: str) -> Array:
    """Return [s, S, t]: whether step t comes after step s. Written out in full, it is faster than broadcast."""
    return np.tri(B, k=-1, dtype=dtype).T[:, None].repeat(S, axis=1)


class _ByKernel:
    """Sums over the steps that drew each kernel."""

    def __init__(self, block: Block, m: int) -> None:
        (S, B), self._slot = block.slot.shape, block.slot.ravel()
        self.drawn = block.slot * B + np.arange(B)  # each step's own entry in a flattened [m, S, B]
        coefficients, self._sums = np.zeros((2, m, S, B), block.own.dtype)
        self._flat, self._left, self._out = coefficients.ravel(), coefficients.swapaxes(0, 1), self._sums.swapaxes(0, 1)

    def total(self, values: Array) -> np.ndarray:
        """Return Σ_s values[s], [m, S]."""
        m, S, _ = self._sums.shape
        return np.bincount(self._slot, values.ravel(), m * S).reshape(m, S)

    def at_steps(self, coefficients: Array, terms: Array) -> Array:
        """Return Σ_s coefficients[s]·terms[s, t], [m, S, t]. The next call overwrites it."""
        self._flat[self.drawn] = coefficients
        np.matmul(self._left, terms, self._out)
        return self._sums

    def add_to(self, values: Array, coefficients: Array, terms: Array) -> None:
        """Add Σ_s coefficients[s]·terms[s, x] to values [m, S, x]."""
        self._flat[self.drawn] = coefficients
        sums = np.empty_like(values)
        np.matmul(self._left, terms.swapaxes(0, 1), sums.swapaxes(0, 1))
        values += sums


def sweep(tables: Tables, block: Block, state: State, variant: Variant, gamma: Array, shrink: Array) -> Solution:
    """Solve for the stored coefficients z, and advance the norms, and the values if the window is all the points."""
    (S, B), m, real = block.slot.shape, tables.m, tables.x.dtype
    objective, Cq, sums, later = variant.objective, variant.algorithm.Cq, _ByKernel(block, m), _later(B, S, real.char)
    (old_f, old_h), cosines, sections = old_values(block, state), block.cosines, block.sections
    if sections is None:  # the window is all the points, so pick out the drawn ones
        rows = tables.gram.take(block.cell.T, axis=0)
        cosines, sections = at_drawn(cosines, block), at_drawn(rows, block)
        sections *= later
    cosines *= later
    cosines, sections, ones = cosines.swapaxes(0, 1), sections.swapaxes(0, 1), later[:, 0]
    if variant.algorithm.rule == "block":
        logs = np.log(shrink)[None].repeat(S, axis=0)
        shrunk, end = sums.at_steps(logs, ones).astype(float), state.scale * np.exp(sums.total(logs))
    else:
        shrunk, end = np.log(shrink.cumprod() / shrink), state.scale * shrink.prod()
    scales = state.scale[..., None] * np.exp(shrunk)  # before each step, [m, S, B]
    after, rounded, squared = scales.take(sums.drawn) * shrink, scales.astype(real), scales * scales
    rate, norms = -gamma / after, state.norms_sq / state.scale**2
    start = norms.repeat(B).reshape(m, S, B)

    # The new terms and the shrinking nearly cancel in the norms, so a small first change can hide how much the weights
    # respond. This is the least ratio of one squared change to the last that is believed.
    least = (3 * gamma.sum() * objective.nu / m) ** 2
    f, guess, moving = old_f, None, True
    d, weights = kernel_weights(state.norms_sq, objective.p, Cq).take(block.slot), Weights(m, objective.p, Cq)
    for _ in range(B + 1):  # sweep k gets the first k steps exactly right
        z = rate * d * objective.loss.slope(np.add.reduce(f * rounded).astype(float), block.y)
        if guess is None:
            change = np.vecdot(z, z)
            allowed = (TOLERANCE[real.type] / B) ** 2 * change
        else:
            difference = z - guess
            change, last = np.vecdot(difference, difference), change
            moving &= change * np.maximum(change, least * last) > allowed * last  # the next change, by the last ratio
            if not np.count_nonzero(moving):
                break
            # A trajectory that has converged keeps its guess, so further sweeps for the others do not change it.
            z = np.where(moving[:, None], z, guess)
        guess, stored = z, z.astype(real)
        f = old_f + sums.at_steps(stored * block.own, cosines)
        h = old_h + sums.at_steps(stored, sections).take(sums.drawn)
        gained = sums.at_steps(stored * (h + h + stored), ones).astype(float)
        powers = powers_of(squared * (start + gained), objective.p)
        d = weights(powers, powers.take(sums.drawn))
    state.norms_sq = (norms + sums.total(z * (h + h + z))) * (end * end)
    if block.everywhere:
        stored = z.astype(real)
        sums.add_to(state.values[0], stored * block.own, block.cosines)
        sums.add_to(state.values[1, ..., : tables.n], stored, rows)
    return Solution(d, z * after, after, end)
