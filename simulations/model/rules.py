"""The update rules, and the steps that they take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, SupportsIndex

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

Schedule = Callable[[Array], Array]
LIMITS = {"spares": 8, "memory": 10**5}


@dataclass(frozen=True, eq=False)
class Rule:
    """How a step changes the state. A user's own variant is another `Rule`.

    Attributes:
        step: a NumPy function of (tile, draw, gamma), in place of the engine's `step`, which it may call.
        shrinks_all: whether the engine's `step` shrinks every block, and not only the drawn one.
        dual: whether the state is W, with h_r = d_r·w_r. Such a rule has the steps 2/(ν(t + 1)) and no floor.
        probabilities: the chance of drawing each kernel, or numbers in proportion. By default they are equal.
        spares: how many more functions it keeps beside the iterate, in `tile.spares`. Each starts at 0.
        memory: how many numbers it keeps for each trajectory, in `tile.memory`. Each starts at 0.
        reports: the place in `tile.spares` of the one to measure, in place of the iterate.
    """

    name: str
    step: Callable[[Any, Any, Array], None] | None = None
    _: KW_ONLY
    shrinks_all: bool = False
    dual: bool = False
    probabilities: Sequence[float] | Array | None = None
    spares: int = 0
    memory: int = 0
    reports: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not (self.step is None or callable(self.step)):
            raise InputError("a Rule takes a name, and then a function of (tile, draw, gamma)")
        for field, most in LIMITS.items():
            if not isinstance(count := getattr(self, field), int) or not 0 <= count <= most:
                raise InputError(f"rule '{self.name}': {field} should be a whole number from 0 to {most}")
        if self.reports is not None and self.reports not in range(self.spares):
            raise InputError(f"rule '{self.name}' has {self.spares} spare(s), so it cannot report {self.reports!r}")

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Keep a named rule the same object in another process."""
        return (_named, (self.name,)) if RULES.get(self.name) is self else super().__reduce_ex__(protocol)

    def chances(self, m: int) -> Array:
        """Return the chance of drawing each of m kernels."""
        given = np.ones(m) if self.probabilities is None else np.asarray(self.probabilities, float)
        if given.shape != (m,) or not ((given > 0) & np.isfinite(given)).all():
            raise InputError(f"rule '{self.name}': probabilities should be {m} positive numbers, one for each kernel")
        return given / given.sum()


BLOCK = Rule("block")
SHRINK_ALL = Rule("shrink-all", shrinks_all=True)
DUAL = Rule("dual", shrinks_all=True, dual=True)
RULES = {rule.name: rule for rule in (BLOCK, DUAL, SHRINK_ALL)}
OWN_RULE = "own"  # what a run's settings call a user's rule


def _named(name: str) -> Rule:
    return RULES[name]


@dataclass(frozen=True)
class Algorithm:
    """An update rule with steps γ_t = theta/(t + offset), or those of a user's `schedule`."""

    rule: Rule
    theta: float
    offset: float
    Cq: float = math.inf
    schedule: Schedule | None = None
    batch: int = 1  # points a step
    features: int = 1  # and features

    @property
    def is_supplements(self) -> bool:
        """Whether a step is the one that the supplement's lemmas are about."""
        return self.rule is BLOCK and self.batch == 1

    def steps(self, t: Array) -> Array:
        """Return γ_t for an array of t."""
        if self.schedule is None:
            return self.theta / (t + self.offset)
        gamma = np.broadcast_to(np.asarray(self.schedule(t), dtype=float), t.shape)
        if (bad := ~(np.isfinite(gamma) & (gamma >= 0))).any():
            raise InputError(f"the schedule gives the step {gamma[bad][0]} at t = {t[bad][0]:.0f}")
        return gamma
