"""What the parser is told of terms and sums."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import reduce

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.formulas import Condition, at_most, symbol
from ...algebra.functions import Choice, is_whole
from ...algebra.printing import text
from ...algebra.scope import Formula, Range
from ..terms import Accumulation, instance, moved, names_in, value_at
from .file import MAX_INDEX
from .texts import Notation

MAX_LAG = 16
MAX_PARTS = 32  # of a sum that is written out
MAX_NESTED = 3  # sums within sums


def _at(formula: Formula, name: sp.Symbol, index: sp.Expr) -> Formula:
    domain = tuple(instance(need, name, index) for need in formula.domain)
    return Formula(moved(formula.expression, {name: index}), domain, formula.size)


def _mentions(part: sp.Expr | Condition, names: Collection[sp.Symbol]) -> bool:
    return not names_in(part.symbols if isinstance(part, Condition) else part.free_symbols).isdisjoint(names)


@dataclass
class Meanings:
    """The lookups of a `Scope`. `formulas` is filled as the definitions are read."""

    notation: Notation
    wholes: Collection[sp.Symbol]  # the parameters that are whole
    formulas: dict[str, Formula] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.t = symbol(self.notation.index)
        self.running = set(map(symbol, self.notation.running))

    def _bad_index(self, index: sp.Expr) -> str | None:
        if index.free_symbols & {symbol("inf"), symbol("infinity")}:
            return f"there is no infinity; bound the sum up to each {self.t} instead"
        if not is_whole(index, {*self.wholes, *self.running}):
            return f"{text(index)} may not be whole; use ceil or floor, or list its names under integers"
        offset, rest = sp.expand(index).as_coeff_Add()
        if _mentions(rest, self.running) and (rest not in self.running or abs(offset) > MAX_LAG):
            return f"an index that moves should be {self.t} plus or minus a number up to {MAX_LAG}"
        return f"an index may be at most {MAX_INDEX:,}" if abs(offset) > MAX_INDEX else None

    def term(self, name: str, index: Formula) -> Formula | str:
        if fault := self._bad_index(index.expression):
            return fault
        if name in self.notation.sequences:
            return Formula(value_at(name, index.expression), index.domain)
        if (defined := self.notation.definition_of(name)) not in self.formulas:
            return f"{name} is no sequence"
        try:
            value = _at(self.formulas[defined], self.t, index.expression)
        except Undefined as error:
            return str(error)
        if any(not need.symbols and need.negated().holds({}) for need in value.domain):
            return f"{name} is undefined at {self.t} = {text(index.expression)}"
        return value._replace(domain=index.domain + value.domain)

    def misplaced(self, name: str, variable: sp.Symbol) -> str | None:
        if variable == self.t or name not in self.formulas or name == f"{name.rpartition('_')[0]}_{self.t}":
            return None
        is_varying = _mentions(self.formulas[name].expression, {self.t})
        return f"this could be {name}[{variable}] or {name}[{self.t}]; write one of them" if is_varying else None

    def over_range(self, kind: str, body: Formula, span: Range) -> Formula | str:
        first, last = span.first.expression, span.last.expression
        if fault := self._bad_index(first) or self._bad_index(last):
            return fault
        if len(span.outer) >= MAX_NESTED:
            return f"sums may be nested at most {MAX_NESTED} deep"
        outer = {self.t, *span.outer} - {span.variable}
        try:
            if _mentions(first, self.running):
                value = self._written_out(kind, body, span)
            elif any(_mentions(part, outer) for part in (body.expression, *body.domain)):
                value = self._separated(body, span, outer) if kind == "sum" else None
            else:
                value = self._accumulated(kind, body, span)
        except Undefined as error:
            return str(error)
        if value is None:
            return f"the first index and the body of this {kind} should not depend on {self.t}; name a horizon instead"
        is_empty_allowed = kind in ("sum", "prod")
        domain = span.first.domain + span.last.domain + (() if is_empty_allowed else (at_most(first, last),))
        return value._replace(domain=domain + value.domain)

    def _accumulated(self, kind: str, body: Formula, span: Range, discount: sp.Expr = sp.S.One) -> Formula:
        at_t = _at(body, span.variable, self.t)
        sequence = Accumulation(kind, self.t, at_t.expression, span.first.expression, at_t.domain, discount)
        return Formula(value_at(sequence, span.last.expression), (), 2 * at_t.size)

    def _written_out(self, kind: str, body: Formula, span: Range) -> Formula | None:
        length = sp.expand(span.last.expression - span.first.expression + 1)
        if not (length.is_Integer and 1 <= length <= MAX_PARTS):
            return None
        parts = [_at(body, span.variable, span.first.expression + k) for k in range(length)]
        combine = Accumulation(kind, self.t, body.expression, span.first.expression).combine
        domain = tuple(need for part in parts for need in part.domain)
        return Formula(reduce(combine, (part.expression for part in parts)), domain, int(length) * body.size)

    def _separated(self, body: Formula, span: Range, outer: set[sp.Symbol]) -> Formula | None:
        """Read a sum of terms u(t)·q^(t − i)·v(i), in which t is the index outside it and i its own variable."""
        i, age = span.variable, span.last.expression - span.variable

        def is_mixed(part: sp.Expr | Condition) -> bool:
            return _mentions(part, outer) and _mentions(part, {i})

        inner_needs = tuple(need for need in body.domain if not _mentions(need, outer))
        total, exponents = sp.S.Zero, set()
        for summand in sp.Add.make_args(sp.expand_mul(body.expression, deep=False)):
            outside, discount, inside = sp.S.One, sp.S.One, sp.S.One
            for factor in sp.Mul.make_args(summand):
                if not is_mixed(factor):
                    inside, outside = (
                        (inside, outside * factor) if _mentions(factor, outer) else (inside * factor, outside)
                    )
                    continue
                base, exponent = factor.as_base_exp()
                slope = -exponent.diff(i)
                rest = sp.expand(exponent - slope * age)
                is_plain = base is sp.E or (slope.is_Integer and slope > 0 and rest.is_Integer and rest >= 0)
                if not is_plain or _mentions(sp.Tuple(base, slope, rest), {i, *outer}):
                    return None
                discount, outside = discount * base**slope, outside * base**rest
                exponents.add(exponent)
            total += outside * self._accumulated("sum", Formula(inside, inner_needs), span, discount).expression
        for need in filter(is_mixed, body.domain):  # such a power needs nothing, since its exponent is not negative
            if not (isinstance(need.right, Choice) and need.right.args[0] in exponents and need.right.args[1] == 1):
                return None
        outer_needs = (
            replace(need, cautious=True) for need in body.domain if _mentions(need, outer) and not is_mixed(need)
        )
        return Formula(total, tuple(outer_needs), 2 * body.size)
