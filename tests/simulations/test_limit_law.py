import math

import numpy as np
import pytest
from scipy.linalg import block_diag, solve_continuous_lyapunov
from support import RIPPLE64, small

from triply.simulations import Planner, load_experiment, simulate
from triply.simulations.theory import limit


def test_reference_values():
    law = Planner().plan(load_experiment(RIPPLE64)).limit
    assert (law.constant, law.theta_threshold, law.exponent) == pytest.approx((66.724, 59.716, 1), rel=1e-4)


def dense_limit(problem, theta):
    """The Lyapunov equation in all m·n + n coordinates."""
    design, objective, best = problem.design, problem.objective, problem.optimum
    (m, n, _), nu, q, d, x = design.gram.shape, objective.nu, objective.q, best.weights, design.x
    Us = np.linalg.cholesky(design.gram)
    U, w = np.hstack(Us), [d_r * U_r.T @ best.coefficients for d_r, U_r in zip(d, Us, strict=True)]
    slope, curvature = (f(best.values.sum(axis=0), design.y) for f in (objective.loss.slope, objective.loss.curvature))
    z = np.concatenate([w_r / d_r for w_r, d_r in zip(w, d, strict=True)])
    blocks = [(np.eye(n) - (2 - q) * np.outer(v, v) / (v @ v)) / d_r for v, d_r in zip(w, d, strict=True)]
    hessian = (U.T * curvature) @ U / n + nu * (
        block_diag(*blocks) + (2 - q) * np.outer(z, z) / (z @ np.concatenate(w))
    )
    D = np.repeat(d, n)[:, None]
    A = np.block([[D * hessian, D * U.T * curvature / n], [np.zeros((n, m * n)), nu * np.eye(n)]]) / m
    sampling = [d[r] ** 2 * (Us[r].T * slope**2) @ Us[r] / n - nu**2 * np.outer(w[r], w[r]) for r in range(m)]
    features = sum(
        d[r] ** 2 * slope[i] ** 2 / n * (K + design.kernels[r].gram(2 * x[i] - x, x) / 2 - np.outer(K[i], K[i]))
        for r, K in enumerate(design.gram)
        for i in range(n)
    )
    V = solve_continuous_lyapunov(theta * A - np.eye(len(A)) / 2, theta**2 * block_diag(*sampling, features) / m)
    return np.trace(V[: m * n, : m * n]), 1 / (2 * np.linalg.eigvals(A).real.min())


@pytest.mark.parametrize(
    "changes",
    [{}, {"kind": "laplacian", "p": 4}, {"kind": "matern", "p": math.inf}, {"bandwidths": [0.03, 0.5]}]
    + [{"loss": "huber", "delta": 0.1}, {"bandwidths": [0.6]}],
    ids=str,
)
def test_it_solves_the_full_lyapunov_equation(changes):
    plan = Planner().plan(small(**{"bandwidths": [0.4, 0.6, 0.9], "nu": 0.05, "theta": 200, "Cq": 50} | changes))
    assert (plan.limit.constant, plan.limit.theta_threshold) == pytest.approx(dense_limit(plan.problem, 200), rel=1e-6)


def test_sampling_the_features_noise_changes_little(monkeypatch):
    experiment = small(kind="matern", points=200, nu=0.05, theta=200)
    exact = Planner().plan(experiment).limit.constant
    monkeypatch.setattr(limit, "MAX_EVALUATIONS", 1)
    assert 0 < abs(Planner().plan(experiment).limit.constant / exact - 1) < 0.01


@pytest.mark.parametrize(
    "changes",
    [
        {"points": 40, "nu": 0.2, "theta": 40},
        {"loss": "logistic", "bandwidths": [3, 5, 8], "points": 60, "nu": 0.1, "theta": 100},
        {"loss": "squared", "kind": "laplacian", "p": 4},
        {"loss": "huber", "delta": 0.2, "kind": "matern", "p": math.inf, "points": 30},
        {"bandwidths": [0.5], "theta": 3, "offset": 3},
    ],
    ids=str,
)
def test_the_measurement_ends_on_the_prediction(changes):
    run = simulate(small(steps=20_000, seeds=128, **changes))
    t, constant = run.t[-1], run.limit.constant
    assert abs(t * run.e[-1] - constant) < 0.05 * constant + 3 * t * run.stderr[-1]


def test_below_the_threshold_it_gives_the_exponent_and_no_constant():
    # A large ν, because F − H decays at the same rate as H and otherwise slows the approach for many decades.
    run = simulate(small([1], nu=50, theta=0.005, offset=0, steps=10_000, seeds=1024))
    assert run.limit.constant is None
    stderr = (run.fit.interval[1] - run.fit.exponent) / 1.96
    next_order = 1 / np.sqrt(1000) / 2  # the 1/t term beside t^(−1/2), where the fit starts
    assert run.fit.exponent == pytest.approx(run.limit.exponent, abs=3 * stderr + next_order) and stderr < 0.01


def test_the_best_theta_minimises_the_constant():
    law = Planner().plan(small()).problem.limit_law
    theta, constant = law.best
    assert law.constant(theta * 0.99) > constant < law.constant(theta * 1.01)


@pytest.mark.parametrize(("m", "is_given"), [(400, True), (4096, False)])
def test_with_very_many_kernels_it_is_given_or_declined(m, is_given):
    plan = Planner().plan(small(np.geomspace(0.5, 2, m).tolist(), points=32, Cq=None, theta=None))
    assert (plan.limit is not None) == is_given
    assert plan.limit.constant > 0 if is_given else "4096 kernels" in plan.no_limit
