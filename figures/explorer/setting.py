"""The explorer's one state, and its form in the address."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.simulations import BUILTINS, RULES, Experiment

from . import numbers
from .problems import BANDWIDTHS, small_experiment

OF_THE_RUN = ("rule", "theta", "offset", "nu", "p", "Cq")
STATED = ("kappa", "phi", "M", "L")  # bounds, which may be stated larger than the problem's own


@dataclass(frozen=True)
class Setting:
    """`m` is for the built-in problems. A bound that is None is the problem's own."""

    problem: str = "ripple"
    rule: str = "block"
    theta: float = 250
    offset: float = 100
    nu: float = 0.1
    p: float = 2
    m: float = 3
    Cq: float = 2.5
    kappa: float | None = None
    phi: float | None = None
    M: float | None = None
    L: float | None = None

    @classmethod
    def from_address(cls, texts: Mapping[str, str]) -> "Setting":
        return cls(**{name: read(name, texts[name]) for name in asdict(cls()) if name in texts})

    def address(self) -> dict[str, str]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return {name: value if isinstance(value, str) else numbers.written(value) for name, value in given.items()}

    def stated(self) -> dict[str, float]:
        return {name: value for name in STATED if (value := getattr(self, name)) is not None}

    def experiment(self) -> Experiment:
        changes = {name: getattr(self, name) for name in OF_THE_RUN}
        if self.problem in BUILTINS:
            widths = np.geomspace(*BANDWIDTHS[self.problem], int(self.m))
            changes["kernels"] = [{"bandwidth": float(f"{width:.4g}")} for width in widths]
        return small_experiment(self.problem).updated(changes)


def read(name: str, text: str) -> Any:
    """Return the value of a control from its text."""
    if name in numbers.NUMBERS:
        return numbers.read(name, text)
    if name == "problem" or (name == "rule" and text in RULES):
        return text
    raise InputError(f"the rule should be one of {', '.join(RULES)}" if name == "rule" else "there is no such control")
