"""What is found of a statement."""

from dataclasses import dataclass

from ..algebra.exact import Number, show
from .statements import Scene, Statement, Verdict


@dataclass(frozen=True)
class Counterexample:
    """Values that were put into the statement. It says left `relation` right, and these break that."""

    where: str
    left: Number
    right: Number
    relation: str = "≤"
    scene: Scene | None = None
    steps: tuple[str, ...] = ()

    def trace(self) -> list[str]:
        return self.scene.trace() if self.scene else list(self.steps)

    def __str__(self) -> str:
        return f"{self.where}: {show(self.left)} {'≠' if self.relation == '=' else '>'} {show(self.right)}"


@dataclass(frozen=True)
class Outcome:
    """A statement's verdict, and `method`: how it was reached."""

    statement: Statement
    verdict: Verdict
    method: str
    assumed_facts: tuple[str, ...] = ()
    witnesses: tuple[Counterexample, ...] = ()
