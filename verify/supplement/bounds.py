"""The derived constants at given values, and which hypotheses hold there. Decisions are made in rationals."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from triply.simulations import InputError, Plan, Run, json_ready, require_room, suggestion

from ..algebra import exact
from ..algebra.formulas import Condition, as_positive, evaluate, positive, symbol
from ..algebra.parser import Formula, Scope, located, parse_formula
from ..algebra.printing import latex, latex_prose
from ..constants.derivation import INPUTS, NAMES, Derivation, derive, shipped

Value = float | Fraction | str | None
BLOCK_THEOREMS = ("printed", "repaired", "tightened")


@dataclass(frozen=True)
class Hypothesis:
    """A condition, and whether it `holds` (None while it depends on a value that is left out).

    `required_by` lists the bounds that are withheld when it fails. `nearest_theta` is the edge of the θ that meet it.
    """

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
    values: Mapping[str, Any] = field(repr=False)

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
                out[name] = _at_p(formula, self.values).xreplace(rules)
                if out[name].is_number and sp.count_ops(out[name]) <= 12:
                    rules[positive(name)] = out[name]
        return out

    def curve(self, t: np.ndarray) -> np.ndarray | None:
        """Return the bound on e_t at each t, or None where the theorem gives none."""
        is_printed = self.derivation is derive()  # which has no offset of its own, and is drawn with the run's
        shift = self.values.get("offset", 0) if is_printed else _number(self.derivation.shift, self.values)
        if self.e_bound is None or shift is None:
            return None
        return self.e_bound / np.where(t >= self.derivation.premises.file.first_at, t + float(shift), np.nan)


@dataclass(frozen=True, eq=False)
class Constants:
    """The supplement's constants beside those of Theorems A, A′ and B.

    With a user's own derivation, that is `printed`, and the `hypotheses` are its own. It is then shown alone.
    """

    printed: Bound
    repaired: Bound
    tightened: Bound
    dual: Bound
    hypotheses: tuple[Hypothesis, ...]

    @property
    def is_users(self) -> bool:
        return self.printed.derivation.certificate is not None

    def bounds(self) -> dict[str, Bound]:
        """Return the bounds to show."""
        return {name: getattr(self, name) for name in (["printed"] if self.is_users else [*BLOCK_THEOREMS, "dual"])}

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        fields = (*NAMES, "failed", "reason")
        bounds = {key: {name: getattr(bound, name) for name in fields} for key, bound in self.bounds().items()}
        return json_ready(bounds | {"hypotheses": [asdict(hypothesis) for hypothesis in self.hypotheses]})

    def latex(self) -> str:
        """Return each theorem's formulas and values as a LaTeX `aligned` block."""
        return "\n\n".join(f"% {b.derivation.title!r}\n{aligned(b)}" for b in self.bounds().values())

    def _repr_markdown_(self) -> str:
        shown = [self.printed] if self.is_users else [self.printed, self.repaired]
        parts = [f"**{escape(bound.derivation.title)}**\n\n$${aligned(bound)}$$" for bound in shown]
        rows = "".join(f"| {h.name} | {STATUS[h.holds]} | {h.role} |\n" for h in self.hypotheses)
        return "\n\n".join([*parts, f"| hypothesis | status | role |\n|---|---|---|\n{rows}"])


STATUS = {True: "met", False: "broken", None: "open"}


def aligned(bound: Bound) -> str:
    """Return a theorem's formulas, each with its value where it has one, as LaTeX."""
    rows = []
    notation, certificate = bound.derivation.notation, bound.derivation.certificate
    for name, formula in bound.derivation.formulas().items():
        value = getattr(bound, name)
        shown = "" if value is None else " = " + re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", f"{value:.4g}")
        ending = r" \quad \text{(no value)}" if name in bound.withheld else shown
        rows.append(f"{latex(positive(name), notation)} &= {latex(formula, notation)}{ending}")
    if certificate and certificate.proof:
        rows += [rf"&\text{{if }} {condition.latex(notation)}" for condition in certificate.conditions]
    elif certificate:
        rows.append(rf"&\text{{no bound: {latex_prose(certificate.reason)}}}")
    return "\\begin{aligned}\n" + " \\\\[4pt]\n".join(rows) + "\n\\end{aligned}"


