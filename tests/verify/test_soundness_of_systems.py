"""Drawn systems of recursions, each held against brute force. `--cases` sets how many."""

import random
import re

import brute_force_systems as brute_force
import pytest

from triply.simulations import InputError
from triply.verify import check_recursion

RANGES = {
    "a": ["0 < a <= 1", "0 < a <= 1", "0 < a < 1", "0 <= a <= 1", "0 < a <= 2"],
    "b": ["b >= 0", "b > 0", "0 <= b <= 1"],
    "c": ["c > 0", "c > 0", "0 < c <= 1", "c >= 0"],
    "p": ["0 <= p <= 1", "p >= 1", "p > 0"],
}
FACTORS = ["1", "1", "(1 - a)", "(1 - a)", "(1 - a/t)", "t/(t + 1)", "exp(-a)", "if(t < 3, 1, 1 - a)", "(1 + 1/t^2)"]
SPENT = ["", " - c*g[t]", " - c*g[t]", " - g[t]/t", " - g[t]/sqrt(t)", " - c*g[t+1]"]
NOISES = ["", "", " + b", " + b/t", " + b/t^2", " + b/t^p", " + b*(1/2)^t", " + a*y[t]", " + y[t]/2"]
SECOND_STEPS = ["y[t+1] <= (1 - a)*y[t]", "y[t+1] <= y[t]/2 + c*g[t]/4", "y[t+2] <= y[t+1]/2 + y[t]/4", "y[t] <= b"]
OF_THE_HORIZON = ["sum(g[t], t = 1..T)", "c*sum(g[t], t = 1..T)", "c*T*min(g[t], t = 1..T)", "sum(g[t]/t, t = 1..T)"]
OF_THE_HORIZON += ["x[T+1]", "x[T+1] + c*sum(g[t], t = 1..T)", "a*sum(x[t], t = 1..T)"]
OF_THE_INDEX = ["x[t]", "x[t]", "t*x[t]", "x[t] + y[t]", "x[t] + c*sum(g[i], i = 1..t - 1)"]
STARTS = ["x[1]", "x[1]", "2*x[1]", "4*x[1]", "x[1]/2", "(1 - a)^({n} - 1)*x[1]", "x[1]*exp(-a*({n} - 1))"]
ALLOWANCES = ["0", "b*{n}", "b*{n}", "b*({n} - 1)", "2*b", "b*(1 + log({n}))", "b*log({n})", "b*ceil({n}/2)"]


def draw_system(rng):
    has_horizon = rng.random() < 0.6
    relation = "=" if has_horizon and rng.random() < 0.15 else "<="
    steps = [f"x[t+1] {relation} {rng.choice(FACTORS)}*x[t]{rng.choice(SPENT)}{rng.choice(NOISES)}"]
    left = rng.choice(
        [one for one in (OF_THE_HORIZON if has_horizon else OF_THE_INDEX) if "g[" in steps[0] or "g[" not in one]
    )
    allowance = rng.choice(ALLOWANCES) if " b" in steps[0] else "0"
    right = f"{rng.choice(STARTS)} + {allowance}".format(n="T" if has_horizon else "t")
    if "y[" in steps[0] + left:
        steps.append(rng.choice(SECOND_STEPS))
        right += rng.choice([" + y[1]", " + 2*y[1]", " + 4*y[1] + 4*y[2]"])
    claim = f"{left} <= {right}" if rng.random() < 0.9 else f"{right} >= {left}"
    used = [name for name in RANGES if re.search(rf"\b{name}\b", " ".join([*steps, claim]))]
    file = {"assume": [rng.choice(RANGES[name]) for name in used], "step": steps, "claim": claim}
    return file | ({"horizon": "T"} if has_horizon else {})


def hold(seed):
    file = draw_system(random.Random(seed))
    try:
        shown = check_recursion(file, seconds=3).as_dict()
    except InputError:
        return "refused"
    if shown["verdict"] == "proved":
        assert brute_force.hold_claim(file)
    elif shown["verdict"] == "refuted":
        assert brute_force.hold_witness(file, shown["witness"])
    return shown["verdict"]


@pytest.mark.parametrize("half", [0, 1])
def test_nothing_that_is_given_fails_under_brute_force(half, request):
    verdicts = [hold(seed) for seed in range(half, request.config.getoption("cases") // 2, 2)]
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)})
    assert {"proved", "refuted"} <= set(verdicts)


TELESCOPE = {"assume": ["c > 0"], "step": ["x[t+1] <= x[t] - c*g[t]"], "horizon": "T"}
WITNESS = {"parameters": {"c": "1", "T": "1"}, "start": 1, "index": 1, "continuation": [], "continuation_from": 2}


@pytest.mark.parametrize(
    "planted",
    [
        lambda: brute_force.hold_claim(TELESCOPE | {"claim": "sum(g[t], t = 1..T) <= x[1]"}),
        lambda: brute_force.hold_claim(TELESCOPE | {"claim": "c*T^2*min(g[t], t = 1..T) <= x[1]"}),
        lambda: brute_force.hold_claim({"assume": [], "step": ["x[t+2] <= x[t]"], "claim": "x[t] <= x[1]"}),
        lambda: brute_force.hold_witness(
            TELESCOPE | {"claim": "g[T] <= x[1]"}, WITNESS | {"sequences": {"x": [1, 0], "g": [2]}, "lower_bound": None}
        ),
    ],
    ids=["sum", "min", "lag", "witness"],
)
def test_the_brute_force_catches_what_is_false(planted):
    with pytest.raises(AssertionError):
        planted()
