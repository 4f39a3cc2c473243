"""Reading a recursion file as its writer meant it, or refusing it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import sympy as sp

from triply.common.errors import InputError, located
from triply.common.files import read_toml

from ...algebra.definitions import define
from ...algebra.exact import Undefined
from ...algebra.formulas import Condition, at_most, symbol, symbols_of
from ...algebra.functions import ceil, is_whole
from ...algebra.parser import parse_conditions, parse_formula
from ...algebra.scope import Formula, Scope
from ...algebra.tokens import names_in, plain_name
from ..system import Existence, System, accumulations
from ..terms import Ranged, inner_symbols, instance, lag, lags, moved, own_terms
from ..terms import names_in as plain_symbols
from .doubts import doubts, notes_on_pi, refuse_clashes, refuse_misspellings, refuse_undefined_start, undefined_start
from .file import MAX_INDEX, RecursionFile, Source
from .meanings import Meanings
from .notation import read_notation
from .texts import Line, Notation

MAX_PARAMETERS = 30


@dataclass(frozen=True)
class Reading:
    """A parsed file, with `notes` on any choice that was made in reading it.

    Each of the `doubts` is a second reading that is easier to prove. A proof holds for both readings, but any other
    verdict could be about the wrong one, so the doubt is then raised as an error. A `rival` is such a reading in full,
    whose steps begin sooner. Its counterexamples hold for both.
    """

    system: System
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    rival: System | None = None


class Entry(NamedTuple):
    """One parsed relation, and the first index if its line names one."""

    where: str
    condition: Condition
    since: sp.Expr | None


class _Parsed:
    """The file's formulas, for an index that is at least `start`."""

    def __init__(self, file: RecursionFile, notation: Notation, start: int) -> None:
        self.notation = notation
        self.t = symbol(notation.index)
        self.horizon = symbol(notation.horizon) if notation.horizon else None
        self.last: sp.Expr = self.horizon if file.horizon else sp.oo  # of the steps
        self.integers = tuple(symbol(plain_name(name)) for name in file.integers)
        self.wholes: dict[sp.Symbol, int | None] = dict.fromkeys(self.integers)
        self.wholes |= {self.horizon: 1} if self.horizon else {}
        self.scope = self._scope(start)
        self.claim_from = next(map(self._first, notation.lines["claim_from"]), None)
        self.assume, self.steps, self.claims = map(self.entries, ("assume", "step", "claim"))

    def _scope(self, start: int) -> Scope:
        notation = self.notation
        in_assumptions = [plain_name(name) for line in notation.lines["assume"] for name in names_in(line.text)]
        taken = {notation.index, *notation.sequences, *notation.definitions, *in_assumptions}
        meanings = Meanings(notation, self.wholes)
        numbers = {} if "pi" in taken else {"pi": Formula(sp.pi)}
        scope = Scope(numbers, meanings.term, self.wholes | {self.t: start}, meanings, side_by_side=True)
        return define(notation.definitions, scope, mentioned=notation.mentioned, into=meanings.formulas)

    def _first(self, line: Line) -> sp.Expr:
        """Return the first whole index from a bound on it."""
        with located(line.where):
            bound, domain, *_ = parse_formula(line.text, self.scope)
            if plain_symbols(bound.free_symbols) & {self.t} or (bound.is_Rational and not 0 <= bound <= MAX_INDEX):
                raise InputError(f"a first index should be from 0 to {MAX_INDEX:,}, and not depend on {self.t}")
        return bound if is_whole(bound, self.wholes) else ceil(bound)

    def entries(self, key: str) -> list[Entry]:
        found = []
        for line in self.notation.lines[key]:
            since = self._first(Line(line.where, line.since)) if line.since else None
            with located(line.where):
                conditions = parse_conditions(line.text, self.scope)
                if key != "assume" and any(condition.relation == "!=" for condition in conditions):
                    raise InputError("it should be an inequality or an equation")
                if key == "step" and not all(lags(condition.symbols, self.t) for condition in conditions):
                    raise InputError(f"it should relate terms of a sequence, as in e[{self.t}+1] <= e[{self.t}]/2")
            found += [Entry(line.where, condition, since) for condition in conditions]
        return found

    def lags_in(self, entries: Iterable[Entry]) -> list[int]:
        """Return the lags of the terms outside sums, with 0 among them."""
        terms = own_terms(symbols_of(entry.condition for entry in entries))
        return [0, *(offset for term in terms if (offset := lag(term, self.t)) is not None)]

    @property
    def reach_back(self) -> int:
        return -min(self.lags_in(entry for entry in self.steps if entry.since is None))

    def named_indices(self) -> Iterator[int]:
        """Yield the indices of the terms that the file names by number, or at which its sums and ranges begin."""
        symbols = symbols_of(entry.condition for entry in (*self.assume, *self.steps, *self.claims))
        sums = accumulations(symbols)
        for term in own_terms(symbols.union(*map(inner_symbols, sums))):
            yield from [int(term.index)] if term.index.is_Integer else ()
        for one in sums:
            yield from (
                int(one.first) + offset for _, offset in lags(inner_symbols(one), self.t) if one.first.is_Integer
            )
        for entry in self.steps:
            yield from (
                [int(entry.since) + min(self.lags_in([entry]))]
                if entry.since is not None and entry.since.is_Integer
                else ()
            )


