"""Looking for a claim that fails only far out, by proposing a lower bound that outgrows it."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from ...algebra.exact import Undefined, round_down
from ...algebra.floats import approximately
from ...algebra.formulas import Condition, evaluate
from ...algebra.functions import log
from ...algebra.kernel import Inapplicable
from ...algebra.sampling import Point, simplicity
from .endings import continued, followed, strongest_invariant
from .search import SECONDS_A_TERM, Search
from .witness import Solution, Witness, outgrow, outgrowing, sides_of

PROBES = (4, 16, 64, 256, 1024)  # the indices at which growth is measured
FIRST_TIMES = (16, 256)  # from which a lower bound is tried
MAX_TRIED = 4


def _gains(search: Search, condition: Condition, point: Point) -> bool:
    """Return whether a trajectory gains on the claim from probe to probe, without slowing much."""
    rough, (excess, size) = search.strategies.rough(point), sides_of(search.system, condition)
    search.kernel.budget.spend(SECONDS_A_TERM * PROBES[-1] * len(rough.terms))
    ratios: list[float] = []
    with suppress(Undefined, ZeroDivisionError):  # a geometric rate leaves the range of floating point
        for state in map(rough.state, PROBES):
            ratios.append(approximately(excess, state) / approximately(size, state))
    first, middle, last = [0.0] * 3 if len(ratios) < 3 else ratios[-3:]
    return 0 < first < middle < last / 1.002 and last - middle > 0.7 * (middle - first)


def _factors(solved: Solution, condition: Condition, since: int) -> Iterator[sp.Expr]:
    """Yield functions that tend to infinity, scaled to lie under the trajectory at one time."""
    trajectory = solved.trajectory
    t, (excess, size) = trajectory.system.t, sides_of(trajectory.system, condition)
    state = trajectory.state(since + outgrowing(trajectory, condition, sp.S.One)[1])
    for shape, share in itertools.product((log(t), sp.sqrt(t), t ** sp.Rational(1, 256), log(log(t))), (2, 64)):
        yield sp.Rational(round_down(evaluate(excess / size / shape, state) / share, 1)) * shape


def _from(search: Search, condition: Condition, point: Point) -> Witness | None:
    system, strategies, kernel = search.system, search.strategies, search.hasty
    parameters, head = strategies.start(point)
    prefix = followed(strategies, parameters, head, strategies.rules, strategies.since + 6) or head
    solved = continued(strategies, parameters, prefix, strategies.rules, kernel)
    if solved is None:
        return None
    for delay in FIRST_TIMES:
        since = strategies.since + delay
        for factor in _factors(solved, condition, since):
            bound, shift = outgrowing(solved.trajectory, condition, factor)
            later = strongest_invariant(
                strategies, solved.trajectory, since, kernel, system.at([bound], system.t + shift)
            )
            if later and (witness := outgrow(solved, condition, factor, later, kernel)):
                return witness
    return None


def far_witness(search: Search) -> Witness | None:
    """Try the simplest trajectories that keep gaining on the claim."""
    claim = search.system.claim
    if claim is None or claim.last is not sp.oo:
        return None
    points = sorted(search.points(24), key=simplicity)
    for condition in claim.conditions:
        gaining = (point for point in points if search.kernel.budget.left > 0 and _gains(search, condition, point))
        for point in itertools.islice(gaining, MAX_TRIED):
            with suppress(Undefined, Inapplicable):
                if witness := _from(search, condition, point):
                    return witness
    return None
