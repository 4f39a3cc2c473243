"""The limit law of rule `block`: what linearising it at F_* predicts for e_t. It is not a theorem.

In the coordinates D^(−1/2)·w the drift of H is symmetric, and is ν/m times the identity outside a
subspace of at most n + m dimensions. So all is computed from n × n matrices, however many kernels there are.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from triply.common.arrays import Array

from ..model.kernels import GAUSSIAN, Kernel
from ..model.problem import Design, Objective
from .optimum import Optimum

MAX_POINTS = 2500  # about 1 GB of n × n work arrays
MAX_KERNELS = 2000  # each adds a row to the matrices that are diagonalised
MAX_WORK = 1e12  # kernels times points cubed: about a minute
MAX_EVALUATIONS = 6e9  # of kernel coordinates, in the exact covariance of the features' noise


@dataclass(frozen=True)
class Limit:
    """e_t ~ t^(−exponent), and t·e_t → constant when θ is above `theta_threshold` (else `constant` is None)."""

    constant: float | None
    theta_threshold: float
    exponent: float
    best_theta: float
    best_constant: float


@dataclass(frozen=True, eq=False)
class LimitLaw:
    """The linearised dynamics in the drift's eigenvectors, from which any θ is evaluated quickly."""

    rates: Array  # eigenvalues of the drift within the subspace
    outer_rate: float  # ν/m: of everything outside it, and of F − H
    sampling: Array  # the noise of drawing points and kernels, times the metric of e_t
    features: Array  # the noise that F − H feeds in, times the same metric
    across: Array  # sampling noise between each eigenvector and the outside
    outside: float

    @property
    def theta_threshold(self) -> float:
        return 1 / (2 * float(self.rates.min(initial=self.outer_rate)))

    def constant(self, theta: float) -> float | None:
        """Return lim t·e_t, the trace of the solution of the Lyapunov equation."""
        if theta <= self.theta_threshold * (1 + 1e-12):
            return None
        mu, outer = theta * self.rates - 0.5, theta * self.outer_rate - 0.5
        pairs, lag = 1 / (mu[:, None] + mu), 1 / (mu + outer)
        fed = theta**2 / outer * lag @ np.vecdot(self.features, pairs)
        direct = np.vdot(self.sampling, pairs) + 2 * lag @ self.across + self.outside / (2 * outer)
        return float(theta**2 * (direct + fed))

    def averaging(self, features: int) -> "LimitLaw":
        """Return the law of steps that take the mean of independent features, which divides the variance of F − H."""
        return self if features == 1 else replace(self, features=self.features / features)

    @cached_property
    def best(self) -> tuple[float, float]:
        """The θ with the smallest constant, and that constant."""
        from scipy.optimize import minimize_scalar

        def theta(excess: float) -> float:
            return self.theta_threshold * (1 + math.exp(excess))

        found = minimize_scalar(lambda excess: self.constant(theta(excess)), bounds=(-7, 5), options={"xatol": 1e-4})
        return theta(found.x), float(found.fun)

    def at(self, theta: float) -> Limit:
        return Limit(self.constant(theta), self.theta_threshold, min(1.0, theta / self.theta_threshold), *self.best)


def obstacle(design: Design, objective: Objective, optimum: Optimum) -> str | None:
    """Return why this problem has no limit law, if it has none."""
    if optimum.norm_sq == 0:
        return "F_* is 0, where the regulariser is not smooth"
    if design.n > MAX_POINTS:
        return f"above {MAX_POINTS} points it takes too much memory"
    if design.m > MAX_KERNELS or design.m * design.n**3 > MAX_WORK:
        return f"with {design.m} kernels on {design.n} points it takes too long"
    u, y, curvature = optimum.values.sum(axis=0), design.y[: design.n], objective.loss.curvature
    if np.abs(curvature(u + 1e-9, y) - curvature(u - 1e-9, y)).max() > 1e-3 * objective.loss.L:
        return "the loss has no second derivative at F_*"
    return None


def _reflected(kernel: Kernel, x: Array, K: Array, mass: Array, budget: float) -> Array:
    """Return Σ_i mass_i·k(2x_i − x_j − x_k) for all j and k."""
    out, todo = np.zeros_like(K), np.ones(K.shape, bool)
    if kernel.family is GAUSSIAN:  # then k(2x_i − x_j − x_k) = K_ij²·K_ik²/K_jk, wherever that does not underflow
        todo = K < 1e-250
        squares = np.where(K > 1e-150, K, 0) ** 2
        np.divide((squares * mass) @ squares, K, out=out, where=~todo)
    j, k = np.nonzero(np.triu(todo))
    centres, count = 2 * x, max(64, int(budget / (len(j) * (x.shape[1] + 8) + 1)))
    if count < len(x) and mass.any():  # a systematic sample of i, in proportion to the mass
        chosen = np.searchsorted(mass.cumsum(), (np.arange(count) + 0.5) * mass.sum() / count)
        centres, mass = centres[chosen], np.full(count, mass.sum() / count)
    for start in range(0, len(j), 256):
        a, b = j[start : start + 256], k[start : start + 256]
        out[a, b] = out[b, a] = kernel.gram(x[a] + x[b], centres) @ mass
    return out


