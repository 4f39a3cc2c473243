"""The lines of the proof files, and what each rests on. Each one's text, LaTeX, proof and value come from here."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal

import sympy as sp

from ..algebra.formulas import Condition, symbols_of
from ..algebra.parser import parse_relations
from ..algebra.scope import Formula, Relation, Scope
from ..algebra.vectors import Mean
from ..convergence.file import INVARIANT
from ..convergence.model import Line, Paper, Sequence, Theorem
from ..convergence.reading import T, read_proof
from ..recursion.terms import Term, terms_in
from .catalogue import FILES, REASONS, FileEntry, Kind, Reason
from .printed import proof_source

Role = Literal["definition", "assumption", "invariant", "step", "theorem"]
_TERMS = Scope(term=lambda name, index: Formula(Term(name, index.expression)), wholes={T: 1}, side_by_side=True)


@dataclass(frozen=True, eq=False)
class Statement:
    """The `relations` are as they are written, with the defined names left in.

    It is claimed under the assumptions that are `given` with it, and follows from those and the lines that it `cites`.
    """

    file: "File" = field(repr=False)
    id: str
    role: Role
    relations: tuple[Relation, ...]
    cites: tuple[str, ...] = ()
    given: tuple["Statement", ...] = ()
    note: str = ""
    granted: tuple[str, ...] = ()  # lines that are taken as premises, so that their own proofs do not count

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(relation.condition for relation in self.relations)

    @cached_property
    def reason(self) -> Reason | None:
        """Why it holds, if it is an assumption."""
        if self.role != "assumption":
            return None
        is_constant = self.conditions[0].left in self.file.constants and self.id == f"{self.conditions[0].left}-is"
        return Reason(kind="constant") if is_constant else REASONS[self.id]

    @property
    def kind(self) -> Kind | None:
        return self.reason.kind if self.reason else None

    @property
    def why(self) -> str:
        return self.reason.why if self.reason else self.note

    @property
    def parents(self) -> tuple["Statement", ...]:
        if self.reason and self.reason.proved_in:
            return (statement(self.reason.proved_in),)
        return (*self.given, *(self.file.statements[id] for id in self.cites))

    @cached_property
    def ancestry(self) -> tuple["Statement", ...]:
        """All that its proof rests on, each after its own parents, and then itself. An invariant closes a circle."""
        seen: set[Statement] = set()

        def walk(one: Statement) -> Iterator[Statement]:
            if one not in seen and not (one.file is self.file and one.id in self.granted):
                seen.add(one)
                for parent in one.parents:
                    yield from walk(parent)
                yield one

        return tuple(walk(self))

    @cached_property
    def assumptions(self) -> tuple["Statement", ...]:
        """The part of its ancestry that is not proved."""
        return tuple(one for one in self.ancestry if one.reason and not one.reason.proved_in)

    @cached_property
    def hypotheses(self) -> tuple[str, ...]:
        of_files = (id for one in self.ancestry for id in one.file.entry.needs)
        of_reasons = (id for one in self.assumptions if one.reason for id in one.reason.needs)
        return tuple(dict.fromkeys((*of_files, *of_reasons)))

    @property
    def has_worlds(self) -> bool:
        return self.file.entry.given != "numbers"

    @property
    def symbols(self) -> frozenset[sp.Symbol]:
        return symbols_of(self.conditions)


class File:
    """A proof file, with its lines by their ids."""

    def __init__(self, name: str, source: Mapping[str, Any]) -> None:
        self.name, self.source = name, source
        self.entry: FileEntry = FILES[name]
        self.paper: Paper = read_proof(source)
        self._own: dict[tuple[str, tuple[Relation, ...]], Statement] = {}
        paper = self.paper
        found = [
            *itertools.starmap(self._definition, paper.defined.items()),
            *map(self._assumption, paper.assumptions),
            *map(self._step, paper.steps),
            *map(self._theorem, paper.theorems),
        ]
        self.statements = {one.id: one for one in found}
        if len(self.statements) < len(found):
            raise ValueError(f"{name}: a line has the name of a definition")

    def _definition(self, name: sp.Symbol, value: Formula) -> Statement:
        return Statement(self, name.name, "definition", (Relation(Formula(name), "=", value),))

    def _assumption(self, line: Line) -> Statement:
        if line.id != INVARIANT:
            return self._assumed(line.id, line.written)
        (declaring,) = (one.entry for one in self.paper.theorems if one.entry.invariant)
        relations = tuple(parse_relations(declaring.invariant or "", _TERMS))
        return Statement(self, line.id, "invariant", relations, cites=(declaring.id,))

    def _assumed(self, id: str, relations: tuple[Relation, ...]) -> Statement:
        return self._own.setdefault((id, relations), Statement(self, id, "assumption", relations))

    def _step(self, line: Line) -> Statement:
        given = tuple(self._assumed(one.id, one.written) for one in line.given)
        return Statement(self, line.id, "step", line.written, line.by or (), given, line.note)

    def _theorem(self, theorem: Theorem) -> Statement:
        entry = theorem.entry
        if entry.by is None:
            raise ValueError(f"{theorem.id} should say, with by, what it uses")
        claim = tuple(one for text in entry.claim for one in parse_relations(text, _TERMS))
        given = tuple(self._assumed(id, tuple(parse_relations(text, _TERMS))) for id, text in theorem.assumed.items())
        cites = tuple(dict.fromkeys((*entry.cites, *entry.by)))
        return Statement(self, theorem.id, "theorem", claim, cites, given, entry.note)

    @cached_property
    def constants(self) -> dict[sp.Symbol, sp.Expr]:
        """The constants that an assumption NAME-is defines."""
        firsts = {line.id: line.shown[0] for line in self.paper.assumptions if line.id not in REASONS}
        return {one.left: one.right for id, one in firsts.items() if id == f"{one.left}-is"}

    def place(self, id: str) -> int:
        """Return where a line stands. The assumptions of single steps and theorems come last."""
        return list(self.statements).index(id) if id in self.statements else len(self.statements)

    def sequence_of(self, term: Term) -> Sequence:
        return self.paper.sequences[str(term.sequence)]

    def in_means(self, condition: Condition) -> Condition:
        """Write each term at t as the mean of its sequence's quantity."""
        now = {term: self.sequence_of(term).now for term in terms_in(condition.symbols) if term.index == T}
        meant = condition.at({term: Mean(value) for term, value in now.items()})
        return replace(meant, domain=())


@cache
def file(name: str) -> File:
    return File(name, proof_source(name))


@cache
def statement(address: str, granted: tuple[str, ...] = ()) -> Statement:
    """Return the line at an address such as `rate/eq45`."""
    name, id = address.split("/")
    found = file(name).statements[id]
    return replace(found, granted=granted) if granted else found
