"""Drawn recursions and derivation files, each held against brute force. `--cases` sets how many."""

import random

import brute_force
import pytest
import tomli_w

from triply.simulations import InputError
from triply.verify import check_recursion, constants, derive, text

RANGES = ["{} > 0"] * 4 + ["{} >= 0"] * 3 + ["{} > 1", "{} >= 1", "0 < {} < 2", "0 <= {} <= 1", "1 < {} <= 3/2"]
RANGES += ["-1 <= {} <= 1", "{} <= 0", "{} = 2", ""]
CLOCKS = ["t", "t", "(t + 1)", "(t + 3)", "(t + N)", "(1 + N*t)", "(t - 1/2)"]
PULLS = ["{a}/{T}", "{a}/{T}", "{a}/{T}", "{a}", "{a}/sqrt({T})", "{a}/{T}^2", "(1 - {a})^t", "{a}/{T} - 1/{T}^2", "0"]
NOISES = ["{b}/{T}^2", "{b}/{T}^2", "{b}/{T}", "{b}", "0", "{b}/{T}^3", "{b}/{T}^(3/2)", "{b}/{T}^2 + 1/t^3"]
EXTRAS = [""] * 5 + [" - {b}*e[t]^2", " - e[t]^2", " - e[t]^2/{T}", " + {b}*sqrt(e[t])/{T}^(3/2)", " + sqrt(e[t])/t^2"]
CLAIMS = [
    "max(e[1], {b}/({a} - 1))/{T}",
    "max(4*e[1], 8*{b})/{T}",
    "(e[1] + 5*{b})/sqrt(t)",
    "e[1] + 2*{b}",
    "e[1] + {b}*t",
    "e[1] + {b}/{a}",
    "e[1]",
    "max(e[1], 6)",
    "(1 - {a})^(t - 1)*e[1] + {b}/{a}",
    "1/({b}*t)",
]


def draw_recursion(rng, with_claim):
    parts = {
        "a": rng.choice(["a", "a", "a", "2", "1", "(1/2)", "(3/2)"]),
        "b": rng.choice(["b", "b", "b", "1", "(b - 1)"]),
        "T": rng.choice(CLOCKS),
    }
    step = f"e[t+1] <= (1 - ({rng.choice(PULLS)}))*e[t] + {rng.choice(NOISES)}{rng.choice(EXTRAS)}"
    file = {"step": step.format(**parts)}
    if with_claim:
        file["claim"] = "e[t] <= " + rng.choice(CLAIMS).format(**parts)
    used = [name for name in "abN" if any(name in line.replace("max", "") for line in file.values())]
    assume = [rng.choice(RANGES).format(name) for name in used] + [rng.choice(["", "", "e[1] = 0", "e[1] <= 1"])]
    return file | {"assume": list(filter(None, assume))}


def hold_recursion(file):
    """Return what was given, each kind with the number of settings at which it was tried."""
    try:
        result = check_recursion(file, seconds=3)
    except InputError:
        return {"refused": 0}
    shown = result.as_dict()
    held = {result.verdict: 0}
    if result.verdict == "proved" and "claim" in file:
        held["proved"] = brute_force.hold_claim(file, file["claim"])
    if witness := result.witness:
        held["refuted"] = brute_force.hold_witness(file, witness.parameters, witness.sequence, witness.index)
    for case in shown["cases"]:
        kind = "rate" if case["constant"] is None else "rate and constant"
        held[kind] = held.get(kind, 0) + brute_force.hold_rate(file, case)
    if shown["bound"]:
        held["bound"] = brute_force.hold_bound(file, shown["bound"])
    assert result.verdict != "undecided" or (shown["rate"], shown["constant"], shown["cases"]) == (None, None, [])
    return held


