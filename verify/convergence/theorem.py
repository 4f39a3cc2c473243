"""From the steps to a theorem: their total expectations are recursions, and the recursion checker ends it.

A relation among the sequences is only proposed. It is proved as a line like any other, with each term replaced by the
mean given the past. Its gap is concave in those and its coefficients are constants, so by Jensen's inequality it
holds for the means over the whole past too.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from ..algebra.formulas import Condition, at_most
from ..algebra.kernel import Equation, Inapplicable, Obligation
from ..algebra.printing import text
from ..algebra.tidying import Rationalised
from ..algebra.vectors import Dot, Mean, Norm, Value
from ..recursion.system import System
from ..recursion.terms import Ranged, Term
from .certificate import Checker
from .lowering import monomials
from .model import Line, Paper, Theorem
from .reading import T

ZERO, ONE = sp.S.Zero, sp.S.One
_QUANTITIES = (Norm, Dot, Value, Mean)


@dataclass
class Bridge:
    """Between one step's quantities and the sequences' terms."""

    paper: Paper
    theorem: Theorem

    @cached_property
    def meanings(self) -> dict[Term, sp.Expr]:
        """Each term's quantity, or its mean given the past where that is random. The later terms come first."""
        sequences = self.theorem.sequences.items()
        pairs = [(Term(name, T + shift), sequence[shift]) for shift in (1, 0) for name, sequence in sequences]
        return {
            term: Mean(value) if self.paper.setting.is_random(value) else value
            for term, value in pairs
            if value is not None
        }

    def _factors(self, quantity: sp.Expr, shift: int = 0) -> set[sp.Expr]:
        """Return the numbers by which a sequence multiplies its norms, values and the like."""
        parts = monomials(quantity, lambda part: part.has(*_QUANTITIES))
        return {sp.factor(factor.subs(T, T + shift)) for factor in parts.values()}

    def unshifted(self) -> str | None:
        """Return a sequence whose `next` has its factors at t, where it should have them at t + 1."""
        for name, (now, following) in self.paper.sequences.items():
            if following is not None and self._factors(now, 1) != self._factors(now) == self._factors(following):
                return name
        return None

    @cached_property
    def varying(self) -> set[sp.Symbol]:
        """The names that may depend on the past. Each other one is a constant, the same at every step."""
        setting = self.paper.setting
        found = {*setting.vectors, *setting.random, *setting.functions}
        for now, following in self.paper.sequences.values():
            found |= {now} if now.is_Symbol else set()
            changed = set() if following is None else self._factors(now, 1) ^ self._factors(following)
            found.update(*(factor.free_symbols for factor in changed))
        found -= set(setting.wholes)
        equations = [one for line in self.paper.assumptions for one in line.conditions if one.relation == "="]
        for one in equations * len(equations):  # a number that equals something that varies does so too
            if one.symbols & found and not setting.is_between_vectors(one):
                named = [side for side in (one.left, one.right) if side.is_Symbol]
                tied = named if named or one.gap.has(Mean) else self._factors(one.gap)
                found |= sp.Tuple(*tied).free_symbols - set(setting.wholes)
        return found

    def is_constant(self, symbols: Iterable[sp.Symbol]) -> bool:
        return self.varying.isdisjoint(symbols)

    def in_quantities(self, relation: Condition) -> Condition:
        return relation.at(self.meanings)

    def _linear(self, checker: Checker, parts: Sequence[sp.Expr], *, may_drop: bool) -> sp.Expr | None:
        """Write a sum as a combination of the terms. If it `may_drop`, what they do not account for is left out."""
        lowering = checker.lowering
        spare = [part for part in parts if may_drop and not self.is_constant(part.free_symbols)]
        lowered = list(map(lowering.scalar, [*self.meanings.values(), *spare, sp.Add(*parts)]))
        varying = self.varying | lowering.sources.keys()
        columns = [monomials(one, lambda part: not varying.isdisjoint(part.free_symbols)) for one in lowered]
        rows = [row for row in dict.fromkeys(row for column in columns for row in column) if row != ONE]
        rational = Rationalised()
        entries = [[rational(column.get(row, ZERO)) for column in columns] for row in rows]
        reduced, pivots = (
            DomainMatrix.from_list_sympy(len(rows), len(columns), entries).to_field().rref() if rows else (None, ())
        )
        if len(columns) - 1 in pivots:
            return None
        total = columns[-1].get(ONE, ZERO)
        for row, pivot in enumerate(pivots):
            share = rational.restored(sp.factor(reduced.to_Matrix()[row, -1])) if reduced else ZERO
            term = list(self.meanings)[pivot] if pivot < len(self.meanings) else ZERO
            total += share * (term - columns[pivot].get(ONE, ZERO))
        return total

    def _power(self, checker: Checker, factor: sp.Expr) -> sp.Expr | None:
        base, exponent = factor.as_base_exp()
        if isinstance(base, Norm):
            base, exponent = base**2, exponent / 2
        inner = self._linear(checker, [base], may_drop=False)
        return None if inner is None else inner**exponent

    def proposals(self, checker: Checker, step: Condition) -> Iterator[Condition]:
        """Yield relations among the terms that a step may imply."""
        gap = Mean(step.gap) if self.paper.setting.is_random(step.gap) else step.gap
        linear, curved = [], ZERO
        for product, scale in monomials(gap, lambda part: not self.is_constant(part.free_symbols)).items():
            powers = [self._power(checker, factor) for factor in sp.Mul.make_args(product)]
            if None not in powers and self._linear(checker, [product], may_drop=False) is None:
                curved += scale * sp.Mul(*powers)
            else:
                linear.append(scale * product)
        for may_drop in (False, True):
            if (total := self._linear(checker, linear, may_drop=may_drop)) is not None and (total + curved).has(
                *self.meanings
            ):
                parts = monomials(total + curved, lambda part: part.has(*self.meanings))
                latest = next(term for term in self.meanings if term in (total + curved).free_symbols)
                left = sp.factor(-parts.pop(latest, ZERO)) * latest
                is_equation = step.relation == "=" and not may_drop and curved == 0
                yield Condition(
                    left, "=" if is_equation else "<=", sp.Add(*(scale * part for part, scale in parts.items()))
                )
        literal = step.at({quantity: term for term, quantity in self.meanings.items()})
        if literal != step and self.is_constant(literal.symbols):  # such as one with a maximum in it
            yield literal

    def concavity(self, relation: Condition, known: tuple[Condition, ...]) -> Iterator[Obligation]:
        """Yield what lets a relation pass to the means over the whole past. With nothing random, any relation does."""
        if not self.is_constant(relation.symbols):
            raise Inapplicable("a coefficient depends on the past")
        terms = self.meanings.keys()
        for product, scale in monomials(relation.gap, lambda part: part.has(*terms)).items():
            if product == 1 or product in terms or not self.paper.setting.random:
                continue
            powers = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
            exponents = [exponent for _, exponent in powers]
            is_plain = relation.relation != "=" and all(
                base in terms and exponent.is_Rational for base, exponent in powers
            )
            if is_plain and min(exponents) > 0 and sum(exponents) <= 1:
                yield Obligation(
                    f"it is concave in {text(product)}", known, at_most(0, scale), self.paper.setting.wholes
                )
            elif is_plain and len(powers) == 1 and exponents[0] > 1:
                yield Obligation(
                    f"it is concave in {text(product)}", known, at_most(scale, 0), self.paper.setting.wholes
                )
            else:
                raise Inapplicable(f"it is not concave in {text(product)}")

    def constants(self, lines: Iterable[Line]) -> list[Condition]:
        """Return what these lines, and the functions' classes, say of the constants."""
        conditions = (*self.paper.setting.background, *(one for line in lines for one in line.conditions))
        return [
            one
            for one in dict.fromkeys(conditions)
            if one.symbols and self.is_constant(one.symbols) and not one.gap.has(*_QUANTITIES)
        ]

    def file(self, steps: Sequence[Ranged], constants: Iterable[Condition]) -> Mapping[str, object]:
        """Return the recursion file."""
        entry, setting = self.theorem.entry, self.paper.setting
        defined = {
            name.name: text(value)
            for name, value in setting.definitions.items()
            if self.is_constant(value.free_symbols)
        }
        start = setting.wholes[T]
        stated = [one for one in constants if one != at_most(start, T)]
        given = {"horizon": entry.horizon, "claim_from": entry.claim_from, "claim": entry.claim}
        return {
            "sequences": list(self.theorem.sequences),
            "index": T.name,
            "start": start,
            "assume": [*map(str, stated), *self.theorem.assumed.values()],
            "step": [f"{one} for {T} >= {text(step.first)}" for step in steps for one in step.conditions],
            "define": defined,
        } | {key: value for key, value in given.items() if value}

    def is_faithful(self, system: System, steps: Sequence[Ranged]) -> bool:
        """Return whether the recursion file was read as these steps, and has no name that depends on the past."""
        read = [one for step in system.steps for one in step.conditions]
        relations = [one for step in steps for one in step.conditions]
        return (
            len(read) == len(relations) and all(map(_are_same, read, relations)) and self.is_constant(system.parameters)
        )


def _are_same(one: Condition, other: Condition) -> bool:
    gaps = [other.gap, -other.gap] if other.relation == "=" else [other.gap]
    return one.relation == other.relation and any(Equation("", one.gap, gap).is_identity() for gap in gaps)
