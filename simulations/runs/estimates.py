"""Means over trajectories, how far they can be trusted, and whether they pass a bound."""

from dataclasses import dataclass

import numpy as np

from triply.common.arrays import Array, Index

LEVEL = 0.05  # the chance of calling a true bound exceeded, over all the checkpoints together
ENOUGH_CARRIERS = 40
MILD_GROWTH = 3
_STAKES = np.array([0.01, 0.03, 0.1, 0.3, 0.6, 1.0])


@dataclass(frozen=True)
class BoundCheck:
    """The first t at which e_t is significantly above a bound, and the first at which its estimate is above it."""

    exceeded_at: int | None
    above_at: int | None


def _scale(samples: Array) -> Array:
    """Return what to divide by, so that squares do not overflow."""
    return np.maximum(np.abs(samples).max(axis=0), 1e-300)


@np.errstate(over="ignore", invalid="ignore")
def plain_stderr(samples: Array) -> Array:
    """Return the textbook standard error of the mean over axis 0. One trajectory has none."""
    if len(samples) < 2:
        return np.full(samples.shape[1:], np.nan)
    scale = _scale(samples)
    return scale * (samples / scale).std(axis=0, ddof=1) / np.sqrt(len(samples))


@np.errstate(over="ignore", invalid="ignore")
def is_lopsided(samples: Array) -> np.ndarray:
    """Return where a few trajectories carry the mean, by Kish's effective sample size (Σ|x|)²/Σx².

    There the mean depends on events that most samples miss, so no spread of the sample says how wrong it is.
    """
    sizes = np.abs(samples) / _scale(samples)
    carriers = sizes.sum(axis=0) ** 2 / np.square(sizes).sum(axis=0)
    return carriers < min(len(samples) / 4, ENOUGH_CARRIERS)


@np.errstate(over="ignore", invalid="ignore")
def mean_and_stderr(samples: Array) -> tuple[Array, Array]:
    """Average over axis 0. An overflowed trajectory makes the mean NaN, and a lopsided mean has no standard error."""
    mean = np.where(np.isfinite(samples).all(axis=0), samples.mean(axis=0), np.nan)
    return mean, np.where(is_lopsided(samples), np.nan, plain_stderr(samples))


@np.errstate(over="ignore")
def end_of_overshoot(t: Index, offset: float, pull: Array, m: int) -> float:
    """Return the t up to which overshooting steps leave rare, huge trajectories that a sample is likely to miss.

    A step multiplies its block by 1 − `pull`, which is given at each t. Such trajectories were seen to spoil the
    intervals up to 25·m times the clock of the last step that expands.
    """
    growth = np.maximum(pull - 1, 1)
    if growth.prod() <= MILD_GROWTH:
        return 0
    return float(30 * m * (t[growth > 1][-1] + offset) - offset)


def _evidence(ratios: Array) -> Array:
    """Return the log of a bettor's wealth, who stakes a share of it on each ratio in turn being above 1.

    If non-negative ratios have a mean of at most 1, then so has the wealth, whatever their tails. So by Markov's
    inequality it reaches 1/α with a chance of at most α.
    """
    from scipy.special import logsumexp

    by_stake = [np.log(1 - stake + stake * ratios).sum(axis=0) for stake in _STAKES]
    return logsumexp(by_stake, axis=0) - np.log(len(_STAKES))


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def check_bound(t: Index, samples: Array, bound: Array) -> BoundCheck:
    """Test whether the mean of non-negative samples [trajectories, t] is above a bound. An overflow is above any.

    Student's test sees a small excess, and the bet sees a large one that heavy tails hide. They share the `LEVEL`.
    """
    from scipy.special import stdtrit

    bound = bound + 1e-9 * np.abs(bound)  # e_1 is exact only to rounding
    level = LEVEL / (2 * len(t))
    mean, stderr = mean_and_stderr(samples)
    overflowed = np.isnan(mean) & ~np.isnan(bound)
    above = (mean > bound) | overflowed
    by_student = mean - stdtrit(len(samples) - 1, 1 - level) * stderr > bound
    by_betting = _evidence(np.maximum(samples, 0) / np.maximum(bound, 1e-300)) > -np.log(level)
    is_certain = overflowed | (bound <= 0) | (t == 1)
    exceeded = above & (is_certain | by_student | by_betting)
    return BoundCheck(*(int(t[where][0]) if where.any() else None for where in (exceeded, above)))
