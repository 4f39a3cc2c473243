from .algebra.printing import text
from .constants.derivation import Derivation
from .constants.evaluation import STATUS, Bound, HypothesisStatus
from .constants.typesetting import aligned
from .constants.values import read_values
from .convergence import PROOF_TEMPLATE, ProofResult, StepResult, TheoremResult, assert_proved, prove
from .proof.outcomes import Outcome
from .recursion import RecursionResult, Witness, assert_recursion, check_recursion
from .supplement.bounds import Constants, constants
from .supplement.checking import STEPS, Audit, Checked, check
from .supplement.conjectures import bound_curve
from .supplement.hypotheses import HYPOTHESES
from .supplement.lemma_bounds import (
    printed_mean_square,
    printed_noise_square,
    printed_step_square,
    repaired_mean_square,
)
from .supplement.printed import PROOFS, derive, matches_print, shipped
from .supplement.steps.coefficients import largest_ratios
from .supplement.worlds.witnesses import LEGEND

__all__ = [
    "HYPOTHESES",
    "LEGEND",
    "PROOFS",
    "PROOF_TEMPLATE",
    "STATUS",
    "STEPS",
    "Audit",
    "Bound",
    "Checked",
    "Constants",
    "Derivation",
    "HypothesisStatus",
    "Outcome",
    "ProofResult",
    "RecursionResult",
    "StepResult",
    "TheoremResult",
    "Witness",
    "aligned",
    "assert_proved",
    "assert_recursion",
    "bound_curve",
    "check",
    "check_recursion",
    "constants",
    "derive",
    "largest_ratios",
    "matches_print",
    "printed_mean_square",
    "printed_noise_square",
    "printed_step_square",
    "prove",
    "read_values",
    "repaired_mean_square",
    "shipped",
    "text",
]
