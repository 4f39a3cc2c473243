"""Systems of recursions: their verdicts, and what is shown with them."""

import re
import tomllib
from fractions import Fraction

import pytest
from support import ROOT, strict_json

from triply.verify import check_recursion

LEMMAS = sorted((ROOT / "tests" / "data" / "lemmas").glob("*.toml"))
SYSTEMS = tomllib.loads((ROOT / "tests" / "data" / "systems.toml").read_text("utf-8"))
EXAMPLES = ROOT / "examples" / "recursions"


def system(name, **changes):
    return {key: value for key, value in SYSTEMS[name].items() if key != "expect"} | changes


def assert_shown(result):
    assert str(result).startswith("Read as") and result.latex().count("$") % 2 == 0
    assert result.as_dict()["verdict"] == result.verdict


@pytest.mark.parametrize("path", LEMMAS, ids=lambda path: path.stem)
def test_lemmas(path):
    result = check_recursion(path)
    assert result.verdict == re.search(r"expect: (\w+)", path.read_text("utf-8"))[1]
    assert_shown(result)


@pytest.mark.parametrize("name", SYSTEMS)
def test_systems(name):
    result = check_recursion(system(name))
    assert result.verdict == SYSTEMS[name]["expect"]
    assert_shown(result)


def test_a_proof_shows_its_potential_and_nothing_that_it_does_not_need():
    result = check_recursion(EXAMPLES / "error_feedback.toml")
    potential, mean = result.as_dict()["lemmas"]
    assert potential.startswith("G[t]/theta + 2*d[t]/gamma + sum(g[i], i = 0..t - 1) <= G[0]/theta + 2*d[0]/gamma")
    assert "(2/gamma) × step 1 at t; (1/theta) × step 2 at t" in str(result) and mean.startswith("min(")


def test_a_refutation_gives_sequences_that_can_be_checked_by_hand():
    file = system("saga_false")
    witness = check_recursion(file).witness
    p, (r, s, f), k = witness.parameters, map(witness.sequences.get, "rsf"), witness.index
    gamma = p["gamma"]
    for j in range(k):
        spent = 2 * gamma * (1 - p["A"] * gamma) * f[j]
        assert r[j + 1] <= (1 - gamma * p["mu"]) * r[j] - spent + p["B"] * gamma**2 * s[j]
        assert s[j + 1] <= (1 - p["rho"]) * s[j] + 2 * p["C"] * f[j]
    rate, weight = max(1 - gamma * p["mu"], 1 + p["B"] / p["M"] - p["rho"]), p["M"] * gamma**2
    assert r[k] + weight * s[k] > rate**k * (r[0] + weight * s[0])


def test_an_irrational_sequence_is_followed_in_balls():
    witness = check_recursion(system("fista_false")).witness
    t, k = 1.0, 1
    while t >= 0.6 * k:
        t, k = (1 + (1 + 4 * t * t) ** 0.5) / 2, k + 1
    assert witness.index == k and float(witness.sequence[k - 1]) == pytest.approx(t, rel=1e-14)


def test_a_far_failure_comes_with_its_lower_bound(triply):
    witness = strict_json(triply("recursion", EXAMPLES / "dropped_log.toml", "--json").out)["witness"]
    assert witness["index"] is None and "log(t)" in witness["lower_bound"]
    harmonic = check_recursion(system("far_harm")).witness
    scale = Fraction(str(harmonic.growth.conditions[0].left.as_coeff_Mul()[0]))
    assert harmonic.index > 10**21 and 0 < scale <= 1  # the harmonic sum passes 50 near 3·10²¹


def test_a_true_claim_that_gains_for_long_is_not_refuted():
    file = {"assume": "e[1] = 0", "step": "e[t+1] <= e[t] + 1/t^(1.01)", "claim": "e[t] <= 101"}
    assert check_recursion(file, seconds=8).verdict != "refuted"


def test_a_users_own_lemma_is_proved_and_then_used():
    file = {"assume": "e[1] = 0", "step": "e[t+1] <= e[t] + 1/t^2", "claim": "e[t] <= 1.645"}
    assert check_recursion(file, seconds=3).verdict == "undecided"
    helped = check_recursion(file | {"invariant": "e[t] <= 1.645 - 1/(t - 0.5) for t >= 20"})
    assert helped.verdict == "proved" and "your invariant" in str(helped)
    wrong = check_recursion(file | {"invariant": "e[t] <= 1"}, seconds=5)
    assert wrong.verdict == "undecided" and "your invariant fails on an example" in wrong.reason
    by_potential = check_recursion(system("summable", potential="v[t] + sum(u[i] - b[i], i = 1..t - 1)"))
    assert by_potential.verdict == "proved"


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ({"step": ["x[t+1] <= x[t]/k^2 - x[t]/k^2", "y[t+1] <= y[t]"], "claim": "y[t] <= y[1]"}, "k^2 != 0"),
        ({"step": ["x[t+1] <= x[t]", "y[t+1] <= y[t]"], "claim": "y[t] <= y[1]*u/u"}, "u != 0"),
        ({"step": "x[t+1] <= x[t]", "claim": "sum(x[t]/x[t], t = 1..T) <= T"}, "is defined"),
        ({"step": "x[t+1] <= x[t]", "claim": "min(x[t], t = 2..T) <= x[1]"}, "T >= 2"),
        ({"step": ["x[t+1] <= -1", "y[t+1] <= y[t]"], "claim": "y[t] <= 0"}, "no non-negative"),
        ({"step": ["x[t+1] <= x[t] - 1", "y[t+1] <= y[t]"], "claim": "y[t] <= y[1]"}, "could be empty"),
        ({"assume": "a > 1, a < 0", "step": "x[t+2] <= a*x[t]", "claim": "x[t] <= 0"}, "contradict"),
        ({"step": ["x[t+1] <= y[t]", "y[t+1] <= x[t]/2"]}, "give a claim"),
    ],
)
def test_what_is_undefined_or_empty_is_never_proved(file, reason):
    result = check_recursion(file, seconds=4)
    assert result.verdict == "undecided" and reason in result.reason


def test_the_steps_end_at_the_horizon():
    file = {"step": "x[t+1] <= x[t] - 1", "claim": "x[T] <= 1"}
    assert check_recursion(file | {"horizon": "T"}).verdict == "refuted"
    assert check_recursion(file, seconds=3).verdict == "undecided"  # endless steps admit no sequence
    beyond = {"horizon": "T", "step": "x[t+1] <= x[t]"}
    assert check_recursion(beyond | {"claim": "x[T+1] <= x[1]"}).verdict == "proved"
    assert check_recursion(beyond | {"claim": "x[T+2] <= x[1]"}).verdict == "refuted"
