"""The outcome of checking a recursion."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import mpmath

from ..algebra.kernel import Obligation, Proof
from ..algebra.printing import text
from ..algebra.smtlib import write_scripts
from .bound_rules import Induction
from .explicit import ProvedBound
from .model import Recursion
from .rates import Case
from .witness import Witness
from .wording import Wording


def _as_json(term: Fraction) -> float | str:
    return float(term) if term < 1e308 else mpmath.nstr(mpmath.mpf(int(term)), 17)


@dataclass(frozen=True)
class RecursionResult:
    """The evidence, from which the verdict is read: a `proof` of the claim, a `witness`, or else a `reason`.

    With no claim, `cases` holds the proved rates. `bound` is a further proved bound: from a later index after a
    refutation, or one with the first case's rate. `notes` say how the file was read.
    """

    recursion: Recursion
    proof: Proof[Induction] | None = None
    witness: Witness | None = None
    reason: str | None = None
    bound: ProvedBound | None = None
    cases: tuple[Case, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Literal["proved", "refuted", "undecided"]:
        if self.witness:
            return "refuted"
        return "proved" if self._is_proved() else "undecided"

    def _is_proved(self) -> bool:
        """Return whether the kernel's proofs are of this very recursion."""
        recursion = self.recursion
        if recursion.claim is None:
            proved = [(case.proof.argument.premises.recursion, case.conditions) for case in self.cases]
            return bool(proved) and all(about == recursion.assuming(conditions) for about, conditions in proved)
        if self.proof is None:
            return False
        rule = self.proof.argument
        is_about_it = rule.premises.recursion == recursion and rule.claim == recursion.claim
        return is_about_it and rule.first <= recursion.claim_from

    @property
    def _proofs(self) -> list[Proof[Any]]:
        proofs = [self.proof, self.bound and self.bound.proof, *(case.proof for case in self.cases)]
        return [proof for proof in proofs if proof]

    @property
    def obligations(self) -> tuple[Obligation, ...]:
        """All that the solver closed."""
        return tuple(dict.fromkeys(obligation for proof in self._proofs for obligation in proof.obligations))

    @property
    def assumed_facts(self) -> tuple[str, ...]:
        """The known results that the proofs use by name."""
        return tuple(dict.fromkeys(fact for proof in self._proofs for fact in proof.facts))

    @property
    def rate(self) -> str | None:
        """The rate in the first of the `cases`. It holds under that case's `conditions`."""
        return text(self.cases[0].rate) if self.cases else None

    @property
    def constant(self) -> str | None:
        """The leading constant in the first of the `cases`."""
        return text(self.cases[0].constant) if self.cases and self.cases[0].constant is not None else None

    @property
    def conditions(self) -> list[str]:
        """What `rate` and `constant` need beyond the assumptions."""
        return list(map(str, self.cases[0].conditions)) if self.cases else []

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        witness, bound = self.witness, self.bound
        return {
            **{name: getattr(self, name) for name in ("verdict", "reason", "rate", "constant", "conditions")},
            "witness": witness
            and {
                "parameters": {name: str(value) for name, value in witness.parameters.items()},
                "index": witness.index,
                "start": witness.start,
                "sequence": list(map(_as_json, witness.sequence)),
            },
            "cases": [
                {
                    "conditions": list(map(str, case.conditions)),
                    "rate": text(case.rate),
                    "constant": None if case.constant is None else text(case.constant),
                    "credit": case.credit,
                }
                for case in self.cases
            ],
            "bound": bound
            and {
                "claim": str(bound.claim),
                "first": text(bound.first),
                "from": text(bound.since),
                "conditions": list(map(str, bound.conditions)),
            },
            "proof": [obligation.name for obligation in self.obligations],
            "assumed_facts": list(self.assumed_facts),
            "notes": list(self.notes),
        }

    def lines(self, *, as_latex: bool = False) -> list[str]:
        """Return the outcome for people, as plain text or as LaTeX."""
        words = Wording(self.recursion, as_latex)
        lines = [words.heading(self.verdict, self.cases)]
        lines += [f"Reason: {words.prose(self.reason)}."] if self.reason else []
        lines += [f"Note: {note}" for note in self.notes]
        lines += map(words.case, self.cases)
        lines += words.witness(self.witness) if self.witness else []
        lines += [words.bound("What does hold" if self.witness else "Explicit bound", self.bound)] if self.bound else []
        lines += words.obligations(self.obligations)
        lines += [f"Taken as known: {words.prose(fact)}." for fact in self.assumed_facts]
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def latex(self) -> str:
        return "\n\n".join(self.lines(as_latex=True))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def write_smtlib(self, folder: str | Path) -> list[Path]:
        """Write each closed obligation as an SMT-LIB script, in place of those of any earlier run."""
        return write_scripts((script for proof in self._proofs for script in proof.scripts), Path(folder))
