"""Sequences that certainly meet a system for ever, and among them those that break its claim."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

import sympy as sp

from ...algebra import exact
from ...algebra.exact import Ball, Number, Undefined
from ...algebra.formulas import Condition, all_of, at_most, defined, equal, evaluate, less, linear_parts, symbols_of
from ...algebra.functions import log
from ...algebra.kernel import Inapplicable, Kernel, Obligation, Proof
from ..system import System
from ..terms import Ranged, Term, accumulated, inner_symbols, lag, lags, signs, terms_in
from .trajectory import Trajectory, time_of


def _to_meet(system: System) -> list[Ranged]:
    return [*system.constraints, *(one for part in system.constraints for one in system.sums_defined(part))]


def with_numbers(trajectory: Trajectory, condition: Condition) -> Condition:
    """Put in the parameters, and the terms that do not move."""
    state, system = trajectory.state(0), trajectory.system
    values = {name: state[name] for name in condition.symbols if not system.varies([name])}
    return condition.at({name: value for name, value in values.items() if not isinstance(value, Ball)})


@dataclass(frozen=True)
class Continuation:
    """From time `since`, a trajectory's rules give terms that are not negative and that meet the steps.

    What is `kept` is an invariant of the terms made before time t.
    """

    trajectory: Trajectory
    since: int
    kept: tuple[Condition, ...]
    lemmas: tuple[str, ...] = ()

    def _show(self, known: Iterable[Condition], goal: Condition) -> Obligation:
        t = self.trajectory.system.t
        hypotheses = tuple(with_numbers(self.trajectory, one) for one in (at_most(self.since, t), *known))
        return Obligation("continuation", hypotheses, with_numbers(self.trajectory, goal), {t: self.since})

    def _is_earlier(self, symbols: Iterable[sp.Symbol], made: Iterable[str] = ()) -> bool:
        trajectory, t = self.trajectory, self.trajectory.system.t
        symbols, made = list(symbols), set(made)
        if any(trajectory.system.varies([term]) and lag(term, t) is None for term in terms_in(symbols)):
            return False
        return all(offset < trajectory.lead[name] + (name in made) for name, offset in lags(symbols, t))

    def _definitions(self, symbols: Iterable[sp.Symbol]) -> Iterator[tuple[Condition, Condition]]:
        """Yield the definition of each sum that is completed from time t on, after what it needs."""
        system = self.trajectory.system
        for sequence, term in accumulated(symbols):
            if (offset := lag(term, system.t)) is None:
                continue
            if offset + time_of(inner_symbols(sequence), self.trajectory.lead, system.t) >= 0:
                fact = sequence.facts[-1]
                (definition,) = system.at(fact.conditions, term.index)
                yield from self._definitions(definition.symbols - {term})
                yield all_of([*fact.covers(term.index), *defined(definition, {}).domain]), definition

    def rule_obligations(self, goals: Iterable[Condition]) -> Iterator[Obligation]:
        """Yield what shows the rules to be sound, and then the goals to hold once time t is over."""
        known = list(self.kept)
        made: list[str] = []
        for term, formula in self.trajectory.rules.items():
            if not self._is_earlier(formula.free_symbols, made):
                raise Inapplicable("a rule should use earlier terms alone")
            yield self._show(known, at_most(0, formula))
            known.append(equal(term, formula))
            made.append(str(term.sequence))
        for goal in goals:
            more = list(known)
            for needs, definition in dict.fromkeys(self._definitions(goal.symbols)):
                yield self._show(more, needs)
                more.append(definition)
            yield self._show(more, goal)

    def obligations(self) -> Iterator[Obligation]:
        trajectory = self.trajectory
        system, t = trajectory.system, trajectory.system.t
        state = trajectory.state(self.since)
        is_explicit = self.since >= trajectory.since and self._is_earlier(symbols_of(self.kept))
        if not (is_explicit and all(one.holds(state) for one in self.kept)):
            raise Inapplicable("the invariant should hold of the terms that are made")
        goals = list(system.at(self.kept, t + 1))
        for part in _to_meet(system):
            goals += system.at(part.conditions, t - time_of(part.symbols, trajectory.lead, t))
        yield from self.rule_obligations(goals)


@dataclass(frozen=True)
class Solution:
    """A trajectory that is certain to meet its system. With a horizon, it may need no continuation."""

    trajectory: Trajectory
    continuation: Proof[Continuation] | None


def _ends_in_prefix(trajectory: Trajectory) -> bool:
    """Return whether the steps end at a horizon, and they and the claim use no term that a rule makes."""
    system = trajectory.system
    if any(part.last is sp.oo for part in system.statements):
        return False
    ends = [(part, trajectory.indices(part)[-1:]) for part in system.statements]
    for part, indices in ends:
        for index, term in itertools.product(indices, terms_in(part.symbols)):
            trajectory.state(index)[term]
    return all(
        len(trajectory.terms[name]) + system.earliest - lead == trajectory.since
        for name, lead in trajectory.lead.items()
    )


def solution(trajectory: Trajectory, kept: tuple[Condition, ...] | None, kernel: Kernel) -> Solution | None:
    """Replay the first terms, and prove the continuation. `kept` is None where none should be needed."""
    system = trajectory.system
    try:
        state = trajectory.state(0)
        if type(trajectory) is not Trajectory or any(
            term < 0 for terms in trajectory.prefix.values() for term in terms
        ):
            return None
        if any(state[name].denominator != 1 for name in system.wholes):
            return None
        about_constant = {system.existence.constant} if system.existence else set()
        if not all(one.holds(state) for one in system.given if one.symbols.isdisjoint(about_constant)):
            return None
        until = 10**18 if kept is None else trajectory.since
        if (kept is None and not _ends_in_prefix(trajectory)) or not all(
            trajectory.meets(one, until) for one in _to_meet(system)
        ):
            return None
    except Undefined:
        return None
    if kept is None:
        return Solution(trajectory, None)
    outcome = kernel.prove(Continuation(trajectory, trajectory.since, kept))
    return Solution(trajectory, outcome) if isinstance(outcome, Proof) else None


@dataclass(frozen=True)
class Witness:
    """A replayed counterexample. `broken` is the part of the claim that fails: at `index`, or at every large one.

    In the second case, `growth` is the proved bound that outgrows the claim, and there may be no `index` to print.
    """

    solution: Solution = field(repr=False)
    broken: Condition
    index: int | None  # the first at which the claim fails; for a claim about the horizon, the horizon
    sides: tuple[Number, Number] = (None, None)  # of the claim at `index`, unless there is `growth`
    growth: Ranged | None = None

    @property
    def start(self) -> int:
        return self.solution.trajectory.system.earliest

    @property
    def parameters(self) -> dict[str, Fraction]:
        """The parameters, and each first term."""
        trajectory = self.solution.trajectory
        system, state = trajectory.system, trajectory.state(0)
        firsts = [Term(name, system.earliest) for name in system.sequences if self.sequences[name]]
        values = {name.name: state[name] for name in (*system.parameters, *firsts)}
        return {name: value for name, value in sorted(values.items()) if not isinstance(value, Ball)}

    @property
    def sequences(self) -> dict[str, tuple[Number, ...]]:
        """The terms from `start` that were replayed. The rules of the continuation give the later ones."""
        return {name: tuple(terms) for name, terms in self.solution.trajectory.terms.items()}

    @property
    def sequence(self) -> tuple[Number, ...]:
        return next(iter(self.sequences.values()))

    @property
    def bound(self) -> Number:
        return self.sides[1]


def _sides_if_broken(
    condition: Condition, trajectory: Trajectory, index: int, kernel: Kernel
) -> tuple[Number, Number] | None:
    state = trajectory.state(index)
    if condition.holds(state):
        return None
    if condition.negated().holds(state):
        return evaluate(condition.left, state), evaluate(condition.right, state)
    values = {name: state[name] for name in condition.symbols}
    if any(isinstance(value, Ball) for value in values.values()):
        return None
    failure = condition.negated().at(values)  # No ball can show that an irrational expression is 0, but the solver can.
    return (evaluate(failure.right, {}), evaluate(failure.left, {})) if kernel.implies((), failure) else None


def first_failure(
    trajectory: Trajectory, until: int, kernel: Kernel
) -> tuple[Condition, int, tuple[Number, Number]] | None:
    """Return where the claim is first certain to fail, up to an index."""
    claim = trajectory.system.claim
    if claim is None or trajectory.system.existence:
        return None
    for index, condition in ((k, one) for k in trajectory.indices(claim, max(0, until)) for one in claim.conditions):
        try:
            if sides := _sides_if_broken(condition, trajectory, index, kernel):
                return condition, index, sides
        except Undefined:
            continue
    return None


def replay(solved: Solution, until: int, kernel: Kernel) -> Witness | None:
    """Return a witness if a solution certainly breaks the claim."""
    trajectory = solved.trajectory
    system = trajectory.system
    if not (system.claim and (failure := first_failure(trajectory, until, kernel))):
        return None
    condition, index, sides = failure
    if system.varies(system.claim.symbols):
        return Witness(solved, condition, index, sides)
    return Witness(solved, condition, int(trajectory.parameters[system.horizon]) if system.horizon else None, sides)


def sides_of(system: System, condition: Condition) -> tuple[sp.Expr, sp.Expr]:
    """Return x and g, where the condition says x ≤ C·g for the open constant, or else for C = 1."""
    if not system.existence:
        return condition.left, condition.right
    parts = linear_parts(condition.gap, {system.existence.constant}) or {}
    return -parts.get(sp.S.One, sp.S.Zero), parts.get(system.existence.constant, sp.S.Zero)


def _is_unbounded(factor: sp.Expr, t: sp.Symbol) -> bool:
    scale, rest = factor.as_coeff_Mul()
    base, exponent = rest.as_base_exp()
    return bool(
        scale.is_Rational and scale > 0 and exponent.is_Rational and exponent > 0 and base in (t, log(t), log(log(t)))
    )


def outgrowing(trajectory: Trajectory, condition: Condition, factor: sp.Expr) -> tuple[Condition, int]:
    """Return the bound factor·g ≤ x at index t, and the shift that puts it among the terms made before time t."""
    system = trajectory.system
    excess, size = sides_of(system, condition)
    bound = replace(at_most(factor * size, excess), domain=condition.domain)
    return bound, -1 - time_of(bound.symbols, trajectory.lead, system.t)


def outgrow(
    solved: Solution, condition: Condition, factor: sp.Expr, later: Continuation, kernel: Kernel
) -> Witness | None:
    """Return a witness if an invariant of a solution outgrows the claim by a `factor` that tends to infinity."""
    trajectory = solved.trajectory
    system, t, claim = trajectory.system, trajectory.system.t, trajectory.system.claim
    if not (claim and condition in claim.conditions and condition.relation in ("<=", "<") and claim.last is sp.oo):
        return None
    bound, shift = outgrowing(trajectory, condition, factor)
    is_kept = later.trajectory is trajectory and system.at([bound], t + shift)[0] in later.kept
    if not (is_kept and solved.continuation and _is_unbounded(factor, t) and isinstance(kernel.prove(later), Proof)):
        return None
    since = later.since + shift
    for side in sides_of(system, condition):
        positive = with_numbers(trajectory, less(0, side))
        if kernel.implies((at_most(since, t), *signs(positive.symbols)), positive, {t: since}):
            index = None if system.existence else _far_index(factor, t, max(since, trajectory.indices(claim)[0]))
            return Witness(solved, condition, index, growth=Ranged((bound,), sp.Integer(since)))
    return None


def _far_index(factor: sp.Expr, t: sp.Symbol, least: int) -> int | None:
    """Return a power of ten at which the factor is above 1."""
    powers = (10**digits for digits in range(len(str(least)), 301))
    return next((index for index in powers if exact.sign(evaluate(factor, {t: Fraction(index)}) - 1) == 1), None)
