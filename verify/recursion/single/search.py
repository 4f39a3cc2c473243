"""Looking for counterexamples in floating point. Whatever is found is rebuilt exactly and replayed."""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from ...algebra.exact import Undefined, round_down
from ...algebra.formulas import equal, evaluate
from ...algebra.kernel import Kernel
from ...algebra.sampling import ROUND, simplicity
from ..refuting.trajectory import Trajectory
from ..refuting.witness import Solution, Witness, first_failure, replay, solution
from ..terms import Term
from .model import Parameters, Recursion

# A term may be any share of its upper bound, which matters where the step is not increasing in it.
_SHARES = [Fraction(k, 8) for k in (8, 0, 4, 2, 6, 1, 3, 5, 7)] + [Fraction(1, 4**k) for k in range(2, 7)]
_EXCESSES = (Fraction(1), Fraction(1, 2), Fraction(1, 1000))  # how far from the claim towards the upper bound
STEP_COST, OPERATION_COST = 35e-6, 2e-6  # seconds of work, for all samples at once


def _numeric(arguments: Sequence[sp.Symbol], expression: sp.Expr) -> Callable[..., Any]:
    # The tree holds only the parser's operations, and dummify keeps the user's names out of the generated code.
    return sp.lambdify(arguments, expression, "numpy", dummify=True, cse=True, docstring_limit=0)


def sample_parameters(recursion: Recursion, known: Sequence[Parameters], count: int) -> list[Parameters]:
    """Return parameters that meet the assumptions, round ones first. Those `known` are kept and varied."""
    rng, names = random.Random(0), recursion.parameters
    sides = [side for condition in recursion.assumptions for side in (condition.left, condition.right)]
    edges = [Fraction(side.p, side.q) for side in sides if side.is_Rational]
    pool = [*ROUND, *(edge + Fraction(k, 100) for edge in edges for k in (0, 1, -1)), Fraction(-1), Fraction(-1, 2)]
    pinned = [
        (name, value)
        for condition in recursion.assumptions
        for name, value in ((condition.left, condition.right), (condition.right, condition.left))
        if condition.relation == "=" and name.is_Symbol
    ]
    bases = [{name: values.get(name, Fraction(1)) for name in names} for values in known]
    found: dict[tuple[Fraction, ...], Parameters] = {}
    for attempt in range(-len(bases), 20 * count):
        if attempt < 0:
            values = bases[attempt]
        else:
            reach = min(len(pool), 3 + attempt // 6)
            values = {name: pool[rng.randrange(reach)] for name in names}
            if bases and attempt % 2:
                values |= {name: value for name, value in rng.choice(bases).items() if rng.random() < 0.6}
        try:
            for name, value in pinned:
                values[name] = round_down(evaluate(value, values))
        except Undefined:
            continue
        if all(abs(v) < 10**300 for v in values.values()) and all(c.holds(values) for c in recursion.given):
            found[tuple(values.values())] = values
            if len(found) >= count:
                break
    return sorted(found.values(), key=simplicity)


def _rebuild(recursion: Recursion, parameters: Parameters, shares: Sequence[int]) -> list[Fraction]:
    """Return the exact sequence whose terms after the first take these shares of their upper bounds."""
    terms = [parameters[recursion.term(recursion.start)]]
    for k, share in enumerate(shares, recursion.start):
        state = {**parameters, recursion.t: Fraction(k), recursion.now: terms[-1]}
        terms.append(round_down(_SHARES[share] * evaluate(recursion.step.right, state)))
    return terms


def _repeating(recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction]) -> Trajectory:
    """Return the trajectory in which the last term repeats for ever."""
    values = dict.fromkeys(recursion.system.parameters, Fraction(1)) | dict(parameters)
    rules = {Term(recursion.name, recursion.t + 1): sp.Rational(terms[-1])}
    return Trajectory(recursion.system, values, {recursion.name: terms}, rules)


def _solution(
    recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction], kernel: Kernel
) -> Solution | None:
    return solution(_repeating(recursion, parameters, terms), (equal(recursion.now, terms[-1]),), kernel)


def replay_terms(
    recursion: Recursion, parameters: Parameters, terms: Sequence[Fraction], kernel: Kernel
) -> Witness | None:
    """Return a witness if the terms, continued by zeros or by their last value, certainly break the claim."""
    failure = first_failure(_repeating(recursion, parameters, terms), recursion.start + len(terms) - 1, kernel)
    if failure is None:
        return None
    _, index, _ = failure
    for whole in ([*terms[: index - recursion.start + 1], Fraction(0)], [*terms, Fraction(0)], terms):
        if solved := _solution(recursion, parameters, whole, kernel):
            return replay(solved, index, kernel)
    return None


