"""What a parsed file may not have meant."""

from collections.abc import Iterator

import sympy as sp

from triply.common.errors import InputError

from ...algebra.formulas import Condition, linear_parts, symbol, symbols_of
from ...algebra.spelling import Usage, refuse_misreadings
from ...algebra.tokens import plain_name, shared_ranges
from ..system import System
from ..terms import Ranged, names_in, own_terms
from .file import RecursionFile
from .texts import Notation


def refuse_clashes(file: RecursionFile, notation: Notation) -> None:
    """Refuse a name with two roles."""
    mentioned = {name for text in notation.texts for name in notation.mentioned(text)}
    for key in file.define:
        if key in RecursionFile.model_fields and key not in mentioned:
            raise InputError(f"{key} stands below [define], where TOML makes it a definition; move it above")
    roles = [*notation.sequences, notation.index, notation.horizon, notation.constant, *notation.definitions]
    roles += [name for name in map(plain_name, file.integers) if name not in (notation.horizon, notation.index)]
    for name in filter(None, roles):
        if roles.count(name) > 1:
            raise InputError(
                f"{name} has two roles; a sequence, the index, the horizon and a definition need different names"
            )


def _refuse_open_constant(system: System) -> None:
    if not (system.existence and system.claim):
        return
    C = system.existence.constant
    others = [part for part in system.statements if part is not system.claim]
    assumed = [one for part in others for one in part.conditions if C in names_in(one.symbols)]
    if any((one.left, one.right) != (0, C) for one in assumed):
        raise InputError(f"claim: {C} is left open, so only the claim may mention it")
    if C not in system.claim.symbols:
        raise InputError(f"claim: it does not mention {C}")
    for condition in system.claim.conditions:
        hidden = names_in(condition.symbols - {C}) | symbols_of(condition.domain)
        if linear_parts(condition.gap, {C}) is None or C in hidden:
            raise InputError(f"claim: {C} should multiply a term of the bound, as in e[t] <= {C}/t")


def _usage(file: RecursionFile, notation: Notation, system: System) -> Usage:
    conditions = [*system.assumptions, *(one for part in system.standing for one in part.conditions)]
    used = names_in(one for part in (*system.steps, *system.standing, system.claim) if part for one in part.symbols)
    sides = {side for condition in conditions for side in (condition.left, condition.right)}
    beside_terms = [condition.symbols for condition in conditions if own_terms(condition.symbols)]
    listed = map(plain_name, file.sequences)
    spelled = [name for name in (file.sequence, file.index, *file.sequences, *file.define) if name and name.isalnum()]
    return Usage(
        texts=(*spelled, *notation.texts),
        sequences=system.sequences,
        index=system.t.name,
        defined={*system.definitions, *(name for name in notation.indexed_names if notation.definition_of(name))},
        declared={name.name for name in (*(sides & used), *system.wholes)} | {notation.constant or "", *listed},
        initial={name.name for names in beside_terms for name in names},
        varying={name for name, value in system.definitions.items() if system.varies(value.free_symbols)},
    )


def refuse_misspellings(file: RecursionFile, notation: Notation, system: System) -> None:
    usage = _usage(file, notation, system)
    for name in (parameter.name for parameter in system.parameters):
        if name in system.sequences and name not in usage.initial:
            raise InputError(f"write the sequence's terms with brackets, as in {name}[{system.t}]")
        if name in notation.running:
            raise InputError(f"{name} is the variable of a sum, and is used outside it too; rename one")
        if notation.definition_of(name) and name not in usage.declared:
            raise InputError(f"{name} would be read as a free constant; write {name}_{system.t}, or rename it")
    refuse_misreadings(usage)
    _refuse_open_constant(system)


def undefined_start(statement: Ranged, t: sp.Symbol) -> Condition | None:
    """Return something that a statement needs, and that certainly fails at its first index."""
    needs = (need for condition in statement.conditions for need in condition.domain if need.symbols == {t})
    failed = (need for need in needs if statement.first.is_Integer and need.negated().holds({t: int(statement.first)}))
    return next(failed, None)


def refuse_undefined_start(system: System) -> None:
    for part in (*system.statements, *system.well_defined):
        if need := undefined_start(part, system.t):
            subject = part.name.removesuffix(" is defined").removeprefix("the ")
            raise InputError(f"{subject}: it is undefined at {system.t} = {part.first}, since it needs {need}")


def notes_on_pi(system: System) -> Iterator[str]:
    pi = symbol("pi")
    if pi in system.parameters:
        pairs = [{condition.left, condition.right} for condition in system.assumptions]
        if not any(pi in pair and any(side.is_Rational for side in pair) for pair in pairs):
            raise InputError(
                "assume: pi could be the number or a parameter; for a parameter add a range such as pi > 0, "
                'and for the number use a name from [define], such as circle = "pi"'
            )
        yield "pi is read as a parameter, since the assumptions give it a range"
    if any(condition.gap.has(sp.pi) for part in system.statements for condition in part.conditions):
        yield "pi is read as the number 3.14159..."


def _unnamed_constants(system: System) -> Iterator[sp.Symbol]:
    """Yield the claim's constants that its writer may mean as "for some C": nothing ties them to the steps."""
    tied = names_in(one for part in system.constraints for one in part.symbols) | set(system.wholes)
    if system.claim is None:
        return
    tied |= system.claim.first.free_symbols
    for bound in (condition.gap for condition in system.claim.conditions):
        for name in (name for name in system.parameters if name not in tied and bound.has(name)):
            about = [condition for condition in system.assumptions if name in names_in(condition.symbols)]
            only_signed = all(c.left == 0 and c.right == name and c.relation != "=" for c in about)
            if not about or (only_signed and bound.is_polynomial(name) and not bound.diff(name).has(name)):
                yield name


def doubts(notation: Notation, system: System) -> Iterator[str]:
    for line in notation.lines["assume"]:
        for first, last in shared_ranges(line.text):
            yield (
                f"{line.where}: '{first}, {last}' may share a range, or be in two relations; give each name its whole "
                "range, or join the two relations with 'and'"
            )
    for name in _unnamed_constants(system):
        yield (
            f"claim: nothing ties {name} to the step, so it could be for every {name} or for some {name}; add "
            f"'for some {name}', give its value under [define], or leave the claim out to have a constant found"
        )
