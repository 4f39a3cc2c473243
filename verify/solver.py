"""Real inequalities, decided by z3.

Roots, maxima and absolute values become new unknowns and denominators are cleared, so z3 sees only
polynomials and never divides by zero. Its models are candidates: a caller replays them before trusting them.
"""

import functools
import math
import operator
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import sympy as sp
import z3

from .formulas import Condition, text

SECONDS = 20.0
MAX_ROOT = 12
TIME_LIMIT = "the solver reached its time limit"


class Unsupported(Exception):
    """An expression is beyond polynomial arithmetic, or there is no time to encode it."""


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "unknown"]
    model: dict[sp.Symbol, Fraction] = field(default_factory=dict)  # irrational values are rounded
    reason: str = ""


def _is_linear(expression: sp.Expr) -> bool:
    parts = [part for part in expression.args if not part.is_number]
    return (
        expression.is_Atom
        or (expression.is_Add or expression.is_Mul and len(parts) == 1)
        and all(map(_is_linear, parts))
    )


class _Encoding:
    def __init__(self, conditions: Iterable[Condition], deadline: float = math.inf) -> None:
        self.context = z3.Context()  # of its own, so that earlier questions do not steer the search
        self.unknowns: dict[sp.Expr, sp.Symbol] = {}
        self.variables: dict[sp.Symbol, Any] = {}
        self.formulas: list[Any] = []
        self.linear = True
        for condition in dict.fromkeys(part for whole in conditions for part in (*whole.domain, whole)):
            if time.monotonic() > deadline:
                raise Unsupported(TIME_LIMIT)
            self.formulas.append(self.compare(self.rational(condition.left - condition.right), condition.relation))

    def rational(self, expression: sp.Expr) -> sp.Expr:
        """Return a rational function of the parameters and of new unknowns that equals `expression`."""
        if expression.is_Symbol or expression.is_Rational:
            return expression
        if expression.is_Add or expression.is_Mul:
            return expression.func(*map(self.rational, expression.args))
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.q <= MAX_ROOT:
            base, (top, bottom) = self.rational(expression.base), (expression.exp.p, expression.exp.q)
            return (base if bottom == 1 else self.root(base, bottom)) ** top
        if isinstance(expression, sp.Max | sp.Min | sp.Abs):
            parts = [self.rational(part) for part in expression.args]
            if isinstance(expression, sp.Min):
                return -self.largest([-part for part in parts])
            return self.largest(parts if isinstance(expression, sp.Max) else [parts[0], -parts[0]])
        raise Unsupported(f"{text(expression)} is beyond the prover, which takes only rational powers")

    def unknown(self, key: sp.Basic) -> tuple[sp.Symbol, bool]:
        new = key not in self.unknowns
        return self.unknowns.setdefault(key, sp.Symbol(f"aux!{len(self.unknowns)}")), new

    def root(self, base: sp.Expr, degree: int) -> sp.Symbol:
        root, new = self.unknown(sp.Tuple(base, degree))
        if new:
            self.formulas += [self.compare(-root, "<="), self.compare(root**degree - base, "=")]
        return root

    def largest(self, parts: list[sp.Expr]) -> sp.Symbol:
        top, new = self.unknown(sp.Tuple(sp.Tuple(*parts)))
        if new:
            self.formulas += [self.compare(part - top, "<=") for part in parts]
            self.formulas.append(z3.Or([self.compare(part - top, "=") for part in parts]))
        return top

    def compare(self, difference: sp.Expr, relation: str) -> Any:
        """Return `difference relation 0`, which is false where a denominator is zero."""
        top, bottom = sp.fraction(sp.together(difference))
        self.linear = self.linear and bottom.is_number and _is_linear(top)
        numerator, denominator = self.polynomial(top), self.polynomial(bottom)
        if relation in ("=", "!="):
            return z3.And(numerator == 0 if relation == "=" else numerator != 0, denominator != 0)
        below = operator.lt if relation == "<" else operator.le
        return z3.Or(z3.And(denominator > 0, below(numerator, 0)), z3.And(denominator < 0, below(-numerator, 0)))

    def polynomial(self, expression: sp.Expr) -> Any:
        if expression.is_Symbol:
            return self.variables.setdefault(expression, z3.Real(f"?{expression.name}", self.context))
        if expression.is_Rational:
            return z3.RealVal(str(expression), self.context)
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            return functools.reduce(operator.mul, [self.polynomial(expression.base)] * int(expression.exp))
        if expression.is_Add or expression.is_Mul:
            combine = operator.add if expression.is_Add else operator.mul
            return functools.reduce(combine, map(self.polynomial, expression.args))
        raise Unsupported("an expression is undefined")


