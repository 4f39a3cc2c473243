"""Mathematics as people type or paste it, read without evaluating any Python.

Every name is a real parameter, `lambda`, `E` and `I` included, unless a `Scope` gives it a meaning. A Greek letter is
its spelled-out name.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, NoReturn

import sympy as sp

from triply.common.errors import InputError

from .formulas import Condition, Wholes, less, needs, power_needs, symbol
from .functions import log

MAX_LENGTH = 2000
MAX_DEPTH = 30
MAX_EXPONENT = 64
MAX_SIZE = 2000  # terms, once definitions are written out and powers multiplied out

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TOKEN = re.compile(
    rf"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<superscript>⁻?[{_SUPERSCRIPTS[:-1]}]+)"
    rf"|(?P<name>[^\W\d{_SUPERSCRIPTS}½¼¾][^\W{_SUPERSCRIPTS}½¼¾]*['′]?)|(?P<sign>\*\*|[<>=!]=|\S)"
)
_LOW_LETTERS = re.compile("[ₐₑₒₓₕₖₗₘₙₚₛₜᵢᵣᵤᵥⱼ]+")
_MARKS = {"-": "−–‐‑", "*": "×·⋅∙∗", "/": "÷∕⁄", "<=": "≤⩽≦", ">=": "≥⩾≧", "!=": "≠", "^": ["**"], "=": ["=="]}
_SPELLINGS = {mark: plain for plain, marks in _MARKS.items() for mark in marks}
FUNCTIONS = {"sqrt": sp.sqrt, "abs": sp.Abs, "log": log, "ln": log, "exp": sp.exp, "min": sp.Min, "max": sp.Max}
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


TermLookup = Callable[[str, sp.Expr], sp.Symbol | str]  # gives the symbol of name[index], or what is wrong with it


@dataclass(frozen=True)
class Scope:
    """What some names mean: `formulas` for the defined ones, `term` for `e[t]`, and `wholes` for the indices."""

    formulas: Mapping[str, Formula] = field(default_factory=dict)
    term: TermLookup | None = None
    wholes: Wholes = field(default_factory=dict)


PLAIN = Scope()


def plain_name(name: str) -> str:
    """Return `theta` for θ, `beta1` for β₁, `eta_t` for ηₜ and `nu_prime` for ν′."""

    def spelled(letter: str) -> str:
        words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
        if words[:1] != ["GREEK"] or "WITH" in words:
            return "_prime" if letter in "'′" else letter
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    subscripted = _LOW_LETTERS.sub(r"_\g<0>", name.strip())
    return "".join(map(spelled, unicodedata.normalize("NFKC", subscripted)))


def names_in(source: str) -> list[str]:
    """Return the names in a text as they are spelled there, without those of the functions that it calls."""
    tokens = _tokens(source)
    return [
        token.text
        for token, following in itertools.pairwise(tokens)
        if token.kind == "name" and token.text != "and" and not _is_call(token, following)
    ]


def _is_call(token: _Token, following: _Token) -> bool:
    return plain_name(token.text).lower() in FUNCTIONS and following.text in ("(", "{")


def _tokens(source: str) -> list[_Token]:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_LENGTH} characters")
    tokens = [
        _Token(str(found.lastgroup), _SPELLINGS.get(found[0], found[0]), found.start() + 1)
        for found in _TOKEN.finditer(source)
    ]
    return [*tokens, _Token("end", "", len(source) + 1)]


class _Parser:
    def __init__(self, source: str, scope: Scope) -> None:
        self.source = source
        self.scope = scope
        self.tokens = _tokens(source)
        self.at = 0
        self.depth = 0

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

    def build(self, operation: Callable[..., sp.Expr], *parts: Formula, only_if: tuple[Condition, ...] = ()) -> Formula:
        size = 1 + sum(part.size for part in parts)
        if size > MAX_SIZE:
            self.fail(f"written out, this passes the limit of {MAX_SIZE} terms")
        for need in only_if:
            if not need.symbols and need.negated().holds({}):
                self.fail(f"this is undefined, since it needs {need}")
        open_needs = [need for need in only_if if need.symbols or not need.holds({})]
        domain = (*(need for part in parts for need in part.domain), *open_needs)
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
        k = exponent.expression
        if k.is_Rational and (abs(k) > MAX_EXPONENT or k.q > 1000):
            self.fail(f"an exponent may be at most {MAX_EXPONENT} in size, with a denominator of at most 1000")
        reach = max((abs(number) for number in k.atoms(sp.Rational)), default=sp.S.One)
        if not (k.free_symbols or k.is_Rational) or reach > MAX_EXPONENT:
            self.fail(f"a number in an exponent should be rational, and at most {MAX_EXPONENT} in size")
        base = base._replace(size=base.size * max(1, int(sp.ceiling(reach))))
        power = self.build(sp.Pow, base, exponent, only_if=power_needs(base.expression, k, self.scope.wholes))
        return power if k.is_Integer else power._replace(domain=power.domain + self.split_off(base, power))

    def split_off(self, base: Formula, power: Formula) -> tuple[Condition, ...]:
        """Return what sympy's form of a root needs beyond the root: it makes √(a²·b) into |a|·√b, though a may be 0."""
        inner = needs(base.expression, self.scope.wholes)
        outer = (need for need in needs(power.expression, self.scope.wholes) if need not in inner)
        partial = (need for need in outer if need.symbols and need.symbols != base.expression.free_symbols)
        return tuple(replace(need, cautious=True) for need in partial)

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
        if _is_call(token, self.next):
            return self.call(name.lower(), ")" if self.take("(", "{") == "(" else "}", token)
        if self.take("["):
            index = self.sum()
            self.expect("]")
            term = self.scope.term(name, index.expression) if self.scope.term else "a sequence cannot appear here"
            return self.fail(term, token) if isinstance(term, str) else Formula(term)
        return self.scope.formulas.get(name) or Formula(symbol(name))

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
        only_if = (less(0, parts[0].expression),) if name in ("log", "ln") else ()
        return self.build(FUNCTIONS[name], *parts, only_if=only_if)

    def chain(self) -> list[Condition]:
        """Read a relation, or several that share their middles as in `1 < a <= 2`."""
        conditions = []
        left = self.sum()
        if self.next.text == ",":
            self.fail("give each name a relation of its own, as in a > 0, b > 0")
        if self.next.text not in _RELATIONS:
            self.expect("<=")
        while relation := self.take(*_RELATIONS):
            right = self.sum()
            low, high = (right, left) if ">" in relation else (left, right)
            domain = tuple(dict.fromkeys(left.domain + right.domain))
            conditions.append(Condition(low.expression, relation.replace(">", "<"), high.expression, domain))
            left = right
        return conditions


