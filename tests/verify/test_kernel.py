"""Whatever a search proposes, the kernel and its rules prove only what is true."""

import os
import signal
import threading
from dataclasses import replace

import pytest
import sympy as sp
from support import wait_for

from triply.verify import RecursionResult, check_recursion
from triply.verify.algebra.expansions import expand_at_infinity
from triply.verify.algebra.formulas import at_most, symbol
from triply.verify.algebra.kernel import Direct, Failure, Kernel, Obligation, Proof
from triply.verify.algebra.parser import parse_conditions, parse_formula
from triply.verify.algebra.solver import Budget, solve
from triply.verify.recursion.reading.reader import read_recursion
from triply.verify.recursion.single.bound_rules import Carry, Induction, LaterInduction, Shares, Unrolled, WellDefined
from triply.verify.recursion.single.model import as_single
from triply.verify.recursion.single.rate_rules import Balanced, Geometric, Resonant, Unforced

ONE, HALF = sp.S.One, sp.S.Half
HARD = "a^7*b^3 - c^5*d^4 + e^6*a*f^2 = 1, f^5*b^2 + d^7*c - e^3*a^4 = 2, a*b*c*d*e*f^3 - c^9 + b^8 = 3, a^2 + f^2 < 1"


def premises(step, assume=(), claim=None):
    file = {"step": f"e[t+1] <= {step}", "assume": assume, "claim": claim and f"e[t] <= {claim}"}
    return WellDefined(as_single(read_recursion(file).system), 1)


def is_proved(argument):
    return isinstance(Kernel().prove(argument), Proof)


def test_only_the_kernel_makes_a_proof():
    with pytest.raises(TypeError):
        Proof(Direct(()), (), (), (), object())


def test_a_proof_of_something_else_is_no_verdict():
    file = {"assume": "0 < a < 1", "step": "e[t+1] <= a*e[t]"}
    weak = check_recursion(file | {"claim": "e[t] <= e[1]"})
    other = premises("a*e[t]", "0 < a < 1", "e[1]/2").recursion.system
    assert weak.verdict == "proved" and RecursionResult(other, proof=weak.proof).verdict == "undecided"
    rates = check_recursion(file)
    assert (
        rates.verdict == "proved" and replace(rates, system=premises("a*e[t]").recursion.system).verdict == "undecided"
    )


@pytest.mark.parametrize("side", [sp.sqrt(symbol("x")), symbol("x") ** -2, sp.sqrt(1 + 1 / symbol("x") ** 2)])
def test_a_goal_that_was_not_parsed_must_still_be_defined(side):
    failure = Kernel().check(Obligation("", (), at_most(0, side)))
    assert isinstance(failure, Failure) and failure.side_condition


def test_wrong_proposals_for_an_induction_fail():
    halving = premises("e[t]/2", claim="e[1]/t")
    good = Induction(halving, halving.recursion.claim, 1, Unrolled(), Carry(ONE))
    assert is_proved(good)
    assert not is_proved(replace(good, first=2))  # no base case is left
    assert not is_proved(replace(good, claim=at_most(halving.recursion.now, halving.recursion.now)))
    too_small = at_most(halving.recursion.now, good.claim.right / 2)
    assert not is_proved(replace(good, claim=too_small, base=Shares((2 * ONE,))))
    assert not is_proved(replace(good, claim=too_small, base=Shares(())))
    growing = premises("2*e[t]", claim="e[1]")
    hump = premises("8*e[t]*(1 - e[t])", "e[1] <= 1", claim="1")
    assert not is_proved(Induction(hump, hump.recursion.claim, 1, Unrolled(), Carry(ONE, at_the_bound=True)))
    impossible = Carry(ONE, enough=at_most(symbol("C"), -1))
    assert not is_proved(Induction(growing, growing.recursion.claim, 1, Unrolled(), impossible))
    assert not is_proved(LaterInduction(growing, growing.recursion.claim, Carry(sp.sqrt(-1 - symbol("e[1]")))))


