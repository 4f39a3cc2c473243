"""The keys of a proof file, and their limits."""

from pathlib import Path

from pydantic import Field

from triply.common.files import Section

from ..recursion.reading.file import MAX_INDEX, Text, Texts

PROOF_TEMPLATE = Path(__file__).with_name("template.toml")
MAX_LINES = 60  # of assumptions, and of steps
MAX_VECTORS = 16
MAX_POINTS = 8  # at which one function is used


class FunctionEntry(Section):
    convex: Text | None = None
    smooth: Text | None = None


class StepEntry(Section):
    id: str = Field(min_length=1, max_length=80)
    claim: str
    by: Texts | None = None


class SequenceEntry(Section):
    now: str
    next: str | None = None


class TheoremEntry(Section):
    cites: Texts = Field(alias="from", min_length=1, max_length=12)
    claim: Texts = ()
    assume: Texts = ()
    invariant: str | None = None
    start: int | None = Field(None, ge=0, le=MAX_INDEX)
    claim_from: Text | None = None
    horizon: str | None = None


class ProofFile(Section):
    title: str = Field("", max_length=200)
    vectors: Texts = Field((), max_length=MAX_VECTORS)
    random: Texts = Field((), max_length=MAX_VECTORS)
    functions: dict[str, FunctionEntry] = Field(default_factory=dict, max_length=4)
    assume: dict[str, str] = Field(default_factory=dict, max_length=MAX_LINES)
    define: dict[str, Text] = Field(default_factory=dict, max_length=100)
    steps: tuple[StepEntry, ...] = Field(min_length=1, max_length=MAX_LINES)
    sequences: dict[str, SequenceEntry] = Field(default_factory=dict, max_length=8)
    theorem: TheoremEntry | None = None
