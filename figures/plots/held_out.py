"""The panel of held-out errors, beside those of the optimum and of the best constant."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run

from . import style
from .recipe import each_series, estimated, labels

PANEL = "held-out error"


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    """`place` is a run's number among all of them, so that it has the same look in every panel."""
    for place, (run, label) in enumerate(zip(runs, labels(runs), strict=True)):
        if "test_error" in run.paths:
            levels = {"optimum": float("nan"), "constant": float("nan")} | (run.baselines or {})
            yield estimated(PANEL, label or "measured", run, *run.estimate("test_error"), place=place, **levels)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    """An early overshoot is cut off, since it would flatten all that matters."""
    ax.set(xscale="log", xlabel="$t$", ylabel="error of $F_t$")
    rows = rows.assign(**{name: float("nan") for name in ("place", "constant") if name not in rows})  # in older tables
    for k, (name, part) in enumerate(each_series(rows)):
        look = style.numbered(int(part.place.fillna(k).iloc[0]))
        style.curve(ax, part, name if k < style.MAX_LEGEND else "", **look)
        ax.plot(part.x.max(), part.optimum.iloc[0], "<", color=look["color"], clip_on=False)
    for place, level in enumerate(rows.constant.dropna().unique()):
        ax.axhline(level, label="" if place else "best constant", color=style.GREY, linewidth=0.8)
    if rows.optimum.notna().any():
        ax.plot([], [], "<", color=style.GREY, label="$F_*$")
    settled = rows.groupby("series").value.agg(["first", "last"]).stack()
    ax.set_ylim(0, min(ax.get_ylim()[1], 2 * max(settled.max(), rows.constant.fillna(0).max())))
    style.legend_below(ax, style.legend_columns(rows.series))
