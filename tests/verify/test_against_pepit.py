"""Each theorem's bound is at least PEPit's numerical worst case, and the tight one equals it.

Noise takes two opposite values at each step, so these worst cases are lower bounds on the stochastic ones.
"""

import functools

import pytest
from PEPit import PEP, Point
from PEPit.functions import ConvexFunction, SmoothConvexFunction, SmoothFunction, SmoothStronglyConvexFunction
from PEPit.primitive_steps import proximal_step
from support import ROOT

from triply.verify import assert_proved


@functools.cache
def claim(name):
    (condition,) = assert_proved(ROOT / "examples" / "proofs" / f"{name}.toml")[
        "theorem"
    ].recursion.system.claim.conditions
    return condition.right


def bound(name, **values):
    """Return the proved bound, where each first term is 1."""
    return float(claim(name).subs({symbol: values.get(symbol.name, 1) for symbol in claim(name).free_symbols}))


def started(kind, **constants):
    problem = PEP()
    f = problem.declare_function(kind, **constants)
    best, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    return problem, f, best, x


def worst(problem, *measures):
    for measure in measures:
        problem.set_performance_metric(measure)
    return problem.solve(verbose=0, solver="CLARABEL")


def noisy_steps(problem, f, points, gamma, sigma):
    """Return the equally likely points after one step of SGD."""
    following = []
    for x in points:
        noise = Point()
        problem.add_constraint(noise**2 <= sigma**2)
        following += [x - gamma * (f.gradient(x) + sign * noise) for sign in (1, -1)]
    return following


def mean(values):
    return sum(values[1:], values[0]) / len(values)


@pytest.mark.parametrize(("L", "gamma", "t"), [(1, 1, 1), (2, 0.25, 3), (0.5, 2, 6)])
def test_gradient_descent(L, gamma, t):
    problem, f, best, x = started(SmoothConvexFunction, L=L)
    for _ in range(t):
        x = x - gamma * f.gradient(x)
    assert 1 <= bound("gradient_descent", gamma=gamma, t=t) / worst(problem, f(x) - f(best)) <= 3.01


@pytest.mark.parametrize(
    ("mu", "L", "gamma", "t"), [(0.1, 1, 1, 3), (0.5, 2, 0.8, 2), (0.2, 1, 1.9, 2), (0.3, 1, 2.5, 1)]
)
def test_the_tight_rate(mu, L, gamma, t):
    problem, f, best, x = started(SmoothStronglyConvexFunction, mu=mu, L=L)
    for _ in range(t):
        x = x - gamma * f.gradient(x)
    tight = bound("gradient_descent_tight", mu=mu, L=L, gamma=gamma, t=t)
    assert worst(problem, (x - best) ** 2) == pytest.approx(tight, rel=1e-4)


@pytest.mark.parametrize(("L", "t"), [(1, 1), (3, 3), (0.5, 6)])
def test_nesterov(L, t):
    problem, f, best, x = started(SmoothConvexFunction, L=L)
    z = x
    for k in range(t):
        y = (k * x + 2 * z) / (k + 2)
        x, z = y - f.gradient(y) / L, z - (k + 1) / (2 * L) * f.gradient(y)
    assert 1 <= bound("nesterov", L=L, t=t) / worst(problem, f(x) - f(best)) <= 6.01


@pytest.mark.parametrize(("L", "gamma", "t"), [(1, 1, 1), (2, 0.25, 2), (0.5, 2, 4)])
def test_proximal_gradient(L, gamma, t):
    problem = PEP()
    f, h = problem.declare_function(SmoothConvexFunction, L=L), problem.declare_function(ConvexFunction)
    total = f + h
    best, x = total.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    for _ in range(t):
        x, _, _ = proximal_step(x - gamma * f.gradient(x), h, gamma)
    assert 1 <= bound("proximal_gradient", gamma=gamma, t=t) / worst(problem, total(x) - total(best)) <= 2.01


@pytest.mark.parametrize(("mu", "L", "t0", "sigma"), [(0.5, 1, 4, 1), (0.1, 1, 20, 0.1), (1, 2, 9, 3)])
def test_strongly_convex_sgd(mu, L, t0, sigma):
    problem, f, best, x = started(SmoothStronglyConvexFunction, mu=mu, L=L)
    points = [x]
    for t in (1, 2):
        points = noisy_steps(problem, f, points, 2 / (mu * (t + t0)), sigma)
    error = worst(problem, mean([(x - best) ** 2 for x in points]))
    assert 0 < error <= bound("sgd_strongly_convex", mu=mu, t0=t0, sigma=sigma, t=3)


@pytest.mark.parametrize(("L", "c", "sigma"), [(1, 1, 0.5), (2, 0.5, 1), (0.5, 1, 2)])
def test_nonconvex_sgd(L, c, sigma):
    problem = PEP()
    f = problem.declare_function(SmoothFunction, L=L)
    x = problem.set_initial_point()
    layers = [[x]]
    for _ in range(2):
        layers.append(noisy_steps(problem, f, layers[-1], c / 2**0.5, sigma))
    for point in (*layers[1], *layers[2]):
        problem.add_constraint(f(x) - f(point) <= 1)
    least = worst(problem, *(mean([f.gradient(point) ** 2 for point in layer]) for layer in layers[:2]))
    assert 0 < least <= bound("sgd_nonconvex", L=L, c=c, sigma=sigma, T=2)
