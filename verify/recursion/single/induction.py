"""Searching for a proof by induction. It only proposes: the rules and the kernel decide."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import sympy as sp

from ...algebra.expansions import Expansion, expand_at_infinity
from ...algebra.formulas import Condition, at_most, less
from ...algebra.kernel import Argument, Failure, Inapplicable, Kernel, Obligation, Proof
from ...algebra.solver import OUT_OF_WORK
from .bound_rules import Carry, Induction, Shares, Unrolled, WellDefined, constant_name
from .model import Parameters, Recursion

MAX_UNROLLED = 2000
MAX_POLES = 20  # first indices at which the step's domain is checked one by one
LOOKAHEADS = (0, 1, 3)  # later terms that must exist, which can rule out an early one
BISECTIONS = 8

A = TypeVar("A", bound=Argument)


def expansion(expression: sp.Expr, t: sp.Symbol) -> Expansion | None:
    """Return the expansion at infinity, if it has a leading term."""
    large = sp.Dummy(positive=True)
    try:
        found = expand_at_infinity(expression.subs(t, large), large)
    except Inapplicable:
        return None
    return found if found.terms else None


def _enough(recursion: Recursion, claim: Condition) -> Condition | None:
    """Guess what the step needs of the claim's constant, if that has a root. It shows at leading order in t."""
    t = recursion.t
    factor, shape = claim.right.as_independent(t, as_Add=False)
    if all(power.exp.is_Integer for power in factor.atoms(sp.Pow)):
        return None
    size = sp.Dummy(positive=True)
    slack = expansion(size * shape.subs(t, t + 1) - recursion.f(t, size * shape), t)
    if slack is None:
        return None
    return at_most(0, sp.factor_terms(sp.expand_mul(slack.leading)).subs(size, constant_name(recursion)))


@dataclass(frozen=True)
class _Piece:
    """Some of a rule's obligations, tried apart. They are made anew for each check, so none is ever used up."""

    obligations: Callable[[], Iterable[Obligation]]
    lemmas: tuple[str, ...] = ()


