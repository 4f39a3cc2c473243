"""From a file or a built-in name to inputs and targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError, suggestion

from .columns import category, find_column, is_row_number
from .settings import Column, DataSettings

MAX_CATEGORIES = 50
MAX_CODES = 10  # whole values in a target that may be class codes; more, if they count up from 0 or 1
TARGET_NAMES = ("label", "labels", "class", "target", "outcome", "y")
_PICK = "set positive under [data] to pick one class against the rest"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded points: the n training points first, then the held-out ones."""

    x: Array
    y: Array
    n: int
    columns: dict[str, tuple[int, ...]]  # where each input column of the source is in x
    target: str
    labels: tuple[str, str] | None  # the two values of the target, lower first, if it has just two
    description: str

    @property
    def class_count(self) -> int | None:
        """How many classes the target seems to code, if it is a few whole numbers that are often repeated."""
        codes = np.unique(self.y)
        counts_up = codes[0] in (0, 1) and codes[-1] - codes[0] == len(codes) - 1
        is_few = len(codes) <= (10 * MAX_CODES if counts_up else MAX_CODES) and 3 * len(codes) <= len(self.y)
        return len(codes) if is_few and (codes == codes.round()).all() else None

    def view(self, columns: tuple[Column, ...] | None) -> tuple[int, ...] | None:
        """Return the places in x of the named input columns."""
        if columns is None:
            return None
        return tuple(sorted({k for column in columns for k in self.columns[find_column(list(self.columns), column)]}))

    def targets(self, *, binary: bool | None, standardize: bool) -> Array:
        """Return y as ±1 for a `binary` loss, else as it is or standardised. None is a loss that does not say."""
        if binary is None and self.labels and (np.abs(self.y) != 1).any():
            raise InputError(
                f"the target '{self.target}' has the labels {' and '.join(self.labels)}; give your Loss binary=True "
                "to receive them as −1 and +1, or binary=False to receive them as they are"
            )
        if binary:
            if self.labels is None:
                count = len(np.unique(self.y))
                raise InputError(
                    f"logistic loss needs two labels, but the target '{self.target}' has {count} values; {_PICK}"
                )
            return np.where(self.y > self.y.min(), 1.0, -1.0)
        return _standardized(self.y, self.n) if standardize else self.y


def ripple_target(x: Array) -> Array:
    """Return the noise-free target of `ripple` at the rows of x."""
    radius = np.linalg.norm(x, axis=1)
    return np.cos(np.pi * radius / 2) * np.exp(-np.pi * radius / 10)


def _builtin(settings: DataSettings) -> dict[str, Any]:
    """Return the columns by name, with the target last."""
    if settings.builtin == "ripple":
        rng = np.random.default_rng(settings.seed)
        x = rng.uniform(-5, 5, (settings.points or 512, 2))
        return {"x1": x[:, 0], "x2": x[:, 1], "y": ripple_target(x) + 0.1 * rng.standard_normal(len(x))}
    from sklearn.datasets import load_breast_cancer, load_diabetes

    if settings.builtin == "diabetes":
        bunch, target = load_diabetes(scaled=False), "progression"
        y = _standardized(bunch.target, len(bunch.target))
    else:
        bunch, target = load_breast_cancer(), "diagnosis"
        y = bunch.target_names[bunch.target]
    return dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)) | {target: y}


def _standardized(values: Array, n: int) -> Array:
    """Scale by the first n rows. What is constant there becomes 0."""
    varies = np.ptp(values[:n], axis=0) > 0
    return varies * (values - values[:n].mean(axis=0)) / np.where(varies, values[:n].std(axis=0), 1)


def _encoded(name: str, values: np.ndarray) -> Array:
    """Return a column of numbers as it is, and one of text as an indicator for each category."""
    if values.dtype.kind == "f":
        return values[:, None]
    categories, codes = np.unique(values, return_inverse=True)
    if len(categories) > min(MAX_CATEGORIES, max(2, len(values) - 1)):
        raise InputError(
            f"column '{name}' holds {len(categories)} different texts, such as '{values[0]:.30}', too many for "
            f'categories; make it numbers, or set ignore = ["{name}"] under [data]'
        )
    return np.eye(len(categories))[codes]


def _against_the_rest(name: str, values: np.ndarray, positive: str | float) -> tuple[Array, tuple[str, str]]:
    wanted = f"{positive:g}" if isinstance(positive, float) else category(positive)
    distinct, codes = np.unique(values, return_inverse=True)
    classes = [f"{value:g}" for value in distinct] if values.dtype.kind == "f" else list(distinct)
    if classes.count(wanted) != 1:
        raise InputError(f"data.positive: the target '{name}' has no class '{wanted}'; {suggestion(wanted, classes)}")
    return np.where(codes == classes.index(wanted), 1.0, -1.0), ("the rest", wanted)