ALPHAS = ["theta", "theta", "3/2", "2", "theta*t/(t + 1)", "(theta + 1/t)", "(1 + c)", "(theta - L)"]
BETAS = ["M", "(M - L)*(1 + 9/t)", "c", "c^2", "(10 - c^2)", "(10 + d*c)", "(3 + 1/(1 - c))", "M*100/t^2", "M/L"]
BETAS += ["(M + L*(1 - 1/t))", "(c - 1)^2", "M/(1 + c)", "sqrt(M - L)"]
BOUNDS = ["c <= theta", "c <= theta", "c >= 1 - theta", "c >= M", "c <= 1/2", "c <= theta - 1", "c <= M*(1 + 1/t)"]
VALUES = {"theta": [0.5, 1, 1.25, 1.5, 2, 2.25, 2.5, 5], "M": [0.5, 1, 2], "L": [0, 0.5, 1, 3], "norm": [0, 1, 4]}


def draw_derivation(rng):
    clock = rng.choice(["t", "(t + 1)", "(t + 1)", "(t + 4)", "(t + offset)", "(t - 1/2)"])
    root = rng.choice(["", "", f" + {rng.choice(['L', 'c', '(M - 1)'])}*sqrt(e[t])/{clock}^(3/2)"])
    file = {"step": f"e[t+1] <= (1 - {rng.choice(ALPHAS)}/{clock})*e[t] + {rng.choice(BETAS)}/{clock}^2{root}"}
    for key, choices in (
        ("first", ["norm", "M - L", "c", "5 - c"]),
        ("error", ["2", "c", "1/c", "M - L", "1/(1 + c)"]),
    ):
        if rng.random() < 0.25:
            file[key] = rng.choice(choices)
    formulas = " ".join(file.values())
    file["substitute"] = [rng.choice(BOUNDS)] * ("c" in formulas) + [f"d = {rng.choice(['-1', 'M', 'M - L'])}"]
    if rng.random() < 0.2:
        file["valid_from"] = rng.choice([2, 10])
        file |= {"first_at": file["valid_from"]} if "first" in file else {}
    return file


def hold_derivation(file, rng, path):
    path.write_text(tomli_w.dumps(file), encoding="utf-8")
    try:
        shift = text(derive(path).shift)
    except InputError:
        return {"refused derivation": 0}
    tried = 0
    for _ in range(6):
        values = {name: rng.choice(choices) for name, choices in VALUES.items()} | {"offset": rng.choice([0, 1, 8])}
        if (e_bound := constants(proof=path, **values).printed.e_bound) is not None:
            tried += brute_force.hold_derivation(file, values, shift, e_bound)
    return {"derived bound" if tried else "no derived bound": tried}


def hold(seed, folder):
    rng = random.Random(seed)
    if seed % 3 == 2:
        return hold_derivation(draw_derivation(rng), rng, folder / "proof.toml")
    return hold_recursion(draw_recursion(rng, with_claim=seed % 3 == 0))


def test_nothing_that_is_given_fails_under_brute_force(request, tmp_path):
    tried = set()
    for seed in range(request.config.getoption("cases")):
        tried |= {kind for kind, settings in hold(seed, tmp_path).items() if settings}
    assert tried == {"proved", "refuted", "rate", "rate and constant", "bound", "derived bound"}


CHUNG = {"assume": ["a >= 1", "b > 0"], "step": "e[t+1] <= (1 - a/t)*e[t] + b/t^2"}


@pytest.mark.parametrize(
    "planted",
    [
        lambda: brute_force.hold_claim(CHUNG, "e[t] <= max(e[1], b/(a - 1))/t", ["a > 1"]),
        lambda: brute_force.hold_rate(CHUNG, {"rate": "1/t", "constant": None, "conditions": []}),
        lambda: brute_force.hold_rate(CHUNG, {"rate": "1/t", "constant": "b/a", "conditions": ["a > 1"]}),
        lambda: brute_force.hold_bound(CHUNG, {"claim": "e[t] <= e[9]/t", "first": "9", "from": "9", "conditions": []}),
        lambda: brute_force.hold_witness(CHUNG | {"claim": "e[t] <= 1"}, {"a": 1, "b": 1}, [0, 2, 0], 2),
        lambda: brute_force.hold_derivation(
            {"step": "e[t+1] <= (1 - 5/t)*e[t] + 1/t^2", "substitute": []}, {"norm": 0}, "0", 1 / 4
        ),
    ],
    ids=["claim", "rate", "constant", "bound", "witness", "derivation"],
)
def test_the_brute_force_catches_what_is_false(planted):
    with pytest.raises(AssertionError):
        planted()
