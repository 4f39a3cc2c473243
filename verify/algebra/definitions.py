"""A file's named expressions, each read after those that it uses."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from triply.common.errors import InputError, located

from .parser import parse_formula
from .scope import PLAIN, Formula, Scope
from .tokens import plain_name, plain_names


def define(
    sources: Mapping[str, str],
    scope: Scope = PLAIN,
    where: str = "define",
    *,
    mentioned: Callable[[str], set[str]] = plain_names,
    into: dict[str, Formula] | None = None,
) -> Scope:
    """Return the scope with these named expressions added. They may use each other in any order.

    Each is read after those `mentioned` in it, and goes `into` a table that the scope's own lookups may share.
    """
    named = {plain_name(name): source for name, source in sources.items()}
    if len(named) < len(sources) or len(sources) > 100:
        raise InputError(f"{where}: there may be at most 100 names, each given once")
    uses = {}
    for name, source in named.items():
        with located(f"{where}.{name}"):
            uses[name] = sorted(named.keys() & mentioned(source))
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        raise InputError(f"{where}: {error.args[1][0]} is defined through itself") from None
    formulas = {} if into is None else into
    formulas |= scope.formulas
    scope = replace(scope, formulas=formulas)
    for name in order:
        with located(f"{where}.{name}"):
            formulas[name] = parse_formula(named[name], scope)
    return scope
