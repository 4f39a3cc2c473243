"""The rules that prove a bound by induction. Each is an argument for the kernel.

A rule's fields, other than the recursion, are proposals. Whatever they are, its obligations imply its conclusion.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from ...algebra.formulas import Condition, all_of, at_most, defined, equal, less, power_needs, symbols_of
from ...algebra.kernel import Inapplicable, Obligation
from ...algebra.printing import text
from ..system import assumptions_defined
from .model import Recursion

MAX_LISTED = 8  # base cases that are stated one by one


@dataclass(frozen=True)
class WellDefined:
    """The file means something for all parameters that meet its assumptions. Every other rule includes this one.

    Only a necessary condition on the terms themselves, such as e[t] ≠ 0, counts as part of meeting the step.
    """

    recursion: Recursion
    since: int  # earlier indices are taken one by one, since a pole between two of them does no harm
    lemmas: tuple[str, ...] = ()

    def obligations(self) -> Iterator[Obligation]:
        recursion, t = self.recursion, self.recursion.t
        yield from assumptions_defined(recursion.given)
        terms = {recursion.now, recursion.next}
        needs = all_of(need for need in recursion.step.domain if need.cautious or need.symbols.isdisjoint(terms))
        if not needs.domain:
            return
        for k in range(recursion.start, self.since):
            known = (*recursion.given, at_most(0, recursion.term(k)))
            yield Obligation(f"the step is defined at {t} = {k}", known, recursion.at(needs, k))
        known = (*recursion.given, at_most(self.since, t), at_most(0, recursion.now))
        yield Obligation("the step is defined", known, needs, recursion.wholes)


def _as_bound(recursion: Recursion, claim: Condition) -> Condition:
    """Return the claim with its whole domain, provided that it has the form e[t] ≤ B(t)."""
    constants = {recursion.t, *recursion.parameters}
    if (claim.left, claim.relation) != (recursion.now, "<=") or not claim.right.free_symbols <= constants:
        raise Inapplicable(f"{claim} is not a bound on {recursion.now}")
    return defined(claim, recursion.wholes)


def _with_named_powers(recursion: Recursion, step: Obligation) -> Iterator[Obligation]:
    """Name each base^(t − start), so that the solver knows base^(t + 1) to be base times base^t."""
    t, start = recursion.t, recursion.start
    conditions = (*step.hypotheses, step.goal)
    used = symbols_of(conditions)
    powers = set().union(*(side.atoms(sp.Pow) for c in conditions for side in (c.left, c.right)))
    varying = (t, recursion.now, recursion.next)
    names: dict[sp.Expr, sp.Symbol] = {}
    rules = {}
    needs: list[Condition] = []
    for power in sorted(powers, key=str):
        slope = power.exp.diff(t)
        offset = sp.expand(power.exp - slope * (t - start))
        if slope != 0 and slope.is_Rational and offset.is_Rational and not power.base.has(*varying):
            name = names.setdefault(power.base, recursion.fresh("q", *used, *names.values()))
            rules[power] = name**slope * power.base**offset
            needs += [*power_needs(power.base, slope, {}), *power_needs(power.base, offset, {})]
    if needs:
        yield Obligation("the powers may be split", recursion.given, all_of(needs))
    meanings = (equal(name, base ** (t - start)) for base, name in names.items())
    *hypotheses, goal = (condition.at(rules) for condition in conditions)
    yield replace(step, hypotheses=(*meanings, *hypotheses), goal=goal)


@dataclass(frozen=True)
class Carry:
    """The step takes a claim C·shape(t) from each t ≥ since to t + 1.

    A root in C swamps the solver. Then `enough` is proposed: all that the step needs to know about C, in the name
    that `constant_name` gives. If `at_the_bound`, the step is shown to be largest where e[t] equals its bound, and is
    then checked only there, which is far easier for the solver.
    """

    since: sp.Expr
    enough: Condition | None = None
    at_the_bound: bool = False

    def obligations(self, recursion: Recursion, claim: Condition, *, or_larger: bool = False) -> Iterator[Obligation]:
        """With `or_larger`, the step must also carry the claim with any larger C."""
        claim = _as_bound(recursion, claim)
        if self.enough is None and not or_larger:
            yield from self._carried(recursion, claim, ())
            return
        C = constant_name(recursion)
        factor, shape = claim.right.as_independent(recursion.t, as_Add=False)
        known: tuple[Condition, ...] = (at_most(factor, C) if or_larger else equal(factor, C),)
        if self.enough is not None:
            yield Obligation("the constant is not negative", recursion.given + known, at_most(0, C))
            yield Obligation("the constant is large enough", recursion.given + known, self.enough)
            known = (at_most(0, C), self.enough)
        varying = tuple(need for need in claim.domain if recursion.t in need.symbols)
        yield from self._carried(recursion, Condition(recursion.now, "<=", C * shape, varying), known)

    def _carried(self, recursion: Recursion, bound: Condition, known: tuple[Condition, ...]) -> Iterator[Obligation]:
        t = recursion.t
        known = (*recursion.given, *known, at_most(self.since, t))
        within = (at_most(0, recursion.now), bound)
        following = recursion.at(bound, t + 1)
        name = f"induction step for {t} >= {text(self.since)}"
        if self.at_the_bound:
            top = recursion.f(t, bound.right)
            largest = Condition(recursion.step.right, "<=", top, recursion.step.domain)
            has_room = Condition(sp.S.Zero, "<=", bound.right, bound.domain)
            parts = [
                ("the step is largest at the bound", within, largest),
                (name, (has_room,), replace(following, left=top)),
            ]
        else:
            parts = [(name, (*within, recursion.step, at_most(0, recursion.next)), following)]
        for title, hypotheses, goal in parts:
            yield from _with_named_powers(recursion, Obligation(title, known + hypotheses, goal, recursion.wholes))


def constant_name(recursion: Recursion) -> sp.Symbol:
    return recursion.fresh("C")


@dataclass(frozen=True)
class Unrolled:
    """The base cases follow from the first steps. Looking `ahead` helps where a later term rules out an early one."""

    ahead: int = 0

    def obligations(self, recursion: Recursion, claim: Condition, first: int, last: int) -> Iterator[Obligation]:
        claim = _as_bound(recursion, claim)
        cases = {k: recursion.at(claim, k) for k in range(first, last + 1)}
        if len(cases) <= MAX_LISTED:
            for k, case in cases.items():
                yield Obligation(f"base case {recursion.t} = {k}", recursion.chain(k + self.ahead), case)
            return
        excess = sp.Max(*(case.left - case.right for case in cases.values()), evaluate=False)
        domain = all_of(need for case in cases.values() for need in case.domain).domain
        name = f"base cases {recursion.t} = {first} to {last}"
        yield Obligation(name, recursion.chain(last + self.ahead), Condition(excess, "<=", sp.S.Zero, domain))


@dataclass(frozen=True)
class Shares:
    """Each term from the start is at most a share of the claim, and that follows from the share before it alone.

    It succeeds where unrolling swamps the solver, as with a different square root at each index.
    """

    shares: tuple[sp.Rational, ...]

    def obligation(self, recursion: Recursion, claim: Condition, k: int) -> Obligation:
        def share_at(k: int) -> Condition:
            whole = recursion.at(_as_bound(recursion, claim), k)
            return replace(whole, right=self.shares[k - recursion.start] * whole.right)

        known = recursion.given
        if k > recursion.start:
            known += (share_at(k - 1), *recursion.link(k - 1), at_most(0, recursion.term(k - 1)))
        return Obligation(f"base case {recursion.t} = {k}", known, share_at(k))

    def obligations(self, recursion: Recursion, claim: Condition, first: int, last: int) -> Iterator[Obligation]:
        if len(self.shares) != last + 1 - recursion.start or not all(0 < share <= 1 for share in self.shares):
            raise Inapplicable("each base case needs a share between 0 and 1")
        for k in range(recursion.start, last + 1):
            yield self.obligation(recursion, claim, k)


@dataclass(frozen=True)
class Induction:
    """`claim` holds for every whole t ≥ first."""

    premises: WellDefined
    claim: Condition
    first: int
    base: Unrolled | Shares
    carry: Carry
    lemmas: tuple[str, ...] = ()

    def obligations(self) -> Iterator[Obligation]:
        recursion, since = self.premises.recursion, self.carry.since
        if not (since.is_Integer and recursion.start <= self.first <= since):
            raise Inapplicable("the induction should begin at a base case")
        yield from self.base.obligations(recursion, self.claim, self.first, int(since))
        yield from self.carry.obligations(recursion, self.claim)
        yield from self.premises.obligations()


@dataclass(frozen=True)
class LaterInduction:
    """For a `pattern` C·shape(t), the `claim` e[t] ≤ max(C, e[N]/shape(N))·shape(t) holds for every whole t ≥ N.

    N, which is `first`, may be any whole number from `carry.since` on.
    """

    premises: WellDefined
    pattern: Condition
    carry: Carry
    lemmas: tuple[str, ...] = ()

    @property
    def first(self) -> sp.Expr:
        return self.carry.since if self.carry.since.is_Integer else self.premises.recursion.fresh("N")

    @property
    def claim(self) -> Condition:
        recursion = self.premises.recursion
        factor, shape = self.pattern.right.as_independent(recursion.t, as_Add=False)
        at_first = recursion.term(self.first) / shape.subs(recursion.t, self.first)
        return at_most(recursion.now, sp.Max(factor, at_first) * shape)

    def obligations(self) -> Iterator[Obligation]:
        recursion, since = self.premises.recursion, self.carry.since
        if not since.free_symbols <= set(recursion.parameters):
            raise Inapplicable("the first index should depend on the parameters alone")
        pattern = _as_bound(recursion, self.pattern)
        _, shape = pattern.right.as_independent(recursion.t, as_Add=False)
        yield Obligation("the first index is in range", recursion.given, at_most(recursion.start, since))
        positive = replace(less(0, shape), domain=pattern.domain)
        known = (*recursion.given, at_most(since, recursion.t))
        yield Obligation("the rate is positive", known, positive, recursion.wholes)
        yield from self.carry.obligations(recursion, pattern, or_larger=True)
        yield from self.premises.obligations()
