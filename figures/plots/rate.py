"""The measured exponent against θν."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from triply.simulations import Run
from triply.verify import constants

from . import style
from .recipe import Recipe, each_series, series

MEASURED, PREDICTED, PRINTED, TRUE = "measured", "limit law", "printed threshold, 2ν′θ = 1", "true threshold"
BETWEEN = "allowed as printed, but slower than 1/t"


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for m in dict.fromkeys(run.constants.m for run in runs):
        group, panel = [run for run in runs if run.constants.m == m], f"m = {m}"
        first, nu = group[0], group[0].experiment["nu"]
        c = np.array([run.experiment["theta"] * nu for run in group])
        fits = np.array([(run.fit.exponent, run.fit.interval[1]) if run.fit else (np.nan, np.nan) for run in group])
        yield series(panel, MEASURED, c, fits[:, 0], (fits[:, 1] - fits[:, 0]) / 1.96)
        if first.limit:
            threshold = first.limit.theta_threshold * nu
            grid = np.sort(np.append(np.geomspace(c.min() / 1.2, c.max() * 1.2, 40), threshold))
            yield series(panel, PREDICTED, grid, np.minimum(1, grid / threshold))
            yield series(panel, TRUE, threshold, np.nan)
        yield series(panel, PRINTED, nu / (2 * (constants(first).printed.nu_prime or np.nan)), np.nan)


def slow_runs(table: pd.DataFrame) -> pd.DataFrame:
    """Return the measured rows that are above the printed threshold, below the true one, and slower than 1/t."""
    printed, true = (table[table.series == name].set_index("panel").x for name in (PRINTED, TRUE))
    rows = table[table.series == MEASURED]
    between = (rows.x > rows.panel.map(printed)) & (rows.x < rows.panel.map(true))
    return rows[between & (rows.value + 1.96 * rows.stderr < 1)]


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    parts = dict(each_series(rows))
    ax.set(xscale="log", xlabel=r"$\theta\nu$", ylabel=r"exponent: $e_t \propto t^{-\mathrm{exponent}}$")
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=FormatStrFormatter("%g"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    printed, true, points = parts[PRINTED].x.item(), parts[TRUE].x.item(), parts[MEASURED]
    ax.errorbar(points.x, points.value, 1.96 * points.stderr, fmt="o", color=style.BLUE, label=MEASURED, zorder=3)
    style.curve(ax, parts[PREDICTED], PREDICTED, **style.PREDICTED)
    ax.axvline(printed, label=PRINTED, **style.PRINTED)
    ax.axvline(true, label=TRUE, **style.REPAIRED)
    if printed < true:
        ax.axvspan(printed, true, color=style.ORANGE, alpha=0.18, linewidth=0, label=BETWEEN)
    ax.set_ylim(0, max(1.2, 1.1 * points.value.max()))
    style.legend_below(ax, 1)


RECIPE = Recipe(
    "rate",
    "With several kernels, the printed condition 2ν′θ > 1 does not give 1/t: runs in the shaded range meet it and "
    "converge more slowly. The true threshold grows like m. Log-cosh loss and Gaussian kernels on 64 points of ripple, "
    "p = 10 and the printed steps θ/t. Each exponent is fitted over the last decade of t, with a 95% interval; a "
    "finite run need not have reached its slowest mode, so it can lie above the prediction. Just above the true "
    "threshold the transient outlasts these runs, so no θ is taken there.",
    ("rate-1", "rate-4", "rate-8"),
    tabulate,
    draw,
)
