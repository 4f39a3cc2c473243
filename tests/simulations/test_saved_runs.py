"""Saving, resuming and sweeps."""

import errno
import os
import shutil
import signal
import subprocess
import threading
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, RIPPLE64, ROOT, same_paths, small, wait_for

from triply.cli import terminal
from triply.simulations import InputError, Interrupted, Rule, load_experiment, load_run, simulate
from triply.simulations.runs import runner

LONG = small(seeds=2048, steps=12_000)


@pytest.fixture(scope="module")
def uninterrupted():
    return simulate(LONG)


def test_a_saved_run_opens_whole(tmp_path):
    run = simulate(small(p=float("inf"), holdout=0.3, rule="shrink-all"), out=tmp_path / "run.npz")
    loaded = load_run(tmp_path / "run.npz")
    assert same_paths(loaded, run) and loaded.as_dict() == run.as_dict() and loaded.experiment == run.experiment
    assert len(loaded.identity["data"]) == 64 and loaded.versions["numpy"] == np.__version__


def test_format_version_1_still_opens(triply):
    path = ROOT / "tests" / "data" / "run-v1.npz"
    run = load_run(path)
    assert run.t[-1] == 200 and run.paths["weights"].shape == (4, len(run.t), 2)
    assert run.e == pytest.approx(simulate(run.experiment).e, rel=1e-4)
    assert run.limit.constant > 0 and run.chosen == ("run.precision",)
    assert triply("simulate", path, "--csv", "run.csv", "--plot", "run.svg").code == 0
    assert pd.read_csv("run.csv").e.tolist() == pytest.approx(run.e.tolist())


def test_a_run_of_version_1_can_be_extended_and_keeps_its_record_of_versions(tmp_path, monkeypatch):
    out = shutil.copy(ROOT / "tests" / "data" / "run-v1.npz", tmp_path / "run.npz")
    old = load_run(out)
    for seeds, numpy in ((6, "9.1"), (7, "9.2")):
        monkeypatch.setattr(runner, "library_versions", lambda numpy=numpy: old.versions | {"numpy": numpy})
        simulate(old.experiment.updated({"seeds": seeds}), out=out)
    new = load_run(out)
    assert new.versions == old.versions and np.array_equal(new.paths["e"][:4], old.paths["e"])
    assert [(part["trajectories"], part["versions"]["numpy"]) for part in new.extensions] == [
        ([4, 5], "9.1"),
        ([6], "9.2"),
    ]


def test_resuming_keeps_what_any_like_run_in_the_file_holds(tmp_path):
    whole = simulate(small(seeds=5))
    parts = [
        replace(whole, trajectories=whole.trajectories[rows], paths={k: v[rows] for k, v in whole.paths.items()})
        for rows in (slice(1, 3), slice(3, 5))
    ]
    runner.save_runs(parts, tmp_path / "run.npz")
    simulate(small(seeds=1), out=tmp_path / "run.npz")
    assert same_paths(load_run(tmp_path / "run.npz"), whole)


def test_format_version_2_still_opens():
    run = load_run(ROOT / "tests" / "data" / "run-v2.npz")
    assert run.noise_gain > 0 and run.extensions == []
    assert run.e == pytest.approx(simulate(run.experiment).e, rel=1e-4)


def test_format_version_3_still_opens():
    run = load_run(ROOT / "tests" / "data" / "run-v3.npz")
    assert (run.own_rule, run.experiment["batch"], run.experiment["features"]) == ("uneven", 2, 3)
    again = simulate(run.experiment, rule=Rule("uneven", probabilities=[1, 3]))
    assert run.e == pytest.approx(again.e, rel=1e-4)


@pytest.mark.parametrize("name", ["run-v1.npz", "run-v2.npz"])
def test_an_older_run_is_extended_by_the_trajectories_that_it_would_have_had(tmp_path, name):
    out = shutil.copy(ROOT / "tests" / "data" / name, tmp_path / "run.npz")
    old = load_run(out)
    more = old.experiment.updated({"seeds": len(old.trajectories) + 3})
    new = simulate(more, out=out)
    assert new.paths.keys() == old.paths.keys()
    for key, values in old.paths.items():
        assert np.array_equal(new.paths[key][: len(values)], values)
    np.testing.assert_allclose(new.paths["e"], simulate(more).paths["e"], rtol=1e-3)


def test_a_damaged_compressed_file_is_named(tmp_path):
    np.savez_compressed(tmp_path / "whole.npz", **np.load(ROOT / "tests" / "data" / "run-v1.npz"))
    whole, refused = (tmp_path / "whole.npz").read_bytes(), 0
    for place in range(0, len(whole), 61):
        (tmp_path / "damaged.npz").write_bytes(whole[:place] + b"\xff" * 9 + whole[place + 9 :])
        try:
            assert same_paths(load_run(tmp_path / "damaged.npz"), load_run(tmp_path / "whole.npz"))
        except InputError:
            refused += 1
    assert refused > len(whole) / 61 / 2


