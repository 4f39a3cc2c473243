"""The rule that proves a line. Everything in a `Certificate` after its `citable` facts is a proposal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import sympy as sp

from ..algebra.combination import Combination
from ..algebra.formulas import Condition, all_of, defined, needs, nonzero
from ..algebra.kernel import Inapplicable, Obligation
from .facts import Averaged, Cited, Fact, parts, statement
from .lowering import Lowering
from .model import Setting, as_scalar

STAGE = "an earlier stage"  # the id under which a stage is cited
Method = Literal["sum", "moments", "coordinates"]


class Leaf(NamedTuple):
    """Facts from which a goal follows: as their `sum` with weights, or by the solver, on `moments` or in `coordinates`.

    In a sum, a fact with no weight serves only to give signs.
    """

    method: Method
    facts: tuple[tuple[Fact, sp.Expr | None], ...]


class Split(NamedTuple):
    condition: Condition
    holds: "Leaf | Split"
    fails: "Leaf | Split"


class Stage(NamedTuple):
    goal: Condition
    tree: Leaf | Split


class Elimination(NamedTuple):
    equation: Cited
    basic: sp.Expr


def leaves(tree: Leaf | Split, case: tuple[Condition, ...] = ()) -> Iterator[tuple[tuple[Condition, ...], Leaf]]:
    """Yield each leaf, with the conditions that lead to it."""
    if isinstance(tree, Leaf):
        yield case, tree
    else:
        yield from leaves(tree.holds, (*case, tree.condition))
        yield from leaves(tree.fails, (*case, tree.condition.negated()))


class Checker:
    """Turns parts of a certificate into obligations, over one set of moments."""

    def __init__(self, setting: Setting, citable: Iterable[Cited]) -> None:
        self.setting, self.citable = setting, list(citable)
        self.lowering = Lowering(setting)

    def _show(self, name: str, known: Iterable[Condition], goal: Condition) -> Obligation:
        lowered = [*map(self.lowering.condition, known), self.lowering.condition(goal)]
        return Obligation(name, (*self.lowering.of_norms(lowered), *lowered[:-1]), lowered[-1], self.setting.wholes)

    def constants(self) -> list[Condition]:
        """Return the cited facts about constants, which may serve anywhere."""
        cited = [fact.condition for fact in self.citable if self.setting.is_about_constants([fact.condition])]
        return [*self.setting.background, *cited]

    def meaningful(self) -> Iterator[Obligation]:
        """An assumption says that its sides are defined, but no more than is necessary for that."""
        stated = [*self.setting.background, *(fact.condition for fact in self.citable)]
        if cautious := [need for one in stated for need in one.domain if need.cautious]:
            plain = [one for one in stated if not any(need.cautious for need in one.domain)]
            yield self._show("the assumptions are defined", plain, all_of(cautious))

    def eliminate(self, elimination: Elimination) -> Obligation:
        equation = elimination.equation.condition
        if elimination.equation not in self.citable or not self.setting.is_between_vectors(equation):
            raise Inapplicable("an equation is used that is not known")
        coefficient = self.lowering.raised(self.lowering.eliminate(equation, elimination.basic))
        return self._show(f"{elimination.equation.id} can be solved", self.constants(), nonzero(coefficient))

    def _defined(self, known: list[Condition], *expressions: sp.Expr) -> Iterator[Obligation]:
        if wanted := [need for expression in expressions for need in needs(expression, self.setting.wholes)]:
            yield self._show("a fact is defined", known, all_of(wanted))

    def leaf(self, goal: Condition, case: Iterable[Condition], leaf: Leaf) -> Iterator[Obligation]:
        said = {fact: statement(self.setting, fact, self.citable) for whole, _ in leaf.facts for fact in parts(whole)}
        known = [*self.constants(), *case]
        signs = [said[fact] for fact, weight in leaf.facts if weight is None and isinstance(fact, Cited)]
        at_all_outcomes = [one for one in known if not self.setting.is_random(one.left, one.right)]
        for fact, one in said.items():
            given = at_all_outcomes if isinstance(fact, Averaged) else known
            yield from () if isinstance(fact, Cited) else self._defined([*given, *signs], one.left, one.right)
        goal = defined(as_scalar(self.setting, goal), self.setting.wholes)
        whole = self._show("the line", [*known, *(said[fact] for fact, _ in leaf.facts)], goal)
        if leaf.method == "sum":
            lower = self.lowering
            weighted = [(lower.condition(said[fact]), lower.scalar(w)) for fact, w in leaf.facts if w is not None]
            combination = Combination(tuple(weighted), lower.unknowns, links=len(known))
            yield from combination.obligations(whole, ())
        elif leaf.method == "coordinates":
            rules = self.lowering.in_coordinates(whole.goal.symbols.union(*(one.symbols for one in whole.hypotheses)))
            yield replace(whole, hypotheses=tuple(one.at(rules) for one in whole.hypotheses), goal=whole.goal.at(rules))
        else:
            yield whole

    def tree(self, goal: Condition, tree: Leaf | Split, case: tuple[Condition, ...] = ()) -> Iterator[Obligation]:
        if isinstance(tree, Leaf):
            yield from self.leaf(goal, case, tree)
            return
        condition = replace(tree.condition, domain=())
        yield from self._defined([*self.constants(), *case], condition.left, condition.right)
        yield from self.tree(goal, tree.holds, (*case, condition))
        yield from self.tree(goal, tree.fails, (*case, condition.negated()))


@dataclass(frozen=True)
class Certificate:
    """The `claim` follows from the `citable` facts, for all parameters and in every dimension."""

    setting: Setting
    claim: tuple[Condition, ...]
    citable: tuple[Cited, ...]
    eliminations: tuple[Elimination, ...]
    stages: tuple[Stage, ...]
    lemmas: tuple[str, ...] = ()

    def obligations(self) -> Iterator[Obligation]:
        if not set(self.claim) <= {stage.goal for stage in self.stages}:
            raise Inapplicable("no stage ends in the claim")
        checker = Checker(self.setting, self.citable)
        yield from checker.meaningful()
        yield from map(checker.eliminate, self.eliminations)
        for stage in self.stages:
            yield from checker.tree(stage.goal, stage.tree)
            checker.citable.append(Cited(STAGE, stage.goal))

    @property
    def facts(self) -> list[Fact]:
        used = (fact for stage in self.stages for _, leaf in leaves(stage.tree) for fact, _ in leaf.facts)
        return [*(one.equation for one in self.eliminations), *(part for fact in used for part in parts(fact))]
