import math

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.kernel_ridge import KernelRidge
from support import small

from triply.simulations import Planner, named_loss


def test_one_kernel_is_kernel_ridge():
    problem = Planner().plan(small([0.8], loss="squared", nu=0.01, points=80)).problem
    x, y = problem.design.x, problem.design.y
    ridge = KernelRidge(alpha=80 * 0.01, kernel="rbf", gamma=1 / (2 * 0.8**2)).fit(x, y)
    np.testing.assert_allclose(problem.optimum.values[0], ridge.predict(x), atol=1e-10)


@pytest.mark.parametrize("p", [1.3, 2, 7, math.inf])
@pytest.mark.parametrize("loss", ["logcosh", "logistic", "huber", "squared"])
def test_several_kernels_agree_with_a_generic_minimiser(loss, p):
    problem = Planner().plan(small([0.5, 0.7, 1], loss=loss, delta=0.2, p=p, nu=0.05, points=8)).problem
    factors, y, q = np.linalg.cholesky(problem.design.gram), problem.design.y, 2 / (1 + 1 / p)

    def J(flat):
        w = flat.reshape(3, 8)
        penalty = (np.linalg.norm(w, axis=1) ** q).sum() ** (2 / q)
        return problem.objective.loss.value(np.einsum("rij,rj->i", factors, w), y).mean() + 0.05 / 2 * penalty

    found, best = minimize(J, np.full(24, 0.1), jac="3-point", options={"gtol": 1e-10}), problem.optimum
    assert best.objective == pytest.approx(found.fun, abs=1e-10)
    assert best.norm_sq == pytest.approx(found.x @ found.x, rel=1e-4)
    ours = np.linalg.solve(factors, best.values[:, :, None]).ravel()
    gradient = [(J(ours + h) - J(ours - h)) / 2e-6 for h in 1e-6 * np.eye(24)]
    assert best.norm_sq > 0 and best.objective > 0 and np.abs(gradient).max() < 1e-7


@pytest.mark.parametrize("changes", [{"p": 1.01}, {"p": 1.001}, {"nu": 1e-6}, {"nu": 1e4}, {"p": 1e6}], ids=str)
@pytest.mark.parametrize("loss", ["logcosh", "logistic", "huber"])
def test_hard_settings_are_certified(loss, changes):
    best = Planner().plan(small([0.3, 1, 3, 9], loss=loss, points=100, **{"nu": 0.01} | changes)).problem.optimum
    assert best.certificate < 1e-6 * math.sqrt(best.norm_sq)


@pytest.mark.parametrize("name", ["logcosh", "logistic", "huber", "squared"])
def test_each_loss_has_the_derivatives_and_constants_that_it_states(name):
    loss, u, y = named_loss(name, 0.7), np.linspace(-40, 40, 2001) + 1e-3, -np.ones(2001)
    for function, derivative in ((loss.value, loss.slope), (loss.slope, loss.curvature)):
        np.testing.assert_allclose((function(u + 1e-5, y) - function(u - 1e-5, y)) / 2e-5, derivative(u, y), atol=1e-7)
    assert loss.curvature(u, y).max() == pytest.approx(loss.L, rel=1e-3)
    assert loss.M is None or np.abs(loss.slope(u, y)).max() == pytest.approx(loss.M)
