"""From a file or a built-in name to inputs and targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import InputError
from .losses import Array
from .settings import Column, DataSettings

MAX_CATEGORIES = 50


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

    def view(self, columns: tuple[Column, ...] | None) -> tuple[int, ...] | None:
        """Return the places in x of the named input columns."""
        if columns is None:
            return None
        from .reading import find_column

        return tuple(sorted({k for column in columns for k in self.columns[find_column(list(self.columns), column)]}))

    def targets(self, *, binary: bool, standardize: bool) -> Array:
        """Return y as ±1 for a `binary` loss, else as it is or standardised."""
        if binary:
            if self.labels is None:
                count = len(np.unique(self.y))
                raise InputError(f"logistic loss needs two labels, but the target '{self.target}' has {count} values")
            return np.where(self.y > self.y.min(), 1.0, -1.0)
        return _standardized(self.y, self.n) if standardize else self.y


def ripple_target(x: Array) -> Array:
    """Return the noise-free target of `ripple` at the rows of x."""
    radius = np.linalg.norm(x, axis=1)
    return np.cos(np.pi * radius / 2) * np.exp(-np.pi * radius / 10)


def _source(settings: DataSettings) -> tuple[Mapping[str, Any], str, list[str]]:
    """Return the columns by name, the default target, and remarks."""
    if settings.file:
        from .reading import read_table

        frame, remarks = read_table(settings.file, settings)
        if frame.columns.empty:
            raise InputError("every column is ignored")
        return {name: frame[name].to_numpy() for name in frame}, frame.columns[-1], remarks
    if settings.builtin == "ripple":
        rng = np.random.default_rng(settings.seed)
        x = rng.uniform(-5, 5, (settings.points or 512, 2))
        return {"x1": x[:, 0], "x2": x[:, 1], "y": ripple_target(x) + 0.1 * rng.standard_normal(len(x))}, "y", []
    from sklearn.datasets import load_breast_cancer, load_diabetes

    if settings.builtin == "diabetes":
        bunch, target = load_diabetes(scaled=False), "progression"
        y = _standardized(bunch.target, len(bunch.target))
    else:
        bunch, target = load_breast_cancer(), "diagnosis"
        y = bunch.target_names[bunch.target]
    return dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)) | {target: y}, target, []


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


def _target(name: str, values: np.ndarray) -> tuple[Array, tuple[str, str] | None]:
    distinct = np.unique(values)
    if values.dtype.kind == "f":
        return values, (f"{distinct[0]:g}", f"{distinct[1]:g}") if len(distinct) == 2 else None
    if len(distinct) != 2:
        examples = ", ".join(f"'{text:.20}'" for text in distinct[:4])
        raise InputError(f"the target '{name}' should be numbers or two labels, but has {len(distinct)}: {examples}")
    return np.where(values == distinct[1], 1.0, -1.0), (str(distinct[0]), str(distinct[1]))


def load_data(settings: DataSettings) -> Dataset:
    """Read, encode, subsample, split and standardise."""
    table, target, remarks = _source(settings)
    if settings.target is not None or (settings.ignore and settings.builtin):
        from .reading import find_column

        target = find_column(list(table), target if settings.target is None else settings.target)
        ignored = [find_column(list(table), column) for column in settings.ignore if settings.builtin]
        table = {name: values for name, values in table.items() if name == target or name not in ignored}
    y, labels = _target(target, table[target])
    inputs = {name: _encoded(name, values) for name, values in table.items() if name != target}
    if not inputs:
        raise InputError(f"there is no input column beside the target '{target}'")
    ends = np.cumsum([block.shape[1] for block in inputs.values()]).tolist()
    columns = {name: tuple(range(end - inputs[name].shape[1], end)) for name, end in zip(inputs, ends, strict=True)}
    x = np.hstack(list(inputs.values()))

    kept = min(settings.points or len(y), len(y))
    held = max(1, round(settings.holdout * kept)) if settings.holdout else 0
    if held >= kept:
        raise InputError(f"holdout = {settings.holdout} leaves none of the {kept} points to train on")
    order, n = np.random.default_rng([settings.seed, 1]).permutation(len(y)), kept - held
    rows = np.concatenate([np.sort(order[:n]), np.sort(order[n:kept])])

    parts = [f"{len(y)} rows", f"{len(inputs)} input columns", f"target '{target}'"]
    if labels:
        parts[-1] += f" with labels {labels[0]} and {labels[1]}"
    if texts := [f"{name} ({inputs[name].shape[1]})" for name in inputs if table[name].dtype.kind != "f"]:
        parts.append("text as categories in " + ", ".join(texts))
    if constant := sum(not np.ptp(block, axis=0).any() for block in inputs.values()):
        parts.append(f"{constant} constant column(s)")
    if n < len(y):
        parts.append(f"{n} points to train on" + (f" and {held} held out" if held else ""))
    x = _standardized(x[rows], n) if settings.standardize else x[rows]
    return Dataset(x, y[rows], n, columns, target, labels, "; ".join(parts + remarks))
