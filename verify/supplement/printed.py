"""The derivations that come with the project, and the formulas that the supplement prints."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from ..algebra.formulas import as_positive
from ..algebra.kernel import Equation
from ..algebra.parser import parse_formula
from ..constants.derivation import Derivation, derive_certified, derive_unchecked
from ..constants.proof_file import ProofFile

PROOFS = Path(__file__).with_name("derivations")


@cache
def shipped(name: str) -> Derivation:
    """Return the derivation of `printed`, `theorem_a`, `theorem_a_tight` or `theorem_b`.

    The first is shown as it is printed, and the tests certify the others.
    """
    derivation = derive_unchecked(ProofFile.read(PROOFS / f"{name}.toml"))
    return replace(derivation, title="As printed") if name == "printed" else derivation  # a copy is not so titled


def derive(proof: str | Path | None = None) -> Derivation:
    """Derive the constants of a proof file: by default the supplement's own, from (41) and (42) to (44)."""
    return shipped("printed") if proof is None else derive_certified(ProofFile.read(proof))


_Q0 = "2*sqrt(2)*sqrt(kappa)*L*M*(kappa + phi)*theta^2"
_EXCESS = "(2*nu*(p - 1)/(2*p*Cq)*theta - 1)"
AS_PRINTED = {
    "nu_prime": "nu*(p - 1)/(2*p*Cq)",
    "beta1": "4*sqrt(2)*sqrt(kappa)*L*M*(kappa + phi)*theta^2",
    "beta2": "kappa*M^2*(1 + nu*theta)^2*theta^2",
    "Q0": _Q0,
    "R0": f"({_Q0} + sqrt(({_Q0})^2 + {_EXCESS}*kappa*M^2*(1 + nu*theta)^2*theta^2))/{_EXCESS}",
}  # copied from the supplement, only to be compared with


def matches_print(derivation: Derivation) -> dict[str, bool]:
    """Return, for each constant that the supplement prints, whether the derived one equals it.

    It is empty for a derivation that is not written in the supplement's constants.
    """
    if not {"kappa", "M", "nu", "theta"} <= derivation.premises.meanings.keys():
        return {}
    return {
        name: Equation(name, getattr(derivation, name), as_positive(parse_formula(source).expression)).is_identity()
        for name, source in AS_PRINTED.items()
        if getattr(derivation, name) is not None
    }
