"""What is recorded of each trajectory at a checkpoint."""

import numpy as np

from triply.common.arrays import Array, Index

from ..model.weights import kernel_weights
from .state import State, Tables, Variant, sum_blocks

QUANTITIES = {
    "e": "‖H_t − F_*‖²",
    "e_attractor": "the same, to the point that the rule converges to when that is not F_*",
    "gap": "J(H_t) − J(F_*)",
    "feature_gap": "the mean over x of (F_t − H_t)(x)²",
    "weights": "the kernel weights d_r(H_t)",
    "test_error": "the error of F_t on the held-out points: the share misclassified, or the mean square",
    "gamma": "the step γ_t",
    "c": "c_t",
    "a_squares": "Σ_i (a_{t−1}^i)²",
    "term_M": "η_t² 𝓜_t",
    "term_N": "η_t 𝓝_t",
    "term_R": "η_t 𝓡_t",
}
GROUP_ELEMENTS = 2**16  # trajectories are measured in groups whose arrays stay in the cache


def predictions(state: State, variant: Variant) -> Array:
    """Return F_t at every point, [S, points]."""
    return sum_blocks(_scale(state, variant), state.values[0]).astype(float)


def _weights(state: State, variant: Variant) -> Array:
    algorithm = variant.algorithm
    return kernel_weights(state.norms_sq, variant.objective.p, algorithm.Cq, dual=algorithm.rule == "dual")


def _scale(state: State, variant: Variant) -> Array:
    """Return what turns the stored blocks into those of F and H."""
    return state.scale * _weights(state, variant) if variant.algorithm.rule == "dual" else state.scale


def measure(tables: Tables, state: State, variant: Variant, gamma: float, i: Index, r: Index) -> dict[str, Array]:
    """Measure the state before the step that draws point i and kernel r. It also refreshes the running norms."""
    (m, S, n), objective = state.alpha.shape, variant.objective
    loss, y, scale, k = objective.loss, tables.y[:n], _scale(state, variant), np.arange(S)
    targets = {"e": variant.optimum} | ({"e_attractor": variant.attractor} if variant.attractor else {})
    stored_norms, H = np.empty((m, S)), np.empty((S, n))
    distances = {name: np.empty((m, S)) for name in targets}
    size = max(1, GROUP_ELEMENTS // (m * n))
    for start in range(0, S, size):
        group = slice(start, start + size)
        h, alpha = state.values[1, :, group, :n].astype(float), state.alpha[:, group]
        stored_norms[:, group] = np.vecdot(alpha, h)
        h *= scale[:, group, None]
        H[group] = h.sum(axis=0)
        for name, at in targets.items():  # ‖h_r − f_r‖² = ⟨h_r, h_r − f_r⟩ − ⟨f_r, h_r − f_r⟩
            error = h - at.values[:, None]
            distances[name][:, group] = scale[:, group] * np.vecdot(alpha, error)
            distances[name][:, group] -= at.weights[:, None] * np.vecdot(error, at.coefficients)
    F, norms_sq = predictions(state, variant), (stored_norms * scale**2).T.copy()
    out = {name: by_kernel.sum(axis=0) for name, by_kernel in distances.items()}
    out["weights"] = _weights(state, variant).T
    state.norms_sq = stored_norms * state.scale**2
    h_r = state.values[1, r, k, :n] * scale[r, k, None]

    out["gap"] = objective.value(H, y, norms_sq) - variant.optimum.objective
    out["feature_gap"] = np.square(F[:, :n] - H).mean(axis=1)
    if len(tables.y) > n:
        held, truth = F[:, n:], tables.y[n:]
        out["test_error"] = ((1 - np.sign(held * truth)) / 2 if loss.binary else (held - truth) ** 2).mean(axis=1)
    if variant.algorithm.rule == "block":
        nu = objective.nu
        d, g, slopes = out["weights"][k, r], loss.slope(F[k, i], y[i]), loss.slope(H, y)
        error = h_r - variant.optimum.values[r]  # ⟨H − F_*, k_r(x_j, ·)⟩
        out["gamma"], out["c"], out["a_squares"] = np.full(S, gamma), state.mass[r, k], state.squares.sum(axis=0)
        out["term_M"] = gamma**2 * ((d * g) ** 2 + 2 * nu * d * g * h_r[k, i] + nu**2 * norms_sq[k, r])
        out["term_N"] = gamma * d * (np.vecdot(slopes, error) / n - slopes[k, i] * error[k, i])
        out["term_R"] = gamma * d * (slopes[k, i] - g) * error[k, i]
    return out
