"""Scalar recursions such as e[t+1] ≤ (1 − a/t)·e[t] + b/t²: proofs, counterexamples and rates."""

from .checker import assert_recursion, check_recursion
from .result import RecursionResult
from .witness import Witness

__all__ = ["RecursionResult", "Witness", "assert_recursion", "check_recursion"]
