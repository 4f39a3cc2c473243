"""The engine against the literal implementation, on the same draws."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from support import FORTY, pages, small

from triply.simulations import Draw, Literal, Planner, run_plans


def weights_by_root_finding(norms_sq, p, Cq, dual):
    m = len(norms_sq)
    if p == math.inf or not norms_sq.any():
        return np.full(m, m ** (-1 / p))
    shape = (np.maximum(norms_sq, 0) / norms_sq.max()) ** (1 / (p - 1) if dual else 1 / (p + 1))

    def excess(scale):
        return (np.maximum(1 / Cq, scale * shape) ** p).sum() - 1

    return np.maximum(1 / Cq, shape * (brentq(excess, 0, 1.01, xtol=1e-300, rtol=1e-15) if excess(0) < 0 else 0))


def batches(plan, trajectory):
    """Yield each step's draws, one for each point."""
    features, dimensions = plan.algorithm.features, plan.problem.design.x.shape[1]
    for page in pages(plan, [trajectory]):
        for k, kernel in enumerate(page.kernel[0]):
            own = slice(k * features, (k + 1) * features)
            feature = page.frequencies[0, own, :dimensions], page.phases[0, own]
            yield [Draw(int(point), int(kernel), feature) for point in page.points[:, 0, k]]


def literal_records(plan, trajectory):
    design, objective, algorithm = plan.problem.design, plan.problem.objective, plan.algorithm
    x, y, nu, slope = design.x, design.y[: design.n], objective.nu, objective.loss.slope

    held_out = []  # each entry's feature products at those points

    def products(draw):
        frequencies, phases = draw.feature
        features = np.sqrt(2) * np.cos(2 * np.pi * (x @ frequencies.T + phases))
        everywhere = (features[draw.point] * features).mean(axis=1)
        held_out.append(everywhere[design.n :])
        return everywhere[: design.n]

    model = Literal(
        design.gram,
        products,
        lambda u, i: slope(u, y[i]),
        lambda t: algorithm.steps(np.array([float(t)]))[0],
        nu,
        lambda history: weights_by_root_finding(history.norms_sq, objective.p, algorithm.Cq, algorithm.rule.dual),
        algorithm.rule,
    )
    best, history, records = plan.problem.optimum, model.start(), []
    for t, batch in zip(range(1, plan.t[-1] + 1), batches(plan, trajectory), strict=False):
        if t in plan.t:
            i, r, _ = batch[0]
            H, error, d = history.h.sum(axis=0), history.h - best.values, history.weights[r]
            eta, section = model.gamma(t) * d, np.eye(len(y))[i]
            g = slope(history.F[i], y[i]) * section + nu * history.coefficients[r] / d if d else section
            norms_sq = (history.coefficients * history.h).sum(axis=1)
            terms = history.a * history.d * history.g * (history.weights[history.kernel] if model.rule.dual else 1)
            records.append(
                {
                    "e": ((history.coefficients - np.outer(best.weights, best.coefficients)) * error).sum(),
                    "gap": objective.value(H, y, norms_sq) - best.objective,
                    "feature_gap": ((history.F - H) ** 2).mean(),
                    "weights": history.weights,
                    "test_error": ((terms @ np.array(held_out) - design.y[len(y) :]) ** 2).sum()
                    / max(len(x) - len(y), 1),
                    "gamma": model.gamma(t),
                    "c": history.c(r),
                    "a_squares": (history.a**2).sum(),
                    "term_M": eta**2 * g @ design.gram[r] @ g,
                    "term_N": eta * (slope(H, y) / len(y) - slope(H, y) * section) @ error[r],
                    "term_R": eta * (slope(H[i], y[i]) - slope(history.F[i], y[i])) * error[r, i],
                }
            )
        history = history.step(*batch)
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def assert_follows_literal(experiment, **own):
    """Hold the compiled step, and the same source under NumPy, against the literal one."""
    settings = experiment.updated({"precision": "double", "seeds": 2})
    plans = [Planner(**own).plan(settings.updated({"compiled": compiled})) for compiled in (True, False)]
    runs, expected = run_plans(plans), literal_records(plans[0], 1)
    for run in runs:
        np.testing.assert_allclose(run.paths["e"][1], expected["e"], rtol=1e-9)
        for name in run.paths.keys() - {"e_attractor"}:
            scale = np.abs(expected[name]).max()
            np.testing.assert_allclose(run.paths[name][1], expected[name], rtol=1e-9, atol=1e-12 * scale, err_msg=name)
    return runs[0]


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
def test_offset_0_with_many_kernels(c):
    assert_follows_literal(small(offset=0, nu=4, theta=c / 4, steps=300, **CASES["forty kernels"]))


def test_mixed_families_and_column_views():
    kernels = [{"kind": "laplacian", "bandwidth": 2, "columns": ["x1"]}, {"kind": "matern", "bandwidth": 1}]
    assert_follows_literal(small(kernels=kernels, steps=1500))


def test_a_users_schedule():
    assert_follows_literal(small(steps=1500), schedule=lambda t: 0.5 / np.sqrt(t))


def test_the_floor_is_reached():
    run = assert_follows_literal(small(steps=3000, points=140, **CASES["binding floors"]))
    assert run.paths["weights"][:, -1].min() == 1 / 2.1


@pytest.mark.parametrize("case", ["binding floors", "forty kernels", "dual"])
def test_held_out_points(case):
    assert "test_error" in assert_follows_literal(small(steps=1500, points=40, holdout=0.25, **CASES[case])).paths


@pytest.mark.parametrize(("points", "dimensions"), [(1100, 11), (33, 1), (20, 3), (17, 10), (70, 300)])
def test_inputs_of_any_width(points, dimensions, tmp_path):
    np.savetxt(tmp_path / "d.csv", np.random.default_rng(0).normal(size=(points, dimensions + 1)), delimiter=",")
    widths = np.sqrt(dimensions) * np.array([0.5, 2])
    assert_follows_literal(small(widths, data={"file": tmp_path / "d.csv"}, steps=150, limit=False))


@pytest.mark.parametrize(("batch", "features"), [(3, 1), (1, 4), (20, 3), (2, 17)])
@pytest.mark.parametrize("case", ["binding floors", "dual", "shrink-all"])
def test_batches_and_several_features(case, batch, features):
    assert_follows_literal(small(steps=400, batch=batch, features=features, **CASES[case]))


def test_several_features_of_mixed_families():
    kernels = [{"kind": "laplacian", "bandwidth": 2}, {"kind": "matern", "bandwidth": 1}, {"bandwidth": 1}]
    assert_follows_literal(small(kernels=kernels, steps=400, batch=2, features=3))
