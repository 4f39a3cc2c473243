"""The keys of a recursion file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from triply.common.files import Section

Source = str | Path | Mapping[str, Any]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())]

MAX_SEQUENCES = 12
MAX_INDEX = 10**9


class RecursionFile(Section):
    sequence: str | None = None
    sequences: Texts = Field((), max_length=MAX_SEQUENCES)
    index: str | None = None
    start: int | None = Field(None, ge=0, le=MAX_INDEX)
    horizon: str | None = None
    integers: Texts = Field((), max_length=10)
    assume: Texts = Field((), max_length=50)
    step: Texts = Field(min_length=1, max_length=MAX_SEQUENCES)
    claim: Texts = Field((), max_length=MAX_SEQUENCES)
    claim_from: Text | None = None
    potential: str | None = None
    invariant: Texts = Field((), max_length=MAX_SEQUENCES)
    define: dict[str, Text] = Field(default_factory=dict, max_length=100)