def _feature_noise(design: Design, d: Array, mass: Array) -> Array:
    """Return the covariance of one step's change in F − H at the n points, per γ²."""
    total = np.zeros((design.n, design.n))
    for kernel, K, weight in zip(design.kernels, design.gram, d, strict=True):
        reflected = _reflected(kernel, design.x[: design.n], K, mass, MAX_EVALUATIONS / design.m)
        total += weight**2 * (mass.sum() * K + reflected / 2 - (K * mass) @ K)
    return total / design.m


@dataclass(frozen=True, eq=False)
class _Eigenvectors:
    """The drift's k eigenvectors. In block r they have the coefficients √d_r·shared + outer(a/√size_r, own[r]).

    So a sum over the blocks takes a few large products, and not one for each block.
    """

    gram: Array  # [m, n, n]
    d: Array  # [m]
    directions: Array  # K_r·a/√size_r, [m, n]
    shared: Array  # [n, k]
    own: Array  # [m, k]

    def form(self, summed: Array, mixed: Array, diagonal: Array) -> Array:
        """Return Σ_r of a quadratic form in block r, from its parts: [n, n], [m, n] and [m]."""
        cross = (mixed @ self.shared).T @ self.own
        return self.shared.T @ summed @ self.shared + cross + cross.T + (diagonal * self.own.T) @ self.own

    def metric(self) -> Array:
        """Return the inner products of the eigenvectors in the norm of e_t."""
        return self.form(np.tensordot(self.d**2, self.gram, 1), self.d[:, None] ** 1.5 * self.directions, self.d)

    def values(self, weights: Array) -> Array:
        """Return Σ_r weights[r] times block r of each eigenvector at the points, [n, k]."""
        summed = np.tensordot(weights * np.sqrt(self.d), self.gram, 1)
        return summed @ self.shared + (weights * self.directions.T) @ self.own

    def covariances(self, mass: Array, means: Array, weightings: list[Array]) -> list[Array]:
        """For each weighting w, return Σ_r w_r·(second moment of block r's values under `mass` − outer(means[r]))."""
        summed = np.zeros((len(weightings), *self.gram.shape[1:]))
        for r, K in enumerate(self.gram):
            product = (K * mass) @ K
            for total, weights in zip(summed, weightings, strict=True):
                total += weights[r] * self.d[r] * product
        mixed = np.sqrt(self.d)[:, None] * np.matvec(self.gram, mass * self.directions)
        diagonal = self.directions**2 @ mass
        return [
            self.form(total, weights[:, None] * mixed, weights * diagonal) - (weights * means.T) @ means
            for total, weights in zip(summed, weightings, strict=True)
        ]


def limit_law(design: Design, objective: Objective, optimum: Optimum) -> LimitLaw:
    """Linearise rule `block` at the optimum."""
    (m, n, _), nu, d, a = design.gram.shape, objective.nu, optimum.weights, optimum.coefficients
    u, y = optimum.values.sum(axis=0), design.y[:n]
    mass, curvature = objective.loss.slope(u, y) ** 2 / n, objective.loss.curvature(u, y) / n
    root, sections = np.sqrt(curvature), design.gram @ a
    sizes = np.maximum(sections @ a, 1e-300)

    # The subspace is spanned by Z: the points' feature maps, weighted by √(d·l″/n), and each block's direction.
    mixed = (np.sqrt(d / sizes)[:, None] * sections * root).T
    overlaps = np.block([[root[:, None] * np.tensordot(d, design.gram, 1) * root, mixed], [mixed.T, np.eye(m)]])
    spectrum, basis = np.linalg.eigh(overlaps)
    kept = spectrum > 1e-10 * spectrum[-1]
    spectrum, basis = spectrum[kept], basis[:, kept]
    points, blocks = np.split(basis * np.sqrt(spectrum), [n])
    common = np.sqrt(d * sizes / (d @ sizes)) @ blocks
    bend = nu * (2 - objective.q) * (np.outer(common, common) - blocks.T @ blocks)
    shifts, rotation = np.linalg.eigh(points.T @ points + bend)
    on_points, on_blocks = np.split((basis / np.sqrt(spectrum)) @ rotation, [n])

    vectors = _Eigenvectors(design.gram, d, sections / np.sqrt(sizes)[:, None], root[:, None] * on_points, on_blocks)
    means = nu * (np.sqrt(d)[:, None] * sections @ vectors.shared + np.sqrt(sizes)[:, None] * on_blocks)
    noise, reweighted = vectors.covariances(mass, means, [d / m, d**2 / m])
    metric, weighted_noise = vectors.metric(), reweighted.diagonal()
    coupling = curvature[:, None] * vectors.values(np.sqrt(d) / m)
    sampling = noise * metric
    total = d**2 @ (mass.sum() - nu**2 * sizes) / m
    return LimitLaw(
        rates=(nu + shifts) / m,
        outer_rate=nu / m,
        sampling=sampling,
        features=coupling.T @ _feature_noise(design, d, mass) @ coupling * metric,
        across=weighted_noise - sampling.sum(axis=1),
        outside=float(total - 2 * weighted_noise.sum() + sampling.sum()),
    )
