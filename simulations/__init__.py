"""Problems, their optimum, the Monte Carlo engine, the limit law and saved runs."""

from .data import load_data, ripple_target
from .errors import InputError, suggestion
from .estimates import BoundCheck, mean_and_stderr
from .exponent import Fit
from .files import Table, read_toml
from .kernels import GAUSSIAN, LAPLACIAN, Family, Kernel
from .limit import Limit, LimitLaw
from .literal import Draw, History, Literal
from .losses import Loss, named_loss
from .measure import QUANTITIES
from .optimum import Optimum
from .plan import Plan, Planner
from .results import Run, Sweep, differences, short_keys
from .runner import library_versions, run_plans, simulate
from .settings import BUILTINS, Experiment, Rule, json_ready, load_experiment, write_template
from .storage import load_run
from .weights import kernel_weights, require_room
from .writing import replacing, require_separate, require_writable, write_csv, write_text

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
