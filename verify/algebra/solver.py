"""Asking z3, within a budget of work that does not depend on the machine's speed or load.

Its models are candidates: a caller replays them before trusting them.
"""

import itertools
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal

import sympy as sp
import z3

from .encoding import Encoding, Unsupported, pinned, variable
from .exact import Undefined
from .formulas import Condition, at_most, flattened, less, substituted, symbols_of
from .functions import Choice
from .printing import text

SECONDS = 20.0

# Work is counted in the seconds that it takes on a typical core.
STEPS_A_SECOND = 2_000_000  # of z3's own counter
ENCODED_A_SECOND = 100_000  # characters
SECONDS_TO_START = 0.002
# z3 does not count its arithmetic on huge numbers, so a try is also cut off at this multiple of its allowance, in
# processor time. The tries that end in an answer have needed less than the allowance itself.
BACKSTOP = 4
MAX_ROUNDS = 12  # in which the solver is told more facts
SECONDS_A_ROUND = 0.002  # for each loosely known value
SECONDS_TO_SIMPLIFY = 1.0

Model = dict[sp.Symbol, Fraction]


class Budget:
    """Work that may still be done. What is spent from a `part` of it is spent from the whole as well."""

    def __init__(self, seconds: float = SECONDS, whole: "Budget | None" = None) -> None:
        self._left = seconds
        self._whole = whole

    @property
    def left(self) -> float:
        return min(self._left, self._whole.left) if self._whole else self._left

    def part(self, seconds: float) -> "Budget":
        return Budget(seconds, self)

    def spend(self, seconds: float) -> None:
        self._left -= seconds
        if self._whole:
            self._whole.spend(seconds)


@dataclass(frozen=True)
class Answer:
    """`sat` with a `reason` may be spurious. `facts` are the known results that the solver was told.

    After `unsat`, the `scripts` are the texts that it read: one for each case.
    """

    status: Literal["sat", "unsat", "unknown"]
    model: dict[sp.Symbol, Fraction] = field(default_factory=dict)  # irrational values are rounded
    reason: str = ""
    facts: tuple[str, ...] = ()
    is_out_of_work: bool = False
    scripts: tuple[str, ...] = ()


OUT_OF_WORK = Answer("unknown", reason="the solver reached its limit", is_out_of_work=True)


def _check(solver: z3.Solver, allowed: float) -> Any:
    """Run z3 in a thread, so that this one is free to receive Ctrl-C and to watch the backstop."""
    results = []
    finished = threading.Event()

    def work() -> None:
        try:
            results.append(solver.check())
        except z3.Z3Exception:
            results.append(z3.unknown)
        finally:
            finished.set()

    solver.set(rlimit=max(1, int(STEPS_A_SECOND * allowed)), ctrl_c=False)
    cutoff = time.process_time() + BACKSTOP * max(allowed, 0.02)
    try:
        threading.Thread(target=work, daemon=True).start()
        while not finished.wait(0.02):
            if time.process_time() > cutoff:
                solver.ctx.interrupt()
    except BaseException:
        for _ in range(100):  # z3 forgets an interruption that comes before it has begun
            solver.ctx.interrupt()
            if finished.wait(0.02):
                break
        raise
    return results[0]


def _attempt(script: str, linear: bool, number: int, budget: Budget) -> tuple[Any, z3.Solver]:
    context = z3.Context()  # of its own, so that earlier questions do not steer the search
    if linear:
        tactic = z3.Then("simplify", "qflra", ctx=context)
    else:
        tactic = z3.With(z3.Tactic("qfnra-nlsat", context), seed=number, shuffle_vars=number > 0, reorder=number == 0)
    solver = tactic.solver()
    solver.from_string(script)
    allowed = budget.left
    status = _check(solver, allowed)
    used = solver.statistics().get_key_value("rlimit count") / STEPS_A_SECOND
    if status == z3.unknown:  # with steps to spare, it was the backstop that ended it
        used = allowed if used >= allowed else BACKSTOP * allowed
    budget.spend(used + SECONDS_TO_START)
    return status, solver


def _model(solver: z3.Solver, names: Iterable[sp.Symbol]) -> dict[sp.Symbol, Fraction]:
    model = solver.model()
    values = {}
    for name in names:
        value = model.eval(z3.Real(variable(name), solver.ctx), model_completion=True)
        values[name] = Fraction((value.approx(40) if z3.is_algebraic_value(value) else value).as_fraction())
    return values


def _ask(encoding: Encoding, names: Iterable[sp.Symbol], budget: Budget) -> Answer:
    script = encoding.script()
    # The work that nlsat needs depends wildly on its order of variables, so try many orders briefly, then longer.
    for number in itertools.takewhile(lambda _: budget.left > 0, itertools.count()):
        turn = 0.03 * 1.12**number if number else 0.15  # z3's own order is usually good
        status, solver = _attempt(script, encoding.linear, number, budget if encoding.linear else budget.part(turn))
        if status == z3.unsat:
            return Answer("unsat", facts=tuple(encoding.facts), scripts=(script,))
        if status == z3.sat:
            return Answer("sat", _model(solver, names))
    return OUT_OF_WORK


