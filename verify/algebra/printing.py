"""Expressions as text that the parser reads back, and as LaTeX."""

import re
import unicodedata
from collections.abc import Mapping

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from .functions import Choice, ceil, floor
from .tokens import GREEK, plain_name


def _sides_of(gap: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Return a and b with gap = a − b, and no leading minus in either."""
    taken = sp.Add(*(part for part in sp.Add.make_args(gap) if part.could_extract_minus_sign()))
    return gap - taken, -taken


class _FileSyntax(StrPrinter):
    def _print_Pow(self, power: sp.Pow, rational: bool = False) -> str:
        if power.exp in (sp.S.Half, -sp.S.Half, -1):
            return str(super()._print_Pow(power))  # sqrt(x), 1/sqrt(x) and 1/x
        base, exponent = (self.parenthesize(part, PRECEDENCE["Pow"]) for part in power.args)
        return f"{base}^{exponent}"

    def _print_Max(self, largest: sp.Max) -> str:
        return f"max({self.stringify(sorted(largest.args, key=sp.default_sort_key), ', ')})"

    def _print_Min(self, least: sp.Min) -> str:
        return f"min({self.stringify(sorted(least.args, key=sp.default_sort_key), ', ')})"

    def _print_Abs(self, size: sp.Abs) -> str:
        return f"abs({self._print(size.args[0])})"

    def _print_Choice(self, choice: Choice) -> str:
        gap, when, otherwise = choice.args
        larger, smaller = map(self._print, _sides_of(gap))
        return f"if({larger} >= {smaller}, {self._print(when)}, {self._print(otherwise)})"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"


class _PlusFirst:
    """Makes a printer write x − xs and γ(2 − Lγ), where sympy has −xs + x and −γ(Lγ − 2)."""

    def _as_ordered_terms(self, total: sp.Expr, order: str | None = None) -> list[sp.Expr]:
        return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


def _with_signs_inside(expression: sp.Expr) -> sp.Expr:
    """Take the sign of a negative product into one of its differences, if it stands alone."""
    size, factors = expression.as_coeff_mul() if expression.is_Mul else (1, ())
    differences = [one for one in factors if one.is_Add and any(part.could_extract_minus_sign() for part in one.args)]
    if not (size < 0 and differences):
        return expression
    return sp.Mul(-size, -differences[-1], *(one for one in factors if one is not differences[-1]))


class _NaturalText(_PlusFirst, _FileSyntax):
    pass


def natural_text(expression: sp.Expr) -> str:
    return str(_NaturalText().doprint(_with_signs_inside(expression)))


def text(expression: sp.Expr) -> str:
    """Return an expression in the syntax of the input files."""
    return str(_FileSyntax().doprint(expression))


class _Typeset(LatexPrinter):
    def _raised(self, base: str, exp: str | None) -> str:
        return base if exp is None else f"{base}^{{{exp}}}"

    def _print_floor(self, rounded: floor, exp: str | None = None) -> str:
        return self._raised(rf"\left\lfloor {self._print(rounded.args[0])} \right\rfloor", exp)

    def _print_ceil(self, rounded: ceil, exp: str | None = None) -> str:
        return self._raised(rf"\left\lceil {self._print(rounded.args[0])} \right\rceil", exp)

    def _print_Choice(self, choice: Choice, exp: str | None = None) -> str:
        larger, smaller, when, otherwise = map(self._print, (*_sides_of(choice.args[0]), *choice.args[1:]))
        cases = rf"{when} \mbox{{ if }} {larger} \ge {smaller} \mbox{{, else }} {otherwise}"
        return self._raised(rf"\left({cases}\right)", exp)


def _latex_name(name: str) -> str:
    sequence, bracket, index = name.partition("[")
    if bracket:
        return f"{{{_latex_name(sequence)}}}_{{{index.removesuffix(']')}}}"
    if name.endswith("_prime"):
        return _latex_name(name.removesuffix("_prime")) + "'"
    return str(sp.latex(sp.Symbol(name)))


class _NaturalLatex(_PlusFirst, _Typeset):
    pass


def natural_latex(expression: sp.Expr) -> str:
    names = {name: _latex_name(name.name) for name in expression.free_symbols}
    return str(_NaturalLatex({"symbol_names": names}).doprint(_with_signs_inside(expression)))


def latex(expression: sp.Expr, notation: Mapping[str, str] | None = None) -> str:
    """Return an expression as LaTeX. `notation` gives the LaTeX of names that are not to be set as they are spelled."""
    names = {name: (notation or {}).get(name.name) or _latex_name(name.name) for name in expression.free_symbols}
    return str(_Typeset({"symbol_names": names}).doprint(expression))


_IN_PROSE = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"},
    **{"<=": r"$\le$", ">=": r"$\ge$", "!=": r"$\ne$", "<": "$<$", ">": "$>$", "≈": r"$\approx$"},
    **{"–": "--", "—": "---", "|": "$|$"},
}


def latex_number(value: float) -> str:
    """Return a number to four digits."""
    mantissa, _, exponent = f"{value:.4g}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def latex_prose(words: str) -> str:
    """Return plain text as LaTeX that sets it."""
    escaped = re.sub("|".join(map(re.escape, _IN_PROSE)), lambda found: _IN_PROSE[found[0]], words)
    return re.sub(r"[^ -~]", lambda found: _in_ascii(found[0]), escaped)


def _in_ascii(letter: str) -> str:
    """Return what any LaTeX can set for a letter: a Greek one in mathematics, and another without its accent."""
    if (name := plain_name(letter)) in GREEK:
        return f"${_latex_name(name)}$"
    unaccented = re.fullmatch(r"LATIN (SMALL|CAPITAL) LETTER (\w)\b.*", unicodedata.name(letter, ""))
    if unaccented:
        return unaccented[2] if unaccented[1] == "CAPITAL" else unaccented[2].lower()
    return " " if letter.isspace() else "?"
