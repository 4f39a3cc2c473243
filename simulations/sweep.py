"""A block's steps, all at once.

Their coefficients solve a triangular system. Once γ is small the steps barely interact, and a few fixed-point sweeps
over the whole block solve it. That takes far fewer NumPy calls than a march.
"""

from functools import lru_cache

import numpy as np

from .block import Block, Solution, in_window
from .losses import Array
from .state import State, Tables, Variant
from .weights import Weights, kernel_weights, powers_of

TOLERANCE = {np.float32: 1.5e-4, np.float64: 1e-13}  # the relative error at which sweeps stop


@lru_cache(maxsize=2)
def _later(B: int, S: int, dtype: str) -> Array:
    """Return [s, S, t]: whether step t comes after step s. Written out in full, it is faster than broadcast."""
    return np.tri(B, k=-1, dtype=dtype).T[:, None].repeat(S, axis=1)


def sweep(tables: Tables, block: Block, state: State, variant: Variant, gamma: Array, shrink: Array) -> Solution:
    """Solve for the stored coefficients z, and advance the norms."""
    assert block.sections is not None
    old, objective, Cq = in_window(block, state), variant.objective, variant.algorithm.Cq
    (_, m, S, B), real = old.shape, old.dtype
    later, slots = _later(B, S, real.char), block.slot * B + np.arange(B)
    terms = [np.multiply(part, later, out=part).swapaxes(0, 1) for part in (block.cosines, block.sections)]
    by_kernel, sums = np.zeros((2, m, S, B), real)

    def summed(coefficients: Array, matrices: Array) -> Array:
        """Return Σ_s coefficients[s]·matrices[s, t] over the steps s of each kernel, [m, S, t]."""
        by_kernel.ravel()[slots] = coefficients
        np.matmul(by_kernel.swapaxes(0, 1), matrices, out=sums.swapaxes(0, 1))
        return sums

    def total(values: Array) -> np.ndarray:
        """Return the sums over all the steps of each kernel, [m, S]."""
        return np.bincount(block.slot.ravel(), values.ravel(), m * S).reshape(m, S)

    logs = np.log(shrink)
    if variant.algorithm.rule == "block":
        logs = logs[None].repeat(S, axis=0)
        shrunk, end = summed(logs, later[:, 0]).astype(float), state.scale * np.exp(total(logs))
    else:
        shrunk, end = logs.cumsum() - logs, state.scale * shrink.prod()
    scales = state.scale[..., None] * np.exp(shrunk)  # before each step, [m, S, B]
    after, rounded, squared = scales.take(slots) * shrink, scales.astype(real), scales * scales
    rate, start = -gamma / after, (state.norms_sq / state.scale**2)[..., None]
    f, old_h, guess, change, moving = old[0], old[1].take(slots), np.zeros((S, B)), np.zeros(S), np.ones(S, bool)
    d, weights = kernel_weights(state.norms_sq, objective.p, Cq).take(block.slot), Weights(m, objective.p, Cq)
    for count in range(B + 1):  # sweep k gets the first k steps exactly right
        z = rate * d * objective.loss.slope(np.add.reduce(f * rounded).astype(float), block.y)
        difference = z - guess
        change, last = np.vecdot(difference, difference), change
        if not count:
            allowed = TOLERANCE[real.type] ** 2 * change
        else:
            moving &= change * change > allowed * last  # the next change, judged by the ratio of the last two
            if not np.count_nonzero(moving):
                break
            # A trajectory that has converged keeps its guess, so further sweeps for the others do not change it.
            z = np.where(moving[:, None], z, guess)
        guess, stored = z, z.astype(real)
        f = old[0] + summed(stored * block.own, terms[0])
        twice_h = 2 * (old_h + summed(stored, terms[1]).take(slots))
        powers = powers_of(squared * (start + summed(stored * (twice_h + stored), later[:, 0])), objective.p)
        d = weights(powers, powers.take(slots))
    state.norms_sq = (start[..., 0] + total(z * (twice_h + z))) * (end * end)
    return Solution(d, z * after, after, end)
