from .audit import HYPOTHESES, LEGEND, STEPS, Audit, Checked, Outcome, check, largest_ratios
from .bounds import STATUS, Bound, Constants, Hypothesis, aligned, bound_curve, constants, read_values
from .derivation import PROOFS, Derivation, derive, matches_print, shipped
from .printing import text
from .recursion import RecursionResult, Witness, assert_recursion, check_recursion

__all__ = [
    "HYPOTHESES",
    "LEGEND",
    "PROOFS",
    "STATUS",
    "STEPS",
    "Audit",
    "Bound",
    "Checked",
    "Constants",
    "Derivation",
    "Hypothesis",
    "Outcome",
    "RecursionResult",
    "Witness",
    "aligned",
    "assert_recursion",
    "bound_curve",
    "check",
    "check_recursion",
    "constants",
    "derive",
    "largest_ratios",
    "matches_print",
    "read_values",
    "shipped",
    "text",
]
