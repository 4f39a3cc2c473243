"""paper_checks.md, written from the audit's records and computed verdicts."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from triply.common.errors import InputError
from triply.common.tables import Verbatim, as_markdown, markdown_text
from triply.common.writing import require_separate, require_writable, write_text
from triply.verify import HYPOTHESES, LEGEND, Audit, Checked, Outcome, check

from ..gallery import FORMATS, RECIPES, is_of_presets, saved_numbers
from ..ownership import REPORT_MARK, origin_of, require_ours
from ..plots import rate

DEFAULT_REPORT = Path("results/paper_checks.md")
LIMITS = """\
- **The main text was not available.** Verdicts marked † are about our reconstruction of the algorithm, in which only
  the drawn block changes and the kernel weights read the exact norms of H.
- **Lemmas 8 and 14 of Dai et al. (2014) could not be consulted.** They are judged only in the form in which the
  supplement uses them.
- **Our copy of the supplement is an OCR text,** so a slip may be the scan's."""

VERDICTS = """\
`proved`: a solver closed it for all values, given the textbook facts listed. `refuted`: a witness that meets every
stated hypothesis was put into the statement, in exact or interval arithmetic, and breaks it. `tested`: searched in
exact small worlds, and nothing found. `undecided`: none of these. A *slip* is mended in place, a *missing hypothesis*
by adding it, and a *gap* needs another argument. Replay any line with `triply check ID --trace`."""


def _link(checked: Checked) -> str:
    return f"[`{checked.id}`](#{checked.id.lower().replace('.', '')})" if checked.repaired else f"`{checked.id}`"


def _summary(by_id: dict[str, Checked]) -> Iterator[str]:
    paper = [checked for checked in by_id.values() if not checked.step.ours]
    verdicts = Counter(checked.printed.verdict for checked in paper)

    def listed(severity: str) -> str:
        return ", ".join(_link(checked) for checked in paper if checked.severity == severity)

    def says(id: str) -> str:
        return f"`{by_id[id].printed.verdict}`"

    def repair(id: str) -> str:
        return f"`{getattr(by_id[id].repaired, 'verdict', None)}`"

    yield "## Does the O(1/t) rate survive?"
    if unexpected := [checked.id for checked in by_id.values() if not checked.as_expected]:
        yield f"**The computed verdicts of {', '.join(unexpected)} are not the expected ones, so no summary is given.**"
        return
    yield (
        "**Yes, but not as printed: it needs a larger θ and another proof.** The printed bound (47) is "
        f"{says('eq47')}, in its constant and, with many kernels, in its rate. The condition 2ν′θ > 1 can be met with "
        "θν growing like m^(1/p), while 1/t needs it to grow like m. "
        f"[Theorem A](#what-holds-instead) ({says('thmA')}) gives 1/t for the same update with a larger θ and an "
        f"offset. Theorem B ({says('thmB')}) gives it for a dual update, with no threshold."
    )
    counts = " and ".join(f"{n} are {verdict}" for verdict, n in sorted(verdicts.items()))
    yield (
        f"Of {len(paper)} checks, {counts}. That is no count of errors: it takes in single lines, failures that "
        "later steps inherit, and two partial repairs that the supplement does not print."
    )
    yield "\n".join(
        [
            "- **Gaps.** (36) applies strong convexity to one block of the gradient, and (42) and (43) shrink blocks "
            f"that were not drawn. With one kernel neither gap arises. They affect {listed('gap')}.",
            f"- **Missing hypotheses.** c_t ≤ θ needs 1 ≤ θν ≤ 3 ({repair('ct')} there), and the last induction needs "
            f"1 < 2ν′θ ≤ 3/2 ({repair('recursion')} there) or an offset: {listed('missing-hypothesis')}.",
            f"- **Slips.** Lost squares, factors, signs and indices, each mended in place: {listed('slip')}.",
            f"- **What is right.** The algebra from (41) to ν′, β1 and β2 ({says('eq46.algebra')}), R0 ({says('R0')}), "
            f"strong convexity ({says('convexity')}) and Lemma A.1(2) ({says('A1.2')}).",
        ]
    )


def _verdict(checked: Checked) -> str:
    return checked.printed.verdict + " †" * checked.needs_reconstruction


def _table_of_printed(steps: list[Checked]) -> str:
    rows = [
        [Verbatim(_link(c)), c.step.title, _verdict(c), c.severity or "", c.repaired.verdict if c.repaired else ""]
        for c in steps
    ]
    return as_markdown(Audit.COLUMNS, rows)


def _table_of_ours(steps: list[Checked]) -> str:
    rows = [[Verbatim(_link(c)), c.step.title, _verdict(c), c.printed.statement.text] for c in steps]
    return as_markdown(["id", "step", "verdict", "statement"], rows)


