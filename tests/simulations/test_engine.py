"""The engine's statistics, reproducibility and behaviour at the edges."""

import tracemalloc

import numpy as np
import pytest
from support import FORTY, RIPPLE64, pages, same_paths, small, strict_json

from triply.simulations import GAUSSIAN, Family, InputError, Kernel, Loss, Planner, load_experiment, simulate
from triply.simulations.model.kernels import FAMILIES


def test_reference_values():
    run = simulate(RIPPLE64)
    assert run.optimum.objective == pytest.approx(0.0275488611, abs=1e-8)
    assert run.optimum.norm_sq == pytest.approx(0.0944811247, abs=1e-8)
    assert run.optimum.weights == pytest.approx([0.520357, 0.651369, 0.532151, 0.147522], abs=1e-6)
    assert run.e[0] == pytest.approx(run.optimum.norm_sq, rel=1e-12)
    for t, mean, stderr in ((100, 7.506, 0.043), (1000, 0.1762, 0.0014), (10000, 0.007158, 0.000037)):
        k = run.t.tolist().index(t)
        assert abs(run.e[k] - mean) < 4 * np.hypot(stderr, run.stderr[k])


def exact_error(plan):
    """With one kernel and squared loss, the second moments of z = (α, f, 1) follow a linear recursion."""
    design, nu = plan.problem.design, plan.problem.objective.nu
    (K,), (kernel,), x, n = design.gram, design.kernels, design.x, design.n
    reads = np.hstack([np.zeros((n, n)), np.eye(n), -design.y[:, None]])  # row i gives the residual at point i
    means = np.hstack([np.eye(n), K, np.zeros((n, 1))])  # and the mean direction of the step
    squares = means[:, :, None] * means[:, None]
    for i in range(n):
        squares[i, n:-1, n:-1] = K + kernel.gram(2 * x[i] - x, x) / 2
    error = np.hstack([np.eye(n), np.zeros((n, n)), -plan.problem.optimum.coefficients[:, None]])
    Z, out = np.diag([0.0] * (2 * n) + [1]), []
    for t in range(1, plan.t[-1] + 1):
        out.append(np.vdot(K, error @ Z @ error.T))
        gamma = plan.algorithm.theta / (t + plan.algorithm.offset)
        S = np.diag([1 - gamma * nu] * (2 * n) + [1])
        cross = S @ Z @ reads.T @ means / n
        Z = S @ Z @ S - gamma * (cross + cross.T) + gamma**2 * np.tensordot(np.vecdot(reads @ Z, reads), squares, 1) / n
    return np.array(out)[plan.t - 1]


def test_exact_second_moments_and_interval_coverage():
    groups, size = 200, 64
    experiment = small([1], loss="squared", theta=4, offset=8, steps=300, seeds=groups * size)
    exact, run = exact_error(Planner().plan(experiment)), simulate(experiment)
    assert (np.abs(run.e - exact)[1:] < 4 * run.stderr[1:]).all()
    last = run.paths["e"][:, -1].reshape(groups, size)
    covered = np.abs(last.mean(axis=1) - exact[-1]) < 1.96 * last.std(axis=1, ddof=1) / np.sqrt(size)
    assert abs(covered.mean() - 0.95) < 3 * np.sqrt(0.95 * 0.05 / groups)


