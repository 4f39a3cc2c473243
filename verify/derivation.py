"""Deriving ν′, β1, β2, R0 and R from a proof file.

The substitutions bring its step to the form e[t+1] ≤ (1 − α/τ)e[t] + β1·τ^(−3/2)·√e[t] + β2/τ², with τ = t + shift.
Trying e[t] = x²/τ in that leaves the quadratic (α − 1)x² − β1·x − β2 ≥ 0, whose positive root is R0.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import sympy as sp
from pydantic import Field

from triply.simulations import InputError, Table, read_toml

from .formulas import Condition, at_most, latex, symbol, text
from .parser import located, parse_conditions, parse_formula
from .solver import Obligation

PROOFS = Path(__file__).with_name("proofs")
NAMES = ("nu_prime", "beta1", "beta2", "Q0", "R0", "R", "e_bound")


def positive(name: str) -> sp.Symbol:
    return sp.Symbol(name, positive=True)


def as_positive(expression: sp.Expr) -> sp.Expr:
    return expression.xreplace({name: positive(name.name) for name in expression.free_symbols})


T, E, TAU = positive("t"), positive("e[t]"), positive("tau!")


class ProofFile(Table):
    title: str = "Adapted"
    step: str
    substitute: tuple[str, ...] = Field((), max_length=50)
    valid_from: int = Field(1, ge=1, le=10**6)
    first: str | None = None
    error: str = "1"


@dataclass(frozen=True, eq=False)
class Derivation:
    """A proof's constants as sympy expressions, in positive symbols. Its claim is e_t ≤ e_bound/(t + shift)."""

    title: str
    step: str
    substitutions: tuple[str, ...]
    shift: sp.Expr
    alpha: sp.Expr
    beta1: sp.Expr
    beta2: sp.Expr
    first: sp.Expr
    error: sp.Expr

    @cached_property
    def nu_prime(self) -> sp.Expr:
        return self.alpha / (2 * positive("theta"))

    @cached_property
    def Q0(self) -> sp.Expr:
        return self._fill(_root()[0])

    @cached_property
    def R0(self) -> sp.Expr:
        return self._fill(_root()[1])

    @cached_property
    def R(self) -> sp.Expr:
        return sp.Max(self.first, self.R0**2, evaluate=False)

    @cached_property
    def e_bound(self) -> sp.Expr:
        return self.error * self.R

    def _fill(self, generic: sp.Expr) -> sp.Expr:
        parts = {"excess": self.alpha - 1, "beta1": self.beta1, "beta2": self.beta2}
        return generic.xreplace({positive(name): value for name, value in parts.items()})

    def formulas(self) -> dict[str, sp.Expr]:
        """Return each constant in terms of those before it, which is how they are best read."""
        Q0, R0, R, beta1 = map(positive, ("Q0", "R0", "R", "beta1"))
        excess = 2 * positive("nu_prime") * positive("theta") - 1
        root = sp.factor_terms(_root()[1].xreplace({beta1: 2 * Q0})).xreplace({positive("excess"): excess})
        later = [_root()[0], root, sp.Max(self.first, R0**2, evaluate=False), self.error * R]
        return dict(zip(NAMES, [self.nu_prime, self.beta1, self.beta2, *later], strict=True))

    def _repr_latex_(self) -> str:
        rows = r" \\ ".join(f"{latex(positive(name))} &= {latex(value)}" for name, value in self.formulas().items())
        return rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$"


@cache
def _root() -> tuple[sp.Expr, sp.Expr]:
    """Return Q0, which is α − 1 times the quadratic's midpoint, and its positive root R0."""
    excess, beta1, beta2 = map(positive, ("excess", "beta1", "beta2"))
    x = sp.Symbol("x")
    roots = list(sp.roots(excess * x**2 - beta1 * x - beta2, x))
    (root,) = (root for root in roots if sp.together(root).is_positive)
    return sp.expand(excess * sum(roots) / 2), sp.together(root)


