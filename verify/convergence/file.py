"""The keys of a proof file, and their limits."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from triply.common.files import Section

from ..recursion.reading.file import MAX_INDEX, Text, Texts

PROOF_TEMPLATE = Path(__file__).with_name("template.toml")
MAX_LINES = 100  # of assumptions, and of steps
MAX_VECTORS = 24
MAX_POINTS = 8  # at which one function is used
MAX_THEOREMS = 16
THEOREM, INVARIANT = "theorem", "invariant"  # the ids of these two, unless a theorem has its own


def _named(given: object) -> object:
    """Let a text, or a list of them, stand for a table whose keys are the texts themselves."""
    texts = [given] if isinstance(given, str) else given
    return {str(text): text for text in texts} if isinstance(texts, list | tuple) else texts


Assumed = Annotated[dict[str, str], BeforeValidator(_named), Field(max_length=MAX_LINES)]


class FunctionEntry(Section):
    convex: Text | None = None
    smooth: Text | None = None


class StepEntry(Section):
    id: str = Field(min_length=1, max_length=80)
    claim: str
    by: Texts | None = None
    assume: Assumed = Field(default_factory=dict)
    note: str = Field("", max_length=1000)


class SequenceEntry(Section):
    now: str
    next: str | None = None


class TheoremEntry(Section):
    id: str = Field(THEOREM, min_length=1, max_length=80)
    cites: Texts = Field(alias="from", min_length=1, max_length=12)
    by: Texts | None = None
    sequences: Texts = ()
    claim: Texts = ()
    assume: Assumed = Field(default_factory=dict)
    note: str = Field("", max_length=1000)
    invariant: str | None = None
    start: int | None = Field(None, ge=0, le=MAX_INDEX)
    claim_from: Text | None = None
    horizon: str | None = None


class ProofFile(Section):
    title: str = Field("", max_length=200)
    vectors: Texts = Field((), max_length=MAX_VECTORS)
    random: Texts = Field((), max_length=MAX_LINES)
    functions: dict[str, FunctionEntry] = Field(default_factory=dict, max_length=4)
    assume: dict[str, str] = Field(default_factory=dict, max_length=MAX_LINES)
    define: dict[str, Text] = Field(default_factory=dict, max_length=100)
    example: str | None = None
    steps: tuple[StepEntry, ...] = Field(min_length=1, max_length=MAX_LINES)
    sequences: dict[str, SequenceEntry] = Field(default_factory=dict, max_length=8)
    theorem: TheoremEntry | None = None
    theorems: tuple[TheoremEntry, ...] = Field((), max_length=MAX_THEOREMS)

    @property
    def all_theorems(self) -> tuple[TheoremEntry, ...]:
        return (*self.theorems, *filter(None, [self.theorem]))
