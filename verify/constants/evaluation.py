"""A derivation's constants at given values."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import sympy as sp

from triply.common.arrays import Array

from ..algebra.formulas import Condition, less, positive
from .derivation import NAMES, Derivation
from .values import Values, at_p, float_at, status_at

STATUS = {True: "met", False: "broken", None: "open"}


@dataclass(frozen=True)
class HypothesisStatus:
    """Whether a hypothesis `holds`, which is None while it depends on a value that is left out.

    `required_by` lists the bounds that are withheld when it fails. `nearest_theta` meets it, if it is broken.
    """

    id: str
    name: str
    holds: bool | None
    role: str
    required_by: tuple[str, ...] = ()
    nearest_theta: float | None = None


@dataclass(frozen=True, eq=False)
class Bound:
    """One theorem's constants. Each is None where it is undefined, or depends on a value that is left out."""

    nu_prime: float | None
    beta1: float | None
    beta2: float | None
    Q0: float | None
    R0: float | None
    R: float | None
    e_bound: float | None
    failed: tuple[str, ...]  # the hypotheses that do not hold
    derivation: Derivation = field(repr=False)
    withheld: tuple[str, ...] = field(repr=False)  # the constants that those leave without meaning
    values: Values = field(repr=False)
    shift: float | None = field(repr=False)  # of t, in the bound on e_t

    @property
    def is_proved(self) -> bool:
        """Whether the kernel proved the bound, and no given value breaks one of its conditions."""
        certificate = self.derivation.certificate
        return bool(certificate and certificate.proof) and not self.failed

    @property
    def reason(self) -> str | None:
        """Why there is no bound, whatever the values that are left out."""
        certificate = self.derivation.certificate
        if certificate and not certificate.proof:
            return certificate.reason
        return f"it needs {' and '.join(self.failed)}" if self.failed else None

    @cached_property
    def exact(self) -> dict[str, sp.Expr]:
        """The constants as sympy expressions, symbolic in whatever is left out."""
        rules = {positive(name): sp.Rational(value) for name, value in self.values.items() if value != math.inf}
        if (p := rules.get(positive("p"))) is not None and p.p > 64:  # sympy would factor m^(1/p) at great cost
            rules[positive("p")] = sp.Float(p, 20)
        out = {}
        for name, formula in self.derivation.formulas().items():
            if name not in self.withheld:
                out[name] = at_p(formula, self.values).xreplace(rules)
                if out[name].is_number and sp.count_ops(out[name]) <= 12:
                    rules[positive(name)] = out[name]
        return out

    def curve(self, t: np.ndarray) -> Array | None:
        """Return the bound on e_t at each t, or None where the theorem gives none."""
        if self.e_bound is None or self.shift is None:
            return None
        return self.e_bound / np.where(t >= self.derivation.premises.file.first_at, t + self.shift, np.nan)


def evaluate_bound(derivation: Derivation, values: Values, failed: Iterable[str], withheld: Collection[str]) -> Bound:
    numbers = {name: None if name in withheld else float_at(getattr(derivation, name), values) for name in NAMES}
    shift = float_at(derivation.shift, values)
    return Bound(
        **numbers, failed=tuple(failed), derivation=derivation, withheld=tuple(withheld), values=values, shift=shift
    )


def _own_status(number: int, condition: Condition, values: Values) -> HypothesisStatus:
    """With all its values given, a condition is met only if that is certain."""
    is_open = any(name.name not in values for name in condition.symbols)
    holds = None if is_open else status_at(condition, values) is True
    return HypothesisStatus(f"condition-{number}", str(condition), holds, "the bound is proved only then", ("printed",))


def evaluate_certified(derivation: Derivation, values: Values) -> tuple[Bound, list[HypothesisStatus]]:
    """Evaluate a user's derivation. Its bound has a value only where every condition of its proof is met."""
    conditions = derivation.certificate.conditions if derivation.certificate else ()
    statuses = [_own_status(number, condition, values) for number, condition in enumerate(conditions, 1)]
    failed = [status.name for status in statuses if status.holds is False]
    withheld = ["R", "e_bound"] if failed else []
    if status_at(less(1, derivation.alpha), values) is False:
        withheld.append("R0")
    bound = evaluate_bound(derivation, values, failed, withheld)
    is_met = all(status.holds for status in statuses)
    return bound if is_met else replace(bound, R=None, e_bound=None), statuses
