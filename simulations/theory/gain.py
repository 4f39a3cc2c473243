"""How strongly the features' noise feeds back into the steps."""

import numpy as np

from ..model.problem import Design, Objective
from .optimum import Optimum


def noise_gain(design: Design, objective: Objective, optimum: Optimum) -> float:
    """Return L²·tr((L·K_d + ν)⁻¹·K_d²), with K_d = Σ d_r·K_r/n and K_d² = Σ d_r²·K_r/n at the optimal weights.

    The features' noise enters F, and comes back through the loss into the next step. That loop grows while γ times
    this gain, which rises with the effective dimension, is above 1.
    """
    from scipy.linalg.lapack import dpotrf, dpotri

    L, d, n = objective.loss.L, optimum.weights, design.n
    system = np.tensordot(L * d / n, design.gram, 1)
    system[np.diag_indices(n)] += max(objective.nu, 1e-12 * L)
    factor, _ = dpotrf(system.T, overwrite_a=True)
    half_inverse, _ = dpotri(factor, overwrite_c=True)  # one triangle, and zeros in the other
    half_inverse[np.diag_indices(n)] /= 2
    return float(2 * L**2 / n * d**2 @ np.tensordot(design.gram, half_inverse.T, 2))
