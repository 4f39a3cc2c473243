"""Several runs on one pair of axes: the three rules, or any sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from triply.simulations import Run

from . import held_out, style
from .convergence import ERROR
from .recipe import Recipe, each_series, estimated, labels


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for run, label in zip(runs, labels(runs), strict=True):
        yield estimated("", label or "measured", run, run.e, run.stderr)
    for run, label in zip(runs, labels(runs), strict=True):
        if run.attractor:
            yield estimated("", f"{label or 'measured'}, to its own limit", run, *run.estimate("e_attractor"))


def with_held_out(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    yield from tabulate(runs)
    yield from held_out.tabulate(runs)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    if rows.panel.iloc[0] == held_out.PANEL:
        held_out.draw(ax, rows)
        return
    style.log_axes(ax, ERROR)
    count = rows.series.nunique()
    for k, (name, part) in enumerate(each_series(rows)):
        look = style.numbered(k) | (
            {"color": colormaps["viridis"](0.9 * k / count)} if count > len(style.CYCLE) else {}
        )
        style.curve(ax, part, name if k % -(-count // style.MAX_LEGEND) == 0 else "", **look)
    style.legend_below(ax, style.legend_columns(rows.series))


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
COMPARISON = replace(
    SWEEP, name="comparison", caption="e_t and any held-out error of each run, with 95% bands.", tabulate=with_held_out
)
