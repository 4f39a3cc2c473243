"""Deciding a recursion: a short search, a quick proof, a long search, then a patient proof."""

import time
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..exact import Undefined
from ..formulas import Condition
from ..solver import TIME_LIMIT, solve
from .induction import Prover, why_empty
from .model import Recursion, Source, load_recursion
from .rates import BALANCE, explicit_bound, find_cases, later_bound
from .result import RecursionResult
from .search import find_witness, has_sequence, sample_parameters
from .witness import Parameters, Witness, replay

HORIZON = 50_000
NO_SEQUENCE = "no parameters were found that admit an infinite sequence, so a proof could be empty"


def _from_model(recursion: Recursion, model: Parameters) -> Witness | None:
    """Replay a solver's counterexample to a base case, which comes with its own terms."""
    terms: list[Fraction] = []
    while (name := recursion.term(recursion.start + len(terms))) in model:
        terms.append(model[name])
    complete = terms and all(name in model for name in recursion.parameters)
    return replay(recursion, {name: model[name] for name in recursion.parameters}, terms) if complete else None


def _short_witness(recursion: Recursion, claim: Condition, prover: Prover) -> Witness | None:
    """Ask the solver for a failure among the first indices, which finds narrow ranges of parameters."""
    for k in range(recursion.claim_from, min(recursion.claim_from + 4, recursion.start + 8)):
        answer = solve([*recursion.chain(k + 2), recursion.at(claim, k).negated()], prover.seconds / 5)
        if answer.status == "sat":
            prover.leads.append(answer.model)
            if witness := _from_model(recursion, answer.model):
                return witness
    return None


def _decide(recursion: Recursion, claim: Condition, prover: Prover, samples: list[Parameters]) -> RecursionResult:
    witness, searched = find_witness(recursion, samples, 1000, prover.deadline)
    proof = [] if witness else prover.claim(recursion, claim, unrolled=8)
    if not (witness or proof):
        witness = _short_witness(recursion, claim, prover)
    if not (witness or proof):
        varied = sample_parameters(recursion, prover.leads[-12:], 96)
        witness, searched = find_witness(recursion, varied, HORIZON, min(prover.deadline, time.monotonic() + 2.5))
    if not (witness or proof):
        prover.patience *= 3
        proof = prover.claim(recursion, claim)
    if witness:
        later = later_bound(recursion, claim, Prover(min(prover.deadline, time.monotonic() + 2), 0.7))
        return RecursionResult(
            recursion, "refuted", witness=witness, bound=later, obligations=later.obligations if later else ()
        )
    if proof:
        return RecursionResult(recursion, "proved", obligations=tuple(proof))
    why = prover.last.reason or f"the {prover.stuck.split(' for ')[0]} does not follow"
    reason = f"{why}; a search up to {recursion.t} = {searched} found no counterexample"
    return RecursionResult(recursion, "undecided", reason)


def _derive(recursion: Recursion, prover: Prover) -> RecursionResult:
    cases = find_cases(recursion, prover)
    if not cases:
        reason = TIME_LIMIT if prover.seconds <= 0 else "it is not of a form whose rate is known here; give a claim"
        return RecursionResult(recursion, "undecided", reason)
    bound = explicit_bound(recursion, cases[0], prover)
    facts = tuple(dict.fromkeys(case.credit for case in cases if case.credit != BALANCE))
    result = RecursionResult(recursion, "proved", bound=bound, cases=tuple(cases), assumed_facts=facts)
    if bound:
        return replace(result, obligations=bound.obligations)
    return result if facts else replace(result, verdict="undecided", reason="no bound with this rate could be proved")


def check_recursion(source: Source, *, seconds: float = 20) -> RecursionResult:
    """Prove or refute the claim of a recursion file, or find its rate if it has no claim.

    `source` is a path, or a mapping laid out like the file. The solver and the search stop after about `seconds`.
    """
    recursion = load_recursion(source)
    try:
        return _check(recursion, Prover(time.monotonic() + seconds))
    except Undefined as error:
        return RecursionResult(recursion, "undecided", str(error))


def _check(recursion: Recursion, prover: Prover) -> RecursionResult:
    prover.leads = [solve(recursion.chain(recursion.start + k), prover.seconds / 3).model for k in (0, 2)]
    samples = sample_parameters(recursion, prover.leads, 96)
    exists = has_sequence(recursion, samples, prover.deadline)
    if not exists and (empty := why_empty(recursion, prover)):
        return RecursionResult(recursion, "undecided", empty)
    result = _decide(recursion, recursion.claim, prover, samples) if recursion.claim else _derive(recursion, prover)
    if result.verdict == "proved" and not exists:
        return RecursionResult(recursion, "undecided", NO_SEQUENCE)
    return result


def assert_recursion(source: Source | None = None, **entries: Any) -> RecursionResult:
    """Fail, with the counterexample or the reason, unless the claim is proved. Entries may be given as keywords."""
    __tracebackhide__ = True
    result = check_recursion(entries if source is None else source)
    if result.verdict != "proved":
        raise AssertionError(str(result))
    return result
