"""Several runs on one pair of axes: the three rules, or any sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from triply.simulations import Run

from . import style
from .convergence import ERROR
from .recipe import Recipe, each_series, estimated, labels

MAX_LEGEND = 16


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for run, label in zip(runs, labels(runs), strict=True):
        name = label or "measured"
        yield estimated("", name, run, run.e, run.stderr)
        if run.attractor:
            yield estimated("", f"{name}, to its own limit", run, *run.estimate("e_attractor"))


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    style.log_axes(ax, ERROR)
    count = rows.series.nunique()
    for k, (name, part) in enumerate(each_series(rows)):
        look = style.numbered(k) | (
            {"color": colormaps["viridis"](0.9 * k / count)} if count > len(style.CYCLE) else {}
        )
        style.curve(ax, part, name if k % -(-count // MAX_LEGEND) == 0 else "", **look)
    style.legend_below(ax, 3 if rows.series.str.len().max() < 12 else 2 if count > 4 else 1)


RECIPE = Recipe(
    "rules",
    "Rules block and dual both reach F_* at the rate 1/t. Rule shrink-all, the other reading of the paper, levels off, "
    "because it converges to the optimum for mν. One problem and common draws, with 95% bands.",
    ("rules",),
    tabulate,
    draw,
)
SWEEP = replace(
    RECIPE,
    name="sweep",
    caption="e_t at each point of the sweep, on common draws, with 95% bands.",
    presets=(),
    takes_any_run=True,
)
