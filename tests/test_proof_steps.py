"""The checklist of the proof: `pytest -v tests/test_proof_steps.py`."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import find, given, settings
from support import strict_json

from triply.simulations import Kernel, Loss
from triply.simulations.model.problem import Design, Objective
from triply.simulations.theory.optimum import find_optimum
from triply.verify import STEPS, check
from triply.verify.supplement.hypotheses import STANDARDS, are_met
from triply.verify.supplement.statements import statement
from triply.verify.supplement.witness import violation
from triply.verify.supplement.worlds.scenes import Scene
from triply.verify.supplement.worlds.strategies import scenes
from triply.verify.supplement.worlds.witnesses import MANY, WITNESSES
from triply.verify.supplement.worlds.world import lin

HOLD = [id for id, step in STEPS.items() if step.expected != "refuted"]
FAIL = [id for id, step in STEPS.items() if step.expected == "refuted"]


@pytest.mark.parametrize("id", HOLD)
def test_holds(id):
    assert check(id)[0].printed.verdict == STEPS[id].expected


@pytest.mark.parametrize("id", FAIL)
def test_fails_as_printed_and_is_repaired(id):
    (checked,) = check(id)
    assert checked.printed.verdict == "refuted" and checked.severity
    assert len(checked.printed.witnesses) == max(1, len(checked.step.witnesses))
    assert checked.repaired.verdict == "proved"


# Worked out on paper, apart from the code.
SIDES = {
    "L5.2.first": [("3/2", "5/4")],
    "R0": [("0", "-3")],
    "A1.3.kernel": [("1/2", "1/4")],
    "eq36": [("335/48", "1/2")],
    "eq36.averaged": [("0", "-77/480")],
    "eq37": [("4", "5/2")],
    "eq41": [("67/4", "5")],
    "eq42": [("3/2", "3/4")],
    "ct": [("6", "4"), ("5/8", "1/2")],
    "coefficients": [("4", "2"), ("3", "3/2")],
    "eq43": [("209/81", "2")],
    "R": [("512", "396")],
    "recursion": [("1", "1/2")],
    "A1.1": [("9", "1")],
    "A1.1.last": [("36", "9")],
    "A1.3": [("507/2", "0")],
    "A1.3.gamma": [("507/2", "234")],
}


@pytest.mark.parametrize("id", SIDES)
def test_witness_values(id):
    found = [(float(witness.left), float(witness.right)) for witness in check(id)[0].printed.witnesses]
    np.testing.assert_allclose(found, [[float(Fraction(side)) for side in pair] for pair in SIDES[id]], rtol=1e-15)


@pytest.mark.parametrize(("id", "sides"), [("eq36", ("3/16", "0")), ("coefficients", ("1", "1/2"))])
def test_the_reports_small_examples(id, sides):
    example = check(id)[0].example
    assert (example.left, example.right) == tuple(map(Fraction, sides))


def test_two_kernels_are_enough_to_break_36():
    two = replace(lin(1, 2, 1), atoms=lin(4, 2, 1).atoms[:2], Cq=Fraction(3, 2))
    scene = Scene.of_kernels(two, 1, 1)
    assert are_met(STANDARDS["as printed"], scene) and violation(statement(STEPS["eq36"].printed), scene)


@pytest.mark.parametrize(("id", "first"), [("eq46", 8), ("eq47", 44)])
def test_first_failure_with_many_kernels(id, first):
    assert next(t for t in range(2, 99) if violation(statement(STEPS[id].printed), Scene(MANY, t))) == first


def test_the_main_witness_meets_all_that_the_authors_could_ask():
    names = (*STANDARDS["as printed"], "threshold", "small-alpha", "c-at-least-1", "c-at-most-3", "loose-floor")
    assert are_met(names, Scene(MANY, 1))


@pytest.mark.parametrize("world", [lin(4, 2, 3), lin(3, math.inf, 2), lin(1, 2, 7)], ids=lambda world: world.name)
def test_the_closed_form_error_equals_enumeration(world):
    scene = Scene(world, 1)
    assert [scene.e(t) for t in range(1, 5)] == [scene.expect(lambda state: state.A, t) for t in range(1, 5)]


def test_the_rate_record_uses_the_worlds_recursion():
    scene = Scene(MANY, 1)
    assert all(scene.e(t + 1) / scene.e(t) == 1 - Fraction(3, 32 * t) + Fraction(9, 64 * t * t) for t in range(1, 20))


def test_the_pair_world_has_its_described_loss():
    assert float(WITNESSES["pair"].world.intercepts[0]) == -2


@settings(max_examples=10)
@given(scenes("theorem A"))
def test_a_worlds_optimum_is_the_numerical_one(scene):
    world = scene.world
    M, L = float(world.M), float(world.L)

    def slope(u, b):
        return np.clip(b + L * u, -M, M)

    def value(u, b):
        return slope(u, b) * (b + L * u - slope(u, b) / 2) / L if L else b * u

    loss = Loss("ramp", value, slope, lambda u, b: L * (abs(b + L * u) < M), M, L)
    design = Design(None, world.intercepts.astype(float), world.n, (Kernel,) * world.m, world.gram.astype(float))
    found = find_optimum(design, Objective(loss, float(world.nu), float(world.p)))
    np.testing.assert_allclose(found.values, world.optimal_values.astype(float), atol=1e-7)


@pytest.mark.parametrize("kind", ["any", "theorem A", "theorem B"])
@pytest.mark.parametrize("whole_runs", [False, True])
def test_the_strategies_reach_several_kernels_unequal_weights_and_noisy_features(kind, whole_runs):
    def rich(scene):
        state = scene.path[-1].after
        return len({float(d) for d in state.history.weights}) > 1 and float(state.noise.dot(state.noise)) > 1e-9

    assert find(scenes(kind, whole_runs=whole_runs), rich, settings=settings(phases=["generate"])).world.m > 1


def test_the_command(triply):
    whole = triply("check", "--json")
    assert whole.code == 0
    assert [row["id"] for row in strict_json(whole.out)] == list(STEPS)
    assert "eq36.averaged" in triply("check").out
    traced = triply("check", "eq36", "--trace").out
    assert "335/48 > 1/2" in traced and "t = 2: point 1, kernel 2" in traced and "thmA" in traced
    assert "ḡ_t = 0 in block 1, -1 in block 2" in traced and "≤ ⟨H_t − F_*, ḡ_t⟩" in traced
    dropped = triply("check", "ct", "--drop", "c-at-most-3")
    assert dropped.code == 1 and dropped.out.count("6 > 4") == 2
    assert triply("check", "eq63").refused("did you mean")
    assert triply("check", "ct", "--drop", "nonsense").refused("c-at-most-3")
    assert triply("check", "--trace").code == 0
