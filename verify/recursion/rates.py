"""The rate and leading constant of a recursion that comes with no claim, and bounds from a later index."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from ..formulas import Condition, at_most, defined, symbol
from ..solver import Obligation
from .induction import Prover, leading_term
from .model import Recursion

CHUNG = "Chung's lemma"
PRODUCT = "the product of the contraction factors"
BALANCE = "a balance of the leading terms, which is no proof"
BRIEF = 5.0  # seconds for a first try at a bound from the start

Terms = dict[sp.Expr, tuple[sp.Expr, sp.Expr]]  # power of e[t] → (c, r), for a term c·t^(−r)·e[t]^power


@dataclass(frozen=True)
class Case:
    """Under `conditions`, e[t] = O(rate); and limsup e[t]/rate ≤ constant, where there is one."""

    conditions: tuple[Condition, ...]
    rate: sp.Expr
    constant: sp.Expr | None
    credit: str


@dataclass(frozen=True)
class ProvedBound:
    """`claim` holds for every t ≥ since, when the assumptions and `conditions` do."""

    claim: Condition
    since: sp.Expr
    conditions: tuple[Condition, ...]
    obligations: tuple[Obligation, ...]


def _less(left: sp.Expr, right: sp.Expr) -> Condition:
    return Condition(sp.S(left), "<", sp.S(right))


def _coefficients(recursion: Recursion) -> dict[sp.Expr, sp.Expr] | None:
    """Split f(t, e) − e by powers of e."""
    e, t = sp.Dummy(positive=True), sp.Dummy(positive=True)
    if sp.count_ops(recursion.step.right) > 100:
        return None
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for part in sp.Add.make_args(sp.expand(recursion.f(t, e) - e, multinomial=False)):
        coefficient, power = part.as_coeff_exponent(e)
        if coefficient.has(e) or not power.is_Rational or power < 0:
            return None
        groups[power] += coefficient.subs(t, recursion.t)
    return {power: coefficient for power, coefficient in groups.items() if coefficient != 0}


def _balance(k: sp.Expr, noise: dict[sp.Expr, sp.Expr]) -> sp.Expr | None:
    """Solve k·C = Σ b·C^power for C."""
    if len(noise) == 1:
        ((power, b),) = noise.items()
        return (b / k) ** (1 / (1 - power))
    if set(noise) == {0, sp.S.Half}:
        b1, b2 = noise[sp.S.Half], noise[sp.S.Zero]
        return ((b1 + sp.sqrt(b1**2 + 4 * k * b2)) / (2 * k)) ** 2
    return None


def _linear_cases(terms: Terms, t: sp.Symbol) -> list[Case]:
    """For e[t+1] ≤ (1 − a·t^(−s))·e[t] + terms in lower powers of e[t]."""
    (minus_a, s), noise = terms[sp.S.One], {power: term for power, term in terms.items() if power < 1}
    a = -minus_a
    signs = (*(at_most(c, 0) if power > 1 else at_most(0, c) for power, (c, _) in terms.items() if power != 1),)
    contracts = (_less(0, a), at_most(a, 1)) if s == 0 else (_less(0, a),)
    if not 0 <= s <= 1:
        return []
    if not noise:
        return [Case(signs + contracts, t**-a if s else (1 - a) ** t, None, PRODUCT)] if s in (0, 1) else []
    orders = {power: (r - s) / (1 - power) for power, (_, r) in noise.items()}
    p = min(orders.values())
    dominant = {power: noise[power][0] for power in noise if orders[power] == p}
    credit = (CHUNG if s else PRODUCT) if set(noise) == {0} and p >= 0 else BALANCE
    if s < 1 or p <= 0:
        return [Case(signs + contracts, t**-p, _balance(a - p if s == 1 else a, dominant), credit)]
    cases = [Case((*signs, _less(p, a)), t**-p, _balance(a - p, dominant), credit)]
    if credit == CHUNG:
        cases.append(Case((*signs, Condition(a, "=", p)), sp.log(t) / t**p, None, CHUNG))
        cases.append(Case((*signs, _less(0, a), _less(a, p)), t**-a, None, CHUNG))
    return cases


def _superlinear_cases(terms: Terms, t: sp.Symbol) -> list[Case]:
    """For e[t+1] ≤ e[t] − c·t^(−s)·e[t]^power + b·t^(−r), with power > 1."""
    power = max(terms, default=0)
    if power <= 1 or not set(terms) <= {power, 0} or terms[power][1] >= 1:
        return []
    c, s = -terms[power][0], terms[power][1]
    b, r = terms.get(sp.S.Zero, (sp.S.Zero, sp.oo))
    free, forced, signs = (1 - s) / (power - 1), (r - s) / power, (_less(0, c), at_most(0, b))
    if forced == free:
        constant = (free + sp.sqrt(free**2 + 4 * b * c)) / (2 * c) if power == 2 else None
    else:
        constant = (free / c) ** (1 / (power - 1)) if free < forced else (b / c) ** (1 / power)
    return [Case(signs, t ** -min(free, forced), constant, BALANCE)]


def find_cases(recursion: Recursion, prover: Prover) -> list[Case]:
    """Return the regimes that the assumptions allow, fastest first, each with the conditions that it adds."""
    coefficients = _coefficients(recursion) or {}
    terms = {power: leading for power, c in coefficients.items() if (leading := leading_term(c, recursion.t))}
    if not terms or len(terms) < len(coefficients):
        return []
    if 1 not in terms:
        cases = _superlinear_cases(terms, recursion.t)
    elif terms[sp.S.One][1] == 0 and coefficients[sp.S.One].has(recursion.t) and min(terms) == 1:
        cases = []  # what a varying factor adds to a geometric rate is not worked out
    else:
        # A leading coefficient that may be 0 says nothing about the sign of what follows it.
        exact = {power for power, (c, r) in terms.items() if sp.expand(coefficients[power] - c * recursion.t**-r) == 0}
        nonzero = tuple(Condition(terms[power][0], "!=", sp.S.Zero) for power in terms.keys() - exact - {1})
        cases = [replace(case, conditions=case.conditions + nonzero) for case in _linear_cases(terms, recursion.t)]
    return [
        replace(case, conditions=tuple(c for c in case.conditions if not prover.implies(recursion.given, c)))
        for case in cases
        if prover.possible(*recursion.given, *case.conditions)
    ]


def _thresholds(recursion: Recursion) -> Iterator[sp.Expr]:
    """Yield indices from which an induction may work: where e[t]'s factor turns non-negative, then round ones."""
    linear = (_coefficients(recursion) or {}).get(sp.S.One, sp.S.Zero)
    if linear.free_symbols > {recursion.t} and (leading := leading_term(linear, recursion.t)) and 0 <= leading[1] < 1:
        a, s = -leading[0], leading[1]  # the contraction a/t^s should be at most 1, and well above 1/t
        yield sp.Max(a ** (1 / s) if s else 0, (4 / a) ** (1 / (1 - s)), recursion.claim_from)
    factor = sp.numer(sp.together(1 + linear))
    slope = factor.diff(recursion.t)
    if slope != 0 and not slope.has(recursion.t):
        root = sp.factor(recursion.t - factor / slope)
        yield sp.Max(sp.ceiling(root) if root.is_number else root, recursion.claim_from)
    yield from (sp.Integer(recursion.claim_from + k) for k in (0, 1, 3, 9, 99, 9999))


