"""The coefficients of a block's new terms: the one part of a step that waits for the step before."""

import numpy as np

from .block import Block
from .losses import Array
from .state import State, Variant
from .weights import Weights, powers_of


def recur(block: Block, state: State, variant: Variant, gamma: Array, factors: Array) -> tuple[Array, Array]:
    """Return d and c, each [B, S], and advance the norms. `factors` [B, S, m + B] shrinks the atoms."""
    (m, S), (B, _), objective = state.norms_sq.shape, block.y.shape, variant.objective
    rule, p, slope = variant.algorithm.rule, objective.p, objective.loss.slope
    weights = Weights(m, p, variant.algorithm.Cq)
    norms = state.norms_sq
    powers = powers_of(norms, p, dual=rule == "dual")
    slots = block.draws.kernel.T * S + np.arange(S)  # of the drawn blocks in a flattened [m, S]
    atom_slots = block.owner * np.intp(S) + np.arange(S)[:, None] if rule == "dual" else None

    atoms = np.zeros((S, m + B), block.values.dtype)  # their coefficients, as they stand at step t
    atoms[:, :m] = state.scale
    d, c = np.full((B, S), float(m)), np.empty((B, S))
    for t, (step, slot) in enumerate(zip(gamma.tolist(), slots, strict=True)):
        prediction, twin = np.vecdot(block.values[t], atoms).astype(float)  # F_t(x_t) and h_r(x_t)
        if atom_slots is None:
            d[t] = weights(powers, powers.take(slot))
        else:
            prediction = np.vecdot(block.values[t, 0], atoms * weights(powers).take(atom_slots))
        c[t] = new = -step * d[t] * slope(prediction, block.y[t])
        atoms *= factors[t]
        atoms[:, m + t] = new

        shrink = 1 - step * objective.nu
        norm = shrink * shrink * norms.take(slot) + new * (2 * shrink * twin + new)
        if rule == "block":
            norms.put(slot, norm)
            powers.put(slot, powers_of(norm, p))
        else:
            norms *= shrink * shrink
            norms.put(slot, norm)
            powers = powers_of(norms, p, dual=rule == "dual")
    return d, c
