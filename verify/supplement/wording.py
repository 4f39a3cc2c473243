"""A statement in the paper's notation, as text and as LaTeX."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import sympy as sp

from ..algebra.formulas import symbols_of
from ..algebra.scope import Formula, Relation
from ..algebra.typesetting import Typesetter
from ..convergence.reading import T
from ..recursion.terms import Term, terms_in
from .catalogue import Kind
from .notation import NAMES
from .statements import File, Statement

KINDS: dict[Kind, str] = {
    "added": "hypotheses that we add",
    "printed": "the supplement's hypotheses",
    "premise": "premises",
    "sign": "signs and ranges",
    "constant": "definitions of constants",
    "update": "the update and the draws",
    "definition": "definitions",
    "textbook": "textbook results",
    "lemma": "our lemmas, whose proofs are written and not machine-checked",
}


def _term(term: Term) -> str:
    index = str(term.index).replace(" ", "")
    return f"{term.sequence}_{index}" if len(index) == 1 else f"{term.sequence}_{{{index}}}"


def _among_numbers(file: File, name: sp.Symbol) -> str:
    """A quantity is shown as its sequence's term, and a name that is no constant as it is spelled."""
    for sequence, quantities in file.paper.sequences.items():
        if name in quantities:
            return _term(Term(sequence, T + quantities.index(name)))
    return NAMES[name.name].text if name.name in NAMES and not NAMES[name.name].in_move else name.name


def _name(file: File, name: sp.Symbol) -> str:
    if not isinstance(name, Term):
        return _among_numbers(file, name) if file.entry.given == "numbers" else NAMES[name.name].text
    if file.paper.setting.random or (file.entry.given == "numbers" and name.index == 1):
        return _term(name)
    now, following = file.sequence_of(name)  # with nothing random, a term is the quantity itself
    return f"({_name(file, now)} at t = 1)" if name.index == 1 else _name(file, now if name.index == T else following)


def typeset(file: File, item: Formula | Relation, *, as_latex: bool = False) -> str:
    return Typesetter(partial(_name, file), as_latex)(item)


class Typeset(NamedTuple):
    text: str
    latex: str


def in_both(file: File, relations: Sequence[Relation]) -> Typeset:
    """The smaller side is always on the left, as it is in a witness. Relations that share a side form a chain."""
    forms = []
    for as_latex, comma in ((False, ", "), (True, r",\quad ")):
        written = typeset(file, relations[0], as_latex=as_latex)
        for earlier, relation in itertools.pairwise(relations):
            whole, shared = (typeset(file, one, as_latex=as_latex) for one in (relation, relation.left))
            written += whole.removeprefix(shared) if relation.left is earlier.right else comma + whole
        forms.append(written)
    return Typeset(*forms)


def claim(statement: Statement) -> Typeset:
    return in_both(statement.file, statement.relations)


def premises(statement: Statement) -> list[Relation]:
    """Return what is shown with a statement. One about numbers alone shows all that it assumes of its names."""
    if statement.has_worlds:
        granted = [statement.file.statements[id] for id in statement.granted]
        own = [one for one in statement.given if one.kind != "update"]
        return [relation for one in (*granted, *own) for relation in one.relations]
    stated = [one for one in statement.ancestry if one.kind != "sign"]
    definitions = statement.file.paper.setting.definitions
    names = symbols_of(condition.at(definitions) for one in stated for condition in one.conditions)
    parts = (part for one in statement.assumptions for part in one.relations)
    return [part for part in parts if part.condition.at(definitions).symbols <= names]


def means(statement: Statement) -> Iterator[Relation]:
    """Say what each sequence in it is the mean of."""
    paper = statement.file.paper
    for name in dict.fromkeys(term.sequence for term in terms_in(statement.symbols) if paper.setting.random):
        now = paper.quantities[str(name)]
        yield Relation(Formula(Term(name, T)), "=", now if now.operation == "E" else now.written_as("E", now))


def clauses(statement: Statement) -> dict[str, Typeset]:
    """Return its own conditions and the meanings of its sequences, under the words that introduce them."""
    found = {"if": premises(statement), "where": list(means(statement))}
    return {word: in_both(statement.file, relations) for word, relations in found.items() if relations}


def full_text(statement: Statement) -> str:
    return ", ".join([claim(statement).text, *(f"{word} {one.text}" for word, one in clauses(statement).items())])


def by_kind(assumptions: Iterable[Statement]) -> dict[Kind, list[Statement]]:
    """Group assumptions, each group in the order of its file."""
    ordered = sorted(assumptions, key=lambda one: (one.file.name, one.file.place(one.id)))
    groups = {kind: [one for one in ordered if one.kind == kind] for kind in KINDS}
    return {kind: group for kind, group in groups.items() if group}


def names_of(statements: Iterable[Statement]) -> dict[sp.Symbol, File]:
    """Return the names in some statements, with those in their definitions and their sequences' quantities."""
    found: dict[sp.Symbol, File] = {}
    pending = [(name, one.file) for one in statements if one.has_worlds for name in sorted(one.symbols, key=str)]
    for name, file in pending:  # it grows as definitions name others
        if name not in found:
            inner = (
                file.paper.quantities[str(name.sequence)] if isinstance(name, Term) else file.paper.defined.get(name)
            )
            found[name] = file
            pending += [(other, file) for other in sorted(inner.expression.free_symbols if inner else (), key=str)]
    return {name: file for name, file in found.items() if not isinstance(name, Term)}


def legend_of(*statements: Statement) -> dict[str, str]:
    """Say what each name in some statements is: first those that the worlds bind, and then those that files define."""
    found, order = names_of(statements), list(NAMES)
    legend = {}
    for name in sorted(found, key=lambda name: (name in found[name].paper.defined, order.index(name.name))):
        file, (shown, meaning, *_) = found[name], NAMES[name.name]
        if name in file.paper.defined:
            meaning = typeset(file, file.paper.defined[name])
        elif name in file.constants and meaning:
            meaning += f", {typeset(file, file.statements[f'{name}-is'].relations[0].right)}"
        legend[shown] = meaning
    return {name: meaning for name, meaning in legend.items() if meaning}
