"""Searching for a chain of lemmas that ends in the claim. It only proposes: the rule and the kernel decide."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.formulas import all_of, at_most, linear_parts
from ...algebra.kernel import Failure, Inapplicable, Obligation, Proof
from ...algebra.solver import Budget
from ..system import accumulations
from ..terms import Accumulation, Ranged, inner_symbols, terms_in
from . import plans
from .cases import Cases
from .rules import Chain, Lemma
from .sums import sum_lemmas
from .trimming import trimmed
from .uses import MAX_WINDOW

MAX_PLANS = 12  # of one kind
SECONDS_FOR_A_HELPER = 1.0


@dataclass
class Prover:
    """The lemmas that are proved so far, of one system."""

    cases: Cases
    lemmas: list[Lemma] = field(default_factory=list)
    kept: list[Ranged] = field(default_factory=list)  # the lemmas whose sums may bear on the claim
    _summed: set[Accumulation] = field(default_factory=set)
    _has_invariants: bool = False

    @property
    def proved(self) -> list[Ranged]:
        return [lemma.statement for lemma in self.lemmas]

    @property
    def depths(self) -> range:
        return range(self.cases.span + 2)

    @property
    def is_exhausted(self) -> bool:
        return self.cases.kernel.budget.left <= 0

    def _about(self, statements: Iterable[Ranged]) -> list[Ranged]:
        """Return the lemmas that have no sums but those of the statements and of the steps."""
        parts = (*statements, *self.cases.system.constraints)
        present = set(accumulations(one for part in parts for one in part.symbols))
        return [one for one in self.proved if present.issuperset(accumulations(one.symbols))]

    def related(self, helpers: Iterable[Ranged]) -> list[Ranged]:
        """Return the lemmas that may bear on the claim, beside some helpers."""
        return self._about([*helpers, *self.kept, *self.cases.system.statements])

    def _plainest(self, statement: Ranged) -> Ranged:
        """Begin at 4K, not at max(4K, 0), if the assumptions say which is larger."""
        system, first = self.cases.system, statement.first
        for part in first.args if isinstance(first, sp.Max) else ():
            if self.cases.kernel.implies(system.given, at_most(first, part), system.wholes):
                return statement._replace(first=part)
        return statement

    def establish(self, statement: Ranged, depths: Iterable[int] | None = None) -> bool:
        if statement in self.proved:
            return True
        lemma = self.cases.lemma(self._plainest(statement), self.related([statement]), depths or self.depths)
        self.lemmas += [lemma] if lemma else []
        self.kept += [statement] if lemma else []
        return lemma is not None

    def _keep(self, statement: Ranged, depths: Sequence[int]) -> bool:
        """Try briefly for a lemma that may help. It is shown from the steps alone, where they are enough."""
        kernel = self.cases.kernel
        brief = replace(
            self.cases, kernel=replace(kernel, budget=kernel.budget.part(SECONDS_FOR_A_HELPER), patience=0.3)
        )
        lemma = brief.lemma(statement, self._about([statement]), depths)
        self.lemmas += [lemma] if lemma else []
        return lemma is not None

    def add_invariants(self) -> bool:
        """Prove simple facts about the sequences, once. Return whether there were any."""
        if self._has_invariants:
            return False
        self._has_invariants = True
        stated = {one for part in self.cases.system.constraints for one in part.conditions}
        wanted = [one for one in plans.invariants(self.cases) if stated.isdisjoint(one.conditions)]
        before = len(self.lemmas)
        for _ in range(2):
            count = len(wanted)
            wanted = [one for one in wanted if not self._keep(one, (0, 1))]
            if len(wanted) == count:
                break
        return len(self.lemmas) > before

    def add_sums(self, statements: Iterable[Ranged]) -> bool:
        """Prove what is simple about the sums that act as coefficients. Return whether there was anything."""
        before = len(self.lemmas)
        last = self.cases.system.steps[0].last
        for sequence in accumulations(one for statement in statements for one in statement.symbols):
            is_coefficient = not self.cases.linear_terms(inner_symbols(sequence))
            if sequence not in self._summed:
                self._summed.add(sequence)
                for group in itertools.islice(
                    sum_lemmas(sequence, last, self.cases.is_nonzero), None if is_coefficient else 1
                ):
                    any(self._keep(one, (1,)) for one in group)
        return len(self.lemmas) > before

    def by_way_of(self, helpers: list[Ranged], claim: Ranged, depths: Iterable[int] | None = None) -> bool:
        """Prove the claim from some lemmas, and only then the lemmas."""
        if self.is_exhausted or not all(map(self.cases.is_promising, helpers)):
            return False
        self.add_sums(helpers)
        last = self.cases.lemma(self._plainest(claim), [*self.related(helpers), *helpers], depths or (0, 1))
        found: list[Lemma] = []
        for helper in helpers if last else ():
            if not (lemma := self.cases.lemma(helper, self._about([helper]), self.depths[1:])):
                return False
            found.append(lemma)
        self.lemmas += [*found, last] if last else []
        return last is not None

    def add_facts(self, statements: Iterable[Ranged]) -> bool:
        return self.add_invariants() | self.add_sums(statements)

    def plans(self, moving: Ranged, since: int = 0) -> Iterator[list[Ranged]]:
        """Yield sets of potentials. Those of an earlier phase are proved on the way."""
        *earlier, telescope = plans.telescopes(self.cases, moving, since)
        for phase in earlier:
            if any(self.establish(one) for (one,) in itertools.islice(phase.for_terms([]), MAX_PLANS)):
                yield []
        yield from plans.stronger_claims(self.cases.system, moving)
        for series in plans.potentials(telescope, moving, self.proved):
            with suppress(Undefined):
                yield from itertools.islice(series, MAX_PLANS)
        yield from plans.with_what_is_left(self.cases.system, moving)
        yield from plans.with_partial_sums(self.cases.system, moving)

    def _directly(self, claim: Ranged, moving: Ranged) -> bool:
        return self.establish(claim) or (moving != claim and self.by_way_of([moving], claim))

    def _with_room(self, claim: Ranged) -> bool:
        if not (claim.first.is_Integer and self.cases.system.varies(claim.symbols)):
            return False
        for stronger in plans.with_room(claim, self.cases.system.t):
            if self.is_exhausted:
                return False
            if self.establish(stronger, (1,)):
                return self.establish(claim, (int(stronger.first - claim.first),))
        return False

    def reaches(self, claim: Ranged) -> bool:
        """Try the plans in turn, the cheapest first."""
        system = self.cases.system
        moving = plans.at_each_index(system, claim)
        delays = [hint.first - claim.first for hint in system.hints]
        depths = [int(delay) for delay in delays if delay.is_Integer and 0 < delay <= MAX_WINDOW]
        if any(self.by_way_of(helpers, claim, (0,)) for helpers in plans.without_root(system, moving)):
            return True
        if self._directly(claim, moving) or (depths and self.establish(claim, depths)):
            return True
        if self.add_facts(system.statements) and self._directly(claim, moving):
            return True
        if any(self.by_way_of(helpers, claim) for helpers in self.plans(moving)):
            return True
        if any(self.by_way_of(helpers, claim, (0,)) for helpers in plans.two_regimes(system, moving)):
            return True
        is_linear = all(
            linear_parts(one.gap, terms_in(one.symbols)) for part in system.steps for one in part.conditions
        )
        if not is_linear:  # unrolling would swamp the solver
            return False
        return (self.establish(moving, (4, 8, 16)) or self._with_room(moving)) and self.establish(claim)

    def _establish_somehow(self, statement: Ranged, depths: Sequence[int] | None = None) -> bool:
        return self.establish(statement, depths) or (self.add_facts([statement]) and self.establish(statement, depths))

    def why_undefined(self) -> str | None:
        """Show that the file is defined, or say why that could not be done."""
        cases = self.cases
        if not cases.closes(cases.system.definedness()):
            return cases.last.explain(cases.last.name)
        open_goals = (goal for goal in cases.system.well_defined if not self._establish_somehow(goal, (0, 1)))
        return next((f"it could not be shown that {goal.name}" for goal in open_goals), None)

    def take_hints(self) -> str | None:
        """Prove the user's own lemmas, and say if one could not be."""
        for hint in self.cases.system.hints:
            if not self._establish_somehow(hint):
                return (
                    f"{hint.name} {'could not be proved' if self.cases.is_plausible(hint) else 'fails on an example'}"
                )
        return None