@pytest.mark.parametrize(
    "changes",
    [{}, {"precision": "double"}, {"rule": "dual"}, {"bandwidths": np.geomspace(0.3, 5, 20).tolist(), "Cq": 5}]
    + [{"bandwidths": [0.2, 1, 3, 9], "Cq": 2.1, "points": 77, "holdout": 0.2}, {"loss": "logistic", "points": 90}]
    + [{"points": 400, "holdout": 0.1}, {"bandwidths": FORTY, "Cq": 7}, {"bandwidths": FORTY, "Cq": 7, "points": 450}]
    + [{"batch": 3, "features": 2}, {"compiled": False}, {"compiled": False, "loss": "logistic", "rule": "dual"}],
    ids=["single", "double", "dual", "twenty", "floors", "logistic", "many points", "forty", "large"]
    + ["batch", "uncompiled", "uncompiled dual"],
)
def test_a_trajectory_depends_on_its_seed_and_number_alone(changes):
    experiment = small(**{"seeds": 37, "steps": 2000} | changes)
    whole = simulate(experiment, workers=1)
    assert same_paths(whole, simulate(experiment, workers=2))
    for seeds, steps in ((1, 2000), (10, 1000), (3, 1234)):
        part = simulate(experiment.updated({"seeds": seeds, "steps": steps}))
        common = np.isin(part.t, whole.t)
        for name, values in part.paths.items():
            assert np.array_equal(values[:, common], whole.paths[name][:seeds, : common.sum()]), name
    assert len(set(whole.paths["e"][:, -1])) == 37
    assert not set(whole.paths["e"][:, -1]) & set(simulate(experiment.updated({"run.seed": 1})).paths["e"][:, -1])


def test_single_precision_matches_double():
    single, double = (simulate(small(steps=100_000, seeds=2, precision=p)) for p in ("single", "double"))
    np.testing.assert_allclose(single.paths["e"], double.paths["e"], rtol=1e-3)


@pytest.mark.parametrize(
    "changes",
    [{"bandwidths": FORTY, "Cq": Cq} for Cq in (6.4, 8)]
    + [{"bandwidths": FORTY, "offset": 0, "theta": 14 + 2e-6}]
    + [{}, {"points": 300}, {"points": 20, "nu": 20, "theta": 0.4, "offset": 2, "Cq": 100}],
    ids=["floored", "forty", "shrink near 0", "few points", "many points", "large nu"],
)
def test_single_precision_gives_the_same_estimate(changes):
    experiment = small(steps=10_000, seeds=32, **changes)
    single, double = (simulate(experiment.updated({"precision": p})) for p in ("single", "double"))
    np.testing.assert_allclose(single.e, double.e, rtol=1e-3)


def test_inputs_far_wider_than_the_bandwidth_get_double_precision():
    assert [Planner().plan(small([width])).experiment["precision"] for width in (1, 1e-6)] == ["single", "double"]


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        simulate(small(steps=steps, seeds=16), workers=1)
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    assert peak(2500) * 1.1 > peak(25_000)


def feature_errors(kernel, count=40):
    """Return how many standard errors the mean feature product is from the kernel, for each pair of points."""
    plan = Planner(kernels=[kernel]).plan(small(points=6))
    design, page = plan.problem.design, next(pages(plan, range(count)))
    features = np.sqrt(2) * np.cos(
        2 * np.pi * (page.frequencies.reshape(-1, 2) @ design.x.T + page.phases.reshape(-1, 1))
    )
    products = features[:, :, None] * features[:, None]
    return np.abs(products.mean(axis=0) - design.gram[0]) / (products.std(axis=0) / np.sqrt(len(products)))


@pytest.mark.parametrize("name", FAMILIES)
def test_features_are_unbiased_and_a_factor_2_would_show(name):
    family = FAMILIES[name]
    assert feature_errors(Kernel(family, 1.7)).max() < 4
    assert feature_errors(Kernel(family, 1.7, (1,))).max() < 4
    for factor in (2, 0.5):
        planted = Family(name, family.gram, lambda rng, shape, f=factor: f * family.frequencies(rng, shape))
        assert feature_errors(Kernel(planted, 1.7)).max() > 10


def test_kernels_are_those_of_scikit_learn():
    from sklearn.gaussian_process.kernels import RBF, Matern
    from sklearn.metrics.pairwise import laplacian_kernel

    x = np.random.default_rng(0).normal(size=(9, 12))
    expected = [RBF(3)(x), laplacian_kernel(x, gamma=1 / 3), Matern(3, nu=1.5)(x), Matern(3, nu=2.5)(x)]
    for family, gram in zip(FAMILIES.values(), expected, strict=True):
        np.testing.assert_allclose(Kernel(family, 3).gram(x, x), gram, rtol=1e-12)