@cache
def _without_p(expression: sp.Expr) -> sp.Expr:
    """Return the limit as p → ∞ of an expression, part by part."""
    p = positive("p")
    if not expression.has(p):
        return expression
    if all(power.exp.is_Rational for power in expression.atoms(sp.Pow)) and not expression.has(sp.Max):
        coefficient, order = expression.subs(p, 1 / p).leadterm(p)
        return coefficient * sp.S.Zero**order
    if expression.is_Mul:
        plain, rest = sp.sift(expression.args, lambda part: part.free_symbols == {p}, binary=True)
        return _without_p(sp.Mul(*plain)) * sp.Mul(*map(_without_p, rest))
    options = {"evaluate": False} if isinstance(expression, sp.Max) else {}
    return expression.func(*map(_without_p, expression.args), **options)


def _at_p(expression: sp.Expr, values: Mapping[str, Any]) -> sp.Expr:
    return _without_p(expression) if values.get("p") == math.inf else expression


def _value(expression: sp.Expr | None, values: Mapping[str, Any]) -> exact.Number | None:
    if expression is None:
        return None
    try:
        return evaluate(_at_p(expression, values), {positive(name): value for name, value in values.items()})
    except (KeyError, exact.Undefined):
        return None


def _number(expression: sp.Expr | None, values: Mapping[str, Any]) -> float | None:
    value = _value(expression, values)
    return None if value is None or exact.sign(abs(value) - 10**308) != -1 else float(value)


def _read(name: str, given: Value) -> Fraction | float:
    """Return a value as the rational that its digits spell: 0.1 is 1/10."""
    if name == "p" and str(given).strip().lower() in ("inf", "infinity", "oo", "∞"):
        return math.inf
    with located(name):
        number = parse_formula(str(given)).expression
    if not number.is_Rational:
        raise InputError(f"{name} should be a decimal or a fraction, not '{given}'")
    low = 1 if name == "p" else 0
    if number < low or number == low and name not in ("L", "norm", "offset"):
        raise InputError(f"{name} should be {'at least' if name in ('L', 'norm', 'offset') else 'greater than'} {low}")
    if name == "m" and not number.is_Integer:
        raise InputError(f"m should be a whole number, not {given}")
    return Fraction(number.p, number.q)


def read_values(given: Mapping[str, Value]) -> dict[str, Fraction | float]:
    """Check constants and return them as exact rationals, without those that are None."""
    return {name: _read(name, value) for name, value in given.items() if value is not None}


def _hypothesis(
    name: str, role: str, required_by: tuple[str, ...], slacks: list[sp.Expr], values: Mapping[str, Any], strict: bool
) -> Hypothesis:
    """It holds when every slack is positive (or, unless `strict`, zero). Slacks are linear in θ."""
    known = [(slack, exact.sign(value)) for slack in slacks if (value := _value(slack, values)) is not None]
    broken = [slack for slack, sign in known if sign == -1 or strict and sign == 0]
    edges = []
    for slack in broken:
        at_0, at_1 = (_value(slack, {**values, "theta": Fraction(theta)}) for theta in (0, 1))
        if slack.has(positive("theta")) and at_0 is not None and at_1 is not None and exact.sign(at_0 - at_1):
            edges.append(float(at_0 / (at_0 - at_1)))
    holds = False if broken else True if len(known) == len(slacks) else None
    return Hypothesis(name, holds, role, required_by, min(edges, default=None))