def later_bound(recursion: Recursion, claim: Condition, prover: Prover) -> ProvedBound | None:
    """Prove e[t] ≤ max(C, e[N]/shape(N))·shape(t) for t ≥ N, for a claim C·shape(t) and a large enough N."""
    t = recursion.t
    factor, shape = claim.right.as_independent(t, as_Add=False)
    for since in _thresholds(recursion):
        known = (*recursion.given, at_most(since, t))
        positive = Obligation("the rate is positive", known, Condition(sp.S.Zero, "<", shape, claim.domain))
        if (step := prover.step(recursion, claim, since, or_larger=True)) and prover.closes(positive):
            N = since if since.is_number else symbol("N")
            bound = sp.Max(factor, recursion.term(N) / shape.subs(t, N)) * shape
            return ProvedBound(at_most(recursion.now, bound), since, (), (positive, *step))
        if prover.last.status == "unknown":
            break
    return None


def _shift(recursion: Recursion) -> sp.Expr:
    """Return g if the step's coefficients are powers of t + g."""
    t = recursion.t
    bases = [power.base for power in recursion.step.right.atoms(sp.Pow) if power.exp.is_negative and power.has(t)]
    shifts = sorted({sp.expand(base / base.diff(t) - t) for base in bases if base.diff(t).is_number}, key=str)
    return shifts[0] if shifts else sp.Integer(recursion.start == 0)


