"""What the parser returns, and what its caller tells it of the names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import sympy as sp

from .formulas import Condition, Wholes


class Formula(NamedTuple):
    """An expression, the conditions under which it is defined, and a bound on its written-out size.

    sympy reorders and simplifies the expression, so the outermost `operation` and its `parts` are kept as written.
    """

    expression: sp.Expr
    domain: tuple[Condition, ...] = ()
    size: int = 1
    is_vector: bool = False
    operation: str = ""  # a sign, "()" or a function's name; empty for a name or a number
    parts: tuple["Formula", ...] = ()

    def written_as(self, operation: str, *parts: "Formula") -> "Formula":
        return self._replace(operation=operation, parts=parts)


class Relation(NamedTuple):
    """A condition as it is written, with its smaller side on the left."""

    left: Formula
    sign: str
    right: Formula

    @property
    def condition(self) -> Condition:
        domain = tuple(dict.fromkeys(self.left.domain + self.right.domain))
        return Condition(self.left.expression, self.sign, self.right.expression, domain)


class Range(NamedTuple):
    """The whole values of `variable` from `first` to `last`. It lies within the ranges of the `outer` variables."""

    variable: sp.Symbol
    first: Formula
    last: Formula
    outer: tuple[sp.Symbol, ...]


class Sequences(Protocol):
    """What sequences mean to a reader. A method that returns text says what is wrong."""

    def over_range(self, kind: str, body: Formula, span: Range) -> Formula | str:
        """Return the `sum`, `prod`, `min` or `max` of the body."""

    def misplaced(self, name: str, variable: sp.Symbol) -> str | None:
        """Say why a name may not stand, with no index, in a sum over the variable."""


class Calls(Protocol):
    """Further functions, of vectors."""

    def __contains__(self, name: str) -> bool: ...

    def apply(self, name: str, parts: list[Formula]) -> Formula | str:
        """Return the value and whether it is a vector, or else what is wrong."""


TermLookup = Callable[[str, Formula], Formula | str]  # gives name[index], or what is wrong with it


@dataclass(frozen=True)
class Scope:
    """What some names mean: `formulas` for the defined ones, `term` for `e[t]`, and `wholes` for the indices.

    With `sequences` there are sums too. With `side_by_side`, `2a` and `(1 - a) b` are products.
    """

    formulas: Mapping[str, Formula] = field(default_factory=dict)
    term: TermLookup | None = None
    wholes: Wholes = field(default_factory=dict)
    sequences: Sequences | None = None
    side_by_side: bool = False
    calls: Calls | None = None


PLAIN = Scope()
