"""Conditions as SMT-LIB over polynomials. The solver reads this very text, and `--smtlib` writes it.

Roots, maxima and absolute values become new unknowns, and denominators are cleared. Any other function becomes an
unknown of which only a few named facts are stated, so `unsat` is still a proof, but a model may be spurious.

The text asserts that every expression in it is defined. `kernel` proves that of a goal before it asks.
"""

from collections.abc import Iterable
from itertools import pairwise

import sympy as sp

from . import exact
from .formulas import Condition, evaluate, log
from .printing import text

MAX_ROOT = 12
DIGITS = 24  # of the enclosure of a constant such as log(2)

POWERS = "a power of a positive base is positive, and stays on its base's side of 1"
EXPONENTIAL = "exp(x) is positive, at least 1 + x, and at least 1 + x + x^2/2 for x >= 0"
LOGARITHM = "1 - 1/x <= log(x) <= x - 1"


class Unsupported(Exception):
    """An expression is not a real number."""


def _is_linear(expression: sp.Expr) -> bool:
    if expression.is_Atom:
        return True
    varying = [part for part in expression.args if not part.is_number]
    is_combination = expression.is_Add or (expression.is_Mul and len(varying) == 1)
    return is_combination and all(map(_is_linear, varying))


def _call(operator: str, *parts: str) -> str:
    if operator == "and" and len(parts) == 1:
        return parts[0]
    return f"({operator} {' '.join(parts)})"


def _number(value: sp.Rational) -> str:
    size = f"{abs(value.p)}.0" if value.q == 1 else _call("/", f"{abs(value.p)}.0", f"{value.q}.0")
    return _call("-", size) if value < 0 else size


def variable(name: sp.Symbol) -> str:
    """Return the name in SMT-LIB, which takes only ASCII and reserves words such as `let`."""
    return "?" + name.name.encode("ascii", "xmlcharrefreplace").decode()


