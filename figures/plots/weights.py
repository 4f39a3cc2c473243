"""Kernel weights and held-out error over time."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run

from . import style
from .recipe import Recipe, each_series, estimated, labels, titles

HELD_OUT = "held-out error"


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for run, title in zip(runs, titles(runs), strict=True):
        mean, stderr = run.estimate("weights")
        for r, best in enumerate(run.optimum.weights):
            yield estimated(title, f"kernel {r + 1}", run, mean[:, r], stderr[:, r], optimum=best)
    for run, label in zip(runs, labels(runs), strict=True):
        if "test_error" in run.paths:
            yield estimated(HELD_OUT, label or "measured", run, *run.estimate("test_error"))


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    held_out = rows.panel.iloc[0] == HELD_OUT
    ax.set(xscale="log", xlabel="$t$", ylabel="error of $F_t$" if held_out else r"$d_r = 1/\psi_r$")
    for k, (name, part) in enumerate(each_series(rows)):
        style.curve(ax, part, name if k < 9 else "", **style.numbered(k))
        if not held_out:
            ax.plot(part.x.max(), part.optimum.iloc[0], "<", color=style.numbered(k)["color"], clip_on=False)
    ax.set_ylim(0, None if held_out else 1.05)
    style.legend_below(ax, 3)


RECIPE = Recipe(
    "weights",
    "The kernel weights move from uniform to their optimal values (triangles), and a smaller p spreads them further. "
    "The preset gives breast-cancer one Gaussian kernel for each group of ten features (1: means, 2: standard errors, "
    "3: worst values) and holds out 30% of the points, on which the share misclassified is shown. With 95% bands.",
    ("weights",),
    tabulate,
    draw,
    takes_any_run=True,
)
