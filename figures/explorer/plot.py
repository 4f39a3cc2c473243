"""The explorer's picture: the gallery's convergence panel, in a fixed layout that is fast to draw."""

import io
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..plots import convergence, style
from ..plots.recipe import series
from .edits import State

_LOOK: dict[Any, Any] = style.STYLES["paper"] | {"font.size": 10}
_WIDE = {"size": (7.2, 4.3), "margins": {"left": 0.1, "right": 0.98, "top": 0.98, "bottom": 0.26}, "columns": 3}
_NARROW = {"size": (4.0, 4.6), "margins": {"left": 0.19, "right": 0.97, "top": 0.98, "bottom": 0.31}, "columns": 2}
MAX_NAME = 14  # characters of a problem's name in the legend


def _rows(state: State) -> pd.DataFrame:
    run = state.current.run
    rows = [*convergence.measured("", run), *convergence.limit_law("", run)]
    rows += convergence.bounds("", run.t, state.current.constants)
    if state.pinned:
        rows.append(series("", convergence.PINNED, state.pinned.run.t, state.pinned.run.e))
    return pd.concat(rows)


def _name(problem: str) -> str:
    stem = problem.removesuffix(".toml")
    return style.plain(stem if len(stem) <= MAX_NAME else f"{stem[: MAX_NAME - 1]}…")


def picture(state: State, format: str, *, is_narrow: bool = False) -> bytes:
    layout: dict = _NARROW if is_narrow else _WIDE
    curves = {convergence.MEASURED: state.current, convergence.PINNED: state.pinned}
    image = io.BytesIO()
    with matplotlib.rc_context(_LOOK):
        figure = Figure(layout["size"])
        ax = figure.subplots(gridspec_kw=layout["margins"])
        convergence.draw_curves(ax, _rows(state))
        ax.set_xlim(0.8, 1.2 * state.current.run.t[-1])
        ax.xaxis.set_minor_locator(NullLocator())  # they would take most of the time
        for line in ax.lines:
            if shown := curves.get(str(line.get_label())):
                line.set_label(f"{line.get_label()}: {_name(shown.setting.problem)}")
        low, high = ax.get_ylim()
        if high > 30 * low:
            ax.yaxis.set_minor_locator(NullLocator())
        figure.legend(loc="lower center", ncols=layout["columns"], columnspacing=1.2)
        figure.savefig(image, format=format, dpi=200)
    return image.getvalue()
