"""The verdict on a theorem."""

from collections.abc import Collection, Iterator, Sequence

from triply.common.errors import InputError, located

from ..algebra.formulas import Condition, at_most
from ..algebra.kernel import Direct, Failure, Inapplicable, Proof
from ..recursion import RecursionResult, check_recursion
from . import candidates
from .certificate import Checker
from .judge import Judge, cited, conditions_of
from .model import Line, Theorem
from .outcomes import StepResult, TheoremResult
from .reading import THEOREM, T
from .theorem import Bridge


class _Unjoined(Exception):
    """Why the steps do not give recursions."""


def _signs(judge: Judge, bridge: Bridge) -> Iterator[StepResult]:
    """The assumptions hold at every step, so a sequence's sign at t is its sign throughout, unless they end at T."""
    wholes = judge.paper.setting.wholes.keys()
    do_end = len(wholes) > 1 and any(wholes <= one.symbols for one in conditions_of(judge.paper.assumptions))
    for term, quantity in bridge.meanings.items():
        if term.index == T or do_end:
            result = judge.judged(Line(f"{term} is not negative", (at_most(0, quantity),), (at_most(0, quantity),)))
            if result.verdict != "proved":
                raise _Unjoined(f"it was not shown that {term} is never negative, which a recursion needs")
            yield result


def _recursion(
    judge: Judge, bridge: Bridge, line: Line, step: Condition, known: Sequence[Line]
) -> tuple[Condition, StepResult]:
    """Return the relation among the terms that a step gives, with its proof."""
    setting = judge.paper.setting
    bare, solved = Checker(setting, ()), Checker(setting, cited(known))
    for elimination in candidates.eliminations(setting, solved.citable):
        solved.eliminate(elimination)
    fault = "it is not a relation among the sequences, with coefficients that are the same whatever the past"
    proposals = (one for checker in (bare, solved) for one in bridge.proposals(checker, step))
    for relation in () if setting.is_between_vectors(step) else proposals:
        constants = tuple(bridge.constants([one.id for one in judge.paper.assumptions]))
        try:
            concavity = judge.kernel().prove(Direct(tuple(bridge.concavity(relation, constants))))
        except Inapplicable as error:
            concavity, fault = None, f"{error}, so it does not pass to the means over the past"
        if isinstance(concavity, Failure):
            fault = f"it was not shown that {concavity.name}, so it may not pass to the means over the past"
        claim = (bridge.in_quantities(relation),)
        for lines in ([*judge.on_constants(known), line], known) if isinstance(concavity, Proof) else ():
            if isinstance(proof := judge.evidence(claim, lines, 0.25, is_quick=True), Proof):
                return relation, StepResult(Line(f"{line.id}, as a recursion", claim, (relation,)), proof, follows=True)
    raise _Unjoined(f"step {line.id}: {fault}")


def _preserved(judge: Judge, theorem: Theorem) -> Iterator[StepResult]:
    if theorem.preserved:
        yield judge.judged(theorem.preserved)


def conclude(judge: Judge, theorem: Theorem) -> TheoremResult:
    """Take the total expectations of the steps that a theorem cites, and have the recursion checker end it."""
    paper, bridge = judge.paper, Bridge(judge.paper, theorem)
    if name := bridge.unshifted():
        raise InputError(f"sequences.{name}: next should have {T} + 1 where now has {T}")
    if judge.why_empty:
        return TheoremResult(reason=judge.why_empty)
    lines = [line for line in (*paper.assumptions, *paper.steps) if line.id in theorem.entry.cites]
    established = judge.established
    inherits = tuple(line.id for line in lines if line not in established)
    known = list(dict.fromkeys([*established, *lines]))
    results = list(_preserved(judge, theorem))
    try:
        results += _signs(judge, bridge)
        joined = [_recursion(judge, bridge, line, step, known) for line in lines for step in line.conditions]
    except (_Unjoined, Inapplicable) as error:
        return TheoremResult(tuple(results), reason=str(error), inherits=inherits)
    relations = [relation for relation, _ in joined]
    results += [result for _, result in joined]

    def ended(without: Collection[str], seconds: float) -> RecursionResult:
        constants = bridge.constants([line.id for line in paper.assumptions if line.id not in without])
        with located(THEOREM):
            return check_recursion(bridge.file(relations, constants), seconds=seconds)

    def holds_without(ids: Collection[str]) -> bool:
        if bridge.constants(ids) == bridge.constants(()):  # they say nothing of the constants
            return True
        constants = tuple(bridge.constants([line.id for line in paper.assumptions if line.id not in ids]))
        is_concave = all(
            isinstance(judge.kernel().check(*bridge.concavity(one, constants)), Proof) for one in relations
        )
        try:
            return is_concave and ended(ids, 2).verdict == "proved"
        except InputError:
            return False

    recursion = ended((), judge.seconds)
    if not bridge.is_faithful(recursion.system, relations):
        return TheoremResult(tuple(results), reason="its claim has a name that depends on the past", inherits=inherits)
    return TheoremResult(tuple(results), recursion, None, inherits, holds_without)
