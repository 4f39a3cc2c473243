"""The repaired theorems in full, and their proofs, written from the proof files."""

from collections.abc import Iterable, Iterator, Mapping

from triply.verify import KINDS, Audit, Checked, Statement, by_kind, claim, clauses, legend_of

from .blocks import Block, Display, Heading, Span, Strong, Table, Text, joined, paragraph
from .opening import SYMBOLS
from .phrases import CLOSENESS, ById, closeness, dagger

_SHARED = ("q-is", "s-is", "rho-is")
_UNLISTED = ("sign", "constant")  # kinds of assumption that a line of a proof does not cite
_SETTINGS = {
    "Theorems A and A′": (
        ("thmA", "thmA.tight"),
        "J_C is J with the regulariser (ν/2)·min Σ‖h_r‖²/d_r, where the minimum is over the weights with d_r ≥ 1/C_q "
        "and ‖d‖_p = 1. The weighted norm is that of Σ‖u_r‖²/d_r, at the weights before step t.",
    ),
    "Theorem B": (("thmB",), "Ω* is the conjugate of Ω = ½‖·‖²_{2,q}, so that H_t = ∇Ω*(W_t)."),
}


def _constants(theorem: Statement, known: Iterable[Statement] = ()) -> Display:
    """Return the definitions that its proof uses, two to a row, but for those that are `known`."""
    used = [one for one in by_kind(theorem.assumptions)["constant"] if one not in known]
    formulas = [claim(one) for one in used]
    rows = [formulas[place : place + 2] for place in range(0, len(formulas), 2)]
    return Display([row[0]._replace(latex=r",\qquad ".join(one.latex for one in row)) for row in rows])


def _conclusion(checked: Checked) -> list[Span]:
    statement = checked.printed.statement
    return [claim(statement), " for all t, where ", claim(statement.file.statements["tau"]), " and"]


def _title(checked: Checked) -> Strong:
    return Strong(f"{checked.step.title}{dagger(checked)} ({checked.printed.verdict}).")


def statements(by_id: ById) -> Iterator[Block]:
    lemma, a, tight, b = (by_id[id].printed.statement for id in ("lemmaS", "thmA", "thmA.tight", "thmB"))
    yield Heading(2, "What holds instead")
    yield paragraph(
        "The theorems keep the supplement's hypotheses. The loss is convex, with |l′| ≤ M and l′ L-Lipschitz. The "
        "kernels are at most κ. A product of features is at most φ in size, and has the kernel as its mean. Write ",
        *joined(claim(a.file.statements[id]) for id in _SHARED),
        ".",
    )
    yield paragraph(
        _title(by_id["lemmaS"]),
        " Write ",
        *joined((claim(lemma.file.statements[name]) for name in ("tau", "R0")), " and "),
        ". Let ",
        clauses(lemma)["if"],
        ". Then ",
        claim(lemma),
        " for all t.",
    )
    yield paragraph(
        _title(by_id["thmA"]),
        " Run the algorithm above with ",
        claim(a.file.statements["gamma"]),
        ", and 1 < p ≤ ∞. Let no weight of F_* be below 1/C_q, and let ",
        *joined(map(claim, by_kind(a.assumptions)["added"])),
        ". Then ",
        *_conclusion(by_id["thmA"]),
    )
    yield _constants(a)
    yield paragraph(_title(by_id["thmA.tight"]), " Under the same hypotheses, ", *_conclusion(by_id["thmA.tight"]))
    yield _constants(tight, a.assumptions)
    yield paragraph(
        "Theorem A′ is not always the tighter. Its β′_1 is never above β_1, but its β′_2 is never below β_2. Either "
        "bound may be used."
    )
    yield paragraph(
        _title(by_id["thmB"]),
        " Let 1 < p < ∞. Keep a dual state with W_1 = 0, ",
        claim(b.file.statements["dual-update"]),
        " and ",
        claim(b.file.statements["gamma"]),
        ". Its blocks w_r give H_t the blocks d_r·w_r, where d_r is proportional to ‖w_r‖^(2/(p − 1)) and ‖d‖_p = 1. "
        "F_t has the same weights, on a copy of W_t in features. There is no floor. Then ",
        *_conclusion(by_id["thmB"]),
    )
    yield _constants(b)
    yield paragraph(
        "The rates are right, and the constants are very loose. Both rules take their weights from the exact norms of "
        "H_t, so they keep the inputs."
    )


