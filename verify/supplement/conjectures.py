"""A bound that a user writes in the supplement's constants, at the checkpoints of a run."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from triply.common.arrays import Array
from triply.common.errors import InputError, located, suggestion
from triply.simulations import Plan, Run

from ..algebra.formulas import as_positive, symbol
from ..algebra.parser import parse_formula
from ..algebra.scope import Formula, Scope
from ..constants.derivation import NAMES
from ..constants.evaluation import Bound
from ..constants.values import float_at
from .bounds import INPUTS, constants

FIRST_TERM = "e[1]"


def _term(name: str, index: Formula) -> Formula | str:
    return Formula(symbol(FIRST_TERM)) if (name, index.expression) == ("e", 1) else f"only {FIRST_TERM} is known"


def _known_values(bound: Bound) -> dict[str, Any]:
    derivation = bound.derivation
    derived = {name: getattr(bound, name) for name in NAMES}
    if derivation.certificate and bound.R0 is not None:
        derived["R"] = float_at(derivation.conjectured_R, bound.values)
        derived["e_bound"] = float_at(derivation.error * derivation.conjectured_R, bound.values)
    rationals = {name: Fraction(value) for name, value in derived.items() if value is not None}
    return {**bound.values, **rationals, FIRST_TERM: bound.values["norm"] ** 2}


def bound_curve(expression: str, run: Run | Plan, proof: str | Path | None = None) -> Array:
    """Evaluate a user's bound at a run's checkpoints.

    It may use t, e[1], the run's constants, and the constants derived from `proof` (by default the printed one).
    This measures a conjecture, so R has its formula's value even where `proof` does not make it a bound.
    """
    with located("bound"):
        formula = as_positive(parse_formula(expression, Scope({"pi": Formula(sp.pi)}, _term)).expression)
        bound = constants(run, proof=proof).printed
        values = _known_values(bound)
        for name in sorted({name.name for name in formula.free_symbols} - {"t", *values}):
            if name in (*NAMES, *INPUTS):
                raise InputError(f"{name} has no value in this run" + "".join(f"; {h} fails" for h in bound.failed))
            raise InputError(f"unknown name '{name}'; {suggestion(name, ['t', *values])}")
    return np.array([float_at(formula, {**values, "t": Fraction(t)}) for t in run.t.tolist()], float)
