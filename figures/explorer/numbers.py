"""The explorer's numeric controls: their stops, their ranges, and how what is typed is read."""

import math
from typing import NamedTuple

from triply.common.errors import InputError
from triply.common.symbols import shown


def _decades(low: int, high: int) -> list[float]:
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    return [*(float(f"{step}e{k}") for k in range(low, high) for step in steps), 10.0**high]


class Number(NamedTuple):
    """A slider has the `stops`. Its box takes any value from `least` to `most`."""

    meaning: str
    stops: list[float]
    least: float
    most: float = 1e9


NUMBERS = {
    "theta": Number("size of the steps θ/(t + offset)", _decades(-1, 5), 1e-6),
    "offset": Number("delay of the steps", [0, *_decades(0, 5)], 0),
    "nu": Number("strength of the regulariser", _decades(-3, 1), 1e-6, 1e6),
    "p": Number(
        "norm on the kernel weights", [1.05, 1.1, 1.2, 1.33, 1.5, 2, 3, 4, 6, 10, 20, math.inf], 1.001, math.inf
    ),
    "m": Number("number of kernels", [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64], 1, 256),
    "Cq": Number("no weight is below 1/C_q", _decades(0, 3), 1, 1e12),
    "kappa": Number("bound on the kernels", _decades(0, 2), 0),
    "phi": Number("bound on a product of features", _decades(0, 2), 0),
    "M": Number("bound on the loss's slope", _decades(-1, 3), 0),
    "L": Number("bound on the loss's curvature", _decades(-1, 2), 0),
}


def written(value: float) -> str:
    """Return a value in full, as it stands in a box and in the address."""
    return "∞" if value == math.inf else repr(float(value)).removesuffix(".0")


def _as_number(text: str) -> float:
    top, bar, bottom = text.replace("∞", "inf").replace("−", "-").partition("/")
    try:
        return float(top) / float(bottom if bar else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def read(name: str, text: str) -> float:
    """Read a decimal or a fraction, within the control's range."""
    number, value = NUMBERS[name], _as_number(text)
    if not number.least <= value <= number.most or (name == "m" and not value.is_integer()):
        kind = "a whole number" if name == "m" else "a number"
        raise InputError(f"{shown(name)} should be {kind} from {number.least:g} to {number.most:g}".replace("inf", "∞"))
    return value + 0.0  # so that −0 is 0
