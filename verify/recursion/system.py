"""The one model of a recursion file: sequences, the steps that they meet, and a claim."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from ..algebra.formulas import Condition, Wholes, all_of, at_most, fresh, symbol, symbols_of
from ..algebra.kernel import Obligation
from .terms import (
    Accumulation,
    Ranged,
    Term,
    accumulated,
    inner_symbols,
    instance,
    lag,
    names_in,
    own_terms,
    signs,
    terms_in,
)


class Existence(NamedTuple):
    """The claim is for some positive `constant`, free of t and the horizon. It may be only `eventually` true."""

    constant: sp.Symbol
    eventually: bool


@dataclass(frozen=True)
class System:
    """All non-negative sequences, from index `earliest`, that meet the assumptions and the steps.

    `standing` has the assumptions that hold for all t. `hints` are the user's own lemmas, which are not taken on trust.
    A `horizon` is any whole number from 1. The ranges say whether the steps end there.
    """

    sequences: tuple[str, ...]
    t: sp.Symbol
    earliest: int
    assumptions: tuple[Condition, ...]
    steps: tuple[Ranged, ...]
    standing: tuple[Ranged, ...] = ()
    claim: Ranged | None = None
    horizon: sp.Symbol | None = None
    integers: tuple[sp.Symbol, ...] = ()
    existence: Existence | None = None
    definitions: Mapping[str, sp.Expr] = field(default_factory=dict, compare=False)
    hints: tuple[Ranged, ...] = field(default=(), compare=False)

    @property
    def constraints(self) -> tuple[Ranged, ...]:
        return self.steps + self.standing

    @property
    def wholes(self) -> Wholes:
        """The parameters that are whole numbers."""
        return dict.fromkeys(self.integers) | ({self.horizon: 1} if self.horizon else {})

    @cached_property
    def given(self) -> tuple[Condition, ...]:
        """What is known of the parameters and of the terms that the assumptions name."""
        horizon = [at_most(1, self.horizon)] if self.horizon else []
        return tuple(dict.fromkeys((*self.assumptions, *horizon, *signs(symbols_of(self.assumptions)))))

    @cached_property
    def statements(self) -> tuple[Ranged, ...]:
        """All that the file says."""
        once = Ranged(self.assumptions, sp.S.Zero, sp.S.Zero, "the assumptions")
        return (once, *self.constraints, *([self.claim] if self.claim else []))

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        """Those of the statements, their ranges and the bodies of their sums."""
        found = {one for part in self.statements for one in (*part.symbols, *part.first.free_symbols)}
        return frozenset(found).union(*map(inner_symbols, accumulations(found)))

    @cached_property
    def parameters(self) -> list[sp.Symbol]:
        """The names that the claim is about every value of."""
        chosen = {self.t, *([self.existence.constant] if self.existence else [])}
        return sorted((names_in(self.symbols) | set(self.wholes)) - chosen, key=str)

    @cached_property
    def first_terms(self) -> list[Term]:
        """The terms that the file names by a number, such as e[1]."""
        return [term for term in own_terms(self.symbols) if term.index.is_Integer]

    def at(self, conditions: Iterable[Condition], index: sp.Expr | int) -> tuple[Condition, ...]:
        return tuple(instance(condition, self.t, index) for condition in conditions)

    def varies(self, symbols: Iterable[sp.Symbol]) -> bool:
        return self.t in names_in(symbols)

    def fresh(self, stem: str) -> sp.Symbol:
        return fresh(stem, [*self.sequences, *self.definitions, *(name.name for name in names_in(self.symbols))])

    def sums_defined(self, statement: Ranged) -> Iterator[Ranged]:
        """Yield what makes the body of each sum in a statement defined, inner sums first."""
        for sequence, term in accumulated(statement.symbols):
            offset = lag(term, self.t)
            last = term.index if offset is None else statement.last + offset
            yield from self.sums_defined(Ranged((at_most(0, sequence.body), *sequence.domain), sequence.first, last))
            if sequence.domain:
                yield Ranged((all_of(sequence.domain),), sequence.first, last, f"{term} is defined")

    def definedness(self) -> Iterator[Obligation]:
        """Yield what makes the assumptions and the steps' coefficients defined, for all parameters that are allowed.

        No step is a hypothesis here, since a step that holds is defined.
        """
        yield from assumptions_defined(self.given)
        on_parameters = [part for part in self.standing if not terms_in(part.symbols)]
        for step in self.steps:
            needs = [need for one in step.conditions for need in one.domain if not terms_in(need.symbols)]
            covering = (part for part in on_parameters if (part.first, part.last) == (step.first, step.last))
            assumed = [
                one for part in covering for one in part.conditions if not any(need.cautious for need in one.domain)
            ]
            wholes = {**self.wholes, self.t: int(step.first) if step.first.is_Integer else None}
            if needs:
                yield Obligation(
                    f"{step.name} is defined", (*self.given, *step.covers(self.t), *assumed), all_of(needs), wholes
                )

    @cached_property
    def well_defined(self) -> tuple[Ranged, ...]:
        """What else makes the file mean something. It may depend on the terms.

        Only a necessary condition on the terms themselves, such as e[t] ≠ 0, counts as part of meeting a step.
        """
        found = []
        for step in self.steps:
            domain = [need for condition in step.conditions for need in condition.domain]
            if needs := [need for need in domain if need.cautious and terms_in(need.symbols)]:
                found.append(Ranged((all_of(needs),), step.first, step.last, f"{step.name} is defined"))
        return tuple(dict.fromkeys([*found, *(one for part in self.statements for one in self.sums_defined(part))]))

    def without_horizon(self) -> "System | None":
        """Return the system with endless steps whose claim at t is this one's at T = t, if only the claim uses T.

        Each of its solutions solves this system for every T.
        """
        T, claim = self.horizon, self.claim
        if T is None or claim is None or self.varies(claim.symbols):
            return None
        floors = [one for one in self.assumptions if (one.relation, one.right) == ("<=", T) and one.left.is_Integer]
        assumptions = tuple(one for one in self.assumptions if one not in floors)
        elsewhere = set(symbols_of(assumptions))
        for part in self.constraints:
            elsewhere |= part.symbols | part.first.free_symbols
        for sequence in accumulations(claim.symbols):
            elsewhere |= inner_symbols(sequence) | sequence.first.free_symbols
        if T in names_in(elsewhere):
            return None
        first = max([sp.S.One, *(one.left for one in floors)])
        conditions = tuple(instance(condition, T, self.t) for condition in claim.conditions)
        steps, standing = (tuple(part._replace(last=sp.oo) for part in parts) for parts in (self.steps, self.standing))
        endless = Ranged(conditions, first, name=claim.name)
        return replace(self, assumptions=assumptions, steps=steps, standing=standing, claim=endless, horizon=None)

    @cached_property
    def _abbreviations(self) -> dict[sp.Expr, sp.Symbol]:
        return {
            expression: symbol(name)
            for name, expression in self.definitions.items()
            if not expression.is_Atom and not self.varies(expression.free_symbols)
        }

    def short(self, expression: sp.Expr) -> sp.Expr:
        """Return an expression for display, with the file's defined constants put back."""
        return expression.xreplace(self._abbreviations)


def assumptions_defined(given: tuple[Condition, ...]) -> Iterator[Obligation]:
    """An assumption says that its sides are defined, but no more than is necessary for that."""
    if cautious := [need for line in given for need in line.domain if need.cautious]:
        plain = tuple(line for line in given if not any(need.cautious for need in line.domain))
        yield Obligation("the assumptions are defined", plain, all_of(cautious))


def accumulations(symbols: Iterable[sp.Symbol]) -> list[Accumulation]:
    """Return the sums and their like in these symbols, inner ones first."""
    found: list[Accumulation] = []
    for sequence, _ in accumulated(symbols):
        found += [*accumulations(inner_symbols(sequence)), sequence]
    return list(dict.fromkeys(found))
