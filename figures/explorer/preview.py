"""A setting with its run and its constants. Only a setting that has all of these is ever shown."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache

from triply.common.errors import InputError
from triply.common.symbols import shown
from triply.simulations import BUILTINS, DUAL, Planner, Run, load_experiment, run_plans
from triply.verify import Constants, constants

from .numbers import written
from .setting import Setting

_FIELDS = {"e_attractor is": "the paler curve is", "Cq": shown("Cq"), "theta": shown("theta"), "nu": shown("nu")}


def in_symbols(message: str) -> str:
    """Put the page's symbols in place of the names that settings have in files."""
    return re.sub(rf"(?<![\w./-])({'|'.join(_FIELDS)})(?![\w./-])", lambda name: _FIELDS[name[0]], message)


@dataclass(frozen=True, eq=False)
class Preview:
    setting: Setting
    run: Run
    constants: Constants

    def value(self, name: str) -> float | None:
        """Return the number that the run and the tables use, which is None where they use none."""
        return self.setting.stated().get(name, getattr(self.run.constants, name))

    def why_fixed(self, name: str) -> str | None:
        """Say why a control cannot be changed, if it cannot."""
        if name in ("theta", "offset", "Cq") and self.setting.rule == DUAL.name:
            return "rule dual has no floor" if name == "Cq" else "rule dual has its own steps"
        if name == "m" and self.setting.problem not in BUILTINS:
            return "the file gives the kernels"
        return "this loss has no such bound" if self.value(name) is None else None


@lru_cache(maxsize=32)
def _simulated(settings: str, stamps: tuple[object, ...]) -> Run:
    """Run the text that is also downloaded. The `stamps` of its data files keep a changed file from the cache."""
    return run_plans([Planner().plan(load_experiment(tomllib.loads(settings)))])[0]


def preview(setting: Setting) -> Preview:
    """Run a setting, or refuse it."""
    experiment = setting.experiment()
    stamps = tuple(path.stat().st_mtime_ns if path.exists() else None for path in experiment.files)
    run = _simulated(experiment.to_toml(), stamps)
    for name, value in setting.stated().items():
        own = getattr(run.constants, name)
        if own is None:
            raise InputError(f"this loss has no bound {shown(name)}")
        if value < own:
            raise InputError(f"{shown(name)} is a bound, so it cannot be below this problem's {written(own)}")
    return Preview(setting, run, constants(run, proof=None, strict=True, **setting.stated()))
