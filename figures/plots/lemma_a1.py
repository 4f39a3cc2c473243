"""The three terms of Lemma A.1 against their bounds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run, mean_and_stderr
from triply.verify import printed_mean_square, printed_noise_square, printed_step_square

from . import style
from .feature_gap import stated
from .recipe import Recipe, each_series, estimated, series

FIRST, SECOND, THIRD = "Lemma A.1(1)", "Lemma A.1(2)", "Lemma A.1(3)"
MEASURED, PRINTED, REPAIRED = "measured", "printed bound", "repaired bound"
LABELS = {
    FIRST: r"$\mathbb{E}[\eta_t^2\,\mathcal{M}_t]$",
    SECOND: r"$\mathbb{E}[\eta_t\,\mathcal{N}_t]$, in standard errors",
    THIRD: r"$\mathbb{E}|\eta_t\,\mathcal{R}_t|$",
}
LOOKS = {MEASURED: {"color": style.BLUE}, PRINTED: style.PRINTED, REPAIRED: style.REPAIRED}


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    (run,) = runs
    constants = stated(run)
    gamma, _ = run.estimate("gamma")

    size = printed_step_square(constants, run.paths["c"]).mean(axis=0)
    yield estimated(FIRST, MEASURED, run, *run.estimate("term_M"))
    yield series(FIRST, PRINTED, run.t, size)
    yield series(FIRST, REPAIRED, run.t, gamma**2 * size)

    mean, stderr = run.estimate("term_N")
    yield series(SECOND, MEASURED, run.t, mean / np.where(stderr > 0, stderr, np.nan))
    yield series(SECOND, PRINTED, run.t, 0)

    squares, _ = run.estimate("a_squares")
    bound = np.sqrt(printed_noise_square(constants, printed_mean_square(constants, squares), run.e))
    yield estimated(THIRD, MEASURED, run, *mean_and_stderr(np.abs(run.paths["term_R"])))
    yield series(THIRD, PRINTED, run.t, bound)
    yield series(THIRD, REPAIRED, run.t, gamma * bound)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    panel = rows.panel.iloc[0]
    style.log_axes(ax, LABELS[panel])
    dots = {}
    if panel == SECOND:
        ax.set(yscale="linear", ylim=(-4.5, 4.5))
        ax.axhspan(-1.96, 1.96, color="0.94", zorder=0, label="95% range of a zero mean")
        dots = {"linestyle": "none", "marker": "."}
    for name, part in each_series(rows):
        style.curve(ax, part, name, **LOOKS[name] | (dots if name == MEASURED else {}))
    style.legend_below(ax)


RECIPE = Recipe(
    "lemma-a1",
    "The first and third terms follow the repaired bounds, which carry γ_t² and γ_t. The printed bounds lack those "
    "factors, so they are smaller only while γ_t > 1, and far too large to give a rate afterwards. The second term has "
    "mean 0. Each trajectory's own draw at step t is used, and B has a_{t−1}^i in both bounds.",
    ("lemma",),
    tabulate,
    draw,
    takes_any_run=True,
)
