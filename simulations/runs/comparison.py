"""Any runs together, under the user's labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from triply.common.errors import InputError

from .results import Run
from .storage import load_run
from .sweeps import Sweep

Compared = Run | Sweep | str | Path


def _runs(source: Compared, label: str | None) -> Iterator[Run]:
    result = load_run(source) if isinstance(source, str | Path) else source
    if not isinstance(result, Run | Sweep):
        raise InputError(f"only runs, sweeps and saved runs can be compared, not {type(source).__name__}")
    for run in result if isinstance(result, Sweep) else [result]:
        yield run if label is None else replace(run, label=str(label))


def compare(runs: Mapping[str, Compared] | Sequence[Compared]) -> Sweep:
    """Gather runs, sweeps and saved runs, to draw or to tabulate. The keys of a mapping are their labels."""
    pairs = list(runs.items()) if isinstance(runs, Mapping) else [(None, source) for source in runs]
    if not pairs:
        raise InputError("there are no runs to compare")
    return Sweep([run for label, source in pairs for run in _runs(source, label)])
