"""Reading a proof file, or saying in one line where it is wrong."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import sympy as sp

from triply.common.errors import InputError, located
from triply.common.files import read_toml

from ..algebra.definitions import define
from ..algebra.formulas import Condition, at_most, symbol
from ..algebra.from_latex import from_latex, is_latex, with_backslashes
from ..algebra.parser import parse_conditions, parse_formula, parse_relations
from ..algebra.scope import Formula, Scope
from ..algebra.spelling import Usage, refuse_misreadings
from ..algebra.tokens import is_call, names_in, plain_name, require_short, shared_ranges, tokens
from ..algebra.vectors import Dot, Gradient, Mean, Norm, Value, point
from ..recursion.reading.file import Source
from .citations import check_steps, read_theorems, shared
from .file import INVARIANT, MAX_POINTS, THEOREM, ProofFile, SequenceEntry, StepEntry
from .model import Function, Invariant, Line, Paper, Sequence, Setting, points_of

T = symbol("t")
Key = TypeVar("Key")
_ARGUMENTS = {"dot": (Dot, 2), "norm": (Norm, 1), "grad": (Gradient, 2), "E": (Mean, 1)}


@dataclass(frozen=True)
class _Calls:
    """The functions of a proof file. Unless they are left `as_written`, equal points get one form."""

    vectors: Collection[sp.Symbol]
    functions: Collection[str]
    as_written: bool

    def __contains__(self, name: str) -> bool:
        return name in _ARGUMENTS or name in self.functions

    def apply(self, name: str, parts: list[Formula]) -> Formula | str:
        operation, count = _ARGUMENTS.get(name, (Value, 1))
        if len(parts) != count:
            return f"{name} takes {'one argument' if count == 1 else 'two arguments'}"
        if operation is Mean:
            return parts[0]._replace(expression=Mean(parts[0].expression) if parts[0].expression != 0 else sp.S.Zero)
        function = parts[0].expression if operation is Gradient else symbol(name)
        if operation is Gradient and str(function) not in self.functions:
            return f"{function} is not among the [functions]"
        arguments = parts[operation is Gradient :]
        if not all(part.is_vector or part.expression == 0 for part in arguments):
            return f"{name} takes a vector, and this is a number; is a name missing from vectors?"
        written = [part.expression for part in arguments]
        value = (
            operation(*written)
            if operation in (Dot, Norm)
            else operation(function, *(written if self.as_written else [point(written[0], self.vectors)]))
        )
        return Formula(value, is_vector=operation is Gradient)


def _plain(source: str, known: Collection[str] = ()) -> str:
    """Return a text with no LaTeX. A subscript is part of a name, so `x_{t+1}` becomes `x_tp1`."""
    require_short(source)
    text = with_backslashes(source)
    text = from_latex(text, [*known, *_ARGUMENTS]) if is_latex(text) else text
    signs = str.maketrans({"+": "p", "-": "m", "−": "m", " ": None, "*": "star"})
    text = re.sub(r"_\{([\w\s+*−-]+)\}", lambda found: "_" + found[1].translate(signs), text)
    return text.replace("^*", "_star").replace("||", "‖").replace("𝔼", "E")


def _name(where: str, spelling: str) -> str:
    with located(where):
        plain = _plain(spelling, [spelling])
        if names_in(plain) != [plain.strip()]:
            raise InputError(f"'{spelling}' is not a name")
    return plain_name(plain)


class _Reader:
    def __init__(self, file: ProofFile) -> None:
        self.file = file
        self.vectors = [_name("vectors", name) for name in file.vectors]
        self.random = [_name("random", name) for name in file.random]
        self.functions = {_name("functions", name): entry for name, entry in file.functions.items()}
        defined = [_name("define", name) for name in file.define]
        self._refuse_clashes(defined)
        plain = (text for _, text in self._sources() if not is_latex(text))
        self.known = {*self.vectors, *self.random, *self.functions, *defined, *re.findall(r"\w+", " ".join(plain))}
        self.texts = {}
        for where, text in self._sources():
            with located(where):
                self.texts[text] = _plain(text, self.known)
        self._refuse_misused_functions(defined)
        self.scope = define(
            dict(zip(defined, map(self.texts.__getitem__, file.define.values()), strict=True)), self._scope()
        )
        formulas = {name: self.scope.formulas[name] for name in defined}
        opaque = {name: Formula(symbol(name), is_vector=formula.is_vector) for name, formula in formulas.items()}
        self.as_written = self._scope(opaque)
        self.definitions = {symbol(name): formula.expression for name, formula in formulas.items()}

    def _sources(self) -> Iterator[tuple[str, str]]:
        """Yield each formula of the file, with its place."""
        file = self.file
        yield from ((f"assume.{key}", text) for key, text in file.assume.items())
        yield from [("example", file.example)] if file.example else []
        yield from ((f"define.{key}", text) for key, text in file.define.items())
        yield from ((f"step {step.id}", step.claim) for step in file.steps)
        yield from ((f"step {step.id}, {key}", text) for step in file.steps for key, text in step.assume.items())
        for name, entry in file.functions.items():
            yield from ((f"functions.{name}", text) for text in (entry.convex, entry.smooth) if text is not None)
        for name, sequence in file.sequences.items():
            yield from ((f"sequences.{name}", text) for text in (sequence.now, sequence.next) if text is not None)

    def _refuse_clashes(self, defined: list[str]) -> None:
        roles = [*self.vectors, *self.functions, *defined, *(["t"] if self.file.all_theorems else [])]
        for name in roles:
            if roles.count(name) > 1 or (name in self.functions and name in _ARGUMENTS):
                raise InputError(f"{name} has two roles; a vector, a function and a definition need different names")
        for name in self.random:
            if name in roles and name not in self.vectors:
                raise InputError(
                    f"random: {name} is not a vector or a number of its own; list the names that are drawn"
                )

    def _refuse_misused_functions(self, defined: list[str]) -> None:
        """Refuse `h(x)` unless h is a function or is used as a number too, and refuse a function with no argument."""
        rows = {where: tokens(self.texts[text]) for where, text in self._sources()}
        pairs = (pair for row in rows.values() for pair in itertools.pairwise(row))
        numbers = {plain_name(one.text) for one, after in pairs if after.text != "("}
        allowed = {*numbers, *self.functions, *_ARGUMENTS, *defined, "and"}
        for where, row in rows.items():
            for place, (one, after) in enumerate(itertools.pairwise(row)):
                name = plain_name(one.text)
                if one.kind == "name" and after.text == "(" and not is_call(one, after) and name not in allowed:
                    raise InputError(f"{where}: {name} is not among the [functions]; for a product, write {name}*(...)")
                is_differentiated = place > 1 and row[place - 2].text == "grad"
                if name in self.functions and after.text not in ("(", "[") and not is_differentiated:
                    raise InputError(f"{where}: {name} is a function, and needs a point, as in {name}(x)")

    def _scope(self, opaque: Mapping[str, Formula] | None = None) -> Scope:
        named = {name: Formula(symbol(name), is_vector=True) for name in self.vectors} | dict(opaque or {})
        vectors = {formula.expression for formula in named.values() if formula.is_vector}
        assumed = {plain_name(name) for text in self.file.assume.values() for name in names_in(self.texts[text])}
        numbers = {} if "pi" in assumed else {"pi": Formula(sp.pi)}
        calls = _Calls(vectors, self.functions, as_written=opaque is not None)
        return Scope(numbers | named, wholes=self.wholes, side_by_side=True, calls=calls)

    @property
    def wholes(self) -> dict[sp.Symbol, int | None]:
        if not self.file.all_theorems:
            return {}
        start, horizon = shared(self.file, "start"), shared(self.file, "horizon")
        ends = {symbol(_name("theorem.horizon", horizon)): 1} if horizon else {}
        return {T: 1 if start is None else start, **ends}

    def line(self, where: str, id: str, source: str) -> Line:
        with located(where):
            text = self.texts[source]
            conditions, written = tuple(parse_conditions(text, self.scope)), parse_relations(text, self.as_written)
            for first, last in shared_ranges(text):
                raise InputError(f"'{first}, {last}' may share a range, or be in two relations; join two with 'and'")
        return Line(id, conditions, tuple(one.condition for one in written), written=tuple(written))

    def number(self, where: str, source: str) -> Formula:
        with located(where):
            formula = parse_formula(self.texts[source], self.scope)
            if formula.is_vector:
                raise InputError("it should be a number, and this is a vector")
        return formula

    def setting(self) -> Setting:
        vectors, random = frozenset(map(symbol, self.vectors)), frozenset(map(symbol, self.random))
        functions = {}
        background = [at_most(least, name) for name, least in self.wholes.items()]
        for name, entry in self.functions.items():
            given = [text and self.number(f"functions.{name}", text) for text in (entry.convex, entry.smooth)]
            convex, smooth = (formula.expression if formula else None for formula in given)
            domain = tuple(need for formula in given if formula for need in formula.domain)
            if any(formula and formula.expression.free_symbols & (vectors | random) for formula in given):
                raise InputError(f"functions.{name}: convex and smooth should be constants")
            functions[symbol(name)] = Function(convex, smooth)
            lows = [] if smooth is None else [sp.S.Zero, *([] if convex is None else [convex])]
            background += [replace(at_most(low, smooth), domain=domain) for low in lows]
        return Setting(vectors, random, functions, tuple(dict.fromkeys(background)), self.wholes, self.definitions)

    def written(self, names: Iterable[Key], sources: Iterable[str]) -> dict[Key, Formula]:
        pairs = zip(names, sources, strict=False)
        return {name: parse_formula(self.texts[source], self.as_written) for name, source in pairs}

    def step(self, entry: StepEntry) -> Line:
        where = f"step {entry.id}"
        line = self.line(where, entry.id, entry.claim)
        if any(condition.relation == "!=" for condition in line.conditions):
            raise InputError(f"{where}: it should be an inequality or an equation")
        given = tuple(self.line(f"{where}, {key}", key, text) for key, text in entry.assume.items())
        return line._replace(by=entry.by, given=given, note=entry.note)

    def _invariant(self, source: str, sequences: Mapping[str, Sequence], shift: int) -> tuple[Condition, ...]:
        """Read a relation among terms at t as one among the quantities themselves, at this step or the next."""

        def term(name: str, index: Formula) -> Formula | str:
            if name not in sequences or sequences[name].next is None or index.expression != T + shift:
                return f"an invariant may use the terms at {T} of the sequences that have a next"
            return Formula(sequences[name][shift])

        constants = {name: formula for name, formula in self.scope.formulas.items() if not formula.is_vector}
        later = {name: _shifted(formula, shift) for name, formula in (constants | {T.name: Formula(T)}).items()}
        conditions = parse_conditions(_plain(source, self.known), Scope(later, term, self.wholes, side_by_side=True))
        return tuple(conditions)

    def _sequence(self, name: str, given: SequenceEntry, setting: Setting) -> Sequence:
        where = f"sequences.{name}"
        now = self.number(where, given.now).expression
        if given.next is not None and setting.is_random(now):
            raise InputError(f"{where}: with a next, now should be known before the step; put it under E")
        return Sequence(now, None if given.next is None else self.number(where, given.next).expression)

    def sequences(self, setting: Setting) -> dict[str, Sequence]:
        if self.file.all_theorems and not self.file.sequences:
            raise InputError(f"{THEOREM}: it needs [sequences]")
        given = self.file.sequences.items() if self.file.all_theorems else ()
        return {_name("sequences", name): self._sequence(name, one, setting) for name, one in given}

    def invariant(self, sequences: Mapping[str, Sequence]) -> Invariant | None:
        sources = [entry.invariant for entry in self.file.all_theorems if entry.invariant is not None]
        if not sources:
            return None
        if len(sources) > 1:
            raise InputError("theorems: only one may have an invariant; the others can use it too")
        if INVARIANT in self.file.assume:
            raise InputError(f"assume.{INVARIANT}: its name is taken by the theorem's invariant")
        with located("theorem.invariant"):
            now, following = (self._invariant(sources[0], sequences, shift) for shift in (0, 1))
        return Invariant(Line(INVARIANT, now, now), Line("the invariant at t + 1", following, following))

    def refuse_misspellings(self, lines: Iterable[Line]) -> None:
        sides = {side.name for line in lines for one in line.shown for side in (one.left, one.right) if side.is_Symbol}
        own = {*self.vectors, *self.random, *self.functions, *_ARGUMENTS, *map(str, self.definitions)}
        refuse_misreadings(Usage(tuple(self.texts.values()), (), T.name, own, sides))


def _shifted(formula: Formula, shift: int) -> Formula:
    domain = tuple(need.at({T: T + shift}) for need in formula.domain)
    return formula._replace(expression=formula.expression.xreplace({T: T + shift}), domain=domain)


def read_proof(source: Source) -> Paper:
    """Read a proof from a TOML file, or from a mapping laid out like one."""
    file = ProofFile.parse(source if isinstance(source, Mapping) else read_toml(Path(source)))
    reader = _Reader(file)
    setting = reader.setting()
    assumptions = [reader.line(f"assume.{key}", key, text) for key, text in file.assume.items()]
    sequences = reader.sequences(setting)
    invariant = reader.invariant(sequences)
    assumptions += [invariant.assumed] if invariant else []
    assumed = [line.id for line in assumptions]
    check_steps(file, assumed, reader.functions)
    steps = tuple(map(reader.step, file.steps))
    theorems = read_theorems(file, assumed, sequences)
    reader.refuse_misspellings(assumptions)
    conditions = [one for line in (*assumptions, *steps) for part in (line, *line.given) for one in part.conditions]
    for name in setting.functions:
        if len(points_of(name, conditions)) > MAX_POINTS:
            raise InputError(f"functions.{name}: it is used at more than {MAX_POINTS} points")
    example = reader.line("example", "example", file.example).conditions if file.example else ()
    defined = reader.written(reader.definitions, file.define.values())
    quantities = reader.written(sequences, (entry.now for entry in file.sequences.values()))
    return Paper(
        file.title, setting, tuple(assumptions), steps, sequences, theorems, invariant, defined, quantities, example
    )
