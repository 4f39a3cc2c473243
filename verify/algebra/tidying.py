"""Quick simplification and linear algebra, for proposals. sympy's own can take minutes on roots and powers."""

from collections.abc import Sequence
from functools import lru_cache

import sympy as sp
from sympy.polys.matrices import DomainMatrix
from sympy.polys.matrices.exceptions import DMError

MAX_OPERATIONS = 400


class Rationalised:
    """Writes expressions as rational functions of new names. q^(t + 1) becomes q times the name for q^t."""

    def __init__(self) -> None:
        self.names: dict[sp.Expr, sp.Symbol] = {}

    def _name(self, part: sp.Expr) -> sp.Symbol:
        if part not in self.names:
            self.names[part] = sp.Symbol(f"part!{len(self.names)}")
        return self.names[part]

    def __call__(self, expression: sp.Expr) -> sp.Expr:
        if expression.is_Symbol or expression.is_Rational:
            return expression
        if expression.is_Add or expression.is_Mul:
            return expression.func(*map(self, expression.args))
        if not (expression.is_Pow or isinstance(expression, sp.exp)):
            return self._name(expression)
        base, exponent = expression.as_base_exp()
        product = sp.S.One
        for monomial, share in sp.expand(exponent).as_coefficients_dict().items():
            if monomial == 1:
                whole, share = divmod(share, 1)
                product *= self(base) ** whole
            if share:
                product *= self._name(base ** (monomial / share.q)) ** share.p
        return product

    def restored(self, expression: sp.Expr) -> sp.Expr:
        return expression.xreplace({name: part for part, name in self.names.items()})


@lru_cache(maxsize=2**12)
def tidy(expression: sp.Expr) -> sp.Expr:
    """Return an expression with its common factors cancelled."""
    if expression.is_Atom or sp.count_ops(expression) > MAX_OPERATIONS:
        return expression
    rational = Rationalised()
    return sp.powsimp(rational.restored(sp.factor(sp.cancel(rational(expression)))), combine="exp")


def solve_linear(matrix: Sequence[Sequence[sp.Expr]], targets: Sequence[sp.Expr]) -> list[sp.Expr] | None:
    """Return x with matrix·x = targets, for a square matrix that is invertible."""
    rows = tuple(tuple(map(sp.sympify, (*row, target))) for row, target in zip(matrix, targets, strict=True))
    solution = _solved(rows) if rows else ()
    return None if solution is None else list(solution)


@lru_cache(maxsize=2**10)
def _solved(augmented: tuple[tuple[sp.Expr, ...], ...]) -> tuple[sp.Expr, ...] | None:
    """A search meets the same system at one sample point after another."""
    size, rational = len(augmented), Rationalised()
    rows = [list(map(rational, row)) for row in augmented]
    try:
        reduced, pivots = DomainMatrix.from_list_sympy(size, size + 1, rows).to_field().rref()
    except (DMError, sp.PolynomialError):
        return None
    if pivots != tuple(range(size)):
        return None
    return tuple(sp.powsimp(rational.restored(sp.factor(one)), combine="exp") for one in reduced.to_Matrix()[:, size])
