"""The engine is compiled once, and a user's function is compiled where it can be."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial, wraps

import numpy as np
import pytest
from scipy.special import erf
from support import COMMAND, small

from triply.simulations import named_loss, simulate

HUBER = named_loss("huber", 0.2)


@pytest.mark.slow
def test_one_compilation_serves_every_rule_loss_and_precision(tmp_path):
    def said(*changes):
        (tmp_path / "e.toml").write_text(small(**dict(changes)).to_toml())
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run([*COMMAND, "simulate", tmp_path / "e.toml"], env=environment, capture_output=True)
        assert done.returncode == 0
        return done.stderr.decode()

    assert said(("compiled", False)) == ""
    assert said().startswith("Compiling the engine")
    sweep = {"rule": ["dual", "shrink-all"], "loss": ["huber", "squared"], "precision": ["single", "double"]}
    assert said(("kind", "matern"), ("loss", "logistic"), ("p", 3)) == ""
    assert "Compiling" not in said(("sweep", sweep))
    for index in (tmp_path / "cache").rglob("*slope*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert "cannot be kept" in said()


@pytest.mark.parametrize(
    "arguments",
    [["constants", "--from", "ripple"], ["check", "eq36"], ["init"]]
    + [["simulate", "ripple", "--set", "compiled=false", "--set", "steps=10", "--set", "points=9"]],
    ids=lambda arguments: arguments[0],
)
def test_only_a_compiled_run_imports_numba(arguments, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "numpy" in done.stderr and "numba" not in done.stderr


def by_masks(u, y):
    slopes = u - y
    slopes[np.abs(slopes) > 0.2] = 0.2 * np.sign(slopes[np.abs(slopes) > 0.2])
    return slopes


def clipped(function):
    @wraps(function)
    def wrapper(u, y):
        return np.clip(function(u, y), -0.2, 0.2)

    return wrapper


class Unhashable:
    __hash__ = None

    def __call__(self, u, y):
        return HUBER.slope(u, y)


@pytest.mark.parametrize(
    ("slope", "compiles"),
    [
        (lambda u, y: np.minimum(np.maximum(u - y, -0.2), 0.2), True),
        (lambda u, y: np.where(np.abs(u - y) < 0.2, u - y, 0.2 * np.sign(u - y)), True),
        (by_masks, True),
        (lambda u, y: np.clip(u - y, -0.2, 0.2) + 0 * erf(u), False),
        (clipped(lambda u, y: u - y), False),
        (partial(lambda u, y, delta: np.clip(u - y, -delta, delta), delta=0.2), False),
        (Unhashable(), False),
    ],
    ids=["numbers", "where", "masks", "scipy", "decorated", "partial", "object"],
)
def test_a_users_slope_gives_the_same_run_however_it_is_written(slope, compiles, caplog):
    experiment = small(precision="double")
    expected = simulate(experiment, loss=HUBER)
    np.testing.assert_allclose(simulate(experiment, loss=replace(HUBER, slope=slope)).e, expected.e, rtol=1e-9)
    assert ("NumPy runs the step" in caplog.text) != compiles


def test_a_value_that_a_slope_reads_is_never_stale():
    def slope(u, y):
        return np.minimum(np.maximum(u - y, -delta), delta)

    for delta in (0.1, 0.3):
        named = named_loss("huber", delta)
        own, expected = (simulate(small(), loss=loss).e for loss in (replace(named, slope=slope), named))
        np.testing.assert_allclose(own, expected, rtol=1e-6)
