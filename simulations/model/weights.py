"""Kernel weights d_r = max(1/C_q, (u_r/level)^(1/p)), with the level that makes ‖d‖_p = 1.

The powers u_r are ‖h_r‖^q, or ‖w_r‖^q* when the state is the dual one. Kernels run along axis 0.
"""

import math
from fractions import Fraction

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

LEVEL_TOLERANCE = {np.float32: 3e-5, np.float64: 1e-13}  # relative, by the engine's precision


def primal_exponent(p: float) -> float:
    """Return q = 2p/(p + 1)."""
    return 2 / (1 + 1 / p)


def require_room(Cq: float | Fraction, m: float | Fraction, p: float | Fraction) -> None:
    """Refuse a floor so high that no weights have ‖d‖_p = 1."""
    if Cq < (least := m ** (1 / p)) * (1 - 1e-14):
        raise InputError(f"Cq = {float(Cq):g} should be at least m^(1/p) = {float(least):.10g}, or no weights fit")


def powers_of(norms_sq: Array, p: float, *, dual: bool = False) -> Array:
    """Return the powers u_r, up to a factor that is common to all kernels."""
    if not dual:
        return np.abs(norms_sq) ** (primal_exponent(p) / 2)
    # q* grows without limit as p nears 1, so only ratios are safe to raise to it.
    return (np.abs(norms_sq) / np.maximum(norms_sq.max(axis=0), 1e-300)) ** (1 / (1 - 1 / p))


class Weights:
    """Solves for the weights, starting each time from the last set of kernels that were off the floor."""

    def __init__(self, m: int, p: float, Cq: float) -> None:
        share = (1 / Cq) ** p  # what a floored kernel takes of ‖d‖_p^p
        self.m, self.exponent, self.fixed = m, 1 / p, m == 1 or math.isinf(p) or m * share > 1 - 1e-12
        self.floor, self.share = np.array(1 / Cq), np.array(share)  # NumPy takes arrays faster than floats
        self._seen = b""  # which kernels were off the floor
        self._free: Array | None = None  # the same as 0 and 1, or None while no floor binds
        self._room: Array | float = 1.0

    def level(self, powers: Array) -> Array:
        """Solve level = Σ max(u_r, share·level). Newton's method on this broken line ends in finitely many steps."""
        for _ in range(self.m + 2):
            if self._free is None:
                level = np.add.reduce(powers)
            else:
                level = np.einsum("m...,m...->...", powers, self._free) / self._room
            free = powers > self.share * level
            seen = free.tobytes()
            if seen == self._seen if self._free is not None else b"\0" not in seen:
                break
            self._seen, self._free = seen, free.astype(float) if b"\0" in seen else None
            self._room = self._room_for(free)
        return level

    def _room_for(self, free: Array) -> Array:
        """Return what the kernels that are off the floor have left of ‖d‖_p^p."""
        return 1 - self.share * (self.m - np.add.reduce(free.view(np.uint8), dtype=np.uint16))

    def __call__(self, powers: Array, chosen: Array | None = None) -> Array:
        """Return all the weights, or those of the kernels whose powers are `chosen`."""
        chosen = powers if chosen is None else chosen
        if self.fixed:
            return np.full(chosen.shape, self.m**-self.exponent)
        level = self.level(powers)
        if self._free is None or np.count_nonzero(level) == level.size:
            shares = chosen / level
        else:  # uniform at H = 0
            shares = np.divide(chosen, level, out=np.full(chosen.shape, 1 / self.m), where=level != 0)
        return np.maximum(shares**self.exponent, self.floor)

    def follow(self, old: Array, new: Array) -> None:
        """Take note that one power of each trajectory has changed. Here nothing depends on it."""


class FollowedWeights(Weights):
    """For many kernels, of which a step changes one. In some trajectory, one nearly always crosses the floor.

    So the level follows each change, and one pass over the powers corrects it for the crossings. Newton's method goes
    on only while that correction is above the tolerance.
    """

    def __init__(self, powers: Array, p: float, Cq: float, real: np.dtype) -> None:
        super().__init__(len(powers), p, Cq)
        self._level = super().level(powers)
        self._edge = self.share * self._level  # the power below which a kernel is on the floor
        self._free = powers > self._edge  # not None, so that each call looks out for H = 0
        self._room = self._room_for(self._free)
        self._tolerance, self._buffer = np.array(LEVEL_TOLERANCE[real.type]), np.empty_like(powers)

    def follow(self, old: Array, new: Array) -> None:
        self._level = self._level + (np.maximum(new, self._edge) - np.maximum(old, self._edge)) / self._room

    def level(self, powers: Array) -> Array:
        level, buffer, moving = self._level, self._buffer, None
        for _ in range(self.m + 2):
            buffer[:] = self.share * level
            excess = np.add.reduce(np.maximum(powers, buffer, out=buffer)) - level
            if moving is not None:  # further passes for other trajectories leave a converged one as it is
                excess *= moving
            level = level + excess / self._room
            self._edge, moving = self.share * level, np.abs(excess) > self._tolerance * level
            if not np.count_nonzero(moving):
                break
            self._room = np.where(moving, self._room_for(powers > self._edge), self._room)
        self._level = level
        return level


def kernel_weights(norms_sq: Array, p: float, Cq: float = math.inf, *, dual: bool = False) -> Array:
    """Return the weights for squared block norms of shape [m] or [m, trajectories]."""
    return Weights(len(norms_sq), p, Cq)(powers_of(norms_sq, p, dual=dual))
