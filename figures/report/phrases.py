"""Statements, verdicts and assumptions as parts of a document."""

from collections.abc import Mapping

from triply.verify import Checked, Statement, claim, clauses, probed

from .blocks import Id, Span

ById = Mapping[str, Checked]


def endings(statement: Statement) -> list[Span]:
    """Return a statement's own conditions, and the meanings of its sequences."""
    return [part for word, formulas in clauses(statement).items() for part in (f", {word} ", formulas)]


def in_full(statement: Statement) -> list[Span]:
    return [claim(statement), *endings(statement)]


def link(checked: Checked) -> Id:
    return Id(checked.id, is_linked=checked.repaired is not None)


def dagger(checked: Checked) -> str:
    return " †" * checked.needs_reconstruction


def closeness(assumption: Statement) -> str:
    """Say how near to equality the fixed worlds came."""
    found = probed(assumption)
    if found.closest is not None:
        return f"{found.closest:.3f}"
    return "equal" if any(one.relation == "=" for one in assumption.conditions) else "a sign"


CLOSENESS = (
    "The last column says how close to equality the exact worlds came: it is the largest ratio of the smaller side to "
    "the larger. So at 1.000, the larger side could not be made smaller by even a thousandth of itself."
)
