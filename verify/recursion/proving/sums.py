"""Closed forms and bounds of sums, as proposals."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import sympy as sp

from ...algebra.formulas import Condition, at_most, equal, less
from ...algebra.functions import log
from ...algebra.tidying import tidy
from ..terms import Accumulation, Ranged, Term, moved, names_in, terms_in

MAX_OPERATIONS = 120
Test = Callable[[sp.Expr], bool]


def _split(product: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """Return the factor that is free of t, and the rest."""
    factors = sp.Mul.make_args(product)
    varying = [factor for factor in factors if t in names_in(factor.free_symbols)]
    return sp.Mul(*(factor for factor in factors if factor not in varying)), sp.Mul(*varying)


def shape(expression: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return _split(expression, t)[1]


def summands(expression: sp.Expr, t: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """Return simple shapes in t, each with the constant by which it is multiplied."""
    found: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for part in sp.Add.make_args(expression):
        constant, varying = _split(tidy(part), t)
        if (
            varying.is_rational_function(t)
            and not terms_in(varying.free_symbols)
            and sp.count_ops(varying) < MAX_OPERATIONS
        ):
            pieces = sp.Add.make_args(sp.apart(varying, t))
        else:
            sums = [factor for factor in sp.Mul.make_args(varying) if factor.is_Add]
            pieces = [varying / sums[0] * one for one in sums[0].args] if sums else [varying]
        for piece in pieces:
            more, simple = _split(tidy(piece) if len(pieces) > 1 else piece, t)
            found[simple] += constant * more
    return {simple: constant for simple, total in found.items() if (constant := tidy(total)) != 0}


def antidifference(simple: sp.Expr, t: sp.Symbol, is_nonzero: Test) -> sp.Expr | None:
    """Return F with F(t + 1) − F(t) equal to a polynomial or a geometric term."""
    if terms_in(simple.free_symbols):
        return None
    if simple.is_polynomial(t):
        k = sp.Dummy(integer=True)
        return sp.factor(sp.summation(simple.subs(t, k), (k, 0, t - 1)))
    ratio = tidy(moved(simple, {t: t + 1}) / simple)
    return None if ratio.has(t) or not is_nonzero(sp.numer(tidy(ratio - 1))) else tidy(simple / (ratio - 1))


def partial_sum(body: sp.Expr, t: sp.Symbol, first: sp.Expr, known: list[Accumulation], is_nonzero: Test) -> sp.Expr:
    """Return F with F(t + 1) − F(t) = body, in closed form where possible, and else in the `known` sums or new ones."""
    if terms_in(body.free_symbols) and (whole := _in_known(body, t, known)) is not None:
        return whole
    parts = summands(body, t)
    total = sp.S.Zero
    while parts:
        simple, constant = parts.popitem()
        later, earlier = (shape(tidy(moved(simple, {t: t + shift})), t) for shift in (1, -1))
        if (closed := antidifference(simple, t, is_nonzero)) is not None:
            total += constant * closed
        elif tidy(parts.get(later, 0) + constant) == 0:
            total += parts.pop(later) * simple
        elif tidy(parts.get(earlier, 0) + constant) == 0:
            total -= parts.pop(earlier) * earlier
        else:
            total += constant * (_in_known(simple, t, known) or Term(Accumulation("sum", t, simple, first), t - 1))
    return total


def _in_known(simple: sp.Expr, t: sp.Symbol, known: list[Accumulation]) -> sp.Expr | None:
    """Return the partial sum as a multiple of a known one, if it is one."""
    for sequence in known:
        for shift in (0, 1, -1) if (sequence.kind, sequence.discount) == ("sum", 1) else ():
            ratio = tidy(simple / moved(sequence.body, {t: t + shift}))
            if t not in names_in(ratio.free_symbols):
                return ratio * Term(sequence, t - 1 + shift)
    return None


def _integral(body: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    constant, varying = _split(sp.powsimp(body), t)
    base, exponent = varying.as_base_exp()
    slope = base.diff(t)
    if slope == 0 or slope.has(t) or exponent.has(t):
        return None
    return constant / slope * (log(base) if exponent == -1 else base ** (exponent + 1) / (exponent + 1))


def sum_lemmas(sequence: Accumulation, last: sp.Expr, is_nonzero: Test) -> Iterator[list[Ranged]]:
    """Yield groups of statements about a sum or the like. Of each group, the first that is true is worth having."""
    t, first, body = sequence.t, sequence.first, sequence.body
    now = Term(sequence, t)

    def stated(name: str, *conditions: Condition, since: sp.Expr = first) -> list[Ranged]:
        return [Ranged((condition,), since, last, name) for condition in conditions]

    since = first if sequence.when_empty is None else first - 1
    yield stated("a sign", at_most(0, now), since=since)
    yield stated("a sign", less(0, now))
    if terms_in(body.free_symbols) or sequence.discount != 1:
        return
    if sequence.kind == "sum" and not terms_in((closed := partial_sum(body, t, first, [], is_nonzero)).free_symbols):
        value = moved(closed, {t: t + 1}) - moved(closed, {t: first})
        yield stated("a closed form", equal(now, value), since=since)
        return
    if sequence.kind != "sum":
        return
    estimates = [(t - first + 1) * body]
    if (integral := _integral(body, t)) is not None:
        at_first = moved(integral, {t: first})
        estimates = [moved(body, {t: first}) + integral - at_first, moved(integral, {t: t + 1}) - at_first, *estimates]
    yield stated("a bound on a sum", *(at_most(now, estimate) for estimate in estimates))
    yield from (stated("a bound on a sum", at_most(estimate, now)) for estimate in estimates)
