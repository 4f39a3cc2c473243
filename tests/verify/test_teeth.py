"""Planted errors, each of which the checks must catch."""

from dataclasses import replace

import pytest

from triply.verify import STEPS, check
from triply.verify.algebra.exact import sqrt
from triply.verify.algebra.formulas import symbol
from triply.verify.algebra.kernel import Kernel, Obligation
from triply.verify.algebra.parser import parse_conditions
from triply.verify.algebra.solver import Budget, solve
from triply.verify.proof.judge import judge, violation
from triply.verify.proof.scalar import attempt
from triply.verify.proof.statements import Identity, Induction, Inequality, Statement
from triply.verify.supplement.steps import lemma_a_1, theorems
from triply.verify.supplement.worlds.search import WORLDS
from triply.verify.supplement.worlds.strategies import sample


def true_form(id):
    return STEPS[id].repaired or STEPS[id].printed


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("A1.1.last", "(1 + nu*c)^2", "(1 + nu*c)"),
        ("A1.1.last", "<= gamma^2*", "<= "),
        ("A1.1.last", "<= gamma^2*", "<= gamma*"),
        ("A1.1.triangle", "(x + w*y)^2", "(x - w*y)^2"),
        ("A1.1.xi", "root_kappa^2*M^2", "root_kappa^2*M"),
        ("A1.1.norm", "abs(v)*abs(w)", "v*w"),
        ("A1.3.cauchy", "<= gap^2*k_k", "<= gap^2"),
        ("A1.3.lipschitz", "L^2", "L"),
        ("eq48", "abs(R)", "R"),
        ("L5.2.bound", "(kappa + phi)", "phi"),
        ("L5.2", "<= a^2*M^2*phi^2,", "<= a^2*M^2*phi,"),
        ("eq37", "(p - 1)/p", "2*(p - 1)/p"),
        ("eq46.algebra", "sqrt(2)*", ""),
        ("R0", "2*Q0*R0", "Q0*R0"),
        ("thmA.tight.shortcut", " + b^2/4", ""),
    ],
)
def test_an_error_in_a_scalar_proof_is_refuted(id, old, new):
    proof = true_form(id).proofs[0]
    assert old in proof.goal
    verdict, _, witness = attempt(replace(proof, goal=proof.goal.replace(old, new)))
    assert verdict == "refuted" and witness


@pytest.mark.parametrize(
    ("statement", "old", "new"),
    [
        (theorems.LEMMA_S, "R0^2", "R0"),
        (theorems.LEMMA_S, "(1 + offset)*e[1]", "e[1]"),
        (theorems.B_SQUARES, "3/", "2/"),
    ],
    ids=["square", "offset", "factor"],
)
def test_an_error_in_an_induction_is_refuted(statement, old, new):
    (proof,) = statement.proofs
    assert (
        attempt(Induction(proof.file | {"claim": proof.file["claim"].replace(old, new)}, proof.given))[0] == "refuted"
    )


def test_an_error_in_an_identity_is_not_proved():
    assert attempt(Identity.of("h - gamma/psi*(g*k + nu*psi*h)", "(1 + gamma*nu)*h - gamma*g*k/psi"))[0] != "proved"


