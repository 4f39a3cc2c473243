import math
import subprocess
import sys
import tomllib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, strict_json

from triply.simulations import InputError
from triply.verify import assert_recursion, check_recursion

FOLDER = ROOT / "examples" / "recursions"


def example(name, **changes):
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8")) | changes


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_has_the_verdict_that_it_states(path):
    result = check_recursion(path)
    assert result.verdict == ("refuted" if "Refuted" in path.read_text(encoding="utf-8") else "proved")
    assert result.latex().count("$") % 2 == 0


def test_a_busy_machine_changes_nothing():
    names = ["inexact_descent", "lemma_s", "supplement", "late_failure"]
    quiet = [check_recursion(example(name)).as_dict() for name in names]
    spinners = [subprocess.Popen([sys.executable, "-c", "for _ in range(10**10): pass"]) for _ in range(4)]
    try:
        assert [check_recursion(example(name)).as_dict() for name in names] == quiet
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def test_the_supplements_recursion_needs_eta_at_most_three_halves():
    refuted = check_recursion(example("supplement"))
    assert refuted.witness.parameters["eta"] > Fraction(3, 2)
    assert refuted.as_dict()["bound"]["from"] == "max(1, eta)"
    assert_recursion(example("supplement", assume=["1 < eta <= 3/2", "b1 >= 0", "b2 > 0"]))


def test_the_shifted_form_needs_its_constant():
    assert check_recursion(example("sgd_shifted", claim="e[t] <= max(b/a, (g+1)*e[1])/(g+t)")).verdict == "refuted"


def test_a_late_failure():
    witness = check_recursion(example("late_failure")).witness
    e, t = Fraction(5), 1
    while e <= Fraction(36, t):
        e, t = e * (1 - (Fraction(4, t) - Fraction(4, t * t)) / 5), t + 1
    assert witness.index == t == 476
    assert float(witness.sequence[475]) == pytest.approx(float(e), rel=1e-15)
    assert check_recursion(example("late_failure", claim="e[t] <= 60/t")).witness.index > 5000


def test_chungs_three_regimes():
    result = check_recursion(example("chung")).as_dict()
    assert (result["rate"], result["constant"], result["assumed_facts"]) == ("1/t", "b/(a - 1)", ["Chung's lemma"])
    assert [(case["rate"], case["conditions"][-1]) for case in result["cases"]] == [
        ("1/t", "a > 1"),
        ("log(t)/t", "a = 1"),
        ("t^(-a)", "a < 1"),
    ]
    assert_recursion(example("chung", assume=["b > 0", "a > 1"], claim=result["bound"]["claim"]))


@pytest.mark.parametrize(
    ("step", "rate", "constant"),
    [
        ("(1 - 1/(2*t))*e[t] + 1/t^2", "1/sqrt(t)", None),
        ("(1 - 1/(2*sqrt(t)))*e[t] + 1/t", "1/sqrt(t)", "2"),
        ("(1 - 3/(t + 5))*e[t] + 2/(t + 5)^3", "t^(-2)", "2"),
        ("(1 - 2/t)*e[t] + sqrt(e[t])/t^(3/2) + 2/t^2", "1/t", "4"),
        ("e[t]/2 + 1", "1", "2"),
        ("e[t] - e[t]^2", "1/t", "1"),
    ],
)
def test_a_rational_rate_comes_with_a_proved_bound(step, rate, constant):
    result = check_recursion({"step": f"e[t+1] <= {step}"})
    assert (result.verdict, result.rate, result.constant) == ("proved", rate, constant)
    assert result.bound.obligations


def test_a_prefix_with_no_continuation_refutes_nothing():
    assert_recursion(assume=["e[1] = 0"], step="e[t+1] <= (1 - 3/t)*e[t] + 1/t^2", claim="e[t] <= 1/t")


def test_a_failure_between_integers_refutes_nothing():
    assert_recursion(assume=["e[1] = 0"], step="e[t+1] <= 1", claim="e[t] <= 1 + (t - 2)*(t - 3)")


def test_a_state_that_no_run_reaches_refutes_nothing():
    assert (
        check_recursion({"assume": "e[1] = 0", "step": "e[t+1] <= 2*e[t]", "claim": "e[t] <= 1"}).verdict != "refuted"
    )


def test_many_first_indices_are_checked_one_by_one():
    assert_recursion(assume="e[1] <= 1", step="e[t+1] <= (1 - 1/(4*√t))*e[t] + 1/t", claim="e[t] <= 8/√t")
    result = assert_recursion(
        assume="e[1] = 0", step="e[t+1] <= (1 - 1/(t + 1))*e[t] + 1/t^3", claim="e[t] <= 3/t^(1/2)"
    )
    assert result.obligations
    late = assert_recursion(assume="e[1] = 1", step="e[t+1] <= e[t]*99/100", claim="e[t] <= 40/t")
    assert "base cases" in late.obligations[0].name


def test_a_step_that_is_not_increasing_needs_a_smaller_term():
    witness = check_recursion(
        {"assume": "e[1] = 0", "step": "e[t+1] <= 1 + 8*e[t]*(1 - e[t])/t", "claim": "e[t] <= 5/4"}
    ).witness
    assert witness.index == 3 and 0 < witness.sequence[1] < 1


