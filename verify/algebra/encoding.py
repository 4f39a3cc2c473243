"""Conditions as SMT-LIB over polynomials. The solver reads this very text, and `--smtlib` writes it.

Roots, maxima and absolute values become new unknowns, and denominators are cleared. Any other function becomes an
unknown of which only `known_facts` are stated, so `unsat` is still a proof, but a model may be spurious.

The text asserts that every expression in it is defined. `kernel` proves that of a goal before it asks.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache

import sympy as sp

from . import exact, known_facts
from .formulas import Condition, evaluate
from .functions import ceil, floor, is_whole, log
from .known_facts import MAX_DEGREE, Fact, Point, Power, Unknowns
from .printing import text

MAX_NEAR_MISSES = 3  # models that are cut off by the tangents near them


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


def pinned(name: sp.Symbol, value: Fraction) -> str:
    return _call("assert", _call("=", f"|{variable(name)}|", _number(sp.Rational(value))))


@lru_cache(maxsize=2**12)
def _as_fraction(expression: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The same hypotheses come back in question after question."""
    top, bottom = sp.fraction(sp.together(expression))
    return top, bottom


class _OrZero(dict[sp.Symbol, Fraction]):
    """A model, in which an unknown that the solver has not yet seen is 0."""

    def __missing__(self, name: sp.Symbol) -> Fraction:
        return Fraction(0)