def parse_formula(source: str, scope: Scope = PLAIN) -> Formula:
    """Read an expression."""
    parser = _Parser(source, scope)
    formula = parser.sum()
    parser.expect("")
    return formula


def parse_conditions(source: str, scope: Scope = PLAIN) -> list[Condition]:
    """Read relations, which may be chained as in `1 < a <= 2` and joined by commas or `and`."""
    parser = _Parser(source, scope)
    conditions = parser.chain()
    while parser.take(",", "and"):
        conditions += parser.chain()
    parser.expect("")
    return conditions


def shared_ranges(source: str) -> Iterator[tuple[str, str]]:
    """Yield each pair of names that a comma may join under one range, as in `0 < a, b < 1`."""
    texts = [token.text for token in _tokens(source)]
    for before, first, comma, second, after in zip(*(texts[k:] for k in range(5)), strict=False):
        same_way = before[:1] == after[:1] and before[:1] in ("<", ">")
        if comma == "," and same_way and first != second and names_in(f"{first} {second}") == [first, second]:
            yield first, second


def define(sources: Mapping[str, str], scope: Scope = PLAIN, where: str = "define") -> Scope:
    """Return the scope with these named expressions added. They may use each other in any order."""
    named = {plain_name(name): source for name, source in sources.items()}
    if len(named) < len(sources) or len(sources) > 100:
        raise InputError(f"{where}: there may be at most 100 names, each given once")
    uses = {}
    for name, source in named.items():
        with located(f"{where}.{name}"):
            uses[name] = sorted(named.keys() & map(plain_name, names_in(source)))
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        raise InputError(f"{where}: {error.args[1][0]} is defined through itself") from None
    formulas = dict(scope.formulas)
    scope = replace(scope, formulas=formulas)
    for name in order:
        with located(f"{where}.{name}"):
            formulas[name] = parse_formula(named[name], scope)
    return scope


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say in which entry of a file an error arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
