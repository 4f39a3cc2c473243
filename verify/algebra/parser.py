"""Mathematics as people type or paste it, read without evaluating any Python.

Every name is a real parameter, `lambda`, `E` and `I` included, unless a `Scope` gives it a meaning. A Greek letter is
its spelled-out name.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NoReturn

import sympy as sp

from triply.common.errors import InputError

from .exact import Undefined
from .formulas import Condition, choice_needs, less, needs, power_needs, symbol
from .functions import Choice, ceil, floor, log
from .scope import PLAIN, Calls, Formula, Range, Relation, Scope
from .tokens import MAX_DEPTH, RELATIONS, SUPERSCRIPTS, Token, is_call, plain_name, tokens

MAX_EXPONENT = 64
MAX_SIZE = 2000  # terms, once definitions are written out and powers multiplied out

_FUNCTIONS = {"abs": sp.Abs, "log": log, "ln": log, "exp": sp.exp, "min": sp.Min, "max": sp.Max}
_FUNCTIONS |= {"floor": floor, "ceil": ceil}
_CLOSING = {"(": ")", "{": "}", "[": "]", "|": "|", "⌈": "⌉", "⌊": "⌋"}
_AROUND = {"|": sp.Abs, "⌈": ceil, "⌊": floor}


class _Parser:
    def __init__(self, source: str, scope: Scope) -> None:
        self.source = source
        self.scope = scope
        self.tokens = tokens(source)
        self.at = 0
        self.depth = 0
        self.norm_depths: list[int] = []  # of the open ‖
        self.running: tuple[sp.Symbol, ...] = ()  # the variables of the sums that are open
        self.loose_end: tuple[int, int] | None = None  # the tokens of a factor such as √t, whose reach is in doubt

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def fail(self, message: str, token: Token | None = None) -> NoReturn:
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
        """Apply an operation to numbers."""
        if any(part.is_vector for part in parts):
            self.fail("a number is needed here, and this is a vector; use norm or dot")
        return self.joined(operation, parts, only_if)

    def joined(
        self, operation: Callable[..., sp.Expr], parts: Sequence[Formula], only_if: tuple[Condition, ...] = ()
    ) -> Formula:
        """Apply an operation whose result is a vector if any part is."""
        size = 1 + sum(part.size for part in parts)
        if size > MAX_SIZE:
            self.fail(f"written out, this passes the limit of {MAX_SIZE} terms")
        for need in only_if:
            if not need.symbols and need.negated().holds({}):
                self.fail(f"this is undefined, since it needs {need}")
        open_needs = [need for need in only_if if need.symbols or not need.holds({})]
        domain = (*(need for part in parts for need in part.domain), *open_needs)
        try:
            value = operation(*(part.expression for part in parts))
        except (ValueError, TypeError, Undefined):
            self.fail("this is never a real number")
        return Formula(value, tuple(dict.fromkeys(domain)), size, any(part.is_vector for part in parts))

    def require_alike(self, one: Formula, other: Formula, token: Token, joint: str) -> None:
        """The number 0 may stand for the zero vector."""
        vector, number = (one, other) if one.is_vector else (other, one)
        if vector.is_vector and not number.is_vector and number.expression != 0:
            self.fail(f"a vector cannot be {joint} a number", token)

    def sum(self) -> Formula:
        left = self.product()
        while sign := self.take("+", "-"):
            token, right = self.next, self.product()
            self.require_alike(left, right, token, "added to")
            left = self.joined(sp.Add if sign == "+" else lambda a, b: a - b, (left, right)).written_as(
                sign, left, right
            )
        return left

    def written(self, first: int, end: int) -> str:
        return self.source[self.tokens[first].column - 1 : self.tokens[end].column - 1].strip()

    def product(self) -> Formula:
        left = self.signed()
        divisor_at = None
        while (sign := self.take("*", "/")) or self.multiplies(divisor_at):
            divisor_at = self.at if sign == "/" else None
            right = self.signed()
            if left.is_vector and right.is_vector and sign != "/":
                self.fail("two vectors cannot be multiplied; write dot(u, v)")
            factor = self.power(right, Formula(sp.S.NegativeOne)) if sign == "/" else right
            left = self.joined(sp.Mul, (left, factor)).written_as(sign or "*", left, right)
        return left

    def multiplies(self, divisor_at: int | None) -> bool:
        """Return whether another factor follows with no sign. It is refused where it may belong to the last one."""
        follows = (self.next.kind == "name" and self.next.text != "and") or self.next.text in tuple("(√⌈⌊⟨∇")
        follows = follows or (self.next.text == "‖" and self.depth not in self.norm_depths)
        if not (follows and self.scope.side_by_side):
            return False
        in_doubt = self.loose_end[0] if self.loose_end and self.loose_end[1] == self.at else divisor_at
        if in_doubt is None:
            return True
        token, middle = self.next, self.at
        self.signed()
        mark, one, other = self.tokens[in_doubt - 1].text, self.written(in_doubt, middle), self.written(middle, self.at)
        self.fail(f"this could be {mark}({one}*{other}) or {mark}({one})*{other}; write one of them", token)

    def signed(self) -> Formula:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"the nesting passes the limit of {MAX_DEPTH}")
        if sign := self.take("+", "-", "√"):
            value = self.signed() if sign != "√" else self.power(self.unbracketed(), Formula(sp.S.Half))
            value = self.joined(lambda a: -a, [value]).written_as("neg", value) if sign == "-" else value
        else:
            value = self.atom()
            if self.next.kind == "superscript":
                digits = self.next.text.translate(str.maketrans(SUPERSCRIPTS, "0123456789-"))
                if "-" in digits[1:] or len(digits) > 9:
                    self.fail(f"an exponent may be at most {MAX_EXPONENT} in size")
                value = self.power(value, Formula(sp.Integer(int(digits))))
                self.at += 1
            elif self.take("^"):
                value = self.power(value, self.unbracketed(ends_at_space=True))
        self.depth -= 1
        return value

    def unbracketed(self, *, ends_at_space: bool = False) -> Formula:
        """Read the operand of √, log or ^, and note if no bracket says where it ends."""
        first = self.at
        operand = self.signed()
        has_space = self.source[self.next.column - 2].isspace()
        if self.tokens[first].text not in _CLOSING and not (ends_at_space and (has_space or self.next.text == "(")):
            self.loose_end = (first, self.at)
        return operand

    def power(self, base: Formula, exponent: Formula) -> Formula:
        k = exponent.expression
        if k.is_Rational and (abs(k) > MAX_EXPONENT or k.q > 1000):
            self.fail(f"an exponent may be at most {MAX_EXPONENT} in size, with a denominator of at most 1000")
        reach = max((abs(number) for number in k.atoms(sp.Rational)), default=sp.S.One)
        if not (k.free_symbols or k.is_Rational) or reach > MAX_EXPONENT:
            self.fail(f"a number in an exponent should be rational, and at most {MAX_EXPONENT} in size")
        base = base._replace(size=base.size * max(1, int(sp.ceiling(reach))))
        power = self.build(sp.Pow, base, exponent, only_if=power_needs(base.expression, k, self.scope.wholes))
        power = power.written_as("sqrt", base) if k == sp.S.Half else power.written_as("^", base, exponent)
        return power if k.is_Integer else power._replace(domain=power.domain + self.split_off(base, power))

    def split_off(self, base: Formula, power: Formula) -> tuple[Condition, ...]:
        """Return what sympy's form of a root needs beyond the root: it makes √(a²·b) into |a|·√b, though a may be 0."""
        inner = needs(base.expression, self.scope.wholes)
        outer = (need for need in needs(power.expression, self.scope.wholes) if need not in inner)
        partial = (need for need in outer if need.symbols and need.symbols != base.expression.free_symbols)
        return tuple(replace(need, cautious=True) for need in partial)

    def atom(self) -> Formula:
        token = self.next
        if opening := self.take(*_CLOSING):
            inner = self.sum()
            self.expect(_CLOSING[opening])
            if opening not in _AROUND:
                return inner.written_as("()", inner)
            return self.build(_AROUND[opening], inner).written_as(_AROUND[opening].__name__.lower(), inner)
        if self.scope.calls and token.text in ("‖", "⟨", "∇"):
            return self.in_signs(self.scope.calls, token)
        if token.kind not in ("number", "name"):
            self.fail("expected a number, a name or '('")
        self.at += 1
        if token.kind == "number":
            mantissa, _, exponent = token.text.lower().partition("e")
            if len(mantissa) > 60 or abs(int(exponent or 0)) > 300:
                self.fail("a number may have at most 60 digits, and an exponent of at most 300", token)
            return Formula(sp.Rational(Fraction(token.text)), (), 1 + (len(mantissa) + abs(int(exponent or 0))) // 10)
        name = plain_name(token.text)
        if is_call(token, self.next):
            return self.call(name.lower(), token)
        if self.scope.calls and name in self.scope.calls and (opening := self.take("(", "[")):
            return self.called(self.scope.calls, name, self.listed_until(_CLOSING[opening]), token)
        if self.take("["):
            index = self.sum()
            self.expect("]")
            term = self.scope.term(name, index) if self.scope.term else "a sequence cannot appear here"
            return self.fail(term, token) if isinstance(term, str) else term
        if self.running and self.scope.sequences and (fault := self.scope.sequences.misplaced(name, self.running[-1])):
            self.fail(fault, token)
        return self.scope.formulas.get(name) or Formula(symbol(name))

    def listed(self) -> list[Formula]:
        parts = [self.sum()]
        while self.take(","):
            parts.append(self.sum())
        return parts

    def listed_until(self, closing: str) -> list[Formula]:
        parts = self.listed()
        self.expect(closing)
        return parts

    def called(self, calls: Calls, name: str, parts: list[Formula], token: Token) -> Formula:
        value = calls.apply(name, parts)
        if isinstance(value, str):
            self.fail(value, token)
        return (
            self.joined(lambda *_: value.expression, parts)._replace(is_vector=value.is_vector).written_as(name, *parts)
        )

    def in_signs(self, calls: Calls, token: Token) -> Formula:
        """Read ‖u‖, ⟨u, v⟩ or ∇f(x)."""
        self.at += 1
        if token.text == "⟨":
            return self.called(calls, "dot", self.listed_until("⟩"), token)
        if token.text == "‖":
            self.norm_depths.append(self.depth)
            parts = self.listed_until("‖")
            self.norm_depths.pop()
            return self.called(calls, "norm", parts, token)
        function = Formula(symbol(plain_name(self.next.text)))
        self.at += self.next.kind == "name"
        self.expect("(")
        return self.called(calls, "grad", [function, *self.listed_until(")")], token)

    def call(self, name: str, token: Token) -> Formula:
        if not (opening := self.take("(", "{")):
            return self.applied(name, [self.unbracketed()], token)
        if name == "if":
            value = self.choice()
        elif name in ("sum", "prod", "min", "max") and (comma := self.range_ahead()):
            value = self.over_range(name, comma, token)
        else:
            value = self.applied(name, self.listed(), token)
        self.expect(_CLOSING[opening])
        return value

    def applied(self, name: str, parts: list[Formula], token: Token) -> Formula:
        if name in ("sum", "prod"):
            self.fail(f"give the range, as in {name}(e[t], t = 1..T)", token)
        if len(parts) > (8 if name in ("min", "max") else 1):
            self.fail(f"{name} has too many arguments", token)
        if name == "sqrt":
            return self.power(parts[0], Formula(sp.S.Half))
        if name == "exp" and any(abs(number) > 1000 for number in parts[0].expression.atoms(sp.Rational)):
            self.fail("a number within exp may be at most 1000 in size", token)
        only_if = (less(0, parts[0].expression),) if name in ("log", "ln") else ()
        return self.build(_FUNCTIONS[name], *parts, only_if=only_if).written_as(name, *parts)

    def choice(self) -> Formula:
        """Read the three parts of `if(condition, a, b)`."""
        tests = self.chain([self.sum()])
        while self.take("and"):
            tests += self.chain([self.sum()])
        self.expect(",")
        value = self.sum()
        self.expect(",")
        otherwise = self.sum()
        for relation in reversed(tests):
            test, size = relation.condition, relation.left.size + relation.right.size
            has_vectors = any(self.scope.formulas.get(name.name, value).is_vector for name in test.gap.free_symbols)
            if has_vectors and test.relation == "=":
                self.fail("a choice cannot test an equation with vectors in it")
            gap = {"<=": test.gap, "<": -test.gap}.get(test.relation, -abs(test.gap))
            branches = (value, otherwise) if test.relation in ("<=", "=") else (otherwise, value)
            value = self.build(Choice, Formula(gap, (), size), *branches)
            value = value._replace(domain=choice_needs(gap, test.domain, *(branch.domain for branch in branches)))
        return value

    def range_ahead(self) -> int | None:
        """Return the place of the comma in `body, t = a..b`, if the open call has that form."""
        depth = 0
        for place in range(self.at, len(self.tokens) - 2):
            text, variable, following = self.tokens[place].text, *self.tokens[place + 1 : place + 3]
            depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
            if depth < 0:
                break
            if (depth, text, variable.kind, following.text) == (0, ",", "name", "="):
                return place
        return None

    def over_range(self, kind: str, comma: int, token: Token) -> Formula:
        """Read the range first, since the body's domain depends on it."""
        scope, outer, body_at = self.scope, self.running, self.at
        variable = symbol(plain_name(self.tokens[comma + 1].text))
        if scope.sequences is None:
            self.fail(f"a {kind} over a range cannot appear here", token)
        if variable.name in scope.formulas:
            self.fail(f"{variable} is defined, so a {kind} cannot run over it", token)
        self.at = comma + 3
        first = self.sum()
        self.expect("..")
        span = Range(variable, first, self.sum(), outer)
        end, self.at = self.at, body_at
        least = int(first.expression) if first.expression.is_Integer else None
        self.scope, self.running = replace(scope, wholes={**scope.wholes, variable: least}), (*outer, variable)
        body = self.sum()
        if self.at != comma:
            self.fail("expected the range")
        self.scope, self.running, self.at = scope, outer, end
        value = scope.sequences.over_range(kind, body, span)
        return self.fail(value, token) if isinstance(value, str) else self.build(lambda same: same, value)

    def relations(self) -> list[Relation]:
        """Read a chain, whose first side may be several expressions as in `a, b > 0`."""
        lefts = [self.sum()]
        while self.take(","):
            lefts.append(self.sum())
            if not all(left.expression.is_Symbol for left in lefts):
                self.fail("only names may share a relation, as in a, b > 0; and a decimal has a point")
        if self.take("∈"):
            return self.interval(lefts)
        return self.chain(lefts)

    def chain(self, lefts: list[Formula]) -> list[Relation]:
        """Read the rest of `1 < a <= 2`."""
        found = []
        if self.next.text not in RELATIONS:
            self.expect("<=")
        while relation := self.take(*RELATIONS):
            token, right = self.next, self.sum()
            for left in lefts:
                self.require_alike(left, right, token, "compared with")
                if (left.is_vector or right.is_vector) and relation != "=":
                    self.fail("vectors have no order; use norm or dot", token)
            found += [_related(left, relation, right) for left in lefts]
            lefts = [right]
        return found

    def interval(self, members: list[Formula]) -> list[Relation]:
        opening = self.take("(", "[") or self.fail("expected an interval, such as (0, 1]")
        low = self.sum()
        self.expect(",")
        high = None if self.take("∞", "infinity", "inf") else self.sum()
        closing = self.take(")", "]") or self.fail("expected ')' or ']'")
        self.build(sp.Tuple, low, *members, *filter(None, [high]))  # all are numbers
        found = [_related(low, "<" if opening == "(" else "<=", member) for member in members]
        return found + [_related(member, "<" if closing == ")" else "<=", high) for member in members if high]


def _related(left: Formula, relation: str, right: Formula) -> Relation:
    low, high = (right, left) if ">" in relation else (left, right)
    return Relation(low, relation.replace(">", "<"), high)


def parse_formula(source: str, scope: Scope = PLAIN) -> Formula:
    """Read an expression."""
    parser = _Parser(source, scope)
    formula = parser.sum()
    parser.expect("")
    return formula


def parse_relations(source: str, scope: Scope = PLAIN) -> list[Relation]:
    """Read relations, which may be chained as in `1 < a <= 2` and joined by commas or `and`."""
    parser = _Parser(source, scope)
    relations = parser.relations()
    while parser.take(",", "and"):
        relations += parser.relations()
    parser.expect("")
    return relations


def parse_conditions(source: str, scope: Scope = PLAIN) -> list[Condition]:
    return [relation.condition for relation in parse_relations(source, scope)]