def _hypotheses(printed: Derivation, values: Mapping[str, Any]) -> list[Hypothesis]:
    theta, nu, m, p, Cq, offset, max_psi = map(positive, ("theta", "nu", "m", "p", "Cq", "offset", "max_psi"))
    c, alpha, A = theta * nu, shipped("theorem_a").alpha, ("repaired", "tightened")
    table = [
        ("2ν′θ > 1", "R0 is a positive root only then", ("printed",), [printed.alpha - 1], True),
        ("2ν′θ ≤ 3/2", "(46) gives (47) for all data only then", (), [sp.Rational(3, 2) - printed.alpha], False),
        ("1 ≤ θν ≤ 3", "c_t ≤ θ holds for all draws only then", (), [c - 1, 3 - c], False),
        ("m = 1", "(36) and (41) fail with more kernels", (), [1 - m], False),
        ("C_q ≥ m^(1/p)", "floored weights exist", BLOCK_THEOREMS, [Cq - m ** (1 / p)], False),
        ("θν > m", "Theorem A: the features' noise dies out", A, [c - m], True),
        ("α > 1", "Theorem A: α is 2ν′θ with its own ν′", A, [alpha - 1], True),
        ("1 + offset ≥ max(θν, α)", "Theorem A: no step overshoots", A, [1 + offset - c, 1 + offset - alpha], False),
        ("C_q ≥ max ψ(F_*)", "Theorem A: the floor leaves F_* alone", A, [Cq - max_psi], False),
        ("p < ∞", "Theorem B", ("dual",), [1 / p], True),
    ]
    return [_hypothesis(name, role, needed, slacks, values, strict) for name, role, needed, slacks, strict in table]


_SLACK = symbol("slack")
_MEANINGLESS_FROM = {"θν > m": "beta1", "2ν′θ > 1": "R0", "α > 1": "R0", "a loss of bounded slope": "beta1"}


def _bound(key: str, derivation: Derivation, hypotheses: list[Hypothesis], values: Mapping[str, Any]) -> Bound:
    failed = tuple(h.name for h in hypotheses if h.holds is False and key in h.required_by)
    withheld = set(NAMES[min((NAMES.index(_MEANINGLESS_FROM.get(name, "R")) for name in failed), default=99) :])
    if key == "repaired" and "a loss of bounded slope" not in failed:
        withheld.discard("beta2")  # unlike β1, it does not need θν > m
    numbers = {name: None if name in withheld else _number(getattr(derivation, name), values) for name in NAMES}
    return Bound(**numbers, failed=failed, derivation=derivation, withheld=tuple(withheld), values=values)


def _own_hypothesis(condition: Condition, values: Mapping[str, Any]) -> Hypothesis:
    """With all its values given, a condition is met only if that is certain."""
    holds = None
    if all(name.name in values for name in condition.symbols):
        slack = _value(as_positive(condition.right - condition.left), values)
        holds = slack is not None and Condition(sp.S.Zero, condition.relation, _SLACK).holds({_SLACK: slack})
    return Hypothesis(str(condition), holds, "the bound is proved only then", ("printed",))


def _own_bound(derivation: Derivation, hypotheses: list[Hypothesis], values: Mapping[str, Any]) -> Bound:
    """Evaluate a user's derivation. Its bound has a value only where every condition of its proof is met."""
    failed = tuple(h.name for h in hypotheses if h.holds is False)
    withheld = ["R", "e_bound"] if failed else []
    if (excess := _value(derivation.alpha - 1, values)) is not None and exact.sign(excess) != 1:
        withheld.append("R0")
    numbers = {name: None if name in withheld else _number(getattr(derivation, name), values) for name in NAMES}
    if not all(h.holds for h in hypotheses):
        numbers |= {"R": None, "e_bound": None}
    return Bound(**numbers, failed=failed, derivation=derivation, withheld=tuple(withheld), values=values)


