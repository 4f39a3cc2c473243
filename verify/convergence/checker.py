"""Reaching each line's verdict, and then the theorem's."""

from typing import Any

from ..recursion.reading.file import Source
from .conclusion import conclude
from .judge import Judge
from .outcomes import TheoremResult
from .reading import read_proof
from .result import ProofResult


def prove(source: Source, *, seconds: float = 20) -> ProofResult:
    """Prove or refute each step of a proof file, and then its theorems.

    `source` is a path, or a mapping laid out like the file. Each line gets the work that takes a typical core about
    `seconds`.
    """
    paper = read_proof(source)
    judge = Judge(paper, seconds)
    steps = [judge.step(line) for line in paper.steps]
    theorems: dict[str, TheoremResult] = {}
    for theorem in paper.theorems:
        theorems[theorem.id] = conclude(judge, theorem, theorems)
    return ProofResult(paper, tuple(steps), tuple(theorems.values()), judge.unused([*steps, *theorems.values()]))


def assert_proved(source: Source | None = None, **entries: Any) -> ProofResult:
    """Fail, with the counterexample or the reason, unless every line is proved. Entries may be given as keywords."""
    __tracebackhide__ = True
    result = prove(entries if source is None else source)
    if result.verdict != "proved":
        raise AssertionError(str(result))
    return result
