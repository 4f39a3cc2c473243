"""Which names are sequences and which is their index, and their subscripts as brackets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from triply.common.errors import InputError

from ...algebra.from_latex import with_backslashes
from ...algebra.tokens import NAME, plain_name, plain_names, require_short
from .file import MAX_SEQUENCES
from .texts import BRACKETED, Notation

_LOWERED = re.compile(r"(?<=[^\W\d_])(?=[₀-₎]*[ₐ-ₜᵢ-ᵥⱼ])[₀-₎ₐ-ₜᵢ-ᵥⱼ]+|(?<=[^\W\d_])[₀-₉]+")
_SUBSCRIPT = re.compile(
    rf"(?P<base>{NAME})_(?:\{{(?P<braced>[^{{}}]*)\}}|\((?P<round>[^()]*)\)|(?P<word>[^\W_⁰¹²³⁴-⁹]+)(?!_))"
)
_SHIFT = r"\s*[-+−]\s*\d+\s*"
_HORIZONS = ("T", "N", "K", "n")  # the subscripts that make a term, where no horizon is named


def with_plain_subscripts(text: str) -> str:
    require_short(text)
    return _LOWERED.sub(lambda found: _lowered(unicodedata.normalize("NFKC", found[0])), with_backslashes(text))


def _lowered(subscript: str) -> str:
    """β₁ is the name beta1, so a number stays lowered until the sequences are known."""
    return (
        subscript.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")) if subscript.isdigit() else f"_{{{subscript}}}"
    )


def inferred_index(steps: Iterable[str]) -> str:
    joined = " ".join(steps)
    shifted = re.findall(rf"(?:\[|[_^][{{(])\s*({NAME}){_SHIFT}[\]}})]", joined)
    bare = re.findall(rf"(?:\[|_\{{)\s*({NAME})\s*[\]}}]", joined) + re.findall(r"_([a-z])\b", joined)
    bound = set(re.findall(rf"(?:,|_\{{)\s*({NAME})\s*=", joined))
    for found in (shifted, bare):
        counts = Counter(map(plain_name, (name for name in found if name not in bound)))
        if counts:
            return "t" if "t" in counts else counts.most_common(1)[0][0]
    return plain_name(shifted[0]) if shifted else "t"


def _subscript(found: re.Match[str]) -> str:
    return (found["braced"] or found["round"] or found["word"] or "").strip()


def _indexed(text: str, notation: Notation, running: set[str]) -> Iterator[str]:
    """Yield the names that a text gives a running index, or any index in brackets."""
    yield from (plain_name(found[1]) for found in BRACKETED.finditer(text))
    for found in _SUBSCRIPT.finditer(text):
        base, subscript = plain_name(found["base"]), _subscript(found)
        if plain_names(subscript) & running and f"{base}_{subscript}" not in notation.definitions:
            yield base


def take_formulas(notation: Notation) -> None:
    """Make an assumption such as `eta[t] = c/t` a definition. As a sequence, it is still not negative."""
    t, running = re.escape(notation.index), notation.running
    for place, line in enumerate(notation.lines["assume"]):
        found = re.fullmatch(rf"\s*({NAME})\s*(?:\[\s*{t}\s*\]|_\{{{t}\}}|_{t})\s*=([^=<>≤≥]+)", line.text)
        if not found or line.since:
            continue
        name, formula = plain_name(found[1]), found[2]
        has_no_terms = all(notation.definition_of(used) for used in _indexed(formula, notation, running))
        if has_no_terms and f"{name}_{notation.index}" not in notation.definitions:
            notation.definitions[f"{name}_{notation.index}"] = formula
            notation.lines["assume"][place] = line._replace(text=f"{name}[{notation.index}] >= 0")


def infer_sequences(notation: Notation, declared: list[str]) -> None:
    running = notation.running

    def used_in(texts: Iterable[str]) -> list[str]:
        return [
            name for text in texts for name in _indexed(text, notation, running) if not notation.definition_of(name)
        ]

    in_steps = used_in([*(line.text for line in notation.lines["step"]), *notation.definitions.values()])
    in_assumptions = used_in(line.text for line in notation.lines["assume"])
    for name in used_in(notation.texts):
        if name not in (*(declared or in_steps), *in_assumptions):
            hint = "list it under sequences" if declared else "no step or assumption mentions it"
            raise InputError(f"{name} has an index, but {hint}; or give its formula under [define]")
    names = dict.fromkeys([*declared, *in_steps, *in_assumptions])
    notation.sequences = [name for name in names if f"{name}_{notation.index}" not in notation.definitions]
    if len(notation.sequences) > MAX_SEQUENCES:
        raise InputError(f"there are more than {MAX_SEQUENCES} sequences")


def _constants_with_subscripts(notation: Notation) -> set[str]:
    """Return names such as `e_1` in `e[1] <= e_1`, and `eta_0` where it is part of the formula for `eta_t`."""
    found = set(notation.definitions)
    for line in notation.lines["assume"]:
        bracketed = {plain_name(name) for name, _ in BRACKETED.findall(line.text)}
        found |= {name for name in plain_names(line.text) if name.rpartition("_")[0] in bracketed}
    everywhere = {name for text in notation.texts for name in plain_names(re.sub(r"_\{(\w+)\}", r"_\1", text))}
    for name, text in notation.definitions.items():
        stem = name.removesuffix(f"_{notation.index}")
        used = plain_names(re.sub(r"_\{(\w+)\}", r"_\1", text))
        is_constant = stem == name and not any(one.startswith(f"{name}_{notation.index}") for one in everywhere)
        found |= {one for one in (everywhere if is_constant else used) if one.rpartition("_")[0] == stem}
    return {name for name in found if name in notation.definitions or name.rpartition("_")[2] not in notation.running}


def bracket_subscripts(notation: Notation) -> None:
    constants, running = _constants_with_subscripts(notation), notation.running
    indices = {*running, *([notation.horizon] if notation.horizon else _HORIZONS)}

    def rewritten(found: re.Match[str]) -> str:
        base, subscript = plain_name(found["base"]), _subscript(found)
        is_word = subscript.replace("_", "").isalnum()
        is_indexed = base in notation.sequences or notation.definition_of(base)
        is_index = not is_word or subscript.isdigit() or plain_name(subscript) in indices
        if is_indexed and is_index and f"{base}_{subscript}" not in constants:
            if found["word"] and (shift := re.match(r"[-+−]\d+(?![\w/.*^²³(\\])", found.string[found.end() :])):
                one, other = f"{base}[{subscript}{shift[0]}]", f"{base}[{subscript}] {shift[0][0]} {shift[0][1:]}"
                raise InputError(f"{found[0]}{shift[0]} could be {one} or {other}; write one of them")
            return f"{found['base']}[{subscript}]"
        name = re.sub(r"[\s,]", "", subscript)
        if not name.replace("_", "").isalnum():
            raise InputError(f"{found[0]} is neither a name nor a term of a sequence")
        return f"{found['base']}_{name}"

    def lowered_number(found: re.Match[str]) -> str:
        is_constant = any(found[0] in line.text and f"{found[1]}[" in line.text for line in notation.lines["assume"])
        is_term = plain_name(found[1]) in notation.sequences and not is_constant
        return f"{found[1]}[{unicodedata.normalize('NFKC', found[2])}]" if is_term else found[0]

    def change(text: str) -> str:
        for _ in range(3):  # r_{t_{0}} is rewritten from the inside
            text = _SUBSCRIPT.sub(rewritten, text)
        return re.sub(r"([^\W\d_₀-₉]+)([₀-₉]+)", lowered_number, text)

    notation.rewrite(change)


def read_raised(notation: Notation, declared: list[str]) -> None:
    """Read `x^{k+1}` as a term where x is a declared sequence, and `e^{-at}` as the exponential."""
    is_e_taken = "e" in notation.definitions or any(
        re.search(r"(?<!\w)e(?![\w^\[])", line.text) for line in notation.lines["assume"]
    )

    raised = re.compile(rf"({NAME})\^(?:\{{\s*(\w+(?:{_SHIFT})?)\s*\}}|(\w+))")
    running = (found for text in notation.texts for found in raised.finditer(text))
    in_use = {plain_name(found[1]) for found in running if notation.index in plain_names(found[2] or found[3])}

    def term(found: re.Match[str]) -> str:
        name, index = plain_name(found[1]), found[2] or found[3]
        if name not in in_use or name not in declared:
            return found[0]
        if index.isdigit() and int(index) > 1:
            raise InputError(f"{found[0]} could be {name}[{index}] or a power; write the terms with brackets")
        return f"{found[1]}[{index}]"

    def change(text: str) -> str:
        text = raised.sub(term, text)
        return text if is_e_taken else re.sub(r"(?<![^\W\d])e\^(?=[{(]\s*[-−])", " exp", text)

    notation.rewrite(change)


def infer_horizon(notation: Notation, integers: list[str]) -> None:
    claims = " ".join(line.text for line in notation.lines["claim"])
    ends = re.findall(rf"(?:\[|\.\.|…)\s*({NAME})\s*(?:{_SHIFT})?[\])]", claims)
    open_ends = set(map(plain_name, ends)) - {*notation.running, *notation.definitions, *integers, "inf", "infinity"}
    if len(open_ends) == 1:
        (notation.horizon,) = open_ends