def constants(
    source: Run | Plan | None = None, *, proof: str | Path | None = None, strict: bool = True, **given: Value
) -> Constants:
    """Evaluate the derived constants. Whatever is left out stays symbolic.

    Args:
        source: a run or a plan, which supplies every value and is checked against each theorem's setting.
        proof: your own proof file, to take the place of the printed one. Its bound is given only where it is proved.
        strict: refuse C_q < m^(1/p). Otherwise it is reported as a broken hypothesis.
        given: any of kappa, phi, M, L, nu, p, Cq, theta, m, offset, norm (‖F_*‖) and max_psi (max ψ(F_*)),
            as numbers or as text such as "1/3" and "inf".
    """
    own = None if proof is None else derive(proof)
    known = {*INPUTS, *(own.constants if own else ())}
    if unknown := sorted(given.keys() - known):
        raise InputError(f"unknown constant '{unknown[0]}'; {suggestion(unknown[0], sorted(known))}")
    values = read_values(source.constants if source else {}) | read_values(given)
    if strict and not own and {"Cq", "m", "p"} <= values.keys():
        require_room(values["Cq"], values["m"], values["p"])
    hypotheses = _hypotheses(derive(), values)
    if source:
        rule = None if source.own_schedule else source.experiment.algorithm.rule
        setting = [
            Hypothesis("a loss of bounded slope", "M" in values, "it gives M", (*BLOCK_THEOREMS, "dual")),
            Hypothesis(
                "rule block, with steps θ/(t + offset)", rule == "block", "the supplement's setting", BLOCK_THEOREMS
            ),
            Hypothesis("rule dual, with its own steps", rule == "dual", "Theorem B", ("dual",)),
        ]
        hypotheses = setting + hypotheses
    proofs = {"repaired": "theorem_a", "tightened": "theorem_a_tight", "dual": "theorem_b"}
    derivations = {"printed": derive()} | {key: shipped(name) for key, name in proofs.items()}
    bounds = {key: _bound(key, derivation, hypotheses, values) for key, derivation in derivations.items()}
    if own and own.certificate:
        hypotheses = [_own_hypothesis(condition, values) for condition in own.certificate.conditions]
        bounds["printed"] = _own_bound(own, hypotheses, values)
    return Constants(**bounds, hypotheses=tuple(hypotheses))


def bound_curve(expression: str, run: Run | Plan, proof: str | Path | None = None) -> np.ndarray:
    """Evaluate a user's bound at a run's checkpoints.

    It may use t, e[1], the run's constants, and the constants derived from `proof` (by default the printed one).
    This measures a conjecture, so R has its formula's value even where `proof` does not make it a bound.
    """
    with located("bound"):
        first = symbol("e[1]")
        scope = Scope({"pi": Formula(sp.pi)}, lambda name, k: first if (name, k) == ("e", 1) else "only e[1] is known")
        parsed = parse_formula(expression, scope)
        formula, bound = as_positive(parsed.expression), constants(run, proof=proof).printed
        derived = {name: getattr(bound, name) for name in NAMES} | {"e[1]": bound.values["norm"] ** 2}
        if proof and bound.R0 is not None:
            R = bound.derivation.conjectured_R
            derived |= {"R": _number(R, bound.values), "e_bound": _number(bound.derivation.error * R, bound.values)}
        values = {**bound.values, **{name: Fraction(value) for name, value in derived.items() if value is not None}}
        for name in sorted({name.name for name in formula.free_symbols} - {"t", *values}):
            if name in (*NAMES, *INPUTS):
                raise InputError(f"{name} has no value in this run" + "".join(f"; {h} fails" for h in bound.failed))
            raise InputError(f"unknown name '{name}'; {suggestion(name, ['t', *values])}")
    return np.array([_number(formula, {**values, "t": Fraction(t)}) for t in run.t.tolist()], float)


def exact_constant(proof: str, name: str, values: Mapping[str, Any]) -> exact.Number:
    """Return a constant of a shipped proof file as a fraction or an interval. It is None where undefined."""
    return _value(getattr(shipped(proof), name), values)