def _confirm(
    recursion: Recursion, parameters: Parameters, shares: Sequence[int], excess: Fraction, kernel: Kernel
) -> Witness | None:
    """Rebuild a path exactly, with its last term that share of the way from the claim to its bound, and replay it."""
    kernel.budget.spend(10 * STEP_COST * len(shares))
    try:
        terms = _rebuild(recursion, parameters, shares)
        if shares and recursion.claim and excess < 1:
            last = Fraction(recursion.start + len(shares))
            bound = evaluate(recursion.claim.right, {**parameters, recursion.t: last})
            terms[-1] = max(Fraction(0), round_down(excess * terms[-1] + (1 - excess) * bound))
    except Undefined:
        return None
    return replay_terms(recursion, parameters, terms, kernel)


class _Frontier:
    """The largest term that each sample can reach at one index, and the choices that lead to it.

    Arrays are [samples], or [choices, samples]. A sample whose sequences have all ended has a `top` of NaN.
    """

    def __init__(self, recursion: Recursion, claim: sp.Expr, samples: Sequence[Parameters]) -> None:
        names, t = recursion.parameters, recursion.t
        self._step = _numeric([t, recursion.now, *names], recursion.step.right)
        self._claim = _numeric([t, *names], claim)
        self._columns = np.array([[float(sample[name]) for sample in samples] for name in names])
        self._shares = np.array(_SHARES, float)[:, None]
        self._choices: list[Any] = []  # at each earlier index, the share that made the next bound largest
        self.index = recursion.start
        self.top = self._columns[names.index(recursion.term(recursion.start))]

    def _next_bounds(self, terms: Any) -> Any:
        return self._step(np.float64(self.index), terms, *self._columns) + 0 * terms

    def advance(self) -> None:
        shares = self._shares if self._choices else self._shares[:1]  # the first term is a parameter
        reach = np.fmax(self._next_bounds(shares * self.top), -1)
        self._choices.append(reach.argmax(axis=0).astype(np.uint8))
        self.top = reach.max(axis=0)
        self.top[self.top < 0] = np.nan
        self.index += 1

    def breaches(self, among: Any) -> list[tuple[int, Fraction]]:
        """Return the samples that seem to break the claim here and to go on, each with an excess that does so."""
        bound = self._claim(np.float64(self.index), *self._columns)
        over = among & (self.top > bound + 1e-11 * np.abs(bound) + 1e-290)
        if not over.any():
            return []
        excesses = np.array(_EXCESSES if self._choices else _EXCESSES[:1], float)[:, None]
        terms = np.maximum(excesses * self.top + (1 - excesses) * bound, 0)
        goes_on = over & (self._next_bounds(terms) >= 0)
        return [(int(j), _EXCESSES[goes_on[:, j].argmax()]) for j in np.flatnonzero(goes_on.any(axis=0))]

    def path(self, sample: int) -> list[int]:
        """Return the share that each term after the first takes, on the way to the top."""
        return [*(int(row[sample]) for row in self._choices[1:]), 0] if self._choices else []


@np.errstate(all="ignore")
def find_witness(
    recursion: Recursion, samples: Sequence[Parameters], steps: int, kernel: Kernel
) -> tuple[Witness | None, int]:
    """Follow the largest reachable term for each sample. Return any witness, and the last index searched."""
    if not samples or recursion.claim is None:
        return None, recursion.start
    frontier = _Frontier(recursion, recursion.claim.right, samples)
    cost = STEP_COST + OPERATION_COST * sp.count_ops([recursion.step.right, recursion.claim.right])
    false_alarms = np.zeros(len(samples), int)
    while True:
        is_claimed = frontier.index >= recursion.claim_from
        for sample, excess in frontier.breaches(false_alarms < 2)[:8] if is_claimed else ():
            if witness := _confirm(recursion, samples[sample], frontier.path(sample), excess, kernel):
                return witness, frontier.index
            false_alarms[sample] += 1
        kernel.budget.spend(cost)
        if frontier.index + 1 == recursion.start + steps or kernel.budget.left <= 0:
            return None, frontier.index
        frontier.advance()


def has_sequence(recursion: Recursion, samples: Sequence[Parameters], kernel: Kernel) -> bool:
    """Return whether some sample certainly admits an infinite sequence."""
    for parameters in samples[:12]:
        for length in (0, 3, 30):
            try:
                terms = _rebuild(recursion, parameters, [0] * length)
            except Undefined:
                break
            if min(terms) < 0 or kernel.budget.left <= 0:
                break
            if any(_solution(recursion, parameters, whole, kernel) for whole in ([*terms, Fraction(0)], terms)):
                return True
    return False
