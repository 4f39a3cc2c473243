"""All that a certificate may use. Each fact holds for every outcome, wherever it is defined."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from ..algebra.formulas import Condition, at_most, equal
from ..algebra.kernel import Inapplicable
from ..algebra.vectors import Dot, Gradient, Mean, Norm, Value
from .model import Setting, as_scalar

Kind = Literal["convexity", "smoothness", "smoothness from below", "interpolation"]
PairKind = Literal["monotone gradient", "Lipschitz gradient", "co-coercivity"]  # these have no values in them


@dataclass(frozen=True)
class Cited:
    """A part of an assumption, of a step, or of an earlier stage of the same certificate."""

    id: str
    condition: Condition


@dataclass(frozen=True)
class Curvature:
    """What a function's class says of its value at one point, from its tangent at a `base`."""

    function: sp.Symbol
    kind: Kind | PairKind
    at: sp.Expr
    base: sp.Expr


@dataclass(frozen=True)
class Square:
    """The square of a number, or of a vector's norm, is not negative."""

    of: sp.Expr


@dataclass(frozen=True)
class NormSquared:
    """‖v‖·‖v‖ = ⟨v, v⟩. It ties a norm, as a number, to the inner products."""

    of: sp.Expr


@dataclass(frozen=True)
class CauchySchwarz:
    """⟨u, v⟩ ≤ ‖u‖·‖v‖, or the same with its sides squared."""

    u: sp.Expr
    v: sp.Expr
    is_squared: bool = False


@dataclass(frozen=True)
class Triangle:
    """‖u + c·v‖ ≤ ‖u‖ + |c|·‖v‖."""

    u: sp.Expr
    v: sp.Expr
    c: sp.Expr


@dataclass(frozen=True)
class Correlation:
    """E(xy)² ≤ E(x²)·E(y²), for numbers."""

    x: sp.Expr
    y: sp.Expr


@dataclass(frozen=True)
class NormOfMean:
    """‖E v‖ ≤ E‖v‖."""

    of: sp.Expr


@dataclass(frozen=True)
class Sign:
    """A norm, a square root or an absolute value is not negative."""

    of: sp.Expr


@dataclass(frozen=True)
class Squared:
    """a² ≤ b², from a ≤ b where a is plainly not negative."""

    fact: "Fact"


@dataclass(frozen=True)
class Product:
    """The product of two facts' gaps is not negative."""

    one: "Fact"
    other: "Fact"


@dataclass(frozen=True)
class Averaged:
    """E is monotone."""

    fact: "Fact"


Fact = (
    Cited
    | Curvature
    | Square
    | NormSquared
    | CauchySchwarz
    | Triangle
    | Correlation
    | NormOfMean
    | Sign
    | Squared
    | Product
    | Averaged
)


def kinds(setting: Setting, function: sp.Symbol) -> list[Kind]:
    """Return the facts of a function's class. Together they say all that is true of its values and gradients."""
    convex, smooth = setting.functions[function]
    lower: list[Kind] = [] if convex is None else ["convexity"]
    if smooth is None:
        return lower
    return [*(lower or ["smoothness from below"]), "smoothness", "interpolation"]


def pair_kinds(setting: Setting, function: sp.Symbol) -> list[PairKind]:
    """Return the facts that follow from those, taken both ways between two points."""
    convex, smooth = (one is not None for one in setting.functions[function])
    holds: dict[PairKind, bool] = {
        "monotone gradient": convex,
        "Lipschitz gradient": smooth,
        "co-coercivity": convex and smooth,
    }
    return [kind for kind in holds if holds[kind]]


def curvature(
    kind: Kind | PairKind, lowest: sp.Expr, highest: sp.Expr, excess: sp.Expr, squares: tuple[sp.Expr, ...]
) -> Condition:
    """Return a fact of the functions whose curvature is between two numbers.

    `excess` is the value less the tangent's. With dx and dg the changes of the point and of the gradient, `squares`
    has ‖dx‖², ⟨dg, dx⟩ and ‖dg‖². Interpolation is multiplied by highest − lowest, so that the two may be equal.
    """
    distance, cross, change = squares
    if kind == "monotone gradient":
        return at_most(lowest * distance, cross)
    if kind == "Lipschitz gradient":
        return at_most(change, highest**2 * distance)
    if kind == "co-coercivity":
        return at_most(change + lowest * highest * distance, (lowest + highest) * cross)
    if kind == "smoothness":
        return at_most(excess, highest / 2 * distance)
    if kind == "interpolation":
        return at_most(change / 2 - lowest * cross + lowest * highest / 2 * distance, (highest - lowest) * excess)
    return at_most(lowest / 2 * distance, excess)


def _of_function(setting: Setting, fact: Curvature) -> Condition:
    f, x, y = fact.function, fact.at, fact.base
    if f not in setting.functions or fact.kind not in (*kinds(setting, f), *pair_kinds(setting, f)):
        raise Inapplicable("the function is not of that class")
    convex, smooth = setting.functions[f]
    change = Gradient(f, x) - Gradient(f, y)
    excess = Value(f, x) - Value(f, y) - Dot(Gradient(f, y), x - y)
    squares = (Norm(x - y) ** 2, Dot(change, x - y), Norm(change) ** 2)
    return curvature(fact.kind, -sp.sympify(smooth) if convex is None else convex, smooth, excess, squares)


def is_plainly_signed(number: sp.Expr) -> bool:
    return isinstance(number, Norm | sp.Abs) or bool(number.is_Pow and number.exp == sp.S.Half)


def statement(setting: Setting, fact: Fact, citable: Collection[Cited]) -> Condition:
    """Return what a fact says."""

    def inequality(inner: Fact) -> Condition:
        if (said := statement(setting, inner, citable)).relation == "!=":
            raise Inapplicable("a fact has no sign")
        return said

    match fact:
        case Cited(_, condition) if fact in citable:
            return as_scalar(setting, condition)
        case Curvature():
            return _of_function(setting, fact)
        case Square(of):
            return at_most(0, Norm(of) ** 2 if setting.is_vector(of) else of**2)
        case NormSquared(of):
            return equal(Norm(of) * (Norm(of) + 1) - Norm(of), Dot(of, of))  # sympy would make it a power
        case CauchySchwarz(u, v, is_squared):
            power = 2 if is_squared else 1
            return at_most(Dot(u, v) ** power, (Norm(u) * Norm(v)) ** power)
        case Triangle(u, v, c):
            return at_most(Norm(u + c * v), Norm(u) + abs(c) * Norm(v))
        case Correlation(x, y) if not (setting.is_vector(x) or setting.is_vector(y)):
            return at_most(Mean(x * y) ** 2, Mean(x**2) * Mean(y**2))
        case NormOfMean(of):
            return at_most(Norm(Mean(of)), Mean(Norm(of)))
        case Sign(of) if is_plainly_signed(of):
            return at_most(0, of)
        case Squared(inner) if (said := inequality(inner)).left.is_nonnegative:
            return Condition(said.left**2, said.relation, said.right**2)
        case Product(one, other):
            first, second = inequality(one), inequality(other)
            return (equal if "=" in (first.relation, second.relation) else at_most)(0, first.gap * second.gap)
        case Averaged(inner):
            said = inequality(inner)
            return Condition(Mean(said.left), said.relation, Mean(said.right))
    raise Inapplicable("a fact is used that is not known")


def parts(fact: Fact) -> list[Fact]:
    """Return the facts that one is made from, and then itself."""
    inner = [value for value in vars(fact).values() if isinstance(value, Fact)]
    return [*(part for one in inner for part in parts(one)), fact]
