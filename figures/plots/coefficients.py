"""The largest c_t/θ and t·|a_t^i|/θ against θν."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run
from triply.verify import largest_ratios

from . import style
from .recipe import Recipe, each_series, series

STEPS = 24
MASS, COEFFICIENT = "Is c_t ≤ θ?", "Is |a| ≤ θ/t?"
TITLES = {MASS: "Is $c_t$ ≤ θ?", COEFFICIENT: "Is $|a_t^i|$ ≤ θ/t?"}
LABELS = {MASS: r"largest $c_t/\theta$", COEFFICIENT: r"largest $t\,|a_t^i|/\theta$"}


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    grid = [Fraction(k, 8) for k in range(2, 45)]
    for m, name in ((1, "one kernel"), (2, "two kernels in turn")):
        ratios = np.array([largest_ratios(m, c, STEPS) for c in grid])
        for panel, values in zip(LABELS, ratios.T, strict=True):
            yield series(panel, name, np.array(grid, float), values)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    ax.set(xlabel=r"$\theta\nu$", ylabel=LABELS[rows.panel.iloc[0]], ylim=(0, 1.05 * rows.value.max()))
    ax.set_title(TITLES[rows.panel.iloc[0]])
    for k, (name, part) in enumerate(each_series(rows)):
        style.curve(ax, part, name, **style.numbered(k))
    ax.axhline(1, label="claimed bound", zorder=1, linewidth=1, **style.PREDICTED)
    ax.axvspan(1, 3, color=style.GREEN, alpha=0.12, linewidth=0, label=r"$1 \leq \theta\nu \leq 3$")
    style.legend_below(ax)


RECIPE = Recipe(
    "coefficients",
    "c_t ≤ θ holds for 1 ≤ θν ≤ 3 and fails on each side. The bound |a_t^i| ≤ θ/t, from which the supplement derives "
    "it, fails within that range too once there is a second kernel. Exact rational arithmetic, with unit weights and "
    f"steps θ/t, over t ≤ {STEPS}.",
    (),
    tabulate,
    draw,
)
