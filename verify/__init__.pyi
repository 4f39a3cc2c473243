from .algebra.printing import text
from .constants.derivation import PROOFS, Derivation, derive, matches_print, shipped
from .recursion import RecursionResult, Witness, assert_recursion, check_recursion
from .supplement import HYPOTHESES, LEGEND, STEPS, Audit, Checked, Outcome, check, largest_ratios
from .supplement.bounds import STATUS, Bound, Constants, Hypothesis, aligned, bound_curve, constants, read_values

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
