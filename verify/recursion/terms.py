"""The terms of sequences, such as e[t+1]. A sum, product, minimum or maximum is a term of a sequence of its own."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy as sp

from ..algebra.formulas import Condition, at_most, equal, substituted, symbol, symbols_of
from ..algebra.printing import latex, text

_COMBINE = {"sum": sp.Add, "prod": sp.Mul, "min": sp.Min, "max": sp.Max}
_WHEN_EMPTY = {"sum": sp.S.Zero, "prod": sp.S.One}


class Ranged(NamedTuple):
    """The conditions hold at each whole t from `first` to `last`."""

    conditions: tuple[Condition, ...]
    first: sp.Expr
    last: sp.Expr = sp.oo
    name: str = ""

    @property
    def symbols(self) -> frozenset[sp.Symbol]:
        return symbols_of(self.conditions)

    def covers(self, index: sp.Expr) -> tuple[Condition, ...]:
        """Return what puts an index in the range."""
        ends = (at_most(self.first, index), at_most(index, self.last))
        return tuple(itertools.compress(ends, (self.first is not -sp.oo, self.last is not sp.oo)))


@dataclass(frozen=True)
class Accumulation:
    """The sequence whose n-th term is the `kind` of `body` over t = first..n. The body is defined on its `domain`.

    A sum may have a `discount`, by which it is multiplied before each new part is added.
    """

    kind: str  # "sum", "prod", "min" or "max"
    t: sp.Symbol
    body: sp.Expr
    first: sp.Expr
    domain: tuple[Condition, ...] = ()
    discount: sp.Expr = sp.S.One

    @cached_property
    def identity(self) -> str:
        inner = sorted(term.identity for term in terms_in(self.body.free_symbols))
        return repr((self, inner))

    @property
    def when_empty(self) -> sp.Expr | None:
        return _WHEN_EMPTY.get(self.kind)

    def combine(self, earlier: sp.Expr, part: sp.Expr) -> sp.Expr:
        return _COMBINE[self.kind](self.discount * earlier, part)

    @cached_property
    def facts(self) -> tuple[Ranged, ...]:
        """Its definition. Each part of it holds only where the body is defined."""
        now, before = Term(self, self.t), Term(self, self.t - 1)

        def fact(condition: Condition, first: sp.Expr, last: sp.Expr = sp.oo) -> Ranged:
            return Ranged((replace(condition, domain=self.domain),), first, last, f"the {self.kind}'s definition")

        if self.when_empty is not None:
            empty = Ranged((equal(now, self.when_empty),), -sp.oo, self.first - 1, f"the empty {self.kind}")
            return empty, fact(equal(now, self.combine(before, self.body)), self.first)
        order = 1 if self.kind == "min" else -1
        return (
            fact(equal(now, self.body), self.first, self.first),
            fact(at_most(*(now, self.body)[::order]), self.first),
            fact(at_most(*(now, before)[::order]), self.first + 1),
            fact(equal(now, self.combine(before, self.body)), self.first + 1),
        )

    def written_out(self, last: sp.Expr) -> tuple[sp.Symbol, sp.Expr]:
        """Return a variable and the body in it, as they are shown in the term at `last`."""
        if self.t not in names_in(last.free_symbols):
            variable = self.t
        else:
            taken = names_in(self.body.free_symbols | last.free_symbols | self.discount.free_symbols)
            choices = map(symbol, itertools.chain("ij", (f"i{number}" for number in itertools.count(1))))
            variable = next(one for one in choices if one not in taken and one != self.t)
        return variable, self.discount ** (last - variable) * moved(self.body, {self.t: variable})


class Term(sp.Symbol):
    """A term of the user's sequence with this name, or of an accumulation. To the solver it is one more unknown."""

    __slots__ = ("sequence", "index", "identity")
    sequence: str | Accumulation
    index: sp.Expr
    identity: str

    def __new__(cls, sequence: str | Accumulation, index: Any) -> "Term":
        return _term(sequence, sp.expand(sp.sympify(index, strict=True)))

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.sequence, self.index), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.identity)

    @classmethod
    def class_key(cls) -> tuple[Any, ...]:
        return tuple(sp.Symbol.class_key())  # so that it is printed in its alphabetical place

    def _latex(self, printer: Any) -> str:
        if isinstance(self.sequence, str):
            return f"{{{latex(symbol(self.sequence))}}}_{{{latex(self.index)}}}"
        kind, (variable, body) = self.sequence.kind, self.sequence.written_out(self.index)
        first, last, running = map(latex, (self.sequence.first, self.index, variable))
        limits = (
            f"_{{{running}={first}}}^{{{last}}}" if kind in _WHEN_EMPTY else rf"_{{{first} \le {running} \le {last}}}"
        )
        summand = rf"\left({latex(body)}\right)" if body.is_Add else latex(body)
        return rf"\left(\{kind}{limits} {summand}\right)"


