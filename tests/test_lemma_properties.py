"""Property tests of each inequality, in exact worlds that Hypothesis draws and on the engine's trajectories."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import small

from triply.simulations import simulate
from triply.verify import STEPS
from triply.verify.supplement.checking import trials
from triply.verify.supplement.hypotheses import are_met
from triply.verify.supplement.judge import drawn_kind
from triply.verify.supplement.moments import all_sides, needs_all_paths
from triply.verify.supplement.witness import violation
from triply.verify.supplement.worlds.strategies import scenes

NAMED = set()


def true_form(id):
    return trials(STEPS[id])[-1].statement


def check_in(scene, statement):
    """Return whether it had any value there."""
    found = list(all_sides(statement, scene))
    for sides in found:
        excess = float(sides.left - sides.right)
        assert not sides.is_broken, (statement.id, str(violation(statement, scene)))
        assert (abs(excess) if sides.condition.relation == "=" else excess) <= 1e-20  # no interval was too wide to tell
    return bool(found)


def holds(id):
    """Return a test that the step, or its repair where it has one, holds wherever its hypotheses do."""
    statement = true_form(id)
    NAMED.add(statement)

    @given(scenes(drawn_kind(statement, statement.hypotheses), whole_runs=needs_all_paths(statement)))
    def test(scene):
        assume(are_met(statement.hypotheses, scene))
        assume(check_in(scene, statement))

    return test


test_lemma_5_2_increments_are_bounded = holds("L5.2.bound")
test_lemma_5_2_increments_have_mean_zero = holds("L5.2.martingale")
test_lemma_5_2_mean_square = holds("L5.2")

test_lemma_a1_1 = holds("A1.1")
test_lemma_a1_1_triangle_inequality = holds("A1.1.triangle")
test_lemma_a1_1_size_of_the_loss_term = holds("A1.1.xi")
test_lemma_a1_1_size_of_the_block = holds("A1.1.norm")
test_lemma_a1_1_combined = holds("A1.1.combined")
test_lemma_a1_1_last_inequality = holds("A1.1.last")

test_lemma_a1_2 = holds("A1.2")
test_lemma_a1_2_first_inequality = holds("A1.2.first")
test_lemma_a1_2_conditional_mean = holds("A1.2.centred")

test_lemma_a1_3 = holds("A1.3")
test_lemma_a1_3_difference_of_gradients = holds("A1.3.sign")
test_lemma_a1_3_first_cauchy_schwarz = holds("A1.3.cauchy")
test_lemma_a1_3_lipschitz_slope = holds("A1.3.lipschitz")
test_lemma_a1_3_second_cauchy_schwarz = holds("A1.3.schwarz")
test_lemma_a1_3_last_step = holds("A1.3.last")
test_eq48_step_size = holds("eq48")

test_eq42_first_equality = holds("eq42.definition")
test_eq42_first_inequality_through_the_coefficients_of_one_kernel = holds("coefficients")
test_eq42_second_inequality = holds("eq42.psi")
test_eq42_last_inequality = holds("eq42.count")
test_c_t_is_at_most_theta = holds("ct")
test_c_t_is_at_most_1_over_nu_with_an_offset = holds("ct.offset")


def other_lines():
    """Every other line and assumption of a proof that holds, under the kind of world that suits it."""
    held = [trial.statement for step in STEPS.values() for trial in trials(step) if not trial.witnesses]
    lines = [one for end in held for one in (end.assumptions if end.granted else end.ancestry)]
    groups = defaultdict(list)
    for line in dict.fromkeys(lines):
        if line.has_worlds and line not in NAMED and "many-linear" not in line.hypotheses:
            groups[drawn_kind(line, line.hypotheses), needs_all_paths(line)].append(line)
    return groups


OTHERS = other_lines()


@pytest.mark.parametrize(("kind", "whole_runs"), OTHERS)
def test_every_other_line_and_assumption(kind, whole_runs):
    had_values = set()

    @given(scenes(kind, whole_runs=whole_runs))
    def test(scene):
        met = (line for line in OTHERS[kind, whole_runs] if are_met(line.hypotheses, scene))
        had_values.update(line for line in met if check_in(scene, line))

    test()
    assert [line.id for line in OTHERS[kind, whole_runs] if line not in had_values] == []


@given(scenes("no offset"))
def test_eq42_first_inequality_holds_as_printed_with_one_kernel(scene):
    assume(scene.world.m == 1 and scene.t >= 2 and 1 <= scene.world.c <= 3)
    assert violation(trials(STEPS["eq42"])[0].statement, scene) is None


@st.composite
def experiments(draw):
    nu = draw(st.sampled_from([0.25, 1, 4]))
    return small(
        draw(st.lists(st.sampled_from([0.3, 1, 3]), min_size=1, max_size=4)),
        kind=draw(st.sampled_from(["gaussian", "laplacian", "matern"])),
        loss=draw(st.sampled_from(["logcosh", "huber", "logistic"])),
        p=draw(st.sampled_from([1.5, 2, float("inf")])),
        **{"nu": nu, "theta": draw(st.integers(8, 24)) / 8 / nu, "offset": draw(st.sampled_from([0, 1, 5]))},
        **{"steps": 64, "seeds": 16, "limit": False, "precision": "double", "run.seed": draw(st.integers(0, 999))},
    )


@given(experiments())
def test_the_pathwise_inequalities_on_the_engines_trajectories(experiment):
    """Equality is reached, so floats get a margin of rounding; the exact tests above have none."""
    run = simulate(experiment)
    paths, (M, L, nu, theta), slack = (
        run.paths,
        (getattr(run.constants, k) for k in ("M", "L", "nu", "theta")),
        1 + 1e-9,
    )
    assert (paths["c"] <= theta * slack).all()
    assert (paths["term_M"] <= (paths["gamma"] * M * (1 + nu * paths["c"])) ** 2 * slack).all()
    largest_difference = np.sqrt(12 * paths["feature_gap"])  # over the 12 points
    assert (
        np.abs(paths["term_R"]) <= paths["gamma"] * L * largest_difference * np.sqrt(paths["e"]) * slack + 1e-14
    ).all()


def test_the_inequalities_in_expectation_on_the_engines_trajectories():
    run = simulate(small(seeds=2048, steps=100, theta=6, offset=0))
    mean, stderr = run.estimate("term_N")
    assert (np.abs(mean) < 4 * stderr).all()
    assert (run.estimate("feature_gap")[0] <= 4 * run.estimate("a_squares")[0]).all()