def test_two_runs_cannot_share_a_file(tmp_path):
    out, second = tmp_path / "run.npz", []

    def schedule(t):
        if not second:
            second.append(
                subprocess.run([*COMMAND, "simulate", RIPPLE64, "--out", out], capture_output=True, text=True)
            )
        return 1 / t

    first = simulate(small(), schedule=schedule, out=out, workers=1)
    assert second[0].returncode == 2 and "another run is writing" in second[0].stderr
    assert same_paths(load_run(out), first) and list(tmp_path.iterdir()) == [out]


def test_more_seeds_run_only_what_is_missing_and_fewer_lose_nothing(tmp_path, monkeypatch):
    out, asked, real = tmp_path / "run.npz", [], runner.run_locally
    simulate(small(seeds=3), out=out)
    monkeypatch.setattr(
        runner, "run_locally", lambda job, todo, *a, **k: asked.append(todo) or real(job, todo, *a, **k)
    )
    more, fewer = simulate(small(seeds=7), out=out), simulate(small(seeds=2), out=out)
    assert asked == [(3, 4, 5, 6)]
    assert len(fewer.trajectories) == 2 and same_paths(load_run(out), more)
    assert same_paths(more, simulate(small(seeds=7)))


@pytest.mark.parametrize(
    "changes",
    [
        {"nu": 0.6},
        {"theta": 16 + 1e-9},
        {"kernels.1.bandwidth": 0.7 + 1e-12},
        {"theta": 17},
        {"offset": 3},
        {"steps": 300},
        {"run.seed": 1},
        {"loss": "huber"},
        {"p": 3},
        {"Cq": 9},
    ]
    + [{"kernels.1.bandwidth": 0.71}, {"kind": "matern"}, {"precision": "double"}, {"rule": "dual"}, {"holdout": 0.2}]
    + [{"batch": 2}, {"features": 2}],
    ids=str,
)
def test_other_settings_are_never_mixed_in_or_overwritten_unasked(tmp_path, changes):
    out = tmp_path / "run.npz"
    simulate(small(), out=out)
    before = out.read_bytes()
    with pytest.raises(InputError, match="other settings"):
        simulate(small(**changes), out=out)
    assert out.read_bytes() == before
    assert same_paths(simulate(small(**changes), out=out, overwrite=True), load_run(out))


def test_a_schedule_that_differs_between_checkpoints_reuses_nothing(tmp_path):
    simulate(small(), schedule=lambda t: 1 / t, out=tmp_path / "run.npz")
    with pytest.raises(InputError, match="other settings"):
        simulate(small(), schedule=lambda t: (t != 111) / t, out=tmp_path / "run.npz")


def test_a_changed_data_file_reuses_nothing(tmp_path):
    data = tmp_path / "d.csv"
    experiment = load_experiment({"data": {"file": data}}, {"steps": 10, "seeds": 2})
    data.write_text("x,y\n1,1\n2,3\n4,2\n")
    simulate(experiment, out=tmp_path / "run.npz")
    data.write_text("x,y\n1,1\n2,3\n4,2.001\n")
    with pytest.raises(InputError, match="data"):
        simulate(experiment, out=tmp_path / "run.npz")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["SIGKILL", "Ctrl-C"])
