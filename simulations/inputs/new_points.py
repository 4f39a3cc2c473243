"""The points at which a run is asked to predict."""

from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError

from .data import Dataset
from .encoding import Table
from .in_memory import as_frame
from .settings import DataSettings


def _names_by_place(width: int, training: Dataset) -> list[str]:
    """Unnamed columns are the inputs alone, or all that the training data had, with or without its target."""
    inputs = list(training.encoding.categories)
    layouts = (inputs, [name for name in training.source_columns if name != training.target], training.source_columns)
    for names in (names for names in layouts if len(names) == width):
        return list(names)
    raise InputError(f"X has {width} column(s), where the run has {len(inputs)} input(s); give a row for each point")


def read_new_points(points: Any, training: Dataset, settings: DataSettings) -> Table:
    """Return the input columns of an array, a DataFrame or a file. Named columns are matched by their names."""
    from .reading import IS_SPARSE, only_columns, read_table, typed_frame

    inputs = list(training.encoding.categories)
    keeping_rows = "category" if settings.missing == "category" else "error"  # each row needs its prediction
    settings = settings.model_copy(update={"missing": keeping_rows, "ignore": ()})
    if isinstance(points, str | Path):
        frame, _ = read_table(Path(points), settings, wanted=inputs)
        if frame.attrs.get(IS_SPARSE):
            frame = frame.reindex(columns=inputs, fill_value=0.0)
    else:
        frame = as_frame(points)
        is_named = hasattr(points, "columns") and list(points.columns) != list(range(frame.shape[1]))
        frame.columns = frame.columns if is_named else _names_by_place(frame.shape[1], training)
        frame = typed_frame(only_columns(frame, inputs), settings, [])
    frame.attrs = {}  # pandas copies them with every column
    return {name: np.asarray(frame[name]) for name in frame}
