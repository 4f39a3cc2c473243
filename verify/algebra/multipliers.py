"""Searching for a `Combination`. A linear program at a point picks the hypotheses, and algebra gives the weights."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import sympy as sp

from .combination import Combination
from .floats import Floats, approximately
from .formulas import Condition, at_most, linear_parts
from .functions import Choice
from .tidying import solve_linear, tidy

MAX_USED = 24  # hypotheses in one combination
SMALL = 1e-9
ONE = sp.S.One


class LinearProblem:
    """A goal and hypotheses that are linear in the `unknowns`. Any other hypothesis on them is `left_out`.

    Where there is a choice, the weights are made to cancel the `preferred` unknowns.
    """

    def __init__(
        self,
        hypotheses: Sequence[Condition],
        goal: Condition,
        unknowns: Collection[sp.Symbol],
        preferred: Collection[sp.Symbol] = (),
    ) -> None:
        self.preferred = preferred
        self.unknowns = frozenset(unknowns)
        self.rows = [*sorted(unknowns, key=str), ONE]
        self.goal = linear_parts(goal.gap, unknowns) or {}
        self.signed = {name for name in unknowns if at_most(0, name) in hypotheses}
        signs = {at_most(0, name) for name in unknowns}
        about = [one for one in dict.fromkeys(hypotheses) if one.gap.free_symbols & self.unknowns and one not in signs]
        parts = {one: linear_parts(one.gap, unknowns) for one in about if one.relation != "!="}
        self.columns = {one: linear for one, linear in parts.items() if linear}
        self.left_out = len(about) > len(self.columns)

    def _numbers(self, parts: dict[sp.Expr, sp.Expr], point: Floats) -> list[float]:
        return [approximately(parts[row], point) if row in parts else 0.0 for row in self.rows]

    def combinations(self, point: Floats, *, at_least: float = -1e-7) -> Iterator[Combination | None]:
        """Yield combinations that work at the point: the one with most to spare, then one with nothing to spare.

        Nothing is yielded if none works there, and None if one does that could not be written out.
        """
        from scipy.optimize import linprog

        goal = np.array(self._numbers(self.goal, point))
        matrix = np.array([self._numbers(parts, point) for parts in self.columns.values()]).reshape(-1, len(goal)).T
        sizes = np.maximum(np.abs(matrix).max(axis=1, initial=0), np.abs(goal)) + 1e-300
        goal, matrix = goal / sizes, matrix / sizes[:, None]
        if not self.columns:
            yield from [Combination((), self.unknowns)] if goal.min() >= at_least else []
            return
        matrix /= np.abs(matrix[:-1]).max(axis=0) + 1e-300
        bounds = [(None if one.relation == "=" else 0, None) for one in self.columns]
        loose = np.array([row in self.signed for row in self.rows])
        fixed = np.array([row not in self.signed and row != ONE for row in self.rows])
        thrift = 1e-8 * np.array([one.relation != "=" for one in self.columns])
        best = linprog(matrix[-1] + thrift, matrix[loose], goal[loose], matrix[fixed], goal[fixed], bounds)
        if best.status not in (0, 2):
            yield None
        if best.status != 0 or goal[-1] - matrix[-1] @ best.x < at_least:
            return
        yield self._written_out(matrix, goal, best.x, with_constant=False)
        fixed[-1] = True
        tight = linprog(matrix[loose].sum(axis=0), matrix[loose], goal[loose], matrix[fixed], goal[fixed], bounds)
        if tight.status == 0:
            yield self._written_out(matrix, goal, tight.x, with_constant=True)

    def _written_out(
        self, matrix: np.ndarray, goal: np.ndarray, x: np.ndarray, *, with_constant: bool
    ) -> Combination | None:
        used = np.flatnonzero(np.abs(x) > SMALL)
        if len(used) > MAX_USED:
            return None
        tight = [row for row in range(len(goal)) if abs(goal[row] - matrix[row] @ x) < 1e-7]
        tight.sort(key=lambda row: (self.rows[row] in self.signed, self.rows[row] not in self.preferred))
        pivots: list[int] = []
        for row in tight if len(used) else ():
            is_new = np.linalg.matrix_rank(matrix[[*pivots, row]][:, used], SMALL) > len(pivots)
            pivots += [row] if is_new and (with_constant or self.rows[row] != ONE) else []
        hypotheses = [list(self.columns)[column] for column in used]
        rows = [self.rows[row] for row in pivots]
        entries = [[self.columns[one].get(row, sp.S.Zero) for one in hypotheses] for row in rows]
        weights = (
            solve_linear(entries, [self.goal.get(row, sp.S.Zero) for row in rows]) if len(rows) == len(used) else None
        )
        return None if weights is None else Combination(tuple(zip(hypotheses, weights, strict=True)), self.unknowns)


def settled(combination: Combination, point: Floats) -> Combination:
    """Return a combination whose weights take the branches that they take at a point."""

    def branch(gap: sp.Expr, when: sp.Expr, otherwise: sp.Expr) -> sp.Expr:
        return when if approximately(gap, point) >= 0 else otherwise

    weights = ((one, tidy(w.replace(Choice, branch)) if w.has(Choice) else w) for one, w in combination.weights)
    return Combination(tuple(weights), combination.unknowns)
