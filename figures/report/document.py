"""paper_checks.md and the erratum, written from the proof files and their computed verdicts."""

import os
from collections.abc import Iterator
from pathlib import Path

from triply.common.errors import InputError
from triply.common.writing import require_separate, require_writable, write_text
from triply.verify import Audit, check

from ..gallery import FORMATS, RECIPES, is_of_presets, saved_numbers
from ..ownership import REPORT_MARK, origin_of, require_ours
from ..plots import rate
from . import findings, opening, steps, theorems
from .blocks import Block, Heading, Image, Table, as_latex, as_markdown, paragraph

DEFAULT_REPORT = Path("results/paper_checks.md")
DEFAULT_ERRATUM = Path("results/erratum.tex")
PAPER = "the supplement to “Triply Stochastic Gradients on Multiple Kernel Learning”"
AUTHORS = "Li, Gu, Ao, Wang and Ling, UAI 2017."


def _evidence(figures: Path) -> Iterator[Block]:
    slow = rate.slow_runs(saved_numbers("rate", figures).table)
    if len(slow):
        yield paragraph(
            "Numerical evidence, not a proof: these runs with Gaussian kernels and log-cosh loss meet 2ν′θ > 1, and "
            "their fitted exponents are below 1."
        )
        rows = [[row.panel, f"{row.x:g}", f"{row.value:.3f} ± {1.96 * row.stderr:.3f}"] for row in slow.itertuples()]
        yield Table(("kernels", "θν", "exponent, with 95% interval"), rows)


def _figures(figures: Path, folder: Path) -> Iterator[Block]:
    yield Heading(2, "Figures")
    yield paragraph("The supplement has no figures, and the main text was not available: these show its claims.")
    for name, recipe in RECIPES.items():
        yield Heading(3, f"Figure: {name}")
        yield Image(name, Path(os.path.relpath(figures / f"{name}.png", folder)))
        yield paragraph(recipe.caption)
        yield from _evidence(figures) if name == "rate" else ()


def _argument(audit: Audit) -> list[Block]:
    """Return what the report and the erratum share. Its prose holds only if the verdicts are the expected ones."""
    if unexpected := [checked.id for checked in audit if not checked.as_expected]:
        return [paragraph(f"The computed verdicts of {', '.join(unexpected)} are not the expected ones.")]
    by_id = {checked.id: checked for checked in audit}
    return [*opening.summary(by_id), *opening.notation(by_id), *findings.all_of(by_id), *theorems.statements(by_id)]


def report(audit: Audit, figures: Path, folder: Path) -> str:
    """Return the text of a report that will stand in `folder`, and that shows the figures saved in `figures`."""
    proofs = [*theorems.proofs(audit), *steps.other_assumptions(audit)] if audit.as_expected else []
    body = as_markdown([*_argument(audit), *steps.every_step(audit), *proofs, *_figures(figures, folder)])
    return f"# Checks of {PAPER}\n\n{AUTHORS} {REPORT_MARK}; every verdict is computed.\n\n{body}"


def erratum(audit: Audit) -> str:
    """Return a whole LaTeX document: the findings and the repaired theorems, and then their proofs."""
    blocks = [*_argument(audit), *(theorems.proofs(audit) if audit.as_expected else ())]
    return f"% {REPORT_MARK}\n" + as_latex(f"A proposed erratum to {PAPER}", f"The paper is by {AUTHORS}", blocks)


def write_erratum(path: str | Path | None = None) -> Audit:
    """Check every step and write the erratum, by default to results/erratum.tex. Return the verdicts."""
    if path is None:
        require_ours([DEFAULT_ERRATUM])
    path = Path(path or DEFAULT_ERRATUM)
    require_writable(path)
    audit = check()
    write_text(erratum(audit), path)
    return audit


def write_report(path: str | Path | None = None, figures: str | Path = "results") -> Audit:
    """Check every step and write the report around figures that are already saved. Return the verdicts.

    By default it goes to results/paper_checks.md, unless a file of the user's is there.
    """
    if path is None:
        require_ours([DEFAULT_REPORT])
    path, figures = Path(path or DEFAULT_REPORT), Path(figures)
    saved_numbers("rate", figures)
    for name in RECIPES:
        if (origin := origin_of(figures / name)) and not is_of_presets(origin):
            raise InputError(f"{figures / name}.png shows a run of yours, not the report's; run: triply figures {name}")
    require_separate([path], [figures / f"{name}.{suffix}" for name in RECIPES for suffix in ("csv", "json", *FORMATS)])
    require_writable(path)
    audit = check()
    write_text(report(audit, figures, path.parent), path)
    return audit
