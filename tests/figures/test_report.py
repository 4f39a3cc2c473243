"""The report and the erratum."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT

from triply.common.unicode_math import prose_to_latex
from triply.figures.report.document import erratum
from triply.verify import HYPOTHESES, Audit, check, claim

REPORT = (ROOT / "paper_checks.md").read_text(encoding="utf-8")


def test_the_report_has_its_parts_in_the_readers_order():
    headings = [line[3:] for line in REPORT.splitlines() if line.startswith("## ")]
    assert headings[:4] == ["Notation", "The findings that matter", "What holds instead", "Every step"]
    assert "rest on that reconstruction" in REPORT.partition("## Notation")[0]


def test_the_report_shows_every_assumption_and_explains_every_label():
    plain = REPORT.replace("\\", "")
    for outcome in (one for checked in check() for one in (checked.printed, checked.repaired) if one):
        assert all(f"| `{id}` | {HYPOTHESES[id].text} |" in plain for id in outcome.hypotheses)
        for one in outcome.assumptions:
            assert one.kind == "sign" or not one.has_worlds or claim(one).text in plain or claim(one).latex in REPORT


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
