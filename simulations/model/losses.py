"""The four losses. A user's own is another `Loss`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from triply.common.arrays import Array

Pointwise = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Loss:
    """A convex loss l(u, y) of a prediction u, as three elementwise NumPy functions of (u, y).

    `slope` is l′ and `curvature` is l″. `M` bounds |l′| (None if nothing does) and `L` bounds l″.
    A `binary` loss needs two labels, which it receives as −1 and +1. On a target with two other values, such as 0 and
    1, `binary` must be given: False passes them as they are.
    """

    name: str
    value: Pointwise
    slope: Pointwise
    curvature: Pointwise
    M: float | None
    L: float
    binary: bool | None = None

    def error(self, predictions: Array, y: Array) -> Array:
        """Return the share misclassified, with a 0 counting half, or else the mean square, over the last axis."""
        return ((1 - np.sign(predictions * y)) / 2 if self.binary else (predictions - y) ** 2).mean(axis=-1)


def _softplus(z: Array) -> Array:
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def _logcosh(z: Array) -> Array:
    size = np.abs(z)
    return size + np.log(0.5 + 0.5 * np.exp(-2 * size))


def _huber(residual: Array, delta: float) -> Array:
    clipped = np.clip(residual, -delta, delta)
    return clipped * (residual - clipped / 2)


def tanh(z: Array) -> Array:
    """NumPy's, under a name for which the compiled engine has a faster form."""
    return np.tanh(z)


def _logcosh_slope(u: Array, y: Array, delta: float) -> Array:
    return tanh(u - y)


def _logistic_slope(u: Array, y: Array, delta: float) -> Array:
    return 0.5 * (tanh(0.5 * u) - y)


def _huber_slope(u: Array, y: Array, delta: float) -> Array:
    return np.minimum(np.maximum(u - y, -delta), delta)


def _squared_slope(u: Array, y: Array, delta: float) -> Array:
    return u - y


SLOPES = (_logcosh_slope, _logistic_slope, _huber_slope, _squared_slope)  # alike in form, so one engine calls any


def named_loss(name: str, delta: float = 1.0) -> Loss:
    """Return `logcosh`, `logistic`, `huber` (with threshold `delta`) or `squared`."""
    return {
        "logcosh": Loss(
            name,
            value=lambda u, y: _logcosh(u - y),
            slope=partial(_logcosh_slope, delta=delta),
            curvature=lambda u, y: 1 - np.tanh(u - y) ** 2,
            M=1.0,
            L=1.0,
            binary=False,
        ),
        "logistic": Loss(
            name,
            value=lambda u, y: _softplus(-y * u),
            slope=partial(_logistic_slope, delta=delta),
            curvature=lambda u, y: 0.25 * (1 - np.tanh(0.5 * u) ** 2),
            M=1.0,
            L=0.25,
            binary=True,
        ),
        "huber": Loss(
            name,
            value=lambda u, y: _huber(u - y, delta),
            slope=partial(_huber_slope, delta=delta),
            curvature=lambda u, y: 1.0 * (np.abs(u - y) < delta),
            M=delta,
            L=1.0,
            binary=False,
        ),
        "squared": Loss(
            name,
            value=lambda u, y: (u - y) ** 2 / 2,
            slope=partial(_squared_slope, delta=delta),
            curvature=lambda u, y: np.ones_like(u - y),
            M=None,
            L=1.0,
            binary=False,
        ),
    }[name]
