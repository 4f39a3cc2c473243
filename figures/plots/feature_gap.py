"""E(F_t − H_t)² against Lemma 5.2's bound."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes

from triply.common.errors import InputError
from triply.simulations import Run, RunConstants
from triply.verify import printed_mean_square, repaired_mean_square

from . import style
from .recipe import Recipe, each_series, estimated, series, titles

MEASURED = "measured"
PRINTED = r"Lemma 5.2: $4M^2(\kappa+\phi)^2\,\mathbb{E}\Sigma a^2$"
REPAIRED = r"repaired: $M^2\phi^2\,\mathbb{E}\Sigma a^2$"
LOOKS = {MEASURED: {"color": style.BLUE}, PRINTED: style.PRINTED, REPAIRED: style.REPAIRED}


def stated(run: Run) -> RunConstants:
    """Return a run's constants, provided that the lemmas are about it."""
    if "c" not in run.paths or run.experiment["features"] > 1 or run.constants.M is None:
        raise InputError("the lemmas are about rule block, one point and feature a step, and a loss of bounded slope")
    return run.constants


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    for run, title in zip(runs, titles(runs), strict=True):
        constants = stated(run)
        squares, _ = run.estimate("a_squares")
        yield estimated(title, MEASURED, run, *run.estimate("feature_gap"))
        yield series(title, PRINTED, run.t, printed_mean_square(constants, squares))
        yield series(title, REPAIRED, run.t, repaired_mean_square(constants, squares))


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    style.log_axes(ax, r"$\mathbb{E}(F_t - H_t)(x)^2$")
    for name, part in each_series(rows):
        style.curve(ax, part, name, **LOOKS[name])
    style.legend_below(ax, 1)


RECIPE = Recipe(
    "feature-gap",
    "The random features keep F_t within O(1/√t) of its twin H_t, as Lemma 5.2 says once both use the same weights. "
    "The mean is over the points and the trajectories, with a 95% band. Both bounds use the measured Σ(a_{t−1}^i)².",
    ("ripple", "breast-cancer"),
    tabulate,
    draw,
    takes_any_run=True,
)
