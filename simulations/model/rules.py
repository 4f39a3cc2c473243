"""The update rules, and the steps that they take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

Rule = Literal["block", "dual", "shrink-all"]
Schedule = Callable[[Array], Array]


@dataclass(frozen=True)
class Algorithm:
    """An update rule with steps γ_t = theta/(t + offset), or those of a user's `schedule`."""

    rule: Rule
    theta: float
    offset: float
    Cq: float = math.inf
    schedule: Schedule | None = None

    def steps(self, t: Array) -> Array:
        """Return γ_t for an array of t."""
        if self.schedule is None:
            return self.theta / (t + self.offset)
        gamma = np.broadcast_to(np.asarray(self.schedule(t), dtype=float), t.shape)
        if (bad := ~(np.isfinite(gamma) & (gamma >= 0))).any():
            raise InputError(f"the schedule gives the step {gamma[bad][0]} at t = {t[bad][0]:.0f}")
        return gamma