def _refined(conditions: Sequence[Condition], wholes: Collection[sp.Symbol], budget: Budget) -> Answer:
    """Ask, and ask again with more known facts for as long as they rule out the model."""
    names = sorted(symbols_of(conditions), key=str)
    encoding = Encoding(conditions, wholes)
    doubtful = OUT_OF_WORK
    encoded = 0
    for _ in range(MAX_ROUNDS):
        budget.spend((len(encoding.script()) - encoded) / ENCODED_A_SECOND)
        encoded = len(encoding.script())
        answer = _ask(encoding, {*names, *encoding.variables}, budget)
        if answer.status != "sat":
            return answer if answer.status == "unsat" else doubtful
        model = {name: answer.model[name] for name in names}
        are_whole = all(model[name].denominator == 1 for name in wholes if name in model)
        if are_whole and (not encoding.loose or all(condition.holds(model) for condition in conditions)):
            return Answer("sat", model)
        doubtful = Answer("sat", model, f"knows little of {text(encoding.loose[0])}" if encoding.loose else "")
        if not encoding.exclude(answer.model):
            break
        budget.spend(SECONDS_A_ROUND * len(encoding.loose))
    return doubtful


def _first_gap(expression: sp.Expr) -> sp.Expr | None:
    """Return the gap of a choice that is always made, and that needs no other choice first."""
    if isinstance(expression, Choice):
        inner = _first_gap(expression.args[0])
        return expression.args[0] if inner is None else inner
    return next((gap for part in expression.args if (gap := _first_gap(part)) is not None), None)


def _by_cases(parts: Sequence[Condition], wholes: Collection[sp.Symbol], budget: Budget) -> Answer:
    if budget.left <= 0:
        return OUT_OF_WORK
    if any(not part.symbols and part.negated().holds({}) for part in parts):
        return Answer("unsat")
    gap = _first_gap(sp.Tuple(*(side for part in parts for side in (part.left, part.right))))
    if gap is None:
        return _refined(parts, wholes, budget)
    facts: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    for case, branch in ((at_most(0, gap), 1), (less(gap, 0), 2)):
        taken = [replace(p, left=_taken(p.left, gap, branch), right=_taken(p.right, gap, branch)) for p in parts]
        answer = _by_cases([case, *taken], wholes, budget)
        if answer.status != "unsat":
            return answer
        facts, scripts = facts + answer.facts, scripts + answer.scripts
    return Answer("unsat", facts=facts, scripts=scripts)


def _taken(expression: sp.Expr, gap: sp.Expr, branch: int) -> sp.Expr:
    """Replace each choice on this gap by one of its branches."""
    while rules := {one: one.args[branch] for one in expression.atoms(Choice) if one.args[0] == gap}:
        expression = substituted(expression, rules)
    return expression


def solve(conditions: Sequence[Condition], budget: Budget | None = None, wholes: Collection[sp.Symbol] = ()) -> Answer:
    """Look for real values at which all the conditions are defined and hold. The `wholes` may come out broken."""
    parts = dict.fromkeys(flattened(conditions))
    try:
        answer = _by_cases(list(parts), wholes, budget or Budget())
    except (Unsupported, Undefined) as error:
        return Answer("unknown", reason=str(error))
    if answer.status != "sat":
        return answer
    names = sorted(symbols_of(parts), key=str)
    return replace(answer, model={name: answer.model.get(name, Fraction(0)) for name in names})


_SIMPLE_VALUES = "0 1 -1 2 -2 1/2 -1/2 3 4 1/4 -3 3/2 3/4 -1/4 8 1/8"
_SIMPLE = [Fraction(value) for value in _SIMPLE_VALUES.split()]


def simplest_model(
    conditions: Sequence[Condition], model: Model, order: Sequence[sp.Symbol], wholes: Collection[sp.Symbol]
) -> Model:
    """Give each name in turn the simplest value that leaves some model. It is a candidate like any other."""
    if any(one.gap.has(Choice) for whole in conditions for one in (*whole.domain, whole)):
        return model
    encoding, budget = Encoding(conditions, wholes), Budget(SECONDS_TO_SIMPLIFY)
    script = encoding.script()
    for name in (name for name in order if name in encoding.variables):
        near = [model[name].limit_denominator(limit) for limit in (1, 4, 16, 100)]
        for value in dict.fromkeys([*_SIMPLE, *near, model[name]]):
            if budget.left <= 0 or (name in wholes and value.denominator > 1):
                continue
            fixed = f"{script}\n{pinned(name, value)}"
            status, solver = (
                (z3.sat, None) if value == model[name] else _attempt(fixed, encoding.linear, 0, budget.part(0.02))
            )
            if status == z3.sat:
                script, model = fixed, {**model, **_model(solver, encoding.variables)} if solver else model
                break
    return model