PLANTED = {
    "A1.1 without γ²": ("A1.1", lambda s, left, right: (left, right / s.now.gamma**2)),
    "A1.1 without its square": ("A1.1", lambda s, left, right: (left, right / (1 + s.world.nu * s.now.c))),
    "A1.1 without κ": ("A1.1", lambda s, left, right: (left, right / s.world.kappa)),
    "A1.2 for a single draw": ("A1.2", lambda s, left, right: (s.now.eta * s.now.N, right)),
    "A1.3 with a flipped sign": ("A1.3.sign", lambda s, left, right: (left, -right)),
    "A1.3 with the bound negated": ("A1.3", lambda s, left, right: (left, -right)),
    "Lemma 5.2 with √φ": ("L5.2", lambda s, left, right: (left, right / s.world.phi / 8)),
    "c_t ≤ θ/2": ("ct", lambda s, left, right: (left, right / 2)),
    "(35) without 𝓡": ("eq35", lambda s, left, right: (left, right - 2 * s.now.eta * s.now.R)),
    "Theorem A with 4 times the modulus": ("thmA.error", lambda s, left, right: (4 * left, right)),
    "Theorem A with no noise": ("thmA.descent", lambda s, left, right: (left, s.state.gap)),
    "Theorem B with no noise": ("thmB.descent", lambda s, left, right: (left, s.state.bregman)),
    "Theorem B with a root": ("thmB.error", lambda s, left, right: (sqrt(left), right)),
}


@pytest.mark.parametrize("name", PLANTED)
def test_an_error_about_the_algorithm_is_found_by_the_strategies(name):
    statement, plant = true_form(PLANTED[name][0]), PLANTED[name][1]
    planted = replace(statement, sides=lambda s: plant(s, *statement.sides(s)))
    drawn = sample(statement.worlds, 100, whole_runs=statement.whole_runs)
    assert any(violation(planted, scene) for scene in drawn if WORLDS.meet(statement, scene))


@pytest.mark.parametrize(
    ("id", "hypothesis"),
    [
        ("ct", "c-at-least-1"),
        ("ct", "c-at-most-3"),
        ("coefficients", "one-kernel"),
        ("eq37", "one-kernel"),
        ("eq44", "floor"),
        ("recursion", "small-alpha"),
        ("lemmaS", "alpha-below-clock"),
        ("R0", "threshold"),
        ("L5.2.martingale", "one-weight"),
        ("A1.1", "slope-bound"),
        ("A1.1", "kernel-bound"),
        ("A1.3.lipschitz", "lipschitz"),
        ("ct.offset", "no-overshoot"),
    ],
)
def test_a_dropped_hypothesis_is_refuted(id, hypothesis):
    (checked,) = check(id, drop=hypothesis)
    assert (checked.repaired or checked.printed).verdict == "refuted"


def test_a_witness_that_breaks_a_hypothesis_refutes_nothing():
    assert judge(replace(STEPS["ct"].printed, assumes=("c-at-least-1", "c-at-most-3")), WORLDS).verdict == "tested"


def test_a_search_that_finds_nothing_is_never_a_proof():
    assert judge(replace(lemma_a_1.XI_LINE, proofs=()), WORLDS).verdict == "tested"


def test_contradictory_hypotheses_prove_nothing():
    assert attempt(Inequality("x <= 0", "x > 1, x < 1"))[0] == "undecided"


def test_a_true_product_bound_is_never_refuted():
    assert attempt(Inequality("x*y < 1", "0 < x < 1, 0 < y < 1"))[0] == "proved"


def test_division_by_zero_refutes_nothing():
    assert judge(Statement("", "", proofs=(Inequality("u/u = 1"),)), WORLDS).verdict == "undecided"
    assert attempt(Inequality("u/u = 1", "u != 0"))[0] == "proved"
    assert solve(parse_conditions("1/u = 5, u = 0")).status == "unsat"


def test_a_time_out_is_undecided():
    hard = "a^7*b^3 - c^5*d^4 + e^6*a*f^2 = 1, f^5*b^2 + d^7*c - e^3*a^4 = 2, a*b*c*d*e*f^3 - c^9 + b^8 = 3"
    obligation = Obligation(
        "", tuple(parse_conditions(hard)), *parse_conditions("a^2 + b^2 + c^2 + d^2 + e^2 + f^2 > 1")
    )
    assert Kernel(Budget(0.05)).check(obligation).answer.status == "unknown"


def test_a_model_is_exact():
    assert solve(parse_conditions("10*x = 1")).model[symbol("x")] * 10 == 1
