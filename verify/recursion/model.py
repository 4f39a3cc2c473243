"""A recursion file, parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import sympy as sp
from pydantic import BeforeValidator, Field

from triply.simulations import InputError, Table, read_toml

from ..formulas import Condition, at_most, symbol, text
from ..parser import Definitions, located, plain_name

MAX_PARAMETERS = 30

Source = str | Path | Mapping[str, Any]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class RecursionFile(Table):
    sequence: str = "e"
    index: str = "t"
    start: int = Field(1, ge=0, le=10**9)
    assume: Texts = Field((), max_length=50)
    step: str
    claim: str | None = None
    claim_from: int | None = Field(None, ge=0, le=10**9)
    define: dict[str, Text] = Field(default_factory=dict)


@dataclass(frozen=True)
class Recursion:
    """Every infinite non-negative sequence that meets `step` from `start`, for parameters that meet the assumptions.

    `step` is e[t+1] ≤ f(t, e[t]), and `claim` is e[t] ≤ B(t).
    """

    name: str
    t: sp.Symbol
    start: int
    assumptions: tuple[Condition, ...]
    step: Condition
    claim: Condition | None
    claim_from: int
    abbreviations: Mapping[sp.Expr, sp.Symbol] = field(default_factory=dict, compare=False)

    def term(self, index: Any) -> sp.Symbol:
        return _term(self.name, index)

    @property
    def now(self) -> sp.Symbol:
        return self.term(self.t)

    @property
    def next(self) -> sp.Symbol:
        return self.term(self.t + 1)

    @property
    def parameters(self) -> list[sp.Symbol]:
        """All that a witness must choose besides the later terms. The first term is among them."""
        parts = [*self.assumptions, self.step, *([self.claim] if self.claim else [])]
        names = {self.term(self.start)}.union(*(part.symbols for part in parts))
        return sorted(names - {self.t, self.now, self.next}, key=str)

    @property
    def given(self) -> tuple[Condition, ...]:
        return (*self.assumptions, at_most(0, self.term(self.start)))

    def f(self, t: Any, value: Any) -> sp.Expr:
        return self.step.at({self.t: t, self.now: value}).right

    def at(self, condition: Condition, k: Any) -> Condition:
        """Return the step or the claim at index k."""
        return condition.at({self.t: k, self.now: self.term(k), self.next: self.term(k + 1)})

    def link(self, k: int) -> tuple[Condition, Condition]:
        """Return what is known of the term after index k."""
        return self.at(self.step, k), at_most(0, self.term(k + 1))

    def chain(self, last: int) -> tuple[Condition, ...]:
        """Return all that is known of the terms up to index `last`."""
        return self.given + tuple(condition for k in range(self.start, last) for condition in self.link(k))

    def short(self, condition: Condition) -> Condition:
        """Return a condition for display, with the file's defined names put back."""
        return Condition(
            condition.left.xreplace(self.abbreviations),
            condition.relation,
            condition.right.xreplace(self.abbreviations),
        )


def _term(name: str, index: Any) -> sp.Symbol:
    return symbol(f"{name}[{text(sp.sympify(index, strict=True)).replace(' ', '')}]")


def _upper_bound(conditions: list[Condition], term: sp.Symbol, without: sp.Symbol | None = None) -> Condition:
    if len(conditions) == 1 and conditions[0].relation == "<=":
        (condition,) = conditions
        rest = condition.right - condition.left + term
        if not rest.has(term) and without not in condition.symbols:
            return Condition(term, "<=", rest, condition.domain)
    raise InputError(f"it should have the form {term} <= ...")


def load_recursion(source: Source) -> Recursion:
    """Read a recursion from a TOML file, or from a mapping laid out like one."""
    file = RecursionFile.parse(source if isinstance(source, Mapping) else read_toml(Path(source)))
    name, index = plain_name(file.sequence), plain_name(file.index)
    if not (name.isidentifier() and index.isidentifier()) or name == index:
        raise InputError("sequence and index should be two different names")
    t = symbol(index)
    now, following, first = (_term(name, k) for k in (t, t + 1, file.start))

    def term(used: str, k: sp.Expr) -> sp.Symbol | str:
        known = used == name and k in (t, t + 1, file.start)
        return _term(name, k) if known else f"only {now}, {following} and {first} may appear"

    for key in file.define:
        if key in RecursionFile.model_fields:
            raise InputError(f"{key} stands below [define], where TOML makes it a definition; move it above")
        if plain_name(key) in (name, index):
            raise InputError(f"define: {key} is the sequence or its index")
    definitions = Definitions(file.define, term)
    assumptions = []
    for number, line in enumerate(file.assume, 1):
        with located(f"assume[{number}]"):
            assumptions += definitions.conditions(line)
            if any(condition.symbols & {t, now, following} for condition in assumptions):
                raise InputError(f"it may mention the parameters and {first}, but nothing that depends on {t}")
    with located("step"):
        step = _upper_bound(definitions.conditions(file.step), following)
    with located("claim"):
        claim = None if file.claim is None else _upper_bound(definitions.conditions(file.claim), now, following)
    claim_from = file.start if file.claim_from is None else file.claim_from
    if claim_from < file.start:
        raise InputError(f"claim_from = {claim_from} is before start = {file.start}")
    names = {f.expression: symbol(key) for key, f in definitions.formulas.items() if not f.expression.is_Atom}
    constant_names = {expression: key for expression, key in names.items() if not expression.has(t, now, following)}
    recursion = Recursion(name, t, file.start, tuple(assumptions), step, claim, claim_from, constant_names)

    if symbol(name) in recursion.parameters or symbol(f"{name}_{index}") in recursion.parameters:
        raise InputError(f"write the sequence's terms with brackets, as in {now}")
    if len(recursion.parameters) > MAX_PARAMETERS:
        raise InputError(f"there are more than {MAX_PARAMETERS} parameters")
    for key, condition, k in (("step", step, file.start), ("claim", claim, claim_from)):
        for need in condition.domain if condition else ():
            if need.symbols == {t} and not need.holds({t: k}):
                raise InputError(f"{key}: it is undefined at {t} = {k}, since it needs {need}")
    return recursion
