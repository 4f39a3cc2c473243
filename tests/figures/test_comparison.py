"""Any runs together, under the user's labels."""

from pathlib import Path

import pandas as pd
import pytest
from support import RIPPLE64, small, strict_json

from triply.figures import draw, save_figures
from triply.simulations import InputError, compare, simulate


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_runs_saved_or_not_are_drawn_under_their_labels(tmp_path):
    saved = simulate(small(holdout=0.25), out=tmp_path / "a.npz")
    dual = simulate(small(holdout=0.25, rule="dual", steps=300))
    errors, held_out = draw("comparison", {"_mine costs $5 or $6": tmp_path / "a.npz", "dual": dual}).axes
    assert legend(errors) == [r" _mine costs \$5 or \$6", "dual"]
    assert legend(held_out)[2:] == ["best constant", "$F_*$"]
    assert [line.get_ydata()[-1] for line in errors.lines] == [saved.e[-1], dual.e[-1]]
    assert [ax.get_title() for ax in draw("convergence", {"a": saved, "b": dual}).axes] == ["a", "b"]
    assert legend(draw("comparison", [saved, simulate(small(holdout=0.25, p=3))]).axes[0]) == ["p = 2", "p = 3"]


def test_a_labelled_sweep_keeps_its_points_apart(tmp_path):
    together = compare({"NA": simulate(small()), "=swept": simulate(small(sweep={"theta": [8, 16]}))})
    assert legend(draw("comparison", together).axes[0]) == ["NA", "=swept, θ = 8", "=swept, θ = 16"]
    assert list(together.table())[:3] == ["label", "theta", "t"] and "=swept" in together._repr_html_()
    save_figures(out=tmp_path, source={"NA": together[0], "2": together[1]})
    assert legend(draw("comparison", tmp_path).axes[0])[0] == "NA"
    with pytest.raises(InputError, match="only runs"):
        compare({"a": small()})


def test_kernel_names_reach_legends_and_tables():
    experiment = small().updated({"kernels.1.name": "narrow"})
    run = simulate(experiment)
    assert legend(draw("weights", run).axes[0]) == ["narrow", "kernel 2"]
    assert list(run.table())[-2:] == ["weight_narrow", "weight_2"]
    assert run.identity == simulate(small()).identity
    with pytest.raises(InputError, match="two kernels are called"):
        simulate(small().updated({"kernels.name": "same"}))


def test_the_command(triply):
    simulate(small(holdout=0.25), out="saved.npz")
    both = ("compare", "saved.npz", RIPPLE64, "--set", "steps=100", "--set", "seeds=4")
    result = triply(*both, "--label", "=mine", "--label", "theirs", "--csv", "both.csv")
    assert result.code == 0 and "theirs" in result.out and "of F_*" in result.out
    assert Path("results/comparison.png").exists() and set(pd.read_csv("both.csv").label) == {"'=mine", "theirs"}
    assert [run["label"] for run in strict_json(triply(*both, "--json").out)["runs"]] == ["saved", "ripple64"]
    assert triply(*both, "--label", "one").refused("for each of the 2 runs")
    assert triply(*both, "--csv", "saved.npz").refused("would replace the input")
    assert triply("compare", "saved.npz", "saved.npz").refused("a different label")
