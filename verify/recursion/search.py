"""Looking for counterexamples in floating point. Whatever is found is rebuilt exactly and replayed."""

import random
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from ..exact import Undefined, round_down
from ..formulas import evaluate
from .model import Recursion
from .witness import Parameters, Witness, is_solution, replay

_ROUND_VALUES = "1 2 0 3 1/2 3/2 4 5 1/4 3/4 10 1/10 5/4 11/10 9/10 101/100 100 1/100 1000 1/1000"
_ROUND = [Fraction(value) for value in _ROUND_VALUES.split()]
# A term may be any share of its upper bound, which matters where the step is not increasing in it.
_SHARES = [Fraction(k, 8) for k in (8, 0, 4, 2, 6, 1, 3, 5, 7)] + [Fraction(1, 4**k) for k in range(2, 7)]
_EXCESSES = (Fraction(1), Fraction(1, 2), Fraction(1, 1000))  # how far from the claim towards the upper bound


def _numeric(arguments: Sequence[sp.Symbol], expression: sp.Expr) -> Callable[..., Any]:
    # The tree holds only the parser's operations, and dummify keeps the user's names out of the generated code.
    return sp.lambdify(arguments, expression, "numpy", dummify=True, cse=True, docstring_limit=0)


def sample_parameters(recursion: Recursion, known: Sequence[Parameters], count: int) -> list[Parameters]:
    """Return parameters that meet the assumptions, round ones first. Those `known` are kept and varied."""
    rng, names = random.Random(0), recursion.parameters
    sides = [side for condition in recursion.assumptions for side in (condition.left, condition.right)]
    edges = [Fraction(side.p, side.q) for side in sides if side.is_Rational]
    pool = [*_ROUND, *(edge + Fraction(k, 100) for edge in edges for k in (0, 1, -1)), Fraction(-1), Fraction(-1, 2)]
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
    return sorted(found.values(), key=lambda values: sum(abs(v.numerator) + v.denominator for v in values.values()))


def _rebuild(recursion: Recursion, parameters: Parameters, shares: Sequence[int]) -> list[Fraction]:
    """Return the exact sequence whose terms after the first take these shares of their upper bounds."""
    terms = [parameters[recursion.term(recursion.start)]]
    for k, share in enumerate(shares, recursion.start):
        state = {**parameters, recursion.t: Fraction(k), recursion.now: terms[-1]}
        terms.append(round_down(_SHARES[share] * evaluate(recursion.step.right, state)))
    return terms


def _confirm(recursion: Recursion, parameters: Parameters, shares: Sequence[int], excess: Fraction) -> Witness | None:
    try:
        terms = _rebuild(recursion, parameters, shares)
        if shares and recursion.claim:
            bound = evaluate(
                recursion.claim.right, {**parameters, recursion.t: Fraction(recursion.start + len(shares))}
            )
            terms[-1] = max(Fraction(0), round_down(excess * terms[-1] + (1 - excess) * bound))
    except Undefined:
        return None
    return replay(recursion, parameters, terms)


@np.errstate(all="ignore")
def find_witness(
    recursion: Recursion, samples: Sequence[Parameters], steps: int, deadline: float
) -> tuple[Witness | None, int]:
    """Follow the largest reachable term for each sample. Return any witness, and the last index searched."""
    if not samples or recursion.claim is None:
        return None, recursion.start
    names, t = recursion.parameters, recursion.t
    step = _numeric([t, recursion.now, *names], recursion.step.right)
    claim = _numeric([t, *names], recursion.claim.right)
    columns = np.array([[float(sample[name]) for sample in samples] for name in names])
    top = columns[names.index(recursion.term(recursion.start))]
    shares, excesses = (np.array(values, float)[:, None] for values in (_SHARES, _EXCESSES))
    best: list[Any] = []  # at each index, the share that makes the next bound largest
    failures = np.zeros(len(samples), int)
    for k in range(recursion.start, recursion.start + steps):
        now = np.float64(k)
        bound = claim(now, *columns) if k >= recursion.claim_from else np.inf
        if (over := (top > bound + 1e-11 * np.abs(bound) + 1e-290) & (failures < 2)).any():
            beyond = excesses * top + (1 - excesses) * bound if best else top + 0 * excesses
            continues = over & (step(now, np.maximum(beyond, 0), *columns) + 0 * beyond >= 0)
            for j in np.flatnonzero(continues.any(axis=0))[:8]:
                path = [int(row[j]) for row in best[1:]] + [0] * bool(best)
                if witness := _confirm(recursion, samples[j], path, _EXCESSES[continues[:, j].argmax()]):
                    return witness, k
                failures[j] += 1
        terms = (shares if best else shares[:1]) * top
        reach = np.fmax(step(now, terms, *columns) + 0 * terms, -1)
        best.append(reach.argmax(axis=0).astype(np.uint8))
        top = reach.max(axis=0)
        top[top < 0] = np.nan  # this sample's sequences have ended
        if time.monotonic() > deadline:
            break
    return None, k


def has_sequence(recursion: Recursion, samples: Sequence[Parameters], deadline: float) -> bool:
    """Return whether some sample certainly admits an infinite sequence."""
    for parameters in samples[:12]:
        for length in (0, 3, 30):
            try:
                terms = _rebuild(recursion, parameters, [0] * length)
            except Undefined:
                break
            if min(terms) < 0 or time.monotonic() > deadline:
                break
            if any(is_solution(recursion, parameters, whole) for whole in ([*terms, Fraction(0)], terms)):
                return True
    return False
