"""The right sides of Lemmas 5.2 and A.1 for the figures, in arrays. A test holds them to the proof files.

`k` has a run's constants, and `squares` is E Σ(a^i)².
"""

from typing import Any


def printed_mean_square(k: Any, squares: Any) -> Any:
    """Return B², Lemma 5.2's bound on E(F_t − H_t)(x)²."""
    return 4 * (k.M * (k.kappa + k.phi)) ** 2 * squares


def repaired_mean_square(k: Any, squares: Any) -> Any:
    return (k.M * k.phi) ** 2 * squares


def printed_step_square(k: Any, c: Any) -> Any:
    """Return Lemma A.1(1)'s bound on η²𝓜. The repair has the factor γ²."""
    return k.kappa * k.M**2 * (1 + k.nu * c) ** 2


def printed_noise_square(k: Any, B_sq: Any, e: Any) -> Any:
    """Return the square of Lemma A.1(3)'s bound on E[η𝓡]. The repaired bound has the factor γ."""
    return k.kappa * k.L**2 * B_sq * e
