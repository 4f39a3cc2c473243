"""From settings to problems that are ready to run: data read, defaults chosen, optimum found."""

import hashlib
import itertools
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from triply.common.arrays import Index
from triply.common.errors import InputError
from triply.common.fingerprints import fingerprint

from ..inputs import defaults
from ..inputs.data import Dataset, load_data
from ..inputs.settings import MAX_KERNELS, Experiment
from ..model.kernels import FAMILIES, KAPPA, PHI, Kernel
from ..model.losses import Loss, named_loss
from ..model.problem import Design, Objective
from ..model.rules import BLOCK, OWN_RULE, RULES, SHRINK_ALL, Algorithm, Rule, Schedule
from ..model.weights import require_room
from ..theory.limit import Limit, obstacle
from ..theory.optimum import find_optimum
from ..theory.solved import SolvedProblem, Variant
from .constants import RunConstants
from .memory import refusing_exhaustion, require_problem_fits

MAX_SWEEP = 1000
PER_DECADE = 10


def checkpoints(steps: int) -> Index:
    """Return the reported t: a fixed logarithmic grid, and `steps`."""
    grid = np.rint(10 ** (np.arange(13 * PER_DECADE) / PER_DECADE)).astype(np.intp)
    return np.unique(np.append(grid[grid < steps], steps))


@dataclass(frozen=True, eq=False)
class Plan:
    """One run before it starts. `experiment` has every default filled in; `chosen` lists those from the data."""

    experiment: Experiment
    problem: SolvedProblem
    algorithm: Algorithm
    chosen: tuple[str, ...]
    point: dict[str, Any]  # its place in a sweep
    data: Dataset
    own: dict[str, Any]  # the user's loss, kernels, schedule and rule
    kernel_names: tuple[str | None, ...]

    @cached_property
    def variant(self) -> Variant:
        design, objective, optimum = self.problem.design, self.problem.objective, self.problem.optimum
        attractor = None
        if self.algorithm.rule is SHRINK_ALL and design.m > 1:
            attractor = find_optimum(design, replace(objective, nu=design.m * objective.nu), self.algorithm.Cq)
        elif self.algorithm.Cq < min(optimum.max_psi * (1 - 1e-9), defaults.MAX_CQ):
            attractor = find_optimum(design, objective, self.algorithm.Cq, near=optimum)
        return Variant(objective, self.algorithm, optimum, attractor)

    @property
    def constants(self) -> RunConstants:
        objective, optimum, algorithm = self.problem.objective, self.problem.optimum, self.algorithm
        return RunConstants(
            kappa=KAPPA,
            phi=PHI,
            M=objective.loss.M,
            L=objective.loss.L,
            nu=objective.nu,
            p=objective.p,
            m=self.problem.design.m,
            norm=math.sqrt(optimum.norm_sq),
            theta=None if self.own_schedule else algorithm.theta,
            offset=None if self.own_schedule else algorithm.offset,
            max_psi=optimum.max_psi,
            Cq=algorithm.Cq if math.isfinite(algorithm.Cq) else None,
        )

    @property
    def t(self) -> Index:
        return checkpoints(self.experiment["steps"])

    @property
    def own_schedule(self) -> bool:
        return self.algorithm.schedule is not None

    @property
    def own_rule(self) -> str | None:
        """The name of a user's own rule."""
        return self.algorithm.rule.name if self.experiment.algorithm.rule == OWN_RULE else None

    @property
    def no_limit(self) -> str | None:
        """Why the limit law is not given, if it is not."""
        if self.algorithm.rule is not BLOCK or self.algorithm.schedule:
            return "it covers rule block with steps θ/(t + offset)"
        if self.algorithm.batch > 1:
            return "it covers one point a step, and not a batch"
        design, optimum = self.problem.design, self.problem.optimum
        uniform = design.m == 1 or math.isinf(self.problem.objective.p)
        if not uniform and self.algorithm.Cq <= optimum.max_psi:
            return "a weight is on its floor at the optimum"
        return obstacle(design, self.problem.objective, optimum) if self.experiment.run.limit else "run.limit is false"

    @property
    def limit(self) -> Limit | None:
        return (
            None
            if self.no_limit
            else self.problem.limit_law.averaging(self.algorithm.features).at(self.algorithm.theta)
        )

    @cached_property
    def data_hash(self) -> str:
        design = self.problem.design
        return hashlib.sha256(
            repr((design.n, design.x.shape)).encode() + design.x.tobytes() + design.y.tobytes()
        ).hexdigest()

    @cached_property
    def identity(self) -> dict[str, str]:
        """All that decides a trajectory. A user's rule enters by its code; other functions, by their values."""
        design, objective, run = self.problem.design, self.problem.objective, self.experiment.run
        loss, algorithm = objective.loss, self.algorithm

        def digest(description: object, values: np.ndarray) -> str:
            return hashlib.sha256(repr(description).encode() + values.tobytes()).hexdigest()

        kernels = [(kernel.family.name, float(kernel.bandwidth), kernel.columns) for kernel in design.kernels]
        slopes = loss.slope(np.linspace(-9, 9, len(design.y)), design.y)
        plain: dict[str, Any] = {"nu": objective.nu, "p": objective.p, "Cq": algorithm.Cq}
        plain |= {"batch": algorithm.batch, "features": algorithm.features}
        plain["rule"] = fingerprint(*vars(algorithm.rule).values()) if self.own_rule else algorithm.rule.name
        plain |= run.model_dump(include={"steps", "seed", "precision"})
        return {name: str(value) for name, value in plain.items()} | {
            "data": self.data_hash,
            # Single precision forgives the last bits, which depend on the machine.
            "loss": digest((loss.name, loss.M), slopes.astype(np.float32)),
            "kernels": digest(kernels, design.gram.mean(axis=(1, 2)).astype(np.float32)),
            "theta or offset": digest("", algorithm.steps(np.unique(np.geomspace(1, self.t[-1], 10**4).round()))),
        }


