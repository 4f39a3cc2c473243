"""The functions of a world as vectors, in the spaces in which the proofs measure them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...algebra.exact import Number


@dataclass(frozen=True, eq=False)
class Kernels:
    """The sum of the kernels' spaces. A vector has a coefficient for each k_r(x_j, ·), and block r counts 1/d_r."""

    gram: np.ndarray
    weights: np.ndarray | None = None

    def values(self, entries: np.ndarray) -> np.ndarray:
        return (self.gram * entries[:, None, :]).sum(axis=2)

    def dot(self, u: "Vector", v: "Vector") -> Number:
        blocks = (u.entries * v.values).sum(axis=1)
        return (blocks if self.weights is None else blocks / self.weights).sum()


class MeanSquare:
    """Functions of x, one or one for each block, under the root mean square. A vector has their values."""

    def values(self, entries: np.ndarray) -> np.ndarray:
        return entries

    def dot(self, u: "Vector", v: "Vector") -> Number:
        return (u.entries * v.entries).sum() / u.entries.shape[1]


MEAN_SQUARE = MeanSquare()


@dataclass(frozen=True, eq=False)
class Vector:
    space: Kernels | MeanSquare
    entries: np.ndarray  # [blocks, points]

    @cached_property
    def values(self) -> np.ndarray:
        """Each block's value at each point."""
        return self.space.values(self.entries)

    def _require_alike(self, other: "Vector") -> None:
        if other.space is not self.space or other.entries.shape != self.entries.shape:
            raise ValueError("a line mixes vectors of two spaces")

    def dot(self, other: "Vector") -> Number:
        self._require_alike(other)
        return self.space.dot(self, other)

    def __add__(self, other: "Vector") -> "Vector":
        self._require_alike(other)
        return Vector(self.space, self.entries + other.entries)

    def __mul__(self, factor: Any) -> "Vector":
        return Vector(self.space, self.entries * np.array(factor, object))

    __rmul__ = __mul__