def _target(name: str, values: np.ndarray, positive: str | float | None) -> tuple[Array, tuple[str, str] | None]:
    distinct = np.unique(values)
    if len(distinct) == 1:
        raise InputError(f"the target '{name}' is constant, so there is nothing to learn")
    if positive is not None:
        return _against_the_rest(name, values, positive)
    if values.dtype.kind == "f":
        return values, (f"{distinct[0]:g}", f"{distinct[1]:g}") if len(distinct) == 2 else None
    if len(distinct) != 2:
        examples = ", ".join(f"'{text:.20}'" for text in distinct[:4])
        raise InputError(
            f"the target '{name}' should be numbers or two labels, but has {len(distinct)}: {examples}; {_PICK}"
        )
    return np.where(values == distinct[1], 1.0, -1.0), (str(distinct[0]), str(distinct[1]))


def _default_target(names: list[str]) -> str:
    """Return the last column, unless the names point to another."""
    suspects = [name for name in names if name.lower() in TARGET_NAMES]
    if suspects and suspects[-1] != names[-1]:
        raise InputError(
            f"the target could be '{suspects[0]}' or the last column, '{names[-1]}'; set target under [data]"
        )
    return names[-1]


def _columns(settings: DataSettings) -> tuple[dict[str, np.ndarray], str, list[str]]:
    """Return the columns to use by name, the target among them, and remarks on what was left out."""
    if settings.builtin:
        table = _builtin(settings)
        target = find_column(list(table), len(table) if settings.target is None else settings.target)
        ignored = {find_column(list(table), column) for column in settings.ignore} - {target}
        return {name: values for name, values in table.items() if name not in ignored}, target, []
    from .reading import read_table

    frame, remarks = read_table(settings)
    names = list(frame)
    if not names:
        raise InputError("every column is ignored")
    target = _default_target(names) if settings.target is None else find_column(names, settings.target)
    kept = {target, *(find_column(names, column) for column in settings.keep)}
    table = {name: frame[name].to_numpy() for name in names}
    lines = frame.index.to_numpy()
    for place, name in enumerate(names):
        if name not in kept and len(table) > 2 and is_row_number(name, table[name], lines, is_first=place == 0):
            del table[name]
            remarks.append(f"left out '{name}', which numbers the rows (keep = [\"{name}\"] makes it an input)")
    return table, target, remarks


def _chosen_rows(count: int, settings: DataSettings) -> tuple[np.ndarray, int]:
    """Return the rows to train on followed by those to hold out, and how many there are of the first."""
    kept = min(settings.points or count, count)
    held = max(1, round(settings.holdout * kept)) if settings.holdout else 0
    if held >= kept:
        raise InputError(f"holdout = {settings.holdout} leaves none of the {kept} points to train on")
    order = np.random.default_rng([settings.seed, 1]).permutation(count)
    n = kept - held
    return np.concatenate([np.sort(order[:n]), np.sort(order[n:kept])]), n


def load_data(settings: DataSettings) -> Dataset:
    """Read, encode, subsample, split and standardise."""
    table, target, remarks = _columns(settings)
    y, labels = _target(target, table[target], settings.positive)
    inputs = {name: _encoded(name, values) for name, values in table.items() if name != target}
    if not inputs:
        raise InputError(f"there is no input column beside the target '{target}'")
    ends = np.cumsum([block.shape[1] for block in inputs.values()]).tolist()
    columns = {name: tuple(range(end - inputs[name].shape[1], end)) for name, end in zip(inputs, ends, strict=True)}
    x = np.hstack(list(inputs.values()))
    rows, n = _chosen_rows(len(y), settings)
    if not np.ptp(y[rows[:n]]):
        raise InputError(f"the target '{target}' is constant on the {n} points to train on; raise points")

    parts = [f"{len(y)} rows", f"{len(inputs)} input columns", f"target '{target}'"]
    if labels:
        parts[-1] += f" with labels {labels[0]} and {labels[1]}"
    if texts := [f"{name} ({inputs[name].shape[1]})" for name in inputs if table[name].dtype.kind != "f"]:
        parts.append("text as categories in " + ", ".join(texts))
    if constant := sum(not np.ptp(block, axis=0).any() for block in inputs.values()):
        parts.append(f"{constant} constant column(s)")
    if n < len(y):
        held = len(rows) - n
        parts.append(f"{n} points to train on" + (f" and {held} held out" if held else ""))
    x = _standardized(x[rows], n) if settings.standardize else x[rows]
    return Dataset(x, y[rows], n, columns, target, labels, "; ".join(parts + remarks))
