"""The report and the erratum."""

import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from support import ROOT

from triply.common.unicode_math import prose_to_latex
from triply.figures.report.document import erratum
from triply.verify import HYPOTHESES, Audit, check, claim
from triply.verify.supplement.worlds.witnesses import WITNESSES

REPORT = (ROOT / "paper_checks.md").read_text(encoding="utf-8")
PLAIN = REPORT.replace("\\", "")
FINDINGS = ("eq36", "eq47", "coefficients", "ct", "recursion")


def test_the_report_has_its_parts_in_the_readers_order():
    headings = [line[3:] for line in REPORT.splitlines() if line.startswith("## ")]
    assert headings[:4] == ["Notation", "The findings that matter", "What holds instead", "Every step"]
    assert "rest on that reconstruction" in REPORT.partition("## Notation")[0]


def test_the_report_shows_every_assumption_and_explains_every_label():
    for outcome in (one for checked in check() for one in (checked.printed, checked.repaired) if one):
        assert all(f"| `{id}` | {HYPOTHESES[id].text} |" in PLAIN for id in outcome.hypotheses)
        for one in outcome.assumptions:
            assert one.kind == "sign" or not one.has_worlds or claim(one).text in PLAIN or claim(one).latex in REPORT


def worked(id):
    """Return a finding's replayed witness, the values of its parts, and its paragraph in the report."""
    example = check(id)[0].example
    paragraphs = [line for line in PLAIN.splitlines() if line.startswith("**Counterexample.**")]
    said = dict(zip(FINDINGS, paragraphs, strict=True))[id]
    assert example.failure in said
    return example, {key: part.value for key, part in example.parts.items()}, said


@pytest.mark.parametrize("id", ["eq36", "eq47", "coefficients", "ct"])
def test_a_finding_names_the_world_that_is_replayed(id):
    example, _, said = worked(id)
    assert example.where.partition(", t =")[0] in said


def test_the_working_of_the_rate_is_that_of_its_witness():
    _, value, said = worked("eq47")
    theta, nu, nu_prime, beta2 = (Fraction(value[name]) for name in ("theta", "nu", "nu_prime", "beta2"))
    alpha, scene = 2 * nu_prime * theta, WITNESSES["many-at-44"]
    assert f"θν = {theta * nu} and 2ν′θ = {alpha}," in said
    assert "4·3²·(1 + 3)²" in said and beta2 / (alpha - 1) == 4 * 3**2 * (1 + 3) ** 2
    assert "e_1 = 64/4" in said and scene.e(1) == Fraction(64, 4)
    assert all(scene.e(t + 1) == scene.e(t) * (1 + ((1 - Fraction(3, t)) ** 2 - 1) / 64) for t in range(1, 44))
    assert f"t^(−{2 * theta * nu / scene.world.m})" in said
    first = next(t for t in range(1, 45) if scene.e(t) > beta2 / (alpha - 1) / t)
    assert f"first broken at t = {first}." in said


def test_the_working_of_the_coefficients_is_that_of_their_witness():
    first, second, third = WITNESSES["overshoot"].path
    older, newer = second.after.history.a
    said = worked("ct")[2].replace("−", "-")
    assert f"γ_1 = {first.gamma} and γ_2 = {second.gamma}." in said
    assert f"= {older} and a_2^2 = {newer}, and c_3 = {abs(older)} + {abs(newer)}." in said
    assert third.c == abs(older) + abs(newer)


def test_the_working_of_the_induction_is_that_of_its_witness():
    example, value, said = worked("recursion")
    alpha, beta1, beta2 = (Fraction(value[name]) for name in ("alpha", "beta1", "beta2"))
    assert "R_0 = 1," in said and alpha - 1 == beta1 + beta2
    assert f"allows e_2 = {example.left}," in said


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_erratum_compiles(triply):
    assert triply("report", "--latex").out == "Wrote results/erratum.tex\n"
    assert Path("results/erratum.tex").read_text().isascii()
    done = subprocess.run(["pdflatex", "-halt-on-error", "results/erratum.tex"], capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-999:]
    assert triply("report", "--latex").code == 0
    Path("results/erratum.tex").write_text("my own")
    assert triply("report", "--latex").refused("was not made by triply")


def test_no_finding_is_stated_when_a_verdict_is_unexpected():
    first, *others = check()
    written = erratum(Audit([replace(first, printed=replace(first.printed, verdict="undecided")), *others]))
    assert "not the expected ones" in written and "survives" not in written


@pytest.mark.parametrize(
    ("prose", "latex"),
    [
        ("Hölder's bound on d_r^(2/(p + 1)).", r"H\"older's bound on $d_r^{2/(p + 1)}$."),
        ("Theorem A′ has √E[A_t], a bound", r"Theorem A$'$ has $\sqrt{\mathbb{E}[A_t]}$, a bound"),
        ("ḡ_t is ν-strongly", r"$\bar{g}_t$ is $\nu $-strongly"),
    ],
)
def test_prose_as_latex(prose, latex):
    assert prose_to_latex(prose) == latex
