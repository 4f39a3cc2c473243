"""Deciding a recursion: a short search, a quick proof, a long search, then a patient proof."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from triply.common.errors import InputError

from ..algebra.exact import Undefined
from ..algebra.formulas import Condition
from ..algebra.kernel import Inapplicable, Kernel
from ..algebra.solver import OUT_OF_WORK, Budget
from .explicit import ProvedBound, explicit_bound, later_bound
from .induction import Prover, why_empty
from .model import Recursion
from .rates import find_cases
from .reading import Source, read_recursion
from .result import RecursionResult
from .search import find_witness, has_sequence, sample_parameters
from .witness import Parameters, Witness, replay

SAMPLES = 96
SHORT_SEARCH, LONG_SEARCH = 1000, 50_000  # steps
PATIENCE = 1.5  # seconds of work for one question to the solver, at first
NO_SEQUENCE = "no parameters were found that admit an infinite sequence, so a proof could be empty"
NO_RATE = "it is not of a form whose rate is known here; give a claim"


def _from_model(recursion: Recursion, model: Parameters, kernel: Kernel) -> Witness | None:
    """Replay a solver's counterexample to a base case, which comes with its own terms."""
    terms: list[Fraction] = []
    while (name := recursion.term(recursion.start + len(terms))) in model:
        terms.append(model[name])
    if not terms or any(name not in model for name in recursion.parameters):
        return None
    return replay(recursion, {name: model[name] for name in recursion.parameters}, terms, kernel)


def _short_witness(recursion: Recursion, claim: Condition, prover: Prover) -> Witness | None:
    """Ask the solver for a failure among the first indices, which finds narrow ranges of parameters."""
    kernel = replace(prover.kernel, patience=PATIENCE / 5)
    for k in range(recursion.claim_from, min(recursion.claim_from + 4, recursion.start + 8)):
        answer = kernel.ask((*recursion.chain(k + 2), recursion.at(claim, k).negated()))
        if answer.status == "sat":
            prover.leads.append(answer.model)
            if witness := _from_model(recursion, answer.model, prover.kernel):
                return witness
    return None


def _why_undefined(prover: Prover) -> str:
    """Say why the premises could not be shown to be defined."""
    return prover.last.explain(prover.last.name)


def _refuted(recursion: Recursion, claim: Condition, witness: Witness, prover: Prover) -> RecursionResult:
    brief = prover.brief(2, 0.7)
    premises = brief.premises(recursion)
    later = premises and later_bound(premises, claim, recursion.claim_from, brief)
    return RecursionResult(recursion, witness=witness, bound=ProvedBound(later) if later else None)


def _decide(recursion: Recursion, claim: Condition, prover: Prover, samples: list[Parameters]) -> RecursionResult:
    kernel = prover.kernel
    witness, _ = find_witness(recursion, samples, SHORT_SEARCH, kernel)
    if witness:
        return _refuted(recursion, claim, witness, prover)
    premises = prover.premises(recursion)
    undefined = None if premises else _why_undefined(prover)
    if premises and (proof := prover.claim(premises, claim, recursion.claim_from, unrolled=8)):
        return RecursionResult(recursion, proof=proof)
    if witness := _short_witness(recursion, claim, prover):
        return _refuted(recursion, claim, witness, prover)
    varied = sample_parameters(recursion, prover.leads[-12:], SAMPLES)
    witness, searched = find_witness(recursion, varied, LONG_SEARCH, replace(kernel, budget=kernel.budget.part(3)))
    if witness:
        return _refuted(recursion, claim, witness, prover)
    kernel.patience *= 3
    if premises and (proof := prover.claim(premises, claim, recursion.claim_from)):
        return RecursionResult(recursion, proof=proof)
    reason = f"{undefined or prover.last.reason}; a search up to {recursion.t} = {searched} found no counterexample"
    return RecursionResult(recursion, reason=reason)


def _derive(recursion: Recursion, prover: Prover) -> RecursionResult:
    try:
        cases = find_cases(recursion, prover)
    except Inapplicable:
        cases = []
    if cases:
        return RecursionResult(recursion, cases=tuple(cases), bound=explicit_bound(cases[0], prover))
    if prover.exhausted:
        return RecursionResult(recursion, reason=OUT_OF_WORK.reason)
    return RecursionResult(recursion, reason=NO_RATE if prover.premises(recursion) else _why_undefined(prover))


def decide(recursion: Recursion, budget: Budget) -> RecursionResult:
    """Return the verdict on a recursion that is already parsed."""
    prover = Prover(Kernel(budget, PATIENCE))
    hasty = replace(prover.kernel, patience=PATIENCE / 3)
    try:
        prover.leads = [hasty.ask(recursion.chain(recursion.start + k)).model for k in (0, 2)]
        samples = sample_parameters(recursion, prover.leads, SAMPLES)
        exists = has_sequence(recursion, samples, hasty)
        if not exists and (empty := why_empty(recursion, prover.kernel)):
            return RecursionResult(recursion, reason=empty)
        claim = recursion.claim
        result = _decide(recursion, claim, prover, samples) if claim else _derive(recursion, prover)
    except Undefined as error:
        return RecursionResult(recursion, reason=str(error))
    if result.verdict == "proved" and not exists:
        return RecursionResult(recursion, reason=NO_SEQUENCE)
    return result


def check_recursion(source: Source, *, seconds: float = 20) -> RecursionResult:
    """Prove or refute the claim of a recursion file, or find its rate if it has no claim.

    `source` is a path, or a mapping laid out like the file. The solver and the search stop after the work that takes
    a typical core about `seconds`, so a slow or busy machine takes longer to reach the same verdict.
    """
    reading = read_recursion(source)
    result = decide(reading.recursion, Budget(seconds))
    if reading.doubts and result.verdict != "proved":
        raise InputError(reading.doubts[0])
    return replace(result, notes=reading.notes)


def assert_recursion(source: Source | None = None, **entries: Any) -> RecursionResult:
    """Fail, with the counterexample or the reason, unless the claim is proved. Entries may be given as keywords."""
    __tracebackhide__ = True
    result = check_recursion(entries if source is None else source)
    if result.verdict != "proved":
        raise AssertionError(str(result))
    return result
