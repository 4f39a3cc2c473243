"""The engine against the literal implementation, on the same draws."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from support import FORTY, small

from triply.simulations import Draw, Literal, Planner, run_plans, simulate
from triply.simulations.engine import loop as engine
from triply.simulations.engine.draws import draw_pages
from triply.simulations.engine.state import Tables


def weights_by_root_finding(norms_sq, p, Cq, dual):
    m = len(norms_sq)
    if p == math.inf or not norms_sq.any():
        return np.full(m, m ** (-1 / p))
    shape = (np.maximum(norms_sq, 0) / norms_sq.max()) ** (1 / (p - 1) if dual else 1 / (p + 1))

    def excess(scale):
        return (np.maximum(1 / Cq, scale * shape) ** p).sum() - 1

    return np.maximum(1 / Cq, shape * (brentq(excess, 0, 1.01, xtol=1e-300, rtol=1e-15) if excess(0) < 0 else 0))


def literal_records(plan, trajectory):
    design, objective, algorithm = plan.problem.design, plan.problem.objective, plan.algorithm
    x, y, nu, slope = design.x, design.y, objective.nu, objective.loss.slope

    def products(draw):
        feature = np.sqrt(2) * np.cos(x @ draw.feature[:-1] + draw.feature[-1])
        return feature[draw.point] * feature

    model = Literal(
        design.gram,
        products,
        lambda u, i: slope(u, y[i]),
        lambda t: algorithm.steps(np.array([float(t)]))[0],
        nu,
        lambda history: weights_by_root_finding(history.norms_sq, objective.p, algorithm.Cq, algorithm.rule == "dual"),
        algorithm.rule,
    )
    pages = draw_pages(Tables.of(design, np.float64), 0, [trajectory])
    draws = (Draw(*draw) for page in pages for draw in zip(*(part[0] for part in page), strict=True))
    best, history, records = plan.problem.optimum, model.start(), []
    for t, draw in zip(range(1, plan.t[-1] + 1), draws, strict=False):
        if t in plan.t:
            i, r, _ = draw
            H, error, d = history.h.sum(axis=0), history.h - best.values, history.weights[r]
            eta, section = model.gamma(t) * d, np.eye(len(x))[i]
            g = slope(history.F[i], y[i]) * section + nu * history.coefficients[r] / d if d else section
            norms_sq = (history.coefficients * history.h).sum(axis=1)
            records.append(
                {
                    "e": ((history.coefficients - np.outer(best.weights, best.coefficients)) * error).sum(),
                    "gap": objective.value(H, y, norms_sq) - best.objective,
                    "feature_gap": ((history.F - H) ** 2).mean(),
                    "weights": history.weights,
                    "gamma": model.gamma(t),
                    "c": history.c(r),
                    "a_squares": (history.a**2).sum(),
                    "term_M": eta**2 * g @ design.gram[r] @ g,
                    "term_N": eta * (slope(H, y) / len(x) - slope(H, y) * section) @ error[r],
                    "term_R": eta * (slope(H[i], y[i]) - slope(history.F[i], y[i])) * error[r, i],
                }
            )
        history = history.step(draw)
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def assert_follows_literal(experiment, **own):
    plan = Planner(**own).plan(experiment.updated({"precision": "double", "seeds": 2}))
    (run,), expected = run_plans([plan]), literal_records(plan, 1)
    np.testing.assert_allclose(run.paths["e"][1], expected["e"], rtol=1e-9)
    for name in run.paths.keys() - {"e_attractor"}:
        scale = np.abs(expected[name]).max()
        np.testing.assert_allclose(run.paths[name][1], expected[name], rtol=1e-9, atol=1e-12 * scale, err_msg=name)
    return run


@pytest.mark.parametrize("kernel", [("gaussian", 1.5), ("laplacian", 1.5), ("matern", 1.5), ("matern", 2.5)])
@pytest.mark.parametrize("loss", ["logcosh", "logistic", "huber", "squared"])
def test_every_loss_and_kernel_over_3000_steps(loss, kernel):
    assert_follows_literal(small(kind=kernel[0], loss=loss, delta=0.3, steps=3000, **{"kernels.smoothness": kernel[1]}))


CASES = {
    "one kernel": {"bandwidths": [1]},
    "p = inf": {"p": math.inf},
    "p near 1": {"p": 1.1},
    "large p": {"p": 300},
    "binding floors": {"bandwidths": [0.2, 1, 3, 9], "Cq": 2.1},
    "every weight on the floor": {"bandwidths": [0.2, 1, 3, 9], "Cq": 2},
    "twenty kernels": {"bandwidths": np.geomspace(0.3, 5, 20).tolist(), "Cq": 5},
    "forty kernels": {"bandwidths": FORTY, "Cq": 7},
    "forty kernels, nearly all on the floor": {"bandwidths": FORTY, "Cq": 6.33},
    "forty kernels, p = inf": {"bandwidths": FORTY, "p": math.inf},
    "twenty kernels, dual": {"bandwidths": np.geomspace(0.3, 5, 20).tolist(), "rule": "dual", "nu": 2},
    "tiny steps from the start": {"offset": 1e5},
    "dual": {"rule": "dual", "nu": 2},
    "shrink-all": {"rule": "shrink-all"},
    "shrink factors near 0": {"nu": 50, "theta": 20, "offset": 999},
}


@pytest.mark.parametrize("case", CASES)
def test_corner_over_3000_steps(case):
    assert_follows_literal(small(steps=3000, **CASES[case]))


@pytest.mark.parametrize("rule", ["block", "shrink-all"])
@pytest.mark.parametrize("c", [1, 2, 2.5, 7, 23])
def test_offset_0_and_a_step_with_gamma_nu_exactly_1(c, rule):
    assert_follows_literal(small(offset=0, nu=4, theta=c / 4, steps=100, rule=rule))


@pytest.mark.parametrize("c", [7, 7 + 1e-7, 23.5])
def test_offset_0_with_running_totals(c):
    assert_follows_literal(small(offset=0, nu=4, theta=c / 4, steps=300, **CASES["forty kernels"]))


def test_mixed_families_and_column_views():
    kernels = [{"kind": "laplacian", "bandwidth": 2, "columns": ["x1"]}, {"kind": "matern", "bandwidth": 1}]
    assert_follows_literal(small(kernels=kernels, steps=1500))


def test_a_users_schedule():
    assert_follows_literal(small(steps=1500), schedule=lambda t: 0.5 / np.sqrt(t))


@pytest.fixture
def methods(monkeypatch):
    """The ways in which blocks of more than one step were taken: (solver, whether the window was all the points)."""
    used = set()

    def spy(name, solve):
        def spied(tables, block, *rest):
            if block.slot.shape[1] > 1:
                used.add((name, block.everywhere))
            return solve(tables, block, *rest)

        return spied

    for name in ("march", "sweep"):
        monkeypatch.setattr(engine, name, spy(name, getattr(engine, name)))
    return used


@pytest.mark.parametrize(("points", "everywhere"), [(12, True), (140, False)])
def test_the_long_cases_reach_both_solvers_and_the_floor(points, everywhere, methods):
    run = assert_follows_literal(small(steps=3000, points=points, **CASES["binding floors"]))
    assert methods == {("march", everywhere), ("sweep", everywhere)}
    assert run.paths["weights"][:, -1].min() == 1 / 2.1


@pytest.mark.parametrize("case", CASES)
def test_corner_in_a_window_of_drawn_points(case, methods, monkeypatch):
    monkeypatch.setattr(engine, "_sees_everywhere", lambda tables: False)
    assert_follows_literal(small(steps=1200, **CASES[case]))
    assert methods and not any(everywhere for _, everywhere in methods)


def test_long_blocks_of_a_large_problem():
    assert_follows_literal(small(steps=200, points=450, **CASES["forty kernels"]))


@pytest.mark.parametrize("case", ["binding floors", "forty kernels", "dual"])
def test_held_out_points_fare_alike_in_either_window(case, monkeypatch, methods):
    experiment = small(steps=1500, points=40, holdout=0.25, precision="double", **CASES[case])
    everywhere = simulate(experiment, workers=1)
    monkeypatch.setattr(engine, "_sees_everywhere", lambda tables: False)
    drawn = simulate(experiment, workers=1)
    assert {everywhere for _, everywhere in methods} == {True, False}
    for name in ("e", "test_error", "feature_gap"):
        np.testing.assert_allclose(everywhere.paths[name], drawn.paths[name], rtol=1e-9)
