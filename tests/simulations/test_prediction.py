"""F_t at new points, and what its held-out error is compared with."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ROOT, small

from triply.simulations import InputError, Planner, Rule, blend, load_experiment, load_run, named_loss, simulate, step
from triply.simulations.runs import prediction

RNG = np.random.default_rng(5)
X = RNG.normal(3, [1, 20, 0.1], (30, 3))
Y = 100 + 7 * np.sin(X[:, 0]) + RNG.normal(size=30)
QUICK = {"nu": 0.3, "steps": 700, "seeds": 2, "limit": False}
FAMILIES = [{"kind": "gaussian"}, {"kind": "laplacian"}, {"kind": "matern"}, {"kind": "matern", "smoothness": 2.5}]


def run_on_the_first_20(changes=(), **own):
    return simulate(load_experiment((X[:20], Y[:20]), QUICK | {"test": (X[20:], Y[20:])} | dict(changes)), **own)


def agrees(predicted, run):
    """The run's own values are in standard deviations of the training targets."""
    np.testing.assert_allclose(
        (predicted - Y[:20].mean()) / Y[:20].std(), run.fitted, atol=2e-5 * abs(run.fitted).max()
    )


@pytest.mark.parametrize("rule", ["block", "dual", "shrink-all"])
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_it_agrees_with_the_run_at_the_training_and_held_out_points(rule, family, tmp_path):
    kernels = [family, family | {"columns": "x1..x2"}, {"columns": [3]}]
    run = run_on_the_first_20({"rule": rule, "kernels": kernels}, out=tmp_path / "run.npz")
    agrees(run.predict(X), run)
    agrees(load_run(tmp_path / "run.npz").predict(X), run)
    error = ((run.predict(X[20:]) - Y[20:]) ** 2).mean() / Y[:20].var()
    assert error == pytest.approx(run.paths["test_error"][0, -1], rel=1e-4)


@pytest.mark.parametrize(
    "changes", [{"batch": 3, "features": 2}, {"compiled": False}, {"precision": "double"}], ids=str
)
def test_under_other_settings(changes):
    run = run_on_the_first_20(changes)
    agrees(run.predict(X), run)


def test_a_saved_run_asks_for_the_users_own_functions(tmp_path):
    def averaging(tile, draw, gamma):
        step(tile, draw, gamma)
        blend(tile, tile.spares[0], draw, 0.9, 0.1, tile.iterate)

    own = {"rule": Rule("averaged", averaging, spares=1, reports=0), "schedule": lambda t: 1 / (t + 9)}
    run = run_on_the_first_20({"compiled": False, "steps": 60}, out=tmp_path / "run.npz", **own)
    saved = load_run(tmp_path / "run.npz")
    agrees(run.predict(X), run)
    agrees(saved.predict(X, **own), run)
    with pytest.raises(InputError, match="your own schedule or rule"):
        saved.predict(X)
    with pytest.raises(InputError, match="the functions that you gave"):
        saved.predict(X, **own | {"schedule": lambda t: 2 / (t + 9)})


def test_points_are_taken_in_groups_and_memory_does_not_grow_with_the_steps(monkeypatch):
    points = RNG.normal(3, 1, (3000, 3))

    def peak(steps):
        run = run_on_the_first_20({"steps": steps})
        tracemalloc.start()
        values = run.predict(points)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return run, values, size

    (run, values, short), (*_, long) = peak(2000), peak(100_000)
    assert long < 2 * short and long < 3000 * 100_000 / 50
    monkeypatch.setattr(prediction, "GROUP_BYTES", 2**20)
    np.testing.assert_allclose(run.predict(points), values, rtol=1e-6)


def test_columns_are_matched_by_name_and_encoded_as_in_training(tmp_path, caplog):
    frame = pd.DataFrame({"Id": range(30), "a": X[:, 0], "kind": ["Red", "blue", "green"] * 10, "y": Y})
    run = simulate(load_experiment(frame, QUICK))
    expected = run.fitted * Y.std() + Y.mean()
    frame.to_csv(tmp_path / "new.csv", index=False)
    for points in (
        frame[["kind", "a"]],
        frame,
        frame.to_numpy()[:, :3],
        frame.to_numpy()[:, 1:3],
        tmp_path / "new.csv",
    ):
        np.testing.assert_allclose(run.predict(points), expected, rtol=1e-6)
    assert np.isfinite(run.predict(frame.assign(kind="mauve"))).all() and "'mauve'" in caplog.text
    faults = {
        "no column 'kind'": frame[["a"]],
        "row 1, column 'a'": frame.assign(a=np.nan),
        "5 column": np.ones((2, 5)),
    }
    for cause, points in (faults | {"holds numbers": frame.assign(kind=1)}).items():
        with pytest.raises(InputError, match=cause):
            run.predict(points)


def test_with_two_labels_the_sign_is_the_label():
    labels = np.where(X[:, 0] > 3, "yes", "no")
    run = simulate(load_experiment((X, labels), QUICK | {"nu": 0.01, "steps": 20_000}))
    assert ((run.predict(X) > 0) == (labels == "yes")).mean() > 0.9


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_run_says_why_it_cannot_predict(version):
    with pytest.raises(InputError, match="before version 4"):
        load_run(ROOT / "tests" / "data" / f"run-v{version}.npz").predict(np.zeros((1, 2)))


def test_a_run_of_version_4_still_predicts():
    run = load_run(ROOT / "tests" / "data" / "run-v4.npz")
    agrees(run.predict(X), run)
    assert run.kernel_names == ("first", None) and run.baselines["constant"] > 0


def test_running_an_older_run_again_adds_what_it_lacked(tmp_path):
    from triply.simulations.runs.storage import save_runs

    save_runs([replace(simulate(small()), training=None)], tmp_path / "run.npz")
    simulate(small(), out=tmp_path / "run.npz")
    assert load_run(tmp_path / "run.npz").predict([[0, 0]]).shape == (1,)


@pytest.mark.parametrize("loss", ["logistic", "logcosh"])
def test_the_baselines(loss, triply):
    experiment = small(loss=loss, points=60, holdout=0.5)
    run, design = simulate(experiment), Planner().plan(experiment).problem.design
    (train, held), (y, truth) = np.split(design.x, 2), np.split(design.y, 2)
    distances = ((held[:, None] - train) ** 2).sum(axis=2)
    best = sum(d * np.exp(-distances / (2 * w**2)) for d, w in zip(run.optimum.weights, (0.7, 2), strict=True))
    predictions = {"optimum": best @ run.optimum.coefficients, "constant": y.mean()}
    for name, values in predictions.items():
        expected = (np.sign(values) != truth).mean() if named_loss(loss, 1).binary else ((values - truth) ** 2).mean()
        assert run.baselines[name] == pytest.approx(expected)
    assert simulate(small()).baselines is None
    assert (
        "for the best constant"
        in triply("simulate", "ripple", *(f"--set={one}" for one in ("points=20", "holdout=0.3", "steps=9"))).out
    )
