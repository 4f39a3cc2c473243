"""R0 over (θ, ν), with the regions where each hypothesis holds."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp
from matplotlib.axes import Axes

from triply.simulations import Run
from triply.verify import HYPOTHESES, constants, read_values

from . import style
from .recipe import Recipe, each_series, series

FIXED: dict[str, Any] = {"kappa": 1, "phi": 2, "M": 1, "L": 1, "p": 2, "m": 2, "Cq": 2, "offset": 100}
THETA, NU = np.geomspace(1, 1e4, 81), np.geomspace(1e-3, 1, 61)
EDGES = {
    "printed": ("threshold", "small-alpha", "c-in-range"),
    "repaired": ("alpha-above-1", "c-above-m", "large-offset"),
}
COLOURS = (style.RED, style.ORANGE, style.SKY)


def tabulate(runs: Sequence[Run]) -> Iterator[pd.DataFrame]:
    theta, nu = (grid.ravel() for grid in np.meshgrid(THETA, NU))
    # Each hypothesis is a range of θν, whose ends are found from far below and far above.
    below, above = (read_values(FIXED | {"nu": 1, "theta": far}) for far in (1e-9, 1e9))
    bounds = constants().bounds()
    for key, ids in EDGES.items():
        proof = bounds[key].derivation
        symbols = sorted(proof.R0.free_symbols, key=str)
        with np.errstate(all="ignore"):
            R0, alpha = sp.lambdify(symbols, [proof.R0, proof.alpha])(
                *((FIXED | {"theta": theta, "nu": nu})[s.name] for s in symbols)
            )
        yield series(proof.title, "R0", theta, np.where(alpha > 1 + 1e-9, R0, np.nan), nu=nu)
        for id in ids:
            ends = [HYPOTHESES[id].edge_theta(side) for side in (below, above)]
            yield series(proof.title, HYPOTHESES[id].name, np.array(ends, float), np.nan, nu=1)


def draw(ax: Axes, rows: pd.DataFrame) -> None:
    parts = dict(each_series(rows))
    grid = parts.pop("R0").pivot(index="nu", columns="x", values="value")
    mesh = ax.pcolormesh(grid.columns, grid.index, grid, norm="log", vmin=1e2, vmax=1e9, cmap="Greys", rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="$R_0$", extend="both")
    for k, (name, part) in enumerate(parts.items()):
        low, high = part.x
        side = "right of" if np.isnan(high) else "left of" if np.isnan(low) else "between"
        for number, c in enumerate(part.x.dropna()):
            label = "" if number else f"{name}: holds {side} the line{'s' * (side == 'between')}"
            ax.plot(c / NU, NU, color=COLOURS[k], linestyle=style.DASHES[k], label=label)
    ax.set(xscale="log", yscale="log", xlim=THETA[[0, -1]], ylim=NU[[0, -1]], xlabel=r"$\theta$", ylabel=r"$\nu$")
    style.legend_below(ax, 1)


RECIPE = Recipe(
    "constants",
    "R0 exists only above its threshold on θν, and is blank elsewhere. As printed, the conditions that the steps need "
    "do not overlap even for two kernels; Theorem A's do. From the derived formulas, with "
    + ", ".join(f"{name} = {value}" for name, value in FIXED.items())
    + ".",
    (),
    tabulate,
    draw,
)
