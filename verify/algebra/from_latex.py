"""Pasted LaTeX as the parser's own text. Subscripts are left in braces, for the reader to tell terms from names."""

import re
from collections.abc import Collection
from typing import NoReturn

from triply.common.errors import InputError

from .tokens import CALLED_ONLY, FUNCTION_NAMES, GREEK, MAX_DEPTH, NAME, require_short, tokens

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z][A-Za-z0-9]*|[0-9]+(?:\.[0-9]+)?|[<>!]=|\.\.\.?|\S", re.S)
_SPELLINGS = {
    "<=": "le leq leqslant",
    ">=": "ge geq geqslant",
    "<": "lt",
    ">": "gt",
    "!=": "ne neq",
    "*": "cdot times ast",
    "/": "div",
    "∈": "in",
    "∀": "forall",
    "∃": "exists",
    "..": "dots ldots cdots",
    "(": "{ lbrace",
    ")": "} rbrace",
    "|": "vert lvert rvert",
    "‖": "| Vert lVert rVert",
    "⟨": "langle",
    "⟩": "rangle",
    "∇": "nabla",
    "infinity": "infty",
    "star": "star",
    "ell": "ell",
    "ϵ": "varepsilon",
    "ϕ": "varphi",
    "ϑ": "vartheta",
    "ϱ": "varrho",
}
_PLAIN = {f"\\{command}": plain for plain, commands in _SPELLINGS.items() for command in commands.split()}
_PLAIN |= {f"\\{word}": word for word in (*GREEK, *FUNCTION_NAMES)} | {r"\epsilon": "ε", r"\phi": "φ"}
_SIZES = re.compile(r"\\(left|right|[bB]igg?[lr]?)")
_LAYOUT = {"$", "&", "~", *(f"\\{word}" for word in (*",;:! ()[]\\", "quad", "qquad", "displaystyle", "limits"))}
_FRACTIONS = (r"\frac", r"\dfrac", r"\tfrac", r"\nicefrac")
_UPRIGHT = (r"\text", r"\textrm", r"\mathrm", r"\mbox", r"\operatorname", r"\mathbb", r"\mathbf", r"\boldsymbol")
_ACCENTS = (r"\bar", r"\overline", r"\hat", r"\widehat", r"\tilde", r"\widetilde", r"\mathcal")
_ROUNDINGS = {r"\lceil": ("ceil", r"\rceil"), r"\lfloor": ("floor", r"\rfloor")}
_OVER_RANGES = (r"\sum", r"\prod", r"\min", r"\max")
_WORDS = {*GREEK, *FUNCTION_NAMES, *CALLED_ONLY, "and", "for", "all", "some"}
_ENDS_OF_A_PRODUCT = {*"+-−,=<>≤≥)]}", "<=", ">=", "!=", "∀", r"\rceil", r"\rfloor", r"\quad", r"\qquad", "$", ""}

# Between double quotes, TOML and Python take the start of these commands for a control character.
_ESCAPED = {"\t": "t", "\n": "n", "\r": "r", "\f": "f", "\b": "b", "\a": "a", "\v": "v"}
_COMMANDS = {*_PLAIN, *_FRACTIONS, *_UPRIGHT, *_ACCENTS, r"\right", r"\big", r"\bigl", r"\bigr", r"\rceil", r"\rfloor"}


def with_backslashes(source: str) -> str:
    """Undo what double quotes did to `\\frac` or `\\theta`."""

    def restored(found: re.Match[str]) -> str:
        command = f"\\{_ESCAPED[found[1]]}{found[2]}"
        is_layout_too = found[1] == "\n" and found[2] in ("e", "u") and "\\" not in source
        return command if command in _COMMANDS and not is_layout_too else found[0]

    return re.sub(f"([{''.join(_ESCAPED)}])([a-z]+)", restored, source)


def is_latex(source: str) -> bool:
    return "\\" in source or "$" in source


def _range(below: str, above: str) -> str | None:
    """Return `t = a..b`, from the limits as they are written under and over a sum."""
    below = " ".join(token.text for token in tokens(below)).strip()
    if above and re.fullmatch(rf"{NAME} = .+", below):
        return f"{below}..{above}"
    if found := re.fullmatch(rf"(.+) (<=?) ({NAME}) (<=?) (.+)", below):
        low, after, variable, before, high = found.groups()
        return f"{variable} = {low}{' + 1' * (after == '<')}..{high}{' - 1' * (before == '<')}"
    if found := re.fullmatch(rf"({NAME}) (?:= |∈ \( )([^,]+) ,(?: [0-9]+ ,)* \.\. , (.+)", below):
        return f"{found[1]} = {found[2]}..{found[3].removesuffix(')') if '∈' in below else found[3]}"
    if found := re.fullmatch(rf"({NAME}) ∈ \[ ([^,]+) \]", below):
        return f"{found[1]} = 1..{found[2]}"
    return None


