"""Concrete sequences: some first terms, then rules that give each later term from those before it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Self

import sympy as sp

from ...algebra import exact
from ...algebra.exact import Number, Undefined
from ...algebra.floats import TOLERANCE, approximately, seems_met
from ...algebra.formulas import Condition, evaluate
from ..system import System
from ..terms import Accumulation, Ranged, Term, lag, lags

MAX_LENGTH = 60_000
Operation = Callable[..., Any]
Rules = Mapping[Term, sp.Expr]  # at time t, each sequence's next term and its formula, in the order of their making


def leads(rules: Iterable[Term], t: sp.Symbol) -> dict[str, int]:
    """Return, for each sequence, the lag of the term that is made at time t."""
    return {str(term.sequence): lag(term, t) or 0 for term in rules}


def time_of(symbols: Iterable[sp.Symbol], lead: Mapping[str, int], t: sp.Symbol) -> int:
    """Return how long after t the last of these terms is made, or 0 if there is none."""
    return max((offset - lead[name] for name, offset in lags(symbols, t)), default=0)


class _State(dict[sp.Symbol, Any]):
    """The values at one index. Terms are looked up as they are needed."""

    def __init__(self, trajectory: "Trajectory", index: int) -> None:
        super().__init__(trajectory.parameters)
        self.trajectory = trajectory
        self[trajectory.system.t] = trajectory.number(index)

    def __missing__(self, term: sp.Symbol) -> Number:
        if not isinstance(term, Term):
            raise Undefined(f"{term} has no value")
        return self.trajectory.term(term.sequence, self.trajectory.whole(term.index, self))


class Trajectory:
    """Its values are exact, or rigorous balls."""

    number: Operation = Fraction
    evaluate: Operation = staticmethod(evaluate)
    holds: Operation = staticmethod(Condition.holds)
    stored: Operation = staticmethod(exact.shortened)
    least: Operation = staticmethod(exact.minimum)
    largest: Operation = staticmethod(exact.maximum)

    def __init__(
        self, system: System, parameters: Mapping[sp.Symbol, Any], prefix: Mapping[str, Sequence[Any]], rules: Rules
    ) -> None:
        self.system, self.rules = system, rules
        self.prefix = {name: tuple(prefix[name]) for name in system.sequences}
        self.parameters = {name: self.number(value) for name, value in parameters.items() if not isinstance(name, Term)}
        self.terms = {name: list(map(self.number, prefix[name])) for name in system.sequences}
        self.lead = leads(rules, system.t)
        times = {system.earliest + len(self.terms[name]) - lead for name, lead in self.lead.items()}
        if len(times) != 1 or self.lead.keys() != self.terms.keys() or len(rules) != len(self.terms):
            raise Undefined("the rules should take each sequence on from one time")
        self.since = self._time = times.pop()
        self._is_extending = False
        self._sums: dict[Accumulation, list[Number]] = {}

    def with_parameters(self, parameters: Mapping[sp.Symbol, Any]) -> Self:
        return type(self)(self.system, parameters, self.prefix, self.rules)

    def state(self, index: int) -> Mapping[sp.Symbol, Number]:
        return _State(self, index)

    def whole(self, expression: sp.Expr, state: Mapping[sp.Symbol, Number]) -> int:
        value = self.evaluate(expression, state)
        if isinstance(value, exact.Ball) or value != math.floor(value):
            raise Undefined("an index is not whole")
        return int(value)

    def indices(self, statement: Ranged, until: int = 10**18) -> range:
        """Return a statement's indices, up to `until`."""
        state = self.state(0)
        last = until if statement.last is sp.oo else min(until, self.whole(statement.last, state))
        return range(self.whole(statement.first, state), last + 1)

    def term(self, sequence: str | Accumulation, index: int) -> Number:
        if isinstance(sequence, Accumulation):
            return self._accumulated(sequence, index)
        place = index - self.system.earliest
        if not 0 <= place < MAX_LENGTH:
            raise Undefined(f"{sequence} has no term at {index}")
        while place >= len(self.terms[sequence]):
            self._extend()
        return self.terms[sequence][place]

    def _extend(self) -> None:
        if self._is_extending:
            raise Undefined("a term is needed before it is made")
        self._is_extending = True  # and stays so after an error, since the sequences end there
        for term, formula in self.rules.items():
            self.terms[str(term.sequence)].append(self.made(term, self.evaluate(formula, self.state(self._time))))
        self._time += 1
        self._is_extending = False

    def made(self, term: Term, value: Number) -> Number:
        return self.stored(value)

    def _accumulated(self, sequence: Accumulation, index: int) -> Number:
        first, values = self.whole(sequence.first, self.state(0)), self._sums.setdefault(sequence, [])
        if index < first and sequence.when_empty is not None:
            return self.number(int(sequence.when_empty))
        if not 0 <= index - first < MAX_LENGTH:
            raise Undefined(f"a {sequence.kind} has no value up to {index}")
        while len(values) <= index - first:
            count = len(values)
            state = self.state(first + count)
            if not all(self.holds(need, state) for need in sequence.domain):
                raise Undefined(f"a {sequence.kind} is undefined")
            part = self.evaluate(sequence.body, state)
            if len(values) == count:  # making a term may have needed this value, and found it
                values.append(self.stored(self._combined(sequence, values[-1], part, state) if values else part))
        return values[index - first]

    def _combined(
        self, sequence: Accumulation, earlier: Number, part: Number, state: Mapping[sp.Symbol, Number]
    ) -> Number:
        if sequence.kind == "sum":
            return self.evaluate(sequence.discount, state) * earlier + part
        if sequence.kind == "prod":
            return earlier * part
        return (self.least if sequence.kind == "min" else self.largest)(earlier, part)

    def meets(self, statement: Ranged, until: int) -> bool:
        """Return whether a statement holds wherever its terms are all made before time `until`."""
        last = until - 1 - time_of(statement.symbols, self.lead, self.system.t)
        states = map(self.state, self.indices(statement, last))
        return all(self.holds(condition, state) for state in states for condition in statement.conditions)


class RoughTrajectory(Trajectory):
    """The same in floating point, for searches."""

    number = float
    evaluate = staticmethod(approximately)
    holds = staticmethod(seems_met)
    stored = staticmethod(float)
    least = staticmethod(min)
    largest = staticmethod(max)

    def made(self, term: Term, value: Number) -> Number:
        if value < -TOLERANCE * max(self.terms[str(term.sequence)][-1:], default=1):
            raise Undefined("a term is negative")
        return max(value, 0.0)
