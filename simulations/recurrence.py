"""The coefficients of a block's new terms: the one part of a step that waits for the steps before.

They solve a triangular system. `_march` solves it a step at a time. Once γ is small the steps barely
interact, and `_sweep` solves it by a few passes over the whole block, which vectorises over time as well.
"""

from functools import cache

import numpy as np

from .block import Block, System, earlier
from .losses import Array
from .state import State, Variant
from .weights import Weights, powers_of

MAX_SWEPT_KERNELS = 8  # a sweep handles every kernel's norm at every step
LAST_CHANGE = {"float32": 1e-3, "float64": 1e-11}  # sweeps stop here, and what is left is far smaller


def solve(block: Block, system: System, state: State, variant: Variant) -> tuple[Array, Array]:
    """Return the weights d and the coefficients c, each [S, B], and advance the norms."""
    (B, _, m), objective = block.column.shape, variant.objective
    gentle = B * system.gamma.max() * (objective.loss.L + objective.nu) <= 1.1
    swept = gentle and B > 4 and m <= MAX_SWEPT_KERNELS and variant.algorithm.rule != "dual"
    return (_sweep if swept else _march)(block, system, state, variant, Weights(m, objective.p, variant.algorithm.Cq))


def _march(block: Block, system: System, state: State, variant: Variant, weights: Weights) -> tuple[Array, Array]:
    (B, S, m), objective, rule = block.column.shape, variant.objective, variant.algorithm.rule
    p, slope, dual, norms = objective.p, objective.loss.slope, rule == "dual", state.norms_sq
    powers = powers_of(norms, p, dual=dual)
    slots = block.draws.kernel.T * S + np.arange(S)  # of the drawn blocks in a flattened [m, S]
    old_F, old_h, y = np.vecdot(system.old_f, system.weights).astype(float), system.old_h.T.copy(), block.y.T.copy()
    twice, per_c = (
        (2 * system.after).T.copy(),
        np.stack([block.own.T, np.ones((B, S))], axis=1) / system.after.T[:, None],
    )
    z = np.zeros((2, S, B), block.cosines.dtype)  # of F, with `own` in it, and of H
    d, c = np.full((B, S), float(m)), np.empty((B, S))
    steps = zip((-system.gamma).tolist(), (system.shrink**2).tolist(), slots, strict=True)
    for t, (step, kept, slot) in enumerate(steps):
        if dual:
            every = weights(powers).T.copy()
            prediction = np.vecdot(system.old_f[t], system.weights[t] * every)
            prediction += np.vecdot(system.features[t, :, :t], z[0, :, :t] * every.take(block.row[:, :t]))
        else:
            d[t] = weights(powers, powers.take(slot))
            prediction = old_F[t] + np.vecdot(system.features[t, :, :t], z[0, :, :t])
        new = np.multiply(step * d[t], slope(prediction, y[t]), out=c[t])
        twin = old_h[t] + np.vecdot(block.gram[t, :, :t], z[1, :, :t])
        z[:, :, t] = new * per_c[t]
        norm = kept * norms.take(slot) + new * (twice[t] * twin + new)
        if rule == "block":
            norms.put(slot, norm)
            powers.put(slot, powers_of(norm, p))
        else:
            norms *= kept
            norms.put(slot, norm)
            powers = powers_of(norms, p, dual=dual)
    return d.T, c.T


@cache
def _running_sum(B: int) -> Array:
    """Return the matrix that turns B increments into their sums before each step."""
    return np.tri(B, k=-1).T.copy()


def _sweep(block: Block, system: System, state: State, variant: Variant, weights: Weights) -> tuple[Array, Array]:
    (B, S, m), objective, real = block.column.shape, variant.objective, block.cosines.dtype
    features, gram = (system.features * earlier(B)).transpose(1, 0, 2), block.gram.transpose(1, 0, 2)
    old_F, rate = np.vecdot(system.old_f, system.weights).T.astype(float, order="C"), -system.gamma / system.after
    kept = np.square(system.scales.T, dtype=float, order="C")  # [m, S, B]
    slots = (block.draws.kernel * S + np.arange(S)[:, None]) * B + np.arange(B)
    increments, sums, cells = np.zeros((S, m, B)), np.zeros((m, S, B)), block.row * B + np.arange(B)

    guess, prediction = np.zeros((S, B)), old_F
    norms = kept * state.norms_sq[:, :, None]
    for sweep in range(B + 1):  # sweep k gets the first k steps exactly right
        powers = powers_of(norms, objective.p)
        d = weights(powers, powers.take(slots))
        z = rate * d * objective.loss.slope(prediction, block.y)
        if sweep:
            change = z - guess
            moving = np.vecdot(change, change) > LAST_CHANGE[real.name] ** 2 * np.vecdot(z, z)
            if not moving.any():
                break
            # A trajectory that has converged keeps its guess, so further sweeps for the others do not change it.
            z = np.where(moving[:, None], z, guess)
        guess = z
        prediction = old_F + np.matvec(features, (guess * block.own).astype(real))
        twin = system.old_h + np.matvec(gram, guess.astype(real))
        increments.ravel()[cells] = guess * (2 * twin + guess)
        np.matmul(increments, _running_sum(B), out=sums.transpose(1, 0, 2))
        norms = kept * (sums + state.norms_sq[:, :, None])
    increments.ravel()[cells] = z * (2 * twin + z)
    state.norms_sq += np.matvec(increments, np.ones(B)).T
    state.norms_sq *= system.total.T**2
    return d, z * system.after
