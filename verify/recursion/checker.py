"""Deciding a recursion file. Searches for a counterexample and for a proof take turns, the cheapest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from triply.common.errors import InputError

from ..algebra.exact import Undefined
from ..algebra.kernel import Inapplicable, Kernel, Proof, is_algebraic
from ..algebra.printing import text
from ..algebra.solver import Budget
from .proving.cases import Cases
from .proving.open_constant import prove_for_some
from .proving.prover import prove
from .reading.file import Source
from .reading.reader import read_recursion
from .refuting.far import far_witness
from .refuting.search import Search
from .refuting.witness import Witness
from .result import RecursionResult
from .single.decide import Single
from .single.dominated import dominated
from .single.explicit import explicit_bound
from .single.induction import Prover
from .single.model import as_single
from .system import System

PATIENCE = 1.5  # seconds of work for one question to the solver, at first
NO_SEQUENCE = "no parameters were found that admit an infinite sequence, so a proof could be empty"
NO_CLAIM = "a rate is found only for one sequence with e[t+1] <= f(t, e[t]); give a claim"

Attempt = Callable[[], Proof[Any] | Witness | None]


@dataclass
class _Attempts:
    """The attempts on one system. Where it has a `single` sequence, that one's own come first."""

    system: System
    kernel: Kernel
    why_unproved: str = ""

    @cached_property
    def single(self) -> Single | None:
        recursion = as_single(self.system)
        return Single(recursion, Prover(self.kernel)) if recursion else None

    @cached_property
    def search(self) -> Search:
        return Search(self.system, self.kernel)

    def _within(self, share: float) -> Kernel:
        return replace(self.kernel, budget=self.kernel.budget.part(share * self.kernel.budget.left))

    def _searching(self, share: float, how: Callable[..., Witness | None], *arguments: Any) -> Attempt:
        def attempt() -> Witness | None:
            self.search.kernel = self._within(share)
            try:
                return how(self.search, *arguments)
            finally:
                self.search.kernel = self.kernel

        return attempt

    def _proof(self, share: float) -> Proof[Any] | None:
        cases = Cases(self.system, self._within(share), self.search.examples)
        outcome = prove_for_some(cases) if self.system.existence else prove(cases)
        self.search.leads += cases.leads[-6:]
        self.why_unproved = outcome if isinstance(outcome, str) else ""
        return None if isinstance(outcome, str) else outcome

    def _by_rates(self) -> Proof[Any] | None:
        with suppress(Inapplicable):
            return dominated(self.single.recursion, self.single.rates(), self.single.prover) if self.single else None
        return None

    def _far(self) -> Witness | None:
        return far_witness(Search(self.system.without_horizon() or self.system, self._within(0.5)))

    def in_turn(self) -> Iterator[Attempt]:
        single = self.single
        if self.system.existence:
            yield from (self._by_rates, partial(self._proof, 0.12), self._far, partial(self._proof, 0.8))
            return
        if single and single.recursion.claim:
            share = 0.1 if is_algebraic(single.recursion.step) else 0.5  # its own induction does less with powers
            yield from (single.short_search, single.quick_proof, single.first_indices, partial(self._proof, share))
            yield from (single.long_search, self._far, single.patient_proof, partial(self._proof, 0.7))
            yield self._searching(1, Search.by_following, 48, 400)  # the system may say more than its single sequence
            return
        yield self._searching(0.1, Search.by_following, 48, 40)
        yield self._searching(0.03, Search.by_solver, (1,), 0)
        yield partial(self._proof, 0.55)
        yield self._searching(0.3, Search.by_solver, (2, 3, 4), 0)
        yield self._searching(0.3, Search.by_following, 200, 100)
        yield self._searching(0.4, Search.by_solver, (2, 4, 8), 16)
        yield self._searching(0.4, Search.by_following, 24, 2500)
        yield self._far

    def why_empty(self) -> str | None:
        return self.single.why_empty() if self.single else self.search.why_empty()

    def has_solution(self) -> bool:
        self.search.kernel = replace(self.kernel, budget=Budget(max(self.kernel.budget.left, 1)))
        return bool(self.single and self.single.has_solution) or self.search.has_solution()

    def why_undecided(self) -> str:
        single = self.single
        reason = (single and single.undefined) or self.why_unproved
        reached = max(self.search.reached, single.searched if single else 0)
        reach = f" up to {self.system.t} = {reached}" if reached else ""
        return f"{reason}; a search{reach} found no counterexample"

    def with_claim(self) -> RecursionResult:
        system, single = self.system, self.single
        for attempt in self.in_turn():
            found = attempt() if self.kernel.budget.left > 0 else None
            if isinstance(found, Witness):
                claim = single and single.recursion.claim
                return RecursionResult(
                    system, witness=found, bound=single.later_bound(claim) if single and claim else None
                )
            if found:
                return RecursionResult(system, proof=found)
        return RecursionResult(system, reason=self.why_undecided())

    def without_claim(self) -> RecursionResult:
        if self.single is None:
            return RecursionResult(self.system, reason=NO_CLAIM)
        if cases := self.single.rates():
            return RecursionResult(self.system, cases=tuple(cases), bound=explicit_bound(cases[0], self.single.prover))
        return RecursionResult(self.system, reason=self.single.why_no_rate())


