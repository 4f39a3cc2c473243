"""A system seen as one sequence with e[t+1] ≤ f(t, e[t]), where it can be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy as sp

from ...algebra.formulas import Condition, Wholes, at_most, fresh, linear_parts, substituted
from ...algebra.functions import Choice, ceil, floor
from ..system import System
from ..terms import Ranged, Term, lags, terms_in

Parameters = Mapping[sp.Symbol, Fraction]


@dataclass(frozen=True)
class Recursion:
    """Every infinite non-negative sequence that meets `step` from `start`, for parameters that meet the assumptions.

    `step` is e[t+1] ≤ f(t, e[t]), and `claim` is e[t] ≤ B(t).
    """

    name: str
    t: sp.Symbol
    start: int
    assumptions: tuple[Condition, ...]
    step: Condition
    claim: Condition | None
    claim_from: int
    system: System = field(compare=False)  # which implies all of the above, and may say more

    def term(self, index: Any) -> sp.Symbol:
        return Term(self.name, index)

    @cached_property
    def now(self) -> sp.Symbol:
        return self.term(self.t)

    @cached_property
    def next(self) -> sp.Symbol:
        return self.term(self.t + 1)

    @property
    def wholes(self) -> Wholes:
        return {self.t: self.start}

    @cached_property
    def parameters(self) -> list[sp.Symbol]:
        """All that a witness must choose besides the later terms. The first term is among them."""
        parts = [*self.assumptions, self.step, *([self.claim] if self.claim else [])]
        names = {self.term(self.start)}.union(*(part.symbols for part in parts))
        return sorted(names - {self.t, self.now, self.next}, key=str)

    @property
    def given(self) -> tuple[Condition, ...]:
        return (*self.assumptions, at_most(0, self.term(self.start)))

    def assuming(self, conditions: Iterable[Condition]) -> "Recursion":
        return replace(self, assumptions=(*self.assumptions, *conditions))

    def fresh(self, stem: str, *others: sp.Symbol) -> sp.Symbol:
        """Return a name that neither the file nor any of the `others` uses."""
        symbols = (self.t, *self.parameters, *others)
        return fresh(stem, [self.name, *self.system.definitions, *(name.name for name in symbols)])

    def f(self, t: Any, value: Any) -> sp.Expr:
        return substituted(self.step.right, {self.t: sp.sympify(t), self.now: sp.sympify(value)})

    def at(self, condition: Condition, k: Any) -> Condition:
        """Return the step or the claim at index k."""
        return condition.at({self.t: k, self.now: self.term(k), self.next: self.term(k + 1)})

    def link(self, k: int) -> tuple[Condition, Condition]:
        """Return what is known of the term after index k."""
        return self.at(self.step, k), at_most(0, self.term(k + 1))

    def chain(self, last: int) -> tuple[Condition, ...]:
        """Return all that is known of the terms up to index `last`."""
        return self.given + tuple(condition for k in range(self.start, last) for condition in self.link(k))


def _solved_for(term: Term, condition: Condition, least: int, t: sp.Symbol) -> Condition | None:
    """Return term ≤ bound, if the term's coefficient is plainly positive from t = least on."""
    if condition.left == term and not condition.right.has(term):
        return replace(condition, relation="<=")
    parts = linear_parts(-condition.gap, {term}) or {}
    if term not in parts:
        return None
    sign = parts[term].xreplace({t: least + sp.Dummy(nonnegative=True)})
    if not (sign.is_positive or (condition.relation == "=" and sign.is_negative)):
        return None
    return Condition(term, "<=", -parts.get(sp.S.One, sp.S.Zero) / parts[term], condition.domain)


def _as_bound(statement: Ranged | None, system: System) -> Condition | None:
    if statement is None or len(statement.conditions) > 1 or statement.conditions[0].relation != "<=":
        return None
    if system.existence or not statement.first.is_Integer or statement.last is not sp.oo:
        return None
    now, first = (Term(system.sequences[0], index) for index in (system.t, system.earliest))
    is_plain = set(terms_in(statement.symbols)) <= {now, first}
    return _solved_for(now, statement.conditions[0], int(statement.first), system.t) if is_plain else None


def as_single(system: System) -> Recursion | None:
    """Return a recursion whose hypotheses follow from the system's. It has the claim too, if that is a bound."""
    if len(system.sequences) > 1 or len(system.steps) > 1 or system.wholes:
        return None
    (name,), (step,), t, start = system.sequences, system.steps, system.t, system.earliest
    shift = 1 - max(offset for _, offset in lags(step.symbols, t))
    now, following, first = (Term(name, index) for index in (t, t + 1, start))
    (condition,) = system.at(step.conditions, t + shift)
    assumptions = [
        one for one in system.assumptions if not (system.existence and system.existence.constant in one.symbols)
    ]
    at_first = (one for part in system.standing if part.first == start for one in system.at(part.conditions, start))
    assumptions += [one for one in at_first if set(terms_in(one.symbols)) <= {first}]
    if step.first - shift != start or not set(terms_in(condition.symbols)) <= {now, following, first}:
        return None
    if any(term != first for one in assumptions for term in terms_in(one.symbols)):
        return None
    if any(one.gap.has(Choice, floor, ceil) for part in system.statements for one in part.conditions):
        return None
    bound, claim = _solved_for(following, condition, start, t), _as_bound(system.claim, system)
    claim_from = int(system.claim.first) if system.claim and claim else start
    return Recursion(name, t, start, tuple(assumptions), bound, claim, claim_from, system) if bound else None
