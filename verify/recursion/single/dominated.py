"""Proving e[t] = O(g), or e[t] ≤ C·g for some C, from the rates that are proved of one sequence."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from ...algebra.formulas import Condition, all_of, at_most, less, linear_parts
from ...algebra.kernel import Inapplicable, Obligation, Proof
from .induction import Prover
from .model import Recursion
from .rates import Case

FAR = 10**6  # the index from which a rate is compared with the claim


@dataclass(frozen=True)
class Dominated:
    """The `cases` cover the assumptions, and in each the rate is at most `multiple`·g from some index on."""

    recursion: Recursion
    cases: tuple[Case, ...]
    multiple: sp.Expr

    @property
    def lemmas(self) -> tuple[str, ...]:
        return tuple(fact for case in self.cases for fact in case.proof.facts)

    def obligations(self) -> Iterator[Obligation]:
        recursion, t = self.recursion, self.recursion.t
        positive, first, is_eventual = claimed_shape(recursion)
        if not self.cases or not self.multiple.free_symbols <= set(recursion.parameters):
            raise Inapplicable("the multiple should depend on the parameters alone")
        yield Obligation("the multiple is positive", recursion.given, less(0, self.multiple))
        since = FAR if is_eventual else first
        yield Obligation("the claimed rate is positive", (*recursion.given, at_most(since, t)), positive, {t: since})
        for case in self.cases:
            if case.proof.argument.premises.recursion != recursion.assuming(case.conditions):
                raise Inapplicable("a rate is about another recursion")
            known = (*recursion.given, *case.conditions, at_most(FAR, t))
            yield Obligation(
                "the rate is within the claimed one",
                known,
                at_most(case.rate, self.multiple * positive.right),
                {t: FAR},
            )
        *others, last = self.cases
        for missed in itertools.product(*(case.conditions for case in others)):
            known = (*recursion.given, *(condition.negated() for condition in missed))
            yield Obligation("the cases leave nothing out", known, all_of(last.conditions))


def claimed_shape(recursion: Recursion) -> tuple[Condition, int, bool]:
    """Return 0 < g for a claim e[t] ≤ C·g, its first index, and whether it is only about large ones."""
    claim, existence = recursion.system.claim, recursion.system.existence
    if claim and existence and len(claim.conditions) == 1 and claim.first.is_Integer:
        (condition,) = claim.conditions
        size = (linear_parts(condition.right, {existence.constant}) or {}).get(existence.constant, sp.S.Zero)
        is_plain = (condition.left, condition.right) == (recursion.now, existence.constant * size)
        if is_plain and condition.relation == "<=" and size.free_symbols <= {recursion.t, *recursion.parameters}:
            return replace(less(0, size), domain=condition.domain), int(claim.first), existence.eventually
    raise Inapplicable("the claim is not a rate")


def dominated(recursion: Recursion, cases: Sequence[Case], prover: Prover) -> Proof[Dominated] | None:
    constant, _ = claimed_shape(recursion)[0].right.as_independent(recursion.t, as_Add=False)
    shifts = [
        abs(name)
        for name in recursion.parameters
        if claimed_shape(recursion)[0].right.has(name) and not constant.has(name)
    ]
    for multiple in dict.fromkeys([1024 / constant, 1024 * (1 + sum(shifts)) ** 2 / constant]):
        if proof := prover.prove(Dominated(recursion, tuple(cases), multiple)):
            return proof
    return None
