"""Kernel weights and held-out error over time."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run

from . import held_out, style
from .recipe import Recipe, each_series, estimated, titles


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for run, title in zip(runs, titles(runs), strict=True):
        mean, stderr = run.estimate("weights")
        for r, (name, best) in enumerate(zip(run.kernel_names, run.optimum.weights, strict=True)):
            yield estimated(title, style.plain(name or f"kernel {r + 1}"), run, mean[:, r], stderr[:, r], optimum=best)
    yield from held_out.tabulate(runs)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    if rows.panel.iloc[0] == held_out.PANEL:
        held_out.draw(ax, rows)
        return
    ax.set(xscale="log", xlabel="$t$", ylabel=r"$d_r = 1/\psi_r$", ylim=(0, 1.05))
    for k, (name, part) in enumerate(each_series(rows)):
        style.curve(ax, part, name if k < style.MAX_LEGEND else "", **style.numbered(k))
        ax.plot(part.x.max(), part.optimum.iloc[0], "<", color=style.numbered(k)["color"], clip_on=False)
    style.legend_below(ax, style.legend_columns(rows.series))


RECIPE = Recipe(
    "weights",
    "The kernel weights move from uniform to their optimal values (triangles), and a smaller p spreads them further. "
    "The preset gives breast-cancer one Gaussian kernel for each group of ten features, and holds out 30% of "
    "the points. The last panel has the share of those that is misclassified, by F_t and by F_*. With 95% bands.",
    ("weights",),
    tabulate,
    draw,
    takes_any_run=True,
)
