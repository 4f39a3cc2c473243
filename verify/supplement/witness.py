"""Values that break a statement, and the walk through them."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sympy as sp

from triply.simulations import Draw

from ..algebra.exact import Number, show
from ..algebra.formulas import evaluate
from ..algebra.printing import text
from ..algebra.scope import Formula
from ..convergence import StepResult, TheoremResult, prove
from ..convergence.model import Paper
from ..convergence.wording import Wording
from .moments import Sides, all_sides
from .statements import File, Statement
from .wording import typeset
from .worlds.scenes import Move, Scene
from .worlds.vectors import Vector

MAX_LISTED = 16  # paths that a trace writes out
_BROKEN = {"<=": ">", "<": "≥", "=": "≠"}


class Part(NamedTuple):
    """A name or another part of a statement, and its value, as they are shown."""

    name: str
    value: str


@dataclass(frozen=True)
class Counterexample:
    """Values that were put into the statement. It says left `relation` right, and these break that."""

    where: str
    left: Number
    right: Number
    relation: str
    parts: Mapping[str, Part] = field(default_factory=dict)  # of the statement, under their text in its file
    steps: tuple[str, ...] = ()

    @property
    def failure(self) -> str:
        left, right = show(self.left), show(self.right)
        comparison = f"{left} {_BROKEN[self.relation]} {right}".replace("≈ ", "")
        return f"the left side is {left} and the right side is {right}, so it fails: {comparison}"

    def trace(self) -> list[str]:
        return [*self.steps, *(f"{name} = {value}" for name, value in self.parts.values())]

    def __str__(self) -> str:
        return f"{self.where}: {self.failure}"


def _shown(value: Number | Vector) -> str:
    """Return a number, or a function's values at the points, with like blocks together."""
    if not isinstance(value, Vector):
        return show(value)
    rows = [show(row[0]) if len(row) == 1 else f"({', '.join(map(show, row))})" for row in value.values]
    parts, first = [], 1
    for row, group in itertools.groupby(rows):
        last = first + len(list(group)) - 1
        parts.append(f"{row} in block {first}" if first == last else f"{row} in blocks {first} to {last}")
        first = last + 1
    return rows[0] if len(rows) == 1 else ", ".join(parts)


def _parts(file: File, formula: Formula) -> Iterator[Formula]:
    """Yield the names, means, norms and inner products in a formula, inner ones first."""
    is_name = not formula.operation and formula.expression.is_Symbol
    defined = file.paper.defined.get(formula.expression) if is_name else None
    for part in [defined] if defined else () if formula.operation == "E" else formula.parts:
        yield from _parts(file, part)
    if is_name or formula.operation in ("E", "dot", "norm"):
        yield formula


def _drawn(draw: Draw) -> str:
    return f"point {draw.point + 1}, kernel {draw.kernel + 1}, feature {draw.feature + 1}"


def _step(move: Move) -> str:
    i = move.draw.point
    values = {"γ": move.gamma, "d": move.d, "F(x)": move.history.F[i], "H(x)": move.state.H[i], "l′": move.slope}
    values |= {"c_t": move.c, "A_t": move.state.A, "A_{t+1}": move.after.A}
    return f"{_drawn(move.draw)}; " + ", ".join(f"{name} = {show(value)}" for name, value in values.items())


def _walk(scene: Scene) -> Iterator[str]:
    """Yield the way from H_1 = 0 to step t, a line at a time."""
    world = scene.world
    yield f"{world.n} point(s), {world.m} kernel(s), p = {world.p}; a function is shown by its values at the points"
    if scene.draws:
        yield from (f"t = {t}: {_step(move)}" for t, move in enumerate(scene.path, 1))
        return
    if world.is_linear:
        yield "e_{t+1} = e_t·(1 + ((1 − γ_t ν)² − 1)/m), since one block of m is drawn:"
    yield ", ".join(f"e_{t} = {show(scene.e(t))}" for t in range(1, scene.t + 2))
    for chance, state in scene.states(scene.t) if scene.paths <= MAX_LISTED or not world.is_linear else ():
        past = "".join(f"{_drawn(draw)}, then " for draw in state.past)
        yield from (f"probability {chance * move.probability}: {past}{_step(move)}" for move in state.moves.values())


def _in_world(statement: Statement, sides: Sides) -> Counterexample:
    condition, moment, left, right = sides
    scene, move = moment.reading.scene, moment.move
    if move is not None:
        scene = replace(scene, draws=(*move.state.past, move.draw))
    file, relation = statement.file, statement.relations[statement.conditions.index(condition)]
    parts = (part for side in (relation.left, relation.right) for part in _parts(file, side))
    values = {text(one.expression): Part(typeset(file, one), _shown(moment.value(one.expression))) for one in parts}
    return Counterexample(str(scene), left, right, condition.relation, values, tuple(_walk(scene)))


def violation(statement: Statement, scene: Scene) -> Counterexample | None:
    """Return both sides if it is certain that they break the statement in this scene."""
    return next((_in_world(statement, sides) for sides in all_sides(statement, scene) if sides.is_broken), None)


class _Breach(NamedTuple):
    place: int  # of the broken condition
    sides: tuple[Number, Number]
    numbers: dict[sp.Expr, Number]


def _of_step(result: StepResult, paper: Paper) -> _Breach | None:
    witness, words = result.witness, Wording(paper, as_latex=False)
    if witness is None or witness.broken is None:
        return None
    left, right = (evaluate(value, {}) for _, value in words.sides(witness, result.line))
    numbers = {name: evaluate(value, {}) for name, value in words.values(witness, are_random=False).items()}
    return _Breach(result.line.conditions.index(witness.broken), (left, right), numbers)


def _of_theorem(result: TheoremResult) -> _Breach | None:
    witness = result.recursion.witness if result.recursion else None
    if witness is None or witness.index is None:
        return None
    system, state = witness.solution.trajectory.system, witness.solution.trajectory.state(witness.index)
    numbers = {name: state[name] for name in (*system.parameters, *system.first_terms)}
    return _Breach(0, witness.sides, numbers | {system.t: witness.index})


def among_numbers(statement: Statement, values: str, without: frozenset[str]) -> Counterexample | None:
    """Have the proof checker refute a statement about numbers, at any `values` and `without` some conditions."""
    file, source, kind = statement.file, statement.file.source, f"{statement.role}s"
    (entry,) = (one for one in source[kind] if one["id"] == statement.id)
    assumed = {id: line for id, line in entry.get("assume", {}).items() if id not in without}
    alone = entry | {"assume": assumed | ({"values": values} if values else {})}
    checked = prove({**source, "steps": [{"id": "start", "claim": "0 <= 1"}], "theorems": [], kind: [alone]})
    result = checked[statement.id]
    breach = _of_step(result, checked.paper) if isinstance(result, StepResult) else _of_theorem(result)
    if breach is None:
        return None
    broken = statement.conditions[breach.place]
    used = broken.at(file.paper.setting.definitions).symbols
    numbers = {name: value for name, value in breach.numbers.items() if name in used}
    parts = {text(name): Part(typeset(file, Formula(name)), show(value)) for name, value in numbers.items()}
    where = ", ".join(f"{name} = {value}" for name, value in parts.values())
    return Counterexample(where, *breach.sides, broken.relation, parts)