def decide(system: System, budget: Budget) -> RecursionResult:
    """Return the verdict on a system that is already parsed."""
    attempts = _Attempts(system, Kernel(budget, PATIENCE))
    try:
        if empty := attempts.why_empty():
            return RecursionResult(system, reason=empty)
        result = attempts.with_claim() if system.claim else attempts.without_claim()
        if result.verdict == "proved" and not attempts.has_solution():
            return RecursionResult(system, reason=NO_SEQUENCE)
    except Undefined as error:
        return RecursionResult(system, reason=str(error))
    return result


def _on_both_readings(system: System, rival: System, budget: Budget) -> RecursionResult:
    """The rival has more steps. So a proof of the system holds for both, and so does a counterexample to the rival."""
    result = decide(system, budget.part(budget.left / 2))
    if result.verdict == "proved":
        return result
    other = decide(rival, budget)
    if other.verdict == "refuted" or other.verdict == result.verdict:
        return other
    sooner, later = (f"{system.t} >= {text(one.steps[0].first)}" for one in (rival, system))
    raise InputError(
        f"step: it could hold for {sooner}, where the claim is {other.verdict}, or for {later}, where it is "
        f"{result.verdict}; end it with 'for {sooner}' or 'for {later}'"
    )


def check_recursion(source: Source, *, seconds: float = 20) -> RecursionResult:
    """Prove or refute the claim of a recursion file, or find its rate if it has no claim.

    `source` is a path, or a mapping laid out like the file. The solver and the search stop after the work that takes
    a typical core about `seconds`, so a slow or busy machine takes longer to reach the same verdict.
    """
    reading, budget = read_recursion(source), Budget(seconds)
    result = (
        _on_both_readings(reading.system, reading.rival, budget) if reading.rival else decide(reading.system, budget)
    )
    if reading.doubts and result.verdict != "proved":
        raise InputError(reading.doubts[0])
    return replace(result, notes=reading.notes)


def deduce(source: Source, *, seconds: float = 20) -> RecursionResult:
    """Only try to prove the claim, for a caller who has a solution of the system. That spares the search for one."""
    system = read_recursion(source).system
    outcome = prove(Cases(system, Kernel(Budget(seconds), PATIENCE), examples=()), is_trimmed=False)
    return RecursionResult(system, reason=outcome) if isinstance(outcome, str) else RecursionResult(system, outcome)


def assert_recursion(source: Source | None = None, **entries: Any) -> RecursionResult:
    """Fail, with the counterexample or the reason, unless the claim is proved. Entries may be given as keywords."""
    __tracebackhide__ = True
    result = check_recursion(entries if source is None else source)
    if result.verdict != "proved":
        raise AssertionError(str(result))
    return result
