"""A record for each step of the supplement, and the machinery that computes its verdict."""

from ..proof.judge import Outcome
from .checking import STEPS, Audit, Checked, check
from .hypotheses import HYPOTHESES
from .steps.coefficients import largest_ratios
from .worlds.witnesses import LEGEND

__all__ = ["HYPOTHESES", "LEGEND", "STEPS", "Audit", "Checked", "Outcome", "check", "largest_ratios"]
