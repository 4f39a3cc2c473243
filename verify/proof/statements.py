"""A statement, and the ways in which it can be checked."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp

from ..algebra.exact import Number
from ..algebra.formulas import symbol
from ..algebra.parser import parse_formula
from ..algebra.printing import text

Verdict = Literal["proved", "refuted", "tested", "undecided"]
Scene = Any  # a moment in a world where statements have values; it has a `str` and a `trace()`


@dataclass(frozen=True, eq=False)
class Inequality:
    """For z3: `goal` follows from the `setting` and the named hypotheses in `given`. Texts are in the files' syntax."""

    goal: str
    setting: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    define: Mapping[str, str] = field(default_factory=dict)
    name: str = "inequality"


@dataclass(frozen=True, eq=False)
class Identity:
    """For sympy: the two `sides` are equal for all positive values."""

    sides: Callable[[], tuple[sp.Expr, sp.Expr]]
    name: str = "identity"

    @classmethod
    def of(cls, left: str, right: str) -> "Identity":
        return cls(lambda: (parse_formula(left).expression, parse_formula(right).expression))


@dataclass(frozen=True, eq=False)
class Induction:
    """For the recursion checker: a recursion `file`, to whose assumptions those in `given` are added."""

    file: Mapping[str, Any]
    given: Mapping[str, str] = field(default_factory=dict)
    name: str = "induction"


ScalarProof = Inequality | Identity | Induction


@dataclass(frozen=True, eq=False)
class Statement:
    """A claim, and the ways in which it is checked.

    A claim about an algorithm has `sides`, which evaluates it in a world; only a world can refute it. Its `proofs`
    are its scalar core, which with the textbook `facts` gives the claim. A claim without `sides` is its `proofs`.
    """

    text: str
    latex: str
    assumes: tuple[str, ...] = ()
    proofs: tuple[ScalarProof, ...] = ()
    facts: tuple[str, ...] = ()
    sides: Callable[[Scene], tuple[Number, Number]] | None = None
    relation: Literal["≤", "="] = "≤"
    witnesses: tuple[Scene, ...] = ()
    worlds: str = "any"  # the strategy that searches it
    whole_runs: bool = False  # whether `sides` takes expectations over all paths
    parts: tuple["Statement", ...] = ()  # what its proof rests on; it is no stronger than the weakest

    @property
    def hypotheses(self) -> tuple[str, ...]:
        in_proofs = (name for proof in self.proofs for name in getattr(proof, "given", ()))
        return tuple(
            dict.fromkeys((*self.assumes, *in_proofs, *(name for part in self.parts for name in part.hypotheses)))
        )


def dot(left: str, right: str) -> str:
    """Return ⟨left, right⟩ in Gram entries, so that it holds in any dimension. `<h>` marks a vector.

    The entry of vectors g and h is named `g_h`, in alphabetical order.
    """

    def parts(source: str) -> dict[str, sp.Expr]:
        expression = parse_formula(re.sub(r"<(\w+)>", r"vector_\1", source)).expression
        return {name: expression.diff(symbol(f"vector_{name}")) for name in re.findall(r"<(\w+)>", source)}

    terms = (a * b * symbol("_".join(sorted((u, v)))) for u, a in parts(left).items() for v, b in parts(right).items())
    return f"({text(sp.Add(*terms))})"
