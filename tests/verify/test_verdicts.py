"""Recursions that invite a false verdict, by kind."""

from fractions import Fraction

import pytest
from support import ROOT

from triply.simulations import InputError
from triply.verify import check_recursion
from triply.verify.algebra.tokens import names_in

FOLDER = ROOT / "tests" / "data" / "verdicts"


def check(step, claim=None, assume=(), **more):
    file = {"step": f"e[t+1] <= {step}", "claim": claim and f"e[t] <= {claim}", "assume": assume}
    return check_recursion(file | more, seconds=5)


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("glued-names", "lambda*t"),
        ("shared-range", "give each name its whole range"),
        ("some-constant", "leave the claim out"),
        ("two-letters-merged", "rename"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_spelling(name, spelling, triply):
    assert triply("recursion", FOLDER / f"{name}.toml").refused(spelling)


@pytest.mark.parametrize(
    ("name", "rate", "constant", "conditions"),
    [
        ("decay-may-vanish", "1/t", "g^2*s/(lam^2*(g*mu/lam - 1))", ["lam > 0"]),
        ("rate-without-condition", "1/t", "2/d", ["d > 0"]),
        ("false-limsup", "1", None, []),
        ("name-collision", "1/t", "b/(a - 1)", ["N + 1 > 0"]),
    ],
)
def test_a_rate_comes_with_what_it_needs(name, rate, constant, conditions):
    result = check_recursion(FOLDER / f"{name}.toml")
    shown = result.as_dict()
    assert (shown["verdict"], shown["rate"], shown["constant"]) == ("proved", rate, constant)
    assert shown["conditions"] == shown["bound"]["conditions"] == conditions
    assert ("in these cases only" in str(result)) == bool(conditions)


def test_a_subscript_is_a_term_and_no_free_constant():
    assert check_recursion(FOLDER / "first-term.toml").verdict == "proved"
    stalling = check_recursion(FOLDER / "indexed-name.toml")
    assert stalling.verdict == "undecided" and stalling.system.sequences == ("e", "eta")


def test_a_negative_base_is_not_assumed_away():
    witness = check_recursion(FOLDER / "negative-base.toml").witness
    a, (first, second, *_) = witness.parameters["a"], witness.sequence
    assert 1 < a < 2 and first < second <= a * first


def test_a_domain_that_no_ball_settles_is_not_assumed_away():
    witness = check_recursion(FOLDER / "uncertain-domain.toml").witness
    assert (witness.index, witness.sequence[2]) == (3, Fraction(1, 100))


def test_a_true_claim_is_not_refuted_by_rounding():
    assert check_recursion(FOLDER / "exp-enclosure.toml").verdict == "proved"


def test_pi_is_the_number():
    result = check_recursion(FOLDER / "pi.toml", seconds=3)
    assert result.verdict == "undecided" and "the number" in str(result)  # true, but not by induction as it stands
    assert check("e[t] + 1/t^2", "π^2/6 + 1/2 - 2/(t + 1)", "e[1] = 0").verdict == "proved"
    assert check("3.1416", "pi", "e[1] = 0").verdict == "refuted"
    assert check("3.1415", "pi", "e[1] = 0").verdict == "proved"


@pytest.mark.parametrize(
    ("step", "claim", "assume", "verdict"),
    [
        ("(1 - a)*e[t]", "(1 - a)^(t - 1)*e[1]", "0 < a <= 1", "proved"),  # the base may be 0
        ("e[t]*a^t", "e[1]", "-1 <= a <= 1", "proved"),
        ("e[t] + (-1/2)^t + 1", "2*t", "e[1] = 0", "proved"),
        ("0", "e[1] + a^t", "-1 < a < 1", "refuted"),
        ("e[t] + 1 - a^t", "e[1] + t - 1", "-1 < a < 1", "refuted"),
        ("1 - a^(t - 1)", "e[1]", "a = 0", "refuted"),
        ("e[t]/(1 + 1/(t - 3/2)^2)", "e[1]", (), "proved"),  # its pole is between two indices
        ("1/(1/e[t] + 1)", "e[1]", (), "proved"),  # 0 cannot follow, and no other term may repeat for ever
        ("max(log(1 + 1e-20), 5e-21)", "6e-21", "e[1] = 0", "refuted"),
        ("abs(log(1 + 1e-20) - 5e-21)", "1e-21", "e[1] = 0", "refuted"),
    ],
)
def test_powers_poles_and_small_numbers(step, claim, assume, verdict):
    assert check(step, claim, assume).verdict == verdict


@pytest.mark.parametrize(
    ("step", "claim", "assume", "need"),
    [
        ("e[t]*(1 - 1/k^2)", "e[1]", (), "k^2 != 0"),
        ("e[t]/(1 + sqrt(a - 5))", "e[1]", "a > 0", "a - 5 >= 0"),
        ("e[t]/(1 + 1/(t - n)^2)", "e[1]", "n > 0", "!= 0"),
        ("e[t]/(1 + a^(t/2))", "e[1]", (), "a >= 0"),
        ("a*e[t]", "e[1]", ["a^(1/3) <= 1"], "a >= 0"),
        ("e[t]*(1 + sqrt(a^2*b))", "e[1] + b - abs(b)", "a = 0", "b >= 0"),
    ],
)
def test_a_side_condition_is_an_obligation(step, claim, assume, need):
    result = check(step, claim, assume)
    assert result.verdict == "undecided" and "defined only if" in result.reason and need in result.reason


@pytest.mark.parametrize(
    ("changes", "spelling"),
    [
        ({"step": "(1 - eta_tp1)*e[t]"}, "define it"),
        ({"step": "(1 - eta)*e[t]", "define": {"eta_t": "1/t"}}, "write eta_t"),
        ({"step": "(1 - eta)*e[t]", "define": {"eta[t]": "1/t"}}, "write eta_t"),
        ({"claim": "e0", "start": 0}, r"e\[0\]"),
        ({"step": "(1 - μγ)*e[t]", "assume": "0 < μγ < 1"}, r"mu\*gamma"),
        ({"step": "(1 - 1/(mut))*e[t]"}, r"mu\*t"),
        ({"step": "e[t]/(at)"}, r"a\*t"),
        ({"step": "a*b*e[t]", "assume": ["a > 0", "b > 0", "ab < 1"]}, r"a\*b"),
        ({"step": "e[t]*qᵗ"}, r"q\^t"),
        ({"step": "ε*e[t]", "assume": "ϵ < 1"}, "both read as epsilon"),
        ({"step": "ℓ*e[t]", "assume": "l < 1"}, "both read as l"),
        ({"step": "β₁*e[t]", "assume": "β_1 < 1"}, "two constants"),
        ({"step": "a*e[t]", "assume": "a < pi/4"}, "number or a parameter"),
        ({"step": "a*b*e[t]", "assume": "1 >= a, b >= 0"}, "share a range"),
        ({"step": "a*e[t]", "assume": "0,5 < a"}, "a decimal has a point"),
        ({"claim": "C/t", "assume": "C > 0"}, "nothing ties C"),
        ({"claim": "max(e[1], K)/t"}, "nothing ties K"),
    ],
)
def test_other_misreadings_are_refused(changes, spelling):
    with pytest.raises(InputError, match=spelling):
        check(**{"step": "e[t]", "claim": "e[1]"} | changes)


def test_e_is_not_taken_for_a_free_constant():
    with pytest.raises(InputError, match="exp"):
        check_recursion({"sequence": "r", "step": "r[t+1] <= r[t]/e", "claim": "r[t] <= r[1]"})


@pytest.mark.parametrize(
    "changes",
    [
        {"step": "(1 - eta_t)*e[t]", "define": {"ηₜ": "1/t"}},
        {"claim": "e1", "assume": "e[1] <= e1"},
        {"step": "e[t]*L/Lt", "assume": ["0 < L <= Lt"]},
        {"step": "e[t]*λmin/λmax", "assume": ["0 < λmin <= λmax"]},
        {"step": "e[t]*𝜇/𝐿", "assume": ["0 < mu <= L"]},  # italics, as a PDF has them
        {"step": "e[t]*ϕ", "assume": ["phi < 1"]},
        {"step": "e[t]*𝓛", "assume": ["𝓛 < 1"]},
        {"step": "e[t]*beta*b*eta", "assume": ["0 < beta < 1", "0 < b < 1", "0 < eta < 1"]},
        {"step": "e[t]*b", "assume": "0 < a, b < 1"},  # true on either reading
        {"claim": "e[1] + x^2"},
    ],
)
def test_what_has_one_meaning_is_still_read(changes):
    assert check(**{"step": "e[t]", "claim": "e[1]"} | changes).verdict == "proved"


def test_names_in_the_output_are_new():
    result = check("(1 - N/t)*e[t] + C*sqrt(e[t]/t)/t + x/t^2", "(C + sqrt(x))^2/t", ["N > 2", "C >= 0", "x > 0"])
    assert result.verdict == "refuted" and result.as_dict()["bound"]["first"] == "N1"
    assert "<= C1/(t + 1)" in str(result) and "N1*e[N1]" in str(result)
    geometric = check("q*e[t]", "q^(t - 1)*e[1]", "q > 0")
    assert "q1 = q^(t - 1)" in str(geometric)
    assert "t_0" not in check("e[t]*t0/(t0 + offset)", "e[1]", "t0 > 0, offset > 0").latex()


def test_what_is_printed_can_be_pasted_back():
    file = ROOT / "examples" / "recursions" / "lemma_s.toml"
    result = check_recursion(file)
    conditions = [c for obligation in result.obligations for c in (*obligation.hypotheses, *obligation.conclusions)]
    assert {name for condition in conditions for name in names_in(str(condition))} == {
        *("G", "t", "alpha", "offset", "b1", "b2", "C")
    }
    assert "C*alpha" in str(result)
