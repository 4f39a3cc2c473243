"""A judge that only seeks proofs, for a caller who has models of the assumptions and seeks counterexamples there."""

from collections.abc import Mapping, Sequence

from ..algebra.formulas import Condition
from ..algebra.kernel import Proof
from ..recursion import RecursionResult, deduce
from .certificate import Certificate
from .judge import Judge, cited
from .model import Line
from .prover import Prover


class Deducer(Judge):
    """Its proofs pass the same kernel. It does not show that the assumptions can be met."""

    why_empty = None

    def evidence(
        self, claim: Sequence[Condition], lines: Sequence[Line], share: float = 1, *, is_quick: bool = False
    ) -> Proof[Certificate] | None:
        prover = Prover(self.paper.setting, list(dict.fromkeys(cited(lines))), self.kernel(share))
        prover.at_once(claim)
        proof = prover.prove(claim, is_thorough=False)
        return proof if proof or is_quick else prover.prove(claim, is_thorough=True)

    def ended(self, recursion_file: Mapping[str, object], seconds: float) -> RecursionResult:
        return deduce(recursion_file, seconds=seconds)