def test_a_killed_run_resumes_to_the_same_result(tmp_path, uninterrupted, how):
    (tmp_path / "e.toml").write_text(LONG.to_toml())
    out = tmp_path / "run.npz"
    command = [*COMMAND, "simulate", tmp_path / "e.toml", "--out", out, "--workers", "2"]
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
    with subprocess.Popen(
        command, start_new_session=True, stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        wait_for(out.exists)
        os.killpg(process.pid, how)
        assert process.stderr.read().count("\n") == (how == signal.SIGINT)
    part = load_run(out)
    assert 0 < len(part.trajectories) < 2048 and "are finished" in part.notes[0]
    assert same_paths(simulate(LONG, out=out), uninterrupted)


def interrupt_at(share):
    def progress(done):
        if done >= share:
            raise KeyboardInterrupt

    return progress


def test_an_interrupted_call_keeps_its_trajectories_and_leaves_no_thread(tmp_path, uninterrupted):
    before = threading.active_count()
    with pytest.raises(Interrupted) as caught:
        simulate(LONG, progress=interrupt_at(0.2))
    assert threading.active_count() == before and 0 < caught.value.finished < 2048
    caught.value.save(tmp_path / "run.npz")
    assert same_paths(simulate(LONG, out=tmp_path / "run.npz"), uninterrupted)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_run_that_would_never_end_can_be_interrupted(compiled):
    with pytest.raises(Interrupted, match="0 of 4 trajectories"):
        simulate(small(steps=10**12, compiled=compiled), progress=interrupt_at(1e-300))


@pytest.mark.parametrize(
    ("options", "saved", "advice"),
    [
        ([], "results/e.npz", "same command with --out results/e.npz."),
        (["--out", "a.npz"], "a.npz", "same command."),
        (["--out", "a.npz", "--overwrite"], "a.npz", "same command without --overwrite."),
    ],
)
def test_ctrl_c_saves_and_says_how_to_resume(triply, tmp_path, monkeypatch, options, saved, advice):
    (tmp_path / "e.toml").write_text(LONG.to_toml())
    monkeypatch.setattr(terminal, "progress", lambda title: nullcontext(interrupt_at(0.1)))
    code, out, err = triply("simulate", "e.toml", *options)
    assert (code, out, err.count("\n")) == (130, "", 1) and err.endswith(f"{advice}\n")
    assert f"{len(load_run(saved).trajectories)} of 2048" in err


def test_a_truncated_file_or_a_newer_format_is_named_and_kept(tmp_path):
    out = tmp_path / "run.npz"
    simulate(small(), out=out)
    np.savez(tmp_path / "newer.npz", **dict(np.load(out)) | {"format_version": 99})
    np.savez(tmp_path / "pickled.npz", format_version=1, meta=np.array([{}], object))
    out.write_bytes(out.read_bytes()[:2000])
    for name, cause in (("run", "truncated"), ("newer", "version 99"), ("pickled", "not a saved run")):
        with pytest.raises(InputError, match=cause):
            simulate(small(), out=tmp_path / f"{name}.npz")
    assert out.stat().st_size == 2000


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    simulate(small(), out=tmp_path / "run.npz")
    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(InputError, match="No space left"):
        simulate(small(seeds=8), out=tmp_path / "run.npz")
    assert len(load_run(tmp_path / "run.npz").trajectories) == 4 and len(list(tmp_path.iterdir())) == 1


def test_an_unwritable_folder_is_refused_before_any_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(runner, "Planner", None)
    with pytest.raises(InputError, match="cannot write"):
        simulate(small(), out=tmp_path / "file" / "run.npz")


def test_a_sweep_equals_its_separate_runs_in_any_order(tmp_path):
    values = {"theta": [3, 900, 16], "rule": ["block", "dual"], "m": [1, 3], "p": [1.5, 2]}
    base = small(steps=700, Cq=None, offset=None, nu=2)
    forward = simulate(base.updated({"sweep": values}), out=tmp_path / "sweep.npz")
    backward = simulate(base.updated({"sweep": {key: v[::-1] for key, v in values.items()}}))
    assert len(forward) == 24
    for one, other, loaded in zip(forward, backward.runs[::-1], load_run(tmp_path / "sweep.npz"), strict=True):
        assert one.point == other.point and same_paths(one, other) and same_paths(one, loaded)
    assert all(same_paths(run, simulate(run.experiment)) for run in forward.runs[::5])


@pytest.mark.parametrize("points", [12, 200])
def test_swept_values_that_share_their_features_equal_their_separate_runs(points):
    runs = simulate(small(steps=1500, points=points, sweep={"theta": [4, 16, 64]}))
    assert all(same_paths(run, simulate(run.experiment)) for run in runs)


def test_a_sweep_gives_one_tidy_table_and_one_plot(triply, tmp_path):
    (tmp_path / "s.toml").write_text(small().to_toml() + "[sweep]\nalgorithm.theta = [8, 16]\nnu = [0.5, 1]\n")
    assert triply("simulate", "s.toml").code == 0
    table = pd.read_csv("results/s-sweep.csv")
    assert list(table)[:5] == ["theta", "nu", "t", "e", "stderr"] and not table.duplicated(["theta", "nu", "t"]).any()
    assert table.groupby(["theta", "nu"]).ngroups == 4 and (tmp_path / "results" / "s-sweep.png").exists()


def test_a_users_text_stays_text_in_a_table_and_a_plot(triply, tmp_path):
    (tmp_path / "$x^$.csv").write_text("x,=1+1,$\\bad$\n1,2,3\n2,1,5\n3,7,4\n")
    (tmp_path / "s.toml").write_text("[data]\nfile = '$x^$.csv'\n[run]\nsteps = 10\n")
    assert triply("simulate", "s.toml", "--plot", "one.png").code == 0
    assert triply("simulate", "s.toml", "--set", "sweep.target=['=1+1', '$\\bad$']", "--csv", "t.csv").code == 0
    assert pd.read_csv("t.csv").target[0] == "'=1+1"


def test_progress_is_reported_while_workers_run():
    shares = []
    simulate(small(steps=3_000_000), workers=2, progress=shares.append)
    assert shares == sorted(shares) and any(0 < share < 1 for share in shares)
