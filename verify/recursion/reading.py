"""Reading a recursion file as its writer meant it, or refusing it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import sympy as sp
from pydantic import BeforeValidator, Field

from triply.common.errors import InputError
from triply.common.files import Section, read_toml

from ..algebra.formulas import Condition, symbol
from ..algebra.parser import Formula, Scope, define, located, names_in, parse_conditions, plain_name, shared_ranges
from ..algebra.spelling import Usage, refuse_misreadings
from .model import Recursion, term_symbol

MAX_PARAMETERS = 30

Source = str | Path | Mapping[str, Any]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class RecursionFile(Section):
    sequence: str = "e"
    index: str = "t"
    start: int = Field(1, ge=0, le=10**9)
    assume: Texts = Field((), max_length=50)
    step: str
    claim: str | None = None
    claim_from: int | None = Field(None, ge=0, le=10**9)
    define: dict[str, Text] = Field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """A parsed file, with `notes` on any choice that was made in reading it.

    Each of the `doubts` is a second reading that is easier to prove. A proof holds for both readings, but any other
    verdict could be about the wrong one, so the doubt is then raised as an error.
    """

    recursion: Recursion
    notes: tuple[str, ...]
    doubts: tuple[str, ...]


def _is_name(spelling: str) -> bool:
    return names_in(spelling) == [spelling.strip()]


def _scope(file: RecursionFile, name: str, t: sp.Symbol) -> Scope:
    now, following, first = (term_symbol(name, k) for k in (t, t + 1, file.start))

    def term(used: str, k: sp.Expr) -> sp.Symbol | str:
        known = used == name and k in (t, t + 1, file.start)
        return term_symbol(name, k) if known else f"only {now}, {following} and {first} may appear"

    for key in file.define:
        if key in RecursionFile.model_fields:
            raise InputError(f"{key} stands below [define], where TOML makes it a definition; move it above")
        if plain_name(key) in (name, t.name):
            raise InputError(f"define: {key} is the sequence or its index")
        if not _is_name(key):
            raise InputError(f"define: '{key}' is not a name; a plain one, such as eta, may still depend on {t}")
    with located("assume"):
        in_assumptions = [used for line in file.assume for used in names_in(line)]
    taken = {name, t.name, *map(plain_name, [*file.define, *in_assumptions])}
    numbers = {} if "pi" in taken else {"pi": Formula(sp.pi)}
    return define(file.define, Scope(numbers, term, {t: file.start}))


def _upper_bound(conditions: list[Condition], term: sp.Symbol, without: sp.Symbol | None = None) -> Condition:
    if len(conditions) == 1 and conditions[0].relation == "<=":
        (condition,) = conditions
        rest = condition.right - condition.left + term
        if not rest.has(term) and without not in condition.symbols:
            return Condition(term, "<=", rest, condition.domain)
    raise InputError(f"it should have the form {term} <= ...")


def _parse(file: RecursionFile) -> Recursion:
    name = plain_name(file.sequence)
    t = symbol(plain_name(file.index))
    if not (_is_name(file.sequence) and _is_name(file.index)) or name == t.name:
        raise InputError("sequence and index should be two different names")
    now, following, first = (term_symbol(name, k) for k in (t, t + 1, file.start))
    scope = _scope(file, name, t)
    assumptions = []
    for number, line in enumerate(file.assume, 1):
        with located(f"assume[{number}]"):
            assumptions += parse_conditions(line, scope)
            if any(condition.symbols & {t, now, following} for condition in assumptions):
                raise InputError(f"it may mention the parameters and {first}, but nothing that depends on {t}")
    with located("step"):
        step = _upper_bound(parse_conditions(file.step, scope), following)
    with located("claim"):
        claim = None if file.claim is None else _upper_bound(parse_conditions(file.claim, scope), now, following)
    claim_from = file.start if file.claim_from is None else file.claim_from
    if claim_from < file.start:
        raise InputError(f"claim_from = {claim_from} is before start = {file.start}")
    definitions = {key: scope.formulas[key].expression for key in map(plain_name, file.define)}
    return Recursion(name, t, file.start, tuple(assumptions), step, claim, claim_from, definitions)


def _usage(file: RecursionFile, recursion: Recursion) -> Usage:
    first = recursion.term(recursion.start)
    used = recursion.step.symbols.union(recursion.claim.symbols if recursion.claim else ())
    sides = {side for condition in recursion.assumptions for side in (condition.left, condition.right)}
    beside_first = [condition.symbols for condition in recursion.assumptions if first in condition.symbols]
    formulas = (*file.assume, file.step, file.claim or "", *file.define.values())
    return Usage(
        texts=(file.sequence, file.index, *file.define, *formulas),
        sequence=recursion.name,
        index=recursion.t.name,
        defined=recursion.definitions,
        declared={name.name for name in sides & used},
        initial={name.name for names in beside_first for name in names},
    )


def _refuse_undefined_start(recursion: Recursion) -> None:
    t = recursion.t
    places = (("step", recursion.step, recursion.start), ("claim", recursion.claim, recursion.claim_from))
    for key, condition, k in places:
        for need in condition.domain if condition else ():
            if need.symbols == {t} and need.negated().holds({t: k}):
                raise InputError(f"{key}: it is undefined at {t} = {k}, since it needs {need}")


def _notes_on_pi(recursion: Recursion) -> Iterator[str]:
    pi = symbol("pi")
    if pi in recursion.parameters:
        pairs = [{condition.left, condition.right} for condition in recursion.assumptions]
        if not any(pi in pair and any(side.is_Rational for side in pair) for pair in pairs):
            raise InputError(
                "assume: pi could be the number or a parameter; for a parameter add a range such as pi > 0, "
                'and for the number use a name from [define], such as circle = "pi"'
            )
        yield "pi is read as a parameter, since the assumptions give it a range"
    parts = (recursion.step, recursion.claim, *recursion.assumptions)
    if any((part.right - part.left).has(sp.pi) for part in parts if part):
        yield "pi is read as the number 3.14159..."


def _unnamed_constants(recursion: Recursion) -> Iterator[sp.Symbol]:
    """Yield the claim's constants that its writer may mean as "for some C": nothing ties them to the step."""
    if recursion.claim is None:
        return
    bound = recursion.claim.right
    for name in recursion.parameters:
        if name == recursion.term(recursion.start) or name in recursion.step.symbols or not bound.has(name):
            continue
        about = [condition for condition in recursion.assumptions if name in condition.symbols]
        only_signed = all(c.left == 0 and c.right == name and c.relation != "=" for c in about)
        if not about or (only_signed and bound.is_polynomial(name) and not bound.diff(name).has(name)):
            yield name


def _doubts(file: RecursionFile, recursion: Recursion) -> Iterator[str]:
    for number, line in enumerate(file.assume, 1):
        for first, second in shared_ranges(line):
            yield (
                f"assume[{number}]: '{first}, {second}' may share a range; give each name its whole range, "
                "or join the two relations with 'and'"
            )
    for name in _unnamed_constants(recursion):
        yield (
            f"claim: nothing ties {name} to the step, so the claim would be about every {name}; give its value under "
            "[define], or leave the claim out to have a constant found"
        )


def read_recursion(source: Source) -> Reading:
    """Read a recursion from a TOML file, or from a mapping laid out like one."""
    file = RecursionFile.parse(source if isinstance(source, Mapping) else read_toml(Path(source)))
    recursion = _parse(file)
    if symbol(recursion.name) in recursion.parameters:
        raise InputError(f"write the sequence's terms with brackets, as in {recursion.now}")
    if len(recursion.parameters) > MAX_PARAMETERS:
        raise InputError(f"there are more than {MAX_PARAMETERS} parameters")
    refuse_misreadings(_usage(file, recursion))
    _refuse_undefined_start(recursion)
    return Reading(recursion, tuple(_notes_on_pi(recursion)), tuple(_doubts(file, recursion)))
