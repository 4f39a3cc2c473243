"""Rational values that meet some conditions, found by changing one name at a time. It only proposes."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction

import sympy as sp

from .exact import Undefined, round_down
from .floats import approximately, seems_met
from .formulas import Condition, evaluate, linear_parts

_ROUND_VALUES = "1 2 0 3 1/2 3/2 4 5 1/4 3/4 10 1/10 5/4 11/10 9/10 101/100 100 1/100 1000 1/1000"
ROUND = [Fraction(value) for value in _ROUND_VALUES.split()]
_WHOLE = [Fraction(value) for value in (1, 2, 3, 4, 0, 5, 8, 9, 16, 25, 64, 100)]
_NEAR_AN_EDGE = [Fraction(value) for value in ("1", "1", "1", "1/2", "2", "9/10", "11/10")]
_LARGEST = 10**300  # so that every value fits in a float

Point = dict[sp.Symbol, Fraction]


def simplicity(point: Mapping[sp.Symbol, Fraction]) -> int:
    return sum(abs(value.numerator) + value.denominator for value in point.values())


class Sampler:
    def __init__(
        self, names: Sequence[sp.Symbol], conditions: Sequence[Condition], wholes: Collection[sp.Symbol]
    ) -> None:
        self.names, self.conditions, self.wholes = names, conditions, wholes
        self.rng = random.Random(0)
        self.edges: dict[sp.Symbol, list[sp.Expr]] = {name: [] for name in names}  # where a condition is tight
        self.pinned: dict[sp.Symbol, sp.Expr] = {}
        for condition in conditions:
            edges = dict(self._edges(condition))
            for name, edge in edges.items():
                self.edges[name].append(edge)
            free = [name for name in edges if name not in self.pinned and name not in wholes]
            if condition.relation == "=" and free:
                name = condition.left if condition.left in free else free[-1]
                self.pinned[name] = edges[name]
        self._inputs = {name: formula.free_symbols for name, formula in self.pinned.items()}

    def _edges(self, condition: Condition) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
        for name in self.names:
            if (parts := linear_parts(condition.gap, {name})) and parts.get(name, 0) != 0:
                yield name, -parts.get(sp.S.One, sp.S.Zero) / parts[name]

    def meets(self, point: Point) -> bool:
        return self._meets(point, self.conditions)

    def _meets(self, point: Point, conditions: Sequence[Condition]) -> bool:
        if any(point[name].denominator > 1 for name in self.wholes):
            return False
        if any(abs(value.numerator) > _LARGEST * value.denominator for value in point.values()):
            return False
        rough = {name: float(point[name]) for one in conditions for name in one.symbols & point.keys()}
        return all(seems_met(one, rough) for one in conditions) and all(one.holds(point) for one in conditions)

    def _changed(self, point: Point, name: sp.Symbol, value: Fraction) -> Point | None:
        """Change one value of a point that meets the conditions, if it then still does."""
        changed, moved = point | {name: value}, {name}
        for pinned, formula in (*self.pinned.items(), *self.pinned.items()):  # one may depend on a later one
            if pinned == name or not moved.isdisjoint(self._inputs[pinned]):
                changed[pinned] = round_down(evaluate(formula, changed))
                moved.add(pinned)
        touched = [one for one in self.conditions if not one.symbols.isdisjoint(moved)]
        return changed if self._meets(changed, touched) else None

    def _round_value(self, point: Point, name: sp.Symbol, reach: int) -> Fraction:
        if self.edges[name] and self.rng.random() < 0.4:
            edge = round_down(evaluate(self.rng.choice(self.edges[name]), point), 4)
            value = edge * self.rng.choice(_NEAR_AN_EDGE)
            return Fraction(round(value)) if name in self.wholes else value
        sign = -1 if self.rng.random() < 0.03 else 1
        return sign * self.rng.choice((_WHOLE if name in self.wholes else ROUND)[:reach])

    def _plain_value(self, point: Point, name: sp.Symbol) -> Fraction:
        if name in self.wholes:
            return max(point[name] + self.rng.randint(-2, 2), Fraction(self.rng.randint(6, 9)))
        near = approximately(name, point) * self.rng.uniform(0.6, 1.6)
        is_moderate = 0.02 < abs(near) < 20 and self.rng.random() < 0.7
        return Fraction(f"{near if is_moderate else self.rng.uniform(0.1, 2) ** 2:.4g}")

    def walk(self, starts: Sequence[Mapping[sp.Symbol, Fraction]], count: int, *, is_round: bool) -> list[Point]:
        """Return up to `count` points near those `starts` that meet the conditions.

        They have round values, often at the edge of a range; or else values with no chance relation among them.
        """
        completed = ({name: start.get(name, Fraction(1)) for name in self.names} for start in (*starts, {}))
        points = [point for point in completed if self.meets(point)]
        found = list(points) if is_round else []
        for attempt in range(2 * count if points and self.names else 0):
            point = points[attempt % len(points)]
            for name in self.rng.choices(self.names, k=len(self.names) * (1 if is_round else 8)):
                try:
                    value = (
                        self._round_value(point, name, 4 + attempt // 3) if is_round else self._plain_value(point, name)
                    )
                    point = self._changed(point, name, value) or point
                except Undefined:
                    continue
            points[attempt % len(points)] = point
            found += [point] * (point not in found)
            if len(found) >= count:
                break
        return sorted(found, key=simplicity) if is_round else found or points
