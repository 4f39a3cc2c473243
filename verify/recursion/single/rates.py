"""Searching for the rate and leading constant of a recursion that comes with no claim. It only proposes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

import sympy as sp

from ...algebra.conditions import conditions_to_add
from ...algebra.formulas import Condition, less
from ...algebra.kernel import Inapplicable, Kernel, Proof
from .bound_rules import WellDefined
from .induction import Prover
from .model import Recursion
from .rate_rules import ONE, Balanced, Chung, Geometric, Rate, Regime, Resonant, Unforced, expanded_terms, noise_order


@dataclass(frozen=True)
class Case:
    """Under `conditions`, e[t] = O(rate); and limsup e[t]/rate ≤ constant, where there is one."""

    proof: Proof[Rate]
    conditions: tuple[Condition, ...]  # what the proof assumes beyond the file

    @property
    def rate(self) -> sp.Expr:
        return self.proof.argument.rate

    @property
    def constant(self) -> sp.Expr | None:
        return self.proof.argument.constant

    @property
    def credit(self) -> str:
        return self.proof.argument.lemmas[0]


def _largest_root(drift: dict[sp.Expr, sp.Expr]) -> sp.Expr | None:
    """Return the largest root of Σ drift[k]·x^k, if it has a short form."""
    terms = sorted((power, c) for power, c in drift.items() if c != 0)
    if len(terms) < 2:
        return None
    (low, b), *middle, (high, c) = terms
    if not middle:
        return (b / -c) ** (1 / (high - low))
    ((between, a), *others) = middle
    if others or 2 * between != low + high:
        return None
    return ((a + sp.sqrt(a**2 - 4 * b * c)) / (-2 * c)) ** (1 / (between - low))


def levels(rule: Balanced) -> list[sp.Expr]:
    """Guess where the drift turns negative: with all its terms, and without the higher powers, which only help."""
    without_higher = {power: c for power, c in rule.drift.items() if power <= rule.pull}
    roots = dict.fromkeys(map(_largest_root, (rule.drift, without_higher)))
    return [root for root in roots if root is not None]


def _balances(premises: WellDefined) -> Iterator[Balanced]:
    """Yield, for each term that may pull e[t] down, the fastest rate that it can keep up."""
    terms = expanded_terms(premises.recursion)
    for pull, c in terms.items():
        if pull == 1:
            p = noise_order(terms, pull, min(c.order, ONE))
        elif pull > 1:
            p = min(noise_order(terms, pull, c.order), (1 - c.order) / (pull - 1))
        else:
            continue
        if p is not sp.oo:
            yield Balanced(premises, pull, p)


def _proposals(premises: WellDefined) -> Iterator[Rate]:
    """Yield the rules to try, fastest rate first."""
    try:
        expanded_terms(premises.recursion)
    except Inapplicable:
        yield from (Chung(premises, regime) for regime in get_args(Regime))
        return
    yield Geometric(premises)
    for rule in sorted(_balances(premises), key=lambda rule: -rule.p):
        try:
            guesses = levels(rule)
        except Inapplicable:
            continue
        yield from (replace(rule, level=level) for level in guesses)
        yield rule
    yield Resonant(premises)
    yield Unforced(premises)


def _domain_guesses(recursion: Recursion) -> Iterator[Condition]:
    """Yield conditions on the parameters that may keep the step defined at every index."""
    for need in recursion.step.domain:
        if need.symbols.isdisjoint({recursion.now, recursion.next}):
            at_start = need.at({recursion.t: recursion.start})
            may_cross = need.relation == "!=" and recursion.t in need.symbols
            yield less(0, at_start.right) if may_cross else Condition(at_start.left, need.relation, at_start.right)


def _case(rule: Rate, for_domain: tuple[Condition, ...], recursion: Recursion, prover: Prover) -> Case | None:
    """Prove the rule under whatever it asks of the parameters, provided that some parameters meet that."""
    try:
        wanted = [*for_domain, *rule.hypotheses()]
    except Inapplicable:
        return None
    conditions = conditions_to_add(prover.kernel, recursion.given, wanted)
    if conditions is None:
        return None
    premises = replace(rule.premises, recursion=recursion.assuming(conditions))
    proof = prover.prove(replace(rule, premises=premises))
    return Case(proof, conditions) if proof else None


def _is_covered(case: Case, earlier: Case, recursion: Recursion, kernel: Kernel) -> bool:
    known = (*recursion.given, *case.conditions)
    return all(kernel.implies(known, condition) for condition in earlier.conditions)


def find_cases(recursion: Recursion, prover: Prover) -> list[Case]:
    """Return the proved rates, fastest first, each with the conditions that it adds to the assumptions."""
    for_domain: tuple[Condition, ...] = ()
    if (premises := prover.premises(recursion)) is None:
        for_domain = tuple(_domain_guesses(recursion))
        premises = prover.premises(recursion.assuming(for_domain))
    cases: list[Case] = []
    for rule in _proposals(premises) if premises else ():
        case = _case(rule, for_domain, recursion, prover)
        if case and not any(_is_covered(case, earlier, recursion, prover.kernel) for earlier in cases):
            cases.append(case)
            if not case.conditions:
                break
    return cases
