from .algebra.printing import text
from .constants.derivation import Derivation
from .constants.evaluation import STATUS, Bound, HypothesisStatus
from .constants.typesetting import aligned
from .constants.values import read_values
from .convergence import PROOF_TEMPLATE, ProofResult, StepResult, TheoremResult, assert_proved, prove
from .recursion import RecursionResult, Witness, assert_recursion, check_recursion
from .supplement.bounds import Constants, constants
from .supplement.catalogue import STEPS
from .supplement.checking import Audit, Checked, check, constants_of
from .supplement.conjectures import bound_curve
from .supplement.hypotheses import HYPOTHESES
from .supplement.judge import Outcome, probed
from .supplement.lemma_bounds import (
    printed_mean_square,
    printed_noise_square,
    printed_step_square,
    repaired_mean_square,
)
from .supplement.printed import PROOFS, derive, matches_print, shipped
from .supplement.statements import Statement
from .supplement.witness import Counterexample
from .supplement.wording import KINDS, Typeset, by_kind, claim, clauses, full_text, legend_of
from .supplement.worlds.scenes import largest_ratios
from .supplement.worlds.witnesses import LEGEND

__all__ = [
    "HYPOTHESES",
    "KINDS",
    "LEGEND",
    "PROOFS",
    "PROOF_TEMPLATE",
    "STATUS",
    "STEPS",
    "Audit",
    "Bound",
    "Checked",
    "Constants",
    "Counterexample",
    "Derivation",
    "HypothesisStatus",
    "Outcome",
    "ProofResult",
    "RecursionResult",
    "Statement",
    "StepResult",
    "TheoremResult",
    "Typeset",
    "Witness",
    "aligned",
    "assert_proved",
    "assert_recursion",
    "bound_curve",
    "by_kind",
    "check",
    "check_recursion",
    "claim",
    "clauses",
    "constants",
    "constants_of",
    "derive",
    "full_text",
    "largest_ratios",
    "legend_of",
    "matches_print",
    "printed_mean_square",
    "printed_noise_square",
    "printed_step_square",
    "probed",
    "prove",
    "read_values",
    "repaired_mean_square",
    "shipped",
    "text",
]
