"""Cutting a proof down to what it needs, so that a person can read it."""

from collections.abc import Sequence
from dataclasses import replace

from ...algebra.kernel import Kernel
from ...algebra.solver import Budget
from ..terms import Ranged
from .cases import Cases
from .rules import Case, Lemma, Place, case_obligations, places

SECONDS = 2.0
PATIENCE = 0.15


def _trimmed(cases: Cases, kernel: Kernel, statement: Ranged, place: Place, case: Case, proved: list[Ranged]) -> Case:
    weighted = {one for way in case.combinations if way for one, _ in way.weights}
    spare = [use for use in case.uses if weighted.isdisjoint(cases.system.at(use.fact.conditions, use.at))]
    facts = reversed(dict.fromkeys(use.fact for use in spare))
    for unwanted in (spare, *([use for use in spare if use.fact == fact] for fact in facts)):
        shorter = case._replace(uses=tuple(use for use in case.uses if use not in unwanted))
        if shorter != case and cases.closes(case_obligations(cases.system, statement, place, shorter, proved), kernel):
            case = shorter
    return case


def trimmed(cases: Cases, lemmas: Sequence[Lemma]) -> tuple[Lemma, ...]:
    """Return the lemmas that the claim and the file's being defined rest on, each with few uses."""
    system = cases.system
    kernel = replace(cases.kernel, budget=Budget(SECONDS), patience=PATIENCE)
    wanted = {goal.conditions for goal in (*system.well_defined, system.claim) if goal}
    kept: list[Lemma] = []
    for number, (statement, depth, found) in reversed(list(enumerate(lemmas))):
        if statement.conditions in wanted:
            proved = [lemma.statement for lemma in lemmas[:number]]
            pairs = zip(places(system, statement, depth), found, strict=True)
            found = tuple(_trimmed(cases, kernel, statement, place, case, proved) for place, case in pairs)
            kept.append(Lemma(statement, depth, found))
            wanted |= {use.fact.conditions for case in found for use in case.uses}
    return tuple(reversed(kept))
