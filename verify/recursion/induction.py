"""Proofs by induction, as lists of obligations that z3 has closed."""

import math
import time
from dataclasses import dataclass, field, replace

import sympy as sp

from ..formulas import Condition, at_most, defined, symbol, text
from ..solver import TIME_LIMIT, Answer, Obligation, solve
from .model import Recursion
from .witness import Parameters

MAX_UNROLLED = 2000
LOOKAHEAD = 3  # later terms that must exist, which can rule out an early one


def leading_term(expression: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """Return (c, r) such that the expression is c·t^(−r) to leading order, with r rational."""
    small = sp.Dummy(positive=True)
    expression = expression.subs(t, 1 / small)
    beyond = expression.atoms(sp.Function, sp.Max, sp.Min) | {
        x for x in expression.atoms(sp.Pow) if not x.exp.is_Rational
    }
    if sp.count_ops(expression) > 200 or any(part.has(small) for part in beyond):
        return None
    try:
        coefficient, order = expression.leadterm(small)
    except (ValueError, NotImplementedError, sp.PoleError):
        return None
    return sp.factor_terms(coefficient), order


def _geometric(conditions: list[Condition], t: sp.Symbol) -> list[Condition]:
    """Replace each base^t by a positive unknown, so that base^(t+1) is base times it."""
    rules: dict[sp.Expr, sp.Expr] = {}
    unknowns: dict[sp.Expr, sp.Symbol] = {}
    powers = set().union(*((c.left - c.right).atoms(sp.Pow) for c in conditions))
    for power in sorted(powers, key=str):
        slope = power.exp.diff(t)
        constant = sp.expand(power.exp - slope * t)
        if slope != 0 and slope.is_Rational and constant.is_Rational and power.base.free_symbols.isdisjoint({t}):
            unknown = unknowns.setdefault(power.base, symbol(f"({text(power.base)})^{t}"))
            rules[power] = unknown**slope * power.base**constant
    signs = [Condition(sp.S.Zero, "<", unknown) for unknown in unknowns.values()]
    return signs + [condition.at(rules) for condition in conditions]


@dataclass
class Prover:
    """Attempts on one recursion within one time limit. It keeps the solver's counter-models as leads."""

    deadline: float
    patience: float = 1.5  # seconds for one obligation
    leads: list[Parameters] = field(default_factory=list)
    last: Answer = Answer("unknown")
    stuck: str = ""  # the obligation that `last` answers
    hurried: bool = False  # whether any obligation ran out of time

    @property
    def seconds(self) -> float:
        return min(self.patience, self.deadline - time.monotonic())

    def closes(self, *obligations: Obligation) -> bool:
        for obligation in obligations:
            self.last, self.stuck = obligation.attempt(self.seconds), obligation.name
            self.hurried |= self.last.reason == TIME_LIMIT
            if self.last.status == "sat":
                self.leads.append(self.last.model)
            if self.last.status != "unsat":
                return False
        return True

    def implies(self, hypotheses: tuple[Condition, ...], goal: Condition) -> bool:
        return Obligation("", hypotheses, goal).attempt(self.seconds).status == "unsat"

    def possible(self, *conditions: Condition) -> bool:
        return solve(conditions, self.seconds).status != "unsat"

    def step(
        self, recursion: Recursion, claim: Condition, since: sp.Expr, *, or_larger: bool = False
    ) -> list[Obligation]:
        """Prove that the step carries the claim on from every t ≥ since, or return nothing.

        With `or_larger`, it also carries the claim with any larger constant factor.
        """
        t, C = recursion.t, symbol("C*")
        factor, shape = claim.right.as_independent(t, as_Add=False)
        constant = tuple(need for need in claim.domain if t not in need.symbols)
        general = Condition(recursion.now, "<=", C * shape, tuple(need for need in claim.domain if t in need.symbols))

        def carried(bound: Condition, *extra: Condition) -> Obligation:
            known = [*recursion.assumptions, *extra, at_most(since, t), at_most(0, recursion.now), bound]
            *known, goal = _geometric(
                [*known, recursion.step, at_most(0, recursion.next), recursion.at(bound, t + 1)], t
            )
            return Obligation(f"induction step for {t} >= {text(since)}", tuple(known), goal)

        first = at_most(0, recursion.term(recursion.start))
        least = Condition(factor, "<=" if or_larger else "=", C, constant)
        plans = [[carried(general, first, least) if or_larger else carried(claim, first)]]
        if any(not power.exp.is_Integer for power in factor.atoms(sp.Pow)):
            # A root in the constant swamps the solver. All that the step needs of it shows at leading order in t.
            size = sp.Dummy(positive=True)
            slack = size * shape.subs(t, t + 1) - recursion.f(t, size * shape)
            if leading := leading_term(slack, t):
                enough = defined(at_most(0, leading[0].subs(size, C)))
                large = Obligation("the constant is large enough", (*recursion.given, least), enough)
                signed = Obligation("the constant is not negative", (*recursion.given, least), at_most(0, C))
                plans.insert(0, [signed, large, carried(general, at_most(0, C), enough)])
        return next((plan for plan in plans if self.closes(*plan)), [])

    def first_indices(self, recursion: Recursion, claim: Condition, last: int) -> list[Obligation]:
        """Prove the claim at each index up to `last` from the terms before it, or return nothing."""
        indices = range(recursion.claim_from, last + 1)
        goals = {f"base case {recursion.t} = {k}": (k, recursion.at(claim, k)) for k in indices}
        if len(goals) > 8:
            cases = [goal for _, goal in goals.values()]
            excess = sp.Max(*(goal.left - goal.right for goal in cases), evaluate=False)
            domain = tuple(dict.fromkeys(need for goal in cases for need in goal.domain))
            name = f"base cases {recursion.t} = {indices[0]} to {last}"
            goals = {name: (last, Condition(excess, "<=", sp.S.Zero, domain))}
        proved = []
        for name, (k, goal) in goals.items():
            for ahead in (0, 1, LOOKAHEAD):
                if self.closes(attempt := Obligation(name, recursion.chain(k + ahead), goal)):
                    proved.append(attempt)
                    break
                if self.last.status == "unknown" or ahead == LOOKAHEAD:
                    return []
        return proved

    def first_shares(self, recursion: Recursion, claim: Condition, last: int) -> list[Obligation]:
        """Prove that each term up to `last` is at most some share of the claim, from the share before it alone.

        It succeeds where unrolling swamps the solver, as with a different square root at each index.
        """
        proved: list[Obligation] = []
        for k in range(recursion.start, last + 1):
            earlier = (proved[-1].goal, *recursion.link(k - 1), at_most(0, recursion.term(k - 1))) if proved else ()
            goal = recursion.at(claim, k)
            low, high, closed = sp.S.Zero, sp.S.One, None
            for share in range(9):  # the whole claim first, then a bisection
                middle = (low + high) / 2 if share else high
                name = f"base case {recursion.t} = {k}"
                trial = Obligation(name, recursion.given + earlier, replace(goal, right=middle * goal.right))
                if self.closes(trial):
                    high, closed = middle, trial
                elif closed is None:
                    return []
                else:
                    low = middle
            proved += [closed] if closed else []
        return proved

    def claim(self, recursion: Recursion, claim: Condition, *, unrolled: int = MAX_UNROLLED) -> list[Obligation]:
        """Prove the claim for all t, checking up to `unrolled` indices one by one, or return nothing."""
        since, limit = recursion.claim_from, recursion.start + unrolled
        if since > limit:  # too far to unroll, but a claim that holds from the start holds later
            return self.claim(replace(recursion, claim_from=recursion.start), claim, unrolled=unrolled)
        while not (step := self.step(recursion, claim, sp.Integer(since))):
            if self.last.status != "sat" or recursion.t not in self.last.model or since >= limit:
                return []
            tried = since - recursion.claim_from
            since = min(limit, since + 1 if tried < 4 else max(math.floor(self.last.model[recursion.t]), since + tried))
        base = self.first_indices(recursion, claim, since)
        if not base and self.last.reason == TIME_LIMIT:
            base = self.first_shares(recursion, claim, since)
        return base and base + step


def why_empty(recursion: Recursion, prover: Prover) -> str | None:
    """Return a proof's summary if no parameters admit any sequence."""
    t, now = recursion.t, recursion.now
    if not prover.possible(*recursion.given):
        return f"the assumptions contradict each other, or {recursion.term(recursion.start)} >= 0"
    message = "no non-negative sequence can meet the step"
    for last in (recursion.start + 1, recursion.start + 8, recursion.start + 64):
        if not prover.possible(*recursion.chain(last)):
            return f"{message} up to {t} = {last}"
    far = recursion.start + 10**6
    if not prover.possible(*recursion.given, at_most(0, recursion.term(far)), *recursion.link(far)):
        return f"{message} at {t} = {far}"
    fall = -far * recursion.f(far, 0)
    later = (*recursion.given, at_most(far, t), at_most(0, now), *recursion.step.domain)
    if prover.implies(recursion.given, Condition(sp.S.Zero, "<", fall)) and prover.implies(
        later, at_most(recursion.step.right, now - fall / t)
    ):
        return f"{message}: its terms would fall without end"
    return None
