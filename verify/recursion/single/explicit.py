"""Searching for a bound that holds at every index: one with a proved rate, or a refuted claim from later on."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.formulas import Condition, at_most
from ...algebra.kernel import Inapplicable, Obligation, Proof
from .bound_rules import Induction, LaterInduction, WellDefined
from .induction import Prover, expansion
from .model import Recursion
from .rate_rules import ONE, Balanced, Geometric, Rate, Unforced, coefficients
from .rates import Case, levels

BRIEF = 5.0  # seconds of work for a first try at a bound from the start
ROUND_DELAYS = (0, 1, 3, 9, 99, 9999)


@dataclass(frozen=True)
class ProvedBound:
    """`claim` holds for every t ≥ first, when the assumptions and `conditions` do.

    If `first` is a name, it may be any whole number from `since` on.
    """

    proof: Proof[Induction] | Proof[LaterInduction]
    conditions: tuple[Condition, ...] = ()

    @property
    def claim(self) -> Condition:
        return self.proof.argument.claim

    @property
    def first(self) -> sp.Expr:
        return sp.sympify(self.proof.argument.first)

    @property
    def since(self) -> sp.Expr:
        return self.first if self.first.is_Integer else self.proof.argument.carry.since

    @property
    def obligations(self) -> tuple[Obligation, ...]:
        return self.proof.obligations


def _thresholds(recursion: Recursion, first: int) -> Iterator[sp.Expr]:
    """Yield indices from which an induction may work: where e[t]'s factor turns non-negative, then round ones."""
    t = recursion.t
    try:
        linear = coefficients(recursion).get(ONE, sp.S.Zero)
    except Inapplicable:
        linear = sp.S.Zero
    pull = expansion(linear, t)
    if linear.free_symbols > {t} and pull and 0 <= pull.order < 1:
        a, s = -pull.leading, pull.order  # the contraction a/t^s should be at most 1, and well above 1/t
        yield sp.Max(a ** (1 / s) if s else 0, (4 / a) ** (1 / (1 - s)), first)
    factor = sp.numer(sp.together(1 + linear))
    slope = factor.diff(t)
    if slope != 0 and not slope.has(t):
        root = sp.factor(t - factor / slope)
        yield sp.Max(sp.ceiling(root) if root.is_number else root, first)
    yield from (sp.Integer(first + delay) for delay in ROUND_DELAYS)


def later_bound(premises: WellDefined, pattern: Condition, first: int, prover: Prover) -> Proof[LaterInduction] | None:
    """Prove a bound with the shape of `pattern`, from `first` or a later index."""
    for since in _thresholds(premises.recursion, first):
        carry = prover.carry(premises.recursion, pattern, since, or_larger=True)
        if carry and (proof := prover.prove(LaterInduction(premises, pattern, carry))):
            return proof
        if prover.last.answer.status == "unknown":
            break
    return None


def _shift(recursion: Recursion) -> sp.Expr:
    """Return g if the step's coefficients are powers of t + g."""
    t = recursion.t
    bases = [power.base for power in recursion.step.right.atoms(sp.Pow) if power.exp.is_negative and power.has(t)]
    linear = [base for base in bases if base.diff(t) != 0 and not base.diff(t).has(t, recursion.now)]
    shifts = sorted({sp.expand(base / base.diff(t) - t) for base in linear if not base.has(recursion.now)}, key=str)
    return shifts[0] if shifts else sp.Integer(recursion.start == 0)


def _patterns(rule: Rate) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield (constant, shape) pairs to try, tightest first."""
    recursion, t = rule.premises.recursion, rule.t
    shape = rule.rate.subs(t, t + _shift(recursion))
    guesses = levels(rule) if isinstance(rule, Balanced) else []
    if guesses:
        yield from ((multiple * guesses[-1], shape) for multiple in (1, 2, 4, 16))
    else:
        yield sp.S.Zero, shape
        yield recursion.f(recursion.start, 0) / shape.subs(t, recursion.start + 1), shape


def _from_start(rule: Rate) -> Iterator[sp.Expr]:
    """Yield bounds that may hold from the first index."""
    recursion, t = rule.premises.recursion, rule.t
    start, first = recursion.start, recursion.term(recursion.start)
    if isinstance(rule, Geometric):
        yield first * rule.factor ** (t - start)
        return
    noise = expansion(recursion.f(t, 0), t)
    for constant, shape in _patterns(rule):
        from_first = first / shape.subs(t, start)
        if isinstance(rule, Unforced) and noise:
            # The start outlasts the noise, which is then taken off: C·t^(−a) − D·t^(−p) is inductive.
            p = noise.order - 1
            taken_off = 2 ** sp.ceiling(p) * noise.leading / (p - rule.a) * (t + _shift(recursion)) ** -p
            allowance = taken_off.subs(t, start) / shape.subs(t, start)
            yield from ((from_first + k * allowance) * shape - taken_off for k in (1, 2, 8))
        else:
            from_second = recursion.f(start, 0) / shape.subs(t, start + 1)
            yield (sp.Max(constant, from_first) if constant else from_first) * shape
            yield sp.Max(constant, from_first, from_second) * shape


def _bound_from_start(rule: Rate, prover: Prover) -> Proof[Induction] | None:
    recursion = rule.premises.recursion
    for bound in dict.fromkeys(_from_start(rule)):
        if proof := prover.claim(rule.premises, at_most(recursion.now, bound), recursion.start, unrolled=2):
            return proof
    return None


def _bound_from_later(rule: Rate, prover: Prover) -> Proof[LaterInduction] | None:
    recursion = rule.premises.recursion
    for constant, shape in _patterns(rule):
        pattern = at_most(recursion.now, (constant or recursion.term(recursion.start)) * shape)
        if proof := later_bound(rule.premises, pattern, recursion.start, prover):
            return proof
    return None


def explicit_bound(case: Case, prover: Prover) -> ProvedBound | None:
    """Prove a bound with the case's rate: from the start if possible, else from a later index."""
    rule = case.proof.argument
    if not (isinstance(rule, Balanced | Geometric) or (isinstance(rule, Unforced) and rule.a.is_Rational)):
        return None
    try:
        proof = _bound_from_start(rule, prover.brief(BRIEF, 0.5)) or _bound_from_later(rule, prover)
    except (ValueError, Undefined):  # a guess divided by zero
        return None
    return ProvedBound(proof, case.conditions) if proof else None
