"""Sequences that meet a recursion for ever, and among them those that break its claim."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from ..exact import Number, Undefined, sign
from ..formulas import Condition, at_most, evaluate, symbol
from ..solver import Obligation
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


def _evident(goal: Condition, t: sp.Symbol, first: int) -> bool:
    """Settle by signs alone, which also reaches log and exp."""
    later = {t: first + sp.Dummy(nonnegative=True)}
    tests = {"<=": "is_nonnegative", "<": "is_positive", "!=": "is_nonzero"}
    parts = (part.at(later) for part in (*goal.domain, goal))
    return all(getattr(part.right - part.left, tests[part.relation]) for part in parts)


def is_solution(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction]) -> bool:
    """Return whether it is certain that `terms`, with the last repeated for ever, is a sequence of the recursion."""
    if parameters[recursion.term(recursion.start)] != terms[0] or min(terms) < 0:
        return False
    if not all(condition.holds(parameters) for condition in recursion.assumptions):
        return False
    if not all(recursion.step.holds(state) for _, state in _states(recursion, parameters, terms)):
        return False
    first = recursion.start + len(terms)
    try:
        tail = recursion.step.at({**parameters, recursion.now: terms[-1], recursion.next: terms[-1]})
        proof = Obligation("continuation", (at_most(first, recursion.t),), tail)
        return _evident(tail, recursion.t, first) or proof.attempt(1).status == "unsat"
    except Undefined:
        return False


def replay(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction]) -> Witness | None:
    """Return a witness if the terms, continued by zeros or by their last value, certainly break the claim."""
    claim = recursion.claim
    if claim is None:
        return None
    for k, state in _states(recursion, parameters, terms):
        if k >= recursion.claim_from and claim.negated().holds(state):
            break
    else:
        return None
    for whole in ([*terms[: k - recursion.start + 1], Fraction(0)], [*terms, Fraction(0)], terms):
        if is_solution(recursion, parameters, whole):
            named = {name.name: parameters[name] for name in recursion.parameters}
            return Witness(named, k, tuple(whole), recursion.start, evaluate(claim.right, state))
    return None


def table(recursion: Recursion, witness: Witness) -> list[tuple[int, Fraction, Number | None, bool]]:
    """Return (index, term, claimed bound, whether it is broken) at the witness's start and around its failure."""
    parameters, rows = {symbol(name): value for name, value in witness.parameters.items()}, []
    for k, state in _states(recursion, parameters, witness.sequence):
        if k < recursion.start + 3 or abs(k - witness.index) <= 2:
            claim, term = recursion.claim, state[recursion.now]
            claimed = claim and k >= recursion.claim_from and all(need.holds(state) for need in claim.domain)
            bound = evaluate(claim.right, state) if claim and claimed else None
            rows.append((k, term, bound, bound is not None and sign(term - bound) == 1))
    return rows
