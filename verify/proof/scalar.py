"""The verdict on one scalar proof: by the kernel, by the recursion checker, or by a replayed model."""

from functools import cache
from typing import NamedTuple

from ..algebra.definitions import define
from ..algebra.exact import show
from ..algebra.formulas import Condition, Values, as_positive, evaluate
from ..algebra.kernel import Equation, Failure, Kernel, Obligation
from ..algebra.parser import parse_conditions
from ..recursion import check_recursion
from .outcomes import Counterexample
from .statements import Identity, Induction, Inequality, ScalarProof, Verdict


class Attempt(NamedTuple):
    verdict: Verdict
    method: str  # the prover, or else the reason
    counterexample: Counterexample | None = None


def _counterexample(hypotheses: tuple[Condition, ...], goal: Condition, model: Values) -> Counterexample:
    where = ", ".join(f"{name} = {show(value)}" for name, value in model.items())
    steps = (*(f"met: {condition}" for condition in hypotheses), f"broken: {goal}")
    relation = "=" if goal.relation == "=" else "≤"
    return Counterexample(where, evaluate(goal.left, model), evaluate(goal.right, model), relation, steps=steps)


def _inequality(proof: Inequality, dropped: frozenset[str]) -> Attempt:
    scope, kernel = define(proof.define), Kernel()
    sources = [proof.setting, *(source for name, source in proof.given.items() if name not in dropped)]
    hypotheses = tuple(condition for source in sources if source for condition in parse_conditions(source, scope))
    for goal in parse_conditions(proof.goal, scope):
        outcome = kernel.check(Obligation(proof.name, hypotheses, goal))
        if isinstance(outcome, Failure):
            model = outcome.answer.model
            has_model = outcome.answer.status == "sat" and outcome.side_condition is None
            if has_model and all(condition.holds(model) for condition in (*hypotheses, goal.negated())):
                return Attempt("refuted", "z3", _counterexample(hypotheses, goal, model))
            return Attempt("undecided", outcome.reason)
    if kernel.ask(hypotheses).status != "sat":
        return Attempt("undecided", f"the hypotheses of the {proof.name} could not be shown to be satisfiable")
    return Attempt("proved", "z3")


def _induction(proof: Induction, dropped: frozenset[str]) -> Attempt:
    added = [source for name, source in proof.given.items() if name not in dropped]
    result = check_recursion({**proof.file, "assume": [*proof.file.get("assume", ()), *added]})
    if (witness := result.witness) is None:
        return Attempt(result.verdict, result.reason or "induction")
    values = ", ".join(f"{name} = {value}" for name, value in witness.parameters.items())
    found = Counterexample(f"{values}, t = {witness.index}", *witness.sides, steps=tuple(result.evidence()))
    return Attempt("refuted", "induction", found)


def _identity(proof: Identity) -> Attempt:
    outcome = Kernel().check(Equation(proof.name, *map(as_positive, proof.sides())))
    return Attempt("undecided", outcome.reason) if isinstance(outcome, Failure) else Attempt("proved", "sympy")


@cache
def attempt(proof: ScalarProof, dropped: frozenset[str] = frozenset()) -> Attempt:
    """Try a proof without the hypotheses that are `dropped`."""
    if isinstance(proof, Identity):
        return _identity(proof)
    return _inequality(proof, dropped) if isinstance(proof, Inequality) else _induction(proof, dropped)
