"""The verdict on a theorem."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from triply.common.errors import InputError, located

from ..algebra.formulas import Condition, at_most
from ..algebra.kernel import Direct, Failure, Inapplicable, Proof
from ..recursion import RecursionResult
from ..recursion.system import accumulations
from ..recursion.terms import Ranged
from . import candidates
from .certificate import Checker
from .judge import Judge, cited, conditions_of
from .model import Line, Theorem
from .outcomes import StepResult, TheoremResult
from .reading import T
from .theorem import Bridge


class _Unjoined(Exception):
    """Why the steps do not give recursions."""


def _as_step(id: str, result: TheoremResult) -> Ranged:
    """Return an earlier theorem's claim, for a later one to use."""
    system = result.recursion.system if result.recursion else None
    if system is None:
        raise _Unjoined(f"it cites {id}, whose steps give no recursions")
    if system.claim is None or system.existence or system.horizon or accumulations(system.claim.symbols):
        raise _Unjoined(f"it cites {id}, whose claim is not a plain relation among terms, for all t")
    return system.claim


@dataclass
class _Conclusion:
    judge: Judge
    theorem: Theorem

    @cached_property
    def bridge(self) -> Bridge:
        return Bridge(self.judge.paper, self.theorem)

    def _lines(self, ids: Collection[str]) -> list[Line]:
        paper = self.judge.paper
        return [line for line in (*paper.assumptions, *paper.steps) if line.id in ids]

    @cached_property
    def steps(self) -> list[Line]:
        """The lines that become recursions."""
        return self._lines(self.theorem.entry.cites)

    @cached_property
    def support(self) -> list[Line]:
        """The lines that may say something of the constants."""
        by = self.theorem.entry.by
        return list(self.judge.paper.assumptions) if by is None else self._lines(by)

    @cached_property
    def known(self) -> list[Line]:
        usable = self.judge.established if self.theorem.entry.by is None else self.support
        return list(dict.fromkeys([*usable, *self.steps]))

    def _judged(self, line: Line) -> StepResult:
        if self.theorem.entry.by is None:
            return self.judge.judged(line)
        needed = [one for one in self.known if set(line.conditions) <= set(one.conditions)] or self.support
        found = self.judge.evidence(line.conditions, needed, is_quick=True)
        return StepResult(line, found, follows=True) if isinstance(found, Proof) else StepResult(line)

    def signs(self) -> Iterator[StepResult]:
        """The assumptions hold at every step, so a sequence's sign at t is its sign throughout, unless they end."""
        paper = self.judge.paper
        wholes = paper.setting.wholes.keys()
        do_end = len(wholes) > 1 and any(wholes <= one.symbols for one in conditions_of(paper.assumptions))
        for term, quantity in self.bridge.meanings.items():
            if term.index == T or do_end:
                sign = (at_most(0, quantity),)
                result = self._judged(Line(f"{term} is not negative", sign, sign))
                if result.verdict != "proved":
                    raise _Unjoined(f"it was not shown that {term} is never negative, which a recursion needs")
                yield result

    def recursion(self, line: Line, step: Condition) -> tuple[Condition, StepResult]:
        """Return the relation among the terms that a step gives, with its proof."""
        judge, bridge, setting = self.judge, self.bridge, self.judge.paper.setting
        bare, solved = Checker(setting, ()), Checker(setting, cited(self.known))
        for elimination in candidates.eliminations(setting, solved.citable):
            solved.eliminate(elimination)
        fault = "it is not a relation among the sequences, with coefficients that are the same whatever the past"
        proposals = (one for checker in (bare, solved) for one in bridge.proposals(checker, step))
        constants = tuple(bridge.constants(self.support))
        for relation in () if setting.is_between_vectors(step) else proposals:
            try:
                concavity = judge.kernel().prove(Direct(tuple(bridge.concavity(relation, constants))))
            except Inapplicable as error:
                concavity, fault = None, f"{error}, so it does not pass to the means over the past"
            if isinstance(concavity, Failure):
                fault = f"it was not shown that {concavity.name}, so it may not pass to the means over the past"
            claim = (bridge.in_quantities(relation),)
            for lines in ([*judge.on_constants(self.known), line], self.known) if isinstance(concavity, Proof) else ():
                if isinstance(proof := judge.evidence(claim, lines, 0.25, is_quick=True), Proof):
                    as_line = Line(f"{line.id}, as a recursion", claim, (relation,))
                    return relation, StepResult(as_line, proof, follows=True)
        raise _Unjoined(f"step {line.id}: {fault}")

    def _constants(self, without: Collection[str]) -> tuple[Condition, ...]:
        return tuple(self.bridge.constants(line for line in self.support if line.id not in without))

    def _ended(self, steps: Sequence[Ranged], without: Collection[str], seconds: float) -> RecursionResult:
        with located(self.theorem.id):
            return self.judge.ended(self.bridge.file(steps, self._constants(without)), seconds)

    def result(self, earlier: Mapping[str, TheoremResult]) -> TheoremResult:
        judge, bridge = self.judge, self.bridge
        theorems = {id: result for id, result in earlier.items() if id in self.theorem.entry.cites}
        inherits = tuple(line.id for line in (*self.steps, *self.support) if line not in judge.established)
        inherits += tuple(id for id, result in theorems.items() if result.verdict != "proved")
        results = list(judge.preserved)
        try:
            results += self.signs()
            joined = [self.recursion(line, step) for line in self.steps for step in line.conditions]
            steps = [_as_step(id, result) for id, result in theorems.items()]
        except (_Unjoined, Inapplicable) as error:
            return TheoremResult(tuple(results), reason=str(error), inherits=inherits)
        relations = [relation for relation, _ in joined]
        results += [result for _, result in joined]
        steps.insert(0, Ranged(tuple(relations), sp.Integer(judge.paper.setting.wholes[T])))

        def holds_without(ids: Collection[str]) -> bool:
            constants = self._constants(ids)
            if constants == self._constants(()):  # they say nothing of the constants
                return True
            checks = (judge.kernel().check(*bridge.concavity(one, constants)) for one in relations)
            try:
                return all(isinstance(one, Proof) for one in checks) and self._ended(steps, ids, 2).verdict == "proved"
            except InputError:
                return False

        recursion = self._ended(steps, (), judge.seconds)
        if not bridge.is_faithful(recursion.system, steps):
            reason = "its claim or one of its own assumptions has a name that depends on the past"
            return TheoremResult(tuple(results), reason=reason, inherits=inherits)
        return TheoremResult(tuple(results), recursion, None, inherits, holds_without)


def conclude(judge: Judge, theorem: Theorem, earlier: Mapping[str, TheoremResult]) -> TheoremResult:
    """Take the total expectations of the steps that a theorem cites, and have the recursion checker end it."""
    conclusion = _Conclusion(judge, theorem)
    if name := conclusion.bridge.unshifted():
        raise InputError(f"sequences.{name}: next should have {T} + 1 where now has {T}")
    result = TheoremResult(reason=judge.why_empty) if judge.why_empty else conclusion.result(earlier)
    return replace(result, id=theorem.id)
