"""Steps with assumptions of their own, and theorems that build on each other."""

import pytest

from triply.simulations import InputError
from triply.verify import prove

SQUARE = {"id": "small", "claim": "x^2 <= x", "assume": {"unit": "0 <= x <= 1"}}
HALVING = {
    "assume": {"range": "0 < c <= 1/2", "sizes": "0 <= a and 0 <= b", "shrinks": "a1 <= c*a", "below": "b <= 3*a"},
    "steps": [{"id": "half", "claim": "a1 <= a/2"}],
    "sequences": {"u": {"now": "a", "next": "a1"}, "v": {"now": "b"}},
}
FIRST = {"id": "first", "sequences": ["u"], "from": ["half"], "assume": "u[1] <= 1", "claim": "u[t] <= 1/t"}
SECOND = {"id": "second", "from": ["first", "below"], "by": ["sizes"], "claim": "v[t] <= 3/t"}


def verdicts(**file):
    result = prove(file)
    return [line.verdict for line in (*result.steps, *result.theorems)]


def test_a_steps_own_assumption_serves_no_other_step():
    assert verdicts(steps=[SQUARE, {"id": "again", "claim": "x^2 <= x"}]) == ["proved", "refuted"]
    assert "if x >= 0 and x <= 1" in str(prove({"steps": [SQUARE]}))


def test_a_step_that_assumes_as_much_may_cite_it():
    cube = {"id": "cube", "claim": "x^3 <= x", "assume": SQUARE["assume"], "by": ["small"]}
    assert verdicts(steps=[SQUARE, cube]) == ["proved", "proved"]


def test_a_steps_own_assumption_that_cannot_be_met_proves_nothing():
    assert verdicts(assume={"large": "x > 2"}, steps=[SQUARE]) == ["undecided"]


def test_a_theorem_uses_an_earlier_one_with_its_assumptions():
    result = prove(HALVING | {"theorems": [FIRST, SECOND]})
    assert result.verdict == "proved" and result.theorem is result["second"]
    assert "u[1] <= 1" in str(result["second"].recursion)
    assert verdicts(**HALVING, theorems=[FIRST, SECOND | {"claim": "v[t] <= 2/t"}])[-1] == "undecided"


def test_a_theorem_inherits_the_failure_of_an_earlier_one():
    too_fast = FIRST | {"claim": "u[t] <= 1/t^2"}
    second = prove(HALVING | {"theorems": [too_fast, SECOND]})["second"]
    assert (second.verdict, second.follows, second.inherits) == ("undecided", True, ("first",))


def test_a_later_claim_is_used_only_from_where_it_is_proved():
    late = FIRST | {"claim": "u[t] <= 1/4", "claim_from": 3}
    assert verdicts(**HALVING, theorems=[late, SECOND | {"claim": "v[t] <= 3/4"}])[1:] == ["proved", "undecided"]


def test_a_theorem_with_by_uses_nothing_else():
    direct = FIRST | {"from": ["shrinks"]}
    assert verdicts(**HALVING, theorems=[direct | {"by": ["sizes", "range"]}])[-1] == "proved"
    assert verdicts(**HALVING, theorems=[direct | {"by": ["sizes"]}])[-1] == "undecided"


def test_an_example_that_breaks_the_assumptions_hides_no_contradiction():
    assert verdicts(assume={"both": "x > 1 and x < 1"}, example="x = 2", steps=[{"id": "a", "claim": "x <= 0"}]) == [
        "undecided"
    ]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ({"steps": [SQUARE, {"id": "b", "claim": "x^2 <= x", "by": ["small"]}]}, "should assume all that small does"),
        (HALVING | {"steps": [SQUARE], "theorem": {"from": ["small"]}}, "assumptions of its own"),
        (HALVING | {"theorems": [SECOND, FIRST]}, "does not come before it"),
        (HALVING | {"theorems": [FIRST, FIRST]}, "its id is taken"),
        (HALVING | {"theorems": [FIRST, SECOND | {"start": 0}]}, "the same start"),
        (HALVING | {"theorems": [FIRST | {"sequences": ["w"]}]}, "not among the"),
    ],
)
def test_refused(file, cause):
    with pytest.raises(InputError, match=cause):
        prove(file)
