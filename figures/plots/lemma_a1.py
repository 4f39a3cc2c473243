"""The three terms of Lemma A.1 against their bounds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run, mean_and_stderr

from . import style
from .feature_gap import stated
from .recipe import Recipe, each_series, estimated, series

LABELS = {
    "Lemma A.1(1)": r"$\mathbb{E}[\eta_t^2\,\mathcal{M}_t]$",
    "Lemma A.1(2)": r"$\mathbb{E}[\eta_t\,\mathcal{N}_t]$, in standard errors",
    "Lemma A.1(3)": r"$\mathbb{E}|\eta_t\,\mathcal{R}_t|$",
}
LOOKS = {"measured": {"color": style.BLUE}, "printed bound": style.PRINTED, "repaired bound": style.REPAIRED}


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    (run,), (first, second, third) = runs, LABELS
    kappa, phi, M, L, nu = stated(run, "kappa", "phi", "M", "L", "nu")
    gamma, size = run.estimate("gamma")[0], kappa * M**2 * ((1 + nu * run.paths["c"]) ** 2).mean(axis=0)
    yield estimated(first, "measured", run, *run.estimate("term_M"))
    yield series(first, "printed bound", run.t, size)
    yield series(first, "repaired bound", run.t, gamma**2 * size)
    mean, stderr = run.estimate("term_N")
    yield series(second, "measured", run.t, mean / np.where(stderr > 0, stderr, np.nan))
    yield series(second, "printed bound", run.t, 0)
    bound = np.sqrt(kappa) * L * 2 * M * (kappa + phi) * np.sqrt(run.estimate("a_squares")[0]) * np.sqrt(run.e)
    yield estimated(third, "measured", run, *mean_and_stderr(np.abs(run.paths["term_R"])))
    yield series(third, "printed bound", run.t, bound)
    yield series(third, "repaired bound", run.t, gamma * bound)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    panel = rows.panel.iloc[0]
    style.log_axes(ax, LABELS[panel])
    dots = {}
    if panel == "Lemma A.1(2)":
        ax.set(yscale="linear", ylim=(-4.5, 4.5))
        ax.axhspan(-1.96, 1.96, color="0.94", zorder=0, label="95% range of a zero mean")
        dots = {"linestyle": "none", "marker": "."}
    for name, part in each_series(rows):
        style.curve(ax, part, name, **LOOKS[name] | (dots if name == "measured" else {}))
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
