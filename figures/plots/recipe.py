"""What a figure is: runs, the table made from them, and a way to draw each of its panels from the table alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.common.symbols import shown
from triply.simulations import Run, differences, short_keys

from .style import plain


@dataclass(frozen=True)
class Recipe:
    """`tabulate` yields frames made by `series`. `draw` gets the rows of one panel.

    A user's run is tabulated `without_bounds`, if there is such a way, unless they ask for them.
    """

    name: str
    caption: str
    presets: tuple[str, ...]
    tabulate: Callable[[Sequence[Run]], Iterator[pd.DataFrame]]
    draw: Callable[[Axes, pd.DataFrame], None]
    takes_any_run: bool = False
    without_bounds: Callable[[Sequence[Run]], Iterator[pd.DataFrame]] | None = None


def series(panel: str, name: str, x: Any, value: Any, stderr: Any = np.nan, **more: Any) -> pd.DataFrame:
    columns = {"x": np.atleast_1d(x), "value": value, "stderr": stderr} | more
    return pd.DataFrame({"panel": panel, "series": name} | columns).astype(dict.fromkeys(columns, float))


def each_series(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return iter(rows.groupby("series", sort=False))


def estimated(panel: str, name: str, run: Run, mean: Any, stderr: Any, **more: Any) -> pd.DataFrame:
    """Return a series of means over a run's trajectories, whose number sets the width of its band."""
    return series(panel, name, run.t, mean, stderr, trajectories=len(run.trajectories), **more)


def _label(mark: dict[str, Any], width: int | None) -> str:
    names = {key: shown(name) for key, name in short_keys(mark).items()}
    parts = []
    for key, value in mark.items():
        written = f"{value:g}" if width and isinstance(value, float) else str(value)
        written = Path(written).name if width and key in ("data.file", "data.test") else written
        parts.append(written if key == "label" else f"{names[key]} = {'∞' if written == 'inf' else written[:width]}")
    return plain(", ".join(parts))


def labels(runs: Sequence[Run]) -> list[str]:
    """Return a different label for each run, such as `θ = 100, p = 2`. That of a lone run may be empty."""
    marks = differences(runs)
    short = [_label(mark, 30) for mark in marks]
    return short if len(set(short)) == len(short) else [_label(mark, None) for mark in marks]


def titles(runs: Sequence[Run]) -> list[str]:
    """Return the name of each run's data, with its label among the runs on the same data."""
    if all(run.label for run in runs):
        return labels(runs)
    names = [plain(run.experiment.data.builtin or getattr(run.experiment.data.file, "name", "")) for run in runs]
    within = {name: iter(labels([run for run, its in zip(runs, names, strict=True) if its == name])) for name in names}
    return [", ".join(filter(None, [name, next(within[name])])) for name in names]