def _cited(line: Statement, labels: Mapping[Statement, str]) -> str:
    inherited = {one for parent in line.parents for one in parent.given}
    cited = [labels[one] for one in line.parents if one in labels and one not in inherited]
    uses_constants = any(one.kind == "constant" for one in line.parents)
    return ", ".join([*sorted(cited, key=lambda label: (label[0], len(label), label)), *["constants"] * uses_constants])


def _line(line: Statement, labels: Mapping[Statement, str]) -> list[Text]:
    """A theorem's line is about means over the whole run, and so the conditions at t = 1 are cited and not shown."""
    said: list[Span] = [claim(line)]
    if where := clauses(line).get("where"):
        said += [", where ", where]
    return [labels[line], said, ". ".join(filter(None, [_cited(line, labels), line.note]))]


def _further_names(statements: Iterable[Statement]) -> Table:
    """Return the names that the report's notation does not have, two to a row."""
    known = {"t", "θ", "t_0", "q", "s", "ρ", "τ", *(name for names in SYMBOLS for name in names.split(", "))}
    cells = [cell for name, meaning in legend_of(*statements).items() if name not in known for cell in (name, meaning)]
    rows = [[*cells[place : place + 4], "", ""][:4] for place in range(0, len(cells), 4)]
    return Table(("name", "meaning") * 2, rows, (0.08, 0.42) * 2)


def _proof(title: str, setting: str, ends: list[Statement]) -> Iterator[Block]:
    everything = sorted({one for end in ends for one in end.ancestry}, key=lambda one: (one.file.place(one.id), one.id))
    groups = {kind: group for kind, group in by_kind(everything).items() if kind not in _UNLISTED}
    assumptions = [one for group in groups.values() for one in group]
    lines = [one for one in everything if one.role in ("step", "theorem")]
    labels = {one: f"H{number}" for number, one in enumerate(assumptions, 1)}
    labels |= {one: f"L{number}" for number, one in enumerate(lines, 1)}
    labels |= {one: f"{labels[one.parents[0]]} at this step" for one in everything if one.role == "invariant"}
    yield Heading(3, f"Proof of {title}")
    yield paragraph(setting)
    yield _further_names(everything)
    rows: list[list[Text]] = []
    for kind, group in groups.items():
        rows.append(["", Strong(KINDS[kind].capitalize()), "", ""])
        rows += [[labels[one], claim(one), one.why, closeness(one)] for one in group]
    yield Table(("", "assumption", "why", "closest"), rows, (0.05, 0.42, 0.45, 0.08))
    signs = by_kind(everything)["sign"]
    yield paragraph("It also uses the signs ", *joined(map(claim, signs)), ". The lines are:")
    yield Table(("", "line", "from"), [_line(one, labels) for one in lines], (0.05, 0.62, 0.33))
    yield paragraph(
        f"{' and '.join(labels[end] for end in ends)} {'are the theorems' if ends[1:] else 'is the theorem'}."
    )


def proofs(audit: Audit) -> Iterator[Block]:
    by_id = {checked.id: checked for checked in audit}
    yield Heading(2, "The proofs")
    yield paragraph(
        "A solver checked that each line follows from those that it cites, for all values of the constants and in "
        "every dimension. The assumptions are all that is taken on trust, with the table that says what each name is. "
        "Each assumption was evaluated in exact worlds. " + CLOSENESS
    )
    yield paragraph(
        "E is the mean over the draws of step t, given the past. A line that ends in “where” is about means over the "
        "whole run, and holds for all t, by induction if need be."
    )
    for title, (ids, setting) in _SETTINGS.items():
        yield from _proof(title, setting, [by_id[id].printed.statement for id in ids])
