"""The table of every step, and the evidence on each that fails."""

from collections.abc import Iterator

from triply.verify import HYPOTHESES, LEGEND, Audit, Checked, by_kind, claim, legend_of

from .blocks import Block, Bullets, Display, Heading, Id, Span, Strong, Table, Text, paragraph
from .phrases import CLOSENESS, closeness, dagger, endings, in_full, link

_VERDICTS = {
    "proved": "a solver derived it, for all values, from assumptions that are listed on this page.",
    "refuted": "a witness meets every hypothesis that the supplement states, and breaks it in exact or interval "
    "arithmetic. A line that needs a hypothesis which is not printed is refuted, and its repair adds the hypothesis.",
    "definition": "there is nothing to prove, and it is not counted as proved.",
    "tested": "no proof is offered, and a search of exact worlds found nothing.",
}


def _row(checked: Checked) -> list[Text]:
    verdict, repair = checked.printed.verdict + dagger(checked), checked.repaired.verdict if checked.repaired else ""
    statement = "" if checked.repaired else in_full(checked.printed.statement)
    return [link(checked), checked.step.title, verdict, checked.severity or "", repair or statement]


def _failure(checked: Checked) -> Iterator[Block]:
    yield Heading(3, checked.id)
    yield paragraph(Strong(checked.step.title + dagger(checked)), f" ({checked.severity}). {checked.step.note}")
    yield Display([claim(checked.printed.statement)])
    items: list[Text] = [f"In {witness}." for witness in checked.printed.witnesses]
    if conditions := endings(checked.printed.statement):
        items.insert(0, ["We grant that ", conditions[1], "."])
    if repaired := checked.repaired:
        said: list[Span] = ["Theorem A"] if repaired.statement.id == "thmA" else in_full(repaired.statement)
        items.append([f"Repair ({repaired.verdict}): ", *said, "."])
    yield Bullets(items)


def every_step(audit: Audit) -> Iterator[Block]:
    paper = [checked for checked in audit if not checked.step.ours]
    yield Heading(2, "Every step")
    yield Bullets([[Strong(verdict), f": {meaning}"] for verdict, meaning in _VERDICTS.items()])
    yield paragraph(
        "A slip is mended in place, a missing hypothesis by adding it, and a gap needs another argument. The table is "
        "no count of errors: it has single lines, failures that later lines inherit, and two partial repairs that are "
        "not printed. To replay a row, run ",
        Id("triply check ID --trace"),
        ".",
    )
    yield Table(("id", "step", "as printed", "severity", "its repair, or the line that holds"), list(map(_row, paper)))
    yield paragraph("These lines are ours. The proofs below give their notation.")
    ours = [_row(checked) for checked in audit if checked.step.ours]
    yield Table(("id", "step", "verdict", "statement"), [[*row[:3], row[4]] for row in ours])
    yield paragraph(
        "In (34) and Lemma A.1(2), E is the mean over the point and the feature, given the past and the kernel. In the "
        "supplement's other lines it is the mean over the whole run. Their names are:"
    )
    outcomes = (outcome for checked in paper for outcome in (checked.printed, checked.repaired) if outcome)
    used = [
        one for outcome in outcomes if _is_printed(outcome.statement.file.name) for one in outcome.statement.ancestry
    ]
    yield Table(("name", "meaning"), list(legend_of(*used).items()))
    yield Heading(2, "The steps that fail")
    yield paragraph("Each witness is one of these worlds, or a list of numbers.")
    yield Bullets([[Strong(name), f": {meaning}"] for name, meaning in LEGEND.items()])
    for checked in paper:
        yield from _failure(checked) if checked.repaired else ()


def _is_printed(file: str) -> bool:
    return not file.startswith("theorem")


def other_assumptions(audit: Audit) -> Iterator[Block]:
    outcomes = [outcome for checked in audit for outcome in (checked.printed, checked.repaired) if outcome]
    assumed = (one for outcome in outcomes for one in outcome.assumptions)
    groups = by_kind(dict.fromkeys(one for one in assumed if one.has_worlds and _is_printed(one.file.name)))
    rows = {(one.id, claim(one)): one for kind, group in groups.items() if kind != "sign" for one in group}
    yield Heading(3, "What the other proved lines assume")
    yield paragraph(CLOSENESS)
    kinds = ("kind", "assumption", "why", "closest")
    yield Table(kinds, [[str(one.kind), claim(one), one.why, closeness(one)] for one in rows.values()])
    yield Heading(3, "The hypotheses' labels")
    yield paragraph(
        Id("triply check ID"), " lists a line's hypotheses, and ", Id("--drop LABEL"), " shows what breaks."
    )
    used = {id for outcome in outcomes for id in outcome.hypotheses}
    yield Table(("label", "hypothesis"), [[Id(id), one.text] for id, one in HYPOTHESES.items() if id in used])
