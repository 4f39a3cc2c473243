"""What is recorded of each lane at a checkpoint."""

from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from ..model.weights import kernel_weights
from ..theory.solved import Variant
from .rows import add_row, dot_rows
from .state import Draw, Function, PerLane, Tile, aligned_zeros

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
GROUP_ELEMENTS = 2**16


class Snapshots(NamedTuple):
    """What `survey` keeps until a tile is finished, with a row for each lane and checkpoint."""

    function: Function  # the one that is measured
    targets: Array  # the values, and then the coefficients, of the optimum and any attractor, [targets, 2, m, n]
    F: Array
    H: Array
    h_r: Array  # the block that is about to be drawn
    norms_sq: Array  # ‖h_r‖², [rows, m]
    products: Array  # 2⟨H, target⟩, [rows, targets]
    drawn: Index  # the kernel and the point, [rows, 2]
    sums: Array  # γ, c_t and Σ(a^i)², [rows, 3]

    @classmethod
    def blank(cls, tile: Tile, variant: Variant, checkpoints: int) -> "Snapshots":
        rows, spare = len(tile.memory) * checkpoints, variant.algorithm.rule.reports
        F, H, h_r = (aligned_zeros(rows, length, tile.gram.dtype.type) for length in (len(tile.y), tile.n, tile.n))
        targets = np.array([(at.values, np.outer(at.weights, at.coefficients)) for at in variant.targets.values()])
        norms_sq, products, sums = (np.zeros((rows, length)) for length in (tile.m, len(targets), 3))
        function = tile.iterate if spare is None else tile.spares[spare]
        return cls(function, targets, F, H, h_r, norms_sq, products, np.zeros((rows, 2), np.intp), sums)


def survey(tile: Tile, draw: Draw, gamma: PerLane, kept: Snapshots, into: PerLane) -> None:
    """Keep the state before a step, and compute its running norms afresh. This is compiled with the step."""
    function = kept.function
    for r in range(tile.m):
        row = draw.lane * tile.m + r
        alpha, h, factor = function.alpha[row], function.h[row], function.factors[row]
        add_row(kept.F, into, factor, function.f[row])
        add_row(kept.H, into, factor, h)
        function.norms_sq[row] = dot_rows(alpha, h)
        kept.norms_sq[into, r] = factor**2 * function.norms_sq[row]
        kept.sums[into, 2] += tile.squares[row]
        for k in range(len(kept.targets)):  # taken both ways, so that the rounding of h cancels in the error
            product = dot_rows(alpha, kept.targets[k, 0, r]) + dot_rows(kept.targets[k, 1, r], h)
            kept.products[into, k] += factor * product
    add_row(kept.h_r, into, function.factors[draw.row], function.h[draw.row])
    kept.drawn[into, 0], kept.drawn[into, 1] = draw.kernel, draw.points[0]
    kept.sums[into, 0], kept.sums[into, 1] = gamma, tile.mass[draw.row]


def measure(tile: Tile, variant: Variant, kept: Snapshots) -> dict[str, Array]:
    """Return each quantity, for each row of the snapshots. They are taken in groups that stay in the cache."""
    size = max(1, GROUP_ELEMENTS // (tile.m + len(tile.y)))
    groups: list = [[part[start : start + size] for part in kept[2:]] for start in range(0, len(kept.F), size)]
    measured = [_measure(tile, variant, Snapshots(kept.function, kept.targets, *group)) for group in groups]
    return {name: np.concatenate([group[name] for group in measured]) for name in measured[0]}


def _measure(tile: Tile, variant: Variant, kept: Snapshots) -> dict[str, Array]:
    n, nu, objective, loss = tile.n, tile.nu, variant.objective, variant.objective.loss
    y, F, H, norms_sq = tile.y[:n], kept.F[:, : len(tile.y)], kept.H[:, :n].astype(float), kept.norms_sq
    (r, i), (gamma, c, a_squares), k = kept.drawn.T, kept.sums.T, np.arange(len(H))
    out = {"gamma": gamma, "weights": kernel_weights(norms_sq, tile.p, variant.algorithm.Cq)}
    for number, (name, target) in enumerate(variant.targets.items()):
        out[name] = norms_sq.sum(axis=1) - kept.products[:, number] + target.norm_sq
    out["gap"] = objective.value(H, y, norms_sq) - variant.optimum.objective
    difference = F[:, :n] - H
    out["feature_gap"] = np.vecdot(difference, difference) / n
    if len(tile.y) > n:
        out["test_error"] = loss.error(F[:, n:], tile.y[n:])
    if variant.algorithm.is_supplements:
        d, g, slopes = out["weights"][k, r], loss.slope(F[k, i].astype(float), y[i]), loss.slope(H, y)
        error = kept.h_r[:, :n] - variant.optimum.values[r]  # ⟨H − F_*, k_r(x_j, ·)⟩
        out["c"], out["a_squares"] = c, a_squares
        out["term_M"] = gamma**2 * ((d * g) ** 2 + 2 * nu * d * g * kept.h_r[k, i] + nu**2 * norms_sq[k, r])
        out["term_N"] = gamma * d * (np.vecdot(slopes, error) / n - slopes[k, i] * error[k, i])
        out["term_R"] = gamma * d * (slopes[k, i] - g) * error[k, i]
    return out
