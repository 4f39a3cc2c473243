"""A derivation file, parsed: one step, and the bounds that bring it to a form whose rate is known."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import sympy as sp
from pydantic import Field

from triply.common.errors import InputError, located
from triply.common.files import Section, read_toml
from triply.common.symbols import SYMBOLS

from ..algebra.definitions import define
from ..algebra.formulas import Condition, at_most, less, substituted, symbol
from ..algebra.parser import parse_conditions, parse_formula
from ..algebra.scope import Formula, Scope
from ..algebra.spelling import Usage, refuse_misreadings
from ..algebra.tokens import names_in, plain_name, shared_ranges

T, NOW, NEXT = symbol("t"), symbol("e[t]"), symbol("e[t+1]")
MAY_BE_ZERO = ("L", "norm", "offset")
MAX_TERMS = 3000


class ProofFile(Section):
    title: str = "Adapted"
    assume: tuple[str, ...] = Field((), max_length=50)
    step: str
    substitute: tuple[str, ...] = Field((), max_length=50)
    valid_from: int = Field(1, ge=1, le=10**6)
    first: str | None = None
    first_at: int = Field(1, ge=1, le=10**6)
    error: str = "1"

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls.parse(read_toml(Path(path)))


@dataclass(frozen=True)
class Replacement:
    """A quantity, which is not negative and may vary with t, and the bound that takes its place."""

    number: int  # its place in the file's list
    name: sp.Symbol
    fact: Condition

    @property
    def is_lower(self) -> bool:
        return bool(self.fact.right == self.name)

    @property
    def value(self) -> sp.Expr:
        return self.fact.left if self.is_lower else self.fact.right


@dataclass(frozen=True)
class Premises:
    """All that a file asks to have taken on trust, with its definitions written out.

    e[t+1] ≤ step for t ≥ valid_from, (first_at + shift)·e[first_at] ≤ first, and e_t ≤ error·e[t].
    """

    file: ProofFile
    step: Formula
    first: Formula
    error: Formula
    replacements: tuple[Replacement, ...]
    assumptions: tuple[Condition, ...]
    meanings: Mapping[str, sp.Expr]  # of every name in the file

    @property
    def quantities(self) -> set[sp.Symbol]:
        return {replacement.name for replacement in self.replacements}

    @cached_property
    def stages(self) -> list[tuple[sp.Expr, ...]]:
        """The step, `first` and `error` at the outset, and after each replacement."""
        stages = [(self.step.expression, self.first.expression, self.error.expression)]
        for replacement in self.replacements:
            with located(f"substitute[{replacement.number}]"):
                if not any(part.has(replacement.name) for part in stages[-1]):
                    raise InputError(f"{replacement.name} does not appear in the step")
                stages.append(tuple(_replaced(part, replacement) for part in stages[-1]))
        return stages

    @property
    def needs(self) -> tuple[Condition, ...]:
        """What makes the file's formulas defined."""
        relations = (*self.assumptions, *(replacement.fact for replacement in self.replacements))
        domains = [part.domain for part in relations] + [part.domain for part in (self.step, self.first, self.error)]
        return tuple(dict.fromkeys(need for domain in domains for need in domain))

    def is_constant(self, condition: Condition) -> bool:
        return condition.symbols.isdisjoint({T, NOW, *self.quantities})

    def signs(self, names: Iterable[sp.Symbol]) -> tuple[Condition, ...]:
        """Return what every file assumes of these names."""
        return tuple(self._sign(name) for name in sorted(set(names), key=str))

    def _sign(self, name: sp.Symbol) -> Condition:
        if name == T:
            return at_most(self.file.valid_from, T)
        if name == NOW or name in self.quantities or name.name in MAY_BE_ZERO:
            return at_most(0, name)
        return less(1 if name.name == "p" else 0, name)


def _replaced(expression: sp.Expr, replacement: Replacement) -> sp.Expr:
    try:
        result = substituted(expression, {replacement.name: replacement.value})
    except ArithmeticError as error:
        raise InputError(str(error)) from None
    if sum(1 for _ in islice(sp.preorder_traversal(result), MAX_TERMS)) == MAX_TERMS:
        raise InputError(f"the step grows past the limit of {MAX_TERMS} terms")
    return result


def _terms_multiplied_out(expression: sp.Expr) -> int:
    """Count them without multiplying, and refuse any part that has too many."""
    counts = [_terms_multiplied_out(part) for part in expression.args]
    count = 1
    if expression.is_Add:
        count = sum(counts)
    elif expression.is_Mul:
        count = math.prod(counts)
    elif expression.is_Pow and expression.exp.is_Rational:
        degree = int(abs(expression.exp))
        count = math.comb(counts[0] + degree - 1, degree)
    if count > MAX_TERMS:
        raise InputError(f"multiplied out, the file passes the limit of {MAX_TERMS} terms")
    return count


