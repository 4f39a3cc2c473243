"""Sequences that meet a recursion for ever, and among them those that break its claim."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from ..algebra.exact import Number, Undefined, sign
from ..algebra.formulas import Condition, at_most, evaluate, symbol
from ..algebra.kernel import Kernel, Obligation, Proof
from .model import Recursion

Parameters = Mapping[sp.Symbol, Fraction]


@dataclass(frozen=True)
class Witness:
    """A replayed counterexample: `sequence` runs from `start`, and its last term repeats for ever."""

    parameters: dict[str, Fraction]
    index: int  # the first at which the claim fails
    sequence: tuple[Fraction, ...]
    start: int
    bound: Number  # the claim's right side at `index`


def _states(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction]) -> Iterator[tuple[int, dict]]:
    for k, (term, following) in enumerate(zip(terms, [*terms[1:], terms[-1]], strict=True), recursion.start):
        yield k, {**parameters, recursion.t: Fraction(k), recursion.now: term, recursion.next: following}


def is_solution(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction], kernel: Kernel) -> bool:
    """Return whether it is certain that `terms`, with the last repeated for ever, is a sequence of the recursion."""
    if parameters[recursion.term(recursion.start)] != terms[0] or min(terms) < 0:
        return False
    if not all(condition.holds(parameters) for condition in recursion.assumptions):
        return False
    if not all(recursion.step.holds(state) for _, state in _states(recursion, parameters, terms)):
        return False
    try:
        tail = recursion.step.at({**parameters, recursion.now: terms[-1], recursion.next: terms[-1]})
    except Undefined:
        return False
    first = recursion.start + len(terms)
    continuation = Obligation("continuation", (at_most(first, recursion.t),), tail, {recursion.t: first})
    return isinstance(kernel.check(continuation), Proof)


def _broken_bound(claim: Condition, state: Parameters, kernel: Kernel) -> Number | None:
    """Return the claim's right side if it is certain that the claim fails."""
    if claim.holds(state):
        return None
    if claim.negated().holds(state):
        return evaluate(claim.right, state)
    try:  # No ball can show that an irrational expression is exactly 0, but the solver can.
        failure = claim.negated().at(state)
        return evaluate(failure.left, {}) if kernel.implies((), failure) else None
    except Undefined:
        return None


def replay(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction], kernel: Kernel) -> Witness | None:
    """Return a witness if the terms, continued by zeros or by their last value, certainly break the claim."""
    claim = recursion.claim
    if claim is None:
        return None
    for k, state in _states(recursion, parameters, terms):
        if k >= recursion.claim_from and (bound := _broken_bound(claim, state, kernel)) is not None:
            break
    else:
        return None
    for whole in ([*terms[: k - recursion.start + 1], Fraction(0)], [*terms, Fraction(0)], terms):
        if is_solution(recursion, parameters, whole, kernel):
            named = {name.name: parameters[name] for name in recursion.parameters}
            return Witness(named, k, tuple(whole), recursion.start, bound)
    return None


def table(recursion: Recursion, witness: Witness) -> Iterator[tuple[int, Fraction, Number | None, bool]]:
    """Yield (index, term, claimed bound, whether it is broken) at the witness's start and around its failure."""
    parameters = {symbol(name): value for name, value in witness.parameters.items()}
    claim = recursion.claim
    for k, state in _states(recursion, parameters, witness.sequence):
        term = state[recursion.now]
        if k == witness.index:
            yield k, term, witness.bound, True
        elif k < recursion.start + 3 or abs(k - witness.index) <= 2:
            is_claimed = claim and k >= recursion.claim_from and all(need.holds(state) for need in claim.domain)
            bound = evaluate(claim.right, state) if claim and is_claimed else None
            yield k, term, bound, bound is not None and sign(term - bound) == 1