def _inferred_start(parsed: _Parsed) -> int:
    stated = [int(entry.since) for entry in parsed.steps if entry.since is not None and entry.since.is_Integer]
    if len(stated) == len(parsed.steps):
        return min(stated)
    claim_froms = [parsed.claim_from, *(entry.since for entry in parsed.claims)]
    return min([0 if 0 in claim_froms else 1, *(max(0, index + parsed.reach_back) for index in parsed.named_indices())])


class _Layout:
    """The ranges of the statements, for sequences that begin at `earliest`."""

    def __init__(self, parsed: _Parsed, start: int, earliest: int) -> None:
        self.parsed, self.start, self.earliest = parsed, start, earliest
        self.t = parsed.t

    def varies(self, entry: Entry) -> bool:
        return self.t in plain_symbols(entry.condition.symbols)

    def first(self, entries: list[Entry], least: int, since: sp.Expr | None) -> sp.Expr:
        """Return the index that is stated, or else `least`; but none at which a term would come before the first."""
        possible = self.earliest - min(self.parsed.lags_in(entries))
        if since is None:
            return sp.Integer(max(least, possible))
        if since.is_Integer and since < possible:
            raise InputError(f"{entries[0].where}: it cannot hold from {self.t} = {since}, which is before start")
        return since if since.is_Integer else sp.Max(since, possible, evaluate=False)

    def steps(self) -> Iterator[Ranged]:
        steps = self.parsed.steps
        for number, entry in enumerate(steps, 1):
            name = f"step {number}" if len(steps) > 1 else "the step"
            yield Ranged((entry.condition,), self.first([entry], self.start, entry.since), self.parsed.last, name)

    def standing(self) -> Iterator[Ranged]:
        """Each holds wherever its terms exist."""
        ahead = max(self.parsed.lags_in(self.parsed.steps))
        for entry in filter(self.varies, self.parsed.assume):
            has_terms = bool(lags(entry.condition.symbols, self.t))
            first = self.first([entry], self.earliest if has_terms else self.start, entry.since)
            last = self.parsed.last + (ahead - max(self.parsed.lags_in([entry])) if has_terms else 0)
            yield Ranged((entry.condition,), first, last, "an assumption")

    def since(self, entries: list[Entry]) -> sp.Expr | None:
        stated = {entry.since for entry in entries} | {self.parsed.claim_from}
        if len(stated - {None}) > 1:
            raise InputError("claim: it should have one first index")
        return next(iter(stated - {None}), None)

    def ranged(self, entries: list[Entry], since: sp.Expr | None, name: str) -> Ranged:
        conditions = tuple(entry.condition for entry in entries)
        if not any(map(self.varies, entries)):
            return Ranged(conditions, sp.S.Zero, sp.S.Zero, name)
        return Ranged(conditions, self.first(entries, self.start, since), self.parsed.last, name)

    def hints(self) -> Iterator[Ranged]:
        parsed, t = self.parsed, self.t
        for line in parsed.notation.lines["potential"]:
            with located(line.where):
                value, domain, *_ = parse_formula(line.text, parsed.scope)
            first = self.first([Entry(line.where, at_most(0, value), None)], self.start, None)
            at_first = tuple(instance(need, t, first) for need in domain)
            falls = Condition(value, "<=", moved(value, {t: first}), domain + at_first)
            yield Ranged((falls,), first, parsed.last + 1, "your potential")
        if entries := parsed.entries("invariant"):
            since = next((entry.since for entry in entries if entry.since is not None), None)
            yield self.ranged(entries, since, "your invariant")

    def system(self, *, is_start_given: bool) -> System:
        parsed, notation = self.parsed, self.parsed.notation
        assumptions = [entry.condition for entry in parsed.assume if not self.varies(entry)]
        since = self.since(parsed.claims)
        claim = self.ranged(parsed.claims, since, "the claim") if parsed.claims else None
        if claim and since is None and not is_start_given and claim.first == 0 and undefined_start(claim, self.t):
            claim = claim._replace(first=sp.S.One)
        if parsed.horizon and since is not None and not any(map(self.varies, parsed.claims)):
            assumptions.append(at_most(since, parsed.horizon))
        return System(
            sequences=tuple(notation.sequences),
            t=self.t,
            earliest=self.earliest,
            assumptions=tuple(assumptions),
            steps=tuple(self.steps()),
            standing=tuple(self.standing()),
            claim=claim,
            horizon=parsed.horizon,
            integers=parsed.integers,
            existence=Existence(symbol(notation.constant), notation.eventually) if notation.constant else None,
            definitions={name: parsed.scope.formulas[name].expression for name in notation.definitions},
            hints=tuple(self.hints()),
        )


