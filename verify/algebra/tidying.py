"""Quick simplification and linear algebra, for proposals. sympy's own can take minutes on roots and powers."""

from collections.abc import Sequence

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


def tidy(expression: sp.Expr) -> sp.Expr:
    """Return an expression with its common factors cancelled."""
    if expression.is_Atom or sp.count_ops(expression) > MAX_OPERATIONS:
        return expression
    rational = Rationalised()
    return sp.powsimp(rational.restored(sp.factor(sp.cancel(rational(expression)))), combine="exp")


def solve_linear(matrix: Sequence[Sequence[sp.Expr]], targets: Sequence[sp.Expr]) -> list[sp.Expr] | None:
    """Return x with matrix·x = targets, for a square matrix that is invertible."""
    size = len(targets)
    if not size:
        return []
    rational = Rationalised()
    rows = [
        [rational(sp.sympify(entry)) for entry in (*row, target)] for row, target in zip(matrix, targets, strict=True)
    ]
    try:
        reduced, pivots = DomainMatrix.from_list_sympy(size, size + 1, rows).to_field().rref()
    except (DMError, sp.PolynomialError):
        return None
    if pivots != tuple(range(size)):
        return None
    return [sp.powsimp(rational.restored(sp.factor(entry)), combine="exp") for entry in reduced.to_Matrix()[:, size]]
