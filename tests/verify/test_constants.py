import math
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from support import ROOT, small, strict_json

from triply.simulations import InputError, Planner, simulate
from triply.verify import HYPOTHESES, PROOFS, bound_curve, constants, derive, matches_print, shipped
from triply.verify.algebra.formulas import positive
from triply.verify.algebra.kernel import Equation

VALUES = {"kappa": 1.5, "phi": 2, "M": 0.7, "L": 0.3, "nu": 0.1, "p": 3, "Cq": 4, "theta": 900, "m": 5, "norm": 2}


def adapted(tmp_path, old, new):
    source = (PROOFS / "printed.toml").read_text(encoding="utf-8")
    assert old in source
    (tmp_path / "proof.toml").write_text(source.replace(old, new), encoding="utf-8")
    return tmp_path / "proof.toml"


def test_the_derived_constants_are_the_printed_ones():
    assert matches_print(derive()) == dict.fromkeys(["nu_prime", "beta1", "beta2", "Q0", "R0"], True)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("c <= theta", "c <= 2*theta", {"beta2", "R0"}),
        ("sqrt(4*M^2", "sqrt(M^2", {"beta1", "Q0", "R0"}),
        ("gamma/Cq", "gamma/(2*Cq)", {"nu_prime", "R0"}),
        ("valid_from = 2", "valid_from = 3", {"beta1", "Q0", "R0"}),
        ("gamma = theta/t", "gamma = theta/(t + 3)", {"beta1", "Q0", "R0"}),
        ("c <= theta", "c <= theta*(1 + 1/t)", {"beta2", "R0"}),
    ],
)
def test_they_are_derived_and_so_follow_the_proof_file(tmp_path, old, new, changed):
    assert {name for name, equal in matches_print(derive(adapted(tmp_path, old, new))).items() if not equal} == changed


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("eta >= gamma/Cq", "eta <= gamma", "upper bound on eta"),
        ("theta/t", "theta/sqrt(t)", "triply recursion"),
        ("c <= theta", "c <= theta*t", "β2"),
        ("c <= theta", "cc <= theta", "does not appear"),
    ],
)
def test_a_wrong_adaptation_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        derive(adapted(tmp_path, old, new))


@pytest.mark.parametrize("p", [3, 1.25, math.inf])
def test_theorem_a_has_its_stated_constants(p):
    kappa, phi, M, L, nu, _, Cq, theta, m, _ = VALUES.values()
    s, q = m ** (1 - 1 / p), 2 / (1 + 1 / p)
    alpha = 2 * theta * nu * (q - 1) / (m * Cq) if p > 2 else None
    result = constants(**VALUES | {"p": p, "offset": 100}).repaired
    beta1 = theta**2 * L * M * phi / m * math.sqrt(2 * (nu + L * kappa * s) * s * kappa / (theta * nu / m - 1))
    beta2 = 2 * kappa * M**2 * theta**2 * (L * kappa + nu * Cq)
    assert (result.nu_prime, result.beta1, result.beta2) == pytest.approx((nu * (q - 1) / (m * Cq), beta1, beta2))
    if alpha:
        R0 = max(np.roots([alpha - 1, -beta1, -beta2]))
        assert (result.R0, result.e_bound) == pytest.approx((R0, 2 * R0**2 / (nu * (q - 1))))
        assert constants(**VALUES | {"p": p, "offset": 100}).tightened.e_bound < result.e_bound


def test_theorem_b_has_its_stated_constant():
    kappa, phi, M, L, nu, p, m = map(positive, ("kappa", "phi", "M", "L", "nu", "p", "m"))
    proof = shipped("theorem_b")
    stated = m**2 * M**2 / nu**2 * (8 * kappa * (p + 1) / (p - 1) + 3 * L * phi**2 / (2 * nu))
    assert (proof.alpha, proof.beta1, proof.shift) == (2, 0, 1)
    assert Equation("", proof.beta2.subs(p, 2), stated.subs(p, 2)).is_identity()


@pytest.mark.parametrize(("theta", "holds"), [("10", False), ("20", False), (20.0, False), ("20.00000000002", True)])
def test_the_threshold_is_decided_in_rationals(theta, holds):
    result = constants(kappa=1, phi=2, M=1, L=1, nu=0.1, p=2, Cq=1, m=1, norm=1, theta=theta)  # 2ν′θ = θ/20
    threshold = next(h for h in result.hypotheses if h.name == "2ν′θ > 1")
    assert threshold.holds is holds
    assert (result.printed.R0 is not None, result.printed.e_bound is not None) == (holds, holds)
    assert holds or (threshold.nearest_theta, result.printed.failed) == (20.01, ("2ν′θ > 1",))


def test_what_is_left_out_stays_symbolic():
    printed = constants(nu="1/10", p=2).printed
    assert printed.nu_prime is None
    assert printed.exact["nu_prime"] == 1 / (40 * positive("Cq"))


