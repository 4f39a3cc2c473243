"""Proposing the facts that may prove a goal, the plainest first."""

import itertools
from collections.abc import Iterator, Sequence

import sympy as sp

from ..algebra.formulas import Condition
from ..algebra.vectors import Dot, Gradient, Mean, Norm
from .certificate import Elimination
from .facts import (
    Averaged,
    CauchySchwarz,
    Cited,
    Correlation,
    Curvature,
    Fact,
    NormOfMean,
    Product,
    Sign,
    Square,
    Squared,
    is_plainly_signed,
    kinds,
    pair_kinds,
    statement,
)
from .lowering import Lowering, has_square
from .model import Setting, as_scalar, points_of

MAX_PAIRS = 12  # of vectors or of facts that are combined


def eliminations(setting: Setting, citable: Sequence[Cited]) -> Iterator[Elimination]:
    """Solve each equation between vectors for a mean, or else a gradient, or else a name."""
    lowering = Lowering(setting)
    equations = [fact for fact in citable if setting.is_between_vectors(fact.condition)]
    for fact in sorted(equations, key=lambda fact: not setting.is_random(fact.condition.gap)):
        vector = lowering.vector(fact.condition.gap)
        are_random = [basic for basic in vector if setting.is_random(basic)]
        choices = are_random if setting.is_random(fact.condition.gap) else list(vector)

        def preference(basic: sp.Expr, vector: dict[sp.Expr, sp.Expr] = vector) -> tuple[bool, ...]:
            return not vector[basic].is_number, not isinstance(basic, Mean), not isinstance(basic, Gradient)

        if choices:
            basic = min(sorted(choices, key=sp.default_sort_key), key=preference)
            lowering.eliminate(fact.condition, basic)
            yield Elimination(fact, basic)


def unsquared(expression: sp.Expr) -> Iterator[sp.Expr]:
    """Yield the vectors whose norms appear other than squared."""
    if isinstance(expression, Norm):
        yield expression.args[0]
    elif not (expression.is_Pow and isinstance(expression.base, Norm) and expression.exp.is_even):
        for part in expression.args:
            yield from unsquared(part)


class Candidates:
    """The facts for one goal."""

    def __init__(self, setting: Setting, citable: Sequence[Cited], goal: Condition) -> None:
        self.setting, self.citable, self.goal = setting, citable, as_scalar(setting, goal)
        self.cited = [
            fact
            for fact in citable
            if not (setting.is_about_constants([fact.condition]) or setting.is_between_vectors(fact.condition))
        ]
        self.conditions = [self.goal, *(fact.condition for fact in citable)]
        self.sides = sp.Tuple(*(one.gap for one in self.conditions))

    def _is_random(self, fact: Fact) -> bool:
        said = statement(self.setting, fact, self.citable)
        return said.relation != "!=" and self.setting.is_random(said.left, said.right)

    def with_means(self, facts: Sequence[Fact]) -> list[Fact]:
        """A fact about each outcome serves a goal about means through its own mean."""
        is_pathwise = self.setting.is_random(self.goal.left, self.goal.right)
        means = [Averaged(fact) if self._is_random(fact) else fact for fact in facts]
        return list(dict.fromkeys([*facts, *means] if is_pathwise else means))

    def of_functions(self) -> list[Fact]:
        found: list[Fact] = []
        for function in self.setting.functions:
            points = points_of(function, self.conditions)
            for kind in pair_kinds(self.setting, function):
                found += [Curvature(function, kind, *pair) for pair in itertools.combinations(points, 2)]
            for one_way in kinds(self.setting, function):
                found += [Curvature(function, one_way, *pair) for pair in itertools.permutations(points, 2)]
        return found

    def plain(self) -> list[Fact]:
        """Return the facts that are linear in inner products, if the cited ones are."""
        bounds = [
            Squared(fact)
            for fact in self.cited
            if fact.condition.left.is_nonnegative and any(unsquared(fact.condition.left))
        ]
        return self.with_means([*self.cited, *bounds, *self.of_functions()])

    def in_squares(self) -> list[Fact]:
        """Return those of them in which every norm is squared."""
        return [fact for fact in self.plain() if not any(unsquared(statement(self.setting, fact, self.citable).gap))]

    def all_linear(self) -> list[Fact]:
        return list(dict.fromkeys([*self.plain(), *self.on_numbers(), *self.of_norms(), *self.of_random_numbers()]))

    def on_numbers(self) -> list[Cited]:
        """Return the cited facts with no inner product in them. They give signs."""
        return [fact for fact in self.cited if not fact.condition.gap.has(Dot) and not has_square(fact.condition.gap)]

    def of_norms(self) -> list[Fact]:
        vectors = list(dict.fromkeys(unsquared(self.sides)))
        pairs = itertools.islice(itertools.combinations(vectors, 2), MAX_PAIRS)
        return self.with_means([CauchySchwarz(u, sign * v) for u, v in pairs for sign in (1, -1)])

    def of_random_numbers(self) -> list[Fact]:
        """Return Jensen's inequality for each number under E, and the means of products with random bounds."""
        setting = self.setting
        under_means = (factor for mean in self.sides.atoms(Mean) for factor in sp.Mul.make_args(mean.args[0]))
        bases = {
            one.base if one.is_Pow and one.exp.is_Integer else one for one in under_means if not setting.is_vector(one)
        }
        numbers = sorted((base for base in bases if setting.is_random(base)), key=sp.default_sort_key)[:3]
        found: list[Fact] = [Averaged(Square(number - Mean(number))) for number in numbers]
        found += itertools.starmap(Correlation, itertools.combinations(numbers, 2))
        found += [Averaged(Sign(one)) for one in numbers if is_plainly_signed(one)]
        found += [NormOfMean(one.args[0]) for one in numbers if isinstance(one, Norm)]
        weights = [fact for fact in self.on_numbers() if self._is_random(fact)]
        norms = sorted(self.goal.gap.atoms(Norm), key=sp.default_sort_key)
        others: list[Fact] = [*self.cited, *(Square(norm.args[0]) for norm in norms), *map(Square, numbers)]
        found += [
            Averaged(Product(*pair)) for pair in itertools.islice(itertools.product(weights, others), 2 * MAX_PAIRS)
        ]
        return [*found, *map(Averaged, filter(self._is_random, others))]

    def of_inner_products(self) -> list[Fact]:
        """Return what the solver is told of the inner products and norms, as they are written."""
        dots, norms = (sorted(self.sides.atoms(kind), key=sp.default_sort_key)[:MAX_PAIRS] for kind in (Dot, Norm))
        vectors = dict.fromkeys(vector for one in (*norms, *dots) for vector in one.args)
        return self.with_means(
            [*map(Square, vectors), *(CauchySchwarz(u, v, is_squared=True) for u, v in (dot.args for dot in dots))]
        )
