"""A user's own rule, and steps that take the mean over points and features."""

import numpy as np
import pytest
from support import pages, same_paths, small

from triply.figures import draw as draw_figure
from triply.simulations import (
    DUAL,
    InputError,
    Planner,
    Rule,
    Sweep,
    blend,
    choose,
    load_run,
    simulate,
    slope,
    step,
    update,
    weight,
)
from triply.verify import constants

DOUBLE = small(precision="double", steps=600)
CHANCES = np.array([0.8, 0.2])


def averaging(tile, draw, gamma):
    step(tile, draw, gamma)
    share = 1 / (draw.t + 1)
    blend(tile, tile.spares[0], draw, 1 - share, share, tile.iterate)


def uneven(tile, draw, gamma):
    step(tile, draw, gamma / (tile.m * CHANCES[draw.kernel]))


AVERAGED = Rule("averaged", averaging, spares=1, reports=0)
UNEVEN = Rule("uneven", uneven, probabilities=CHANCES)


@pytest.mark.parametrize("compiled", [True, False])
def test_the_average_is_that_of_the_iterates(compiled, caplog):
    experiment = DOUBLE.updated({"steps": 12, "compiled": compiled, "holdout": 0.25})
    iterates = [simulate(experiment.updated({"steps": t})).fitted for t in range(1, 13)]
    np.testing.assert_allclose(simulate(experiment, rule=AVERAGED).fitted, np.mean(iterates, axis=0), rtol=1e-10)
    assert "cannot compile" not in caplog.text


def test_averaging_is_measured_alike_either_way_and_lowers_the_error():
    experiment = small(steps=20_000, theta=64, offset=128, seeds=32)
    plain, averaged = simulate(experiment), simulate(experiment, rule=AVERAGED)
    assert averaged.experiment["precision"] == "double"
    assert averaged.e[-1] + 4 * averaged.stderr[-1] < plain.e[-1] - 4 * plain.stderr[-1]
    fast, slow = (simulate(DOUBLE.updated({"compiled": compiled}), rule=AVERAGED) for compiled in (True, False))
    for name, values in fast.paths.items():
        np.testing.assert_allclose(values, slow.paths[name], rtol=1e-8, atol=1e-14, err_msg=name)


def test_uneven_chances_are_drawn_and_their_correction_keeps_the_optimum():
    kernels = next(pages(Planner(rule=UNEVEN).plan(DOUBLE), range(40))).kernel
    assert abs(kernels.mean() - 0.2) < 4 * np.sqrt(0.16 / kernels.size)
    run = simulate(small(steps=100_000, seeds=32, offset=100), rule=UNEVEN)
    assert run.fit.interval[0] < 1.1 and run.fit.interval[1] > 0.9


def test_the_step_written_out_from_its_parts_is_the_step():
    def written_out(tile, draw, gamma):
        tile.memory[draw.lane, 0] += 1
        g = slope(tile, tile.iterate, draw, draw.points[0])
        d = choose(tile.memory[draw.lane, 0] == draw.t, weight(tile, tile.iterate, draw), np.nan)
        draw.coefficients[0] = -gamma * d * g
        update(tile, tile.iterate, draw, 1 - gamma * tile.nu)

    for experiment in (DOUBLE, DOUBLE.updated({"compiled": False})):
        run = simulate(experiment, rule=Rule("written out", written_out, memory=1))
        np.testing.assert_allclose(run.paths["e"], simulate(DOUBLE).paths["e"], rtol=1e-9)


def test_a_rule_that_cannot_be_compiled_still_runs(caplog):
    seen = []

    def logged(tile, draw, gamma):
        seen.append({"t": draw.t, "lanes": len(draw.lane)})
        step(tile, draw, gamma)

    np.testing.assert_allclose(simulate(DOUBLE, rule=Rule("logged", logged)).e, simulate(DOUBLE).e, rtol=1e-9)
    assert seen[-1] == {"t": 600, "lanes": 4} and "Numba cannot compile your rule" in caplog.text


def test_a_compiled_rule_may_make_arrays_and_cannot_read_past_one(caplog):
    def careless(tile, draw, gamma):
        step(tile, draw, gamma * np.ones(1)[draw.kernel])

    with pytest.raises(IndexError):
        simulate(DOUBLE, rule=Rule("careless", careless))
    assert "cannot compile" not in caplog.text


