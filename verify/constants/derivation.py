"""Deriving ν′, β1, β2, R0 and R from a proof file. The algebra here only proposes; `rule` decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp

from triply.common.errors import InputError

from ..algebra.conditions import conditions_to_add
from ..algebra.expansions import expand_at_infinity
from ..algebra.formulas import Condition, as_positive, as_real, at_most, defined, positive, symbol
from ..algebra.kernel import Equation, Failure, Inapplicable, Kernel, Proof
from ..algebra.printing import text
from .proof_file import NOW, Premises, ProofFile, T, read_premises
from .rule import PARTS, ROOT_E, TAU, Coefficient, Derived, Form, direction, in_tau, obligation, root, stated_first

NAMES = ("nu_prime", "beta1", "beta2", "Q0", "R0", "R", "e_bound")
PATIENCE = 4  # seconds of work for one question to the solver


@dataclass(frozen=True)
class Certificate:
    """The `proof` that a file's bound follows from its premises under the `conditions`, or the `reason` for none."""

    conditions: tuple[Condition, ...]
    proof: Proof[Derived] | None = None
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Derivation:
    """A proof's constants as sympy expressions, in positive symbols. Its claim is e_t ≤ e_bound/(t + shift).

    A user's file has a `certificate`, and has no `R` or `e_bound` unless that holds a proof. Without one,
    the formulas stand as they come.
    """

    title: str
    premises: Premises
    form: Form
    certificate: Certificate | None = None

    @property
    def step(self) -> str:
        return self.premises.file.step

    @property
    def substitutions(self) -> tuple[str, ...]:
        return self.premises.file.substitute

    @property
    def shift(self) -> sp.Expr:
        return self.form.shift

    @property
    def alpha(self) -> sp.Expr:
        return self.form.alpha.worst

    @property
    def beta1(self) -> sp.Expr:
        return self.form.beta1.worst

    @property
    def beta2(self) -> sp.Expr:
        return self.form.beta2.worst

    @property
    def first(self) -> sp.Expr:
        return self.form.first

    @property
    def error(self) -> sp.Expr:
        return self.form.error

    @cached_property
    def nu_prime(self) -> sp.Expr | None:
        """α/(2θ), where α depends on a θ."""
        return self.alpha / (2 * positive("theta")) if self.alpha.has(positive("theta")) else None

    @cached_property
    def Q0(self) -> sp.Expr:
        return self._fill(root()[0])

    @cached_property
    def R0(self) -> sp.Expr:
        return self._fill(root()[1])

    @cached_property
    def conjectured_R(self) -> sp.Expr:
        """The formula for R, whether or not it gives a bound."""
        return sp.Max(self.first, self.R0**2, evaluate=False)

    @property
    def R(self) -> sp.Expr | None:
        return self.conjectured_R if self.certificate is None or self.certificate.proof else None

    @cached_property
    def e_bound(self) -> sp.Expr | None:
        return None if self.R is None else self.error * self.R

    def _fill(self, generic: sp.Expr) -> sp.Expr:
        parts = {"excess": self.alpha - 1, "beta1": self.beta1, "beta2": self.beta2}
        return generic.xreplace({positive(name): value for name, value in parts.items()})

    def formulas(self) -> dict[str, sp.Expr]:
        """Return each constant that it has in terms of those before it, which is how they are best read."""
        Q0, R0, R, beta1 = map(positive, ("Q0", "R0", "R", "beta1"))
        alpha = self.alpha if self.nu_prime is None else 2 * positive("nu_prime") * positive("theta")
        formulas = {
            "nu_prime": self.nu_prime,
            "beta1": self.beta1,
            "beta2": self.beta2,
            "Q0": root()[0],
            "R0": sp.factor_terms(root()[1].xreplace({beta1: 2 * Q0})).xreplace({positive("excess"): alpha - 1}),
            "R": sp.Max(self.first, R0**2, evaluate=False),
            "e_bound": self.error * R,
        }
        return {name: formula for name, formula in formulas.items() if getattr(self, name) is not None}

    @property
    def claim(self) -> str:
        bound = positive("e_bound") / (positive("t") + self.shift)
        return f"e_t <= {text(bound)} for t >= {self.premises.file.first_at}"

    @property
    def trusted(self) -> list[str]:
        """What the claim rests on, besides the step and its substitutions."""
        k = self.premises.file.first_at
        names = {*map(symbol, self.constants), *self.premises.quantities}
        start = at_most((k + self.shift) * symbol(f"e[{k}]"), self.first)
        return [str(start), f"e_t <= {text(self.error * NOW)}", *map(str, self.premises.signs(names))]

    @property
    def constants(self) -> set[str]:
        """The names that may be given values."""
        parts = (*self.premises.stages[-1], *(self.certificate.conditions if self.certificate else ()))
        names = (part.symbols if isinstance(part, Condition) else part.free_symbols for part in parts)
        return {name.name for name in set().union(*names) - {T, NOW}}

    def _repr_latex_(self) -> str:
        from .typesetting import aligned_formulas

        return f"$${aligned_formulas(self)}$$"


