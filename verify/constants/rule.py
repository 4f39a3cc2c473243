"""The rule that proves a derivation's bound. It is an argument for the kernel.

The replacements bring the step to e[t+1] ≤ (1 − α/τ)e[t] + β1·τ^(−3/2)·√e[t] + β2/τ², with τ = t + shift. Trying
e[t] = x²/τ in that leaves (α − 1)x² − β1·x − β2 ≥ 0, whose positive root is R0. The recursion checker proves the bound
max(first, R0²)/τ for that form, and the obligations here show that the file's step is an instance of it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import sympy as sp

from ..algebra.formulas import Condition, all_of, as_positive, as_real, at_most, positive, symbol
from ..algebra.kernel import Equation, Inapplicable, Obligation
from ..algebra.printing import text
from ..recursion import RecursionResult, check_recursion
from .proof_file import NOW, Premises, T

TAU, ROOT_E = positive("tau!"), positive("x!")  # t + shift and √e[t]; no file can spell these
PARTS = ("e[t+1]", "first", "error")  # what each part of a stage bounds


@cache
def root() -> tuple[sp.Expr, sp.Expr]:
    """Return Q0, which is α − 1 times the quadratic's midpoint, and its positive root R0. `excess` is α − 1."""
    excess, beta1, beta2 = map(positive, ("excess", "beta1", "beta2"))
    x = sp.Symbol("x")
    roots = list(sp.roots(excess * x**2 - beta1 * x - beta2, x))
    (larger,) = (value for value in roots if sp.together(value).is_positive)
    return sp.expand(excess * sum(roots) / 2), sp.together(larger)


@cache
def lemma() -> RecursionResult:
    """Check the bound for the general form. Here t counts from the term that `first` bounds."""
    no_overshoot = "alpha <= 1 + shift + 1/(2 + shift)"
    return check_recursion(
        {
            "assume": ["0 < 1 + shift", "beta1 >= 0", "beta2 >= 0", "alpha > 1", no_overshoot],
            "step": "e[t+1] <= (1 - alpha/tau)*e[t] + beta1*sqrt(tau*e[t])/tau^2 + beta2/tau^2",
            "claim": "e[t] <= max((1 + shift)*e[1], R0^2)/tau",
            "define": {"tau": "t + shift", "excess": "alpha - 1", "R0": text(root()[1])},
        }
    )


def obligation(premises: Premises, name: str, known: Iterable[Condition], goal: Condition) -> Obligation:
    """Return an obligation that may also use the file's assumptions and the signs of its names."""
    hypotheses = (*premises.assumptions, *known)
    names = goal.symbols.union(*(hypothesis.symbols for hypothesis in hypotheses))
    return Obligation(name, premises.signs(names) + hypotheses, goal, {T: premises.file.valid_from})


def direction(premises: Premises, index: int, part: int) -> Obligation | None:
    """Return the obligation that a replacement makes one of the `PARTS` no smaller, if it changes it."""
    replacement = premises.replacements[index]
    terms = [term for term in sp.Add.make_args(premises.stages[index][part]) if term.has(replacement.name)]
    if not terms:
        return None
    before = sp.Add(*terms)
    goal = at_most(before, before.xreplace({replacement.name: replacement.value}))
    facts = [other.fact for other in premises.replacements if other.name in goal.symbols]
    needs = [need for need in premises.needs if need.symbols <= goal.symbols]
    return obligation(premises, f"the bound on {replacement.name} points the right way", (*needs, *facts), goal)


@dataclass(frozen=True)
class Coefficient:
    """One coefficient of the form, as it `varies` with τ, and its `worst` value. Both are in positive symbols."""

    varies: sp.Expr
    worst: sp.Expr

    def bounded(self, shift: sp.Expr, *, below: bool = False) -> Condition:
        now, worst = as_real(self.varies.xreplace({TAU: positive("t") + shift})), as_real(self.worst)
        return at_most(worst, now) if below else at_most(now, worst)


