"""The words around a formula: "for all t >= 2", "for some C", and O(...)."""

import re

from triply.common.errors import InputError

from ...algebra.formulas import fresh
from ...algebra.tokens import plain_name, plain_names
from .texts import Line, Notation

_FOR_ALL = r"(?:\bfor\b(?:\s+(?:all|every|each|any)\b)?|∀)\s*(?P<name>\w+)"
_FROM = r"(?:\s*(?P<relation>>=|≥|>)\s*(?P<since>[^:]+?)|\s*=\s*(?P<listed>\d+)[\d\s,]*(?:\.\.\.?|…))?"
_FOR_SOME = (
    r"(?:\bfor\s+some\b|\bthere\s+(?:is|exists)\b|∃)\s*(?:(?:an?|some)\s+)?(?:constant\s+)?(?P<name>\w+)"
    r"(?:\s*(?:>=?|≥)\s*0\b)?"
)
_BIG_O = re.compile(r"(?P<relation>(?<![<>!])=|∈)?\s*(?<![^\W\d])[O𝒪]\s*\(")


def _cut(pattern: str, text: str) -> tuple[str, re.Match[str] | None]:
    """Take a phrase off the end of a text, or off its start."""
    if found := re.search(rf"{pattern}\s*\.?\s*$", text):
        return re.sub(r"(?:[,;\s]|\band\b)+$", "", text[: found.start()]), found
    if found := re.match(rf"\s*{pattern}\s*(?:[,:]|such\s+that\b)", text):
        return text[found.end() :], found
    return text, None


def take_existence(notation: Notation) -> None:
    claims = notation.lines["claim"]
    for place, line in enumerate(claims):
        text, found = _cut(_FOR_SOME, line.text)
        if found:
            if notation.constant:
                raise InputError("claim: only one constant may be left open")
            notation.constant, claims[place] = plain_name(found["name"]), line._replace(text=text)


def take_ranges(notation: Notation) -> None:
    for key in ("assume", "step", "claim", "invariant"):
        for place, line in enumerate(notation.lines[key]):
            text, found = _cut(_FOR_ALL + _FROM, line.text)
            if not found or found["name"] == "some":
                continue
            if plain_name(found["name"]) not in (notation.index, notation.horizon or "T"):
                raise InputError(f"{line.where}: only 'for all {notation.index}', from some index, may be added")
            since = f"floor({found['since']}) + 1" if found["relation"] == ">" else found["since"] or found["listed"]
            notation.lines[key][place] = Line(line.where, text, since or line.since)


def take_big_o(notation: Notation) -> None:
    """Read `e[t] = O(1/t)` as `e[t] <= C*(1/t)`."""
    claims = notation.lines["claim"]
    if any(_BIG_O.search(line.text) for line in claims):
        if notation.constant:
            raise InputError("claim: write O(...) or 'for some', not both")
        notation.constant = fresh(
            "C", [*notation.definitions, *plain_names(" ".join(line.text for line in claims))]
        ).name
        while any(notation.constant in plain_names(text) for text in notation.texts):
            notation.constant += "1"
        notation.eventually = True

        def bounded(found: re.Match[str]) -> str:
            follows_factor = re.search(r"[\w)\]]$", found.string[: found.start()]) and not found["relation"]
            return f"{' <= ' * bool(found['relation'])}{'*' * bool(follows_factor)} {notation.constant}*("

        claims[:] = [line._replace(text=_BIG_O.sub(bounded, line.text)) for line in claims]
