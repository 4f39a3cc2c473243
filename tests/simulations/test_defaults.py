"""What a run does when it is told nothing, alone and in a sweep."""

import numpy as np
import pandas as pd
import pytest
from support import TABLES, same_paths, small

from triply.figures import draw
from triply.simulations import InputError, Planner, Sweep, load_experiment, simulate


def test_the_gain_is_its_formula():
    problem = Planner().plan(load_experiment("breast-cancer", {"points": 50})).problem
    d, gram = problem.optimum.weights, problem.design.gram / 50
    solved = np.linalg.solve(np.tensordot(d, gram, 1) / 4 + 0.01 * np.eye(50), np.tensordot(d**2, gram, 1))
    assert problem.noise_gain == pytest.approx(np.trace(solved) / 16)


@pytest.mark.parametrize("loss", ["logcosh", "huber", "squared"])
@pytest.mark.parametrize("data", [TABLES / "line.csv", TABLES / "regression.csv", "diabetes"], ids=str)
def test_the_error_does_not_rise(data, loss):
    run = simulate(load_experiment(data, {"loss": loss, "steps": 8000, "seeds": 32, "limit": False}))
    assert run.e.max() < 1.1 * run.e[0] and run.e[-1] < 0.9 * run.e[0]
    assert run.fit is None and "still in its transient" in " ".join(run.notes)


def test_the_steps_follow_the_offset():
    plan = Planner().plan(load_experiment("diabetes"))
    assert plan.experiment["steps"] == pytest.approx(40 * plan.experiment["offset"], rel=0.01)
    assert [Planner().plan(small(steps=None, offset=offset)).t[-1] for offset in (1, 1e9)] == [100_000, 5_000_000]


def test_naming_the_default_loss_changes_nothing():
    short = {"steps": 50, "seeds": 2}
    plain, named = (simulate(load_experiment(TABLES / "regression.csv", short | s)) for s in ({}, {"loss": "logcosh"}))
    assert same_paths(plain, named) and plain.experiment == named.experiment


@pytest.mark.parametrize(
    "sweep",
    [{"nu": [0.1, 0.001]}, {"data.points": [20, 40]}, {"loss": ["logistic", "squared"]}, {"target": ["y", "a"]}],
    ids=str,
)
def test_each_point_of_a_sweep_is_as_if_run_alone(sweep):
    base = load_experiment(TABLES / "ref.csv", {"steps": 100, "seeds": 2})
    for run in simulate(base.updated({"sweep": sweep})):
        alone = simulate(base.updated(run.point))
        assert same_paths(run, alone) and run.experiment == alone.experiment


def test_a_sweep_says_what_each_point_used(triply, tmp_path):
    sweep = {"nu": [1, 0.5], "data.seed": [0, 1], "run.seed": [2, 3]}
    (tmp_path / "s.toml").write_text(load_experiment("ripple", {"points": 9, "steps": 9, "sweep": sweep}).to_toml())
    shown = triply("simulate", "s.toml", "--csv", "s.csv", "--plot", "s.png").out
    assert "nu = " not in shown and "theta = " not in shown and "data.seed" in shown
    table = pd.read_csv("s.csv")
    assert table.groupby(["nu", "data.seed", "run.seed"]).ngroups == 8
    assert dict(zip(table.nu, table.theta, strict=True)) == {1: 9, 0.5: 18}


def test_a_setting_that_is_given_is_no_longer_swept(tmp_path):
    (tmp_path / "s.toml").write_text(small(sweep={"offset": [1, 2]}).to_toml() + "theta = [3, 4]\n")
    runs = simulate(load_experiment(tmp_path / "s.toml", ["theta=7"]))
    assert [(run.experiment["theta"], run.experiment["offset"]) for run in runs] == [(7, 1), (7, 2)]
    with pytest.raises(InputError, match="set while"):
        load_experiment(tmp_path / "s.toml", ["theta=7", "sweep.theta=[1, 2]"])


def test_swept_files_are_relative_to_the_experiment(tmp_path):
    (tmp_path / "s.toml").write_text('[data]\nfile = "a.csv"\n[sweep]\nfile = ["a.csv", "b.csv"]')
    assert set(load_experiment(tmp_path / "s.toml").files) == {tmp_path / "a.csv", tmp_path / "b.csv"}


def test_runs_that_are_put_together_stay_apart_and_have_true_settings():
    usual, own, other = (simulate(small(), schedule=s) for s in (None, lambda t: t**-0.5, lambda t: 1 / t))
    assert own.as_dict()["settings"]["algorithm"].keys() == {"rule", "Cq", "batch", "features"}
    assert own.constants.theta is None
    for runs in ([usual, own], [own, other], [usual, simulate(small(nu=1))]):
        lines = draw("sweep", Sweep(runs)).axes[0].lines
        assert [len(line.get_xdata()) for line in lines] == [len(usual.t)] * 2
        assert len({line.get_label() for line in lines}) == len(draw("convergence", Sweep(runs)).axes) == 2
    assert [line.get_label() for line in lines] == ["ν = 0.5", "ν = 1"]