def _term(name: str, index: sp.Expr) -> sp.Symbol | str:
    places = {symbol("t"): "e[t]", symbol("t") + 1: "e[t+1]"}
    return symbol(places[index]) if name == "e" and index in places else "only e[t] and e[t+1] may appear"


def _one(source: str) -> Condition:
    conditions = parse_conditions(source, term=_term)
    if len(conditions) != 1 or conditions[0].relation == "!=":
        raise InputError("write one relation, with <=, >= or =")
    return conditions[0]


def _shown(goal: Condition, valid_from: int) -> bool:
    """Prove a condition for positive constants, p > 1 and t ≥ valid_from."""
    if (goal.right - goal.left).is_nonnegative:
        return True
    goal = goal.at({name: symbol(name.name) for name in goal.symbols})
    lowest = {"p": (1, "<"), "t": (valid_from, "<=")}
    hypotheses = []
    for name in sorted(goal.symbols, key=str):
        low, relation = lowest.get(name.name, (0, "<"))
        hypotheses.append(Condition(sp.Integer(low), relation, name))
    return Obligation("direction", tuple(hypotheses), goal).attempt(3).status == "unsat"


def _substitute(right: sp.Expr, rule: Condition, source: str, valid_from: int) -> dict[sp.Symbol, sp.Expr]:
    """Return the replacement that `rule` allows in an upper bound `right`."""
    lower_bound = ">" in source or "≥" in source
    name, value = map(as_positive, (rule.right, rule.left) if lower_bound else (rule.left, rule.right))
    if not name.is_Symbol or name in (T, E):
        raise InputError("the left side should be the name that is replaced")
    if rule.relation != "=":
        if not right.has(name):
            raise InputError(f"{name} does not appear in the step")
        slope = right.diff(name)
        if not _shown(at_most(slope, 0) if lower_bound else at_most(0, slope), valid_from):
            kind = "a lower" if lower_bound else "an upper"
            raise InputError(f"{kind} bound on {name} cannot be shown to give an upper bound on e[t+1]")
    return {name: value}


def _worst(name: str, coefficient: sp.Expr, shift: sp.Expr, valid_from: int, *, largest: bool = True) -> sp.Expr:
    """Return the largest (or smallest) value that a coefficient takes over t ≥ valid_from."""
    factor, varying = sp.factor_terms(coefficient).as_independent(TAU, as_Add=False)
    if varying.has(TAU):
        if factor.could_extract_minus_sign():
            factor, varying = -factor, -varying
        for end in (lambda: varying.subs(TAU, valid_from + shift), lambda: sp.limit(varying, TAU, sp.oo)):
            value, now = end(), varying.subs(TAU, T + shift)
            finite = not value.has(sp.oo, -sp.oo, sp.zoo, sp.nan)
            if finite and _shown(at_most(now, value) if largest else at_most(value, now), valid_from):
                return factor * value
        shape = text(coefficient.subs(TAU, T + shift))
        raise InputError(f"{name} would be {shape}, which has no proved bound over t; try triply recursion")
    return factor * varying


def _collect(right: sp.Expr, valid_from: int) -> tuple[sp.Expr, ...]:
    """Return the shift, α, β1 and β2."""
    x = positive("x!")
    right = right.xreplace({E: x**2})
    if not right.is_polynomial(x) or right.diff(x, 3) != 0:
        raise InputError("after the substitutions the step should be a sum of terms in 1, sqrt(e[t]) and e[t]")
    constant, root, linear = (right.diff(x, k).subs(x, 0) / sp.factorial(k) for k in range(3))
    contraction = sp.factor(1 - linear)
    clocks = [part.base for part in sp.Mul.make_args(contraction) if part.is_Pow and part.has(T) and part.exp < 0]
    if len(clocks) != 1 or clocks[0].diff(T).has(T):
        raise InputError("e[t] should contract by about α/(t + shift); for other schedules use triply recursion")
    shift = sp.expand(clocks[0] / clocks[0].diff(T) - T)

    def scaled(coefficient: sp.Expr, order: sp.Expr) -> sp.Expr:
        return coefficient.subs(T, TAU - shift) * TAU**order

    return (
        shift,
        _worst("α", sp.factor(scaled(contraction, 1)), shift, valid_from, largest=False),
        _worst("β1", scaled(root, sp.Rational(3, 2)), shift, valid_from),
        _worst("β2", scaled(constant, 2), shift, valid_from),
    )


