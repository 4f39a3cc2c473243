"""Certificates and counterexamples in words, as plain text or as LaTeX."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import sympy as sp

from ..algebra.formulas import Condition
from ..algebra.printing import latex_prose, natural_latex, natural_text, text
from ..algebra.vectors import Gradient, Norm, Value
from .certificate import Certificate, Leaf, leaves
from .facts import (
    Averaged,
    CauchySchwarz,
    Cited,
    Correlation,
    Curvature,
    Fact,
    NormOfMean,
    NormSquared,
    PairKind,
    Product,
    Sign,
    Square,
    Squared,
    Triangle,
)
from .model import Line, Paper
from .worlds import Counterexample, World

_BROKEN = {"<=": ">", "<": ">=", "=": "!="}
_METHODS = {"moments": "by the solver", "coordinates": "by the solver, in coordinates"}


@dataclass(frozen=True)
class Wording:
    paper: Paper
    as_latex: bool

    @cached_property
    def _names(self) -> dict[sp.Expr, sp.Expr]:
        """The points, as the file writes them."""
        setting = self.paper.setting
        shown = sp.Tuple(*(one.gap for line in (*self.paper.assumptions, *self.paper.steps) for one in line.shown))
        written = sorted({use.args[1] for use in shown.atoms(Value, Gradient)}, key=sp.default_sort_key)
        defined = [name for name, value in setting.definitions.items() if setting.is_vector(value)]
        return {setting.canonical(one.xreplace(setting.definitions)): one for one in (*written, *defined)}

    def short(self, expression: sp.Expr) -> sp.Expr:
        """Put the names of points back."""
        if isinstance(expression, Value | Gradient):
            function, point = expression.args
            return expression.func(function, self._names.get(point) or self.short(point))
        uses = {use: self.short(use) for use in expression.atoms(Value, Gradient)}
        return expression.xreplace(uses)

    def prose(self, words: str) -> str:
        return latex_prose(words) if self.as_latex else words

    def math(self, item: Condition | sp.Expr) -> str:
        def printed(expression: sp.Expr) -> str:
            return (natural_latex if self.as_latex else natural_text)(self.short(expression))

        written = item.written(printed, as_latex=self.as_latex) if isinstance(item, Condition) else printed(item)
        return f"${written}$" if self.as_latex else written

    def all(self, items: Iterable[Condition | sp.Expr], joint: str = " and ") -> str:
        return joint.join(map(self.math, items))

    def setting(self) -> Iterator[str]:
        """Say how the names were read."""
        setting = self.paper.setting
        for label, names in (("Vectors", setting.vectors), ("Random", setting.random)):
            yield from [f"{label}: {self.all(sorted(names, key=str), ', ')}"] if names else []
        for name, (convex, smooth) in setting.functions.items():
            kinds = [] if convex is None else ["convex" if convex == 0 else f"{self._factor(convex)}-strongly convex"]
            kinds += [] if smooth is None else [f"{self._factor(smooth)}-smooth"]
            yield f"Function {self.math(name)}: {' and '.join(kinds) or 'any'}"
        for name, value in setting.definitions.items():
            yield f"Define: {self.math(name)} = {self.math(value)}"
        yield from (f"Assume {self.prose(line.id)}: {self.all(line.shown)}" for line in self.paper.assumptions)

    def _factor(self, weight: sp.Expr) -> str:
        return f"({self.math(weight)})" if weight.is_Add else self.math(weight)

    def fact(self, fact: Fact) -> str:
        match fact:
            case Cited(id, condition):
                line = next((line for line in (*self.paper.assumptions, *self.paper.steps) if line.id == id), None)
                if line is None:
                    return self.math(condition)
                shown = line.shown[line.conditions.index(condition)]
                return self.prose(id) + (f" ({self.math(shown)})" if len(line.conditions) > 1 else "")
            case Curvature(function, kind, at, base):
                is_strong = kind == "convexity" and self.paper.setting.functions[function].convex != 0
                points = [self.math(self._names.get(point, point)) for point in (base, at)]
                where = "between {} and {}" if kind in get_args(PairKind) else "from {} to {}"
                return f"{'strong ' * is_strong}{kind} of {self.math(function)}, {where.format(*points)}"
            case Square(of):
                return f"the square {self.math(Norm(of) ** 2 if self.paper.setting.is_vector(of) else of**2)}"
            case NormSquared(of):
                return f"the definition of {self.math(Norm(of))}"
            case CauchySchwarz(u, v, _):
                return self.prose("Cauchy–Schwarz for ") + self.all((u, v))
            case Triangle(u, v, c):
                return f"the triangle inequality for {self.math(u)} and {self.math(c * v)}"
            case Correlation(x, y):
                return self.prose("Cauchy–Schwarz for the means of ") + self.all((x, y))
            case NormOfMean(of):
                return f"Jensen's inequality for {self.math(Norm(of))}"
            case Sign(of):
                return f"the sign of {self.math(of)}"
            case Squared(inner):
                return f"{self.fact(inner)}, squared"
            case Product(one, other):
                return f"the product of {self.fact(one)} and {self.fact(other)}"
            case Averaged(inner):
                return f"the mean of {self.fact(inner)}"

    def _leaf(self, leaf: Leaf) -> Iterator[str]:
        weighted = [(fact, weight) for fact, weight in leaf.facts if weight is not None]
        others = "; ".join(self.fact(fact) for fact, weight in leaf.facts if weight is None)
        if leaf.method != "sum":
            yield f"{_METHODS[leaf.method]}, from {others or 'what is assumed of the constants'}"
        elif not weighted:
            yield "by multiplying out" + (f", with signs from {others}" if others else "")
        times = r" $\times$ " if self.as_latex else " × "
        for place, (fact, weight) in enumerate(weighted):
            yield f"{'+' if place else '='} {'' if weight == 1 else self._factor(weight) + times}{self.fact(fact)}"
        yield from [f"with signs from {others}"] if weighted and others else []

    def certificate(self, certificate: Certificate) -> Iterator[str]:
        """Write each stage. In a sum, the larger side less the smaller is at least that of these facts, weighted."""
        for equation, _ in certificate.eliminations:
            yield f"substitute {self.fact(equation)}"
        for goal, tree in certificate.stages:
            if len(certificate.stages) > 1:
                yield "and so the claim:" if certificate.claim == (goal,) else f"first {self.math(goal)}:"
            for case, leaf in leaves(tree):
                yield from [f"where {self.all(case)}:"] if case else []
                yield from self._leaf(leaf)

    def _value(self, world: World, source: sp.Expr, outcome: int) -> sp.Expr:
        if not self.paper.setting.is_vector(source):
            return world.scalar(source, outcome)
        coordinates = [
            sp.sqrt(length) * one for length, one in zip(world.axes, world.vector(source, outcome), strict=True)
        ]
        return sp.Tuple(*coordinates) if len(coordinates) > 1 else coordinates[0]

    def values(self, witness: Counterexample, *, are_random: bool, outcome: int = 0) -> dict[sp.Expr, sp.Expr]:
        """Return the names, the defined ones among them, and the functions' values and gradients."""
        world, setting = witness.world, self.paper.setting
        things = {thing for thing, _ in world.used}
        names = sorted((one for one in things if one.is_Symbol), key=lambda name: (name in setting.vectors, name.name))
        sources = {name: name for name in names}
        for name, value in setting.definitions.items():
            if (value.free_symbols - setting.functions.keys()) | value.atoms(Value, Gradient) <= things:
                sources[name] = value
        sources |= {self.short(one): one for one in sorted(things.difference(names), key=str)}
        wanted = {name: source for name, source in sources.items() if setting.is_random(source) == are_random}
        return {name: self._value(world, source, outcome) for name, source in wanted.items()}

    def _listed(self, values: dict[sp.Expr, sp.Expr]) -> str:
        return ", ".join(f"{self.math(name)} = {self.math(value)}" for name, value in values.items())

    def sides(self, witness: Counterexample, line: Line) -> list[tuple[sp.Expr, sp.Expr]]:
        """Return each side of what is broken, as it is written, with its value."""
        place = line.conditions.index(witness.broken)
        pairs = zip(
            (line.shown[place].left, line.shown[place].right),
            (line.conditions[place].left, line.conditions[place].right),
            strict=True,
        )
        return [(shown, self._value(witness.world, side, witness.outcome)) for shown, side in pairs]

    def _formulas(self, world: World) -> Iterator[str]:
        u = sp.Symbol("u")
        for function in sorted(world.quadratics, key=str):
            if len(world.axes) == 1 and world.table(function):
                c, (b,), a = world.quadratic(function)
                yield self._listed({Value(function, u): c * u**2 / 2 + b * sp.sqrt(world.axes[0]) * u + a})

    def counterexample(self, witness: Counterexample, line: Line) -> Iterator[str]:
        world, setting, broken = witness.world, self.paper.setting, witness.broken or line.conditions[0]
        known = self.values(witness, are_random=False)
        yield from [f"in dimension {len(world.axes)}"] if setting.vectors else []
        yield from [f"with {self._listed(known)}"] if known else []
        yield from (f"for example with {formula}" for formula in self._formulas(world))
        for outcome, chance in enumerate(world.chances):
            if values := self.values(witness, are_random=True, outcome=outcome):
                yield f"with chance {self.math(chance)}: {self._listed(values)}"
        where = "in the first outcome, " if setting.is_random(broken.gap) and len(world.chances) > 1 else ""
        (_, left), (_, right) = sides = self.sides(witness, line)
        yield from (where + self._listed({shown: value}) for shown, value in sides if shown != value)
        yield f"so it fails, since {self.math(left)} {self.prose(_BROKEN[broken.relation])} {self.math(right)}"

    def as_dict(self, witness: Counterexample, line: Line) -> dict[str, Any]:
        def plain(value: sp.Expr) -> str | list[str]:
            return list(map(text, value)) if isinstance(value, sp.Tuple) else text(value)

        def table(**which: Any) -> dict[str, Any]:
            return {text(name): plain(value) for name, value in self.values(witness, **which).items()}

        (_, left), (_, right) = self.sides(witness, line)
        chances = witness.world.chances
        return {
            "dimension": len(witness.world.axes),
            "values": table(are_random=False),
            "outcomes": [
                {"chance": text(chance), "values": table(are_random=True, outcome=k)}
                for k, chance in enumerate(chances)
            ],
            "claim": str(line.shown[line.conditions.index(witness.broken)]),
            "left": plain(left),
            "right": plain(right),
        }
