"""At one value of the parameters: can weights be found that leave a sum of squares? It only guides the search."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import linalg, sparse

from triply.common.arrays import Array

LARGEST_WEIGHT = 1e3  # once the goal and each fact are scaled to 1
THRIFT = 1e-5  # the cost of a unit of weight, which keeps the numbers small
TOLERANCE = 1e-6


class Layout(NamedTuple):
    """Which rows of a remainder must vanish, which must not be negative, and which fill each symmetric block."""

    zero: list[int]
    signed: list[int]
    blocks: list[list[list[int]]]  # the row of each entry. One off the diagonal holds twice the entry


class Program:
    """The remainder is goal − facts·weights. Each weight is at least 0, unless its fact is an equation."""

    def __init__(self, layout: Layout, goal: Array, facts: Array, is_equation: Sequence[bool]) -> None:
        self.layout, self.is_equation = layout, np.array(is_equation, bool)
        size, sizes = np.abs(goal).max() or 1, np.abs(facts).max(axis=0, initial=0)
        self.units = size / np.where(sizes > 1e-13, sizes, np.inf)  # of the weights
        self.goal, self.facts = goal / size, facts * self.units / size
        self.blocks = [kept for block in layout.blocks if (kept := self._independent(block))]

    def _independent(self, block: list[list[int]]) -> list[list[int]]:
        """Leave out each vector that adds no direction, as xs does where only x − xs matters."""
        if not block:
            return []
        forms = np.column_stack([self.goal, self.facts])[np.array(block)] * (1 + np.eye(len(block)))[:, :, None]
        _, triangle, order = linalg.qr(forms.reshape(len(block), -1).T, mode="economic", pivoting=True)
        kept = order[: np.count_nonzero(np.abs(np.diag(triangle)) > 1e-10)]
        return [[block[i][j] for j in kept] for i in kept]

    def _cones(self, used: list[int], equations: Sequence[Array]) -> Iterator[tuple[Any, Array, Array]]:
        """Yield each cone, with A and b such that b − A·x lies in it. x is the weights, and then the least slack."""
        layout, count = self.layout, len(used)
        facts = np.column_stack([self.facts[:, used], np.zeros(len(self.goal))])
        slack, unit = np.eye(count + 1)[-1:], np.eye(count, count + 1)
        yield clarabel.ZeroConeT(len(layout.zero)), facts[layout.zero], self.goal[layout.zero]
        for row in (np.append(one[:-1] * self.units[used], one[-1]) for one in equations):
            if (size := np.abs(row).max()) > 1e-11:
                yield clarabel.ZeroConeT(1), np.append(row[:-1], 0)[None] / size, -row[-1:] / size
        yield clarabel.NonnegativeConeT(len(layout.signed)), facts[layout.signed] + slack, self.goal[layout.signed]
        yield clarabel.NonnegativeConeT(count), unit, np.full(count, LARGEST_WEIGHT)
        yield clarabel.NonnegativeConeT(count), -unit, LARGEST_WEIGHT * self.is_equation[used]
        yield clarabel.NonnegativeConeT(1), slack, np.ones(1)
        for block in self.blocks:
            later, earlier = np.tril_indices(len(block))  # Clarabel's order, with √2 times the entry off the diagonal
            rows, is_diagonal = np.array(block)[earlier, later], earlier == later
            shares = np.where(is_diagonal, 1, np.sqrt(0.5))
            matrix = shares[:, None] * facts[rows] + is_diagonal[:, None] * slack
            yield clarabel.PSDTriangleConeT(len(block)), matrix, shares * self.goal[rows]

    def weights(self, facts: Sequence[int], equations: Sequence[Array] = ()) -> Array | None:
        """Return weights for some of the facts. Each equation has a coefficient for each, and then a constant."""
        used = list(facts)
        cones, matrices, ends = zip(*(one for one in self._cones(used, equations) if len(one[2])), strict=True)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads = False, 1
        costs = np.append(THRIFT * ~self.is_equation[used], -1)
        no_square, matrix = sparse.csc_matrix((len(costs), len(costs))), sparse.csc_matrix(np.vstack(matrices))
        answer = clarabel.DefaultSolver(no_square, costs, matrix, np.concatenate(ends), list(cones), settings).solve()
        is_solved = answer.status in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved)
        return np.array(answer.x[:-1]) * self.units[used] if is_solved and answer.x[-1] > -TOLERANCE else None