def _tidy(expression: sp.Expr) -> sp.Expr:
    """Write q − 1 as (p − 1)/(p + 1), and the like."""
    p = positive("p")
    return expression.replace(lambda part: part.is_Add and part.free_symbols == {p}, sp.factor)


def _derive(path: Path) -> Derivation:
    proof = ProofFile.parse(read_toml(path))
    with located("step"):
        step = _one(proof.step)
        if step.left != symbol("e[t+1]") or step.right.has(step.left):
            raise InputError("it should have the form e[t+1] <= ...")
    with located("first or error"):
        first, error = (as_positive(parse_formula(s).expression) for s in (proof.first or "norm^2", proof.error))
    right = as_positive(step.right)
    for number, source in enumerate(proof.substitute, 1):
        with located(f"substitute[{number}]"):
            replacement = _substitute(right, _one(source), source, proof.valid_from)
            right, first, error = (part.xreplace(replacement) for part in (right, first, error))
            if sum(1 for _ in islice(sp.preorder_traversal(right), 3000)) == 3000:
                raise InputError("the step grows past the limit of 3000 terms")
    shift, *parts = _collect(right, proof.valid_from)
    first = first if proof.first else (1 + shift) * first
    return Derivation(proof.title, proof.step, proof.substitute, shift, *map(_tidy, (*parts, first, error)))


@cache
def shipped(name: str) -> Derivation:
    """Return the derivation of `printed`, `theorem_a`, `theorem_a_tight` or `theorem_b`."""
    derivation = _derive(PROOFS / f"{name}.toml")
    return replace(derivation, title="As printed") if name == "printed" else derivation  # a copy is not so titled


def derive(proof: str | Path | None = None) -> Derivation:
    """Derive the constants of a proof file: by default the supplement's own, from (41) and (42) to (44)."""
    return shipped("printed") if proof is None else _derive(Path(proof))


_Q0 = "2*sqrt(2)*sqrt(kappa)*L*M*(kappa + phi)*theta^2"
_EXCESS = "(2*nu*(p - 1)/(2*p*Cq)*theta - 1)"
AS_PRINTED = {
    "nu_prime": "nu*(p - 1)/(2*p*Cq)",
    "beta1": "4*sqrt(2)*sqrt(kappa)*L*M*(kappa + phi)*theta^2",
    "beta2": "kappa*M^2*(1 + nu*theta)^2*theta^2",
    "Q0": _Q0,
    "R0": f"({_Q0} + sqrt(({_Q0})^2 + {_EXCESS}*kappa*M^2*(1 + nu*theta)^2*theta^2))/{_EXCESS}",
}  # copied from the supplement, only to be compared with


def same(a: sp.Expr, b: sp.Expr) -> bool:
    """Return whether two expressions are shown to be equal, by rational arithmetic around their square roots."""
    roots: dict[sp.Expr, sp.Expr] = {}

    def opaque(root: sp.Expr) -> sp.Expr:
        content, primitive = sp.cancel(root.base).as_content_primitive()
        return content**root.exp * roots.setdefault(sp.cancel(primitive), sp.Dummy()) ** (2 * root.exp)

    difference = (a - b).replace(lambda x: x.is_Pow and x.base.is_Add and x.exp in (sp.S.Half, -sp.S.Half), opaque)
    return bool(sp.expand(sp.numer(sp.together(difference))) == 0)


def matches_print(derivation: Derivation) -> dict[str, bool]:
    """Return, for each constant that the supplement prints, whether the derived one equals it."""
    return {
        name: same(getattr(derivation, name), as_positive(parse_formula(source).expression))
        for name, source in AS_PRINTED.items()
    }
