"""Proving a claim "for some C", by proposing a value for C."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.floats import approximately
from ...algebra.formulas import Condition, at_most, linear_parts, symbols_of
from ...algebra.kernel import Inapplicable, Proof
from ..refuting.strategies import written_out
from ..terms import Ranged, own_terms, signs
from . import plans
from .cases import Cases
from .prover import Prover, why_not
from .rules import Chain, Place, for_constant, hypothesis, places
from .sums import summands
from .trimming import trimmed
from .uses import Nearby

LARGE = 1e6  # the constant's value in the examples
SINCE = 3  # where a claim about large indices is first tried, since log(t) is then above 1
LATER = 12  # and where it is tried next
MULTIPLES = (16, 4096)
PROBES = (40, 640)


def _least_constant(
    cases: Cases, place: Place, goal: Condition, facts: Sequence[Ranged], C: sp.Symbol
) -> sp.Expr | None:
    """Return the least C with which the best combination at an example leaves something to spare."""
    whole = cases.obligation(place, Nearby(cases.system, cases.kernel, place, facts).uses([goal], cases.span, 1), goal)
    first_terms = [term for term in own_terms(symbols_of((*whole.hypotheses, goal))) if term.index.is_Integer]
    problem = cases.problem(whole, first_terms)
    for point in itertools.islice(cases.points(place), 1):
        for combination in filter(None, problem.combinations(point)):
            remainder = goal.gap - sum(weight * one.gap for one, weight in combination.weights)
            parts = linear_parts(remainder.xreplace(dict.fromkeys(problem.unknowns, sp.S.Zero)), {C}) or {}
            if C in parts:
                return sp.Add(
                    *(-part / parts[C] for part in sp.Add.make_args(sp.expand_mul(parts.get(sp.S.One, sp.S.Zero))))
                )
    return None


def _seems_bounded(cases: Cases, need: sp.Expr) -> bool:
    """Return whether a need stops growing with t and the horizon."""
    system = cases.system
    for example in cases.examples[:1]:
        parameters = [example.parameters | ({system.horizon: far} if system.horizon else {}) for far in PROBES]
        states = (example.with_parameters(one).state(far) for one, far in zip(parameters, PROBES, strict=True))
        nearer, farther = (approximately(need, state) for state in states)
        return farther < 1.3 * abs(nearer) + 1e-9
    return True


def _size(cases: Cases, needs: Sequence[sp.Expr], since: int) -> sp.Expr:
    """Return a sum of the sizes of the needs' parts, which is likely within a fixed factor of their largest values."""
    system = cases.system
    running = system.horizon or system.t
    near = {name: sp.Integer(since + system.earliest) for name in (system.t, running)}
    parts = {sp.S.One}
    for simple, constant in (pair for need in needs for pair in summands(need, running).items()):
        factors = sp.Mul.make_args(written_out(constant * simple, near))
        part = sp.Mul(*(factor for factor in factors if factor.free_symbols))
        known = (*system.given, *signs(part.free_symbols))
        parts.add(part if cases.kernel.implies(known, at_most(0, part), system.wholes) else abs(part))
    return sp.Add(*parts)


def _needs(prover: Prover, claim: Ranged, helpers: list[Ranged], depth: int, C: sp.Symbol) -> list[sp.Expr | None]:
    """Return what the constant must exceed at each place of a proof."""
    cases, system = prover.cases, prover.cases.system
    is_ranged = system.varies(claim.symbols)
    prover.add_sums(helpers)
    found = []
    for place in places(system, claim, depth if is_ranged else 1):
        facts = [*prover.related(helpers), *helpers, *[hypothesis(claim, place)] * (depth * is_ranged)]
        found += [_least_constant(cases, place, goal, facts, C) for goal in system.at(claim.conditions, place.at)]
    return found


def _attempt(prover: Prover, helpers: list[Ranged], constant: sp.Expr, since: int) -> Proof[Chain] | None:
    system = prover.cases.system
    settled = for_constant(system, constant, since)
    attempt = replace(prover, cases=replace(prover.cases, system=settled), lemmas=list(prover.lemmas))
    if not (settled.claim and attempt.by_way_of(helpers, settled.claim)):
        return None
    outcome = prover.cases.kernel.prove(Chain(system, trimmed(attempt.cases, attempt.lemmas), constant, since))
    return outcome if isinstance(outcome, Proof) else None


def _proofs(prover: Prover, claim: Ranged, C: sp.Symbol, since: int) -> Iterator[Proof[Chain] | None]:
    """Try the claim as it stands, by induction, and from each potential that leaves it a bounded need."""
    cases = prover.cases
    potentials = prover.plans(plans.at_each_index(cases.system, claim), since if since > SINCE else 0)
    for helpers, depth in itertools.chain([([], 0), ([], 1)], ((one, 0) for one in potentials)):
        if prover.is_exhausted or not all(map(cases.is_promising, helpers)):
            continue
        with suppress(Undefined):
            needs = _needs(prover, claim, helpers, depth, C)
            if all(need is not None and _seems_bounded(cases, need) for need in needs):
                size = _size(cases, needs, since)
                yield from (_attempt(prover, helpers, multiple * size, since) for multiple in MULTIPLES)


def prove_for_some(cases: Cases) -> Proof[Chain] | str:
    """Return a proof of a claim that leaves a constant open, or the reason why there is none."""
    system, prover = cases.system, Prover(cases)
    claim, existence = system.claim, system.existence
    if not (claim and existence):
        raise Inapplicable("no constant is open")
    for example in cases.examples:
        example.parameters[existence.constant] = LARGE
    is_movable = existence.eventually and not system.horizon
    try:
        if undefined := prover.why_undefined():
            return undefined
        of_hints = prover.take_hints()
        prover.add_facts(system.statements)
        for since in (SINCE, LATER) if is_movable else (SINCE,):
            later = claim._replace(first=sp.Integer(since)) if is_movable else claim
            if proof := next(filter(None, _proofs(prover, later, existence.constant, since)), None):
                return proof
    except (Undefined, Inapplicable) as error:
        return str(error)
    return of_hints or why_not(cases)