def prove(cases: Cases, *, is_trimmed: bool = True) -> Proof[Chain] | str:
    """Return a proof of a claim that leaves no constant open, or the reason why there is none."""
    prover, system = Prover(cases), cases.system
    try:
        if undefined := prover.why_undefined():
            return undefined
        of_hints = prover.take_hints()
        if system.claim and prover.reaches(system.claim):
            lemmas = trimmed(cases, prover.lemmas) if is_trimmed else tuple(prover.lemmas)
            outcome = cases.kernel.prove(Chain(system, lemmas))
            return outcome.reason if isinstance(outcome, Failure) else outcome
    except (Undefined, Inapplicable) as error:
        return str(error)
    return of_hints or why_not(cases)


def why_not(cases: Cases) -> str:
    """Name something that the claim needs to be defined, if that is in the way."""
    system, claim = cases.system, cases.system.claim or Ranged((), sp.S.Zero)
    needs = all_of(need for one in claim.conditions for need in one.domain if not terms_in(need.symbols))
    is_defined = Obligation("the claim is defined", (*system.given, *claim.covers(system.t)), needs, system.wholes)
    if not cases.closes([is_defined], replace(cases.kernel, budget=Budget(0.3))) and cases.last.answer.status == "sat":
        return cases.last.explain(is_defined.name)
    if cases.kernel.budget.left <= 0:
        return "the search for a proof reached its limit"
    return "no induction or potential was found that proves it; you may give a potential or an invariant"
