"""The settings that a user leaves out."""

import math
from collections import Counter
from typing import Any

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

from ..model.kernels import PHI
from ..model.problem import Design, Objective
from ..theory.optimum import Optimum
from .data import Dataset
from .settings import Experiment, KernelSettings

NU = 0.01
KERNELS = 3
MAX_CQ = 1e12
OFFSETS_TO_SETTLE = 40  # steps, in offsets, after which the start is usually forgotten
LEAST_STEPS, MOST_STEPS = 10**5, 5 * 10**6


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _rounded_up(value: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - 2)
    return _rounded(math.ceil(value / unit - 1e-9) * unit)


def spread(low: float, high: float, count: int) -> list[float]:
    """Return `count` bandwidths from `low` to `high`, evenly on a log scale. One alone is in the middle."""
    return [_rounded(value) for value in (np.geomspace(low, high, count) if count > 1 else [math.sqrt(low * high)])]


def _bandwidth_range(x: Array, kind: str) -> tuple[float, float]:
    """From the distance that takes in 2% of the points to the median distance."""
    from scipy.spatial.distance import pdist

    distances = pdist(x[:: math.ceil(len(x) / 600)], "cityblock" if kind == "laplacian" else "euclidean")
    low, high = np.quantile(distances[distances > 0], [0.02, 0.5]) if distances.any() else (1, 1)
    return float(low), float(high)


def _default_loss(data: Dataset) -> str:
    if data.labels:
        return "logistic"
    if count := data.class_count:
        raise InputError(
            f"the target '{data.target}' looks like the codes of {count} classes; set positive under [data] to pick "
            'one class against the rest, or name a loss, such as loss = "logcosh", to regress on the codes'
        )
    return "logcosh"


def model_defaults(experiment: Experiment, data: Dataset, *, own_loss: bool, own_kernels: bool) -> dict[str, Any]:
    """Return the defaults that define the problem."""
    chosen: dict[str, Any] = {}
    if experiment.model.loss is None and not own_loss:
        chosen["model.loss"] = _default_loss(data)
    is_regression = not data.labels and not own_loss
    if experiment.data.standardize_target is None and experiment.data.standardize and is_regression:
        chosen["data.standardize_target"] = True  # logcosh and huber have a scale, and the model has no intercept
    if experiment.model.nu is None:
        chosen["model.nu"] = NU
    kernels = experiment.kernels or (KernelSettings.parse({}),) * KERNELS
    alike = Counter(kernel.unnamed for kernel in kernels if kernel.bandwidth is None)
    if alike and not own_kernels:
        bandwidths = {}
        for kernel, count in alike.items():
            view, x = data.encoding.view(kernel.columns), data.x[: data.n]
            bandwidths[kernel] = iter(spread(*_bandwidth_range(x[:, view] if view else x, kernel.kind), count))
        chosen["kernels"] = [
            kernel.model_dump() | {"bandwidth": kernel.bandwidth or next(bandwidths[kernel.unnamed])}
            for kernel in kernels
        ]
    return chosen


def default_theta(objective: Objective, m: int) -> float:
    """Twice the largest value that the limit law's threshold can take, so the start is forgotten like 1/t²."""
    return _rounded_up(m / (objective.nu * (objective.q - 1)))


def default_offset(objective: Objective, theta: float, gain: float) -> float:
    """Keep the first steps from overshooting, through the noise's loop and at the drawn point itself.

    The second needs a wider margin under a loss of unbounded slope, where nothing damps a rare large step.
    """
    loss = objective.loss
    direct = loss.L * PHI * (2 if loss.M is None else 1)
    return _rounded_up(theta * max(objective.nu, gain + direct))


def default_steps(offset: float) -> int:
    """Enough for the start to be forgotten, which takes many offsets."""
    return round(min(_rounded_up(max(LEAST_STEPS, OFFSETS_TO_SETTLE * offset)), MOST_STEPS))


def default_Cq(optimum: Optimum) -> float:
    """A floor at half the smallest optimal weight, which leaves the optimum alone."""
    return _rounded_up(min(2 * optimum.max_psi, MAX_CQ))


def default_precision(design: Design, objective: Objective, gamma: Array) -> str:
    """Single, unless the first steps `gamma` or the scales could overflow it, or the features' angles are huge."""
    loss = objective.loss
    stiffness = objective.nu + (loss.L * PHI if loss.M is None else 0)
    growth = np.log(np.maximum(gamma * stiffness - 1, 1)).sum()
    reach = np.abs(design.x).max(axis=0, keepdims=True)
    angle = max(kernel.view(reach).max() for kernel in design.kernels)
    moderate = all(1e-12 < size < 1e12 for size in (objective.nu, np.abs(design.y).max()))
    return "single" if growth <= 10 and angle <= 1e3 and moderate else "double"
