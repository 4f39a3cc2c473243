"""Searching for weights, rational in the parameters, that leave a sum of squares. It only proposes.

Semidefinite programs at a few points pick the facts. Linear conditions on the weights are then added, each of which
keeps the programs feasible, until the weights are settled. The squares come from a symbolic LDL factorisation.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from sympy.polys.rings import ring

from ..algebra.exact import Undefined
from ..algebra.floats import Floats, approximately
from ..algebra.solver import Budget
from ..algebra.tidying import Rationalised
from .semidefinite import Layout, Program

SECONDS_A_PROGRAM, SECONDS_A_CONDITION = 0.001, 0.004
MAX_FACTS = 14  # in one sum
MAX_BULK = 30_000  # sympy's gcd works on numbers with about this many digits, and no budget can stop it

Column = Mapping[int, sp.Expr]  # a row → its entry
Affine = Any  # in the weights, over the field of the parameters


class Squares(NamedTuple):
    """The weight of each fact that is used, and for each block, each square's weight and coefficients."""

    weights: dict[int, sp.Expr]
    squares: list[list[tuple[sp.Expr, list[sp.Expr]]]]


class Problem:
    """A goal and facts, as columns. The first of the `points` is a general one."""

    def __init__(
        self,
        layout: Layout,
        goal: Column,
        facts: Sequence[Column],
        is_equation: Sequence[bool],
        points: Sequence[Floats],
        budget: Budget,
    ) -> None:
        self.layout, self.goal, self.facts, self.budget = layout, goal, facts, budget
        self.size = len(
            {*layout.zero, *layout.signed, *(row for block in layout.blocks for line in block for row in line)}
        )
        self.programs: list[tuple[Floats, Program]] = []
        for point in points:
            try:
                columns = np.array([self._numbers(column, point) for column in (goal, *facts)]).T
            except Undefined:
                continue
            self.programs.append((point, Program(layout, columns[:, 0], columns[:, 1:], is_equation)))

    def _numbers(self, column: Column, point: Floats) -> list[float]:
        return [approximately(column[row], point) if row in column else 0.0 for row in range(self.size)]

    def failing_point(self, used: Sequence[int], equations: Sequence[Sequence[sp.Expr]] = ()) -> Floats | None:
        """Return a point at which these facts are not enough, with weights that meet the equations."""
        for point, program in self.programs:
            self.budget.spend(SECONDS_A_PROGRAM)
            try:
                rows = [np.array([approximately(entry, point) for entry in row]) for row in equations]
            except Undefined:
                continue
            if program.weights(used, rows) is None:
                return point
        return None

    def fewest(self, order: Sequence[int]) -> list[int]:
        """Drop facts for as long as the rest are enough, from the end of the order."""
        used = list(order)
        pending = [used.copy()]
        while pending and self.budget.left > 0:
            group = pending.pop()
            rest = [fact for fact in used if fact not in group]
            if self.failing_point(rest) is None:
                used = rest
            elif len(group) > 1:
                pending += [group[: len(group) // 2], group[len(group) // 2 :]]
        return sorted(used)

    def solutions(self) -> Iterator[Squares]:
        """Yield sums, for each of a few choices of facts."""
        count = len(self.facts)
        orders = (range(count), range(count)[::-1], [*range(count // 2, count), *range(count // 2)])
        seen = []
        for used in map(self.fewest, orders):
            if used not in seen and len(used) <= MAX_FACTS and self.budget.left > 0:
                seen.append(used)
                yield from filter(None, [_Symbolic(self, used).solved()])


class _TooBulky(Exception):
    """The weights have too many parameters, to too high powers."""


class _Symbolic:
    """The weights of some facts, as they are settled one by one."""

    def __init__(self, problem: Problem, used: Sequence[int]) -> None:
        self.problem, self.used, self.rational = problem, used, Rationalised()
        columns = [
            {row: self.rational(entry) for row, entry in column.items()}
            for column in (problem.goal, *(problem.facts[k] for k in used))
        ]
        names = sorted(sp.Tuple(*(entry for column in columns for entry in column.values())).free_symbols, key=str)
        self.field = sp.QQ.frac_field(*names) if names else sp.QQ
        self.ring, *self.unknowns = ring([f"weight!{k}" for k in range(len(used) or 1)], self.field)
        self.weights = self.unknowns[: len(used)]
        goal, *facts = (
            [self.field.from_sympy(column.get(row, sp.S.Zero)) for row in range(problem.size)] for column in columns
        )
        self.rows = [
            self.ring(goal[row]) - sum(w * fact[row] for w, fact in zip(self.weights, facts, strict=True))
            for row in range(problem.size)
        ]
        self.equations: list[list[sp.Expr]] = []

    def _expression(self, element: Any) -> sp.Expr:
        return self.rational.restored(self.field.to_sympy(element))

    def _constant(self, affine: Affine) -> Any:
        return affine.coeff(1)

    def _coefficients(self, affine: Affine) -> list[sp.Expr]:
        parts = [*(affine.coeff(unknown) for unknown in self.unknowns[: len(self.used)]), self._constant(affine)]
        return list(map(self._expression, parts))

    def _vanishes(self, element: Any) -> int:
        """Count the points at which a function of the parameters is 0 or undefined."""
        expression = self._expression(element)
        count = 0
        for point, _ in self.problem.programs:
            try:
                count += abs(approximately(expression, point)) < 1e-12
            except Undefined:
                count += 1
        return count

    def _require_small(self, affines: Iterable[Affine]) -> None:
        """Count the monomials that a dense polynomial with the coefficients' highest degrees would have."""
        ratios = [ratio for affine in affines for ratio in affine.values()] if self.field.is_FractionField else []
        degrees = [part.degrees() for ratio in ratios for part in (ratio.numer, ratio.denom)]
        if math.prod(1 + max(column) for column in zip(*degrees, strict=True)) > MAX_BULK:
            raise _TooBulky

    def _impose(self, conditions: Sequence[Affine]) -> None:
        """Settle one weight for each condition, dividing by what is least likely to be 0."""
        conditions = list(conditions)
        while conditions := [one for one in conditions if not one.is_ground]:
            self._require_small([*conditions, *self.rows])
            choices = [(one, unknown) for one in conditions for unknown in self.unknowns if one.coeff(unknown)]
            one, unknown = min(choices, key=lambda pair: (self._vanishes(pair[0].coeff(pair[1])), len(pair[0])))
            value = unknown - one.quo_ground(one.coeff(unknown))
            self.equations.append(self._coefficients(one))
            conditions, self.rows, self.weights = (
                [affine + (value - unknown) * affine.coeff(unknown) for affine in group]
                for group in (conditions, self.rows, self.weights)
            )

    def _matrix(self, block: list[list[int]]) -> list[list[Affine]]:
        half = self.field.from_sympy(sp.S.Half)
        return [
            [self.rows[row] * (1 if i == j else half) for j, row in enumerate(line)] for i, line in enumerate(block)
        ]

    @staticmethod
    def _without(matrix: list[list[Affine]], pivot: int, inverse: Any) -> list[list[Affine]]:
        """Take out the square that clears a row."""
        return [[entry - line[pivot] * matrix[pivot][j] * inverse for j, entry in enumerate(line)] for line in matrix]

    def _reduced(self, block: list[list[int]]) -> list[list[Affine]]:
        """Return a block without the squares that are settled already."""
        matrix = self._matrix(block)
        while settled := [i for i, line in enumerate(matrix) if line[i] and all(entry.is_ground for entry in line)]:
            matrix = self._without(matrix, settled[0], 1 / self._constant(matrix[settled[0]][settled[0]]))
        return matrix

    def _moves(self) -> Iterator[list[Affine]]:
        """Yield sets of linear conditions, those that leave the simplest sum first."""
        layout = self.problem.layout
        matrices = list(map(self._reduced, layout.blocks))
        yield from (line for matrix in matrices for i, line in enumerate(matrix) if not line[i])
        yield from ([self.rows[row]] for row in layout.signed)
        yield from (line for matrix in matrices for line in matrix)
        for matrix in matrices:
            yield from ([matrix[i][j]] for i, j in itertools.combinations(range(len(matrix)), 2))
        for matrix, count in itertools.product(matrices, (2, 3, 4)):  # it vanishes where some vectors are equal
            yield from (
                [sum(column) for column in zip(*lines, strict=True)] for lines in itertools.combinations(matrix, count)
            )
        for matrix in matrices:  # where a minor of order 2 is largest
            for (i, j), unknown in itertools.product(itertools.combinations(range(len(matrix)), 2), self.unknowns):
                yield [(matrix[i][i] * matrix[j][j] - matrix[i][j] ** 2).diff(unknown)]
        point, program = self.problem.programs[0]
        found = program.weights(
            self.used, [np.array([approximately(one, point) for one in row]) for row in self.equations]
        )
        for weight, value, limit in (
            (w, v, d)
            for d in (1, 12, 10**4)
            for w, v in zip(self.weights, () if found is None else found, strict=False)
        ):
            yield [weight - self.field.from_sympy(sp.Rational(Fraction(value).limit_denominator(limit)))]

    def _settle(self) -> bool:
        self._impose([self.rows[row] for row in self.problem.layout.zero])
        while not all(weight.is_ground for weight in self.weights):
            tried = []
            for move in self._moves():
                if all(one.is_ground for one in move) or any(one.is_ground and one for one in move) or move in tried:
                    continue
                tried.append(move)
                self.problem.budget.spend(SECONDS_A_CONDITION)
                if self.problem.budget.left <= 0:
                    return False
                if self.problem.failing_point(self.used, [*self.equations, *map(self._coefficients, move)]) is None:
                    self._impose(move)
                    break
            else:
                return False
        return True

    def _squares(self, block: list[list[int]]) -> list[tuple[sp.Expr, list[sp.Expr]]] | None:
        matrix, found = self._matrix(block), []
        while pivots := [i for i, line in enumerate(matrix) if line[i]]:
            self._require_small(itertools.chain(*matrix))
            ratios = {i: [self._constant(entry) / self._constant(matrix[i][i]) for entry in matrix[i]] for i in pivots}
            pivot = min(pivots, key=lambda i: self._awkwardness(ratios[i]))
            size = self._constant(matrix[pivot][pivot])
            found.append((self._expression(size), list(map(self._expression, ratios[pivot]))))
            matrix = self._without(matrix, pivot, 1 / size)
        return None if any(entry for line in matrix for entry in line) else found

    def _awkwardness(self, ratios: Sequence[Any]) -> tuple[int, int]:
        poles = sum(self._vanishes(self.field.convert(self.field.denom(ratio))) for ratio in ratios)
        return poles, sum(sp.count_ops(self._expression(ratio)) for ratio in ratios)

    def solved(self) -> Squares | None:
        try:
            if not self._settle():
                return None
            blocks = list(map(self._squares, self.problem.layout.blocks))
        except _TooBulky:
            return None
        weights = {
            fact: self._expression(self._constant(weight)) for fact, weight in zip(self.used, self.weights, strict=True)
        }
        return None if None in blocks else Squares(weights, [block or [] for block in blocks])