def _refuse_wrong_directions(premises: Premises, kernel: Kernel) -> None:
    for index, replacement in enumerate(premises.replacements):
        for part, bounded in enumerate(PARTS):
            shown = direction(premises, index, part)
            if shown and isinstance(kernel.check(shown), Failure):
                kind = "a lower" if replacement.is_lower else "an upper"
                raise InputError(
                    f"substitute[{replacement.number}]: {kind} bound on {replacement.name} cannot be shown to give "
                    f"an upper bound on {bounded}"
                )


def _tidy(expression: sp.Expr) -> sp.Expr:
    """Write q − 1 as (p − 1)/(p + 1), and the like."""
    p = positive("p")
    return expression.replace(lambda part: part.is_Add and part.free_symbols == {p}, sp.factor)


def _by_powers(step: sp.Expr) -> list[sp.Expr]:
    """Return the step's coefficients of 1, √e[t] and e[t]."""
    if not step.is_polynomial(ROOT_E) or step.diff(ROOT_E, 3) != 0:
        raise InputError("after the substitutions the step should be a sum of terms in 1, sqrt(e[t]) and e[t]")
    return [step.diff(ROOT_E, k).subs(ROOT_E, 0) / sp.factorial(k) for k in range(3)]


def _shift(step: sp.Expr) -> sp.Expr:
    """Return the shift, where e[t] contracts by about α/(t + shift)."""
    contraction = sp.factor(1 - _by_powers(in_tau(step, sp.S.Zero))[2])
    factors = sp.Mul.make_args(contraction)
    clocks = [part.base for part in factors if part.is_Pow and part.has(TAU) and part.exp.is_negative]
    if len(clocks) != 1 or not clocks[0].is_polynomial(TAU) or clocks[0].diff(TAU).has(TAU):
        raise InputError("e[t] should contract by about α/(t + shift); for other schedules use triply recursion")
    return sp.expand(clocks[0] / clocks[0].diff(TAU) - TAU)


def _extremes(varies: sp.Expr, first_tau: sp.Expr, *, least: bool) -> Iterator[sp.Expr]:
    """Yield guesses at a coefficient's worst value: its first, its limit, and the worse of the two."""
    at_first = varies.xreplace({TAU: first_tau})
    yield at_first
    try:
        limit = expand_at_infinity(varies, TAU).limit_at(sp.S.Zero)
    except Inapplicable:
        return
    yield limit
    if at_first.is_finite is not False:
        yield (sp.Min if least else sp.Max)(at_first, limit)


