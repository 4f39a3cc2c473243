"""Whatever is proposed for a system, its rule and its replay accept only what is true."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy as sp

from triply.verify import RecursionResult, check_recursion
from triply.verify.algebra.combination import Combination
from triply.verify.algebra.formulas import at_most, equal, symbol
from triply.verify.algebra.functions import log
from triply.verify.algebra.kernel import Kernel, Proof
from triply.verify.recursion.proving.rules import Case, Chain, Lemma, Use, hypothesis, places
from triply.verify.recursion.reading.reader import read_recursion
from triply.verify.recursion.refuting.trajectory import RoughTrajectory, Trajectory
from triply.verify.recursion.refuting.witness import Continuation, outgrow, outgrowing, replay, solution
from triply.verify.recursion.terms import Ranged, Term

t, T, ONE = symbol("t"), symbol("T"), sp.S.One
NOW, NEXT = Term("x", t), Term("x", t + 1)
TELESCOPE = {"horizon": "T", "step": "x[t+1] <= x[t] - g[t]", "claim": "sum(g[t], t = 1..T) <= x[1]"}


def system(**file):
    return read_recursion(file).system


def is_proved(chain):
    return isinstance(Kernel().prove(chain), Proof)


def by_induction(about, uses, depth=1, combination=None):
    cases = [Case((), (None,))] * depth + [Case(tuple(uses), (combination,))]
    return Chain(about, (Lemma(about.claim, depth, tuple(cases)),))


def test_an_induction_may_assume_only_earlier_indices_and_known_facts():
    falling, rising = (system(step=f"x[t+1] <= {factor}*x[t]", claim="x[t] <= x[1]") for factor in (1, 2))

    def uses(about, index):
        return [Use(hypothesis(about.claim, places(about, about.claim, 1)[-1]), index), Use(about.steps[0], t)]

    assert is_proved(by_induction(falling, uses(falling, t)))
    assert not is_proved(by_induction(rising, uses(rising, t)))
    assert not is_proved(by_induction(rising, uses(rising, t + 1)))
    assert not is_proved(by_induction(rising, [Use(rising.claim, t + 1)]))
    assert not is_proved(by_induction(rising, [uses(rising, t)[0], Use(falling.steps[0], t)]))
    assert not is_proved(by_induction(falling, [*uses(falling, t), Use(falling.steps[0], t - 1)]))
    assert not is_proved(by_induction(falling, [*uses(falling, t), Use(falling.steps[0], t + ONE / 2)]))


def test_a_lemma_must_cover_the_claim():
    late = system(step="x[t+1] <= 0", claim="x[t] <= 0")
    lemma = Lemma(late.claim._replace(first=2 * ONE), 0, (Case((Use(late.steps[0], t - 1),), (None,)),))
    assert not is_proved(Chain(late, (lemma,)))
    assert is_proved(Chain(system(step="x[t+1] <= 0", claim="x[t] <= 0", claim_from=2), (lemma,)))
    short = Lemma(late.claim._replace(last=sp.S.Zero), 0, ())
    assert not is_proved(Chain(late, (short,)))


def test_every_corrupted_weight_or_missing_use_is_rejected():
    chain = check_recursion(TELESCOPE).proof.argument
    assert is_proved(chain)
    corrupted = 0
    for number, lemma in enumerate(chain.steps):
        *bases, case = lemma.cases
        (way,) = case.combinations
        wrong = [case._replace(uses=case.uses[:k] + case.uses[k + 1 :]) for k in range(len(case.uses))]
        for k, (condition, weight) in enumerate(way.weights):
            for factor in (-1, 2, 0):
                weights = (*way.weights[:k], (condition, factor * weight), *way.weights[k + 1 :])
                wrong.append(case._replace(combinations=(replace(way, weights=weights),)))
        for one in wrong:
            steps = (*chain.steps[:number], lemma._replace(cases=(*bases, one)), *chain.steps[number + 1 :])
            assert not is_proved(replace(chain, steps=steps))
            corrupted += 1
    assert corrupted >= 16


def test_a_combination_needs_its_hypotheses():
    rising = system(step="x[t+1] <= 2*x[t]", claim="x[t] <= x[1]")
    wishful = Combination(((at_most(NEXT, Term("x", 1)), ONE),), frozenset([NEXT]))
    assert not is_proved(by_induction(rising, [], combination=wishful))


def test_a_proof_or_a_witness_of_another_system_is_no_verdict():
    false = TELESCOPE | {"claim": "sum(g[t], t = 1..T) <= x[1]/2"}
    assert RecursionResult(system(**false), proof=check_recursion(TELESCOPE).proof).verdict == "undecided"
    assert RecursionResult(system(**TELESCOPE), witness=check_recursion(false).witness).verdict == "undecided"


def test_an_open_constant_may_not_depend_on_the_horizon():
    bounded = TELESCOPE | {"claim": "sum(g[t], t = 1..T) <= C for some C"}
    chain = check_recursion(bounded).proof.argument
    assert is_proved(chain) and not is_proved(replace(chain, constant=chain.constant * T))


HALVING = {"step": "x[t+1] <= x[t]/2 + 1/t", "claim": "x[t] <= 1"}


@pytest.mark.parametrize(
    ("terms", "rule", "kept", "is_solution"),
    [
        ([2, 2, 0], 0, [equal(NOW, 0)], True),
        ([2], NOW / 2, [at_most(0, NOW)], True),
        ([2, 3, 0], 0, [equal(NOW, 0)], False),  # a first step is broken
        ([2, 2], 2, [equal(NOW, 2)], False),  # a later one is
        ([2], NOW / 2, [], False),  # the terms may be negative
        ([2], NOW / 2, [at_most(0, NOW), at_most(NOW, -1)], False),  # the invariant is false at first
        ([2], ONE / 4, [at_most(1, NOW)], False),  # or is not kept
        ([2], NEXT, [at_most(0, NOW)], False),  # the rule is circular
        ([-2, 0], 0, [equal(NOW, 0)], False),
    ],
)
def test_a_continuation_is_proved(terms, rule, kept, is_solution):
    trajectory = Trajectory(system(**HALVING), {}, {"x": terms}, {NEXT: sp.sympify(rule)})
    solved = solution(trajectory, tuple(kept), Kernel())
    assert bool(solved) == is_solution and (not solved or replay(solved, 5, Kernel()).index == 1)


def test_floating_point_and_endless_prefixes_are_no_solutions():
    arguments = (system(**HALVING), {}, {"x": [2, 0]}, {NEXT: sp.S.Zero})
    assert solution(RoughTrajectory(*arguments), (equal(NOW, 0),), Kernel()) is None
    assert solution(Trajectory(*arguments), None, Kernel()) is None
    broken = Trajectory(
        system(**TELESCOPE), {T: Fraction(3, 2)}, {"x": [1, 1, 1], "g": [0, 0]}, {NEXT: NOW, Term("g", t): sp.S.Zero}
    )
    assert solution(broken, None, Kernel()) is None


@pytest.mark.parametrize(
    ("factor", "is_refuted"), [(log(t) / 10, True), (ONE / 10, False), (1 / t, False), (-log(t), False), (t, False)]
)
def test_a_lower_bound_must_be_kept_and_unbounded(factor, is_refuted):
    harmonic = system(step="x[t+1] <= x[t] + 1/t", claim="x[t] = O(1)")
    trajectory, (claim,) = Trajectory(harmonic, {}, {"x": [1]}, {NEXT: NOW + 1 / t}), harmonic.claim.conditions
    solved = solution(trajectory, (at_most(0, NOW),), Kernel())
    later = Continuation(trajectory, 1, (at_most(0, NOW), outgrowing(trajectory, claim, factor)[0]))
    witness = outgrow(solved, claim, factor, later, Kernel())
    assert bool(witness) == is_refuted and (not witness or isinstance(witness.growth, Ranged))
