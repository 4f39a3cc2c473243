"""The attempts on a single sequence: a short search, a quick proof, a long search, then a patient proof."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ...algebra.formulas import Condition
from ...algebra.kernel import Inapplicable, Kernel, Proof
from ...algebra.solver import OUT_OF_WORK
from ..refuting.witness import Witness
from .bound_rules import Induction, WellDefined
from .explicit import ProvedBound, later_bound
from .induction import Prover, why_empty
from .model import Parameters, Recursion
from .rates import Case, find_cases
from .search import find_witness, has_sequence, replay_terms, sample_parameters

SAMPLES = 96
SHORT_SEARCH, LONG_SEARCH = 1000, 50_000  # steps
SECONDS_AT_FIRST = 5
NO_RATE = "it is not of a form whose rate is known here; give a claim"


@dataclass
class Single:
    recursion: Recursion
    prover: Prover
    searched: int = 0  # the last index of the long search
    undefined: str | None = None  # why the premises could not be shown to be defined

    def _hasty(self, share: int) -> Kernel:
        return replace(self.prover.kernel, patience=self.prover.kernel.patience / share)

    @cached_property
    def samples(self) -> list[Parameters]:
        recursion = self.recursion
        self.prover.leads = [self._hasty(3).ask(recursion.chain(recursion.start + k)).model for k in (0, 2)]
        return sample_parameters(recursion, self.prover.leads, SAMPLES)

    @cached_property
    def has_solution(self) -> bool:
        return has_sequence(self.recursion, self.samples, self._hasty(3))

    def why_empty(self) -> str | None:
        return None if self.has_solution else why_empty(self.recursion, self.prover.kernel)

    @cached_property
    def premises(self) -> WellDefined | None:
        premises = self.prover.premises(self.recursion)
        self.undefined = None if premises else self.prover.last.explain(self.prover.last.name)
        return premises

    def short_search(self) -> Witness | None:
        return find_witness(self.recursion, self.samples, SHORT_SEARCH, self.prover.kernel)[0]

    def quick_proof(self) -> Proof[Induction] | None:
        claim, first = self.recursion.claim, self.recursion.claim_from
        brief = replace(self.prover, kernel=self.prover.brief(SECONDS_AT_FIRST, self.prover.kernel.patience).kernel)
        return brief.claim(self.premises, claim, first, unrolled=8) if self.premises and claim else None

    def _from_model(self, model: Parameters) -> Witness | None:
        """Replay a solver's counterexample to a base case, which comes with its own terms."""
        recursion = self.recursion
        terms: list[Fraction] = []
        while (name := recursion.term(recursion.start + len(terms))) in model:
            terms.append(model[name])
        if not terms or any(name not in model for name in recursion.parameters):
            return None
        return replay_terms(recursion, {name: model[name] for name in recursion.parameters}, terms, self.prover.kernel)

    def first_indices(self) -> Witness | None:
        """Ask the solver for a failure among the first indices, which finds narrow ranges of parameters."""
        recursion, claim = self.recursion, self.recursion.claim
        for k in range(recursion.claim_from, min(recursion.claim_from + 4, recursion.start + 8)):
            answer = (
                self._hasty(5).ask((*recursion.chain(k + 2), recursion.at(claim, k).negated()))
                if claim
                else OUT_OF_WORK
            )
            if answer.status == "sat":
                self.prover.leads.append(answer.model)
                if witness := self._from_model(answer.model):
                    return witness
        return None

    def long_search(self) -> Witness | None:
        kernel = self.prover.kernel
        varied = sample_parameters(self.recursion, self.prover.leads[-12:], SAMPLES)
        witness, self.searched = find_witness(
            self.recursion, varied, LONG_SEARCH, replace(kernel, budget=kernel.budget.part(3))
        )
        return witness

    def patient_proof(self) -> Proof[Induction] | None:
        claim, kernel = self.recursion.claim, self.prover.kernel
        self.prover.kernel = replace(kernel, patience=3 * kernel.patience)
        return self.prover.claim(self.premises, claim, self.recursion.claim_from) if self.premises and claim else None

    def later_bound(self, claim: Condition) -> ProvedBound | None:
        """Prove a refuted claim's shape from a later index."""
        brief = self.prover.brief(2, 0.7)
        premises = brief.premises(self.recursion)
        later = premises and later_bound(premises, claim, self.recursion.claim_from, brief)
        return ProvedBound(later) if later else None

    def rates(self) -> list[Case]:
        try:
            return find_cases(self.recursion, self.prover)
        except Inapplicable:
            return []

    def why_no_rate(self) -> str:
        if self.prover.exhausted:
            return OUT_OF_WORK.reason
        return NO_RATE if self.premises else str(self.undefined)
