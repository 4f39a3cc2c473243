"""What the proof files do not say: which line is which printed step, and why each assumption holds."""

from pathlib import Path
from typing import Literal

from triply.common.files import Section, read_toml

Verdict = Literal["proved", "refuted", "definition", "tested", "undecided"]
Severity = Literal["slip", "missing-hypothesis", "gap"]
Kind = Literal["sign", "constant", "printed", "added", "premise", "update", "definition", "textbook", "lemma"]
Given = Literal["numbers", "nothing", "past", "past and kernel"]


class FileEntry(Section):
    given: Given
    needs: tuple[str, ...] = ()


class Reason(Section):
    """Why an assumption holds. One that is `proved_in` another file rests on whatever that line does."""

    kind: Kind
    why: str = ""
    needs: tuple[str, ...] = ()
    proved_in: str | None = None


class Step(Section):
    """One step of the supplement, or (if `ours`) of a repair.

    With `granted` lines, the step says only that its line follows from those. `values` are a witness among numbers.
    An `example` is a smaller witness, for the report to work through.
    """

    id: str
    title: str
    printed: str
    granted: tuple[str, ...] = ()
    expected: Verdict = "proved"
    severity: Severity | None = None
    standard: str = "as printed"
    witnesses: tuple[str, ...] = ()
    example: str | None = None
    values: str = ""
    repaired: str | None = None
    depends_on: tuple[str, ...] = ()
    needs_reconstruction: bool = False
    ours: bool = False
    note: str = ""


def _step(id: str, entry: dict[str, object]) -> Step:
    return Step.parse({"id": id, "expected": "refuted" if "severity" in entry else "proved"} | entry)


_HERE = Path(__file__).parent
FILES = {name: FileEntry.parse(entry) for name, entry in read_toml(_HERE / "files.toml").items()}
STEPS = {id: _step(id, entry) for id, entry in read_toml(_HERE / "audit.toml").items()}
REASONS = {
    id: Reason.parse({"kind": kind} | entry)
    for kind, entries in read_toml(_HERE / "assumptions.toml").items()
    for id, entry in entries.items()
}