def test_R_works_over_a_grid_of_theta():
    theta = np.array([100.0, 900.0, 5000.0])
    R = derive().R.subs({positive(name): value for name, value in VALUES.items() if name != "theta"})
    expected = [constants(**VALUES | {"theta": value}).printed.R for value in theta]
    assert sp.lambdify(positive("theta"), R)(theta) == pytest.approx(expected)


def test_the_command(triply):
    flags = [part for name, value in VALUES.items() for part in (f"--{name}", value)]
    result = strict_json(triply("constants", *flags, "--offset", 0, "--json").out)
    assert result["printed"]["nu_prime"] == pytest.approx(1 / 120)
    assert result["repaired"]["e_bound"] is None
    assert {"name": "1 + offset ≥ max(θν, α)", "holds": False}.items() <= result["hypotheses"][7].items()
    assert triply("constants").out.count("equals the printed formula") == 5
    assert r"\beta_{1} &= 4 \sqrt{2}" in triply("constants", "--latex").out
    from_file = strict_json(
        triply("constants", "--from", ROOT / "examples/ripple64.toml", "--theta", 400, "--json").out
    )
    assert from_file["printed"]["beta2"] == pytest.approx(41**2 * 400**2)


def test_a_users_bound_uses_the_adapted_constants(tmp_path):
    run, proof = simulate(small(theta=100)), adapted(tmp_path, "c <= theta", "c <= 1/nu")
    derived = constants(run, proof=proof).printed
    assert derived.R is None  # so R is only a conjecture, which a run may still be held against
    assert bound_curve("R/(t + offset)", run, proof) == pytest.approx(derived.R0**2 / (run.t + 32))
    assert bound_curve("θ²·e[1]/t", run) == pytest.approx(1e4 * run.e[0] / run.t)
    with pytest.raises(InputError, match="2ν′θ > 1 fails"):
        bound_curve("R/t", simulate(small()))


def test_no_theorem_is_claimed_outside_its_setting():
    for run in (simulate(small(loss="squared", theta=400, offset=800)), simulate(small(), schedule=lambda t: 1 / t)):
        assert all(bound.e_bound is None and bound.failed for bound in constants(run).bounds().values())


@pytest.mark.parametrize("number", range(20))
def test_the_repaired_bounds_hold_at_every_checkpoint(number):
    rng = np.random.default_rng(number)
    m, p, nu = int(rng.integers(1, 6)), float(rng.choice([1.5, 2, 4, 10])), float(rng.choice([0.03, 0.3, 3]))
    base = small(
        rng.uniform(0.5, 3, m).tolist(),
        kind=["gaussian", "laplacian", "matern"][number % 3],
        loss=["logcosh", "huber", "logistic", "logcosh"][number % 4],
        **{"p": p, "nu": nu, "points": 25, "steps": 2000, "seeds": 16, "limit": False},
    )
    Cq = 1.05 * Planner().plan(base).problem.optimum.max_psi
    c = rng.uniform(1.2, 4) * max(m, m * Cq * (p + 1) / (2 * (p - 1)))
    block, dual = simulate(
        base.updated({"Cq": Cq, "theta": c / nu, "offset": 2 * c, "sweep": {"rule": ["block", "dual"]}})
    )
    for run, bound in (
        (block, constants(block).repaired),
        (block, constants(block).tightened),
        (dual, constants(dual).dual),
    ):
        assert not bound.failed
        assert (run.e + 3 * run.stderr < bound.curve(run.t)).all()


def test_rewording_a_hypothesis_changes_no_number(monkeypatch):
    def numbers():
        result = constants(**VALUES | {"theta": 10, "offset": 0})
        return [(bound.R0, bound.beta1, bound.beta2, bound.e_bound) for bound in result.bounds().values()]

    before = numbers()
    for id, hypothesis in HYPOTHESES.items():
        monkeypatch.setitem(HYPOTHESES, id, replace(hypothesis, text="reworded", run_text="", role=""))
    assert numbers() == before and before[0][0] is None


def test_a_bound_on_the_command_line_plans_once(triply, monkeypatch):
    planned, real = [], Planner.plans
    monkeypatch.setattr(Planner, "plans", lambda *arguments: planned.append(1) or real(*arguments))
    assert "Your bound" in triply("simulate", "ripple", "--set", "points=9", "--set", "steps=9", "--bound", "9/t").out
    assert len(planned) == 1


@pytest.mark.parametrize("theta", [0.01, 7, 1e6])
def test_the_nearest_theta_meets_its_hypothesis(theta):
    given = {"nu": 0.3, "p": 3, "Cq": 2.3, "m": 3, "offset": 11}
    broken = [one for one in constants(**given, theta=theta).hypotheses if one.nearest_theta]
    assert len(broken) >= 3
    for one in broken:
        assert {other.id: other.holds for other in constants(**given, theta=one.nearest_theta).hypotheses}[one.id]
