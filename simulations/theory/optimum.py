"""The certified minimiser F_* of J.

It has f_r = d_r K_r a for one vector a, and the weights d are a closed-form function of a. So F_* is the
root of l′(F(a))/n + νa, which damped Newton steps find.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

from ..model.problem import Design, Objective
from ..model.weights import kernel_weights


@dataclass(frozen=True, eq=False)
class Optimum:
    """The minimiser. The true one is within `certificate` = ‖∇J‖/(ν(q − 1)) of it, in the norm of e_t."""

    objective: float
    norm_sq: float
    weights: Array  # [m]
    certificate: float
    coefficients: Array = field(repr=False)  # a, [n]
    values: Array = field(repr=False)  # f_r(x_i), [m, n]

    @property
    def max_psi(self) -> float:
        """The smallest C_q whose floor leaves this optimum alone."""
        return 1 / max(float(self.weights.min()), 1e-300)


class _Iterate(NamedTuple):
    a: Array
    sections: Array  # K_r a, [m, n]
    sizes: Array  # aᵀ K_r a, [m]
    weights: Array
    residual: Array  # l′/n + νa: block r of ∇J is K_r times this
    value: float
    gradient: float


def _iterate(design: Design, summed: Array, objective: Objective, Cq: float, a: Array) -> _Iterate:
    """Evaluate J at a. `summed` is Σ_r K_r."""
    y, sections = design.y[: design.n], design.gram @ a
    sizes = np.maximum(sections @ a, 0)
    weights = kernel_weights(sizes, objective.p, Cq, dual=True)
    predictions = weights @ sections
    residual = objective.loss.slope(predictions, y) / design.n + objective.nu * a
    value = objective.loss.value(predictions, y).mean() + objective.nu / 2 * weights @ sizes
    gradient = math.sqrt(abs(summed @ residual @ residual))
    return _Iterate(a, sections, sizes, weights, residual, float(value), gradient)


def _newton_direction(design: Design, objective: Objective, Cq: float, now: _Iterate) -> Array:
    from scipy.sparse.linalg import LinearOperator, cg

    combined = np.tensordot(now.weights, design.gram, 1)
    # How the weights that are off the floor respond to a: a positive semidefinite term of rank m.
    free = (now.weights > 1 / Cq) & (now.sizes > 0) & math.isfinite(objective.p)
    d, sizes, sections = now.weights[free], now.sizes[free], now.sections[free]
    pull = d @ sections

    def jacobian(v: Array) -> Array:
        if not free.any():
            return combined @ v
        response = (d / sizes * (sections @ v)) @ sections - pull * (pull @ v) / (d @ sizes)
        return combined @ v + 2 / (objective.p - 1) * response

    root = np.sqrt(objective.loss.curvature(now.weights @ now.sections, design.y[: design.n]) / design.n)
    system = LinearOperator(combined.shape, lambda v: objective.nu * v + root * jacobian(root * v), dtype=float)
    correction, _ = cg(system, root * jacobian(now.residual), rtol=1e-11, maxiter=2000)
    return (root * correction - now.residual) / objective.nu


def _descend(design: Design, objective: Objective, Cq: float, a: Array) -> _Iterate:
    summed = np.tensordot(np.ones(design.m), design.gram, 1)
    now = _iterate(design, summed, objective, Cq, a)
    for _ in range(200):
        if now.gradient <= 1e-13 * objective.nu * math.sqrt(now.sizes.sum()):
            break
        direction = _newton_direction(design, objective, Cq, now)
        rounding = 1e-13 * max(abs(now.value), 1e-2)
        for halvings in range(40):
            trial = _iterate(design, summed, objective, Cq, now.a + direction / 2**halvings)
            level = abs(trial.value - now.value) <= rounding
            if level or trial.value < now.value:
                break
        if trial.gradient > 0.9 * now.gradient if level else trial.value > now.value:
            break
        now = trial
    return now


def find_optimum(design: Design, objective: Objective, Cq: float = math.inf, near: Optimum | None = None) -> Optimum:
    """Minimise J, or with a finite `Cq` the objective whose weights are floored at 1/Cq, starting from `near`."""
    a: Array = near.coefficients if near else np.zeros(design.n)
    easier = 1.2
    while not near and easier > objective.p:  # near p = 1 the weights turn sharply, so approach it in stages
        a = _descend(design, Objective(objective.loss, objective.nu, easier), math.inf, a).a
        easier = 1 + (easier - 1) / 4
    best = _descend(design, objective, Cq, a)
    norm_sq = float(best.weights**2 @ best.sizes)
    certificate = best.gradient / (objective.nu * (objective.q - 1))
    if not certificate <= 1e-5 * math.sqrt(norm_sq) + 1e-12:
        raise InputError(
            f"the optimum cannot be certified (within {certificate:.1e} only) at nu = {objective.nu:g}, "
            f"p = {objective.p:g}; raise one of them, or check the loss's derivatives"
        )
    return Optimum(best.value, norm_sq, best.weights, certificate, best.a, best.weights[:, None] * best.sections)
