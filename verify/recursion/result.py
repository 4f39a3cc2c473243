"""The outcome of checking a recursion."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import mpmath

from ..algebra.exact import Ball, Number, ends, round_down
from ..algebra.kernel import Obligation, Proof, Script
from ..algebra.printing import text
from ..algebra.smtlib import write_scripts
from .proving.rules import Chain
from .refuting.witness import Witness
from .single.bound_rules import Induction
from .single.dominated import Dominated
from .single.explicit import ProvedBound
from .single.model import as_single
from .single.rates import Case
from .system import System
from .wording import Wording


def _as_json(term: Number) -> float | str:
    low, _ = ends(term)
    return float(low) if low < 1e308 else mpmath.nstr(mpmath.mpf(int(low)), 17)


def _in_full(term: Number) -> str:
    """Return a term as a fraction. One that is irrational is rounded to 30 digits."""
    return str(round_down(term) if isinstance(term, Ball) else term)


@dataclass(frozen=True)
class RecursionResult:
    """The evidence, from which the verdict is read: a `proof` of the claim, a `witness`, or else a `reason`.

    With no claim, `cases` holds the proved rates. `bound` is a further proved bound: from a later index after a
    refutation, or one with the first case's rate. `notes` say how the file was read.
    """

    system: System
    proof: Proof[Chain] | Proof[Induction] | Proof[Dominated] | None = None
    witness: Witness | None = None
    reason: str | None = None
    bound: ProvedBound | None = None
    cases: tuple[Case, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Literal["proved", "refuted", "undecided"]:
        if self.witness and self.witness.solution.trajectory.system in (self.system, self.system.without_horizon()):
            return "refuted"
        return "proved" if self._is_proved else "undecided"

    @cached_property
    def _is_proved(self) -> bool:
        """Whether the kernel's proofs are of this very system."""
        rule = self.proof.argument if self.proof else None
        if isinstance(rule, Chain):
            return rule.system == self.system
        if (recursion := as_single(self.system)) is None:
            return False
        if isinstance(rule, Dominated):
            return rule.recursion == recursion and rule.recursion.system == self.system
        if isinstance(rule, Induction):
            return (rule.premises.recursion, rule.claim) == (
                recursion,
                recursion.claim,
            ) and rule.first <= recursion.claim_from
        proved = [(case.proof.argument.premises.recursion, case.conditions) for case in self.cases]
        are_about_it = all(about == recursion.assuming(conditions) for about, conditions in proved)
        return self.system.claim is None and bool(proved) and are_about_it

    @property
    def _rates(self) -> tuple[Case, ...]:
        """The `cases`, or those that the proof of a claimed rate rests on."""
        rule = self.proof.argument if self.proof else None
        return rule.cases if isinstance(rule, Dominated) else self.cases

    @property
    def _proofs(self) -> list[Proof[Any]]:
        proofs = [self.proof, self.bound and self.bound.proof, *(case.proof for case in self._rates)]
        return [proof for proof in proofs if proof]

    @property
    def obligations(self) -> tuple[Obligation, ...]:
        """All that the solver closed."""
        return tuple(dict.fromkeys(obligation for proof in self._proofs for obligation in proof.obligations))

    @property
    def scripts(self) -> list[Script]:
        return [script for proof in self._proofs for script in proof.scripts]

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
        witness, bound, words = self.witness, self.bound, Wording(self.system, as_latex=False)
        chain = self.proof.argument if self.proof and isinstance(self.proof.argument, Chain) else None
        return {
            **{name: getattr(self, name) for name in ("verdict", "reason", "rate", "constant", "conditions")},
            "witness": witness
            and {
                "parameters": {name: str(value) for name, value in witness.parameters.items()},
                "index": witness.index,
                "start": witness.start,
                "sequence": list(map(_as_json, witness.sequence)),
                "sequences": {name: list(map(_in_full, terms)) for name, terms in witness.sequences.items()},
                "continuation": list(map(str, words.continuation(witness))),
                "continuation_from": witness.solution.trajectory.since,
                "lower_bound": witness.growth and words.lower_bound(witness),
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
            "proof": list(dict.fromkeys(obligation.name for obligation in self.obligations)),
            "lemmas": [words.ranged(lemma.statement) for lemma in words.helpers(chain)] if chain else [],
            "read_as": [line.strip() for line in words.reading()],
            "assumed_facts": list(self.assumed_facts),
            "notes": list(self.notes),
        }

    def lines(self, *, as_latex: bool = False) -> list[str]:
        """Return how the file was read and the outcome, as plain text or as LaTeX."""
        words = Wording(self.system, as_latex)
        notes = [f"  note: {note}" for note in self.notes]
        return [*words.reading(), *notes, words.heading(self.verdict, self.cases), *self.evidence(as_latex=as_latex)]

    def evidence(self, *, as_latex: bool = False) -> list[str]:
        """Return the lines that follow the verdict."""
        words = Wording(self.system, as_latex)
        rule = self.proof.argument if self.proof else None
        lines = [f"Reason: {words.prose(self.reason)}."] if self.reason else []
        lines += map(words.case, self._rates)
        lines += words.witness(self.witness) if self.witness else []
        lines += [words.bound("What does hold" if self.witness else "Explicit bound", self.bound)] if self.bound else []
        lines += words.chain(rule) if isinstance(rule, Chain) else words.obligations(self.obligations)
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
        return write_scripts(self.scripts, Path(folder))
