"""An exponent, an interval or a verdict on a bound is given only where it is valid."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import stdtrit
from support import small, strict_json

from triply.simulations import Fit, Limit, load_experiment, simulate
from triply.simulations.runs.estimates import LEVEL, check_bound, plain_stderr
from triply.simulations.runs.exponent import fit_exponent
from triply.simulations.runs.plan import checkpoints

T = checkpoints(100_000)


def noisy(curve, seeds=64, seed=0):
    return curve * np.random.default_rng(seed).gamma(20, 1 / 20, (seeds, len(T)))


@pytest.mark.parametrize("exponent", [0.4, 1])
def test_the_exponent_is_against_the_shifted_clock(exponent):
    fit = fit_exponent(T, noisy((T + 5000.0) ** -exponent), 5000)
    assert fit.exponent == pytest.approx(exponent, abs=2 * (fit.interval[1] - fit.exponent)) and fit.interval[1] < 1.05


@pytest.mark.parametrize(
    ("curve", "offset", "why"),
    [
        (1 / (T + 50_000), 50_000, "transient, and needs about 2,000,000 steps"),
        ((T + 1000.0) ** -2, 1000, "transient"),  # a straight line, but no rate
        (1 / T + 3e-5, 0, "transient"),
        (np.where(T > 1, 1e25 / T, 1), 0, "diverged"),
        (T**0.0, 0, "not measurably falling"),
    ],
    ids=["short", "fast", "bent", "diverged", "flat"],
)
def test_otherwise_it_says_what_is_happening(curve, offset, why):
    assert why in fit_exponent(T, noisy(curve), offset)


def test_the_steps_that_it_asks_for_are_enough():
    limit = Limit(1, 1, 1, 1, 1)

    def fit(t):
        return fit_exponent(t, np.outer([0.99, 1, 1.01], 1 / (t + 100) + 2e5 / (t + 100.0) ** 2), 100, limit)

    asked = int(fit(T).split()[-2].replace(",", ""))
    assert isinstance(fit(checkpoints(asked)), Fit) and not isinstance(fit(checkpoints(asked // 30)), Fit)


def test_a_diverged_run_has_no_exponent_and_exceeds_a_bound(triply):
    settings = [part for s in ("loss=squared", "offset=1800", "steps=10000", "seeds=8") for part in ("--set", s)]
    shown = triply("simulate", "diabetes", *settings, "--bound", "10^12/t", "--out", "run.npz").out
    assert "first exceeded" in shown and "diverged" in shown and "Fitted exponent" not in shown
    result = strict_json(triply("simulate", "run.npz", "--bound", "10^12/t", "--json").out)
    assert result["bound_check"]["exceeded_at"] < 10_000 and result["stderr"][-1] is None


@pytest.mark.parametrize("spread", [0.1, 1, 3])
def test_a_true_bound_is_rarely_called_exceeded_whatever_the_tails(spread):
    rng, trials = np.random.default_rng(1), 400
    draws = (rng.lognormal(-(spread**2) / 2, spread, (16, 20)) for _ in range(trials))
    alarms = np.mean([check_bound(T[1:21], samples, np.ones(20)).exceeded_at is not None for samples in draws])
    assert alarms < LEVEL + 2 * np.sqrt(LEVEL / trials)


@pytest.mark.parametrize(("spread", "bound"), [(0.1, 0.9), (8, 1e-3)])
def test_a_false_bound_is_caught_whatever_the_tails(spread, bound):
    samples = np.random.default_rng(2).lognormal(0, spread, (64, 20))
    assert check_bound(T[1:21], samples, np.full(20, bound)).exceeded_at == 2


def test_an_excess_that_is_not_significant_is_still_reported():
    check = check_bound(T[1:2], np.array([[0.1], [0.2], [9]]), np.ones(1))
    assert (check.exceeded_at, check.above_at) == (None, 2)


@pytest.mark.parametrize("changes", [{}, {"bandwidths": [1], "loss": "squared", "theta": 8}], ids=str)
def test_the_intervals_that_are_given_at_offset_0_cover(changes):
    groups, size = 100, 64
    whole = simulate(small(offset=0, steps=1000, seeds=2 * groups * size, limit=False, **changes))
    parts = [
        replace(whole, paths={name: values[k * size : (k + 1) * size] for name, values in whole.paths.items()})
        for k in range(groups)
    ]
    errors = np.abs([part.e - whole.e for part in parts])[:, 1:] / stdtrit(size - 1, 0.975)
    textbook = np.array([plain_stderr(part.paths["e"]) for part in parts])[:, 1:]
    given = np.array([part.stderr for part in parts])[:, 1:]
    assert (errors > textbook).mean(axis=0).max() > 0.5
    assert (errors > given).mean(axis=0).max() < 0.05 + 4 * np.sqrt(0.05 * 0.95 / groups)
    assert np.isfinite(given[:, -3:]).mean() > 0.9 and "no standard error" in " ".join(parts[0].notes)


def test_the_defaults_keep_their_intervals():
    assert np.isfinite(simulate(load_experiment("breast-cancer", {"points": 60, "steps": 3000})).stderr).all()
