"""What an audited step consists of. The report, the command line and the tests all read these records."""

from dataclasses import dataclass
from typing import Literal

from ..proof.statements import Statement, Verdict

Severity = Literal["slip", "missing-hypothesis", "gap"]


@dataclass(frozen=True, eq=False)
class Step:
    """One step of the supplement, or (if `ours`) of a repaired theorem.

    `expected` is never a source of verdicts: a computed verdict that differs from it fails the check.
    """

    id: str
    title: str
    printed: Statement
    expected: Verdict = "proved"
    severity: Severity | None = None
    repaired: Statement | None = None
    depends_on: tuple[str, ...] = ()
    needs_reconstruction: bool = False
    note: str = ""
    ours: bool = False


GRAM = "a Gram matrix is positive semidefinite"
TRIANGLE = "the triangle inequality"
LINEARITY = "expectation is linear and monotone, and has the tower property"
REPRODUCING = "the reproducing property ⟨f, k(x, ·)⟩ = f(x)"
