"""Searching for a line's certificate. It only proposes: the rule and the kernel decide."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from ..algebra.exact import Undefined
from ..algebra.floats import Floats
from ..algebra.formulas import Condition, at_most
from ..algebra.functions import Choice
from ..algebra.kernel import Direct, Failure, Inapplicable, Kernel, Obligation, Proof
from ..algebra.sampling import Point
from ..algebra.vectors import Norm
from . import candidates
from .candidates import Candidates, unsquared
from .certificate import STAGE, Certificate, Checker, Elimination, Leaf, Method, Split, Stage
from .detours import Detour, bounds_on_powers, detours
from .facts import Cited, Fact, Square
from .model import Setting
from .sums import Case, Sum

MAX_SPLITS = 4  # in a row
MAX_DETOURS = 2  # within each other
MAX_TRIES = 4  # sums, for one case
MAX_COORDINATES = 6  # basic vectors that the solver is given in coordinates


def _branches(expression: sp.Expr) -> tuple[Condition, sp.Expr, sp.Expr]:
    """Return a condition, and what a maximum or the like is when that holds and when it fails."""
    if isinstance(expression, Choice):
        return at_most(0, expression.args[0]), expression.args[1], expression.args[2]
    if isinstance(expression, sp.Abs):
        return at_most(0, expression.args[0]), expression.args[0], -expression.args[0]
    first, rest = expression.args[0], expression.func(*expression.args[1:])
    return at_most(rest, first) if isinstance(expression, sp.Max) else at_most(first, rest), first, rest


class Prover:
    """Attempts on the goals of one line. `doubtful` has values of the parameters at which no sum exists."""

    def __init__(self, setting: Setting, citable: Sequence[Cited], kernel: Kernel) -> None:
        self.setting, self.citable, self.kernel = setting, tuple(citable), kernel
        self.checker = Checker(setting, citable)
        self.stages: list[Stage] = []
        self.domains: list[Fact] = []  # the stages that show goals to be defined
        self.doubtful: list[Floats] = []
        self.last: Failure | None = None
        self.eliminations: list[Elimination] = []
        for elimination in candidates.eliminations(setting, citable):
            trial = Checker(setting, citable)
            if self._closes(map(trial.eliminate, [*self.eliminations, elimination])):
                self.eliminations.append(elimination)
                self.checker.eliminate(elimination)

    def _closes(self, obligations: Iterable[Obligation], patience: float | None = None) -> bool:
        kernel = replace(self.kernel, patience=patience or self.kernel.patience)
        try:
            outcome = kernel.prove(Direct(tuple(obligations)))
        except (Inapplicable, Undefined):
            self.last = None
            return False
        self.last = outcome if isinstance(outcome, Failure) else None
        return isinstance(outcome, Proof)

    def _holds(self, goal: Condition, case: Case, leaf: Leaf, patience: float | None = None) -> bool:
        return self._closes(self.checker.leaf(goal, case.conditions, leaf), patience)

    def _leaves(self, search: Sum, more_points: Sequence[Point]) -> Iterator[Leaf]:
        for is_apart in (True, False):
            problem = search.problem(more_points, is_apart=is_apart)
            if (point := problem.failing_point(range(len(problem.facts)))) is not None:
                self.doubtful += [] if is_apart else [point]
            elif problem.programs:
                yield from (self._with_domains(search.leaf(found)) for found in problem.solutions())

    def _by_sum(self, goal: Condition, case: Case, facts: Sequence[Fact]) -> Leaf | Split | None:
        """Parameters at which a sum fails join the points that the next one must serve."""
        search = Sum(self.checker, self.kernel, goal, case, facts)
        failed: list[tuple[Leaf, Failure]] = []
        for _ in range(MAX_TRIES if search.target is not None else 0):
            leaves = self._leaves(search, [failure.answer.model for _, failure in failed])
            if (leaf := next((one for one in leaves if one not in dict(failed)), None)) is None:
                break
            if self._holds(goal, case, leaf):
                return self._trimmed(goal, case, leaf)
            if self.last is None:
                break
            failed.append((leaf, self.last))
        return self._beyond(goal, case, facts, *failed[0]) if failed else None

    def _beyond(self, goal: Condition, case: Case, facts: Sequence[Fact], leaf: Leaf, failure: Failure) -> Split | None:
        """Keep a sum for the parameters at which it works, and look for another at the rest."""
        lacking, raised = failure.goal, self.checker.lowering.raised
        if (
            len(case.conditions) >= MAX_SPLITS
            or failure.answer.status != "sat"
            or not lacking
            or lacking.relation == "="
        ):
            return None
        condition = Condition(raised(lacking.left), lacking.relation, raised(lacking.right))
        if not (rest := self._by_sum(goal, case.narrowed(condition.negated()), facts)):
            return None
        if self._holds(goal, case.narrowed(condition), leaf):
            return Split(condition, leaf, rest)
        more = self._beyond(goal, case.narrowed(condition), facts, leaf, self.last) if self.last else None
        return Split(condition, more, rest) if more else None

    def _in_cases(self, goal: Condition, case: Case, facts: Sequence[Fact]) -> Leaf | Split | None:
        """Take each maximum, minimum or choice among the constants apart."""
        forks = sorted(goal.at(case.values).gap.atoms(sp.Max, sp.Min, sp.Abs, Choice), key=sp.default_sort_key)
        fork = next((one for one in forks if self.setting.is_about_constants([at_most(0, one)])), None)
        if fork is None or len(case.conditions) >= MAX_SPLITS:
            return self._by_sum(goal, case, facts)
        condition, *values = _branches(fork)
        trees: list[Leaf | Split] = []
        for taken, value in zip((condition, condition.negated()), values, strict=True):
            narrower, plain = case.narrowed(taken, {fork: value}), Leaf("moments", ())
            is_empty = self._holds(at_most(1, 0), narrower, plain, 0.2)
            if (tree := plain if is_empty else self._in_cases(goal, narrower, facts)) is None:
                return None
            trees.append(tree)
        return Split(condition, *trees)

    def _trimmed(self, goal: Condition, case: Case, leaf: Leaf) -> Leaf:
        """Leave out the facts without weights that it does not need."""
        pending = [[pair for pair in leaf.facts if pair[1] is None]]
        while pending and self.kernel.budget.left > 0:
            group = pending.pop()
            shorter = leaf._replace(facts=tuple(pair for pair in leaf.facts if pair not in group))
            if group and self._holds(goal, case, shorter, 0.1):
                leaf = shorter
            elif len(group) > 1:
                pending += [group[: len(group) // 2], group[len(group) // 2 :]]
        return leaf

    def _by_solver(self, goal: Condition, method: Method, facts: Sequence[Fact], patience: float | None = None) -> bool:
        leaf = self._with_domains(Leaf(method, tuple((fact, None) for fact in dict.fromkeys(facts))))
        return self._holds(goal, Case(), leaf, patience) and self._stage(goal, self._trimmed(goal, Case(), leaf))

    def _with_domains(self, leaf: Leaf) -> Leaf:
        return leaf._replace(facts=tuple(dict.fromkeys([*leaf.facts, *((fact, None) for fact in self.domains)])))

    def _stage(self, goal: Condition, tree: Leaf | Split | None) -> bool:
        if tree:
            self.stages.append(Stage(goal, tree))
            self.checker.citable.append(Cited(STAGE, goal))
        return tree is not None

    def _candidates(self, goal: Condition) -> Candidates:
        return Candidates(self.setting, self.checker.citable, goal)

    def _as_sum(self, goal: Condition, *, is_thorough: bool) -> bool:
        """The quick try has no facts with norms in them, since those make the weights harder to find."""
        near = self._candidates(goal)
        has_norms = any(unsquared(near.goal.gap))
        quick = near.in_squares()
        facts = near.all_linear() if is_thorough else quick
        is_worth_it = (has_norms or set(facts) != set(quick)) if is_thorough else not has_norms
        return near.goal.relation != "=" and is_worth_it and self._stage(goal, self._in_cases(goal, Case(), facts))

    def _by_detour(self, goal: Condition, detour: Detour, depth: int, *, is_thorough: bool) -> bool:
        if not all(self.reaches(one, depth + 1, is_thorough=is_thorough) for one in detour.goals):
            return False
        near = self._candidates(goal)
        reached = near.with_means([Cited(STAGE, one) for one in detour.goals])
        return self._by_solver(
            goal, "moments", [*reached, *detour.facts, *near.on_numbers(), *near.of_random_numbers()]
        )

    def _directly(self, goal: Condition, *, is_thorough: bool) -> bool:
        near = self._candidates(goal)
        if not is_thorough:
            facts = [*near.cited, *near.with_means(near.cited), *near.of_random_numbers(), *near.of_inner_products()]
            return self._by_solver(goal, "moments", facts, 0.3)
        basics = {basic for pair in self.checker.lowering.products.values() for basic in pair}
        return len(basics) <= MAX_COORDINATES and self._by_solver(goal, "coordinates", [*near.plain(), *near.cited])

    def _prepare(self, goal: Condition, *, is_thorough: bool) -> None:
        """Show what the goal needs to be defined, and bounds that its proof may use."""
        for need in (
            replace(need, cautious=False) for need in goal.domain if not self.setting.is_about_constants([need])
        ):
            if self.reaches(need, MAX_DETOURS, is_thorough=False):
                self.domains.append(Cited(STAGE, need))
        for bound in bounds_on_powers(self.setting, goal, self.citable) if is_thorough else ():
            self._by_solver(bound, "moments", self._candidates(bound).on_numbers(), 0.2)

    def reaches(self, goal: Condition, depth: int = 0, *, is_thorough: bool) -> bool:
        """Prove a goal by the quick means, or by the slow ones."""
        if goal in (stage.goal for stage in self.stages):
            return True
        if depth == 0:
            self._prepare(goal, is_thorough=is_thorough)
        if self._as_sum(goal, is_thorough=is_thorough):
            return True
        ways = detours(self.setting, goal, self.citable) if depth < MAX_DETOURS else ()
        if any(self._by_detour(goal, way, depth, is_thorough=is_thorough) for way in ways):
            return True
        return self._directly(goal, is_thorough=is_thorough)

    def at_once(self, claim: Sequence[Condition]) -> bool:
        """Give each open goal to the solver as it stands, and return whether none is left. It leaves no sum to read."""
        with suppress(Inapplicable, Undefined):
            for goal in self.open_goals(claim):
                near = self._candidates(goal)
                squares = [Square(norm.args[0]) for norm in near.goal.gap.atoms(Norm) if goal.left == 0]
                leaf = Leaf("moments", tuple((fact, None) for fact in near.with_means([*near.cited, *squares])))
                self._stage(goal, leaf if self._holds(goal, Case(), leaf, 0.1) else None)
        return not self.open_goals(claim)

    def open_goals(self, claim: Sequence[Condition]) -> list[Condition]:
        return [goal for goal in claim if goal not in (stage.goal for stage in self.stages)]

    def _needed(self, claim: Sequence[Condition]) -> Certificate:
        """Return the certificate without the stages and the equations that it does not use."""
        wanted = set(claim)
        stages: list[Stage] = []
        for stage in reversed(self.stages):
            if stage.goal in wanted or self.setting.is_about_constants([stage.goal]):
                stages.insert(0, stage)
                part = Certificate(self.setting, (), (), (), (stage,))
                wanted |= {fact.condition for fact in part.facts if isinstance(fact, Cited)}
        certificate = Certificate(self.setting, tuple(claim), self.citable, tuple(self.eliminations), tuple(stages))
        checker = Checker(self.setting, self.checker.citable)
        list(map(checker.eliminate, self.eliminations))
        checker.lowering.replaced.clear()
        list(itertools.chain.from_iterable(checker.tree(*stage) for stage in stages))
        return replace(
            certificate, eliminations=tuple(one for one in self.eliminations if one.basic in checker.lowering.replaced)
        )

    def prove(self, claim: Sequence[Condition], *, is_thorough: bool) -> Proof[Certificate] | None:
        try:
            if not all(self.reaches(goal, is_thorough=is_thorough) for goal in claim):
                return None
            needed = self._needed(claim)
        except (Inapplicable, Undefined):
            return None
        for certificate in (needed, replace(needed, eliminations=tuple(self.eliminations))):
            if isinstance(outcome := self.kernel.prove(certificate), Proof):
                return outcome
            self.last = outcome
        return None
