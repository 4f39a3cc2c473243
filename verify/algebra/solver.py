"""Asking z3, within a budget of work that does not depend on the machine's speed or load.

Its models are candidates: a caller replays them before trusting them.
"""

import itertools
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import sympy as sp
import z3

from .encoding import Encoding, Unsupported, variable
from .formulas import Condition
from .printing import text

SECONDS = 20.0

# Work is counted in the seconds that it takes on a typical core.
STEPS_A_SECOND = 2_000_000  # of z3's own counter
ENCODED_A_SECOND = 100_000  # characters
SECONDS_TO_START = 0.002
# z3 does not count its arithmetic on huge numbers, so a try is also cut off at this multiple of its allowance, in
# processor time. The tries that end in an answer have needed less than the allowance itself.
BACKSTOP = 4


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
    """`sat` with a `reason` may be spurious. `facts` are the known results that the solver was told."""

    status: Literal["sat", "unsat", "unknown"]
    model: dict[sp.Symbol, Fraction] = field(default_factory=dict)  # irrational values are rounded
    reason: str = ""
    facts: tuple[str, ...] = ()
    is_out_of_work: bool = False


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
    used = allowed if status == z3.unknown else solver.statistics().get_key_value("rlimit count") / STEPS_A_SECOND
    budget.spend(used + SECONDS_TO_START)
    return status, solver


def _model(solver: z3.Solver, conditions: Sequence[Condition]) -> dict[sp.Symbol, Fraction]:
    model = solver.model()
    values = {}
    for name in sorted(set().union(*(condition.symbols for condition in conditions)), key=str):
        value = model.eval(z3.Real(variable(name), solver.ctx), model_completion=True)
        values[name] = Fraction((value.approx(40) if z3.is_algebraic_value(value) else value).as_fraction())
    return values


def solve(conditions: Sequence[Condition], budget: Budget | None = None) -> Answer:
    """Look for real values at which all the conditions are defined and hold."""
    budget = budget or Budget()
    if budget.left <= 0:
        return OUT_OF_WORK
    if any(not need.symbols and need.negated().holds({}) for whole in conditions for need in whole.domain):
        return Answer("unsat")
    try:
        encoding = Encoding(conditions)
    except Unsupported as error:
        return Answer("unknown", reason=str(error))
    script = encoding.script()
    budget.spend(len(script) / ENCODED_A_SECOND)
    # The work that nlsat needs depends wildly on its order of variables, so try many orders briefly, then longer.
    for number in itertools.takewhile(lambda _: budget.left > 0, itertools.count()):
        turn = 0.03 * 1.12**number if number else 0.15  # z3's own order is usually good
        status, solver = _attempt(script, encoding.linear, number, budget if encoding.linear else budget.part(turn))
        if status == z3.unsat:
            return Answer("unsat", facts=tuple(encoding.facts))
        if status == z3.sat:
            doubt = f"knows little of {text(encoding.loose[0])}" if encoding.loose else ""
            return Answer("sat", _model(solver, conditions), doubt)
    return OUT_OF_WORK
