"""Several runs together, and what tells them apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triply.common.writing import require_separate, write_csv

from .results import Run, frame_as_html, short_keys

if TYPE_CHECKING:
    import pandas as pd


def _settings(run: Run) -> dict[str, Any]:
    tables = run.experiment.as_dict()
    kernels = tables.pop("kernels", ())
    flat = {f"{table}.{key}": value for table, values in tables.items() for key, value in values.items()}
    widths = {"kernels.bandwidth": [kernel["bandwidth"] for kernel in kernels]} if kernels else {}
    return flat | widths | ({"algorithm.rule": run.own_rule} if run.own_rule else {})


def differences(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Return, for each run, what tells it from the others: its label and place in a sweep, or settings, or a number."""

    def are_distinct(marks: list[dict[str, Any]]) -> bool:
        return len(set(map(repr, marks))) == len(marks)

    if are_distinct(points := [({"label": run.label} if run.label else {}) | run.point for run in runs]):
        return points
    given = [{key: value for key, value in _settings(run).items() if key not in run.chosen} for run in runs]
    used = [_settings(run) for run in runs]
    keys = [key for key in dict.fromkeys(key for one in given for key in one) if _varies(key, used)]
    marks = [{key: settings[key] for key in keys if key in settings} for settings in used]
    if len({run.own_schedule for run in runs}) > 1:
        marks = [
            mark | {"schedule": "own" if run.own_schedule else "standard"}
            for run, mark in zip(runs, marks, strict=True)
        ]
    return marks if are_distinct(marks) else [{"run": number} | mark for number, mark in enumerate(marks, 1)]


def _varies(key: str, settings: list[dict[str, Any]]) -> bool:
    return len({repr(one.get(key)) for one in settings}) > 1


@dataclass(frozen=True, eq=False)
class Sweep:
    """The runs of a `[sweep]`, in the order of its values, or those of a comparison."""

    runs: Sequence[Run]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, index: int) -> Run:
        return self.runs[index]

    @cached_property
    def varying_defaults(self) -> list[str]:
        """The settings that were chosen from the data, and not alike for all the runs."""
        chosen = dict.fromkeys(key for run in self for key in run.chosen if key != "kernels")
        settings = list(map(_settings, self))
        return [key for key in chosen if _varies(key, settings) and key not in self[0].point]

    def table(self) -> "pd.DataFrame":
        """Return a row for each point of the sweep and each t. The last columns hold the `varying_defaults`."""
        import pandas as pd

        tables = []
        for run, mark in zip(self, differences(self.runs), strict=True):
            defaults = {key: run.experiment[key] for key in self.varying_defaults if key not in mark}
            names = short_keys([*mark, *defaults])
            tables.append(replace(run, point=mark).table().assign(**{names[key]: defaults[key] for key in defaults}))
        whole = pd.concat(tables, ignore_index=True)
        marks = [name for table in tables for name in table.columns[: table.columns.get_loc("t")]]
        return whole[list(dict.fromkeys([*marks, *whole]))]

    @property
    def files(self) -> list[Path]:
        return [file for run in self for file in run.files]

    def to_csv(self, path: str | Path) -> None:
        require_separate([Path(path)], self.files)
        write_csv(self.table(), Path(path))

    def as_dict(self) -> dict[str, Any]:
        return {"runs": [run.as_dict() | ({"label": run.label} if run.label else {}) for run in self]}

    def _repr_html_(self) -> str:
        last = self.table().loc[lambda table: table.t.shift(-1, fill_value=1) == 1]
        held_out = last.filter(["test_error", "test_error_optimum", "test_error_constant"])
        return frame_as_html(last.loc[:, :"stderr"].join(held_out))
