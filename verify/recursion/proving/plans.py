"""Proposing the lemmas from which a claim may follow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.formulas import Condition, at_most, less, linear_parts
from ...algebra.functions import Choice, ceil, floor, is_whole
from ...algebra.tidying import tidy
from ..system import System
from ..terms import Accumulation, Ranged, Term, accumulated, instance, lag, moved, own_terms
from .cases import Cases
from .potentials import Telescope, rates

ONE = sp.S.One


def _last_index(system: System) -> sp.Expr:
    return system.steps[0].last + 1


def _first_terms(system: System, bound: sp.Expr) -> list[Term]:
    return [term for term in own_terms(bound.free_symbols) if term.index == system.earliest]


def invariants(cases: Cases) -> Iterator[Ranged]:
    """Yield signs of the sequences that act as step sizes, and the directions in which sequences may move."""
    system, t = cases.system, cases.system.t
    first, last = sp.Integer(system.earliest), _last_index(system)
    for name in system.sequences:
        now, following, initial = (Term(name, index) for index in (t, t + 1, first))
        yield Ranged((at_most(following, now),), first, last - 1, "a sequence falls")
        yield Ranged((at_most(now, following),), first, last - 1, "a sequence rises")
        if name not in cases.linear:
            bounds = (less(0, now), at_most(1, now), at_most(now, 1), at_most(now, initial), at_most(initial, now))
            yield from (Ranged((bound,), first, last, "a bound") for bound in (*bounds, *_steady_growth(cases, name)))


def _steady_growth(cases: Cases, name: str) -> Iterator[Condition]:
    """Yield bounds on a sequence that, or whose inverse, seems to gain a round amount at each step."""
    system, t = cases.system, cases.system.t
    now, initial, elapsed = Term(name, t), Term(name, system.earliest), t - system.earliest
    for example, power in itertools.product(cases.examples[:1], (1, -1)):
        try:
            gain = (
                example.term(name, system.earliest + 201) ** power - example.term(name, system.earliest + 200) ** power
            )
        except (Undefined, ArithmeticError):
            continue
        slope = sp.Rational(Fraction(gain).limit_denominator(4)) if abs(gain) < 100 else sp.S.Zero
        if slope > 0 and abs(gain - slope) < 0.01:
            for line in ((initial**power + pace * elapsed) ** power for pace in (slope, 2 * slope)):
                yield from (at_most(line, now), at_most(now, line))


def at_each_index(system: System, claim: Ranged) -> Ranged:
    """Return a claim about the horizon as one about t, and any other as it is."""
    T = system.horizon
    if T is None or system.varies(claim.symbols):
        return claim
    endless = system.without_horizon()
    first = endless.claim.first if endless and endless.claim else ONE
    return Ranged(tuple(instance(one, T, system.t) for one in claim.conditions), first, T, "the claim at each index")


def telescopes(cases: Cases, claim: Ranged, since: int) -> list[Telescope]:
    """Return the steps on each phase: before and after a choice switches, or a sum of the claim begins."""
    system, t = cases.system, cases.system.t
    whole = Ranged((), sp.Max(since, *(step.first for step in system.steps)), system.steps[0].last)
    choices = set().union(*(one.gap.atoms(Choice) for step in system.steps for one in step.conditions))
    gaps = {one.args[0] for one in choices if one.args[0].has(t)}
    if len(gaps) != 1 or not (slope := next(iter(gaps)).diff(t)).is_Rational:
        late = [sequence.first for sequence, _ in accumulated(claim.symbols) if not sequence.first.is_Integer]
        return [Telescope(cases, whole._replace(first=first), {}) for first in (whole.first, *late[:1])]
    (gap,) = gaps
    edge = sp.expand(t - gap / slope)
    is_round = is_whole(edge, system.wholes)
    switch = (edge if is_round else ceil(edge)) if slope > 0 else (edge if is_round else floor(edge)) + 1
    before, after = (2, 1) if slope > 0 else (1, 2)
    early = whole._replace(last=switch - 1)
    return [Telescope(cases, early, {gap: before}), Telescope(cases, whole._replace(first=switch), {gap: after})]


def potentials(telescope: Telescope, claim: Ranged, proved: Sequence[Ranged]) -> Iterator[Iterator[list[Ranged]]]:
    """Yield series of plans: for each sum and minimum in a claim about t, and for its latest terms."""
    cases, t = telescope.cases, telescope.t
    linear = cases.linear_terms(claim.symbols)
    sums = [sequence for sequence, _ in accumulated(linear) if telescope.needs(sequence.body)]
    for sequence in sums:
        if (sequence.kind, sequence.discount) == ("sum", 1):
            yield telescope.for_sum(sequence)
        elif sequence.kind == "min":
            yield telescope.for_least(Term(sequence, t), sequence.body, sequence.first)
    if all(sequence.kind == "max" for sequence in sums):
        yield telescope.for_terms(rates(claim, t))
    known = {(one.left, one.right) for fact in (*proved, *cases.system.constraints) for one in fact.conditions}
    for name in dict.fromkeys(str(term.sequence) for term in own_terms(linear) if lag(term, t) is not None):
        before, now, following = (Term(name, t + offset) for offset in (-1, 0, 1))
        if not known.isdisjoint([(following, now), (now, before)]) and name in telescope.oldest:
            yield telescope.for_least(now, now, telescope.phase.first + telescope.oldest[name])


def without_root(system: System, claim: Ranged) -> Iterator[list[Ranged]]:
    """For x ≤ A·D^(±1/p), yield x^p ≤ A^p·D^(±1)."""
    condition = claim.conditions[0]
    for factor in sp.Mul.make_args(condition.right):
        base, exponent = factor.as_base_exp()
        sign, size = exponent.as_coeff_Mul()
        if abs(sign) == 1 and size.is_Pow and size.exp == -1:
            power, scale = condition.left**size.base, (condition.right / factor) ** size.base
            raised = at_most(power, scale * base) if sign > 0 else at_most(power * base, scale)
            for first in dict.fromkeys((claim.first, system.steps[0].first)):
                yield [Ranged((raised,), first, claim.last, "the claim without its root")]


def stronger_claims(system: System, claim: Ranged) -> Iterator[list[Ranged]]:
    """Yield the claim from the start. For a bound on one term, yield too what it or a step suggests."""
    t, (condition, *others) = system.t, claim.conditions
    if system.varies(claim.symbols) and claim.first != system.steps[0].first:
        yield [claim._replace(first=system.steps[0].first, name="the claim from the start")]
    if others or not (isinstance(now := condition.left, Term) and lag(now, t) == 0):
        return
    firsts = _first_terms(system, condition.right)
    parts = linear_parts(condition.right, firsts) or {}
    if len(firsts) > 1 and (scale := parts.get(moved(now, {t: system.earliest}))):
        potential = sum(tidy(parts[term] / scale) * Term(term.sequence, t) for term in firsts)
        yield [claim._replace(conditions=(replace(condition, left=potential),), name="a potential")]
    for part in system.steps:
        for step, term in itertools.product(part.conditions, own_terms(part.symbols)):
            if term.sequence == now.sequence and any(accumulated(step.symbols)) and step.left.has(term):
                (aligned,) = system.at([step], 2 * t - term.index)
                larger = at_most(aligned.right, aligned.left.xreplace({now: condition.right}))
                yield [claim._replace(conditions=(larger,), name="a stronger claim")]


def with_room(claim: Ranged, t: sp.Symbol) -> Iterator[Ranged]:
    """Yield stronger claims from a later index, which leave room for errors that add up to little."""
    for power, (size, delay) in itertools.product(
        (1, ONE / 2), ((ONE / 2, 0), (1, 1), (2, 15), (ONE * 5 / 4, 7), (4, 31))
    ):
        share = 1 - size / (t - claim.first + 1) ** power
        conditions = tuple(replace(one, right=one.right * share) for one in claim.conditions)
        yield Ranged(conditions, claim.first + delay, claim.last, "a stronger claim")


def two_regimes(system: System, claim: Ranged) -> Iterator[list[Ranged]]:
    """For x[t] ≤ max(geometric, other): half the steps shrink x by the ratio squared, or half obey the other bound."""
    t, first = system.t, sp.Integer(system.earliest)
    bound: Condition = claim.conditions[0]
    if not (isinstance(bound.left, Term) and isinstance(bound.right, sp.Max) and len(bound.right.args) == 2):
        return
    now, name = bound.left, bound.left.sequence
    for geometric, other in itertools.permutations(bound.right.args):
        ratio = tidy(moved(geometric, {t: t + 2}) / geometric)
        if ratio.has(t) or ratio == 1 or not other.has(t):
            continue
        shrinks = Choice(ratio * now - Term(name, t + 1), 1, 0)
        count = Term(Accumulation("sum", t, shrinks, first), t - 1)
        fast = at_most(now, ratio**count * Term(name, first))
        for shift in (1, 0, 2):
            size, pace = sp.fraction(sp.together(moved(other, {t: first + 2 * (t - first - count) + shift})))
            slow = at_most(now * pace, size)
            yield [Ranged((one,), first, claim.last, "a count of the steps that shrink") for one in (fast, slow)]


def with_what_is_left(system: System, claim: Ranged) -> Iterator[list[Ranged]]:
    """For a sum that is bounded by c·x[first] and more, yield the same bound on the sum plus c·x[t+1]."""
    condition = claim.conditions[0]
    firsts = _first_terms(system, condition.right)
    parts = linear_parts(condition.right, firsts)
    if firsts and parts and any(accumulated(condition.left.free_symbols)):
        remainder = sum(parts.get(term, 0) * Term(term.sequence, system.t + 1) for term in firsts)
        stronger = replace(condition, left=condition.left + remainder)
        yield [Ranged((stronger,), system.steps[0].first, claim.last, "the claim with what is left")]


def with_partial_sums(system: System, claim: Ranged) -> Iterator[list[Ranged]]:
    """Where a bound seems to hold the sum of a series, yield it with the part that is reached by t."""
    t, condition = system.t, claim.conditions[0]
    if condition.right.has(t):
        return
    elapsed = t - system.earliest
    powers = set().union(*(one.gap.atoms(sp.Pow) for step in system.steps for one in step.conditions))
    ratios = sorted({power.base for power in powers if power.exp.has(t) and not power.base.has(t)}, key=str)
    geometric = [{1 / (1 - q): (1 - q**elapsed) / (1 - q)} for q in ratios]
    harmonic = {one: sp.exp(one.args[0] * elapsed / (elapsed + 1)) for one in condition.right.atoms(sp.exp)}
    for parts in (*geometric, harmonic):
        if (bound := condition.right.xreplace(parts)) != condition.right:
            stronger = replace(condition, right=bound)
            yield [Ranged((stronger,), sp.Integer(system.earliest), claim.last, "a stronger claim")]
