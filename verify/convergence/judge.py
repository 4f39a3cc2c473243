"""The verdict on one line: a quick proof, a small counterexample, a patient proof, then a larger counterexample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..algebra.formulas import Condition, all_of, at_most
from ..algebra.kernel import Failure, Kernel, Obligation, Proof
from ..algebra.solver import Budget
from ..recursion import RecursionResult, check_recursion
from .certificate import Certificate
from .counterexamples import Search
from .facts import Cited
from .model import Line, Paper
from .outcomes import StepResult, TheoremResult
from .prover import Prover
from .worlds import Counterexample

PATIENCE = 2.0  # seconds of work for one question to the solver
LATEST = 2  # steps that a line with no `by` is first given
SMALL = 4  # the sizes of world that are tried before the patient proof
CONTRADICTORY = "the assumptions contradict each other"
UNMET = "no vectors and functions were found that meet the assumptions, so a proof could be empty"
NOT_FOUND = "no certificate and no counterexample were found; try it in smaller steps"

Evidence = Proof[Certificate] | Counterexample | None


def cited(lines: Iterable[Line]) -> list[Cited]:
    return [Cited(line.id, condition) for line in lines for condition in line.conditions]


def conditions_of(lines: Iterable[Line]) -> list[Condition]:
    return [condition for line in lines for condition in line.conditions]


@dataclass
class Judge:
    """It keeps the results of the `earlier` steps, but for those with assumptions of their own."""

    paper: Paper
    seconds: float
    earlier: dict[str, StepResult] = field(default_factory=dict)
    _conditional: list[StepResult] = field(default_factory=list)
    _kernel: Kernel = field(default_factory=lambda: Kernel(patience=PATIENCE))

    def kernel(self, share: float = 1) -> Kernel:
        """Return a kernel with a new budget, which remembers the answers so far."""
        return replace(self._kernel, budget=Budget(share * self.seconds))

    @cached_property
    def why_empty(self) -> str | None:
        """Say so, unless some world certainly meets the assumptions."""
        setting, assumptions = self.paper.setting, self.paper.assumptions
        search = Search(setting, conditions_of(assumptions), self.kernel(0.4))
        near_example = replace(search, hypotheses=[*search.hypotheses, *self.paper.example], kernel=self.kernel(0.4))
        if self.paper.example and near_example.breaking(None, 1, slice(2)):
            return None
        if search.breaking(None, 0.3, slice(2)):
            return None
        if Prover(setting, cited(assumptions), self.kernel(0.1)).prove([at_most(1, 0)], is_thorough=False):
            return CONTRADICTORY
        return None if search.breaking(None, 1, slice(2, None)) else UNMET

    @property
    def established(self) -> list[Line]:
        """The assumptions, and the earlier steps that are proved."""
        return [*self.paper.assumptions, *(one.line for one in self.earlier.values() if one.verdict == "proved")]

    def on_constants(self, lines: Iterable[Line]) -> list[Line]:
        """Return the parts of the lines that any step may use without citing them."""
        setting = self.paper.setting
        parts = (
            line._replace(conditions=tuple(one for one in line.conditions if setting.is_about_constants([one])))
            for line in lines
        )
        return [line for line in parts if line.conditions]

    def evidence(
        self, claim: Sequence[Condition], lines: Sequence[Line], share: float = 1, *, is_quick: bool = False
    ) -> Evidence:
        """Return a proof that a claim follows from some lines, or a world in which it does not."""
        setting, kernel = self.paper.setting, self.kernel(share)
        prover = Prover(setting, list(dict.fromkeys(cited(lines))), kernel)
        implied = [one.line for one in self.earlier.values() if one.verdict == "proved"]
        is_all = all(line in lines for line in self.paper.assumptions)
        hypotheses = conditions_of(line for line in lines if not (is_all and line in implied))
        for is_thorough, patience, sizes in ((False, 0.2, slice(SMALL)), (True, 0.5, slice(None))):
            prover.kernel = replace(kernel, budget=kernel.budget.part(0.4 * kernel.budget.left))
            proof = prover.prove(claim, is_thorough=is_thorough)
            if not (proof or is_thorough):
                prover.kernel = kernel
                proof = prover.prove(claim, is_thorough=False) if prover.at_once(claim) else None
            if proof or is_quick:
                return proof
            part = kernel.budget.part(kernel.budget.left / (1 if is_thorough else 4))
            search = Search(setting, hypotheses, replace(kernel, budget=part), prover.doubtful)
            worlds = (search.breaking(goal, patience, sizes) for goal in prover.open_goals(claim))
            if found := next(filter(None, worlds), None):
                return found
        return None

    def ended(self, recursion_file: Mapping[str, object], seconds: float) -> RecursionResult:
        return check_recursion(recursion_file, seconds=seconds)

    def why_undecided(self, claim: Sequence[Condition]) -> str:
        setting = self.paper.setting
        needs = [need for one in claim for need in one.domain if setting.is_about_constants([need])]
        known = (*setting.background, *conditions_of(self.on_constants(self.established)))
        outcome = self.kernel(0.1).check(Obligation("", known, all_of(needs), setting.wholes))
        return outcome.reason if isinstance(outcome, Failure) and outcome.answer.status == "sat" else NOT_FOUND

    def _from_all(self, line: Line) -> Evidence:
        """The latest steps are likeliest to help, and many facts make the weights hard to find."""
        established, assumptions = self.established, list(self.paper.assumptions)
        steps = established[len(assumptions) :]
        for count in (count for count in (LATEST, 0) if count < len(steps)):
            if proof := self.evidence(
                line.conditions, [*assumptions, *steps[len(steps) - count :]], 0.25, is_quick=True
            ):
                return proof
        return self.evidence(line.conditions, established)

    def _from_cited_alone(self, line: Line) -> Proof[Certificate] | None:
        """A step that cites what it needs of the constants is proved faster without the rest."""
        cites = [one for one in self.established if one.id in (line.by or ())]
        is_whole = line.by is not None and len(cites) == len(line.by) and self.on_constants(cites)
        found = self.evidence(line.conditions, cites, 0.25, is_quick=True) if is_whole else None
        return found if isinstance(found, Proof) else None

    def judged(self, line: Line) -> StepResult:
        """Return whether a line follows from what it cites, and whether it follows from the assumptions."""
        if self.why_empty:
            return StepResult(line, reason=self.why_empty)
        if proof := self._from_cited_alone(line):
            return StepResult(line, proof=proof, follows=True)
        established = self.established
        everything = [*self.paper.assumptions, *(one.line for one in self.earlier.values())]
        cites = (
            everything
            if line.by is None
            else [*self.on_constants(established), *(one for one in everything if one.id in line.by)]
        )
        doubted = [one for one in cites if one.id not in {known.id for known in established}]
        local = self.evidence(line.conditions, cites, 0.5) if line.by is not None else None
        if isinstance(local, Proof) and not doubted:
            return StepResult(line, proof=local, follows=True)
        found = self._from_all(line)
        result = StepResult(line, proof=found) if isinstance(found, Proof) else StepResult(line, witness=found)
        if found is None:
            result = replace(result, reason=self.why_undecided(line.conditions))
        if line.by is None and isinstance(found, Proof):
            return replace(result, follows=True)
        if (
            isinstance(found, Counterexample)
            and local is None
            and found.meets(conditions_of(doubted), self.kernel(0.1))
        ):
            return replace(result, follows=False)
        if line.by is None and doubted:
            local = self.evidence(line.conditions, cites, 0.5)
        if isinstance(local, Proof):
            used = {fact.id for fact in local.argument.facts if isinstance(fact, Cited)}
            return replace(
                result, follows=True, derivation=local, inherits=tuple(one.id for one in doubted if one.id in used)
            )
        return replace(result, follows=False if local else None, gap=local)

    @cached_property
    def preserved(self) -> tuple[StepResult, ...]:
        """The verdict on the invariant at the next step, once the steps are judged. A step may have said just that."""
        if self.paper.invariant is None:
            return ()
        line = self.paper.invariant.preserved
        same = [one for one in self.established if set(line.conditions) <= set(one.conditions)]
        proof = self.evidence(line.conditions, same, is_quick=True) if same else None
        return (StepResult(line, proof, follows=True) if isinstance(proof, Proof) else self.judged(line),)

    def _assuming(self, given: tuple[Line, ...]) -> "Judge":
        """Return a judge for which a step's own assumptions are among the file's."""
        usable = {one.id: one for one in self._conditional if set(one.line.given) <= set(given)}
        paper = replace(self.paper, assumptions=(*self.paper.assumptions, *given))
        return Judge(paper, self.seconds, self.earlier | usable, _kernel=self._kernel)

    def step(self, line: Line) -> StepResult:
        if line.given:
            by = line.by and (*line.by, *(one.id for one in line.given if one.id not in line.by))
            self._conditional.append(replace(self._assuming(line.given).judged(line._replace(by=by)), line=line))
            return self._conditional[-1]
        self.earlier[line.id] = self.judged(line)
        return self.earlier[line.id]

    def _holds_without(self, proof: Proof[Certificate], ids: set[str]) -> bool:
        certificate = proof.argument
        if any(isinstance(fact, Cited) and fact.id in ids for fact in certificate.facts):
            return False
        citable = tuple(fact for fact in certificate.citable if fact.id not in ids)
        is_same = all(
            not self.paper.setting.is_about_constants([fact.condition])
            for fact in set(certificate.citable) - set(citable)
        )
        return is_same or isinstance(
            replace(self.kernel(0.1), patience=0.3).prove(replace(certificate, citable=citable)), Proof
        )

    def unused(self, results: Sequence[StepResult | TheoremResult]) -> tuple[str, ...]:
        """Return assumptions that the proofs can all do without at once. It is empty unless every line is proved."""
        if any(result.verdict != "proved" for result in results):
            return ()
        found: set[str] = set()
        for line in reversed(self.paper.assumptions):
            ids = {*found, line.id}
            are_proved = all(self._holds_without(proof, ids) for result in results for proof in result.proofs)
            if are_proved and all(result.holds_without(ids) for result in results if isinstance(result, TheoremResult)):
                found = ids
        return tuple(line.id for line in self.paper.assumptions if line.id in found)
