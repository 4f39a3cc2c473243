"""Proof files: a convergence proof's lines about vectors, functions and means, and the theorem that they give."""

from .checker import assert_proved, prove
from .file import PROOF_TEMPLATE
from .outcomes import StepResult, TheoremResult
from .result import ProofResult

__all__ = ["PROOF_TEMPLATE", "ProofResult", "StepResult", "TheoremResult", "assert_proved", "prove"]
