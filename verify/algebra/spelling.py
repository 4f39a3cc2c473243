"""Names that would silently be read as something other than their writer meant.

To the parser every unknown name is a free constant. So `eta_t`, `λt` or `e_1` would turn a file into another problem,
with a verdict that is right about the wrong thing. Each is refused here, with the spelling to use.
"""

import itertools
import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from triply.common.errors import InputError

from .tokens import FUNCTION_NAMES, GREEK, is_call, names_in, plain_name, tokens

_TYPESETTING = ("MATHEMATICAL ITALIC", "PLANCK CONSTANT", "MICRO SIGN", "OHM SIGN", "FULLWIDTH", "SUBSCRIPT")
_MEANT_OTHERWISE = {
    "e": "for the number, write exp(1), and exp(x) for e^x",
    **dict.fromkeys(("Pi", "PI"), "for the number, write pi"),
    **dict.fromkeys(("inf", "infty", "infinity", "oo"), "there is no infinity, so leave that bound out"),
    **{name: f"for the function, write {name}(...)" for name in FUNCTION_NAMES},
}
MAX_GLUED = 40  # letters in a name that is searched for a product


@dataclass(frozen=True)
class Usage:
    """How a file uses its names. All but the `texts` are plain names."""

    texts: tuple[str, ...]  # every expression in the file, and every name that it defines
    sequences: Collection[str]
    index: str
    defined: Collection[str]
    declared: Collection[str]  # the constants that are plainly meant as such, since each is given a range
    initial: Collection[str] = ()  # the constants that are tied to a first term
    varying: Collection[str] = ()  # the defined names that depend on the index


