"""LIBSVM's sparse format, `label index:value ...`, as a table whose index is the line number."""

import io
import re

import numpy as np
import pandas as pd

from triply.common.errors import InputError

from .columns import require_size

ROW = re.compile(r"\s*[^\s,;]+(\s+(qid|\d+):[^\s:;]+)+\s*(#.*)?$")


def _is_precomputed(x: np.ndarray) -> bool:
    """Each row of a precomputed kernel has its own serial number at index 0, and a value for each training point."""
    serials = x[:, 0]
    are_serials = (serials >= 1).all() and (serials == serials.round()).all() and len(set(serials)) == len(serials)
    return bool(are_serials and 2 < len(serials) < x.shape[1])


def read_libsvm(text: str, width: int | None) -> pd.DataFrame:
    """Return the columns x1, x2, ... and `label`. xk is always index k, so there is an x0 if any row has an index 0.

    `width` is the last index, by default the largest in the file.
    """
    from sklearn.datasets import load_svmlight_file

    rows = {number: line for number, line in enumerate(text.split("\n"), 1) if line.split("#")[0].strip()}
    try:
        sparse, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError):
        for number, line in rows.items():
            try:
                load_svmlight_file(io.BytesIO(line.encode()))
            except (ValueError, OverflowError) as error:
                raise InputError(f"line {number} is not LIBSVM's 'label index:value ...' ({error})") from None
        raise
    last = sparse.shape[1] - 1
    if width is not None and last > width:
        raise InputError(f"it has the index {last}, which is above width = {width}")
    require_size(sparse.shape[0], width or last)
    x = sparse.toarray()
    if _is_precomputed(x):
        raise InputError("it is a precomputed kernel matrix; random features need the inputs themselves")
    x = np.pad(x, ((0, 0), (0, (width or last) - last)))
    first = 0 if (sparse.indices == 0).any() else 1
    names = [f"x{k}" for k in range(first, x.shape[1])]
    return pd.DataFrame(np.column_stack([x[:, first:], y]), index=list(rows), columns=[*names, "label"])
