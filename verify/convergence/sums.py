"""Setting up the search for a weighted sum of facts that gives a goal. It only proposes."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from ..algebra.formulas import Condition, at_most, linear_parts
from ..algebra.kernel import Kernel
from ..algebra.sampling import Point, Sampler
from ..algebra.tidying import tidy
from ..algebra.vectors import Mean
from .certificate import Checker, Leaf
from .chart import Chart
from .facts import Averaged, Fact, NormSquared, Square, statement
from .lowering import monomials
from .semidefinite import Layout
from .squares import Problem, Squares

GENERAL_POINTS, ROUND_POINTS = 3, 4
ONE = sp.S.One


class Case(NamedTuple):
    """Conditions on the parameters, and the `values` that they give to maxima and their like."""

    conditions: tuple[Condition, ...] = ()
    values: Mapping[sp.Expr, sp.Expr] = {}

    def narrowed(self, condition: Condition, values: Mapping[sp.Expr, sp.Expr] | None = None) -> "Case":
        return Case((*self.conditions, condition), {**self.values, **(values or {})})


class Sum:
    """A goal and facts in one case, as linear forms."""

    def __init__(self, checker: Checker, kernel: Kernel, goal: Condition, case: Case, facts: Sequence[Fact]) -> None:
        self.checker, self.kernel, self.lowering = checker, kernel, checker.lowering

        def lower(condition: Condition) -> Condition:
            return self.lowering.condition(condition.at(case.values))

        self.goal = lower(goal)
        self.facts = {fact: lower(statement(checker.setting, fact, checker.citable)) for fact in facts}
        used = self.goal.symbols.union(*(one.symbols for one in self.facts.values()))
        for norm in (self.lowering.sources[moment] for moment in self.lowering.norms if moment in used):
            self.facts[NormSquared(norm.args[0])] = lower(statement(checker.setting, NormSquared(norm.args[0]), ()))
        self.unknowns = self.lowering.unknowns
        self.signs = {
            fact: one for fact, one in self.facts.items() if one.symbols and one.symbols.isdisjoint(self.unknowns)
        }
        self.known = [*map(lower, [*checker.constants(), *case.conditions]), *self.signs.values()]
        self.known += [at_most(0, moment) for moment in self.lowering.norms if moment in used]
        forms = {fact: linear_parts(one.gap, self.unknowns) for fact, one in self.facts.items() if one.relation != "!="}
        self.forms = {fact: form for fact, form in forms.items() if form and set(form) != {ONE}}
        self.target = linear_parts(self.goal.gap, self.unknowns)
        self.chart = Chart(checker.setting.wholes)
        entries = [entry for form in (self.target or {}, *self.forms.values()) for entry in form.values()]
        self.region = self.chart.straighten(self.known, entries)
        self.names = sorted(
            set().union(*(one.symbols for one in self.region), *(self.chart(one).free_symbols for one in entries)),
            key=str,
        )

    @cached_property
    def points(self) -> list[Point]:
        """General values of the parameters, and then round ones, many at the edge of their range."""
        wholes = [name for name in self.names if name in self.checker.setting.wholes]
        start = self.kernel.ask(tuple(self.region), wholes).model
        sampler = Sampler(self.names, self.region, wholes)
        general = sampler.walk([start], 2 * GENERAL_POINTS, is_round=False)[::-2]
        edges = sampler.walk([start, *general], 6 * ROUND_POINTS, is_round=True)
        moderate = [point for point in edges if all(value == 0 or 0.02 <= abs(value) <= 50 for value in point.values())]
        return [*general, *moderate[:: max(1, len(moderate) // ROUND_POINTS)][:ROUND_POINTS]]

    def _basis(self, pairs: Mapping[sp.Symbol, tuple[sp.Expr, sp.Expr]]) -> list[sp.Expr]:
        used = {moment for form in (self.target or {}, *self.forms.values()) for moment in form}
        return sorted({basic for moment in used & pairs.keys() for basic in pairs[moment]}, key=sp.default_sort_key)

    def _apart(self, forms: Sequence[dict[sp.Expr, sp.Expr]]) -> list[dict[sp.Expr, sp.Expr]]:
        """Give a row of its own to each product of names, such as σ², that only the constant terms have."""
        elsewhere = sp.Tuple(*(entry for form in forms for moment, entry in form.items() if moment != ONE)).free_symbols
        return [
            {moment: entry for moment, entry in form.items() if moment != ONE}
            | monomials(form.get(ONE, sp.S.Zero), lambda part: not part.free_symbols <= elsewhere)
            for form in forms
        ]

    def problem(self, more_points: Sequence[Point], *, is_apart: bool) -> Problem:
        forms = [
            {moment: self.chart(entry) for moment, entry in form.items()}
            for form in (self.target or {}, *self.forms.values())
        ]
        forms = self._apart(forms) if is_apart else forms
        rows: dict[object, int] = {}
        blocks: list[list[list[int]]] = []
        for pairs in (self.lowering.products, self.lowering.covariances):
            moments = {frozenset(pair): moment for moment, pair in pairs.items()}
            basis = self._basis(pairs)
            keys = [[moments.get(frozenset((a, b)), (len(blocks), frozenset((a, b)))) for b in basis] for a in basis]
            blocks.append([[rows.setdefault(key, len(rows)) for key in line] for line in keys])
        others = [key for key in dict.fromkeys(itertools.chain([ONE], *forms)) if key not in rows]
        rows |= {key: len(rows) + place for place, key in enumerate(others)}
        is_signed = {key: key not in self.unknowns and self._is_signed(key) for key in others}
        layout = Layout(
            [rows[key] for key in others if not is_signed[key]], [rows[key] for key in others if is_signed[key]], blocks
        )
        goal, *facts = ({rows[key]: entry for key, entry in form.items()} for form in forms)
        points = [{name: float(point.get(name, 1)) for name in self.names} for point in (*self.points, *more_points)]
        return Problem(
            layout, goal, facts, [self.facts[fact].relation == "=" for fact in self.forms], points, self.kernel.budget
        )

    def _is_signed(self, product: sp.Expr) -> bool:
        return bool(product.is_nonnegative) or self.kernel.implies(tuple(self.region), at_most(0, product))

    def _raised(self, expression: sp.Expr) -> sp.Expr:
        return self.lowering.raised(self.chart.restored(tidy(expression)))

    def _squares(self, found: Squares) -> Iterator[tuple[Fact, sp.Expr]]:
        for pairs, squares in zip((self.lowering.products, self.lowering.covariances), found.squares, strict=True):
            is_noise = pairs is self.lowering.covariances
            for weight, shares in squares:
                vector = sp.Add(
                    *(self._raised(share) * basic for share, basic in zip(shares, self._basis(pairs), strict=True))
                )
                yield Averaged(Square(vector - Mean(vector))) if is_noise else Square(vector), self._raised(weight)

    def leaf(self, found: Squares) -> Leaf:
        facts = list(self.forms)
        weighted = [(facts[k], self._raised(weight)) for k, weight in found.weights.items() if weight != 0]
        return Leaf("sum", (*weighted, *self._squares(found), *((fact, None) for fact in self.signs)))
