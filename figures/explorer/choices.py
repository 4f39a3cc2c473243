"""The explorer's controls, and the experiment that their values stand for."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from triply.common.errors import InputError
from triply.common.files import read_toml
from triply.simulations import BUILTINS, Experiment, Plan, Planner, Run, load_experiment, run_plans
from triply.verify import read_values

POINTS, SEEDS, STEPS = 96, 32, 10_000  # of the preview
BANDWIDTHS = {"ripple": (0.25, 0.5), "breast-cancer": (3.0, 6.5), "diabetes": (2.0, 4.0)}


def _decades(low: int, high: int) -> list[float]:
    return [float(f"{step}e{k}") for k in range(low, high) for step in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)] + [
        10.0**high
    ]


SLIDERS: dict[str, list[float]] = {  # the stops of each
    "theta": _decades(-1, 5),
    "nu": _decades(-3, 1),
    "p": [1.05, 1.1, 1.2, 1.33, 1.5, 2, 3, 4, 6, 10, 20, math.inf],
    "m": [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64],
    "Cq": _decades(0, 3),
    "offset": [0, *_decades(0, 5)],
    "kappa": _decades(-1, 1),
    "phi": _decades(-1, 1),
    "M": _decades(-1, 2),
    "L": [0, *_decades(-2, 1)],
}


@dataclass(frozen=True)
class Choices:
    """The value of every control."""

    theta: float = 250
    nu: float = 0.1
    p: float = 2
    m: float = 3
    Cq: float = 2.5
    offset: float = 100
    kappa: float = 1
    phi: float = 2
    M: float = 1
    L: float = 1
    problem: str = "ripple"
    rule: str = "block"
    complaint: str = ""  # about the last thing typed or chosen

    def changed(self, name: str, value: object) -> "Choices":
        """Return the choices after a control has changed. An experiment file brings its own settings."""
        try:
            if name in SLIDERS:
                return replace(self, complaint="", **{name: _typed(name, str(value))})  # type: ignore[arg-type]
            new = replace(self, complaint="", **{name: value})  # type: ignore[arg-type]
            if name != "problem" or value in BUILTINS:
                return new
            plan = Planner().plan(_preview_of(new.problem))
            used = {key: plan.experiment[key] for key in ("theta", "nu", "p", "Cq", "offset", "rule")}
            taken = {key: value for key, value in used.items() if value is not None}
            return replace(new, m=plan.problem.design.m, **taken)
        except InputError as error:
            return replace(self, complaint=str(error))

    def nearest_stop(self, name: str) -> int:
        logs = np.log(np.clip([getattr(self, name), *SLIDERS[name]], 1e-9, 1e9))
        return int(np.abs(logs[1:] - logs[0]).argmin())

    def experiment(self) -> Experiment:
        """Return the preview's experiment."""
        settings = {key: getattr(self, key) for key in ("theta", "nu", "p", "Cq", "offset", "rule")}
        if self.problem in BUILTINS:
            widths = np.geomspace(*BANDWIDTHS[self.problem], int(self.m))
            settings["kernels"] = [{"bandwidth": float(f"{width:.4g}")} for width in widths]
        return _preview_of(self.problem).updated(settings)


def _typed(name: str, text: str) -> float:
    value = float(read_values({name: text})[name])
    if name == "m" and value > 256 or math.isfinite(value) and value and not 1e-9 <= value <= 1e9:
        raise InputError(f"{name} = {value:g} is beyond what the explorer shows")
    return value


def problems() -> list[str]:
    """Return the built-in problems and the experiment files in the current folder."""

    def is_experiment(path: Path) -> bool:
        try:
            return "data" in read_toml(path)
        except InputError:
            return False

    return [*BUILTINS, *sorted(path.name for path in Path().glob("*.toml") if is_experiment(path))]


def _preview_of(problem: str) -> Experiment:
    experiment = load_experiment(problem)
    points = POINTS if problem in BUILTINS else min(experiment.data.points or 2 * POINTS, 2 * POINTS)
    return experiment.updated({"points": points, "seeds": SEEDS, "steps": STEPS, "sweep": {}})


def plan(choices: Choices) -> Plan:
    return Planner().plan(choices.experiment())


def preview(plan: Plan) -> Run:
    """Run the small Monte Carlo preview."""
    return run_plans([plan], workers=1)[0]


def _best_theta() -> Choices:
    base = Choices(offset=50)
    return replace(base, theta=float(f"{plan(base).problem.limit_law.best[0]:.3g}"))


STORIES = {
    "Printed condition met, yet slower than 1/t": lambda: Choices(theta=2, nu=1, p=10, m=8, Cq=1.5, offset=0),
    "The first steps overshoot": lambda: Choices(theta=25, nu=1, m=1, Cq=1, offset=0),
    "c_t above θ": lambda: Choices(theta=4, nu=1, m=1, Cq=1, offset=0),
    "The repaired schedule": Choices,
    "The best θ": _best_theta,
}
