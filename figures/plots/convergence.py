"""e_t beside the printed bound, the repaired bounds and the limit law."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run
from triply.verify import Constants, constants

from . import style
from .recipe import Recipe, each_series, estimated, series, titles

ERROR = r"$e_t = \mathbb{E}\|H_t - F_*\|^2$"
MEASURED, LIMIT, OWN, PINNED = "measured", "limit law", "your bound", "pinned"
ATTRACTOR = "error to the rule's own limit"
BOUNDS = {"printed": "printed (47)", "repaired": "Theorem A", "tightened": "Theorem A′", "dual": "Theorem B"}
LOOKS: dict[str, dict[str, Any]] = {
    MEASURED: {"color": style.BLUE, "zorder": 3},
    ATTRACTOR: {"color": style.SKY},
    PINNED: {"color": style.GREY, "linewidth": 1},
    LIMIT: style.PREDICTED,
    OWN: {"color": style.ORANGE, "linestyle": "--"},
    BOUNDS["printed"]: style.PRINTED,
    BOUNDS["repaired"]: style.REPAIRED,
    BOUNDS["tightened"]: style.TIGHTENED,
    BOUNDS["dual"]: style.REPAIRED,
}


def measured(panel: str, run: Run) -> Iterator[pd.DataFrame]:
    yield estimated(panel, MEASURED, run, run.e, run.stderr)
    if run.attractor:
        yield estimated(panel, ATTRACTOR, run, *run.estimate("e_attractor"))
    if run.overflowed:
        yield series(panel, f"{run.overflowed} trajectories overflowed", 1, float("nan"))


def limit_law(panel: str, source: Run) -> Iterator[pd.DataFrame]:
    if source.limit and source.limit.constant:
        yield series(panel, LIMIT, source.t, source.limit.constant / (source.t + source.experiment["offset"]))


def bounds(panel: str, t: np.ndarray, found: Constants) -> Iterator[pd.DataFrame]:
    """Yield each bound whose hypotheses hold."""
    for key, bound in found.bounds().items():
        if (values := bound.curve(t)) is not None:
            yield series(panel, BOUNDS[key], t, values)


def tabulate(runs: Sequence[Run], *, with_bounds: bool = True) -> Iterator[pd.DataFrame]:
    for run, title in zip(runs, titles(runs), strict=True):
        yield from measured(title, run)
        yield from limit_law(title, run)
        yield from bounds(title, run.t, constants(run)) if with_bounds else ()


def draw_curves(ax: Axes, rows: pd.DataFrame) -> None:
    style.log_axes(ax, ERROR)
    for name, part in each_series(rows):
        style.curve(ax, part, name, **LOOKS.get(name, {"linestyle": "none"}))
    shown = rows[(rows.value > 1e-200) & (rows.value < 1e200)]
    near = shown.value[shown.series.isin([MEASURED, ATTRACTOR, PINNED, LIMIT])]
    if len(near) and shown.value.max() > 1e3 * near.max():
        style.compress_above(ax, near.min() / 2, 3 * near.max(), 30 * shown.value.max())


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    draw_curves(ax, rows)
    style.legend_below(ax, 2 if rows.series.str.len().max() < 20 else 1)


RECIPE = Recipe(
    "convergence",
    "The error e_t falls like 1/t and meets the limit law. Every bound is many decades above it, so the shaded part "
    "of the axis is compressed. The printed bound is drawn with t + offset for t; its proof fails, though these runs "
    "stay below it. Means over seeded trajectories, with 95% bands. A bound is drawn only where its hypotheses hold.",
    ("ripple", "breast-cancer"),
    tabulate,
    draw,
    takes_any_run=True,
    without_bounds=partial(tabulate, with_bounds=False),
)