@dataclass
class Prover:
    """Attempts on one recursion. It keeps the `last` failure, and the solver's counter-models as `leads`."""

    kernel: Kernel
    leads: list[Parameters] = field(default_factory=list)
    last: Failure = Failure("", OUT_OF_WORK)

    def brief(self, seconds: float, patience: float) -> "Prover":
        """Return a prover that has a part of this one's budget."""
        return Prover(replace(self.kernel, budget=self.kernel.budget.part(seconds), patience=patience))

    @property
    def exhausted(self) -> bool:
        return self.kernel.budget.left <= 0

    def prove(self, argument: A) -> Proof[A] | None:
        outcome = self.kernel.prove(argument)
        if isinstance(outcome, Proof):
            return outcome
        self.last = outcome
        if outcome.answer.status == "sat":
            self.leads.append(outcome.answer.model)
        return None

    def closes(self, obligations: Callable[[], Iterable[Obligation]]) -> bool:
        return self.prove(_Piece(obligations)) is not None

    def premises(self, recursion: Recursion) -> WellDefined | None:
        """Show that the file is defined, stepping over poles that lie between the first indices."""
        if self.prove(premises := WellDefined(recursion, recursion.start)):
            return premises
        first_failure = self.last
        while (pole := self.last.answer.model.get(recursion.t)) is not None and pole < recursion.start + MAX_POLES:
            premises = WellDefined(recursion, max(premises.since, math.floor(pole)) + 1)
            if self.prove(premises):
                return premises
        self.last = first_failure
        return None

    def carry(self, recursion: Recursion, claim: Condition, since: sp.Expr, *, or_larger: bool = False) -> Carry | None:
        """Find a form of the induction step that holds for t ≥ since."""

        def holds(carry: Carry) -> bool:
            return self.closes(partial(carry.obligations, recursion, claim, or_larger=or_larger))

        enough = _enough(recursion, claim)
        simplified = [Carry(since, enough, at_the_bound=True), Carry(since, enough)] if enough else []
        if found := next(filter(holds, [*simplified, Carry(since)]), None):
            return found
        failure = self.last
        if failure.answer.is_out_of_work and holds(easier := Carry(since, at_the_bound=True)):
            return easier
        self.last = failure
        return None

    def _early_carry(self, recursion: Recursion, claim: Condition, first: int, limit: int) -> Carry | None:
        """Find an early index, up to `limit`, from which the step carries the claim on."""
        since = first
        while not (carry := self.carry(recursion, claim, sp.Integer(since))):
            fails_at = self.last.answer.model.get(recursion.t)
            if fails_at is None or since >= limit:
                return None
            tried = since - first
            since = min(limit, since + 1 if tried < 4 else max(math.floor(fails_at), since + tried))
        return carry

    def _least_share(self, recursion: Recursion, claim: Condition, earlier: tuple[sp.Rational, ...]) -> sp.Rational:
        """Return a small share of the claim that bounds the next term, or 0 if not even the whole does."""

        def closes(share: sp.Rational) -> bool:
            shares = Shares((*earlier, share))
            return self.closes(lambda: [shares.obligation(recursion, claim, recursion.start + len(earlier))])

        low, high = sp.S.Zero, sp.S.One
        if not closes(high):
            return low
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if closes(middle) else (middle, high)
        return high

    def _base(self, recursion: Recursion, claim: Condition, first: int, last: int) -> Unrolled | Shares | None:
        for ahead in LOOKAHEADS:
            if self.closes(partial(Unrolled(ahead).obligations, recursion, claim, first, last)):
                return Unrolled(ahead)
            if self.last.answer.status == "unknown":
                break
        if not self.last.answer.is_out_of_work:
            return None
        shares: tuple[sp.Rational, ...] = ()
        for _ in range(recursion.start, last + 1):
            shares += (self._least_share(recursion, claim, shares),)
            if shares[-1] == 0:
                return None
        return Shares(shares)

    def claim(
        self, premises: WellDefined, claim: Condition, first: int, *, unrolled: int = MAX_UNROLLED
    ) -> Proof[Induction] | None:
        """Prove the claim for all t ≥ first, checking up to `unrolled` indices one by one."""
        recursion = premises.recursion
        limit = recursion.start + unrolled
        if first > limit:  # too far to unroll, but a claim that holds from the start holds later
            first = recursion.start
        carry = self._early_carry(recursion, claim, first, limit)
        base = carry and self._base(recursion, claim, first, int(carry.since))
        return self.prove(Induction(premises, claim, first, base, carry)) if carry and base else None


def why_empty(recursion: Recursion, kernel: Kernel) -> str | None:
    """Return a proof's summary if no parameters admit any sequence."""
    t, now = recursion.t, recursion.now

    def impossible(*conditions: Condition) -> bool:
        return kernel.ask(conditions).status == "unsat"

    if impossible(*recursion.given):
        return f"the assumptions contradict each other, or {recursion.term(recursion.start)} >= 0"
    message = "no non-negative sequence can meet the step"
    for last in (recursion.start + 1, recursion.start + 8, recursion.start + 64):
        if impossible(*recursion.chain(last)):
            return f"{message} up to {t} = {last}"
    far = recursion.start + 10**6
    if impossible(*recursion.given, at_most(0, recursion.term(far)), *recursion.link(far)):
        return f"{message} at {t} = {far}"
    fall = -far * recursion.f(far, 0)
    later = (*recursion.given, at_most(far, t), at_most(0, now), *recursion.step.domain)
    if kernel.implies(recursion.given, less(0, fall)) and kernel.implies(
        later, at_most(recursion.step.right, now - fall / t)
    ):
        return f"{message}: its terms would fall without end"
    return None