@dataclass(eq=False)
class Planner:
    """Turns experiments into plans, and reuses the data, Gram matrices and optima that they have in common.

    `loss`, `kernels`, `schedule` and `rule` are a user's own, and take the place of the experiment's. So does
    `data` that is already read.
    """

    loss: Loss | None = None
    kernels: Sequence[Kernel] | None = None
    schedule: Schedule | None = None
    rule: Rule | None = None
    data: Dataset | None = None
    _data: dict[Any, Dataset] = field(default_factory=dict, repr=False)
    _designs: dict[Any, Design] = field(default_factory=dict, repr=False)
    _problems: dict[Any, SolvedProblem] = field(default_factory=dict, repr=False)

    def plan(self, experiment: Experiment) -> Plan:
        """Return the plan of an experiment, leaving any sweep aside."""
        return self.plans(experiment.updated({"sweep": {}}))[0]

    @refusing_exhaustion()
    def plans(self, experiment: Experiment) -> list[Plan]:
        """Return a plan for each point of the sweep, with the defaults that it would have if it were run alone."""
        base = self._without_replaced(experiment)
        return [self._plan(_at(base, point), point) for point in _points(experiment.sweep)]

    def _without_replaced(self, experiment: Experiment) -> Experiment:
        """Drop the sweep, and the settings whose place the user's own functions take."""
        replaced = [
            *(["model.loss"] if self.loss else []),
            *(["kernels"] if self.kernels is not None else []),
            *(["algorithm.theta", "algorithm.offset"] if self.schedule else []),
        ]
        changes: dict[str, Any] = dict.fromkeys(replaced)
        if self.rule is not None:
            if not isinstance(self.rule, Rule):
                raise InputError(f"rule should be a Rule, not {self.rule!r:.60}; a named one is a setting")
            changes["algorithm.rule"] = self.rule.name if self.rule in RULES.values() else OWN_RULE
        for swept in experiment.sweep:
            if any(("kernels" if swept == "m" else swept).startswith(key) for key in changes):
                raise InputError(f"sweep: {swept} has no effect beside your own loss, kernels, schedule or rule")
        return experiment.updated({"sweep": {}, **changes})

    def _rule(self, experiment: Experiment) -> Rule:
        if rule := self.rule or RULES.get(experiment.algorithm.rule):
            return rule
        raise InputError("these settings are for a rule of your own; pass it from Python, as simulate(..., rule=...)")

    def _plan(self, experiment: Experiment, point: dict[str, Any]) -> Plan:
        own = {"own_loss": self.loss is not None, "own_kernels": self.kernels is not None}
        chosen = defaults.model_defaults(experiment, self._dataset(experiment), **own)
        experiment = experiment.updated(chosen)
        experiment = experiment.updated({"data.standardize_target": bool(experiment.data.standardize_target)})
        if "m" in point:
            experiment = _with_m_kernels(experiment, point["m"])
        problem = self._problem(experiment)
        for key in self._keys_to_choose(experiment):
            chosen[key] = self._default(key, experiment, problem)
            experiment = experiment.updated({key: chosen[key]})
        own_parts = {"loss": self.loss, "kernels": self.kernels, "schedule": self.schedule, "rule": self.rule}
        names = tuple(kernel.name for kernel in self.kernels or experiment.kernels or ())
        shown = (name or str(number) for number, name in enumerate(names, 1))
        for name in (name for name, count in Counter(shown).items() if count > 1):
            raise InputError(f"two kernels are called '{name}'")
        algorithm, data = self._algorithm(experiment, problem), self._dataset(experiment)
        return Plan(experiment, problem, algorithm, tuple(chosen), point, data, own_parts, names)

    def _keys_to_choose(self, experiment: Experiment) -> list[str]:
        """Return the settings that the run uses and the user left out. Each may depend on those before it."""
        has_floor = not self._rule(experiment).dual
        keys = [
            *(["algorithm.theta", "algorithm.offset"] if has_floor and not self.schedule else []),
            *(["algorithm.Cq"] if has_floor else []),
            *("run.steps", "run.precision"),
        ]
        return [key for key in keys if experiment[key] is None]

    def _default(self, key: str, experiment: Experiment, problem: SolvedProblem) -> Any:
        if key == "algorithm.theta":
            return defaults.default_theta(problem.objective, problem.design.m)
        if key == "algorithm.offset":
            return defaults.default_offset(problem.objective, experiment["theta"], problem.noise_gain)
        if key == "algorithm.Cq":
            return defaults.default_Cq(problem.optimum)
        algorithm = self._algorithm(experiment, problem)
        if key == "run.steps":
            return defaults.default_steps(0 if self.schedule else algorithm.offset)
        if algorithm.rule.spares:  # an average gains less at each step than single precision can hold
            return "double"
        first_steps = algorithm.steps(np.arange(1.0, min(experiment["steps"], 1000) + 1))
        return defaults.default_precision(problem.design, problem.objective, first_steps)

    def _dataset(self, experiment: Experiment) -> Dataset:
        key = experiment.data.model_copy(update={"standardize_target": None})
        if key not in self._data:
            self._data[key] = self.data or load_data(key)
        return self._data[key]

    def _kernels(self, experiment: Experiment, data: Dataset) -> tuple[Kernel, ...]:
        if self.kernels is not None:
            if not 1 <= len(self.kernels) <= MAX_KERNELS:
                raise InputError(f"give 1 to {MAX_KERNELS} kernels")
            if any(not 0 <= k < data.x.shape[1] for kernel in self.kernels for k in kernel.columns or ()):
                raise InputError(f"a kernel's columns should be from 0 to {data.x.shape[1] - 1}")
            return tuple(self.kernels)
        return tuple(
            Kernel(
                FAMILIES.get(k.kind) or FAMILIES[f"matern-{k.smoothness}"],
                k.bandwidth or 0,
                data.encoding.view(k.columns),
            )
            for k in experiment.kernels or ()
        )

    def _problem(self, experiment: Experiment) -> SolvedProblem:
        data, model = self._dataset(experiment), experiment.model
        loss, kernels = self.loss or named_loss(str(model.loss), model.delta), self._kernels(experiment, data)
        standardize = bool(experiment.data.standardize_target)
        key = (data, kernels, loss.binary, standardize)
        if key not in self._designs:
            y = data.targets(binary=loss.binary, standardize=standardize)
            require_problem_fits(len(kernels), data.n)
            self._designs[key] = Design.of(data.x, y, data.n, kernels)
        problem = SolvedProblem(self._designs[key], Objective(loss, experiment["nu"], model.p), data.description)
        return self._problems.setdefault((key, model), problem)

    def _algorithm(self, experiment: Experiment, problem: SolvedProblem) -> Algorithm:
        rule, settings = self._rule(experiment), experiment.algorithm
        rule.chances(problem.design.m)
        build = partial(Algorithm, rule, schedule=self.schedule, batch=settings.batch, features=settings.features)
        if rule.dual:
            return build(2 / problem.objective.nu, 1)
        require_room(experiment["Cq"], problem.design.m, problem.objective.p)
        if self.schedule:
            return build(math.nan, math.nan, experiment["Cq"])
        return build(experiment["theta"], experiment["offset"], experiment["Cq"])


