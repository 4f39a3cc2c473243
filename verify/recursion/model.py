"""A recursion and its claim, as parsed conditions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from ..algebra.formulas import Condition, Wholes, at_most, fresh, substituted, symbol
from ..algebra.printing import text


def term_symbol(name: str, index: Any) -> sp.Symbol:
    return symbol(f"{name}[{text(sp.sympify(index, strict=True)).replace(' ', '')}]")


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
    definitions: Mapping[str, sp.Expr] = field(default_factory=dict, compare=False)

    def term(self, index: Any) -> sp.Symbol:
        return term_symbol(self.name, index)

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
        return fresh(stem, [self.name, *self.definitions, *(name.name for name in symbols)])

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

    def short(self, condition: Condition) -> Condition:
        """Return a condition for display, with the file's defined constants put back."""
        names = {
            expression: symbol(name)
            for name, expression in self.definitions.items()
            if not expression.is_Atom and not expression.has(self.t, self.now, self.next)
        }
        return Condition(condition.left.xreplace(names), condition.relation, condition.right.xreplace(names))
