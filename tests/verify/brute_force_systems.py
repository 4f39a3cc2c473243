"""Holding a linear system's verdict against a linear program. It imports nothing of the product.

Formulas are run as Python. The worst sequences of a given length are found exactly, up to rounding.
"""

import functools
import itertools
import math
import random
import re
from collections import defaultdict
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

GRID = {"a": (0, 0.25, 0.5, 1, 2), "b": (0, 0.5, 1, 3), "c": (0, 0.25, 1, 2), "p": (0, 0.5, 1, 2)}
LENGTH = 9  # of a system with no horizon, after which every term is 0
FUNCTIONS = {"sqrt": math.sqrt, "log": math.log, "exp": math.exp, "ceil": math.ceil, "prod": math.prod}
FUNCTIONS |= {"choose": lambda test, a, b: a if test else b, "span": lambda a, b: range(a, b + 1)}


@functools.cache
def compiled(formula):
    formula = re.sub(
        r"(sum|min|prod)\(([^,]+), (\w) = ([^.]+)\.\.([^)]+)\)", r"\1([\2 for \3 in span(\4, \5)])", formula
    )
    return compile(formula.replace("^", "**").replace("if(", "choose(").strip(), formula, "eval")


def gap(relation, names):
    left, sign, right = re.split(r" (<=|>=|=) (?![^()]*\.\.)(?![^(),]*,)", relation, maxsplit=1)
    difference = eval(compiled(right), FUNCTIONS | names) - eval(compiled(left), FUNCTIONS | names)
    return (-difference if sign == ">=" else difference), sign == "="


def is_allowed(file, parameters):
    return all(eval(compiled(line), FUNCTIONS | parameters) for line in file["assume"])


def step_gaps(file, names, last):
    return [gap(line, names | {"t": t}) for line in file["step"] for t in range(1, last + 1)]


def worst_excess(file, parameters, index):
    """Return the most by which sequences of at most 1,000 can break the claim at an index or a horizon."""
    last = index if "horizon" in file else LENGTH
    unknowns = [(name, k) for name in "xyg" for k in range(1, last + 3)] + [("least", 0)]

    def gaps(values):
        terms = {name: defaultdict(float) for name in ("x", "y", "g", "least")}
        for (name, k), value in values.items():
            terms[name][k] = value
        below = []

        def least(parts):
            below.extend((part - terms["least"][0], False) for part in parts)
            return terms["least"][0]

        names = parameters | terms | {"T": index, "min": least}
        claim = gap(file["claim"], names | {"t": index})
        return [claim, *step_gaps(file, names, last + 2 * ("horizon" not in file)), *below]

    constants, is_equation = map(np.array, zip(*gaps({}), strict=True))
    slopes = np.array([[value for value, _ in gaps({one: 1.0})] for one in unknowns]).T - constants[:, None]
    loose, tight = np.flatnonzero(~is_equation[1:]) + 1, np.flatnonzero(is_equation[1:]) + 1
    best = linprog(slopes[0], -slopes[loose], constants[loose], -slopes[tight], constants[tight], (0, 1000))
    return -(best.fun + constants[0]) if best.status == 0 else -math.inf


def hold_claim(file):
    settings = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    random.Random(0).shuffle(settings)
    allowed = list(itertools.islice((one for one in settings if is_allowed(file, one)), 12))
    for parameters, index in itertools.product(allowed, (1, 2, 3, 6)):
        assert worst_excess(file, parameters, index) < 1e-5, (file, parameters, index)
    return len(allowed)


def hold_witness(file, witness):
    """Replay a witness from its JSON. Its continuation is followed for a while."""
    parameters = {name: float(Fraction(value)) for name, value in witness["parameters"].items() if "[" not in name}
    terms = {
        name: dict(enumerate(map(float, map(Fraction, row)), witness["start"]))
        for name, row in witness["sequences"].items()
    }
    names = parameters | terms | {"T": int(parameters.get("T", 0))}
    last = names["T"] if "horizon" in file else witness["continuation_from"] + 20
    for t, rule in itertools.product(range(witness["continuation_from"], last + 4), witness["continuation"]):
        left, right = rule.split(" = ", 1)
        name, index = re.fullmatch(r"(\w+)\[(.*)\]", left).groups()
        terms[name][eval(index, {"t": t})] = eval(compiled(right), FUNCTIONS | names | {"t": t})
    size = 1 + max(value for row in terms.values() for value in row.values())
    assert (
        is_allowed(file, parameters) and min(value for row in terms.values() for value in row.values()) > -1e-9 * size
    )
    for value, is_equation in step_gaps(file, names, last):
        assert (-abs(value) if is_equation else value) >= -1e-9 * size, (file, witness)
    assert witness["lower_bound"] or gap(file["claim"], names | {"t": witness["index"]})[0] < 1e-12 * size, (
        file,
        witness,
    )
    return 1
