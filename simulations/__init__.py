"""Problems, their optimum, the Monte Carlo engine, the limit law and saved runs."""

from triply.common.errors import InputError, suggestion
from triply.common.files import Table, read_toml
from triply.common.writing import replacing, require_separate, require_writable, write_csv, write_text

from .engine.measure import QUANTITIES
from .inputs.data import load_data, ripple_target
from .inputs.settings import BUILTINS, Experiment, Rule, json_ready, load_experiment, write_template
from .model.kernels import GAUSSIAN, LAPLACIAN, Family, Kernel
from .model.losses import Loss, named_loss
from .model.weights import kernel_weights, require_room
from .reference import Draw, History, Literal
from .runs.estimates import BoundCheck, mean_and_stderr
from .runs.exponent import Fit
from .runs.plan import Plan, Planner
from .runs.results import Run, Sweep, differences, short_keys
from .runs.runner import library_versions, run_plans, simulate
from .runs.storage import load_run
from .theory.limit import Limit, LimitLaw
from .theory.optimum import Optimum

__all__ = [
    "BUILTINS",
    "GAUSSIAN",
    "LAPLACIAN",
    "QUANTITIES",
    "BoundCheck",
    "Draw",
    "Experiment",
    "Family",
    "Fit",
    "History",
    "InputError",
    "Kernel",
    "Limit",
    "LimitLaw",
    "Literal",
    "Loss",
    "Optimum",
    "Plan",
    "Planner",
    "Rule",
    "Run",
    "Sweep",
    "Table",
    "differences",
    "json_ready",
    "kernel_weights",
    "library_versions",
    "load_data",
    "load_experiment",
    "load_run",
    "mean_and_stderr",
    "named_loss",
    "read_toml",
    "replacing",
    "require_room",
    "require_separate",
    "require_writable",
    "ripple_target",
    "run_plans",
    "short_keys",
    "simulate",
    "suggestion",
    "write_csv",
    "write_template",
    "write_text",
]
