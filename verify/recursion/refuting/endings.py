"""Proposing how some first terms go on for ever, with an invariant that shows it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from fractions import Fraction

import sympy as sp

from ...algebra.exact import Ball, Number, Undefined, round_down
from ...algebra.formulas import Condition, at_most, equal, less, symbols_of
from ...algebra.kernel import Direct, Inapplicable, Kernel, Proof
from ...algebra.sampling import Point
from ..terms import Term, lag, lags, terms_in
from .strategies import Strategies, seems_solution
from .trajectory import RoughTrajectory, Rules, Trajectory, time_of
from .witness import Continuation, Solution, solution

SCREENED_STEPS = 24
SECONDS_AN_ENDING = 0.01
Prefix = Mapping[str, Sequence[Fraction]]


class _Rounded(Trajectory):
    """Follows the rules in short fractions, each rounded to the safe side."""

    rises: frozenset[Term] = frozenset()
    settled: frozenset[Term] = frozenset()

    def made(self, term: Term, value: Number) -> Number:
        if term not in self.settled:
            return -round_down(-value) if term in self.rises else max(round_down(value), Fraction(0))
        if isinstance(value := self.stored(value), Ball):
            raise Undefined("an equation has no short rational solution")
        return value


def followed(strategies: Strategies, parameters: Point, prefix: Prefix, rules: Rules, until: int) -> Prefix | None:
    """Return the rational terms that the rules give before a time, or None if there are none."""
    trajectory = _Rounded(strategies.system, parameters, prefix, rules)
    rooms, knobs = strategies.rooms, strategies.knobs
    trajectory.settled = frozenset(term for term, room in rooms.items() if room.exact is not None)
    is_low = {term: not room.highs or parameters[knobs[str(term.sequence)].share] < 0.5 for term, room in rooms.items()}
    trajectory.rises = frozenset(term for term in rooms if is_low[term] and len(rooms[term].lows) > 1)
    name, lead = next(iter(strategies.lead.items()))
    try:
        if until > trajectory.since:
            trajectory.term(name, until - 1 + lead)
    except Undefined:
        return None
    return trajectory.terms


def _history(strategies: Strategies, rules: Rules, more: Iterable[Condition] = ()) -> list[Term]:
    """Return the terms made before time t that the steps or the rules use, and those between them."""
    t, lead = strategies.t, strategies.lead
    gaps = [strategies.unfolded(one.gap) for one in (*strategies.aligned(lead), *more)]
    used = [term for term in terms_in(sp.Tuple(*gaps, *rules.values()).free_symbols) if lag(term, t) is not None]
    return list(
        dict.fromkeys(Term(term.sequence, term.index + k) for term in used for k in range(-strategies.time(term)))
    )


def _simple_invariant(trajectory: Trajectory, history: Sequence[Term], since: int) -> Iterator[Condition]:
    formulas = {term.sequence: formula for term, formula in trajectory.rules.items()}
    for term in history:
        formula = formulas.get(term.sequence, term)
        guess = equal(term, formula) if formula.is_Rational else at_most(0, term)
        yield from [guess] if guess.holds(trajectory.state(since)) else []


def strongest_invariant(
    strategies: Strategies, trajectory: Trajectory, since: int, kernel: Kernel, wanted: Sequence[Condition] = ()
) -> Continuation | None:
    """Keep those of many guesses that the rules preserve together. It is None if a `wanted` one is not among them."""
    system, t, state = strategies.system, strategies.t, trajectory.state(since)
    history = _history(strategies, trajectory.rules, system.at(wanted, t + 1))
    guesses = [*wanted, *_simple_invariant(trajectory, history, since)]
    for term in history:
        low, high = round_down(state[term], 3), -round_down(-state[term], 3)
        guesses += [less(0, term), at_most(low, term), at_most(term, high)]
    for part in system.standing:
        for one in system.at(part.conditions, t - 1 - time_of(part.symbols, strategies.lead, t)):
            guesses += [one, less(one.left, one.right)] if symbols_of([one]) & set(history) else []
    kept = [guess for guess in dict.fromkeys(guesses) if guess.holds(state)]
    while set(wanted) <= set(kept) and kernel.budget.left > 0:
        continuation = Continuation(trajectory, since, tuple(kept))
        attempts = ((one, Direct(tuple(continuation.rule_obligations(system.at([one], t + 1))))) for one in kept)
        lost = []
        for one, attempt in attempts:
            lost += [] if isinstance(kernel.prove(attempt), Proof) else [one]
            if one in wanted and lost:
                return None
        if not lost:
            return continuation
        kept = [one for one in kept if one not in lost]
    return None


class Way(Enum):
    """How a sequence goes on."""

    STOPS = auto()  # at 0
    STAYS = auto()  # at its last value
    FOLLOWS = auto()  # the strategy


_WAYS = (  # of the sequences in an assumption, of the other inputs, and of the rest
    (Way.STOPS, Way.STOPS, Way.STOPS),
    (Way.STAYS, Way.STOPS, Way.STOPS),
    (Way.STAYS, Way.STAYS, Way.STAYS),
    (Way.STAYS, Way.STOPS, Way.FOLLOWS),
    (Way.STAYS, Way.STAYS, Way.FOLLOWS),
    (Way.FOLLOWS, Way.STOPS, Way.STOPS),
    (Way.FOLLOWS, Way.FOLLOWS, Way.FOLLOWS),
)


def _ways_on(strategies: Strategies, prefix: Prefix) -> Iterator[Rules]:
    assumed = {name for part in strategies.system.standing for name, _ in lags(part.symbols, strategies.t)}
    for of_assumed, of_inputs, of_others in _WAYS:
        rules = dict(strategies.rules)
        for term, room in strategies.rooms.items():
            name = str(term.sequence)
            way = of_assumed if name in assumed else of_inputs if name in strategies.inputs else of_others
            if room.exact is None and way is not Way.FOLLOWS:
                last = prefix[name][-1] if prefix[name] else 1
                rules[term] = sp.Rational(last if way is Way.STAYS else 0)
        yield rules


def continued(
    strategies: Strategies, parameters: Point, prefix: Prefix, rules: Rules, kernel: Kernel
) -> Solution | None:
    """Return the solution that these rules give, if they certainly do."""
    system = strategies.system
    kernel.budget.spend(SECONDS_AN_ENDING)
    rough = RoughTrajectory(system, parameters, prefix, rules)
    if not seems_solution(rough, SCREENED_STEPS):
        return None
    history = _history(strategies, rules)
    depth = -min(map(strategies.time, history), default=0)
    trajectory = Trajectory(
        system, parameters, followed(strategies, parameters, prefix, rules, rough.since + depth) or prefix, rules
    )
    try:
        if found := solution(trajectory, tuple(_simple_invariant(trajectory, history, trajectory.since)), kernel):
            return found
        stronger = strongest_invariant(strategies, trajectory, trajectory.since, kernel)
    except (Undefined, Inapplicable):
        return None
    return solution(trajectory, stronger.kept, kernel) if stronger else None


def endings(strategies: Strategies, parameters: Point, prefix: Prefix, kernel: Kernel) -> Iterator[Solution]:
    """Yield solutions that begin with these terms."""
    if ended := solution(Trajectory(strategies.system, parameters, prefix, strategies.rules), None, kernel):
        yield ended
    tried: list[Rules] = []
    for rules in _ways_on(strategies, prefix):
        if rules not in tried and kernel.budget.left > 0:
            tried.append(rules)
            yield from filter(None, [continued(strategies, parameters, prefix, rules, kernel)])
