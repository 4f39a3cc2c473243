"""A user's derivation gives a bound only where it is proved."""

import numpy as np
import pytest
import tomli_w
from support import ROOT, strict_json

from triply.simulations import InputError
from triply.verify import PROOFS, constants, derive
from triply.verify.algebra.formulas import positive

FOLDER = ROOT / "tests" / "data" / "derivations"
STEP = "e[t+1] <= (1 - 3/2/(t + 1))*e[t] + {}/(t + 1)^2"


@pytest.fixture
def written(tmp_path):
    def write(noise="M", **entries):
        (tmp_path / "own.toml").write_text(tomli_w.dumps({"step": STEP.format(noise)} | entries), encoding="utf-8")
        return tmp_path / "own.toml"

    return write


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("first-direction", "an upper bound on c cannot be shown to give an upper bound on error"),
        ("lower-negative", "a lower bound on c cannot"),
        ("negative-definition", "an upper bound on c cannot"),
        ("pole", "an upper bound on c cannot"),
    ],
)
def test_a_bound_that_may_point_the_wrong_way_is_refused(name, cause, triply):
    assert triply("constants", "--proof", FOLDER / f"{name}.toml").refused(cause)


@pytest.mark.parametrize(("theta", "e_bound"), [(5, None), ("1.5000001", None), (1.5, 2), (1.25, 4), (1, None)])
def test_the_first_factors_must_not_overshoot(theta, e_bound):
    bound = constants(proof=FOLDER / "alpha-large.toml", theta=theta, M=1, norm=0).printed
    assert bound.e_bound == bound.R == (e_bound and pytest.approx(e_bound))
    assert (bound.reason is None) == (e_bound is not None)


def test_the_worst_case_of_a_coefficient_respects_its_sign():
    bound = constants(proof=FOLDER / "sign-of-factor.toml", M=2, L=1, norm=0).printed
    assert (bound.beta2, bound.e_bound) == pytest.approx((10, 20))
    assert constants(proof=FOLDER / "sign-of-factor.toml", M=1, L=2, norm=0).printed.e_bound is None


def test_the_base_case_must_be_where_the_step_begins(triply, written):
    shown = triply("constants", "--proof", FOLDER / "valid-from.toml", "--M", 1, "--norm", 1).out
    assert "No bound: the step is used only from t = 10" in shown and "e_bound" not in shown
    assert derive(FOLDER / "valid-from.toml").e_bound is None
    bound = constants(proof=written("M*100/t^2", valid_from=10, first="33", first_at=10), M=1).printed
    assert bound.curve(np.array([9, 10])) == pytest.approx([np.nan, 3], nan_ok=True)


@pytest.mark.parametrize(
    ("entries", "met", "broken"),
    [
        ({"noise": "M/L"}, {"L": 1}, {"L": 0}),
        ({"noise": "sqrt(M - L)"}, {"L": 2}, {"L": 3}),
        ({"error": "M - L"}, {"L": 1}, {"L": 3}),
        ({"noise": "(10 - c^2)", "substitute": ["c ⩾ 1 - L"], "assume": ["L <= 1"]}, {"L": 0}, {"L": 2}),
        ({"assume": ["L <= 1"]}, {"L": 1}, {}),  # left open
    ],
)
def test_a_bound_has_a_value_only_where_its_conditions_are_met(written, entries, met, broken):
    assert constants(proof=written(**entries), M=2, norm=1, **met).printed.e_bound > 0
    assert constants(proof=written(**entries), M=2, norm=1, **broken).printed.e_bound is None


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"substitute": ["c <= M"], "first": "5 - c"}, "upper bound on first"),
        ({"noise": "c", "substitute": ["c <= M*(1 + 1/t)"], "error": "c"}, "depends on t"),
        ({"noise": "(c + b)", "substitute": ["c <= M", "b <= c"]}, "brings c back"),
        ({"noise": "c", "substitute": ["2*c <= M"]}, "the name that is replaced"),
        ({"noise": "eta_t"}, "read as a constant"),
        ({"noise": "R^2"}, "name of a derived constant"),
        ({"first": "2*e_1"}, "brackets"),
        ({"noise": "(a + b + c + d + f + g)^60"}, "limit of 3000 terms"),
    ],
)
def test_what_would_be_misread_is_refused(written, entries, cause):
    with pytest.raises(InputError, match=cause):
        derive(written(**entries))


def test_a_form_that_never_gives_a_bound_says_why(written):
    assert "alpha > 1 (here 1 < 1/2)" in constants(proof=written(step="e[t+1] <= (1 - 1/(2*t))*e[t]")).printed.reason


def test_definitions_may_come_in_any_order(written):
    assert derive(written("c", substitute=["d = 2*M", "c <= d"])).beta2 == 2 * positive("M")


def test_a_name_may_be_that_of_the_constant_it_becomes(written):
    assert constants(proof=written("beta2"), beta2=3, norm=0).printed.e_bound == pytest.approx(6)


def test_a_users_derivation_is_shown_alone(triply, written):
    own = written("C")
    for form in ((), ("--latex",), ("--json",)):
        shown = triply("constants", "--proof", own, "--m", 4, "--p", 2, "--Cq", 1, *form).out
        assert shown and not any(word in shown for word in ("Theorem", "printed formula", "C_q", "θ", "C &="))
    assert strict_json(shown).keys() == {"printed", "hypotheses"}
    assert "Theorem" not in constants(proof=own)._repr_markdown_()


def test_the_supplements_formulas_are_shown_as_printed_but_a_copy_has_no_bound():
    assert derive().e_bound is not None
    copy = derive(PROOFS / "printed.toml")
    assert copy.R0 == derive().R0 and copy.e_bound is None
