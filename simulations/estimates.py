"""Means over trajectories, and the exponent fitted to them."""

from dataclasses import dataclass

import numpy as np

from .draws import Index
from .losses import Array


@dataclass(frozen=True)
class Fit:
    """e_t ∝ t^(−exponent) over the `window` of t, with a 95% `interval` for the sampling error."""

    exponent: float
    interval: tuple[float, float]
    window: tuple[int, int]


@np.errstate(over="ignore", invalid="ignore")
def mean_and_stderr(samples: Array) -> tuple[Array, Array]:
    """Average over axis 0. An overflowed trajectory makes the mean NaN; one trajectory has no standard error."""
    scale = np.maximum(np.abs(samples).max(axis=0), 1e-300)  # so that squares do not overflow
    mean = np.where(np.isfinite(scale), samples.mean(axis=0), np.nan)
    if len(samples) < 2:
        return mean, np.full_like(mean, np.nan)
    return mean, scale * (samples / scale).std(axis=0, ddof=1) / np.sqrt(len(samples))


def fit_exponent(t: Index, samples: Array) -> Fit | str:
    """Fit a line to log e_t over the last decade of t, or return why none should be fitted."""
    from scipy.special import stdtrit

    if t[-1] < 100 or len(samples) < 2:
        return "it needs at least 100 steps and 2 trajectories"
    last = t >= t[-1] / 10
    mean, _ = mean_and_stderr(samples[:, last])
    if not np.isfinite(mean).all():
        return "the run overflowed"
    if not (mean > 0).all():
        return "e_t is 0"
    centred = np.log(t[last]) - np.log(t[last]).mean()
    weights = -centred / (centred @ centred)
    exponent = float(weights @ np.log(mean))
    # Checkpoints of one trajectory are correlated, so the error comes from each trajectory's influence on the slope.
    _, stderr = mean_and_stderr(samples[:, last] / mean @ weights)
    half = float(stdtrit(len(samples) - 1, 0.975) * stderr)
    if exponent <= half:
        return "e_t is not measurably falling over the last decade"
    return Fit(exponent, (exponent - half, exponent + half), (int(t[last][0]), int(t[-1])))