def _fraction(value: Any) -> Fraction:
    return Fraction((value.approx(40) if z3.is_algebraic_value(value) else value).as_fraction())


def solve(conditions: Sequence[Condition], seconds: float = SECONDS) -> Answer:
    """Look for real values that meet all the conditions."""
    deadline = time.monotonic() + seconds
    if any(not part.symbols and not part.holds({}) for condition in conditions for part in condition.domain):
        return Answer("unsat")  # something is undefined whatever the values
    try:
        encoding = _Encoding(conditions, deadline)
    except Unsupported as error:
        return Answer("unknown", reason=str(error))
    # The time that nlsat takes depends wildly on its order of variables, so try many orders briefly, then longer.
    attempt = 0
    while (left := deadline - time.monotonic()) > 0:
        order = {"seed": attempt, "shuffle_vars": attempt > 0, "reorder": attempt == 0}
        nlsat = z3.With(z3.Tactic("qfnra-nlsat", encoding.context), **order)
        simplex = z3.Then("simplify", "qflra", ctx=encoding.context)
        solver = (simplex if encoding.linear else nlsat).solver()
        turn = 0.04 * 1.15**attempt if attempt else 0.15  # z3's own order is usually good, even on a busy machine
        solver.set(timeout=max(1, int(1000 * (left if encoding.linear else min(left, turn)))))
        solver.add(encoding.formulas)
        status = solver.check()
        if status == z3.unsat:
            return Answer("unsat")
        if status == z3.sat:
            model = solver.model()
            names = sorted(set().union(*(condition.symbols for condition in conditions)), key=str)
            return Answer("sat", {name: _fraction(model.eval(encoding.polynomial(name), True)) for name in names})
        attempt += 1
    return Answer("unknown", reason=TIME_LIMIT)


def _plain(condition: Condition) -> bool:
    return not condition.symbols and condition.holds({})


@dataclass(frozen=True)
class Obligation:
    """The `hypotheses` imply the `goal`, and that the goal is defined."""

    name: str
    hypotheses: tuple[Condition, ...]
    goal: Condition

    def queries(self) -> list[tuple[Condition, list[Condition]]]:
        """Return each thing to show, with conditions that no values may meet."""
        known = {part for hypothesis in self.hypotheses for part in hypothesis.domain}
        goals = [*(part for part in self.goal.domain if part not in known), self.goal]
        return [(goal, [*self.hypotheses, goal.negated()]) for goal in goals if goal is self.goal or not _plain(goal)]

    def attempt(self, seconds: float = SECONDS) -> Answer:
        """Return `unsat` if it is proved, or else a candidate counterexample or the reason for neither."""
        deadline = time.monotonic() + seconds
        for goal, query in self.queries():
            answer = solve(query, deadline - time.monotonic())
            if answer.status == "sat" and goal is not self.goal:
                return Answer("unknown", reason=f"it is defined only if {goal}, which the assumptions do not give")
            if answer.status != "unsat":
                return answer
        return Answer("unsat")

    def smtlib(self) -> list[str]:
        """Return SMT-LIB scripts, each of which a solver should find unsatisfiable."""
        scripts = []
        for goal, query in self.queries():
            encoding = _Encoding(query)
            solver = z3.Solver(ctx=encoding.context)
            solver.add(encoding.formulas)
            body = [line for line in solver.to_smt2().splitlines() if not line.startswith((";", "(set-info"))]
            heading = [f"; {self.name}: {goal}", "(set-logic QF_NRA)", "(set-info :status unsat)"]
            scripts.append("\n".join(heading + body) + "\n")
        return scripts
