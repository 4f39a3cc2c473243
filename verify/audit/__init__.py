"""A record for each step of the supplement, and the machinery that computes its verdict."""

from .checking import STEPS, Audit, Checked, check
from .coefficients import largest_ratios
from .hypotheses import HYPOTHESES
from .verdicts import Outcome
from .witnesses import LEGEND

__all__ = ["HYPOTHESES", "LEGEND", "STEPS", "Audit", "Checked", "Outcome", "check", "largest_ratios"]
