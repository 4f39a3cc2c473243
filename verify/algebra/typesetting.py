"""A formula in the order in which it was written, as Unicode text or as LaTeX."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp

from triply.common.unicode_math import math_to_latex

from .scope import Formula, Relation

_TEXT = {
    **{"+": "{} + {}", "-": "{} − {}", "*": "{}·{}", "/": "{}/{}", "neg": "−{}", "^": "{}^{}", "()": "({})"},
    **{"sqrt": "√{}", "abs": "|{}|", "norm": "‖{}‖", "dot": "⟨{}, {}⟩", "E": "E[{}]", "max": "max({}, {})"},
    **{"<=": "{} ≤ {}", "<": "{} < {}", "=": "{} = {}"},
}
_LATEX = {
    **{"+": "{} + {}", "-": "{} - {}", "*": r"{}\,{}", "/": r"\frac{{{}}}{{{}}}", "neg": "-{}", "^": "{{{}}}^{{{}}}"},
    **{"()": r"{{\left({}\right)}}", "sqrt": r"\sqrt{{{}}}", "abs": r"{{\left|{}\right|}}", "norm": r"\|{}\|"},
    **{"dot": r"\langle {}, {}\rangle", "E": r"\mathbb{{E}}{{\left[{}\right]}}", "max": r"\max{{\left({}, {}\right)}}"},
    **{"<=": r"{} \le {}", "<": r"{} < {}", "=": "{} = {}"},
}


def _bare(formula: Formula) -> Formula:
    return formula.parts[0] if formula.operation == "()" else formula


@dataclass(frozen=True)
class Typesetter:
    """`name` gives the Unicode text of a name."""

    name: Callable[[sp.Symbol], str]
    as_latex: bool = False

    @property
    def _patterns(self) -> Mapping[str, str]:
        return _LATEX if self.as_latex else _TEXT

    def _leaf(self, formula: Formula) -> str:
        return self.name(formula.expression) if formula.expression.is_Symbol else str(formula.expression)

    def _in_latex(self, formula: Formula) -> str:
        """A fraction or an exponent needs no brackets, and a minus goes before a fraction."""
        operation, parts = formula.operation, formula.parts
        if operation == "/" and parts[0].operation == "neg":
            return "-" + self(formula.written_as("/", parts[0].parts[0], parts[1]))
        if operation == "^" and not parts[0].operation and re.fullmatch(r"\w_\w", base := self._leaf(parts[0])):
            return f"{math_to_latex(base)}^{{{self(_bare(parts[1]))}}}"  # the exponent goes over the subscript
        if operation == "^" and _bare(parts[1]).operation:
            return f"{{{self(parts[0])}}}^{{{math_to_latex(Typesetter(self.name)(_bare(parts[1])))}}}"
        return _LATEX[operation].format(*map(self, map(_bare, parts) if operation in ("/", "sqrt") else parts))

    def _in_text(self, formula: Formula) -> str:
        operation, parts = formula.operation, formula.parts
        if operation == "^" and parts[1].expression == 2:
            return f"{self(parts[0])}²"
        if operation == "sqrt" and parts[0].operation not in ("", "()", "E"):
            return f"√({self(parts[0])})"
        return _TEXT[operation].format(*map(self, parts))

    def __call__(self, item: Formula | Relation) -> str:
        if isinstance(item, Relation):
            return self._patterns[item.sign].format(self(item.left), self(item.right))
        if item.operation:
            return self._in_latex(item) if self.as_latex else self._in_text(item)
        return math_to_latex(self._leaf(item)) if self.as_latex else self._leaf(item)
