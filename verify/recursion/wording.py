"""The parts of a recursion's outcome in words, as plain text or as LaTeX."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from triply.common.tables import as_latex, as_text

from ..algebra.exact import Undefined, show
from ..algebra.formulas import Condition, at_most, equal, evaluate, symbol
from ..algebra.kernel import Obligation
from ..algebra.printing import latex, latex_prose, text
from .proving.rules import Case as ProofCase
from .proving.rules import Chain, Lemma, Place, places
from .refuting.witness import Witness, with_numbers
from .single.explicit import ProvedBound
from .single.rates import Case
from .system import System
from .terms import Ranged, Term

MAX_HYPOTHESES = 12  # that are listed for one obligation
MAX_BASES = 3  # base cases that are listed one by one


@dataclass(frozen=True)
class Wording:
    system: System
    as_latex: bool

    def math(self, item: Condition | sp.Expr) -> str:
        if isinstance(item, Condition):
            short = Condition(self.system.short(item.left), item.relation, self.system.short(item.right))
            return f"${short.latex()}$" if self.as_latex else str(short)
        return f"${latex(item)}$" if self.as_latex else text(item)

    def prose(self, words: str) -> str:
        return latex_prose(words) if self.as_latex else words

    def _all(self, items: Iterable[Condition | sp.Expr], joint: str = ", ") -> str:
        return joint.join(map(self.math, items))

    def _at_least(self, name: sp.Expr, least: Any) -> str:
        least = self.system.short(sp.sympify(least, strict=True))
        return rf"${latex(name)} \ge {latex(least)}$" if self.as_latex else f"{text(name)} >= {text(least)}"

    def _when(self, conditions: Sequence[Condition]) -> str:
        return " if " + self._all(conditions, " and ") if conditions else ""

    def ranged(self, statement: Ranged) -> str:
        t, stated = self.system.t, self._all(statement.conditions, " and ")
        if not self.system.varies(statement.symbols):
            return stated
        if statement.last is sp.oo:
            return f"{stated} for {self._at_least(t, statement.first)}"
        first, last = (self.math(self.system.short(end)) for end in (statement.first, statement.last))
        return f"{stated} for {self.math(t)} from {first} to {last}"

    def claim(self) -> str:
        system, claim, existence = self.system, self.system.claim, self.system.existence
        if not (claim and existence):
            return self.ranged(claim) if claim else ""
        some = f"for some {self.math(existence.constant)} > 0".replace(">", self.prose(">"))
        if existence.eventually:
            return (
                f"{self._all(claim.conditions, ' and ')} {some} and all large {self.math(system.horizon or system.t)}"
            )
        return f"{self.ranged(claim)}, {some}"

    def reading(self) -> Iterator[str]:
        """Say how the file was read."""
        system = self.system
        terms = self._all(Term(name, system.t) for name in system.sequences)
        horizon = f", and each whole {self._at_least(system.horizon, 1)}" if system.horizon else ""
        integers = f", with {self._all(system.integers)} whole" if system.integers else ""
        yield f"Read as: any non-negative {terms} for {self._at_least(system.t, system.earliest)}{horizon}{integers}"
        rows = [("assume", self._all(system.assumptions))] if system.assumptions else []
        rows += [("assume", self.ranged(part)) for part in system.standing]
        rows += [(part.name.removeprefix("the "), self.ranged(part)) for part in system.steps]
        rows += [("claim", self.claim())] if system.claim else []
        for name, value in system.definitions.items():
            if system.short(value) != value and not system.varies(value.free_symbols):
                rows.append(("where", f"{self.math(symbol(name))} = {self.math(value)}"))
        yield from (f"  {key}: {said}" for key, said in rows)

    def heading(self, verdict: str, cases: Sequence[Case]) -> str:
        if self.system.claim:
            return f"{verdict.capitalize()}: {self.claim()}"
        if cases and all(case.conditions for case in cases):
            return f"{verdict.capitalize()}, in these cases only"
        return verdict.capitalize()

    def case(self, case: Case) -> str:
        now = case.proof.argument.premises.recursion.now
        size = f"{self.math(now)} = O({self.math(case.rate)})"
        if case.constant is not None:
            size += f", and limsup {self.math(now / case.rate)} is at most {self.math(case.constant)}"
        return f"{size}{self._when(case.conditions)} (by {case.credit})"

    def bound(self, lead: str, bound: ProvedBound) -> str:
        indices = self._at_least(self.system.t, bound.first)
        if not bound.first.is_Integer:
            indices += f", with any whole {self._at_least(bound.first, bound.since)}"
        return f"{lead}: {self.math(bound.claim)} for {indices}{self._when(bound.conditions)}"

    def obligations(self, obligations: Iterable[Obligation]) -> Iterator[str]:
        given = {*self.system.given, at_most(0, Term(self.system.sequences[0], self.system.earliest))}
        for obligation in obligations:
            shown = [condition for condition in obligation.conclusions if condition.symbols]
            known = [condition for condition in obligation.hypotheses if condition not in given]
            lead = f"Proved, {self.prose(obligation.name)}"
            if len(known) > MAX_HYPOTHESES:
                yield f"{lead}: by unrolling the step."
            elif shown:
                yield f"{lead}: {self._all(shown)}, from {self._all(known) or 'the assumptions'}."

    def helpers(self, chain: Chain) -> list[Lemma]:
        """Return the lemmas before the claim, but for those that only say that something is defined."""
        domains = {goal.conditions for goal in chain.settled.well_defined}
        return [lemma for lemma in chain.steps[:-1] if lemma.statement.conditions not in domains]

    def chain(self, chain: Chain) -> Iterator[str]:
        """Write out the lemmas that the claim rests on, and then its own proof."""
        system = chain.settled
        if chain.constant is not None and self.system.existence:
            yield f"Take {self.math(equal(self.system.existence.constant, chain.constant))}."
        helpers, last = self.helpers(chain), chain.steps[-1]
        names = {lemma.statement: f"lemma {number}" for number, lemma in enumerate(helpers, 1)}
        for lemma in helpers:
            yield f"{names[lemma.statement].capitalize()} ({lemma.statement.name}): {self.ranged(lemma.statement)}"
            yield from self._cases(system, lemma, names)
        yield "The claim" + (", by induction:" if last.depth and system.varies(last.statement.symbols) else ":")
        yield from self._cases(system, last, names)

    def _cases(self, system: System, lemma: Lemma, names: dict[Ranged, str]) -> Iterator[str]:
        cases = list(zip(places(system, lemma.statement, lemma.depth), lemma.cases, strict=True))
        if lemma.depth > MAX_BASES:
            yield f"  the first {lemma.depth} indices: by unrolling the steps"
            cases = cases[lemma.depth :]
        for place, case in cases:
            lead = f"{self.prose(place.name)}: " if system.varies(lemma.statement.symbols) else ""
            yield f"  {lead}{self._grounds(system, place, case, names)}"

    def _grounds(self, system: System, place: Place, case: ProofCase, names: dict[Ranged, str]) -> str:
        weights = {one: weight for way in case.combinations[:1] if way for one, weight in way.weights}
        added = []
        is_added: dict[str, bool] = {}
        for fact, index in case.uses:
            if all(one.left == one.right for one in fact.conditions):
                continue
            name = names.get(fact, fact.name)
            cited = f"{name} at {self.math(system.short(index))}" if system.varies(fact.symbols) else name
            used = [weights[one] for one in system.at(fact.conditions, index) if one in weights]
            times = r" $\times$ " if self.as_latex else " × "
            added += [cited if weight == 1 else f"({self.math(system.short(weight))}){times}{cited}" for weight in used]
            is_added[name] = is_added.get(name, False) or bool(used)
        others = [name for name, is_in_sum in is_added.items() if not is_in_sum]
        if len(added) > MAX_HYPOTHESES:
            return "by unrolling the steps"
        parts = ["add " + "; ".join(added)] * bool(added) + ["with " + ", ".join(others)] * bool(others)
        return ", ".join(parts) or "from the assumptions"

    def witness(self, witness: Witness) -> Iterator[str]:
        trajectory = witness.solution.trajectory
        system, t = trajectory.system, trajectory.system.t
        values = self._all(equal(symbol(name), value) for name, value in witness.parameters.items())
        is_ranged = system.varies(witness.broken.symbols)
        if witness.growth:
            far = sp.Pow(10, len(str(witness.index)) - 1, evaluate=False)
            among = f", such as {self.math(far)}" if witness.index else ""
            yield f"It fails for all large {self.math(t)}{among}, with {values}."
            yield f"Proved by induction: {self.lower_bound(witness)}, which outgrows the claim."
        elif is_ranged:
            yield f"It first fails at {self.math(equal(t, witness.index))}, with {values}."
        else:
            left, right = (self.prose(show(side)) for side in witness.sides)
            yield f"It fails with {values}: its sides are {left} and {right}."
        yield from self._table(witness, with_claim=is_ranged and not witness.growth)
        yield self._continuation(witness)

    def lower_bound(self, witness: Witness) -> str:
        growth, trajectory = witness.growth or Ranged((), sp.S.Zero), witness.solution.trajectory
        return self.ranged(
            growth._replace(conditions=tuple(with_numbers(trajectory, one) for one in growth.conditions))
        )

    def _table(self, witness: Witness, *, with_claim: bool) -> Iterator[str]:
        system, broken = witness.solution.trajectory.system, witness.broken
        terms = [Term(name, system.t) for name in system.sequences]
        sides = [side for side in (broken.left, broken.right) if with_claim and side not in terms]
        titles = ["claimed bound"] if len(sides) == 1 else [self.math(system.short(side)) for side in sides]
        columns = [self.math(system.t), *map(self.math, terms), *titles, *[""] * with_claim]
        rows = [[self.prose(cell) for cell in row] for row in self._rows(witness, sides, with_claim)]
        yield from [as_latex(columns, rows)] if self.as_latex else as_text(columns, rows).splitlines()

    def _rows(self, witness: Witness, sides: Sequence[sp.Expr], with_claim: bool) -> Iterator[list[str]]:
        trajectory, sequences = witness.solution.trajectory, witness.sequences
        indices = range(witness.start, witness.start + max(map(len, sequences.values())))
        middle = (
            witness.index
            if with_claim and witness.index is not None
            else indices[:8][-1]
            if witness.growth
            else indices[-1]
        )
        shown = [k for k in (*indices[:3], *range(max(middle - 2, witness.start + 3), middle + 3)) if k in indices]
        claimed = trajectory.indices(trajectory.system.claim) if trajectory.system.claim else range(0)

        def value(side: sp.Expr, k: int) -> str:
            if k == witness.index:
                return show(witness.sides[side == witness.broken.right])
            try:
                return show(evaluate(side, trajectory.state(k))) if k in claimed else ""
            except Undefined:
                return ""

        for before, k in zip([witness.start - 1, *shown], shown, strict=False):
            if k > before + 1:
                yield ["...", *[""] * (len(sequences) + len(sides) + with_claim)]
            terms = ["".join(map(show, row[k - witness.start :][:1])) for row in sequences.values()]
            fails = (
                with_claim
                and k in claimed
                and (k == witness.index or witness.broken.negated().holds(trajectory.state(k)))
            )
            yield [str(k), *terms, *(value(side, k) for side in sides), *["fails" if fails else ""] * with_claim]

    def continuation(self, witness: Witness) -> list[Condition]:
        """Return the rules that give the later terms."""
        trajectory = witness.solution.trajectory
        rules = (with_numbers(trajectory, equal(term, formula)) for term, formula in trajectory.rules.items())
        return list(rules) if witness.solution.continuation else []

    def _continuation(self, witness: Witness) -> str:
        if not (rules := self.continuation(witness)):
            return "These terms were replayed, and meet the steps up to the horizon."
        since = self._at_least(self.system.t, witness.solution.trajectory.since)
        return f"The first terms were replayed. Then {self._all(rules)} for {since}, which is proved to meet the steps."
