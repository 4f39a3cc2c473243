"""The problems on offer: the built-in ones, and the experiment files in the current folder."""

from pathlib import Path
from typing import NamedTuple

from triply.common.errors import InputError
from triply.common.files import read_toml
from triply.simulations import BUILTINS, Experiment, load_experiment

POINTS, SEEDS, STEPS = 96, 32, 10_000  # of the preview. A file gets twice the points
BANDWIDTHS = {"ripple": (0.25, 0.5), "breast-cancer": (3.0, 6.5), "diabetes": (2.0, 4.0)}


class Offer(NamedTuple):
    names: list[str]
    faults: list[str]  # of the TOML files that cannot be read


def offer() -> Offer:
    found = Offer(list(BUILTINS), [])
    for path in sorted(Path().glob("*.toml")):
        try:
            found.names.extend([path.name] if "data" in read_toml(path) else [])
        except InputError as error:
            found.faults.append(str(error))
    return found


def small_experiment(problem: str) -> Experiment:
    """Return a problem at the preview's size. The address can name only those that are on offer."""
    if problem not in offer().names:
        raise InputError(f"there is no problem called {problem:.60} in this folder")
    experiment = load_experiment(problem)
    points = POINTS if problem in BUILTINS else min(experiment.data.points or 2 * POINTS, 2 * POINTS)
    size = {"points": points, "seeds": SEEDS, "steps": STEPS, "limit": True, "holdout": 0, "test": None}
    return experiment.updated(size | {"sweep": {}})
