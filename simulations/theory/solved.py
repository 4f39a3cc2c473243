"""A problem together with its theory."""

from dataclasses import dataclass
from functools import cached_property

from ..model.problem import Objective, Problem
from ..model.rules import Algorithm
from .gain import noise_gain
from .limit import LimitLaw, limit_law
from .optimum import Optimum, find_optimum


class SolvedProblem(Problem):
    """What a problem alone decides. Each part is computed when it is first needed, and then kept."""

    @cached_property
    def optimum(self) -> Optimum:
        return find_optimum(self.design, self.objective)

    @cached_property
    def noise_gain(self) -> float:
        return noise_gain(self.design, self.objective, self.optimum)

    @cached_property
    def limit_law(self) -> LimitLaw:
        return limit_law(self.design, self.objective, self.optimum)


@dataclass(frozen=True, eq=False)
class Variant:
    """An algorithm on an objective. `attractor` is where its rule converges, if that is not the optimum."""

    objective: Objective
    algorithm: Algorithm
    optimum: Optimum
    attractor: Optimum | None = None

    @property
    def targets(self) -> dict[str, Optimum]:
        """The point that each recorded error is measured to."""
        return {"e": self.optimum} | ({"e_attractor": self.attractor} if self.attractor else {})
