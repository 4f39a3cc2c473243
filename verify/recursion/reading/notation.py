"""A file's notation made plain: no LaTeX, subscripts or words, and with the names that it leaves out inferred."""

import re
from collections.abc import Iterable

from triply.common.errors import InputError, located

from ...algebra.from_latex import from_latex, is_latex
from ...algebra.tokens import names_in, plain_name
from .file import RecursionFile
from .indices import (
    bracket_subscripts,
    infer_horizon,
    infer_sequences,
    inferred_index,
    read_raised,
    take_formulas,
    with_plain_subscripts,
)
from .phrases import take_big_o, take_existence, take_ranges
from .texts import Line, Notation


def _name(key: str, spelling: str) -> str:
    with located(key):
        plain = from_latex(spelling) if is_latex(spelling) else spelling.strip()
        if names_in(plain) != [plain]:
            raise InputError(f"'{spelling}' is not a name")
    return plain_name(plain)


def _defined_name(key: str, index: str) -> str:
    """Return `eta_t` for `eta[t]` and `\\eta_{t}`."""
    with located("define"):
        plain = with_plain_subscripts(key)
        plain = from_latex(plain, index=index) if is_latex(plain) else plain
    plain = re.sub(r"_\{(\w+)\}$", r"_\1", re.sub(rf"\[\s*{re.escape(index)}\s*\]$", f"_{index}", plain.strip()))
    _name("define", plain)
    return plain


def _lines(file: RecursionFile) -> dict[str, list[Line]]:
    lines = {}
    for key in ("assume", "step", "claim", "claim_from", "potential", "invariant"):
        given = getattr(file, key)
        texts = given if isinstance(given, tuple) else [given] * (given is not None)
        is_numbered = key == "assume" or len(texts) > 1
        lines[key] = [Line(f"{key}[{n}]" if is_numbered else key, text) for n, text in enumerate(texts, 1)]
    return lines


def _convert_latex(notation: Notation, declared: Iterable[str]) -> None:
    plain = [text for text in notation.texts if not is_latex(text)]
    known = {notation.index, *declared, *notation.definitions, *(name for text in plain for name in names_in(text))}
    notation.rewrite(lambda text: from_latex(text, known, notation.index) if is_latex(text) else text)


def read_notation(file: RecursionFile) -> Notation:
    """Return the file's texts made plain."""
    if file.sequence and file.sequences:
        raise InputError("give sequence or sequences, not both")
    declared = [_name("sequences", name) for name in file.sequences or filter(None, [file.sequence])]
    integers = [_name("integers", name) for name in file.integers]
    notation = Notation("", _lines(file), dict(file.define), horizon=file.horizon and _name("horizon", file.horizon))
    notation.rewrite(with_plain_subscripts)
    steps = [line.text for line in notation.lines["step"]]
    notation.index = _name("index", file.index) if file.index is not None else inferred_index(steps)
    notation.definitions = {plain_name(_defined_name(k, notation.index)): v for k, v in notation.definitions.items()}
    if len(notation.definitions) < len(file.define):
        raise InputError("define: each name should be given once")
    _convert_latex(notation, [*declared, *integers, notation.horizon or ""])
    for take in (take_existence, take_ranges, take_existence, take_big_o, take_formulas):
        take(notation)
    read_raised(notation, declared)
    infer_sequences(notation, declared)
    bracket_subscripts(notation)
    if notation.horizon is None:
        infer_horizon(notation, integers)
    return notation
