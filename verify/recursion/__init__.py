"""Recursions such as e[t+1] ≤ (1 − a/t)·e[t] + b/t², and systems of them: proofs, counterexamples and rates."""

from .checker import assert_recursion, check_recursion, deduce
from .refuting.witness import Witness
from .result import RecursionResult

__all__ = ["RecursionResult", "Witness", "assert_recursion", "check_recursion", "deduce"]