class _Converter:
    def __init__(self, source: str, known: Collection[str], index: str) -> None:
        self.known = {*known, *_WORDS}
        self.index = index
        self.depth = 0
        self.tokens = self._without_sizes(_TOKEN.findall(source))[::-1]  # the next one is last

    @staticmethod
    def _without_sizes(written: list[str]) -> list[str]:
        """Drop `\\left` and its like. The square brackets that they size only group, unless they are an interval's."""
        kept: list[str] = []
        for before, token in zip(["", *written], written, strict=False):
            groups = _SIZES.fullmatch(before) and r"\in" not in kept
            if not _SIZES.fullmatch(token):
                kept.append({"[": "(", "]": ")"}.get(token, token) if groups else token)
        return kept

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def fail(self, message: str) -> NoReturn:
        raise InputError(f"{message}, in the LaTeX before '{' '.join(self.tokens[:-7:-1]) or 'its end'}'")

    def take(self, token: str) -> bool:
        return self.next == token and bool(self.tokens.pop())

    def until(self, closing: str) -> str:
        parts = []
        while self.next not in (closing, ""):
            parts.append(self.item())
        if closing and not self.take(closing):
            self.fail(f"expected {closing}")
        return " ".join(filter(None, parts))

    def argument(self) -> str:
        """Read a group, or else one character or command, as TeX does."""
        if self.take("{"):
            return self.deeper("}")
        if not self.tokens:
            self.fail("an argument is missing")
        token = self.tokens.pop()
        if token.isalnum() and token[1:]:
            self.tokens.append(token[1:])
            return token[0]
        return self.symbol(token)

    def deeper(self, closing: str) -> str:
        self.descend(1)
        inner = self.until(closing)
        self.descend(-1)
        return inner

    def descend(self, levels: int) -> None:
        self.depth += levels
        if self.depth > MAX_DEPTH:
            self.fail(f"the nesting passes the limit of {MAX_DEPTH}")

    def scripts(self) -> tuple[str, str]:
        """Read a subscript and a superscript, in either order."""
        below = above = ""
        while self.next in ("_", "^"):
            mark = self.tokens.pop()
            if below if mark == "_" else above:
                self.fail("a script is doubled; add braces")
            if mark == "_":  # L_max is no product, though e_tb is
                is_word = self.next.isalnum() and not self.next.startswith(self.index)
                below = self.tokens.pop() if is_word else self.argument()
            elif self.next == "(":
                self.tokens.pop()
                above = self.bracketed()
            else:
                above = self.tokens.pop() if self.next[:1].isdigit() else self.argument()
        return below, above

    def bracketed(self) -> str:
        parts, open_brackets = [], 1
        while self.tokens and (open_brackets := open_brackets + (self.next == "(") - (self.next == ")")):
            parts.append(self.item())
        if not self.take(")"):
            self.fail("expected )")
        return " ".join(parts)

    def item(self) -> str:
        self.descend(1)
        token = self.tokens.pop()
        if token in _OVER_RANGES and self.next in ("_", "^", r"\limits"):
            written = self.over_range(token[1:])
        else:
            written = self.scripted(self.symbol(token))
        self.descend(-1)
        return written

    def scripted(self, base: str) -> str:
        while self.next in ("'", "′"):
            base += self.tokens.pop()
        below, above = self.scripts()
        if base in ("log", "ln") and above and not below:
            argument = f"({self.bracketed()})" if self.take("(") else f"({self.argument()})"
            return f"{base}{argument}^{{{above}}}"
        if above in ("*", "star"):
            base, above = f"{base}_star", ""
        below = "star" if below == "*" else below
        return base + (f"_{{{below}}}" if below else "") + (f"^{{{above}}}" if above else "")

    def symbol(self, token: str) -> str:
        self.descend(1)
        written = self._symbol(token)
        self.descend(-1)
        return written

    def _symbol(self, token: str) -> str:
        if token == "{":
            return f"({self.until('}')})"
        if token in _FRACTIONS:
            return f"(({self.argument()})/({self.argument()}))"
        if token == r"\sqrt":
            degree = self.until("]") if self.take("[") else ""
            return f"(({self.argument()})^(1/({degree})))" if degree else f"sqrt({self.argument()})"
        if token in _ROUNDINGS:
            name, closing = _ROUNDINGS[token]
            return f"{name}({self.until(closing)})"
        if token in _UPRIGHT and self.take("{"):
            words = []
            while self.tokens and not self.take("}"):
                words.append(_PLAIN.get(self.next, self.next).replace("$", ""))
                self.tokens.pop()
            return " ".join(words)
        if token in _ACCENTS:
            name, mark = self.argument(), token[1:].removeprefix("wide").removeprefix("math").replace("overline", "bar")
            return name if name == "O" else f"{name}_{mark}"
        if token in _LAYOUT:
            return ""
        if token.startswith("\\"):
            return _PLAIN.get(token) or self.fail(f"{token} is not known here")
        if token.isalpha() and token[1:] and token not in self.known:  # letters side by side are a product
            self.tokens.append(token[1:])
            return token[0]
        return token

    def over_range(self, kind: str) -> str:
        """Read a sum or the like. It reaches to the end of the product that follows it."""
        self.take(r"\limits")
        limits = _range(*self.scripts()) or self.fail(rf"give both limits, as in \{kind}_{{t=1}}^{{T}}")
        parts: list[str] = []
        open_brackets = 0
        while self.tokens and (open_brackets or not self._ends_product(parts)):
            if self.next in _OVER_RANGES and parts[-1:] == ["/"] and not open_brackets:
                self.fail(rf"the divisor could be inside the \{kind} or outside it; use \frac")
            parts.append(self.item())
            open_brackets += (parts[-1] in ("(", "[")) - (parts[-1][:1] in (")", "]"))
        return f"{kind}({' '.join(parts)}, {limits})"

    def _ends_product(self, parts: list[str]) -> bool:
        return bool(parts) and (_PLAIN.get(self.next, self.next) in _ENDS_OF_A_PRODUCT or self.next == r"\text")


def from_latex(source: str, known: Collection[str] = (), index: str = "t") -> str:
    """Convert a formula. Letters side by side are multiplied, unless they spell one of the `known` names."""
    require_short(source)
    plain = _Converter(source, known, index).until("")
    return plain.strip().rstrip(".,").strip()