def _known_facts(audit: Audit) -> str:
    users = defaultdict(list)
    for checked in audit:
        for fact in checked.printed.assumed_facts if checked.printed.verdict == "proved" else ():
            users[fact].append(f"`{checked.id}`")
    return "\n".join(f"- {markdown_text(fact)}: {', '.join(ids)}" for fact, ids in users.items())


def _formula(outcome: Outcome) -> str:
    return f"```math\n{outcome.statement.latex}\n```"


def _facts(outcome: Outcome) -> str:
    return f" It takes as known: {markdown_text('; '.join(outcome.assumed_facts))}." if outcome.assumed_facts else ""


def _failure(checked: Checked, theorem: Outcome) -> Iterator[str]:
    yield f"### {checked.id}"
    yield f"**{markdown_text(checked.step.title)}** ({checked.severity}). {markdown_text(checked.step.note)}"
    yield _formula(checked.printed)
    yield "\n".join(f"- Witness: {markdown_text(str(witness))}" for witness in checked.printed.witnesses)
    if checked.repaired and checked.repaired.statement is theorem.statement:
        yield f"Repair ({theorem.verdict}): [Theorem A](#what-holds-instead)."
    elif repaired := checked.repaired:
        yield f"Repair ({repaired.verdict}): {markdown_text(repaired.statement.text)}.{_facts(repaired)}"


def _theorems(by_id: dict[str, Checked]) -> Iterator[str]:
    yield "## What holds instead"
    yield (
        "Here t₀ is the offset, q = 2p/(p + 1), s = m^(1 − 1/p) and ρ = m^max(0, 1 − 2/p). J_C is J with "
        "floored weights, and ε² is the mean of (F_t − H_t)². `triply constants` derives the constants. "
        "Scalar steps are proved; steps about the algorithm are only tested, and so is each theorem as a whole."
    )
    for id in ("lemmaS", "thmA", "thmB"):
        outcome = by_id[id].printed
        hypotheses = markdown_text("; ".join(HYPOTHESES[name].text for name in outcome.statement.hypotheses))
        yield f"**{by_id[id].step.title}** ({outcome.verdict}). Assume: {hypotheses}."
        yield _formula(outcome)
    yield _table_of_ours([checked for checked in by_id.values() if checked.step.ours])


def _evidence(figures: Path) -> Iterator[str]:
    slow = rate.slow_runs(saved_numbers("rate", figures).table)
    if len(slow):
        yield (
            "Numerical evidence, not a proof: these runs with Gaussian kernels and log-cosh loss meet 2ν′θ > 1, and "
            "their fitted exponents are below 1 (see [the rate figure](#figure-rate))."
        )
        rows = [[row.panel, f"{row.x:g}", f"{row.value:.3f} ± {1.96 * row.stderr:.3f}"] for row in slow.itertuples()]
        yield as_markdown(["kernels", "θν", "exponent, with 95% interval"], rows)


def report(audit: Audit, figures: Path, folder: Path) -> str:
    """Return the text of a report that will stand in `folder`, and that shows the figures saved in `figures`."""
    by_id = {checked.id: checked for checked in audit}
    paper = [checked for checked in audit if not checked.step.ours]
    parts = [
        "# Checks of the supplement to “Triply Stochastic Gradients on Multiple Kernel Learning”",
        f"Li, Gu, Ao, Wang and Ling, UAI 2017. {REPORT_MARK}; every verdict is computed.",
        *_summary(by_id),
        "## Limits of this audit",
        LIMITS,
        "## Every step",
        VERDICTS,
        _table_of_printed(paper),
        "The proofs of the steps that hold take these facts as known:",
        _known_facts(audit),
        "## The steps that fail",
        "Each witness shows the two sides of the statement, written as left ≤ right or left = right. The worlds are:",
        "\n".join(f"- **{name}**: {markdown_text(text)}" for name, text in LEGEND.items()),
    ]
    for checked in paper:
        if checked.repaired:
            parts += [*_failure(checked, by_id["thmA"].printed), *(_evidence(figures) if checked.id == "eq47" else ())]
    parts += [*_theorems(by_id), "## Figures"]
    parts.append("The supplement has no figures, and the main text was not available: these are figures of its claims.")
    for name, recipe in RECIPES.items():
        image = Path(os.path.relpath(figures / f"{name}.png", folder)).as_posix().replace(" ", "%20")
        parts += [f"### Figure: {name}", f"![{name}]({image})", markdown_text(recipe.caption)]
    return "\n\n".join(part.strip() for part in parts) + "\n"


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
