"""Running a proof file's text as Python, on quadratics and finite distributions. It imports nothing of the product.

A vector has the shape [outcomes, dimension], and a number [outcomes, 1] or none.
"""

import re

import numpy as np


def names_for(chances, functions):
    """Return the language's own names. `functions` gives each one's value and gradient at the rows of an array."""

    def dot(u, v):
        return np.sum(u * v, axis=-1, keepdims=True)

    def mean(x):
        return np.sum(chances[:, None] * x, axis=0, keepdims=True)

    gradients = dict(functions.values())
    basics = {"dot": dot, "norm": lambda u: np.sqrt(dot(u, u)), "E": mean, "sqrt": np.sqrt, "max": np.maximum}
    return basics | {name: value for name, (value, _) in functions.items()} | {"grad": lambda f, x: gradients[f](x)}


def value(formula, names):
    return eval(" ".join(formula.replace("^", "**").split()), dict(names))


def excess(relation, names):
    """Return the most by which a relation fails at an outcome, as a share of its sides' size."""
    left, sign, right = re.split(r" (<=|>=|=) ", " ".join(relation.split()))
    left, right = value(left, names), value(right, names)
    over = {"<=": left - right, ">=": right - left, "=": np.abs(left - right)}[sign]
    return np.max(over / (1 + np.abs(left) + np.abs(right)))


def quadratic(rng, dimension, lowest, highest):
    """Return a function that is least or stationary at 0, with its extreme curvatures often reached."""
    curvatures = rng.choice([lowest, highest, rng.uniform(lowest, highest)], dimension)
    return (lambda x: np.sum(curvatures * x * x, axis=-1, keepdims=True) / 2), (lambda x: curvatures * x)


def table(values, name, names, dimension):
    """Return a function from a witness's values, such as `f(x1)` and `grad(f, x)`."""

    def looked_up(pattern, width):
        def function(points):
            rows = []
            for outcome, point in enumerate(np.broadcast_to(points, (len(values), dimension))):
                near = []
                for key, entry in values[outcome].items():
                    if (found := re.fullmatch(pattern, key)) and key not in busy:
                        busy.add(key)
                        try:
                            place = np.broadcast_to(value(found[1], names), (len(values), dimension))[outcome]
                            near += [entry] * np.allclose(place, point)
                        except IndexError:  # its place needs the very value that is being looked up
                            pass
                        busy.remove(key)
                rows.append(np.broadcast_to(near[0], width))
            return np.array(rows)

        return function

    busy = set()
    return looked_up(rf"{name}\((.*)\)", 1), looked_up(rf"grad\({name}, (.*)\)", dimension)


def from_witness(witness, functions):
    """Return the names in a witness's JSON."""

    def number(entry):
        return np.array([value(one, {"sqrt": np.sqrt}) for one in np.atleast_1d(entry)], float)

    outcomes = witness["outcomes"]
    values = [{key: number(entry) for key, entry in (witness["values"] | one["values"]).items()} for one in outcomes]
    names = {key: np.array([one[key] for one in values]) for key in values[0] if key.isidentifier()}
    tables = {name: table(values, name, names, witness["dimension"]) for name in functions}
    names |= names_for(np.concatenate([number(one["chance"]) for one in outcomes]), tables)
    return names
