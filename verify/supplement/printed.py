"""The derivations that come with the project, and the formulas that the supplement prints."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from triply.common.files import read_toml

from ..algebra.definitions import define
from ..algebra.formulas import as_positive
from ..algebra.kernel import Equation
from ..algebra.tokens import names_in
from ..constants.derivation import NAMES, Derivation, derive_certified, derive_unchecked
from ..constants.proof_file import ProofFile
from .catalogue import STEPS

PROOFS = Path(__file__).with_name("derivations")
PROOF_FILES = Path(__file__).with_name("proofs")


class _Theorem(NamedTuple):
    """Its step in the audit, and the names that its proof has for the first term's bound and the error's factor."""

    id: str
    first: str
    error: str


_THEOREMS = {
    "theorem_a": _Theorem("thmA", "first", "error"),
    "theorem_a_tight": _Theorem("thmA.tight", "first", "error"),
    "theorem_b": _Theorem("thmB", "first_dual", "error_dual"),
}


@cache
def proof_source(name: str) -> dict[str, Any]:
    return read_toml(PROOF_FILES / f"{name}.toml")


def _from_proof(theorem: _Theorem) -> ProofFile:
    """Return the recursion that a theorem's proof ends in, with the definitions that it needs."""
    step = STEPS[theorem.id]
    source = proof_source(step.printed.partition("/")[0])
    (recursion,) = (one["claim"] for one in source["theorems"] if one["id"] == f"{theorem.id}.recursion")
    equations = {name: f"{name} = {value}" for name, value in source["define"].items()}
    equations |= {id.removesuffix("-is"): text for id, text in source["assume"].items() if id.endswith("-is")}
    wanted = [*names_in(recursion), theorem.first, theorem.error]
    for name in wanted:  # it grows as definitions name others
        wanted += [other for other in names_in(equations.get(name, "")) if other not in wanted]
    used = tuple(equations[name] for name in dict.fromkeys(wanted) if name in equations)
    entries = {"title": step.title, "step": recursion.replace("G[", "e["), "substitute": used}
    return ProofFile.parse(entries | {"first": theorem.first, "error": theorem.error})


@cache
def shipped(name: str) -> Derivation:
    """Return the derivation of `printed`, or that which is proved for `theorem_a`, `theorem_a_tight` or `theorem_b`."""
    if name != "printed":
        return derive_unchecked(_from_proof(_THEOREMS[name]))
    derivation = derive_unchecked(ProofFile.read(PROOFS / "printed.toml"))
    return replace(derivation, title="As printed")  # a copy is not so titled


def derive(proof: str | Path | None = None) -> Derivation:
    """Derive the constants of a proof file: by default the supplement's own, from (41) and (42) to (44)."""
    return shipped("printed") if proof is None else derive_certified(ProofFile.read(proof))


def matches_print(derivation: Derivation) -> dict[str, bool]:
    """Return, for each constant that the supplement prints, whether the derived one equals it.

    It is empty for a derivation that is not written in the supplement's constants.
    """
    if not {"kappa", "M", "nu", "theta"} <= derivation.premises.meanings.keys():
        return {}
    printed = define({name: text for name, text in proof_source("rate")["define"].items() if name in NAMES}).formulas
    return {
        name: Equation(name, getattr(derivation, name), as_positive(formula.expression)).is_identity()
        for name, formula in printed.items()
        if getattr(derivation, name) is not None
    }
