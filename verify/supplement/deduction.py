"""Whether a statement follows from those that it cites, and so whether a whole proof holds."""

from dataclasses import replace
from functools import cache

from ..convergence.conclusion import conclude
from ..convergence.deducer import Deducer
from ..convergence.model import Line
from ..convergence.outcomes import StepResult, TheoremResult
from .statements import File, Statement

SECONDS = 8  # of work for a line, which is several times what any of them needs


def line_of(file: File, id: str) -> Line:
    return next(line for line in (*file.paper.assumptions, *file.paper.steps) if line.id == id)


def _step_follows(step: Statement) -> bool:
    line = line_of(step.file, step.id)
    cited = [*line.given, *(line_of(step.file, id) for id in step.cites)]
    proof = Deducer(step.file.paper, SECONDS).evidence(line.conditions, cited) if line.by is not None else None
    return StepResult(line, proof).verdict == "proved"


@cache
def _theorem_result(theorem: Statement) -> TheoremResult:
    """The steps that it cites stand in as assumptions, since each is proved on its own."""
    file, paper = theorem.file, theorem.file.paper
    stated = next(one for one in paper.theorems if one.id == theorem.id)
    cited = tuple(step for step in paper.steps if step.id in theorem.cites)
    invariant = paper.invariant if stated.entry.invariant else None
    judge = Deducer(replace(paper, assumptions=(*paper.assumptions, *cited), steps=(), invariant=invariant), SECONDS)
    earlier = (file.statements[id] for id in theorem.cites)
    return conclude(judge, stated, {one.id: _theorem_result(one) for one in earlier if one.role == "theorem"})


def _invariant_follows(invariant: Statement) -> bool:
    """Its theorem claims it of the first step, among all, and cites a step that carries it to the next."""
    file, (theorem,) = invariant.file, invariant.parents
    carried = {one for id in theorem.cites for one in line_of(file, id).conditions}
    is_preserved = file.paper.invariant is not None and carried.issuperset(file.paper.invariant.preserved.conditions)
    return is_preserved and theorem.conditions == invariant.conditions


def _restates(assumption: Statement) -> bool:
    """A theorem of one file is assumed in another, whose E is the mean over the whole run."""
    (theorem,) = assumption.parents
    claimed = list(map(theorem.file.in_means, theorem.conditions))
    assumed = [replace(one, domain=()) for one in assumption.conditions]
    return assumption.file.entry.given == "nothing" and claimed == assumed


@cache
def follows(statement: Statement) -> bool:
    """Return whether it follows from its parents. A definition or an assumption has none, and stands as it is."""
    if statement.role == "step":
        return _step_follows(statement)
    if statement.role == "theorem":
        return _theorem_result(statement).verdict == "proved"
    if statement.role == "invariant":
        return _invariant_follows(statement)
    return not statement.parents or _restates(statement)


def first_unproved(statement: Statement) -> Statement | None:
    """Return the first line of its proof that was not shown to follow."""
    return next((one for one in statement.ancestry if not follows(one)), None)