def test_its_run_is_like_any_other_and_claims_no_theorem(tmp_path, triply):
    run = simulate(DOUBLE, rule=UNEVEN, out=tmp_path / "run.npz")
    assert run.limit is None and "c" not in run.paths and load_run(tmp_path / "run.npz").own_rule == "uneven"
    assert all(bound.failed and bound.e_bound is None for bound in constants(run).bounds().values())
    assert "your own rule 'uneven'" in triply("simulate", "run.npz", "--plot", "run.png").out
    labels = [line.get_label() for line in draw_figure("sweep", Sweep([simulate(DOUBLE), run])).axes[0].lines]
    assert labels == ["rule = block", "rule = uneven"]
    with pytest.raises(InputError, match="rule of your own"):
        simulate(run.experiment)


def test_a_saved_run_is_extended_only_by_the_same_rule(tmp_path):
    def scaled(factor, name="scaled"):
        return Rule(name, lambda tile, draw, gamma: step(tile, draw, gamma * (factor if draw.t > 500 else 1)))

    out, experiment = tmp_path / "run.npz", DOUBLE.updated({"compiled": False})
    simulate(experiment.updated({"seeds": 2}), rule=scaled(0.5), out=out)
    assert same_paths(simulate(experiment, rule=scaled(0.5), out=out), simulate(experiment, rule=scaled(0.5)))
    for other in (scaled(0.6), Rule("scaled", uneven), Rule("scaled", scaled(0.5).step, shrinks_all=True), None):
        with pytest.raises(InputError, match=r"other settings \(rule\)"):
            simulate(experiment, rule=other, out=out)


def test_a_named_rule_can_be_given_as_a_value_but_not_impersonated():
    assert same_paths(simulate(DOUBLE, rule=DUAL), simulate(DOUBLE.updated({"rule": "dual"})))
    assert simulate(DOUBLE, rule=Rule("block", shrinks_all=True)).limit is None


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: small(rule="shrinkall"), "did you mean 'shrink-all'"),
        (lambda: simulate(DOUBLE, rule="dual"), "should be a Rule"),
        (lambda: simulate(DOUBLE, rule=averaging), "should be a Rule"),
        (lambda: Rule(averaging), "takes a name"),
        (lambda: Rule("r", reports=0), "cannot report"),
        (lambda: Rule("r", spares=-1), "spares should be"),
        (lambda: simulate(DOUBLE, rule=Rule("r", probabilities=[1, 0])), "2 positive numbers"),
        (lambda: simulate(DOUBLE, rule=Rule("r", probabilities=[1, 2, 3])), "2 positive numbers"),
        (lambda: simulate(small(sweep={"rule": ["block", "dual"]}), rule=UNEVEN), "has no effect"),
        (lambda: small(batch=0), "batch"),
        (lambda: small(features=10**5), "features"),
    ],
)
def test_a_mistake_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_batch_draws_its_points_with_replacement_and_independently():
    points = next(pages(Planner().plan(small(batch=2)), range(100))).points.reshape(2, -1).astype(int)
    counts, expected = np.bincount(12 * points[0] + points[1], minlength=144), points.shape[1] / 144
    assert abs(((counts - expected) ** 2 / expected).sum() - 143) < 4 * np.sqrt(2 * 143)


def test_the_limit_law_counts_the_features():
    experiment = small(steps=100_000, seeds=256, nu=0.05, theta=120, offset=500, points=40)
    one, four = (simulate(experiment.updated({"features": features})) for features in (1, 4))
    clock = four.t[-1] + four.offset
    allowed = 4 * clock * four.stderr[-1]
    assert abs(clock * four.e[-1] - four.limit.constant) < allowed < (one.limit.constant - four.limit.constant) / 3


@pytest.mark.parametrize("changes", [{"batch": 2}, {"features": 2}], ids=str)
def test_no_bound_is_claimed_for_a_mean(changes):
    within = small(theta=1000, offset=1000)
    assert constants(Planner().plan(within)).repaired.e_bound
    plan = Planner().plan(within.updated(changes))
    for bound in constants(plan).bounds().values():
        assert bound.e_bound is None and "one point and one feature a step" in bound.failed
    assert (plan.limit is None) == ("batch" in changes)
