"""The words of a formula, and the names among them."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from triply.common.errors import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 30

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
NAME = rf"[^\W\d{SUPERSCRIPTS}½¼¾][^\W{SUPERSCRIPTS}½¼¾]*['′]?"
FUNCTION_NAMES = ("sqrt", "abs", "log", "ln", "exp", "min", "max")
CALLED_ONLY = ("if", "ceil", "floor", "sum", "prod")  # these are ordinary names unless a bracket follows
RELATIONS = ("<=", "<", ">=", ">", "=", "!=")

_TOKEN = re.compile(
    rf"(?P<number>([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<superscript>⁻?[{SUPERSCRIPTS[:-1]}]+)"
    rf"|(?P<name>{NAME})|(?P<sign>\.\.\.?|\*\*|[<>=!]=|\S)"
)
_LOW_LETTERS = re.compile("[ₐₑₒₓₕₖₗₘₙₚₛₜᵢᵣᵤᵥⱼ]+")
_MARKS = {"-": "−–‐‑", "*": "×·⋅∙∗", "/": "÷∕⁄", "<=": "≤⩽≦", ">=": "≥⩾≧", "!=": "≠", "^": ["**"], "=": ["=="]}
_SPELLINGS = {mark: plain for plain, marks in (_MARKS | {"..": ["...", "…"]}).items() for mark in marks}


class Token(NamedTuple):
    kind: str
    text: str
    column: int


def plain_name(name: str) -> str:
    """Return `theta` for θ, `beta1` for β₁, `eta_t` for ηₜ and `nu_prime` for ν′."""

    def spelled(letter: str) -> str:
        words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
        if words[:1] != ["GREEK"] or "WITH" in words:
            return "_prime" if letter in "'′" else letter
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    subscripted = _LOW_LETTERS.sub(r"_\g<0>", name.strip())
    return "".join(map(spelled, unicodedata.normalize("NFKC", subscripted)))


GREEK = {plain_name(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}


def require_short(source: str) -> None:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_LENGTH} characters")


def tokens(source: str) -> list[Token]:
    require_short(source)
    found = [
        Token(str(match.lastgroup), _SPELLINGS.get(match[0], match[0]), match.start() + 1)
        for match in _TOKEN.finditer(source)
    ]
    return [*found, Token("end", "", len(source) + 1)]


def is_call(token: Token, following: Token) -> bool:
    """Return whether a function's name stands before its argument, as in `log(t)` or `log t`."""
    name = plain_name(token.text).lower()
    if following.text in ("(", "{"):
        return name in FUNCTION_NAMES + CALLED_ONLY
    return name in ("log", "ln", "sqrt") and following.kind in ("name", "number") and following.text != "and"


def names_in(source: str) -> list[str]:
    """Return the names in a text as they are spelled there, without those of the functions that it calls."""
    return [
        token.text
        for token, following in itertools.pairwise(tokens(source))
        if token.kind == "name" and token.text != "and" and not is_call(token, following)
    ]


def plain_names(text: str) -> set[str]:
    return set(map(plain_name, names_in(text)))


def shared_ranges(source: str) -> Iterator[tuple[str, str]]:
    """Yield the first and last of some names that commas may join under one range, as in `0 < a, b < 1`."""
    spaced = " ".join(token.text for token in tokens(source))
    for found in re.finditer(rf"(?=([<>])=? ({NAME})(?: , {NAME})* , ({NAME}) \1)", spaced):
        if found[2] != found[3]:
            yield found[2], found[3]
