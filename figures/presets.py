"""The named experiments behind the figures."""

from functools import cache
from pathlib import Path

from triply.common.files import read_toml
from triply.simulations import Experiment, Planner, Run, load_experiment, run_plans


def preset(name: str, *, quick: bool = False) -> Experiment:
    """Return a preset. A `quick` one has a twentieth of the steps and a quarter of the trajectories."""
    experiment = load_experiment(read_toml(Path(__file__).with_name("presets.toml"))[name])
    smaller = {"steps": experiment["steps"] // 20, "seeds": experiment.run.seeds // 4}
    return experiment.updated(smaller) if quick else experiment


@cache
def preset_runs(name: str, quick: bool) -> list[Run]:
    """Simulate a preset, once in a process."""
    return run_plans(Planner().plans(preset(name, quick=quick)))
