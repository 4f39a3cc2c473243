"""What a figure is: runs, the table made from them, and a way to draw each of its panels from the table alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from triply.simulations import Run

from .style import plain


@dataclass(frozen=True)
class Recipe:
    """`tabulate` yields frames made by `series`. `draw` gets the rows of one panel."""

    name: str
    caption: str
    presets: tuple[str, ...]
    tabulate: Callable[[Sequence[Run]], Iterator[pd.DataFrame]]
    draw: Callable[[Axes, pd.DataFrame], None]
    takes_any_run: bool = False


def series(panel: str, name: str, x: Any, value: Any, stderr: Any = np.nan, **more: Any) -> pd.DataFrame:
    columns = {"x": np.atleast_1d(x), "value": value, "stderr": stderr} | more
    return pd.DataFrame({"panel": panel, "series": name} | columns).astype(dict.fromkeys(columns, float))


def each_series(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return iter(rows.groupby("series", sort=False))


def point_label(run: Run) -> str:
    """Return a run's place in its sweep, such as `θ = 100, p = 2`."""
    symbols = {"theta": "θ", "nu": "ν"}
    names = {key: key.rpartition(".")[2] for key in run.point}
    values = {key: f"{value:g}" if isinstance(value, float) else str(value) for key, value in run.point.items()}
    return plain(", ".join(f"{symbols.get(names[key], names[key])} = {values[key][:30]}" for key in run.point)).replace(
        "= inf", "= ∞"
    )


def title(run: Run) -> str:
    """Return the name of a run's data, and its place in any sweep."""
    data = run.experiment.data
    return ", ".join(filter(None, [plain(data.builtin or getattr(data.file, "name", "")), point_label(run)]))
