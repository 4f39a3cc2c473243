"""Concrete vectors, functions and outcomes. A counterexample is one such world, replayed in exact arithmetic.

The same evaluation serves the search, in which the values are unknowns. It shares nothing with the proofs' moments.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from ..algebra.exact import Undefined
from ..algebra.formulas import Condition, at_most, equal, less, substituted, symbol
from ..algebra.kernel import Kernel
from ..algebra.printing import text
from ..algebra.vectors import Dot, Gradient, Mean, Norm, Value, summands
from .facts import curvature, kinds
from .model import Setting

Coordinates = tuple[sp.Expr, ...]
Key = tuple[sp.Expr, int | None]  # a name, a function's value or a gradient, and its outcome if it is random


@dataclass
class World:
    """Orthogonal axes with these squared lengths, and outcomes with these chances.

    Without `numbers` each value is an unknown. A function in `quadratics` has that form, and any other is a table.
    """

    setting: Setting
    axes: Coordinates
    chances: Coordinates
    numbers: Mapping[sp.Symbol, sp.Expr] | None = None
    quadratics: frozenset[sp.Symbol] = frozenset()
    used: dict[Key, None] = field(default_factory=dict)
    _known: dict[tuple[sp.Expr, int], Any] = field(default_factory=dict, repr=False)

    def _number(self, name: sp.Symbol) -> sp.Expr:
        return name if self.numbers is None else self.numbers.get(name, sp.S.Zero)

    def _looked_up(self, thing: sp.Expr, outcome: int, axis: int | None = None) -> sp.Expr:
        key = (thing, outcome if self.setting.is_random(thing) else None)
        self.used[key] = None
        is_constant = thing.is_Symbol and key[1] is None and axis is None
        return self._number(thing if is_constant else symbol(f"{text(thing)}!{key[1]}!{axis}"))

    def quadratic(self, function: sp.Symbol) -> tuple[sp.Expr, Coordinates, sp.Expr]:
        """Return c, b and a, where the function is c·‖x‖²/2 + ⟨b, x⟩ + a."""
        c, a, *b = (
            self._number(symbol(f"{function}!{part}")) for part in ("curvature", "level", *range(len(self.axes)))
        )
        return c, tuple(b), a

    def dot(self, u: Coordinates, v: Coordinates) -> sp.Expr:
        return sp.Add(*(length * a * b for length, a, b in zip(self.axes, u, v, strict=True)))

    def _combined(self, parts: Iterable[tuple[sp.Expr, Coordinates]]) -> Coordinates:
        parts = list(parts)
        return tuple(sp.Add(*(scale * vector[axis] for scale, vector in parts)) for axis in range(len(self.axes)))

    def vector(self, source: sp.Expr, outcome: int) -> Coordinates:
        pairs = summands(source, self.setting.vectors)
        return self._combined((self.scalar(scale, outcome), self._basic(part, outcome)) for scale, part in pairs)

    def _basic(self, part: sp.Expr, outcome: int) -> Coordinates:
        if isinstance(part, Mean):
            return self._combined((chance, self.vector(part.args[0], k)) for k, chance in enumerate(self.chances))
        if isinstance(part, Gradient):
            function, point = part.args[0], self.vector(part.args[1], outcome)
            if function in self.quadratics:
                self.used[part, outcome if self.setting.is_random(part) else None] = None
                c, b, _ = self.quadratic(function)
                return self._combined([(c, point), (sp.S.One, b)])
        return tuple(self._looked_up(part, outcome, axis) for axis in range(len(self.axes)))

    def scalar(self, source: sp.Expr, outcome: int) -> sp.Expr:
        outcome = outcome if self.setting.is_random(source) else 0
        if (source, outcome) not in self._known:
            self._known[source, outcome] = self._scalar(source, outcome)
        return self._known[source, outcome]

    def _scalar(self, source: sp.Expr, outcome: int) -> sp.Expr:
        if source.is_Symbol:
            return self._looked_up(source, outcome)
        if source.is_Pow and isinstance(source.base, Norm) and source.exp.is_Integer and source.exp.is_even:
            vector = self.vector(source.base.args[0], outcome)
            return self.dot(vector, vector) ** (source.exp // 2)
        if isinstance(source, Norm):
            return sp.sqrt(self.scalar(source**2, outcome))
        if isinstance(source, Dot):
            return self.dot(*(self.vector(part, outcome) for part in source.args))
        if isinstance(source, Mean):
            return sp.Add(*(chance * self.scalar(source.args[0], k) for k, chance in enumerate(self.chances)))
        if isinstance(source, Value):
            return self._value(source, outcome)
        return substituted(source, {part: self.scalar(part, outcome) for part in source.args})

    def _value(self, source: Value, outcome: int) -> sp.Expr:
        function, point = source.args[0], self.vector(source.args[1], outcome)
        if function not in self.quadratics:
            return self._looked_up(source, outcome)
        self.used[source, outcome if self.setting.is_random(source) else None] = None
        c, b, a = self.quadratic(function)
        return c / 2 * self.dot(point, point) + self.dot(b, point) + a

    def outcomes(self, *sources: sp.Expr) -> range:
        return range(len(self.chances) if self.setting.is_random(*sources) else 1)

    def at(self, condition: Condition, outcome: int) -> list[Condition]:
        """Return a relation at one outcome: one for each axis, if it is between vectors."""
        domain = tuple(one for need in condition.domain for one in self.everywhere(need))
        if self.setting.is_between_vectors(condition):
            pairs = zip(self.vector(condition.left, outcome), self.vector(condition.right, outcome), strict=True)
        else:
            pairs = zip([self.scalar(condition.left, outcome)], [self.scalar(condition.right, outcome)], strict=True)
        return [replace(condition, left=left, right=right, domain=domain) for left, right in pairs]

    def everywhere(self, condition: Condition) -> list[Condition]:
        return [
            one for outcome in self.outcomes(condition.left, condition.right) for one in self.at(condition, outcome)
        ]

    def table(self, function: sp.Symbol) -> list[tuple[sp.Expr, int, Coordinates, sp.Expr, Coordinates]]:
        """Return each point at which a function was used and its outcome, with its place, value and gradient."""
        uses = [thing for thing, _ in self.used if isinstance(thing, Value | Gradient) and thing.args[0] == function]
        return [
            (
                point,
                k,
                self.vector(point, k),
                self.scalar(Value(function, point), k),
                self.vector(Gradient(function, point), k),
            )
            for point in dict.fromkeys(use.args[1] for use in uses)
            for k in self.outcomes(point)
        ]

    def _class_of(self, function: sp.Symbol) -> Iterator[Condition]:
        """Yield what makes a function of its class exist with the table's values and gradients."""
        convex, smooth = (None if one is None else self.scalar(one, 0) for one in self.setting.functions[function])
        lows = [low for low in (convex, None if smooth is None else -smooth) if low is not None]
        if function in self.quadratics:
            c, _, _ = self.quadratic(function)
            yield from (at_most(low, c) for low in lows)
            yield from [] if smooth is None else [at_most(c, smooth)]
            return
        steepness = self._number(symbol(f"{function}!steepness"))  # so that one point has one value and one gradient
        lowest = sp.Max(*lows) if lows and not (convex is not None and convex.is_nonnegative) else convex
        for (*_, x, fx, gx), (*_, y, fy, gy) in itertools.permutations(self.table(function), 2):
            dx, dg = (self._combined([(sp.S.One, u), (-sp.S.One, v)]) for u, v in ((x, y), (gx, gy)))
            squares = (self.dot(dx, dx), self.dot(dg, dx), self.dot(dg, dg))
            for kind in kinds(self.setting, function):
                yield curvature(kind, lowest, smooth, fx - fy - self.dot(gy, dx), squares)
            if smooth is None:
                yield at_most(squares[2] + (fx - fy) ** 2, steepness * squares[0])

    def validity(self) -> list[Condition]:
        """Return what makes this a world of its setting. Ask for it last, since it covers all that was used."""
        found = [less(0, one) for one in (*self.axes, *self.chances)] + [equal(sum(self.chances), 1)]
        found += [one for condition in self.setting.background for one in self.everywhere(condition)]
        return found + [one for function in self.setting.functions for one in self._class_of(function)]