def _candidates(recursion: Recursion, case: Case) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield (constant, shape) pairs to try, tightest first."""
    t, start = recursion.t, recursion.start
    shape = case.rate.subs(t, t + _shift(recursion))
    if case.constant is not None:
        yield from ((multiple * case.constant, shape) for multiple in (1, 2, 4, 16))
    else:
        yield sp.S.Zero, shape
        yield recursion.f(start, 0) / shape.subs(t, start + 1), shape


def _bound_from_start(recursion: Recursion, case: Case, prover: Prover) -> ProvedBound | None:
    t, start = recursion.t, recursion.start
    first = recursion.term(start)
    for constant, shape in _candidates(recursion, case):
        at_start, after = first / shape.subs(t, start), recursion.f(start, 0) / shape.subs(t, start + 1)
        bounds = [
            (sp.Max(constant, at_start) if constant else at_start) * shape,
            sp.Max(constant, at_start, after) * shape,
        ]
        if case.constant is None and (leading := leading_term(recursion.f(t, 0), t)) and leading[0] != 0:
            # The start outlasts the noise, which is then taken off: C·t^(−a) − D·t^(−p) is inductive.
            p, a = leading[1] - 1, -case.rate.as_base_exp()[1]
            noise = 2 ** sp.ceiling(p) * leading[0] / (p - a) * (t + _shift(recursion)) ** -p
            bounds = [(first + k * noise.subs(t, start)) * shape / shape.subs(t, start) - noise for k in (1, 2, 8)]
        for bound in dict.fromkeys(bounds):
            claim = defined(at_most(recursion.now, bound))
            if prover.seconds > 0 and (proof := prover.claim(recursion, claim, unrolled=2)):
                return ProvedBound(claim, sp.Integer(start), case.conditions, tuple(proof))
    return None


def explicit_bound(recursion: Recursion, case: Case, prover: Prover) -> ProvedBound | None:
    """Prove a bound with the case's rate: from the start if possible, else from a later index."""
    t, start = recursion.t, recursion.start
    if not all(power.exp.is_Rational or power.exp == t for power in case.rate.atoms(sp.Pow)) or case.rate.has(sp.log):
        return None
    recursion = replace(recursion, assumptions=recursion.assumptions + case.conditions, claim_from=start)
    brief = Prover(min(prover.deadline, time.monotonic() + BRIEF), 0.5)
    if bound := _bound_from_start(recursion, case, brief):
        return bound
    hurried, first = brief.seconds <= 0 or brief.hurried, recursion.term(start)
    for constant, shape in _candidates(recursion, case):
        if later := later_bound(recursion, defined(at_most(recursion.now, (constant or first) * shape)), prover):
            return replace(later, conditions=case.conditions)
    return _bound_from_start(recursion, case, prover) if hurried else None  # the machine may be slow or busy