def _systems(file: RecursionFile, notation: Notation) -> tuple[System, System | None]:
    """Return the system, and its rival. A step from t − 1 to t may hold from `start`, or from the index after it."""
    parsed = _Parsed(file, notation, 1 if file.start is None else file.start)
    start = _inferred_start(parsed) if file.start is None else file.start
    if file.start is None and start != 1:
        parsed = _Parsed(file, notation, start)
    sooner = start - parsed.reach_back
    named = min(parsed.named_indices(), default=start)
    if named < sooner and (file.start is not None or named < 0) and all(entry.since is None for entry in parsed.steps):
        raise InputError(f"a term at index {named} is used, which is before the first; lower start")

    def beginning_at(earliest: int) -> System:
        return _Layout(parsed, start, earliest).system(is_start_given=file.start is not None)

    if named < start:
        return beginning_at(min(sooner, named)), None
    rival = beginning_at(sooner) if 0 <= sooner < start else None
    is_possible = rival and not any(undefined_start(part, parsed.t) for part in rival.statements)
    return beginning_at(start), rival if is_possible else None


def read_recursion(source: Source) -> Reading:
    """Read a recursion from a TOML file, or from a mapping laid out like one."""
    file = RecursionFile.parse(source if isinstance(source, Mapping) else read_toml(Path(source)))
    notation = read_notation(file)
    refuse_clashes(file, notation)
    try:
        system, rival = _systems(file, notation)
    except Undefined as error:
        raise InputError(str(error)) from None
    if len(system.parameters) + len(system.first_terms) > MAX_PARAMETERS:
        raise InputError(f"there are more than {MAX_PARAMETERS} parameters")
    refuse_misspellings(file, notation, system)
    refuse_undefined_start(system)
    return Reading(system, tuple(notes_on_pi(system)), tuple(doubts(notation, system)), rival)
