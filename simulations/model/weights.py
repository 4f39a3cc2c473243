"""Kernel weights d_r = max(1/C_q, (u_r/level)^(1/p)), with the level that makes ‖d‖_p = 1.

The powers u_r are ‖h_r‖^q, or ‖w_r‖^q* when the state is the dual one. Kernels run along the last axis.
"""

import math
from fractions import Fraction

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError


def primal_exponent(p: float) -> float:
    """Return q = 2p/(p + 1)."""
    return 2 / (1 + 1 / p)


def require_room(Cq: float | Fraction, m: float | Fraction, p: float | Fraction) -> None:
    """Refuse a floor so high that no weights have ‖d‖_p = 1."""
    if Cq < (least := m ** (1 / p)) * (1 - 1e-14):
        raise InputError(f"Cq = {float(Cq):g} should be at least m^(1/p) = {float(least):.10g}, or no weights fit")


def are_fixed(m: int, p: float, Cq: float) -> bool:
    """Return whether every weight is m^(−1/p), whatever the norms."""
    return m == 1 or math.isinf(p) or m * (1 / Cq) ** p > 1 - 1e-12


def find_level(powers: Array, share: float, level: Array) -> Array:
    """Return the level that is Σ max(u_r, share·level), where a floored weight takes that `share` of ‖d‖_p^p.

    Newton's method on this broken line ends in finitely many steps, from any `level`.
    """
    for _ in range(powers.shape[-1] + 2):
        floored = powers <= share * level[..., None]
        better = np.where(floored, 0, powers).sum(axis=-1) / (1 - share * floored.sum(axis=-1))
        if np.array_equal(better, level, equal_nan=True):
            break
        level = better
    return level


def kernel_weights(norms_sq: Array, p: float, Cq: float = math.inf, *, dual: bool = False) -> Array:
    """Return the weights for squared block norms [..., m]. They are uniform where all the norms are 0."""
    m = norms_sq.shape[-1]
    if are_fixed(m, p, Cq):
        return np.full(norms_sq.shape, m ** (-1 / p))
    # q* grows without limit as p nears 1, so only ratios are safe to raise to it.
    largest = np.abs(norms_sq).max(axis=-1, keepdims=True)
    ratios = np.divide(np.abs(norms_sq), largest, out=np.ones(norms_sq.shape), where=largest != 0)
    powers = ratios ** (p / (p - 1) if dual else p / (p + 1))
    level = find_level(powers, (1 / Cq) ** p, np.zeros(norms_sq.shape[:-1]))
    return np.maximum((powers / level[..., None]) ** (1 / p), 1 / Cq)
