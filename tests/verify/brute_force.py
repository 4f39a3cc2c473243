"""Holding a result against brute force. It imports nothing of the product, and reads only a file and its JSON.

Formulas are run as Python. Each function asserts, and returns how many settings of the parameters it tried.
"""

import functools
import itertools
import math
import random
import re
from fractions import Fraction

import mpmath

GRID = (-2, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2, 3, 5)
HORIZON = 60
FAR = 10**600  # an index at which only leading terms count
PRECISE = mpmath.mp.clone()
PRECISE.dps = 1600
FUNCTIONS = {"sqrt", "log", "exp", "max", "min", "abs"}


class Undefined(Exception):
    pass


@functools.cache
def compiled(formula):
    formula = re.sub(r"(?<![<>!])=", "==", formula.replace("^", "**"))
    return compile(re.sub(r"(?<![\w.])\d+", r"number(\g<0>)", formula), formula, "eval")


def value(formula, names, library=math):
    number = float if library is math else library.mpf
    known = {"number": number, "sqrt": library.sqrt, "log": library.log, "exp": library.exp}
    try:
        result = eval(compiled(formula), known, names)
    except (ZeroDivisionError, ValueError, TypeError):
        raise Undefined(formula) from None
    if isinstance(result, complex | PRECISE.mpc):
        raise Undefined(formula)
    return result


def right(relation):
    return relation.partition("<=")[2].strip()


def meets(conditions, names):
    """A condition that is undefined although those before it hold is a fault, and raises."""
    return all(value(condition, names) for condition in conditions)


def settings(file, conditions, count):
    """Yield parameters from the grid that meet the assumptions and the conditions."""
    text = " ".join([*file["assume"], file["step"], file.get("claim", "")])
    names = sorted(set(re.findall(r"[A-Za-z]\w*", text)) - FUNCTIONS - {"e", "t"})
    points = list(itertools.product(*[GRID] * len(names), (0, 0.5, 1, 4)))
    random.Random(0).shuffle(points)
    drawn = ({**dict(zip(names, map(float, point), strict=False)), "e": {1: float(point[-1])}} for point in points)
    return itertools.islice((one for one in drawn if meets([*file["assume"], *conditions], one)), count)


def largest_terms(f, first, term):
    """Yield (t, the largest term found at t) over sequences that start at `term` and can go on with zeros."""
    if any(f(t, 0.0) < 0 for t in [*range(first + 1, first + HORIZON + 2), 300]):
        return
    reachable = [term]
    for t in range(first, first + HORIZON):
        bounds = {term: f(t, term) for term in reachable}
        alive = [term for term, bound in bounds.items() if bound >= 0]
        if not alive or max(alive) > 1e30:
            return
        yield t, max(alive)
        reachable = [max(bounds.values()) * k / 8 for k in range(9)]


def stepper(file, names, library=math):
    def f(t, term):
        return value(right(file["step"]), {**names, "t": t + 0 * term, "e": {t: term}}, library)

    return f


def is_below(term, bound):
    return term <= bound + 1e-9 * abs(bound) + 1e-12


def hold_claim(file, claim, conditions=()):
    tried = 0
    for names in settings(file, conditions, 24):
        for t, term in largest_terms(stepper(file, names), 1, names["e"][1]):
            assert is_below(term, value(right(claim), names | {"t": float(t)})), (claim, names, t, term)
        tried += 1
    return tried


def hold_bound(file, bound):
    if bound["from"] == "1":
        return hold_claim(file, bound["claim"], bound["conditions"])
    tried = 0
    for names in settings(file, bound["conditions"], 8):
        least = math.ceil(value(bound["from"], names) - 1e-9)
        free = {} if bound["first"].isdigit() else {bound["first"]: float(least)}
        assert free.keys().isdisjoint(names)
        for start in (0.0, 1.0, 50.0) if least > 1 else (names["e"][1],):
            known = names | free | {"e": names["e"] | {least: start}}
            for t, term in largest_terms(stepper(file, names), least, start):
                assert is_below(term, value(right(bound["claim"]), known | {"t": float(t)})), (bound, known, t, term)
        tried += 1
    return tried


def hold_rate(file, case):
    """Far out, one step from any term up to a multiple of the rate must stay under that multiple."""
    tried = 0
    for rough in settings(file, case["conditions"], 6):
        for t in range(1, 8):
            stepper(file, rough)(t, 1.0)  # it is defined
        names = {name: PRECISE.mpf(x) for name, x in rough.items() if name != "e"}
        far = 10**4 if "^t" in case["rate"] else FAR
        now, following = (value(case["rate"], names | {"t": PRECISE.mpf(t)}, PRECISE) for t in (far, far + 1))
        multiple = 10**12 if case["constant"] is None else 1.001 * value(case["constant"], names, PRECISE) + 0.001
        f = stepper(file, names, PRECISE)
        top = max(f(far, multiple * now * k / 16) for k in range(17))
        assert top <= multiple * following * (1 + PRECISE.mpf(10) ** -20 / far), (case, rough)
        tried += 1
    return tried


def hold_witness(file, parameters, terms, index):
    """Replay exact `parameters` and `terms`, the last of which repeats for ever."""

    def precise(fraction):
        return PRECISE.mpf(fraction.numerator) / fraction.denominator

    slack = PRECISE.mpf(10) ** -1000
    names = {name: precise(Fraction(x)) for name, x in parameters.items() if name != "e[1]"}
    terms = list(map(precise, terms))
    assert min(terms) >= 0 and all(value(line, names | {"e": {1: terms[0]}}, PRECISE) for line in file["assume"])
    f = stepper(file, names, PRECISE)
    for t in [*range(1, min(len(terms), 300) + 30), len(terms), 10**3 + len(terms), 10**5]:
        assert terms[min(t, len(terms) - 1)] <= f(t, terms[min(t, len(terms)) - 1]) + slack, (parameters, t)
    claimed = value(right(file["claim"]), names | {"t": PRECISE.mpf(index), "e": {1: terms[0]}}, PRECISE)
    assert terms[index - 1] > claimed + slack
    return 1


def hold_derivation(file, values, shift, e_bound):
    """The quantity c takes whichever of its allowed values is worst, at each index and in `first` and `error`."""
    names = {name: float(x) for name, x in values.items()}
    definitions = [line.split(" = ") for line in file["substitute"] if " = " in line]
    names |= {name: value(formula, names) for name, formula in definitions}
    bounds = [line for line in file["substitute"] if " = " not in line]
    first_at = file.get("first_at", 1)
    shift = value(shift, names)

    @functools.cache
    def choices(t):
        known = names | {"t": float(t)}
        edges = [value(re.split("[<>]=", line)[1].strip(), known) for line in bounds]
        tries = [known | {"c": c} for c in (0.0, 0.3, 0.99, 1.01, 2.7, 50.0, *edges) if c >= 0]
        return [one for one in tries if meets(bounds, one)] if bounds else [known]

    def f(t, term):
        if t < file.get("valid_from", 1):
            return 1e9
        return max(value(right(file["step"]), one | {"e": {t: term}}) for one in choices(t))

    first = max(value(file.get("first", f"(1 + {int(2 * shift)}/2)*norm^2"), one) for one in choices(first_at))
    for start in (0.0, first / (first_at + shift) / 2, first / (first_at + shift)):
        for t, term in largest_terms(f, first_at, start):
            error = max(value(file.get("error", "1"), one) for one in choices(t))
            assert is_below(error * term, e_bound / (t + shift)), (values, t, term, e_bound)
    return 1