def _is_greek(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("GREEK")


def _as_typed(spelling: str) -> str:
    """Undo what a PDF does to every letter. Script, bold and variant letters stay, since they are chosen."""

    def upright(letter: str) -> str:
        parts = unicodedata.decomposition(letter).split()
        is_typeset = any(mark in unicodedata.name(letter, "") for mark in _TYPESETTING)
        return chr(int(parts[-1], 16)) if is_typeset and parts and not letter.isspace() else letter

    return "".join(map(upright, spelling))


def _refuse_merged(name: str, spellings: Iterable[str]) -> None:
    """Refuse two different letters, such as L and 𝓛 or ε and ϵ, that have one plain name."""
    styles = {}
    for spelling in spellings:
        styled = "".join(c for c in _as_typed(spelling) if c.isalpha() and not c.isascii())
        styles[styled] = spelling
    if any(styled and all(map(_is_greek, styled)) for styled in styles):
        styles.pop("", None)  # theta is θ
    if len(styles) > 1:
        first, second, *_ = styles.values()
        raise InputError(f"{first} and {second} are both read as {name}; use one of them, or rename one as {name}2")


def _refuse_twins(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(name.replace("_", ""), name)
        if twin != name:
            raise InputError(f"{twin} and {name} would be two constants; use one spelling, or rename one")


def _refuse_raised(spelling: str) -> None:
    for place, letter in enumerate(spelling):
        if unicodedata.decomposition(letter).startswith("<super>"):
            power = f"{plain_name(spelling[:place])}^{plain_name(spelling[place:])}"
            raise InputError(f"{spelling} has a raised letter; write a power as {power}")


def _refuse_term(name: str, usage: Usage) -> None:
    """Refuse `e`, `e_t`, `e_1` and `e1`, where e is the sequence."""
    for sequence in usage.sequences:
        found = re.fullmatch(rf"{re.escape(sequence)}_?(\d+|{re.escape(usage.index)}|)", name)
        if found and name not in usage.initial:
            term = f"{sequence}[{found[1] or usage.index}]"
            raise InputError(
                f"write the sequence's terms with brackets, as in {term}; if {name} is a constant, rename it"
            )


def _refuse_indexed(name: str, usage: Usage) -> None:
    """Refuse `eta_t` and `eta_tp1` where they are not defined, and `eta` where only `eta_t` is."""
    index = usage.index
    if any(re.fullmatch(rf"{re.escape(index)}([pm]?\d+)?", part) for part in name.split("_")[1:]):
        raise InputError(f"{name} would be read as a constant; define it as an expression in {index}, or rename it")
    if f"{name}_{index}" in usage.defined and name not in usage.declared:
        raise InputError(f"{name} would be read as a free constant; write {name}_{index}, or rename it")


def _factors(name: str, known: Collection[str]) -> tuple[str, ...]:
    """Return two or more known names that spell `name`, or nothing."""

    @cache
    def split(rest: str) -> tuple[str, ...]:
        if rest in known and rest != name:
            return (rest,)
        for cut in range(len(rest) - 1, 0, -1):
            if rest[:cut] in known and (later := split(rest[cut:])):
                return (rest[:cut], *later)
        return ()

    return split(name) if len(name) <= MAX_GLUED else ()


def _refuse_glued(name: str, spelling: str, usage: Usage, names: Collection[str]) -> None:
    """Refuse `λt`, `mugamma` and `ab`, where they spell a product."""
    if name.rstrip(string.digits) in GREEK:
        return
    others = {*names, *usage.defined} - {*usage.sequences}
    if any(map(_is_greek, _as_typed(spelling))) or name not in usage.declared:
        factors = _factors(name, {*others, *GREEK, usage.index})
        if not factors and name[1:] == usage.index and name not in usage.declared:
            factors = (name[0], usage.index)
    else:
        factors = _factors(name, others - {usage.index})
    if factors:
        raise InputError(f"{spelling} would be read as one constant; write {'*'.join(factors)}, or rename it")


def _refuse_glued_term(name: str, usage: Usage, names: Collection[str]) -> None:
    """Refuse `ae[t]`, where a is a constant and e a sequence."""
    factors = _factors(name, {*names, *usage.defined})
    if factors and factors[-1] in usage.sequences and name not in (*GREEK, *usage.declared):
        raise InputError(f"{name} would be read as one sequence; write {'*'.join(factors)}, or list it under sequences")


def _refuse_calls(source: str, usage: Usage) -> None:
    """Refuse `eta(t)`, `e(t + 1)` and `sin(x)`, which would be read as products."""
    words = tokens(source)
    for place, (token, following) in enumerate(itertools.pairwise(words)):
        if token.kind != "name" or following.text != "(" or token.text == "and" or is_call(token, following):
            continue
        name, inner = plain_name(token.text), [plain_name(word.text) for word in words[place + 2 : place + 6]]
        is_known = name in usage.declared or name in usage.defined or name == usage.index
        is_shifted = inner[:1] == [usage.index] and inner[1:2] in (["+"], ["-"]) and inner[3:] == [")"]
        may_vary = name in usage.sequences or name in usage.varying or not is_known
        if inner[:2] == [usage.index, ")"] or (is_shifted and may_vary):
            argument = "".join(itertools.takewhile(lambda word: word != ")", inner))
            raise InputError(
                f"{name}({argument}) could be {name}[{argument}] or {name}*({argument}); write one of them"
            )
        stem = name.partition("_")[0].rstrip(string.digits)
        if not is_known and (stem in FUNCTION_NAMES or (len(stem) > 1 and stem not in GREEK)):
            raise InputError(f"{name} is no function here; for a product, write {name}*(...)")


def _spellings(texts: Iterable[str]) -> Mapping[str, list[str]]:
    spellings = defaultdict(list)
    for source in texts:
        for spelling in names_in(source):
            spellings[plain_name(spelling)].append(spelling)
    return spellings


def refuse_misreadings(usage: Usage) -> None:
    """Raise `InputError` if any name may not be the free constant that it would be read as."""
    spellings = _spellings(usage.texts)
    for name, spelled in spellings.items():
        _refuse_merged(name, spelled)
        for spelling in spelled:
            _refuse_raised(spelling)
    for name, spelled in spellings.items():
        if name in usage.sequences:
            _refuse_glued_term(name, usage, spellings)
        if name in usage.defined or name in (*usage.sequences, usage.index):
            continue
        _refuse_term(name, usage)
        _refuse_indexed(name, usage)
        _refuse_glued(name, max(spelled), usage, spellings)
        if name in _MEANT_OTHERWISE and name not in usage.declared:
            raise InputError(f"{name} would be read as a free constant; {_MEANT_OTHERWISE[name]}")
    _refuse_twins(spellings)
    for source in usage.texts:
        _refuse_calls(source, usage)
