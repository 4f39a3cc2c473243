"""Coordinates for the parameters in which equations among them, and square roots, disappear. It only proposes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from ..algebra.formulas import Condition, at_most, flattened, linear_parts, substituted
from ..algebra.tidying import tidy


def _square_roots(expression: sp.Expr) -> list[sp.Expr]:
    return [one for one in expression.atoms(sp.Pow) if one.exp.is_Rational and one.exp.q == 2]


@dataclass
class Chart:
    """`given` has each parameter that was solved for. `roots` has the new names, each with the root that it is."""

    wholes: Collection[sp.Symbol]
    given: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    roots: dict[sp.Expr, sp.Expr] = field(default_factory=dict)

    def __call__(self, expression: sp.Expr) -> sp.Expr:
        for old, new in self.given.items():
            roots = (one for one in _square_roots(expression) if not old.is_Symbol and one.base == old.base)
            expression = substituted(expression, {old: new} | {one: new**one.exp.p for one in roots})
        return expression

    def restored(self, expression: sp.Expr) -> sp.Expr:
        for name, root in reversed(self.roots.items()):
            expression = expression.xreplace({name: root})
        return expression

    def _solved(self, zero: sp.Expr) -> tuple[sp.Symbol, sp.Expr] | None:
        """Return a name that makes an expression 0, with its value. It appears to the first power, or else squared."""
        top = sp.expand(sp.numer(sp.together(zero)))
        names = sorted(top.free_symbols - {*self.wholes, *self.roots}, key=str)
        for power in (1, 2):
            for name in names:
                unknown = sp.Dummy()
                parts = linear_parts(top.xreplace({name**power: unknown}), {unknown})
                if parts and unknown in parts and not sp.Tuple(*parts.values()).has(name):
                    return name, tidy(-parts.get(sp.S.One, sp.S.Zero) / parts[unknown]) ** sp.Rational(1, power)
        return None

    def straighten(self, conditions: Sequence[Condition], expressions: Iterable[sp.Expr]) -> list[Condition]:
        """Take in the equations among the conditions and the roots in the expressions. Return the other conditions."""
        rest = []
        for condition in conditions:
            solved = self._solved(self(condition.gap)) if condition.relation == "=" else None
            self.given |= [solved] if solved else []
            rest += [] if solved else [condition]
        roots = _square_roots(sp.Tuple(*map(self, expressions)))
        for base in sorted({one.base for one in roots}, key=sp.default_sort_key):
            name = sp.Symbol(f"root!{len(self.roots)}", nonnegative=True)
            self.roots[name] = sp.sqrt(self(base))
            if base.free_symbols and (solved := self._solved(name**2 - self(base))):
                self.given |= {sp.sqrt(self(base)): name, solved[0]: solved[1]}
                rest.append(at_most(0, name))
            else:
                del self.roots[name]
        return [replace(one, left=self(one.left), right=self(one.right)) for one in flattened(rest)]
