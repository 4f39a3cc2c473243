"""The exponent of e_t, fitted only where the curve has settled into a power law."""

from dataclasses import dataclass

import numpy as np

from triply.common.arrays import Array, Index

from ..inputs.defaults import OFFSETS_TO_SETTLE
from ..theory.limit import Limit
from .estimates import is_lopsided, mean_and_stderr, plain_stderr

LEAST_SPAN = 5  # of t + offset over the window
MAX_BEND = 0.15  # between the exponents of the window's halves, beyond their sampling error
MAX_HALF_WIDTH = 0.2  # of the interval
FASTEST = 1.2  # the noise of the steps keeps e_t above some C/t, so a faster fall cannot last


@dataclass(frozen=True)
class Fit:
    """e_t ∝ (t + offset)^(−exponent) over the `window` of t, with a 95% `interval` for the sampling error."""

    exponent: float
    interval: tuple[float, float]
    window: tuple[int, int]


def _slope_weights(clock: Array, used: np.ndarray) -> Array:
    """Return the weights on log e_t that give the least-squares exponent over the used checkpoints."""
    centred = used * (np.log(clock) - np.log(clock[used]).mean())
    return -centred / (centred @ centred)


def _combined(samples: Array, weights: Array) -> tuple[float, float]:
    """Return a weighted sum of log e_t, and the half-width of its 95% interval.

    Checkpoints of one trajectory are correlated, so the error comes from each trajectory's influence on the sum.
    """
    from scipy.special import stdtrit

    mean = samples.mean(axis=0)
    stderr = plain_stderr(samples / mean @ weights)
    return float(weights @ np.log(mean)), float(stdtrit(len(samples) - 1, 0.975) * stderr)


def _has_diverged(e: Array, clock: float, limit: Limit | None) -> bool:
    """On a target that is mostly noise e_t first rises to its limit law, which is no divergence."""
    expected = limit.constant / clock if limit and limit.constant else 10 * e[0]
    return bool(e[-1] > 10 * max(e[0], expected))


def _steps_needed(last: int, offset: float, e: float, limit: Limit | None, unsettled: float) -> float:
    """Estimate, to one digit, when the window will begin with e_t within a fifth of the limit law."""
    least = max(OFFSETS_TO_SETTLE * offset, 3 * last, 20 * unsettled)
    window_start: float = last
    if limit and limit.constant:
        clock = last + offset
        excess = max(abs(clock * e / limit.constant - 1), 0.05)
        window_start = 5 * clock * excess  # the excess falls like 1/t where θ is twice its threshold
    return float(f"{max(least, 10 * window_start):.1g}")


def fit_exponent(
    t: Index, samples: Array, offset: float = 0, limit: Limit | None = None, unsettled: float = 0
) -> Fit | str:
    """Fit a line to log e_t against log(t + offset) over the last decade of t, or say what e_t is doing instead.

    Up to t = `unsettled`, the means are known to be unreliable.
    """
    if t[-1] < 100 or len(samples) < 2:
        return "it needs at least 100 steps and 2 trajectories"
    e, _ = mean_and_stderr(samples)
    window = t >= t[-1] / 10
    clock, late = t[window] + offset, samples[:, window]
    if not np.isfinite(e[window]).all():
        return "the run overflowed"
    if not (e[window] > 0).all():
        return "e_t is 0"
    if _has_diverged(e, clock[-1], limit):
        return f"the run diverged, from {e[0]:.3g} to {e.max():.3g}; a larger offset keeps the first steps stable"
    needed = _steps_needed(t[-1], offset, e[-1], limit, unsettled)
    transient = f"e_t is still in its transient, and needs about {needed:,.0f} steps"
    if clock[-1] < LEAST_SPAN * clock[0] or t[window][0] <= unsettled:
        return transient
    if is_lopsided(late).mean() > 0.5:
        return "a few trajectories carry the mean; it needs more seeds, or a larger offset"

    places = np.arange(len(clock))
    exponent, half = _combined(late, _slope_weights(clock, places >= 0))
    middle = len(clock) // 2
    first_half = _slope_weights(clock, places <= middle)
    second_half = _slope_weights(clock, places >= middle)
    bend, bend_half = _combined(late, first_half - second_half)
    if abs(bend) - bend_half > MAX_BEND or exponent - half > FASTEST:
        return transient
    if exponent <= half:
        return "e_t is not measurably falling over the last decade"
    if half > MAX_HALF_WIDTH:
        return f"{len(samples)} trajectories are too few to tell it within {MAX_HALF_WIDTH}; it needs more seeds"
    if exponent > FASTEST:
        return transient
    return Fit(exponent, (exponent - half, exponent + half), (int(t[window][0]), int(t[-1])))
