"""Problems, their optimum, the Monte Carlo engine, the limit law and saved runs."""

from triply.common.errors import InputError

from .engine.measure import QUANTITIES
from .engine.rows import choose
from .engine.step import blend, slope, step, update, weight
from .inputs.data import load_data, ripple_target
from .inputs.settings import BUILTINS, Experiment, load_experiment, write_template
from .model.kernels import GAUSSIAN, LAPLACIAN, Family, Kernel
from .model.losses import Loss, named_loss
from .model.rules import BLOCK, DUAL, RULES, SHRINK_ALL, Rule
from .model.weights import kernel_weights, require_room
from .reference import Draw, History, Literal
from .runs.comparison import compare
from .runs.constants import RunConstants
from .runs.estimates import BoundCheck, mean_and_stderr
from .runs.exponent import Fit
from .runs.plan import Plan, Planner
from .runs.results import Run, short_keys
from .runs.runner import Interrupted, run_plans, simulate
from .runs.storage import load_run
from .runs.sweeps import Sweep, differences
from .runs.versions import library_versions
from .theory.limit import Limit, LimitLaw
from .theory.optimum import Optimum

__all__ = [
    "BLOCK",
    "BUILTINS",
    "DUAL",
    "GAUSSIAN",
    "LAPLACIAN",
    "QUANTITIES",
    "RULES",
    "SHRINK_ALL",
    "BoundCheck",
    "Draw",
    "Experiment",
    "Family",
    "Fit",
    "History",
    "InputError",
    "Interrupted",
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
    "RunConstants",
    "Sweep",
    "blend",
    "choose",
    "compare",
    "differences",
    "kernel_weights",
    "library_versions",
    "load_data",
    "load_experiment",
    "load_run",
    "mean_and_stderr",
    "named_loss",
    "require_room",
    "ripple_target",
    "run_plans",
    "short_keys",
    "simulate",
    "slope",
    "step",
    "update",
    "weight",
    "write_template",
]