def test_a_narrow_range_of_parameters():
    recursion = {"assume": ["e[1] = 0", "a > 0"], "step": "e[t+1] <= 1", "claim": "e[t] <= 0.999 + (a - 7.77)^2"}
    assert abs(check_recursion(recursion).witness.parameters["a"] - Fraction(777, 100)) < 0.04


@pytest.mark.parametrize(
    ("assume", "step", "reason"),
    [
        (["a > 1", "a < 0"], "a*e[t]", "contradict"),
        (["e[1] < 0"], "e[t]", "contradict"),
        ([], "-1", "no non-negative sequence"),
        ([], "e[t] - 1/t", "no non-negative sequence"),
        ([], "500 - t", "no non-negative sequence"),
    ],
)
def test_an_empty_recursion_is_never_proved(assume, step, reason):
    result = check_recursion({"assume": assume, "step": f"e[t+1] <= {step}", "claim": "e[t] <= e[1] + 500"})
    assert result.verdict == "undecided" and reason in result.reason


def test_a_claim_that_may_divide_by_zero_is_undecided():
    result = check_recursion({"step": "e[t+1] <= e[t]", "claim": "e[t] <= e[1]*u/u"}, seconds=3)
    assert result.verdict == "undecided" and "u != 0" in result.reason


def test_claims_with_logarithms_and_other_powers():
    recursion = {"assume": ["e[1] <= 1"], "step": "e[t+1] <= (1 - 1/t)*e[t] + 1/t^2"}
    assert check_recursion(recursion | {"claim": "e[t] <= 2*(1 + log(t))/t"}).verdict == "proved"
    assert check_recursion(recursion | {"claim": "e[t] <= 10*exp(-t/50)"}).verdict == "refuted"
    assert check_recursion(recursion | {"assume": ["a > 1"], "claim": "e[t] <= (e[1] + 9)/t^a"}).verdict == "refuted"


@pytest.mark.parametrize("name", ["beta", "gamma", "E", "I", "lambda", "S", "N", "λ", "pi", "ν′", "β₁"])
def test_any_name_is_a_parameter(name):
    recursion = {"assume": [f"{name} > 0"], "step": f"e[t+1] ≤ {name}·e[t]", "claim": "e[t] ≤ e[1]"}
    assert check_recursion(recursion).verdict == "refuted"
    assert_recursion(recursion | {"assume": [f"0 < {name} ≤ 1"]})


quarters = st.integers(0, 16).map(lambda k: Fraction(k, 4))


@given(quarters, quarters, quarters, st.integers(0, 3), quarters, st.integers(1, 40))
def test_random_recursions_against_brute_force(a, b, c, g, first, C):
    result = check_recursion(
        {
            "assume": [f"e[1] = {first}"],
            "step": f"e[t+1] <= (1 - ({a})/(t + {g}))*e[t] - ({c})*e[t]^2/(8*t) + ({b})/(t + {g})^2",
            "claim": f"e[t] <= {C}/(2*t)",
        },
        seconds=4,
    )

    def f(t, e):
        return (1 - a / (t + g)) * e - c * e * e / (8 * t) + b / (t + g) ** 2

    if result.verdict == "refuted":
        e, k = result.witness.sequence, result.witness.index
        assert e[0] == first and e[-1] == 0 and min(e) >= 0
        assert all(e[t] <= f(t, e[t - 1]) for t in range(1, len(e)))
        assert [t for t in range(1, k + 1) if e[t - 1] > Fraction(C, 2 * t)] == [k]
    elif result.verdict == "proved":
        reachable = [float(first)]
        for t in range(1, 400):
            alive = [e for e in reachable if f(t, e) >= 0]  # each continues with zeros
            assert max(alive) <= C / (2 * t) * (1 + 1e-12)
            top = max(f(t, e) for e in alive)
            reachable = [top * k / 10 for k in range(11)]


def test_the_assertion_shows_the_witness():
    with pytest.raises(AssertionError, match="first fails at t = 2"):
        assert_recursion(FOLDER / "sgd_textbook.toml")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"step": "e[2*t] <= e[t]"}, "plus or minus"),
        ({"step": "e[t+1] != e[t]"}, "inequality or an equation"),
        ({"step": "e[t+1] <= e/2"}, "brackets"),
        ({"start": 0}, "undefined at t = 0"),
        ({"step": "a <= b"}, "terms of a sequence"),
        ({"define": {"x": "y", "y": "x"}}, "itself"),
        ({"define": {"claim": "e[t] <= 1"}}, "move it above"),
        ({"cliam": "e[t] <= 1"}, "did you mean 'claim'"),
        ({"define": {f"x{k + 1}": f"x{k}*(x{k} + 1)" for k in range(60)}}, "limit"),
    ],
)
def test_a_bad_file_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        check_recursion(example("chung", **changes))


def test_the_command(triply, tmp_path):
    refuted = triply("recursion", FOLDER / "supplement.toml", "--json")
    witness = strict_json(refuted.out)["witness"]
    assert refuted.code == 1 and Fraction(witness["parameters"]["eta"]) > 1 and math.isfinite(witness["sequence"][1])
    proved = triply("recursion", FOLDER / "lemma_s.toml")
    assert proved.code == 0 and "base case" in proved.out and "induction step" in proved.out
    (tmp_path / "empty.toml").write_text('step = "e[t+1] <= -1"')
    assert triply("recursion", "empty.toml").code == 3
