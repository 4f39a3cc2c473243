"""The coefficients of a block's new terms: the one part of a step that waits for the steps before.

They solve a triangular system. `_march` solves it a step at a time. Once γ is small the steps barely
interact, and `_sweep` solves it by a few passes over the whole block, which vectorises over time as well.
"""

from functools import cache

import numpy as np

from .block import Block, System, earlier
from .losses import Array
from .state import State, Variant
from .weights import Weights, kernel_weights, powers_of

MAX_SWEPT_KERNELS = 8  # a sweep handles every kernel's norm at every step
TOLERANCE = {np.float32: 3e-4, np.float64: 1e-13}  # the relative error at which sweeps stop


def solve(block: Block, system: System, state: State, variant: Variant) -> tuple[Array, Array]:
    """Return the weights d and the coefficients c, each [S, B], and advance the norms."""
    (_, B, m), objective = block.column.shape, variant.objective
    gentle = B * max(system.gamma.tolist()) * (objective.loss.L + objective.nu) <= 1.1
    swept = gentle and B > 4 and m <= MAX_SWEPT_KERNELS and variant.algorithm.rule != "dual"
    return (_sweep if swept else _march)(block, system, state, variant, Weights(m, objective.p, variant.algorithm.Cq))


def _march(block: Block, system: System, state: State, variant: Variant, weights: Weights) -> tuple[Array, Array]:
    (S, B, m), objective, rule = block.column.shape, variant.objective, variant.algorithm.rule
    p, slope, dual, norms = objective.p, objective.loss.slope, rule == "dual", state.norms_sq
    powers = powers_of(norms, p, dual=dual)
    slots = block.draws.kernel.T * S + np.arange(S)  # of the drawn blocks in a flattened [m, S]
    old, per_c = np.empty((2, B, 2, S))  # each of F, then of H
    old[:, 0], old[:, 1] = np.vecdot(system.old_f, system.weights), system.old_h.T
    per_c[:, 1] = 1 / system.after.T
    per_c[:, 0] = per_c[:, 1] * block.own.T
    z = np.zeros((2, S, B), block.cosines.dtype)
    d, c = np.full((B, S), float(m)), np.empty((B, S))
    by_step = (system.cross, old, per_c, slots, block.y.T.copy(), 2 * system.after.T.copy(), d, c, z.transpose(2, 0, 1))
    for t, (cross, base, unit, slot, y, twice, weight, new, stored) in enumerate(zip(*by_step, strict=True)):
        values = base + np.vecdot(cross, z)  # F_t(x_t), and h_r(x_t) over its scale
        if dual:
            every = weights(powers).T.copy()
            values[0] = np.vecdot(system.old_f[t], system.weights[t] * every)
            values[0] += np.vecdot(cross[0], z[0] * every.take(block.row))
        else:
            weight[:] = weights(powers, powers.take(slot))
        np.multiply(-system.gamma[t] * weight, slope(values[0], y), out=new)
        stored[:] = new * unit
        kept = system.shrink[t] ** 2
        norm = kept * norms.take(slot) + new * (twice * values[1] + new)
        if rule == "block":
            norms.ravel()[slot] = norm
            powers.ravel()[slot] = powers_of(norm, p)
        else:
            norms *= kept
            norms.ravel()[slot] = norm
            powers = powers_of(norms, p, dual=dual)
    return d.T, c.T


@cache
def _running_sum(B: int) -> Array:
    """Return the matrix that turns B increments into their sums before each step."""
    return np.tri(B, k=-1).T.copy()


def _sweep(block: Block, system: System, state: State, variant: Variant, weights: Weights) -> tuple[Array, Array]:
    (S, B, m), objective, real = block.column.shape, variant.objective, block.cosines.dtype
    system.cross[:, 0] *= earlier(B, S, real.char)
    cross, y = system.cross.transpose(1, 2, 0, 3), block.y
    old = np.empty((2, S, B))  # of F, then of H
    old[0], old[1] = np.vecdot(system.old_f, system.weights).T, system.old_h
    rate, tolerance = -system.gamma / system.after, TOLERANCE[real.type] ** 2
    kept = np.square(system.scales.T, dtype=float, order="C")  # [m, S, B]
    slots = (block.draws.kernel * S + np.arange(S)[:, None]) * B + np.arange(B)
    (increments, sums), stored = np.zeros((2, m, S, B)), np.empty((2, S, B), real)
    start = state.norms_sq[:, :, None]
    guess, values, change, moving = np.zeros((S, B)), old, np.zeros(S), np.ones(S, bool)
    d = kernel_weights(state.norms_sq, objective.p, variant.algorithm.Cq).take(slots // B)
    for sweep in range(B + 1):  # sweep k gets the first k steps exactly right
        z = rate * d * objective.loss.slope(values[0], y)
        difference = z - guess
        change, last = np.vecdot(difference, difference), change
        if not sweep:
            allowed = tolerance * change
        else:
            moving &= change * change > allowed * last  # the next change, judged by the ratio of the last two
            if not np.count_nonzero(moving):
                break
            # A trajectory that has converged keeps its guess, so further sweeps for the others do not change it.
            z = np.where(moving[:, None], z, guess)
        stored[0], stored[1], guess = z * block.own, z, z
        values = old + np.matvec(cross, stored)
        increments.ravel()[slots] = z * (2 * values[1] + z)
        np.matmul(increments.transpose(1, 0, 2), _running_sum(B), out=sums.transpose(1, 0, 2))
        powers = powers_of(kept * (sums + start), objective.p)
        d = weights(powers, powers.take(slots))
    increments.ravel()[slots] = z * (2 * values[1] + z)
    state.norms_sq += np.vecdot(increments, np.ones(B))
    state.norms_sq *= system.total.T**2
    return d, z * system.after
