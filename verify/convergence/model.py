"""A proof file, parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp

from ..algebra import vectors
from ..algebra.formulas import Condition, Wholes
from ..algebra.kernel import Inapplicable
from ..algebra.scope import Formula, Relation
from .file import TheoremEntry


class Function(NamedTuple):
    """It is `convex`-strongly convex, and its gradient is `smooth`-Lipschitz. Either may be unknown."""

    convex: sp.Expr | None
    smooth: sp.Expr | None


class Line(NamedTuple):
    """An assumption or a step. It holds for every outcome. `shown` is the same with the defined names left in.

    A step is claimed only where its own assumptions, those `given`, hold too.
    """

    id: str
    conditions: tuple[Condition, ...]
    shown: tuple[Condition, ...]
    by: tuple[str, ...] | None = None
    given: tuple["Line", ...] = ()
    note: str = ""
    written: tuple[Relation, ...] = ()  # what `shown` is made from


@dataclass(frozen=True)
class Setting:
    """What the names mean. The `background` is what the functions' classes and a theorem say of the constants."""

    vectors: frozenset[sp.Symbol]
    random: frozenset[sp.Symbol]
    functions: Mapping[sp.Symbol, Function]
    background: tuple[Condition, ...] = ()
    wholes: Wholes = field(default_factory=dict)
    definitions: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict, compare=False)

    def is_vector(self, expression: sp.Expr) -> bool:
        return vectors.is_vector(expression, self.vectors)

    def canonical(self, vector: sp.Expr) -> sp.Expr:
        """Return a point in the form that it has within a function."""
        inner = vector.replace(vectors.Gradient, lambda f, at: vectors.Gradient(f, vectors.point(at, self.vectors)))
        return vectors.point(inner, self.vectors)

    def is_random(self, *expressions: sp.Expr) -> bool:
        return any(vectors.is_random(expression, self.random) for expression in expressions)

    def is_between_vectors(self, condition: Condition) -> bool:
        return self.is_vector(condition.left) or self.is_vector(condition.right)

    def is_about_constants(self, conditions: Iterable[Condition]) -> bool:
        return all(one.symbols.isdisjoint({*self.vectors, *self.random, *self.functions}) for one in conditions)


class Sequence(NamedTuple):
    """Its term at t is the mean of `now` over the whole past. Its term at t + 1 is that of `next`."""

    now: sp.Expr
    next: sp.Expr | None


class Theorem(NamedTuple):
    """A claim about some of the file's `sequences`. What it has `assumed` includes that of the theorems it cites."""

    entry: TheoremEntry
    sequences: Mapping[str, Sequence]
    assumed: Mapping[str, str]

    @property
    def id(self) -> str:
        return self.entry.id


class Invariant(NamedTuple):
    """It is among the assumptions. `preserved` says that it holds at the next step too."""

    assumed: Line
    preserved: Line


@dataclass(frozen=True)
class Paper:
    title: str
    setting: Setting
    assumptions: tuple[Line, ...]
    steps: tuple[Line, ...]
    sequences: Mapping[str, Sequence]
    theorems: tuple[Theorem, ...]
    invariant: Invariant | None
    defined: Mapping[sp.Symbol, Formula]  # each definition as it is written, with the other defined names left in
    quantities: Mapping[str, Formula]  # and each sequence's `now`
    example: tuple[Condition, ...] = ()  # where to look first for a world that meets the assumptions


def as_scalar(setting: Setting, condition: Condition) -> Condition:
    """Write u = v between vectors as ‖u − v‖² ≤ 0."""
    if not setting.is_between_vectors(condition):
        return condition
    if condition.relation != "=":
        raise Inapplicable("vectors have no order")
    return Condition(vectors.Norm(condition.gap) ** 2, "<=", sp.S.Zero, condition.domain)


def points_of(function: sp.Symbol, conditions: Iterable[Condition]) -> list[sp.Expr]:
    """Return the points at which a function or its gradient is used."""
    sides = sp.Tuple(*(side for condition in conditions for side in (condition.left, condition.right)))
    uses = sides.atoms(vectors.Value, vectors.Gradient)
    return sorted({use.args[1] for use in uses if use.args[0] == function}, key=sp.default_sort_key)
