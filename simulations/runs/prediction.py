"""F_t at new points. The first trajectory is run again from its seed, and carries those points along."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

from ..engine.loop import Job
from ..engine.state import Tables
from ..inputs.data import Dataset
from ..inputs.new_points import read_new_points
from ..theory.solved import Variant
from .memory import refusing_exhaustion
from .plan import Planner
from .workers import run_locally

if TYPE_CHECKING:
    from .results import Run

GROUP_BYTES = 2**28  # for the points that one pass carries
TOLERANCE = 1e-3  # relative, between the replayed and the recorded values; they differ by rounding alone


def _own_parts(run: "Run", given: dict[str, Any]) -> dict[str, Any]:
    """Return the user's own functions. A saved run holds no code, so they must then be given again."""
    experiment = run.experiment
    is_own = {"loss": not experiment.model.loss, "kernels": not experiment.kernels}
    is_own |= {"schedule": run.own_schedule, "rule": run.own_rule is not None}
    parts = {name: run.own.get(name) if given[name] is None else given[name] for name in is_own if is_own[name]}
    if missing := [name for name, part in parts.items() if part is None]:
        again = ", ".join(f"{name}=..." for name in missing)
        raise InputError(f"a saved run does not hold your own {' or '.join(missing)}; give predict(X, {again})")
    return parts


def _replayed(run: "Run", training: Dataset, x: Array, own: dict[str, Any]) -> Array:
    """Return the last F_t at x, which is carried like held-out points and so changes nothing."""
    n, settings = training.n, run.experiment.run
    carried = replace(training, x=np.vstack([training.x, x]), y=np.append(training.y, np.full(len(x), training.y[0])))
    plan = Planner(**own, data=carried).plan(run.experiment)
    variant = Variant(plan.problem.objective, plan.algorithm, run.optimum)
    job = Job(Tables.of(plan.problem.design, settings.real), [variant], run.t, settings.seed)
    ((records,),) = run_locally(job, run.trajectories[:1].tolist(), 1, None, compiled=settings.compiled)
    if not np.abs(records.fitted[:n] - run.fitted[:n]).max() <= TOLERANCE * np.abs(run.fitted[:n]).max():
        cause = "the functions that you gave" if own else "other library versions, or steps that magnify rounding"
        raise InputError(f"the first trajectory did not come out as it was recorded; the cause may be {cause}")
    return records.fitted[n:]


@refusing_exhaustion()
def predict(run: "Run", points: Any, given: dict[str, Any]) -> Array:
    training = run.training
    if training is None:
        raise InputError(
            "this run was saved in a format before version 4, which did not keep the training points or their "
            "scaling, so it cannot predict; give it to simulate as out=, with the same settings, to add them"
        )
    if not np.isfinite(run.fitted).all():
        raise InputError("the first trajectory overflowed, so it has no predictions")
    own = _own_parts(run, given)
    table = read_new_points(points, training, run.experiment.data)
    x = training.scaled(training.encoding.encoded(table))
    for remark in training.encoding.remarks_on(table):
        logging.getLogger("triply").warning(remark)
    a_point = 32 * (len(run.t) + x.shape[1] + 9 * run.constants.m + 16 * run.experiment["features"])
    size = max(1, GROUP_BYTES // a_point)
    values = np.concatenate([_replayed(run, training, x[at : at + size], own) for at in range(0, len(x), size)])
    return training.in_targets_units(values) if run.target_is_scaled else values