@lru_cache(maxsize=2**14)
def _term(sequence: str | Accumulation, index: sp.Expr) -> Term:
    if isinstance(sequence, str):
        name, identity = f"{sequence}[{text(index).replace(' ', '')}]", sequence
    else:
        variable, body = sequence.written_out(index)
        name, identity = (
            f"{sequence.kind}({text(body)}, {variable} = {text(sequence.first)}..{text(index)})",
            sequence.identity,
        )
    term = sp.Symbol.__xnew__(Term, name, real=True)
    term.sequence, term.index = sequence, index
    term.identity = identity + "".join(inner.identity for inner in terms_in(index.free_symbols))
    return term


def value_at(sequence: str | Accumulation, index: sp.Expr) -> sp.Expr:
    """Return the term, or the value of a sum or product that is plainly empty."""
    if isinstance(sequence, Accumulation) and sequence.when_empty is not None:
        length = sp.expand(index - sequence.first + 1)
        if length.is_Integer and length <= 0:
            return sequence.when_empty
    return Term(sequence, index)


def terms_in(symbols: Iterable[sp.Symbol]) -> list[Term]:
    return sorted((one for one in symbols if isinstance(one, Term)), key=lambda term: term.name)


def own_terms(symbols: Iterable[sp.Symbol]) -> list[Term]:
    """Return the terms of the user's sequences, which are never negative."""
    return [term for term in terms_in(symbols) if isinstance(term.sequence, str)]


def signs(symbols: Iterable[sp.Symbol]) -> tuple[Condition, ...]:
    return tuple(at_most(0, term) for term in own_terms(symbols))


def accumulated(symbols: Iterable[sp.Symbol]) -> Iterator[tuple[Accumulation, Term]]:
    return ((term.sequence, term) for term in terms_in(symbols) if isinstance(term.sequence, Accumulation))


def inner_symbols(sequence: Accumulation) -> frozenset[sp.Symbol]:
    return symbols_of(sequence.domain).union(*(part.free_symbols for part in (sequence.body, sequence.discount)))


def names_in(symbols: Iterable[sp.Symbol]) -> set[sp.Symbol]:
    """Return the plain names that these depend on, within indices and sums too."""
    found: set[sp.Symbol] = set()
    for one in symbols:
        if not isinstance(one, Term):
            found.add(one)
            continue
        found |= names_in(one.index.free_symbols)
        if isinstance(one.sequence, Accumulation):
            found |= names_in(one.sequence.first.free_symbols) | names_in(inner_symbols(one.sequence)) - {
                one.sequence.t
            }
    return found


def lag(term: Term, t: sp.Symbol) -> int | None:
    """Return j for a term at t + j."""
    offset, rest = term.index.as_coeff_Add()
    return int(offset) if rest == t and offset.is_Integer else None


def lags(symbols: Iterable[sp.Symbol], t: sp.Symbol) -> list[tuple[str, int]]:
    """Return each of the user's sequences with each lag at which these use it. A sum counts by its last part."""
    found = []
    for term in terms_in(symbols):
        if (offset := lag(term, t)) is None:
            continue
        if isinstance(term.sequence, str):
            found.append((term.sequence, offset))
        else:
            found += [(name, offset + inner) for name, inner in lags(inner_symbols(term.sequence), t)]
    return found


def _rules(symbols: Iterable[sp.Symbol], values: Mapping[sp.Symbol, Any]) -> dict[sp.Expr, sp.Expr]:
    rules = {name: sp.sympify(value, strict=True) for name, value in values.items()}
    return {term: value_at(term.sequence, moved(term.index, values)) for term in terms_in(symbols)} | rules


def moved(expression: sp.Expr, values: Mapping[sp.Symbol, Any]) -> sp.Expr:
    """Substitute for names, in the indices of terms too. The body of a sum is left as it is."""
    return substituted(expression, _rules(expression.free_symbols, values))


@lru_cache(maxsize=2**12)
def instance(condition: Condition, t: sp.Symbol, index: Any) -> Condition:
    """Return a condition at t = index."""
    return condition.at(_rules(condition.symbols, {t: index}))