def _coefficient(
    name: str, varies: sp.Expr, shift: sp.Expr, premises: Premises, kernel: Kernel, *, least: bool = False
) -> Coefficient:
    """Return α, β1 or β2 with its largest value over t ≥ valid_from, or its `least`."""
    varies = _tidy(sp.Mul(*sp.factor_terms(varies).as_independent(TAU, as_Add=False)))
    if not varies.has(TAU):
        return Coefficient(varies, varies)
    for worst in _extremes(varies, premises.file.valid_from + shift, least=least):
        coefficient = Coefficient(varies, worst)
        goal = coefficient.bounded(shift, below=least)
        known = [need for need in defined(goal, {}).domain if premises.is_constant(need)]
        known.append(at_most(0, premises.file.valid_from + as_real(shift)))
        is_finite = not worst.has(sp.zoo, sp.nan)
        if is_finite and isinstance(kernel.check(obligation(premises, name, known, goal)), Proof):
            return coefficient
    shape = text(varies.xreplace({TAU: positive("t") + shift}))
    raise InputError(f"{name} would be {shape}, which has no proved bound over t; try triply recursion")


def _form(premises: Premises, kernel: Kernel) -> Form:
    step, _, error = premises.stages[-1]
    shift = _shift(step)
    constant, with_root, linear = _by_powers(in_tau(step, shift))
    return Form(
        shift,
        _coefficient("α", sp.factor((1 - linear) * TAU), shift, premises, kernel, least=True),
        _coefficient("β1", with_root * TAU ** sp.Rational(3, 2), shift, premises, kernel),
        _coefficient("β2", constant * TAU**2, shift, premises, kernel),
        _tidy(stated_first(premises, shift)),
        _tidy(as_positive(error)),
    )


def certify(premises: Premises, form: Form, kernel: Kernel) -> Certificate:
    """Prove the bound under whatever it needs of the constants."""
    of_form = form.hypotheses(premises.file.first_at)
    has_room = [at_most(0, bound.value) for bound in premises.replacements if not bound.is_lower]
    wanted = list(filter(premises.is_constant, [*premises.assumptions, *premises.needs, *of_form.values(), *has_room]))
    signs = premises.signs(name for condition in wanted for name in condition.symbols)
    conditions = conditions_to_add(kernel, signs, wanted)
    if conditions is None:
        labels = {here: f"{general} (here {here})" for general, here in of_form.items()}
        needed = [labels.get(need, str(need)) for need in dict.fromkeys(wanted) if not kernel.implies(signs, need)]
        return Certificate((), reason=f"it needs {' and '.join(needed)}, and no constants were found to meet that")
    outcome = kernel.prove(Derived(premises, form, conditions))
    if isinstance(outcome, Failure):
        return Certificate(conditions, reason=outcome.reason)
    return Certificate(conditions, outcome)


def _refuse_collisions(derivation: Derivation) -> None:
    """Refuse a name of the file's that a derived constant has too, unless the two are the same thing."""
    for name, meaning in sorted(derivation.premises.meanings.items()):
        for ours in (ours for ours in NAMES if ours.replace("_", "") == name.replace("_", "")):
            value = getattr(derivation, ours)
            if value is None or not Equation(name, value, as_positive(meaning)).is_identity():
                raise InputError(f"{name} is the name of a derived constant; rename yours, for example as {name}_own")


def derive_unchecked(file: ProofFile) -> Derivation:
    """Return the formulas that a file leads to, without asking whether they give a bound."""
    premises = read_premises(file)
    return Derivation(file.title, premises, _form(premises, Kernel()))


@lru_cache(maxsize=8)
def derive_certified(file: ProofFile) -> Derivation:
    """Return a file's formulas, with a proof of its bound or the reason for none."""
    premises = read_premises(file)
    kernel = Kernel(patience=PATIENCE)
    _refuse_wrong_directions(premises, kernel)
    derivation = Derivation(file.title, premises, _form(premises, kernel))
    _refuse_collisions(derivation)
    return replace(derivation, certificate=certify(premises, derivation.form, kernel))
