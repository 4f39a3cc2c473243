"""Proposing potentials: multiples of the steps that telescope.

Write step i as Σ A[i, y, j](t)·y[t + j] + c[i](t) ≥ 0, and add them up with weights λ[i](t). Each y[s] is then left
with a *residue*. The weights are chosen to make some residues exactly what the claim needs, and the others no more.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.floats import Floats, approximately
from ...algebra.formulas import at_most, linear_parts, substituted
from ...algebra.functions import Choice
from ...algebra.tidying import solve_linear, tidy
from ..system import accumulations
from ..terms import Accumulation, Ranged, Term, accumulated, lag, moved, own_terms, terms_in
from .cases import Cases
from .rules import places
from .sums import partial_sum, shape

MAX_VERTICES = 40  # choices of tight residues, for one profile
SECONDS_A_VERTEX = 0.02
ZERO, ONE = sp.S.Zero, sp.S.One

Linear = dict[tuple[str, int], sp.Expr]  # (sequence, lag) → coefficient
Weights = list[sp.Expr]


@dataclass
class Telescope:
    """The linear steps of a system, on a `phase` of its indices where the `choices` are settled."""

    cases: Cases
    phase: Ranged
    choices: Mapping[sp.Expr, int]  # a gap → the branch that is taken

    def __post_init__(self) -> None:
        self.t = self.cases.system.t
        self.forcing: set[str] = set()
        self.forcing = self._forcing()
        self.steps: list[Linear] = []
        self.noises: list[sp.Expr] = []
        self.is_equation: list[bool] = []
        conditions = [one for part in self.cases.system.constraints for one in part.conditions]
        for condition in conditions:
            linear, noise = self.split(self._settled(condition.gap))
            only_falls = noise == 0 and len({name for name, _ in linear}) == 1 and sum(linear.values()) == 0
            if linear and condition.relation != "!=" and not (only_falls and len(conditions) > 1):
                self.steps.append(linear)
                self.noises.append(noise)
                self.is_equation.append(condition.relation == "=")

    def _forcing(self) -> set[str]:
        """Return the sequences that only ever push the others up. They count as noise."""
        system = self.cases.system
        is_positive: dict[str, list[bool]] = {}
        for condition in (one for part in system.constraints for one in part.conditions):
            for (name, _), coefficient in self.split(self._settled(condition.gap))[0].items():
                values = (approximately(coefficient, point) for point in self._points())
                is_positive.setdefault(name, []).append(condition.relation != "=" and next(values, 0) > 0)
        return {name for name, signs in is_positive.items() if all(signs)}

    def _points(self) -> Iterator[Floats]:
        for place in places(self.cases.system, self.phase._replace(first=self.phase.first + 1), 0):
            yield from self.cases.points(place)

    def partial_sum(self, body: sp.Expr, first: sp.Expr) -> sp.Expr:
        return partial_sum(body, self.t, first, accumulations(self.cases.system.symbols), self.cases.is_nonzero)

    def _settled(self, expression: sp.Expr) -> sp.Expr:
        taken = {
            one: one.args[self.choices[one.args[0]]] for one in expression.atoms(Choice) if one.args[0] in self.choices
        }
        return self._settled(substituted(expression, taken)) if taken else expression

    def split(self, expression: sp.Expr) -> tuple[Linear, sp.Expr]:
        """Return the coefficients of the linear terms that move, and the rest."""
        moving = {
            term: offset
            for term in self.cases.linear_terms(expression.free_symbols)
            if (offset := lag(term, self.t)) is not None and term.sequence not in self.forcing
        }
        parts = linear_parts(expression, moving)
        if parts is None or len(own_terms(moving)) < len(moving):
            return {}, ZERO
        return {(str(term.sequence), offset): parts[term] for term, offset in moving.items()}, parts.get(ONE, ZERO)

    def shifted(self, expression: sp.Expr, by: int) -> sp.Expr:
        return moved(expression, {self.t: self.t + by}) if by else expression

    @cached_property
    def oldest(self) -> dict[str, int]:
        """Each sequence's least lag in a step. Its term there is complete once step t is added."""
        found: dict[str, int] = {}
        for name, offset in sorted((key for step in self.steps for key in step), key=lambda key: key[1]):
            found.setdefault(name, offset)
        return found

    def entries(self, name: str) -> Iterator[tuple[int, int, sp.Expr]]:
        """Yield (step, age, coefficient) for each earlier step that has a part in the sequence's complete term."""
        for number, step in enumerate(self.steps):
            for (other, offset), coefficient in step.items():
                if other == name:
                    age = offset - self.oldest[name]
                    yield number, age, self.shifted(coefficient, -age)

    def residue(self, name: str, weights: Weights) -> sp.Expr:
        return sp.Add(*(self.shifted(weights[number], -age) * entry for number, age, entry in self.entries(name)))

    def potential(self, weights: Weights) -> sp.Expr:
        """Return what the steps before t leave of the terms that are not yet complete."""
        coefficients: dict[Term, sp.Expr] = {}
        for weight, step in zip(weights, self.steps, strict=True):
            for (name, offset), coefficient in step.items():
                for age in range(1, offset - self.oldest[name] + 1):
                    term = Term(name, self.t - age + offset)
                    coefficients[term] = coefficients.get(term, ZERO) - self.shifted(weight * coefficient, -age)
        return sp.Add(*(tidy(coefficient) * term for term, coefficient in coefficients.items()))

    def _solved(
        self, tight: Sequence[str], known: dict[int, sp.Expr], needs: Mapping[str, sp.Expr], profile: sp.Expr
    ) -> Weights | None:
        """Solve for the weights not `known`. Where one appears at two indices, it is taken to vary like the profile."""
        known, tight = dict(known), list(tight)
        while tight:
            unknown = {
                name: {(number, age) for number, age, _ in self.entries(name) if number not in known} for name in tight
            }
            rows = next(([name] for name in tight if len(unknown[name]) == 1), tight)
            columns = sorted({number for name in rows for number, _ in unknown[name]})
            if len(columns) != len(rows):
                return None
            base = min(age for name in rows for _, age in unknown[name]) if len(rows) == 1 else 0
            matrix = [[ZERO] * len(columns) for _ in rows]
            targets = [-needs.get(name, ZERO) for name in rows]
            for row, name in enumerate(rows):
                for number, age, entry in self.entries(name):
                    if number in known:
                        targets[row] -= self.shifted(known[number], -age) * entry
                    else:
                        matrix[row][columns.index(number)] += (
                            entry * self.shifted(profile, -age) / self.shifted(profile, -base)
                        )
            if (solution := solve_linear(matrix, targets)) is None:
                return None
            known |= {number: self.shifted(weight, base) for number, weight in zip(columns, solution, strict=True)}
            tight = [name for name in tight if name not in rows]
        return [known.get(number, ZERO) for number in range(len(self.steps))]

    def _seems_valid(self, weights: Weights, needs: Mapping[str, sp.Expr]) -> bool:
        signed = [weight for weight, is_equation in zip(weights, self.is_equation, strict=True) if not is_equation]
        slacks = [-self.residue(name, weights) - needs.get(name, ZERO) for name in self.oldest]
        for point in self._points():
            size = sum(abs(approximately(weight, point)) for weight in weights)
            if any(approximately(one, point) < -1e-9 * size for one in (*signed, *slacks)):
                return False
        return any(weight != 0 for weight in weights)

    def vertices(self, given: dict[int, sp.Expr], needs: Mapping[str, sp.Expr], profile: sp.Expr) -> Iterator[Weights]:
        """Yield weights that seem to work. Each has some steps left out, and as many tight residues as others."""
        free = [number for number in range(len(self.steps)) if number not in given]
        names = sorted(self.oldest, key=lambda name: name not in needs)
        choices = (
            (used, tight)
            for count in range(len(free) + 1)
            for used in itertools.combinations(free, count)
            for tight in itertools.combinations(names, count)
            if given or not needs.keys().isdisjoint(tight)
            if self._can_balance({*given, *used}, needs)
        )
        budget = self.cases.kernel.budget
        for used, tight in itertools.islice(choices, MAX_VERTICES):
            budget.spend(SECONDS_A_VERTEX)
            try:
                weights = self._solved(tight, dict.fromkeys(set(free) - set(used), ZERO) | given, needs, profile)
                doubled = [weight * (1 + (number not in given)) for number, weight in enumerate(weights or ())]
                valid = (one for one in (weights, doubled) if one and budget.left > 0 and self._seems_valid(one, needs))
                yield from itertools.islice(valid, 1)
            except Undefined:
                continue

    def _can_balance(self, used: set[int], needs: Mapping[str, sp.Expr]) -> bool:
        return all(any(number in used for number, _, _ in self.entries(name)) for name in needs)

    def contractions(self) -> Iterator[sp.Expr]:
        """Yield each weight under which one step's own sequence telescopes exactly."""
        for step in self.steps:
            for (name, offset), newer in step.items():
                if (name, offset - 1) in step and (
                    weight := self._undoing(tidy(-step[name, offset - 1] / newer))
                ) is not None:
                    yield tidy(weight / shape(tidy(newer), self.t))

    def _undoing(self, factor: sp.Expr) -> sp.Expr | None:
        """Return w with w(t − 1) = factor(t)·w(t)."""
        t = self.t
        if not self.cases.system.varies(factor.free_symbols):
            return factor ** (-t - 1) if factor != 0 else None
        for length in range(1, 5):
            for part in sp.Mul.make_args(1 / factor):
                base = part.as_base_exp()[0]
                for weight in (base**length, sp.Mul(*(self.shifted(base, -k) for k in range(length)))):
                    if tidy(self.shifted(weight, -1) - factor * weight) == 0:
                        return weight
        return None

    def falling(self, weights: Weights, spent: sp.Expr) -> Iterator[Ranged]:
        """Yield that the potential, plus what is `spent` and less the noise, never exceeds its first value."""
        t = self.t
        noise = sp.Add(
            *(
                weight * part
                for weight, whole in zip(weights, self.noises, strict=True)
                for part in sp.Add.make_args(whole)
            )
        )
        held = self.potential(weights) + spent
        for first in (self.phase.first, self.phase.first + 1):
            added = self.partial_sum(noise, first)
            try:
                bound = moved(held - added, {t: first}) + added
            except Undefined:
                continue
            if not bound.has(sp.zoo, sp.nan):
                yield Ranged((at_most(*self._as_rate(held, bound)),), first, self.phase.last + 1, "a potential")

    def _as_rate(self, held: sp.Expr, bound: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """Write q^(−t)·V[t] ≤ V[0] as V[t] ≤ q^t·V[0], which is defined at q = 0 too."""
        first = sp.Add.make_args(held)[0]
        powers = [one for one in sp.Mul.make_args(first) if one.as_base_exp()[1].has(self.t)]
        if not powers or any(accumulated((held + bound).free_symbols)):
            return held, bound

        def divided(side: sp.Expr) -> sp.Expr:
            parts = linear_parts(side, own_terms(side.free_symbols)) or {ONE: side}
            return sp.Add(*(tidy(coefficient / sp.Mul(*powers)) * term for term, coefficient in parts.items()))

        return divided(held), divided(bound)

    def needs(self, body: sp.Expr) -> tuple[dict[str, sp.Expr], int] | None:
        """Return the residues that a sum's body asks for, and the lag at which step t completes that sum."""
        linear, _ = self.split(body)
        delays = {self.oldest[name] - offset for name, offset in linear if name in self.oldest}
        if len(delays) != 1 or any(name not in self.oldest for name, _ in linear):
            return None
        (delay,) = delays
        return {name: self.shifted(coefficient, delay) for (name, _), coefficient in linear.items()}, delay

    def profiles(self, more: Sequence[sp.Expr]) -> list[sp.Expr]:
        return list(dict.fromkeys([*self.contractions(), *more, ONE]))

    def for_sum(self, sequence: Accumulation) -> Iterator[list[Ranged]]:
        """Yield lemmas that bound a sum of the claim."""
        if (asked := self.needs(sequence.body)) is None:
            return
        needs, delay = asked
        spent = Term(sequence, self.t + delay - 1)
        noise_free = self.partial_sum(self.shifted(self.split(sequence.body)[1], delay), self.phase.first)
        seen = []
        for profile in self.profiles([shape(tidy(need), self.t) for need in needs.values()]):
            for weights in self.vertices({}, needs, profile):
                if weights not in seen:
                    seen.append(weights)
                    yield from ([lemma] for lemma in self.falling(weights, spent - noise_free))

    def _homogeneous(self, profiles: Sequence[sp.Expr]) -> Iterator[Weights]:
        seen = []
        for profile, number in itertools.product(self.profiles(profiles), range(min(3, len(self.steps)))):
            for weights in self.vertices({number: profile}, {}, profile):
                ratios = [tidy(weight / next(filter(None, weights))) for weight in weights]
                if (profile, ratios) not in seen:
                    seen.append((profile, ratios))
                    yield weights

    def for_terms(self, profiles: Sequence[sp.Expr]) -> Iterator[list[Ranged]]:
        """Yield lemmas that bound the latest terms."""
        for weights in self._homogeneous(profiles):
            yield from ([lemma] for lemma in self.falling(weights, ZERO))

    def for_least(self, least: Term, body: sp.Expr, first: sp.Expr) -> Iterator[list[Ranged]]:
        """Yield lemmas that bound `least` by a weighted mean. It is at most each `body` from `first` to t."""
        if (asked := self.needs(body)) is None:
            return
        needs, delay = asked
        name, t = next(iter(needs)), self.t
        for weights in itertools.chain(self.vertices({}, needs, ONE), self._homogeneous([])):
            share = self.shifted(tidy(-self.residue(name, weights) / needs[name]), -delay)
            if share == 0:
                continue
            is_negative = any(approximately(shape(share, t), point) < 0 for point in self._points())
            weight = -shape(share, t) if is_negative else shape(share, t)
            constant = tidy(share / weight)
            weighted = Accumulation("sum", t, weight * body, first)
            total = self.shifted(self.partial_sum(weight, first), 1)
            total -= moved(total, {t: first - 1})
            mean = at_most(total * least, Term(weighted, t))
            below = Ranged((mean,), first, self.phase.last + max(0, delay), "a weighted mean")
            yield from ([lemma, below] for lemma in self.falling(weights, constant * Term(weighted, t + delay - 1)))


def rates(claim: Ranged, t: sp.Symbol) -> list[sp.Expr]:
    """Return weights that would turn a part of the claim's bound into a constant."""
    found = []
    for condition in claim.conditions:
        for part in sp.Add.make_args(sp.expand_mul(condition.right, deep=False)):
            falls = shape(part, t)
            if falls != 1 and not terms_in(falls.free_symbols):
                found.append(moved(1 / falls, {t: t + 1}))
        for part in sp.Add.make_args(condition.left):
            grows = sp.Mul(*(one for one in sp.Mul.make_args(shape(part, t)) if not terms_in(one.free_symbols)))
            found += [moved(grows, {t: t + 1})] * (grows != 1)
    return found