@dataclass(frozen=True)
class Form:
    """The proposed form of a step, and of `first` and `error`, in positive symbols."""

    shift: sp.Expr
    alpha: Coefficient
    beta1: Coefficient
    beta2: Coefficient
    first: sp.Expr
    error: sp.Expr

    def hypotheses(self, first_at: int) -> dict[Condition, Condition]:
        """Return each thing that the bound asks of the form, with what that is for these constants."""
        parts = {
            "shift": self.shift + first_at - 1,
            **{name: getattr(self, name).worst for name in ("alpha", "beta1", "beta2")},
            "first": self.first,
            "error": self.error,
        }
        values = {symbol(name): as_real(part) for name, part in parts.items()}
        general = [*lemma().system.assumptions, at_most(0, symbol("first")), at_most(0, symbol("error"))]
        return {condition: condition.at(values) for condition in general}


def in_tau(step: sp.Expr, shift: sp.Expr) -> sp.Expr:
    """Return a step in terms of τ and √e[t], with positive constants."""
    return as_positive(step).xreplace({positive(NOW.name): ROOT_E**2, positive("t"): TAU - shift})


def stated_first(premises: Premises, shift: sp.Expr) -> sp.Expr:
    """Return the file's `first`. By default e[1] is at most norm², which the lemma takes times 1 + shift."""
    first = as_positive(premises.stages[-1][1])
    return first if premises.file.first else (1 + shift) * first


@dataclass(frozen=True)
class Derived:
    """Under the `conditions`, the premises give e_t ≤ error·max(first, R0²)/(t + shift) for t ≥ first_at."""

    premises: Premises
    form: Form
    conditions: tuple[Condition, ...]
    lemmas: tuple[str, ...] = ()

    def _show(self, name: str, goal: Condition, facts: Iterable[Condition] = ()) -> Obligation:
        return obligation(self.premises, name, (*self.conditions, *facts), goal)

    def _defined(self) -> Iterator[Obligation]:
        premises = self.premises
        facts = [replacement.fact for replacement in premises.replacements]
        of_facts = {need for fact in facts for need in fact.domain}
        for need in premises.needs:
            usable = [] if need in of_facts or premises.is_constant(need) else facts
            yield self._show("the file is defined", all_of([need]), usable)

    def _has_the_form(self) -> Iterator[Obligation | Equation]:
        form = self.form
        step, _, error = self.premises.stages[-1]
        constants = (form.shift, form.alpha.worst, form.beta1.worst, form.beta2.worst, form.first, form.error)
        varying = (form.alpha.varies, form.beta1.varies, form.beta2.varies)
        if sp.Tuple(*constants).has(TAU) or sp.Tuple(*constants, *varying).has(ROOT_E, positive("t")):
            raise Inapplicable("a constant depends on t")
        coefficients = dict(zip(map(positive, ("alpha", "beta1", "beta2")), varying, strict=True))
        instance = in_tau(lemma().system.steps[0].conditions[0].right, positive("shift")).xreplace(coefficients)
        yield Equation("form of the step", in_tau(step, form.shift), instance)
        yield Equation("form of first", stated_first(self.premises, form.shift), form.first)
        yield Equation("form of error", as_positive(error), form.error)
        yield self._show("the contraction is at least α", form.alpha.bounded(form.shift, below=True))
        yield self._show("the noise is at most β1", form.beta1.bounded(form.shift))
        yield self._show("the noise is at most β2", form.beta2.bounded(form.shift))

    def obligations(self) -> Iterator[Obligation | Equation]:
        premises, file = self.premises, self.premises.file
        if file.first_at < file.valid_from:
            raise Inapplicable(
                f"the step is used only from t = {file.valid_from}, but first bounds e[{file.first_at}]; bound "
                f"({file.valid_from} + shift)*e[{file.valid_from}] in first, and set first_at = {file.valid_from}"
            )
        if lemma().verdict != "proved":
            raise Inapplicable(f"the recursion checker did not prove the bound, since {lemma().reason}")
        yield from self._defined()
        for index in range(len(premises.replacements)):
            yield from filter(None, (direction(premises, index, part) for part in range(len(PARTS))))
        yield from self._has_the_form()
        yield self._show("the hypotheses of the bound", all_of(self.form.hypotheses(file.first_at).values()))