def test_a_users_loss_and_kernel_run_in_threads():
    loss = Loss(
        "pseudo-huber",
        value=lambda u, y: np.hypot(1, u - y),
        slope=lambda u, y: (u - y) / np.hypot(1, u - y),
        curvature=lambda u, y: np.hypot(1, u - y) ** -3,
        M=1,
        L=1,
    )
    sinc = Family(
        "sinc",
        gram=lambda a, b: np.sinc((a[:, None] - b) / np.pi).prod(axis=2),
        frequencies=lambda rng, shape: rng.uniform(-1, 1, shape),
    )
    run = simulate(small(steps=10_000, seeds=64), loss=loss, kernels=[Kernel(sinc, 0.5), Kernel(GAUSSIAN)], workers=2)
    assert run.t[-1] * run.e[-1] == pytest.approx(run.limit.constant, abs=4 * run.t[-1] * run.stderr[-1])


def test_a_bad_schedule_is_refused():
    with pytest.raises(InputError, match="t = 6"):
        simulate(small(), schedule=lambda t: 5 - t)


def test_300_kernels():
    run = simulate(small(np.geomspace(0.5, 2, 300).tolist(), Cq=40, steps=2000, seeds=2))
    weights = run.paths["weights"][:, -1]
    assert (weights**2).sum(axis=1) == pytest.approx(1)
    assert weights[:, 256:].max() > 1 / 40


def test_t_of_50000_where_its_square_passes_int32():
    run = simulate(small(steps=50_000, seeds=16))
    assert run.t[-1] * run.e[-1] == pytest.approx(run.limit.constant, abs=4 * run.t[-1] * run.stderr[-1])


def test_an_overflow_is_counted_and_never_dropped(triply):
    run = simulate(small(loss="squared", theta=1e5, offset=0, nu=1e-3, steps=1000))
    assert run.overflowed == 4 and np.isnan(run.e[-1]) and run.fit is None
    assert "4 of 4 trajectories overflowed" in run.notes[0]
    with open("diverges.toml", "w") as file:
        file.write(run.experiment.to_toml())
    assert strict_json(triply("simulate", "diverges.toml", "--json", "--plot", "diverges.png").out)["e"][-1] is None


def test_an_overflow_exceeds_a_users_bound(triply, tmp_path):
    (tmp_path / "e.toml").write_text(small(theta=1e100, offset=0, steps=20).to_toml())
    assert "first exceeded" in triply("simulate", "e.toml", "--bound", "1e300").out


def test_a_huge_overshoot_gets_double_precision_and_recovers():
    run = simulate(small([1], theta=400, offset=0, steps=3000))
    assert run.e.max() > 1e100 and not run.overflowed and run.e[-1] < run.e[0] * 100


def test_no_slope_is_invented(tmp_path):
    assert simulate(small(steps=10)).fit is None
    (tmp_path / "zero.csv").write_text("x,y\n1,0\n1,1\n")
    zero = simulate(load_experiment({"data": {"file": tmp_path / "zero.csv"}}, {"steps": 200, "seeds": 2}))
    assert zero.optimum.norm_sq == 0 and zero.fit is None and zero.limit is None


@pytest.mark.parametrize(
    "changes", [{"bandwidths": [0.2, 1, 3, 9], "Cq": 2, "theta": 32}, {"rule": "shrink-all"}], ids=str
)
def test_a_plateau_is_not_a_rate(changes):
    run = simulate(small(steps=30_000, seeds=8, **changes))
    assert run.fit is None and run.limit is None
    assert run.estimate("e_attractor")[0][-1] < run.e[-1] / 2


@pytest.mark.parametrize(("name", "error"), [("ripple", 0.6), ("breast-cancer", 0.06), ("diabetes", 0.7)])
def test_defaults_fit_the_data_and_reach_the_rate(name, error):
    run = simulate(load_experiment(name, {"holdout": 0.2, "seeds": 16}))
    assert run.estimate("test_error")[0][-1] < error  # the targets have variance 1; 37% are malignant
    assert run.fit.interval[0] < 1.15 and run.fit.interval[1] > 0.9
