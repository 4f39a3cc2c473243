"""The quantities of the proofs that take more than a line to compute."""

import math
from collections.abc import Iterable

import numpy as np

from ...algebra.exact import Number, Undefined, maximum, power, sign
from .scenes import Move
from .vectors import Vector
from .world import ZERO, World, true_weights


def largest(values: Iterable[Number]) -> Number:
    return maximum(ZERO, *values)


def finite_p(world: World) -> Number:
    if world.p == math.inf:
        raise Undefined("p is infinite")
    return world.p


def plain_gradient(move: Move) -> Vector:
    """Return ∇J(H_t), whose regulariser has no floor."""
    world, history = move.world, move.history
    weights = true_weights(list(history.norms_sq), world.inverse_p, ZERO, dual=False)
    inverses = np.array([ZERO if sign(d) == 0 else world.nu / d for d in weights])
    return Vector(world.kernels, move.state.slopes / world.n + inverses[:, None] * history.coefficients)


def tilt(move: Move) -> Number:
    """Return ⟨∇J_C(F_*), H_t − F_*⟩."""
    world = move.world
    norms_sq = (world.optimum * world.optimal_values).sum(axis=1)
    weights = np.array(true_weights(list(norms_sq), world.inverse_p, 1 / world.Cq, dual=False))
    gradient = world.slopes(world.optimal_values.sum(axis=0)) / world.n + world.optimum * world.nu / weights[:, None]
    return (gradient * (move.history.h - world.optimal_values)).sum()


def probe(move: Move) -> Vector:
    """Return the point that a whole gradient step of length 1/Λ reaches."""
    world, state = move.world, move.state
    curvature = np.array(world.nu + world.L * world.kappa * world.s, object)
    return Vector(state.weighted, move.history.coefficients - state.gradient / curvature)


def regulariser(move: Move) -> Number:
    """Return Ω(H_t) = ½‖H_t‖²_{2,q}."""
    q = move.world.q
    norms_sq = (move.history.coefficients * move.history.h).sum(axis=1)
    return power(sum(power(maximum(norm, 0), q / 2) for norm in norms_sq), 2 / q) / 2


def pairs(move: Move) -> Number:
    """Return Σ_{i,j} |v^i||v^j|, over the earlier steps that drew the same kernel."""
    sizes = abs(move.history.a * move.history.d)[move.is_own]
    return ZERO + np.outer(sizes, sizes).sum()
