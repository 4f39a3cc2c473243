"""The rule that a goal is a sum of multiples of its hypotheses, plus what is plainly not negative.

It leaves the solver only questions about the multipliers, which are far easier than the goal itself.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import sympy as sp

from .formulas import Condition, all_of, at_most, defined, equal, flattened, linear_parts
from .kernel import Inapplicable, Obligation, is_algebraic


def _related(
    context: list[Condition], goal: Condition, common: Collection[sp.Symbol], links: int
) -> tuple[Condition, ...]:
    """Return the hypotheses about the `common` names, the goal's, and those within some links of the goal's."""
    near = goal.symbols.difference(common)
    for _ in range(links):
        near = near.union(*(one.symbols for one in context if one.symbols & near)).difference(common)
    return tuple(one for one in context if one.symbols.difference(common) <= near)


@dataclass(frozen=True)
class Combination:
    """The goal's gap, less each weight times its hypothesis's gap, is linear in the `unknowns`.

    What is left may use the hypotheses that are up to `links` away from it.
    """

    weights: tuple[tuple[Condition, sp.Expr], ...]
    unknowns: frozenset[sp.Symbol]
    links: int = 0

    def obligations(self, whole: Obligation, common: Collection[sp.Symbol]) -> Iterator[Obligation]:
        """Yield what implies an obligation. The names in `common` are those that link no hypotheses together."""
        goal, hypotheses = whole.goal, whole.hypotheses
        remainder = goal.gap - sum(weight * hypothesis.gap for hypothesis, weight in self.weights)
        parts = linear_parts(remainder, self.unknowns)
        are_known = all(one in hypotheses and one.relation != "!=" for one, _ in self.weights)
        if parts is None or not are_known or goal.relation not in ("<=", "<"):
            raise Inapplicable("the multipliers do not fit")
        known = dict.fromkeys(flattened(hypotheses))
        stated = {replace(one, domain=()) for one in hypotheses}
        useful = (one for one in known if one in stated or is_algebraic(one))
        context = [one for one in useful if one.symbols.isdisjoint(self.unknowns)]

        def show(condition: Condition) -> Obligation:
            return replace(whole, hypotheses=_related(context, condition, common, self.links), goal=condition)

        for need in defined(goal, whole.wholes).domain:
            if replace(need, cautious=False) not in known:
                yield show(need) if need.symbols.isdisjoint(self.unknowns) else replace(whole, goal=all_of([need]))
        yield show(Condition(sp.S.Zero, goal.relation, parts.pop(sp.S.One, sp.S.Zero)))
        for hypothesis, weight in self.weights:
            yield show(equal(weight, weight) if hypothesis.relation == "=" else at_most(0, weight))
        for unknown, coefficient in parts.items():
            yield show(at_most(0, coefficient) if at_most(0, unknown) in known else equal(0, coefficient))
