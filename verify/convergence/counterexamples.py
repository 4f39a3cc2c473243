"""Searching for the smallest world that breaks a claim. Whatever is found is replayed."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from ..algebra.exact import Undefined
from ..algebra.formulas import Condition, less, symbol, symbols_of
from ..algebra.kernel import Kernel
from ..algebra.sampling import Sampler
from ..algebra.solver import simplest_model
from .model import Setting
from .worlds import Counterexample, World, replay

SIZES = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1), (3, 2), (4, 1), (5, 1), (6, 1))  # dimension and outcomes
PARAMETER_VALUES = 4  # that are tried where the solver cannot choose them
SECONDS_A_CONDITION = 0.002


class Shape(NamedTuple):
    """A kind of world. One that is not `plain` has chances and axes' lengths of the solver's choosing."""

    dimension: int
    outcomes: int
    is_quadratic: bool
    is_plain: bool


@dataclass
class Search:
    setting: Setting
    hypotheses: Sequence[Condition]
    kernel: Kernel
    leads: Sequence[Mapping[sp.Symbol, float]] = ()  # parameters at which no proof exists

    def _shapes(self, goal: Condition | None) -> Iterator[Shape]:
        used = set().union(*(one.symbols for one in (*self.hypotheses, *filter(None, [goal]))))
        has_functions = bool(used & self.setting.functions.keys())
        most = len(used & self.setting.vectors) + 2 * has_functions
        for dimension, outcomes in SIZES:
            if dimension <= max(1, most) and (outcomes == 1 or used & self.setting.random):
                for is_quadratic, is_plain in itertools.product((True, False)[not has_functions :], (True, False)):
                    if is_plain or outcomes > 1 or not is_quadratic:
                        yield Shape(dimension, outcomes, is_quadratic, is_plain)

    def _world(self, shape: Shape) -> World:
        axes = [sp.S.One if shape.is_plain else symbol(f"axis!{k}") for k in range(shape.dimension)]
        chances = [
            sp.Rational(1, shape.outcomes) if shape.is_plain else symbol(f"chance!{k}")
            for k in range(1, shape.outcomes)
        ]
        quadratics = frozenset(self.setting.functions if shape.is_quadratic else ())
        return World(self.setting, tuple(axes), (1 - sum(chances, sp.S.Zero), *chances), None, quadratics)

    def _parameter_values(self, goal: Condition | None) -> list[dict[sp.Symbol, Fraction]]:
        """Return round values of the constants, those near the leads first."""
        setting = self.setting
        known = [*setting.background, *(one for one in self.hypotheses if setting.is_about_constants([one]))]
        known += [need for need in (goal.domain if goal else ()) if setting.is_about_constants([need])]
        names = sorted(symbols_of(known), key=str)
        sampler = Sampler(names, known, [name for name in names if name in setting.wholes])
        leads = [
            {name: Fraction(lead.get(name, 1)).limit_denominator(limit) for name in names}
            for lead in self.leads
            for limit in (4, 1000)
        ]
        others = sampler.walk([self.kernel.ask(tuple(known), setting.wholes).model], 12, is_round=True)
        return [*list(filter(sampler.meets, leads))[:3], *others[::3]][:PARAMETER_VALUES] if names else []

    def _query(self, world: World, goal: Condition | None) -> list[Condition]:
        failure = []
        if goal is not None:
            parts = world.at(goal, 0)
            apart = sp.Add(*(part.gap**2 for part in parts))
            failure = [replace(less(0, apart), domain=parts[0].domain) if len(parts) > 1 else parts[0].negated()]
        query = [
            *failure,
            *(one for hypothesis in self.hypotheses for one in world.everywhere(hypothesis)),
            *world.validity(),
        ]
        if len(world.axes) > 1:  # turn the axes so that the first vectors lie along the first ones
            firsts = [thing for thing, outcome in world.used if thing in self.setting.vectors and not outcome]
            zeros = {
                coordinate: 0 for row, name in enumerate(firsts) for coordinate in world.vector(name, 0)[row + 1 :]
            }
            query = [one.at(zeros) for one in query]
        return [one for one in query if one.symbols or not one.holds({})]

    def _replayed(
        self, world: World, goal: Condition | None, model: Mapping[sp.Symbol, Fraction]
    ) -> Counterexample | None:
        numbers = {name: sp.Rational(value) for name, value in model.items()}
        axes, chances = (tuple(one.xreplace(numbers) for one in group) for group in (world.axes, world.chances))
        return replay(
            World(self.setting, axes, chances, numbers, world.quadratics), self.hypotheses, goal, 0, self.kernel
        )

    def _in_shape(
        self, shape: Shape, goal: Condition | None, values: Sequence[dict[sp.Symbol, Fraction]], patience: float
    ) -> Counterexample | None:
        world = self._world(shape)
        query = self._query(world, goal)
        kernel, wholes = replace(self.kernel, patience=patience), self.setting.wholes
        for fixed in ({}, *values):
            self.kernel.budget.spend(SECONDS_A_CONDITION * len(query))
            asked = tuple(one.at(fixed) for one in query)
            answer = kernel.ask(asked, wholes)
            if answer.status == "unsat" and not fixed:
                break
            if answer.status == "sat":
                if goal is None and (found := self._replayed(world, goal, answer.model | fixed)):
                    return found
                order = sorted(answer.model, key=lambda name: "!" in name.name)  # the parameters first
                for model in (simplest_model(asked, answer.model, order, wholes), answer.model):
                    if found := self._replayed(world, goal, model | fixed):
                        return found
        return None

    def breaking(self, goal: Condition | None, patience: float, sizes: slice = slice(None)) -> Counterexample | None:
        """Return a world that breaks a goal, or with no goal, any that meets the hypotheses."""
        values = self._parameter_values(goal)
        for shape in self._shapes(goal):
            if self.kernel.budget.left <= 0:
                break
            try:
                if (shape.dimension, shape.outcomes) in SIZES[sizes] and (
                    found := self._in_shape(shape, goal, values, patience)
                ):
                    return found
            except Undefined:
                continue
        return None