def _is_certain(condition: Condition, kernel: Kernel) -> bool:
    """No ball can show that an irrational expression is exactly 0, but the solver can."""
    return not condition.symbols and (
        condition.holds({}) or (not condition.negated().holds({}) and kernel.implies((), condition))
    )


@dataclass(frozen=True)
class Counterexample:
    """A world that certainly meets the `hypotheses`, and in which a condition is `broken` at an `outcome`."""

    world: World
    hypotheses: tuple[Condition, ...]
    broken: Condition | None
    outcome: int

    def meets(self, conditions: Iterable[Condition], kernel: Kernel) -> bool:
        """Return whether further conditions certainly hold, with any new value taken as 0."""
        world = replace(self.world, used=dict(self.world.used), _known={})
        return replay(world, (*self.hypotheses, *conditions), self.broken, self.outcome, kernel) is not None


def replay(
    world: World, hypotheses: Sequence[Condition], broken: Condition | None, outcome: int, kernel: Kernel
) -> Counterexample | None:
    """Return a counterexample if all of it is certain. With nothing `broken`, the hypotheses are just met."""
    numbers = world.numbers
    if numbers is None or not all(numbers.get(name, sp.S.Zero).is_Integer for name in world.setting.wholes):
        return None
    try:
        failures = [] if broken is None else [one.negated() for one in world.at(broken, outcome)]
        wanted = [one for hypothesis in hypotheses for one in world.everywhere(hypothesis)]
        is_valid = all(_is_certain(one, kernel) for one in (*wanted, *world.validity()))
    except Undefined:
        return None
    is_broken = broken is None or any(_is_certain(one, kernel) for one in failures)
    return Counterexample(world, tuple(hypotheses), broken, outcome) if is_valid and is_broken else None