@pytest.mark.parametrize(
    ("step", "right", "wrong"),
    [
        ("(1 - 2/t)*e[t] + 1/t^2", (Balanced, ONE, ONE, ONE), (Balanced, ONE, ONE, 99 * ONE / 100)),
        ("(1 - 3/t)*e[t] + 1/t^2", (Balanced, ONE, ONE), (Balanced, ONE, 2 * ONE)),
        ("(1 - 1/t)*e[t] + 1/t^2", (Resonant,), (Balanced, ONE, ONE)),
        ("(1 - 1/t)*e[t] + 1/t^2", (Resonant,), (Unforced,)),
        ("(1 - 1/(2*t))*e[t] + 1/t^2", (Unforced,), (Resonant,)),
        ("e[t] - e[t]^2 + 1", (Balanced, 2 * ONE, 0 * ONE), (Balanced, 2 * ONE, 0 * ONE, ONE)),
        ("e[t] - e[t]^2", (Balanced, 2 * ONE, ONE, ONE), (Balanced, 2 * ONE, ONE, 0 * ONE)),
        ("e[t] - e[t]^2", (Balanced, 2 * ONE, HALF), (Balanced, 2 * ONE, 2 * ONE)),
        ("e[t]/2 + 1/t", (Balanced, ONE, ONE, 2 * ONE), (Geometric,)),
    ],
)
def test_wrong_proposals_for_a_rate_fail(step, right, wrong):
    assert [is_proved(rule(premises(step), *fields)) for rule, *fields in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    "source",
    ["t/(t + a) - 1", "sqrt(t + a) - sqrt(t)", "(t/(t + 1))^(2/3) - 1 + a/t", "1/(1 + a*t)^2", "(1 + a/sqrt(t))^-3*t"],
)
def test_an_expansion_is_right_to_its_stated_order(source):
    t, a = symbol("t"), symbol("a")
    expression = parse_formula(source).expression
    found = expand_at_infinity(expression, t)
    rest = expression - sum(c * t**-order for order, c in found.terms.items())
    scaled = [(rest * t**found.error).subs({a: 3, t: 10**k}).evalf(20, maxn=999) for k in (30, 60)]
    assert found.terms and abs(scaled[1]) <= 1.01 * abs(scaled[0]) < 10**4


def test_an_expansion_says_what_it_needs():
    found = expand_at_infinity(parse_formula("1/(1 + d*t) + sqrt(c*t + 1)").expression, symbol("t"))
    assert set(map(str, found.conditions)) == {"d != 0", "c > 0"}


def test_work_is_counted_and_not_timed():
    budgets = [Budget(0.4), Budget(0.4)]
    for budget in budgets:
        assert solve(parse_conditions("x^2 + y^2 < 1, x*y > 1"), budget).status == "unsat"
        assert solve(parse_conditions(HARD), budget).status == "unknown"
    assert budgets[0].left == budgets[1].left <= 0


@pytest.mark.parametrize("delay", [0.05, 0.13, 0.3, 0.7])
def test_ctrl_c_stops_the_solver(delay, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    conditions, threads = parse_conditions(HARD), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        solve(conditions, Budget(20))
    wait_for(lambda: threading.active_count() <= threads, 10)


def test_a_time_out_is_no_answer():
    hard = "a^7*b^3 - c^5*d^4 + e^6*a*f^2 = 1, f^5*b^2 + d^7*c - e^3*a^4 = 2, a*b*c*d*e*f^3 - c^9 + b^8 = 3"
    (goal,) = parse_conditions("a^2 + b^2 + c^2 + d^2 + e^2 + f^2 > 1")
    assert Kernel(Budget(0.05)).check(Obligation("", tuple(parse_conditions(hard)), goal)).answer.status == "unknown"


def test_a_model_is_exact_and_never_divides_by_zero():
    assert solve(parse_conditions("10*x = 1")).model[symbol("x")] * 10 == 1
    assert solve(parse_conditions("1/u = 5, u = 0")).status == "unsat"