def _points(sweep: dict[str, list[Any]]) -> list[dict[str, Any]]:
    if (count := math.prod(map(len, sweep.values()))) > MAX_SWEEP:
        raise InputError(f"the sweep has {count} points; the limit is {MAX_SWEEP}")
    for key, values in sweep.items():
        if len({json.dumps(value, default=str) for value in values}) < len(values):
            raise InputError(f"sweep: {key} lists a value twice")
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def _at(base: Experiment, point: dict[str, Any]) -> Experiment:
    """Return the experiment at a point of a sweep, apart from its `m`."""
    if base.kernels is None and any(key.startswith("kernels.") for key in point):
        base = base.updated({"kernels": [{} for _ in range(defaults.KERNELS)]})
    return base.updated({key: value for key, value in point.items() if key != "m"})


def _with_m_kernels(experiment: Experiment, m: Any) -> Experiment:
    """Spread m kernels over the range of the experiment's bandwidths."""
    kernels = experiment.kernels or ()
    if not isinstance(m, int) or not 1 <= m <= MAX_KERNELS:
        raise InputError(f"sweep: m should be a whole number from 1 to {MAX_KERNELS}, not {m!r}")
    if len({kernel.unnamed.model_copy(update={"bandwidth": None}) for kernel in kernels}) != 1:
        raise InputError("sweep: m needs [[kernels]] that differ only in bandwidth")
    widths = [kernel.bandwidth or 0 for kernel in kernels]
    chosen = widths if m == len(widths) else defaults.spread(min(widths), max(widths), m)
    return experiment.updated({"kernels": [kernels[0].unnamed.model_dump() | {"bandwidth": width} for width in chosen]})