class Encoding:
    """The conjunction of some conditions."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self.linear = True
        self.facts: dict[str, None] = {}  # those named above that it states
        self.loose: list[sp.Expr] = []  # the parts that it pins down only by those
        self._unknowns: dict[sp.Basic, sp.Symbol] = {}
        self._variables: dict[str, None] = {}
        self._assertions: list[str] = []
        for condition in dict.fromkeys(part for whole in conditions for part in (*whole.domain, whole)):
            difference = self._rational(condition.left - condition.right)
            self._assertions.append(self._compare(difference, condition.relation))

    def script(self) -> str:
        declarations = [f"(declare-const |{name}| Real)" for name in self._variables]
        assertions = [_call("assert", assertion) for assertion in self._assertions]
        return "\n".join(declarations + assertions)

    def _rational(self, expression: sp.Expr) -> sp.Expr:
        """Return a rational function of the parameters and of new unknowns that equals `expression`."""
        if expression.is_Symbol or expression.is_Rational:
            return expression
        if expression.is_Add or expression.is_Mul:
            return expression.func(*map(self._rational, expression.args))
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= MAX_ROOT:
            return self._root(self._rational(expression.base), expression.exp.q) ** expression.exp.p
        if isinstance(expression, sp.Max):
            return self._largest([self._rational(part) for part in expression.args])
        if isinstance(expression, sp.Min):
            return -self._largest([-self._rational(part) for part in expression.args])
        if isinstance(expression, sp.Abs):
            inner = self._rational(expression.args[0])
            return self._largest([inner, -inner])
        return self._loose(expression)

    def _unknown(self, key: sp.Basic) -> sp.Symbol:
        return self._unknowns.setdefault(key, sp.Symbol(f"aux!{len(self._unknowns)}"))

    def _root(self, base: sp.Expr, degree: int) -> sp.Expr:
        if degree == 1:
            return base
        key = sp.Tuple(base, degree)
        if key not in self._unknowns:
            root = self._unknown(key)
            self._assertions += [self._at_most(0, root), self._compare(root**degree - base, "=")]
        return self._unknowns[key]

    def _largest(self, parts: list[sp.Expr]) -> sp.Symbol:
        key = sp.Tuple(sp.Tuple(*parts))
        if key not in self._unknowns:
            top = self._unknown(key)
            self._assertions += [self._at_most(part, top) for part in parts]
            self._assertions.append(_call("or", *(self._compare(part - top, "=") for part in parts)))
        return self._unknowns[key]

    def _loose(self, expression: sp.Expr) -> sp.Symbol:
        if expression not in self._unknowns:
            value = self._unknown(expression)
            if expression.free_symbols:
                self.loose.append(expression)
            known = self._facts(expression, value) if expression.free_symbols else self._enclosure(expression, value)
            self._assertions += known
        return self._unknowns[expression]

    def _enclosure(self, constant: sp.Expr, value: sp.Symbol) -> list[str]:
        try:
            ball = evaluate(constant, {})
            low = exact.round_down(ball, DIGITS)
            high = -exact.round_down(-ball, DIGITS)
        except exact.Undefined as error:
            raise Unsupported(str(error)) from None
        return [self._at_most(sp.Rational(low), value), self._at_most(value, sp.Rational(high))]

    def _facts(self, expression: sp.Expr, value: sp.Symbol) -> list[str]:
        parts = [self._rational(part) for part in expression.args]
        if isinstance(expression, log):
            self.facts[LOGARITHM] = None
            (x,) = parts
            return [self._less(0, x), self._at_most(1 - 1 / x, value), self._at_most(value, x - 1)]
        if isinstance(expression, sp.exp):
            self.facts[EXPONENTIAL] = None
            (x,) = parts
            quadratic = _call("=>", self._at_most(0, x), self._at_most(1 + x + x**2 / 2, value))
            return [self._less(0, value), self._at_most(1 + x, value), quadratic]
        if expression.is_Pow:
            self.facts[POWERS] = None
            base, exponent = parts
            return [*self._power_facts(base, exponent, value, "<"), *self._power_facts(base, exponent, value, "<=")]
        raise Unsupported(f"{text(expression)} is beyond the prover")

    def _power_facts(self, base: sp.Expr, exponent: sp.Expr, power: sp.Symbol, relation: str) -> list[str]:
        """Return the facts about base^exponent, which hold with < throughout and with <= throughout."""

        def rising(*values: sp.Expr | int) -> str:
            return _call("and", *(self._compare(low - high, relation) for low, high in pairwise(values)))

        return [
            _call("=>", rising(0, base), rising(0, power)),
            _call("=>", rising(0, exponent), _call("=>", rising(-1, base, 1), rising(-1, power, 1))),
            _call("=>", rising(0, exponent), _call("=>", rising(1, base), rising(1, power))),
        ]

    def _at_most(self, left: sp.Expr | int, right: sp.Expr | int) -> str:
        return self._compare(left - right, "<=")

    def _less(self, left: sp.Expr | int, right: sp.Expr | int) -> str:
        return self._compare(left - right, "<")

    def _compare(self, difference: sp.Expr, relation: str) -> str:
        """Return `difference relation 0`, which is false where a denominator is zero."""
        top, bottom = sp.fraction(sp.together(difference))
        self.linear = self.linear and bottom.is_number and _is_linear(top)
        numerator = self._polynomial(top)
        denominator = self._polynomial(bottom)
        holds = _call("distinct" if relation == "!=" else relation, numerator, "0.0")
        if bottom.is_Rational and bottom > 0:
            return holds
        if relation in ("=", "!="):
            return _call("and", holds, _call("distinct", denominator, "0.0"))
        over_positive = _call("and", _call("<", "0.0", denominator), holds)
        over_negative = _call("and", _call("<", denominator, "0.0"), _call(relation, "0.0", numerator))
        return _call("or", over_positive, over_negative)

    def _polynomial(self, expression: sp.Expr) -> str:
        if expression.is_Symbol:
            self._variables[variable(expression)] = None
            return f"|{variable(expression)}|"
        if expression.is_Rational:
            return _number(expression)
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 1:
            return _call("*", *[self._polynomial(expression.base)] * int(expression.exp))
        if expression.is_Add or expression.is_Mul:
            return _call("+" if expression.is_Add else "*", *map(self._polynomial, expression.args))
        raise Unsupported("an expression is undefined")
