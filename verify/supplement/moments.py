"""The value of a statement's sides in a scene, computed from the very expressions that are shown."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from ..algebra import exact
from ..algebra.exact import Number, Undefined
from ..algebra.formulas import OPERATIONS, Condition, evaluate
from ..algebra.vectors import Dot, Mean, Norm
from ..convergence.reading import T
from ..recursion.terms import Term, terms_in
from .notation import NAMES
from .statements import File, Statement
from .worlds.scenes import Move, Scene, State
from .worlds.vectors import Vector


@dataclass(eq=False)
class Reading:
    """A scene under one file's definitions, and its meaning of E."""

    file: File
    scene: Scene
    _moments: dict[Move | None, "Moment"] = field(default_factory=dict)

    def at(self, move: Move | None) -> "Moment":
        if move not in self._moments:
            self._moments[move] = Moment(self, move)
        return self._moments[move]

    def before(self, state: State) -> "Moment":
        """Return a moment for what is known before the step, to which the draw makes no difference."""
        return self.at(next(iter(state.moves.values())))

    @cached_property
    def all_moves(self) -> list[tuple[Fraction, Move]]:
        states = self.scene.states(self.scene.t)
        return [(p * move.probability, move) for p, state in states for move in state.moves.values()]

    def outcomes(self, move: Move | None) -> list[tuple[Fraction, Move]]:
        """Return what E averages over."""
        if move is None or self.file.entry.given == "nothing":
            return self.all_moves
        others = list(move.state.moves.values())
        if self.file.entry.given == "past and kernel":
            others = [other for other in others if other.draw.kernel == move.draw.kernel]
        total = sum(other.probability for other in others)
        return [(other.probability / total, other) for other in others]

    def term(self, term: Term, move: Move | None) -> Number:
        """Return a sequence's mean over the whole past, or in a file with nothing random, its value on the path."""
        now, following = self.file.sequence_of(term)
        if term.index == 1:
            return self.before(self.scene.start).value(now)
        quantity = {T: now, T + 1: following}[term.index]
        return self.at(None).value(Mean(quantity)) if self.file.paper.setting.random else self.at(move).value(quantity)

    def is_whole(self, condition: Condition) -> bool:
        """Return whether it is about whole runs, or constants, so that no one path bears on it."""
        setting = self.file.paper.setting
        if terms_in(condition.symbols):
            return bool(setting.random)
        condition_sides = sp.Tuple(condition.left, condition.right).xreplace(setting.definitions)
        if self.file.entry.given == "nothing":
            return not setting.is_random(*condition_sides)
        return not any(NAMES[name.name].in_move for name in condition_sides.free_symbols)

    def moments(self, condition: Condition) -> list["Moment"]:
        """Return where a condition is to hold: the marked path first, and then its step's other draws."""
        if self.is_whole(condition):
            return [self.at(None)]
        if not self.scene.draws:
            return [self.at(move) for _, move in self.all_moves]
        now = self.scene.path[-1]
        return [self.at(move) for move in dict.fromkeys([now, *now.state.moves.values()])]


@dataclass(eq=False)
class Moment:
    """One draw at one state, or with no `move`, the scene as a whole."""

    reading: Reading
    move: Move | None
    _values: dict[sp.Expr, Any] = field(default_factory=dict)

    def _named(self, name: sp.Symbol) -> Any:
        file = self.reading.file
        if isinstance(name, Term):
            return self.reading.term(name, self.move)
        if name in file.paper.defined:
            return self.value(file.paper.defined[name].expression)
        _, _, in_scene, in_move = NAMES[name.name]
        if in_scene:
            return in_scene(self.reading.scene)
        return in_move(self.move) if in_move and self.move else self.value(file.constants[name])

    def _mean(self, mean: Mean) -> Any:
        outcomes = self.reading.outcomes(self.move)
        first = self.reading.at(outcomes[0][1])
        if self.move is not None and self is not first:  # it is the same at each of them
            return first.value(mean)
        parts = (self.reading.at(move).value(mean.args[0]) * chance for chance, move in outcomes)
        return functools.reduce(operator.add, parts)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Number:
        if isinstance(base, Norm) and exponent.is_even:
            return self.value(Dot(*base.args, *base.args) ** (exponent / 2))
        value = self.value(base)
        if exponent == sp.S.Half and exact.sign(value) != -1:
            return exact.sqrt(value)
        return exact.power(value, self.value(exponent))

    def _computed(self, expression: sp.Expr) -> Any:
        if expression.is_Symbol:
            value = self._named(expression)
            return Fraction(value) if isinstance(value, int) else value
        if expression.is_Atom:
            return evaluate(expression, {})
        if isinstance(expression, Mean):
            return self._mean(expression)
        if isinstance(expression, Norm):
            return exact.sqrt(self.value(expression**2))
        if expression.is_Pow:
            return self._power(*expression.args)
        parts = map(self.value, expression.args)
        return Vector.dot(*parts) if isinstance(expression, Dot) else OPERATIONS[expression.func](*parts)

    def value(self, expression: sp.Expr) -> Any:
        """Return a number or a `Vector`."""
        if expression not in self._values:
            self._values[expression] = self._computed(expression)
        return self._values[expression]


class Sides(NamedTuple):
    """A condition's two sides at a moment. An equation between vectors has the squared distance and 0."""

    condition: Condition
    moment: Moment
    left: Number
    right: Number

    @property
    def is_broken(self) -> bool:
        """Whether it is certain that they break it."""
        return self.condition.negated().allows(exact.sign(self.right - self.left))


def _sides(condition: Condition, moment: Moment) -> Sides:
    left, right = moment.value(condition.left), moment.value(condition.right)
    if isinstance(left, Vector) or isinstance(right, Vector):
        left, right = moment.value(Norm(condition.gap) ** 2), Fraction(0)
    return Sides(condition, moment, left, right)


@functools.lru_cache(maxsize=256)
def reading(file: File, scene: Scene) -> Reading:
    return Reading(file, scene)


def needs_all_paths(statement: Statement) -> bool:
    """Return whether its value takes a mean over whole runs."""
    file = statement.file
    has_means = any(term.index != 1 for term in terms_in(statement.symbols)) and bool(file.paper.setting.random)
    return has_means or file.entry.given == "nothing"


def all_sides(statement: Statement, scene: Scene) -> Iterator[Sides]:
    """Yield both sides of each of its conditions, wherever in a scene they are defined."""
    read = reading(statement.file, scene)
    for condition in statement.conditions:
        for moment in read.moments(condition):
            try:
                yield _sides(condition, moment)
            except (Undefined, ZeroDivisionError):
                continue
