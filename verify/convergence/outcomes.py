"""The evidence on a step and on a theorem, from which their verdicts are read."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal

from ..algebra.kernel import Proof
from ..recursion import RecursionResult
from .certificate import Certificate
from .file import THEOREM
from .model import Line
from .worlds import Counterexample

Verdict = Literal["proved", "refuted", "undecided"]


@dataclass(frozen=True)
class StepResult:
    """A `proof` or a `witness` is about the assumptions. `follows` is about what it cites, and is None if unknown.

    A step that `inherits` a failure has a `derivation` from the steps that are not proved. A `gap` is a world that
    meets what the step cites and breaks the step.
    """

    line: Line
    proof: Proof[Certificate] | None = None
    witness: Counterexample | None = None
    reason: str | None = None
    follows: bool | None = None
    derivation: Proof[Certificate] | None = None
    inherits: tuple[str, ...] = ()
    gap: Counterexample | None = None

    @property
    def id(self) -> str:
        return self.line.id

    @property
    def verdict(self) -> Verdict:
        if self.witness and self.witness.broken in self.line.conditions:
            return "refuted"
        return "proved" if self.proof and self.proof.argument.claim == self.line.conditions else "undecided"

    @property
    def proofs(self) -> list[Proof[Certificate]]:
        return [self.proof] if self.proof else []


@dataclass(frozen=True)
class TheoremResult:
    """`lines` are the further steps that it rests on: the sequences' signs, their recursions and the invariant.

    A recursion's counterexample shows only that the steps are not enough, so a theorem is never refuted.
    """

    lines: tuple[StepResult, ...] = ()
    recursion: RecursionResult | None = None
    reason: str | None = None
    inherits: tuple[str, ...] = ()
    holds_without: Callable[[Collection[str]], bool] = field(default=lambda ids: False, repr=False, compare=False)
    id: str = THEOREM

    @property
    def follows(self) -> bool | None:
        if self.reason or self.recursion is None or self.recursion.verdict == "undecided":
            return None
        return self.recursion.verdict == "proved"

    @property
    def verdict(self) -> Verdict:
        are_proved = all(line.verdict == "proved" for line in self.lines)
        return "proved" if self.follows and are_proved and not self.inherits else "undecided"

    @property
    def proofs(self) -> list[Proof[Certificate]]:
        return [proof for line in self.lines for proof in line.proofs]