class Encoding:
    """The conjunction of some conditions, which have no `Choice` in them."""

    def __init__(self, conditions: Iterable[Condition], wholes: Iterable[sp.Symbol] = ()) -> None:
        self.linear = True
        self.facts: dict[str, None] = {}  # the names of those that it states
        self.loose: list[sp.Expr] = []  # the parts that it pins down only by those
        self.variables: dict[sp.Symbol, None] = {}
        self._named: dict[sp.Basic, sp.Symbol] = {}
        self._numbers = itertools.count()
        self._unknowns = Unknowns(self._fresh)
        self._wholes = set(wholes)
        self._assertions: dict[str, None] = {}
        self._unstated: list[list[Fact]] = [[]]  # in stages, of which the first is about whole numbers
        self._stages = self._unknowns.stages()
        self._near_misses = 0
        for condition in dict.fromkeys(part for whole in conditions for part in (*whole.domain, whole)):
            self._assert(self._rational(condition.left - condition.right), condition.relation)

    def script(self) -> str:
        declarations = [f"(declare-const |{variable(name)}| Real)" for name in self.variables]
        assertions = [_call("assert", assertion) for assertion in self._assertions]
        return "\n".join(declarations + assertions)

    def exclude(self, model: Mapping[sp.Symbol, Fraction]) -> bool:
        """State the plainest facts that a model breaks, and return whether there were any.

        All of them at once would swamp the solver.
        """
        values = _OrZero(model)
        for stage in self._each_stage():
            if broken := [fact for fact in stage if fact.is_broken(values)]:
                stage[:] = [fact for fact in stage if fact not in broken]
                if self._state(broken):
                    return True
        self._near_misses += 1
        return self._near_misses <= MAX_NEAR_MISSES and self._state(self._unknowns.near(values))

    def _each_stage(self) -> Iterator[list[Fact]]:
        yield from self._unstated
        while (stage := next(self._stages, None)) is not None:
            self._unstated.append(stage)
            yield stage

    def _state(self, facts: Iterable[Fact]) -> bool:
        """Assert some facts, and return whether any was new."""
        before = len(self._assertions)
        for name, premises, conclusion in facts:
            *ifs, then = (self._compare(part.left - part.right, part.relation) for part in (*premises, conclusion))
            self._assertions[_call("=>", _call("and", *ifs), then) if ifs else then] = None
            self.facts |= {name: None} if name else {}
        return len(self._assertions) > before

    def _assert(self, difference: sp.Expr, relation: str) -> None:
        self._assertions[self._compare(difference, relation)] = None
        _, multiple = difference.as_content_primitive()
        if multiple.free_symbols and is_whole(multiple, self._wholes):
            self._unstated[0].append(known_facts.of_whole(multiple))

    def _fresh(self) -> sp.Symbol:
        return sp.Symbol(f"aux!{next(self._numbers)}")

    def _rational(self, expression: sp.Expr) -> sp.Expr:
        """Return a rational function of the parameters and of new unknowns that equals `expression`."""
        if expression.is_Symbol or expression.is_Rational:
            return expression
        if expression.is_Add or expression.is_Mul:
            return expression.func(*map(self._rational, expression.args))
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= MAX_DEGREE:
            return self._root(self._rational(expression.base), expression.exp.q) ** expression.exp.p
        if isinstance(expression, sp.Max):
            return self._largest([self._rational(part) for part in expression.args])
        if isinstance(expression, sp.Min):
            return -self._largest([-self._rational(part) for part in expression.args])
        if isinstance(expression, sp.Abs):
            inner = self._rational(expression.args[0])
            return self._largest([inner, -inner])
        if expression not in self._named:
            self._named[expression] = self._loose(expression)
        return self._named[expression]

    def _root(self, base: sp.Expr, degree: int) -> sp.Expr:
        if degree == 1:
            return base
        key = sp.Tuple(base, degree)
        if key not in self._named:
            root = self._named[key] = self._fresh()
            self._assert(-root, "<=")
            self._assert(root**degree - base, "=")
        return self._named[key]

    def _largest(self, parts: list[sp.Expr]) -> sp.Symbol:
        key = sp.Tuple(sp.Tuple(*parts))
        if key not in self._named:
            top = self._named[key] = self._fresh()
            if all(is_whole(part, self._wholes) for part in parts):
                self._wholes.add(top)
            for part in parts:
                self._assert(part - top, "<=")
            self._assertions[_call("or", *(self._compare(part - top, "=") for part in parts))] = None
        return self._named[key]

    def _loose(self, expression: sp.Expr) -> sp.Expr:
        if expression.free_symbols:
            self.loose.append(expression)
            return self._function(expression)
        try:
            ball = evaluate(expression, {})
            value = self._fresh() if expression is sp.pi else self._function(expression)
            self._state(known_facts.enclosure(ball, value))
        except exact.Undefined as error:
            raise Unsupported(str(error)) from None
        return value

    def _function(self, expression: sp.Expr) -> sp.Expr:
        parts = [self._rational(part) for part in expression.args]
        if isinstance(expression, floor | ceil):
            return self._floor(parts[0]) if isinstance(expression, floor) else -self._floor(-parts[0])
        if isinstance(expression, log):
            point = Point(self._fresh(), parts[0])
            self._unknowns.logarithms.append(point)
            value, facts = point.x, known_facts.of_logarithm(point)
        elif isinstance(expression, sp.exp) or expression is sp.E:
            x = parts[0] if parts else sp.S.One
            value = self._unknowns.power(sp.E, x)
            facts = known_facts.of_exponential(Point(x, value))
        elif expression.is_Pow:
            base, exponent = parts
            if base.is_Rational and 0 < base < 1:  # sympy turns one form into the other at will
                base, exponent = 1 / base, -exponent
            if base.is_Rational and base > 0 and (whole := exponent.as_coeff_Add()[0] // 1) and abs(whole) < 100:
                return base**whole * self._rational(sp.Pow(base, exponent - whole))  # so 2^(t + 1) is twice 2^t
            earlier = list(self._unknowns.powers)
            value = self._unknowns.power(base, exponent)
            power = Power(base, exponent, value)
            facts = itertools.chain(known_facts.of_power(power), known_facts.shifts(power, earlier))
        else:
            raise Unsupported(f"{text(expression)} is beyond the prover")
        self._state(facts if expression.free_symbols else ())
        return value

    def _floor(self, x: sp.Expr) -> sp.Symbol:
        whole = self._fresh()
        self._wholes.add(whole)
        self._assert(whole - x, "<=")
        self._assert(x - whole - 1, "<")
        self._unstated[0] += [known_facts.of_whole(whole + shift) for shift in (-1, 0, 1)]
        return whole

    def _compare(self, difference: sp.Expr, relation: str) -> str:
        """Return `difference relation 0`, which is false where a denominator is zero."""
        top, bottom = _as_fraction(difference)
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
            self.variables[expression] = None
            return f"|{variable(expression)}|"
        if expression.is_Rational:
            return _number(expression)
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 1:
            return _call("*", *[self._polynomial(expression.base)] * int(expression.exp))
        if expression.is_Add or expression.is_Mul:
            return _call("+" if expression.is_Add else "*", *map(self._polynomial, expression.args))
        raise Unsupported("an expression is undefined")