def _term(name: str, index: Formula) -> Formula | str:
    places = {T: NOW, T + 1: NEXT}
    term = places.get(index.expression) if name == "e" else None
    return Formula(term) if term else "only e[t] and e[t+1] may appear"


def _one(source: str, scope: Scope) -> Condition:
    conditions = parse_conditions(source, scope)
    if len(conditions) != 1 or conditions[0].relation == "!=":
        raise InputError("write one relation, with <=, >= or =")
    return conditions[0]


def _replaced_name(source: str, rule: Condition) -> sp.Symbol:
    """Return the name on the left of a substitution."""
    spelling = next(iter(names_in(source)), "")
    name = symbol(plain_name(spelling))
    if name not in (rule.left, rule.right) or name == T or not source.lstrip(" (").startswith(spelling):
        raise InputError("the left side should be the name that is replaced")
    if NEXT in rule.symbols or (rule.left.has(name) and rule.right.has(name)):
        raise InputError(f"the right side may not mention {name} or e[t+1]")
    return name


def _sort_substitutions(file: ProofFile, scope: Scope) -> tuple[dict[str, str], dict[int, sp.Symbol]]:
    """Return the text of each definition, and the name that each other substitution bounds."""
    definitions: dict[str, str] = {}
    bounded = {}
    for number, source in enumerate(file.substitute, 1):
        with located(f"substitute[{number}]"):
            rule = _one(source, scope)
            name = _replaced_name(source, rule)
            if rule.relation != "=":
                bounded[number] = name
            elif definitions.setdefault(name.name, source.rpartition("=")[2]) != source.rpartition("=")[2]:
                raise InputError(f"{name} is defined twice")
    if both := [name for name in bounded.values() if name.name in definitions]:
        raise InputError(f"substitute: {both[0]} is both defined and bounded; keep one of the two")
    return definitions, bounded


def _assumptions(file: ProofFile, scope: Scope, varying: set[sp.Symbol]) -> tuple[Condition, ...]:
    assumptions = []
    for number, source in enumerate(file.assume, 1):
        with located(f"assume[{number}]"):
            assumptions += parse_conditions(source, scope)
            if any(condition.symbols & varying for condition in assumptions):
                raise InputError("it may mention only constants")
            for first, second in shared_ranges(source):
                raise InputError(f"'{first}, {second}' may share a range; give each name its whole range")
    return tuple(assumptions)


def _refuse_leftovers(premises: Premises) -> None:
    """Refuse what the replacements leave behind that is not a constant."""
    step, first, error = premises.stages[-1]
    for name in sorted(premises.quantities, key=str):
        if any(part.has(name) for part in (step, first, error)):
            raise InputError(f"substitute: a later line brings {name} back; move its bound below that line")
    for key, part in (("first", first), ("error", error)):
        if part.has(T, NOW, NEXT):
            raise InputError(f"{key}: it should be a constant, but it depends on t")


def read_premises(file: ProofFile) -> Premises:
    """Parse a derivation file."""
    if file.first is None and file.first_at > 1:
        raise InputError("first_at needs first, the bound on that term")
    definitions, bounded = _sort_substitutions(file, Scope(term=_term))
    replaced = {*definitions, *(name.name for name in bounded.values())}
    scope = Scope({} if "pi" in replaced else {"pi": Formula(sp.pi)}, _term, {T: file.valid_from})
    scope = define(definitions, scope, "substitute")
    with located("step"):
        step = _one(file.step, scope)
        if step.left != NEXT or step.right.has(NEXT):
            raise InputError("it should have the form e[t+1] <= ...")
    with located("first"):
        first = parse_formula(file.first or "norm^2", scope)
    with located("error"):
        error = parse_formula(file.error, scope)
    replacements = []
    for number, name in bounded.items():
        with located(f"substitute[{number}]"):
            replacements.append(Replacement(number, name, _one(file.substitute[number - 1], scope)))
    assumptions = _assumptions(file, scope, {T, NOW, NEXT, *bounded.values()})
    texts = (*file.assume, file.step, *file.substitute, file.first or "", file.error)
    sides = {side.name for condition in assumptions for side in (condition.left, condition.right) if side.is_Symbol}
    refuse_misreadings(Usage(texts, ["e"], "t", replaced, {*SYMBOLS, *sides}))
    names = {plain_name(name) for source in texts for name in names_in(source)}
    meanings = {name: scope.formulas.get(name, Formula(symbol(name))).expression for name in names}
    premises = Premises(
        file, Formula(step.right, step.domain), first, error, tuple(replacements), assumptions, meanings
    )
    for part in premises.stages[-1]:
        _terms_multiplied_out(part)
        if part.has(symbol("e")):
            raise InputError("write the sequence's terms with brackets, as in e[t]")
    _refuse_leftovers(premises)
    return premises
