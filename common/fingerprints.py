"""Digests that change when code does."""

import dis
import hashlib
import inspect
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


def source_digest(files: Iterable[Path]) -> str:
    """Return a digest of source files, whatever their line endings."""
    return hashlib.sha256("".join(file.read_text("utf-8") for file in sorted(files)).encode()).hexdigest()


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _describe(value: Any, names: list[str], seen: set[int]) -> Iterator[bytes]:
    """Describe a value, of which the attributes in `names` may be read."""
    if id(value) in seen:
        return
    if isinstance(value, ModuleType | type):
        seen.add(id(value))
        yield value.__name__.encode()
        for name in names:
            if name in vars(value) and not callable(vars(value)[name]):
                yield from _describe(vars(value)[name], names, seen)
    elif inspect.isfunction(function := getattr(value, "py_func", value)):  # Numba keeps the source there
        seen.add(id(value))
        yield function.__name__.encode()
        if not (function.__module__ or "").startswith(("triply.", "numpy", "scipy")):
            yield from _describe_code(function, seen)
    else:
        yield type(value).__name__.encode()
        with suppress(pickle.PicklingError, TypeError, AttributeError):  # such as an open file, which decides nothing
            yield pickle.dumps(sorted(value, key=repr) if isinstance(value, set | frozenset) else value, 5)


def _describe_code(function: Any, seen: set[int]) -> Iterator[bytes]:
    codes = list(_with_nested(function.__code__))
    names = [name for code in codes for name in code.co_names]
    yield from (code.co_code for code in codes)
    constants = [constant for code in codes for constant in code.co_consts if not isinstance(constant, CodeType)]
    enclosed = inspect.getclosurevars(function).nonlocals.values()
    loaded = [op.argval for code in codes for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"]
    used = [function.__globals__[name] for name in loaded if name in function.__globals__]
    for value in (names, *constants, function.__defaults__, function.__kwdefaults__, *enclosed, *used):
        yield from _describe(value, names, seen)


def fingerprint(*values: Any) -> str:
    """Return a digest of values. A user's function enters by its code, and by what that reads from around it."""
    parts = [part for value in values for part in _describe(value, [], set())]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
