import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import ROOT, small

from triply.figures import FIGURES, draw, gallery, preset, presets, reproduce, save_figures, write_report
from triply.figures.plots import rate
from triply.simulations import InputError, Planner, simulate
from triply.verify import check, constants

RENDERED = ROOT / "figures" / "rendered"


def forget():
    gallery.preset_numbers.cache_clear()
    presets.preset_runs.cache_clear()


@pytest.mark.slow
def test_reproduce_writes_everything_repeatably_and_restyles_without_simulating(tmp_path, monkeypatch):
    first = tmp_path / "first"
    assert reproduce(first, quick=True).audit.as_expected
    report = (first / "paper_checks.md").read_text(encoding="utf-8")
    for name in FIGURES:
        assert f"]({name}.png)" in report
        assert all((first / f"{name}.{suffix}").stat().st_size for suffix in ("png", "pdf", "csv"))
    origin = json.loads((first / "convergence.json").read_bytes())
    assert origin["runs"][0]["settings"]["run"]["seed"] == 0 and origin["versions"]["numpy"] == np.__version__

    forget()
    save_figures(["rules"], tmp_path / "again", quick=True, reuse=False)
    assert (tmp_path / "again" / "rules.csv").read_bytes() == (first / "rules.csv").read_bytes()

    forget()
    monkeypatch.setattr(presets, "run_plans", None)
    before = {name: (first / f"{name}.csv").read_bytes() for name in FIGURES}
    assert len(save_figures(out=first, style="talk", formats=["svg"], quick=True)) == len(FIGURES)
    assert before == {name: (first / f"{name}.csv").read_bytes() for name in FIGURES}


@pytest.mark.parametrize("name", ["ripple", "breast-cancer"])
def test_the_convergence_presets_meet_the_hypotheses(name):
    result = constants(Planner().plan(preset(name)))
    assert result.printed.e_bound and result.repaired.e_bound


def test_the_committed_report_is_current(tmp_path):
    (tmp_path / "figures").symlink_to(ROOT / "figures")
    write_report(tmp_path / "paper_checks.md", tmp_path / "figures" / "rendered")
    fresh, committed = ((folder / "paper_checks.md").read_text(encoding="utf-8") for folder in (tmp_path, ROOT))
    assert fresh == committed, "run make docs"


def test_runs_that_meet_the_printed_condition_are_slower_than_1_over_t():
    cited = rate.slow_runs(pd.read_csv(RENDERED / "rate.csv")).query("panel == 'm = 8'").iloc[0]
    (run,) = simulate(preset("rate-8").updated({"sweep": {"m": [8], "theta": [cited.x]}}))
    assert not constants(run).printed.failed and run.attractor is None
    assert run.fit.exponent == pytest.approx(cited.value, abs=4 * cited.stderr) and run.fit.interval[1] < 0.6


def test_a_users_plot_shows_their_run_and_bounds_only_on_request():
    figure, run = Figure(), simulate(small(theta=400, offset=250))
    left, right = figure.subplots(1, 2)
    assert draw("convergence", run, ax=right) is figure
    assert not left.lines and right.get_legend_handles_labels()[1] == ["measured", "limit law"]
    assert right.get_yscale() == "log"
    draw("convergence", run, ax=left, bounds=True)
    assert left.get_legend_handles_labels()[1][2:] == ["printed (47)", "Theorem A", "Theorem A′"]
    assert len(draw("convergence", simulate(small()), bounds=True).axes[0].lines) == 2  # none applies


def test_the_command_says_in_text_which_bounds_apply(triply):
    simulate(small(), out="run.npz")
    assert "Theorem A does not apply" in triply("figures", "--from", "run.npz").out
    assert set(pd.read_csv("results/convergence.csv").series) == {"measured", "limit law"}


def test_no_measured_exponent_in_the_report_is_a_transient():
    table = pd.read_csv(RENDERED / "rate.csv")
    measured = table[table.series == rate.MEASURED]
    assert measured.value.notna().all() and (measured.value - 2 * measured.stderr < 1.1).all()


def test_the_single_kernel_fit_reaches_the_peak_and_the_rate():
    table = pd.read_csv(RENDERED / "single-kernel.csv")
    peaks = table.groupby("series").value.max()
    last = table.groupby("series").value.last()
    assert peaks["first trajectory"] > 0.75 * peaks["without noise"]
    assert last["measured"] == pytest.approx(last["limit law"], rel=0.2)


def test_a_zero_is_left_out_of_a_log_axis():
    line = draw("feature-gap", simulate(small(steps=10))).axes[0].lines[0]
    assert np.isnan(line.get_ydata()[0]) and np.isfinite(line.get_ydata()[1:]).all()


def test_the_command_draws_from_a_saved_run(triply, tmp_path):
    simulate(small(), out=tmp_path / "run.npz")
    assert triply("figures", "lemma-a1", "weights", "--from", "run.npz", "--format", "svg").code == 0
    assert (tmp_path / "results" / "lemma-a1.svg").exists()
    assert triply("figures", "rate", "--from", "run.npz").refused("its own runs")
    assert triply("figures", "convergense").refused("did you mean")
    with pytest.raises(InputError, match="rule block"):
        draw("lemma-a1", simulate(small(rule="dual")))


def test_results_display_in_a_notebook():
    run = simulate(small())
    assert "<table" in run._repr_html_() and "<td>refuted</td>" in check("ct")._repr_html_()
    assert simulate(small(sweep={"theta": [1, 2]}))._repr_html_().count("<tr><td>") == 2
    assert r"$$\begin{aligned}" in constants(run)._repr_markdown_()
    assert draw("convergence", run)._repr_png_().startswith(b"\x89PNG")
