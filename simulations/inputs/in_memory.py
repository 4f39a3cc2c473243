"""Data that is given from Python, where a file could be: a DataFrame, or a pair (X, y)."""

import hashlib
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from triply.common.errors import InputError

from .columns import require_size

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class InMemory:
    """A copy of the user's table. With a pair, it knows which column is the `target`."""

    frame: "pd.DataFrame" = field(compare=False, repr=False)
    target: str | None
    digest: str

    name = "data in memory"

    def __str__(self) -> str:
        return f"<{len(self.frame)} rows in memory, {self.digest[:8]}>"


def is_in_memory(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(source, tuple | list | np.ndarray) or (
        pandas is not None and isinstance(source, pandas.DataFrame)
    )


def as_frame(x: Any) -> "pd.DataFrame":
    """Return a copy whose columns have names, x1 and so on unless they had some, and whose rows count from 1."""
    import pandas as pd
    from scipy.sparse import issparse

    if issparse(x):
        require_size(*x.shape)
        x = x.toarray()
    if np.ma.isMaskedArray(x):
        x = np.ma.filled(x.astype(float), np.nan)
    try:
        frame = pd.DataFrame(x).infer_objects()
    except (ValueError, TypeError):
        raise InputError("X should be a table, with a row for each point") from None
    require_size(*frame.shape)
    if frame.empty:
        raise InputError("X holds no data")
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = pd.Index([f"x{k + 1}" if is_numbered else str(name).strip() for k, name in enumerate(frame.columns)])
    if names.has_duplicates:
        raise InputError(f"two columns are called '{names[names.duplicated()][0]}'")
    return frame.set_axis(names, axis=1).set_axis(range(1, len(frame) + 1)).copy()


def _with_target(x: Any, y: Any) -> tuple["pd.DataFrame", str]:
    """Rows are matched by their places, as in scikit-learn."""
    frame, shape = as_frame(x), np.shape(y)
    if shape not in ((len(frame),), (len(frame), 1)):
        raise InputError(f"y should have one value for each of the {len(frame)} rows of X, but has the shape {shape}")
    column = as_frame(y)
    name = "y" if column.columns[0] == "x1" else column.columns[0]
    if name in frame and name != "y":
        raise InputError(f"the target '{name}' is a column of X too")
    while name in frame:
        name += "_"
    return frame.join(column.set_axis([name], axis=1)), name


def in_memory(source: Any) -> InMemory:
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        frame, target = as_frame(source), None
    elif isinstance(source, tuple | list) and len(source) == 2:
        frame, target = _with_target(*source)
    else:
        raise InputError("data from Python should be a pair (X, y) or a DataFrame")
    try:
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    except TypeError:
        raise InputError("each cell should be a number or a text") from None
    return InMemory(frame, target, hashlib.sha256(repr(list(frame)).encode() + rows.tobytes()).hexdigest())
