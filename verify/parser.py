"""Mathematics as people type or paste it, read without evaluating any Python.

Every name is a real parameter, `lambda`, `E` and `I` included. A Greek letter is its spelled-out name.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, NoReturn

import sympy as sp

from triply.simulations import InputError

from .formulas import Condition, symbol

MAX_LENGTH = 2000
MAX_DEPTH = 30
MAX_EXPONENT = 64
MAX_SIZE = 2000  # terms, once definitions are written out and powers multiplied out

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TOKEN = re.compile(
    rf"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<superscript>⁻?[{_SUPERSCRIPTS[:-1]}]+)"
    rf"|(?P<name>[^\W\d{_SUPERSCRIPTS}½¼¾][^\W{_SUPERSCRIPTS}½¼¾]*['′]?)|(?P<sign>\*\*|[<>=!]=|\S)"
)
_MARKS = {"-": "−–‐‑", "*": "×·⋅∙∗", "/": "÷∕⁄", "<=": "≤⩽≦", ">=": "≥⩾≧", "!=": "≠", "^": ["**"], "=": ["=="]}
_SPELLINGS = {mark: plain for plain, marks in _MARKS.items() for mark in marks}
_FUNCTIONS = {"sqrt": sp.sqrt, "abs": sp.Abs, "log": sp.log, "ln": sp.log, "exp": sp.exp, "min": sp.Min, "max": sp.Max}
_RELATIONS = ("<=", "<", ">=", ">", "=", "!=")


class Formula(NamedTuple):
    """An expression, the conditions under which it is defined, and a bound on its written-out size."""

    expression: sp.Expr
    domain: tuple[Condition, ...] = ()
    size: int = 1


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


Lookup = Callable[[str], Formula | None]
TermLookup = Callable[[str, sp.Expr], sp.Symbol | str]  # gives the symbol of name[index], or what is wrong with it


def plain_name(name: str) -> str:
    """Return `theta` for θ, `beta1` for β₁ and `nu_prime` for ν′."""

    def spelled(letter: str) -> str:
        words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
        if words[:1] != ["GREEK"]:
            return "_prime" if letter in "'′" else letter
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    return "".join(map(spelled, unicodedata.normalize("NFKC", name.strip())))


class _Parser:
    def __init__(self, source: str, lookup: Lookup, term: TermLookup | None) -> None:
        if len(source) > MAX_LENGTH:
            raise InputError(f"the text is longer than the limit of {MAX_LENGTH} characters")
        self.source, self.lookup, self.term, self.depth, self.at = source, lookup, term, 0, 0
        self.tokens = [
            _Token(str(found.lastgroup), _SPELLINGS.get(found[0], found[0]), found.start() + 1)
            for found in _TOKEN.finditer(source)
        ] + [_Token("end", "", len(source) + 1)]

    @property
    def next(self) -> _Token:
        return self.tokens[self.at]

    def fail(self, message: str, token: _Token | None = None) -> NoReturn:
        column = (token or self.next).column
        marked = self.source[max(0, column - 25) : column - 1] + "▸" + self.source[column - 1 : column + 15]
        raise InputError(f"column {column}: {message}, at '{' '.join(marked.split())}'")

    def take(self, *texts: str) -> str | None:
        if self.next.text not in texts:
            return None
        self.at += 1
        return self.tokens[self.at - 1].text

    def expect(self, closing: str) -> None:
        if self.next.text != closing:
            follows = self.next.kind in ("name", "number") or self.next.text in ("(", "√")
            wanted = f"'{closing}'" if closing else "an operator or the end"
            self.fail("expected an operator; write * for a product" if follows else f"expected {wanted}")
        self.at += bool(closing)

    def build(self, operation: Callable[..., sp.Expr], *parts: Formula, needs: tuple[Condition, ...] = ()) -> Formula:
        size = 1 + sum(part.size for part in parts)
        if size > MAX_SIZE:
            self.fail(f"written out, this passes the limit of {MAX_SIZE} terms")
        for need in needs:
            if not need.symbols and not need.holds({}):
                self.fail(f"this is undefined, since it needs {need}")
        domain = (*(need for part in parts for need in part.domain), *(need for need in needs if need.symbols))
        try:
            return Formula(operation(*(part.expression for part in parts)), tuple(dict.fromkeys(domain)), size)
        except (ValueError, TypeError):
            self.fail("this is never a real number")

    def sum(self) -> Formula:
        left = self.product()
        while sign := self.take("+", "-"):
            left = self.build(sp.Add if sign == "+" else lambda a, b: a - b, left, self.product())
        return left

    def product(self) -> Formula:
        left = self.signed()
        while sign := self.take("*", "/"):
            right = self.signed()
            left = self.build(sp.Mul, left, right if sign == "*" else self.power(right, Formula(sp.S.NegativeOne)))
        return left

    def signed(self) -> Formula:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"the nesting passes the limit of {MAX_DEPTH}")
        if sign := self.take("+", "-", "√"):
            value = self.signed()
            if sign == "√":
                value = self.power(value, Formula(sp.S.Half))
            elif sign == "-":
                value = self.build(lambda a: -a, value)
        else:
            value = self.atom()
            if self.next.kind == "superscript":
                digits = self.next.text.translate(str.maketrans(_SUPERSCRIPTS, "0123456789-"))
                value = self.power(value, Formula(sp.Integer(int(digits))))
                self.at += 1
            elif self.take("^"):
                value = self.power(value, self.signed())
        self.depth -= 1
        return value

    def power(self, base: Formula, exponent: Formula) -> Formula:
        k, zero = exponent.expression, sp.S.Zero
        relation: str | None = "<"
        if k.is_Rational:
            if abs(k) > MAX_EXPONENT or k.q > 1000:
                self.fail(f"an exponent may be at most {MAX_EXPONENT} in size, with a denominator of at most 1000")
            relation = ("!=" if k < 0 else None) if k.is_Integer else "<" if k < 0 else "<="
        reach = max((abs(number) for number in k.atoms(sp.Rational)), default=sp.S.One)
        if k.is_number and not k.is_Rational or reach > MAX_EXPONENT:
            self.fail(f"a number in an exponent should be rational, and at most {MAX_EXPONENT} in size")
        base = base._replace(size=base.size * max(1, int(sp.ceiling(reach))))
        needs = (Condition(zero, relation, base.expression),) if relation else ()
        return self.build(sp.Pow, base, exponent, needs=needs)

    def atom(self) -> Formula:
        token = self.next
        if opening := self.take("(", "{", "|"):
            inner = self.sum()
            self.expect({"(": ")", "{": "}", "|": "|"}[opening])
            return self.build(sp.Abs, inner) if opening == "|" else inner
        if token.kind not in ("number", "name"):
            self.fail("expected a number, a name or '('")
        self.at += 1
        if token.kind == "number":
            mantissa, _, exponent = token.text.lower().partition("e")
            if len(mantissa) > 60 or abs(int(exponent or 0)) > 300:
                self.fail("a number may have at most 60 digits, and an exponent of at most 300", token)
            return Formula(sp.Rational(Fraction(token.text)), (), 1 + (len(mantissa) + abs(int(exponent or 0))) // 10)
        name = plain_name(token.text)
        if name.lower() in _FUNCTIONS and (opening := self.take("(", "{")):
            return self.call(name.lower(), ")" if opening == "(" else "}", token)
        if self.take("["):
            index = self.sum()
            self.expect("]")
            term = self.term(name, index.expression) if self.term else "a sequence cannot appear here"
            return self.fail(term, token) if isinstance(term, str) else Formula(term)
        return self.lookup(name) or Formula(symbol(name))

    def call(self, name: str, closing: str, token: _Token) -> Formula:
        parts = [self.sum()]
        while self.take(","):
            parts.append(self.sum())
        self.expect(closing)
        if len(parts) > (8 if name in ("min", "max") else 1):
            self.fail(f"{name} has too many arguments", token)
        if name == "sqrt":
            return self.power(parts[0], Formula(sp.S.Half))
        if name == "exp" and any(abs(number) > 1000 for number in parts[0].expression.atoms(sp.Rational)):
            self.fail("a number within exp may be at most 1000 in size", token)
        needs = (Condition(sp.S.Zero, "<", parts[0].expression),) if name in ("log", "ln") else ()
        return self.build(_FUNCTIONS[name], *parts, needs=needs)


def _nothing(name: str) -> None:
    return None


def parse_formula(source: str, lookup: Lookup = _nothing, term: TermLookup | None = None) -> Formula:
    """Read an expression. `lookup` gives the meaning of defined names, and `term` that of `e[t]`."""
    parser = _Parser(source, lookup, term)
    formula = parser.sum()
    parser.expect("")
    return formula


def parse_conditions(source: str, lookup: Lookup = _nothing, term: TermLookup | None = None) -> list[Condition]:
    """Read relations, which may be chained as in `1 < a <= 2` and joined by commas or `and`."""
    parser, conditions = _Parser(source, lookup, term), []
    while True:
        left = parser.sum()
        if parser.next.text not in _RELATIONS:
            parser.expect("<=")
        while relation := parser.take(*_RELATIONS):
            right = parser.sum()
            low, high = (right, left) if ">" in relation else (left, right)
            domain = tuple(dict.fromkeys(left.domain + right.domain))
            conditions.append(Condition(low.expression, relation.replace(">", "<"), high.expression, domain))
            left = right
        if not parser.take(",", "and"):
            parser.expect("")
            return conditions


class Definitions:
    """Named expressions, which may use each other in any order."""

    def __init__(self, sources: Mapping[str, str], term: TermLookup | None = None) -> None:
        self.sources, self.term = {plain_name(name): source for name, source in sources.items()}, term
        if len(self.sources) < len(sources) or len(sources) > 100:
            raise InputError("define: there may be at most 100 names, each given once")
        self.formulas: dict[str, Formula] = {}
        uses = {
            name: {plain_name(found[0]) for found in _TOKEN.finditer(source)} & self.sources.keys()
            for name, source in self.sources.items()
        }
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            raise InputError(f"define: {error.args[1][0]} is defined through itself") from None
        for name in order:
            with located(f"define.{name}"):
                self.formulas[name] = self.formula(self.sources[name])

    def formula(self, source: str) -> Formula:
        return parse_formula(source, self.formulas.get, self.term)

    def conditions(self, source: str) -> list[Condition]:
        return parse_conditions(source, self.formulas.get, self.term)


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say in which entry of a file an error arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
