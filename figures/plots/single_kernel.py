"""One kernel, the setting of Dai et al.: the target, the fit and the rate."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run, load_data, ripple_target

from . import convergence
from .recipe import Recipe, series


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    (run,) = runs
    x = load_data(run.experiment.data).x
    yield series("target", "without noise", x[:, 0], ripple_target(x), x2=x[:, 1])
    yield series(f"fit at t = {run.t[-1]:,}", "first trajectory", x[:, 0], run.fitted, x2=x[:, 1])
    yield from convergence.measured("rate", run)
    yield from convergence.limit_law("rate", run)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    if rows.panel.iloc[0] == "rate":
        convergence.draw(ax, rows)
        return
    surface = ax.tricontourf(rows.x, rows.x2, rows.value, np.linspace(-1, 1, 22), cmap="RdBu_r", extend="both")
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    ax.figure.colorbar(surface, cax=ax.inset_axes((1.03, 0, 0.04, 1)), ticks=[-1, 0, 1])


RECIPE = Recipe(
    "single-kernel",
    "With one kernel the method is that of Dai et al. The fit F_t recovers the ripple, though a Gaussian kernel "
    "rounds off its sharp peak. After the offset of 10⁵ steps, e_t falls like 1/t along the limit law. The surfaces "
    "are interpolated between the 512 points.",
    ("single-kernel",),
    tabulate,
    draw,
)
