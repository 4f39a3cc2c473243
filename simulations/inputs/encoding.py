"""From a table's columns to the numbers that the kernels see, alike for training points and new ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

from .columns import Column, find_columns

MAX_CATEGORIES = 50

Table = Mapping[str, np.ndarray]


class Scaling(NamedTuple):
    """What is constant on the training points has the `spread` 0, and becomes 0."""

    mean: Array
    spread: Array

    @classmethod
    def of(cls, values: Array) -> "Scaling":
        return cls(values.mean(axis=0), values.std(axis=0) * (np.ptp(values, axis=0) > 0))

    def applied(self, values: Array) -> Array:
        varies = self.spread > 0
        return varies * (values - self.mean) / np.where(varies, self.spread, 1)


def _categories(name: str, values: np.ndarray) -> list[str] | None:
    if values.dtype.kind == "f":
        return None
    categories = np.unique(values).tolist()
    if len(categories) > min(MAX_CATEGORIES, max(2, len(values) - 1)):
        raise InputError(
            f"column '{name}' holds {len(categories)} different texts, such as '{values[0]:.30}', too many for "
            f'categories; make it numbers, or set ignore = ["{name}"] under [data]'
        )
    return categories


@dataclass(frozen=True)
class Encoding:
    """A column of numbers stays as it is. One of text becomes an indicator for each of its `categories`."""

    categories: Mapping[str, list[str] | None]  # for each input column

    @classmethod
    def of(cls, inputs: Table) -> "Encoding":
        return cls({name: _categories(name, values) for name, values in inputs.items()})

    @cached_property
    def columns(self) -> dict[str, tuple[int, ...]]:
        """Where each input column is among the encoded ones."""
        widths = [len(texts) if texts else 1 for texts in self.categories.values()]
        ends = np.cumsum(widths).tolist()
        return {name: tuple(range(end - w, end)) for name, w, end in zip(self.categories, widths, ends, strict=True)}

    def view(self, columns: tuple[Column, ...] | None) -> tuple[int, ...] | None:
        """Return the places of some input columns among the encoded ones."""
        if columns is None:
            return None
        return tuple(sorted({k for name in find_columns(list(self.columns), columns) for k in self.columns[name]}))

    def _block(self, name: str, values: np.ndarray) -> Array:
        categories = self.categories[name]
        if (categories is None) != (values.dtype.kind == "f"):
            here, there = ("text", "numbers") if categories is None else ("numbers", "text")
            raise InputError(f"column '{name}' holds {here}, where the training data has {there}")
        return values[:, None] if categories is None else (values[:, None] == np.array(categories)).astype(float)

    def encoded(self, table: Table) -> Array:
        """Return the input columns as numbers. A text that is none of the categories has no indicator set."""
        for name in (name for name in self.categories if name not in table):
            raise InputError(f"there is no column '{name}', which the training data has")
        return np.hstack([self._block(name, table[name]) for name in self.categories])

    def remarks_on(self, table: Table) -> Iterator[str]:
        for name, categories in self.categories.items():
            if categories and (unseen := sorted(set(table[name]).difference(categories))):
                yield f"'{unseen[0]:.30}' in column '{name}' is not in the training data, and counts as no category"
