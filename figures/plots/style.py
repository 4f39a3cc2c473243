"""The one look that all figures share. Colours are Okabe and Ito's, and lines differ in dash as well."""

import io
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtrit

BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#555555",
)
CYCLE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY)
MAX_LEGEND = 16  # entries
DASHES = ("-", "--", "-.", ":")

PRINTED: dict[str, Any] = {"color": RED, "linestyle": "--"}
REPAIRED: dict[str, Any] = {"color": GREEN, "linestyle": "-."}
TIGHTENED: dict[str, Any] = {"color": PURPLE, "linestyle": (0, (6, 2))}
PREDICTED: dict[str, Any] = {"color": "black", "linestyle": ":"}

_COMMON = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "legend.fontsize": "small",
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "triply",
    "savefig.dpi": 150,
}
STYLES: dict[str, dict[Any, Any]] = {
    "paper": _COMMON | {"font.size": 9, "lines.linewidth": 1.4, "figure.figsize": (3.9, 3.6)},
    "talk": _COMMON | {"font.size": 15, "lines.linewidth": 2.6, "lines.markersize": 9, "figure.figsize": (6.3, 5.8)},
}


class Sheet(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plain(text: str) -> str:
    """Keep a user's text from being read as mathematics, or left out of a legend for its leading underscore."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def curve(ax: Axes, rows: pd.DataFrame, label: str, **look: Any) -> None:
    """Draw a series, with its 95% band if it has standard errors. On a log axis, nothing stands in for 0."""
    x, y = rows.x.to_numpy(), rows.value.to_numpy()
    degrees_of_freedom = rows.trajectories.to_numpy() - 1 if "trajectories" in rows else np.inf
    half = stdtrit(degrees_of_freedom, 0.975) * rows.stderr.to_numpy()
    low = y - half
    if ax.get_yscale() != "linear":
        y = np.where((y > 1e-200) & (y < 1e200), y, np.nan)
        low = np.where(low > 0, low, y)
    if np.isfinite(y).sum() == 1:
        look = {"marker": "o"} | look
    (line,) = ax.plot(x, y, label=label, **look)
    if np.isfinite(half).any():
        ax.fill_between(x, low, y + half, color=line.get_color(), alpha=0.25, linewidth=0)


def numbered(k: int) -> dict[str, Any]:
    """Return the look of the k-th of several like series."""
    return {"color": CYCLE[k % len(CYCLE)], "linestyle": DASHES[k % len(DASHES)]}


def log_axes(ax: Axes, ylabel: str) -> None:
    ax.set(xscale="log", yscale="log", xlabel="$t$", ylabel=ylabel)


def legend_columns(names: pd.Series) -> int:
    longest = names.str.len().max()
    return 3 if longest < 10 else 2 if longest < 20 else 1


def legend_below(ax: Axes, columns: int = 2) -> None:
    """Put the legend under the axes, where it cannot cover a curve."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=4.2, ncols=columns, columnspacing=1.2)


def compress_above(ax: Axes, low: float, knee: float, high: float) -> None:
    """Keep 70% of a log axis for [low, knee], squeeze [knee, high] into the rest, and shade that part."""
    bottom, middle, top = np.log10([low, knee, high])
    squeeze = 3 / 7 * (middle - bottom) / (top - middle)
    if squeeze > 0.7:
        return

    def forward(y: Any) -> Any:
        decades = np.log10(np.maximum(y, 1e-300)) - middle
        return np.where(decades > 0, squeeze * decades, decades)

    def inverse(z: Any) -> Any:
        return 10 ** np.minimum(middle + np.where(z > 0, z / squeeze, z), 300)

    ax.set_yscale("function", functions=(forward, inverse))
    ax.set_ylim(low, high)
    stride, far = int(np.ceil((middle - bottom) / 6)), int(np.ceil((top - middle) / 3.5))
    last = int(np.floor(middle))
    decades = [*range(last, int(np.ceil(bottom)) - 1, -stride), *range(last + far + 1, int(top) + 1, far)]
    ax.set_yticks([10.0**k for k in decades], [f"$10^{{{k}}}$" for k in decades])
    ax.tick_params(axis="y", which="minor", left=False, labelleft=False)
    ax.axhspan(knee, high, color="0.94", zorder=0, linewidth=0)
    ax.text(0.99, 0.99, "compressed scale", transform=ax.transAxes, ha="right", va="top", size="x-small", color=GREY)
