"""What a simulation returns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .draws import Index
from .errors import InputError, suggestion
from .estimates import Fit, fit_exponent, mean_and_stderr
from .files import write_csv
from .limit import Limit
from .losses import Array
from .optimum import Optimum
from .settings import Experiment, json_ready

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """The trajectories of one experiment. `paths[name]` has a row a trajectory and a column for each `t`."""

    experiment: Experiment = field(repr=False)  # with every default filled in
    chosen: tuple[str, ...] = field(repr=False)  # the settings that were chosen from the data
    point: dict[str, Any]  # its place in a sweep
    data: str  # what was read
    constants: dict[str, float | None] = field(repr=False)
    own_schedule: bool = field(repr=False)
    optimum: Optimum
    attractor: Optimum | None  # where the rule converges, if that is not the optimum
    limit: Limit | None
    no_limit: str | None = field(repr=False)  # why `limit` is None
    identity: dict[str, str] = field(repr=False)  # all that decides a trajectory, with a hash of the data
    versions: dict[str, str] = field(repr=False)
    t: Index = field(repr=False)
    trajectories: Index = field(repr=False)
    paths: dict[str, Array] = field(repr=False)
    fitted: Array = field(repr=False)  # the first trajectory's last F_t at every point

    def estimate(self, name: str) -> tuple[Array, Array]:
        """Return the mean of a recorded quantity at each t, and its standard error."""
        if name not in self.paths:
            raise InputError(f"this run did not record '{name}'; {suggestion(name, self.paths)}")
        return mean_and_stderr(self.paths[name])

    @cached_property
    def e(self) -> Array:
        """e_t = E‖H_t − F_*‖²."""
        return self.estimate("e")[0]

    @cached_property
    def stderr(self) -> Array:
        return self.estimate("e")[1]

    @property
    def overflowed(self) -> int:
        """How many trajectories left the range of floating point."""
        return int((~np.isfinite(self.paths["e"])).any(axis=1).sum())

    @cached_property
    def _fit(self) -> Fit | str:
        return "e_t levels off, so it has no rate" if self.attractor else fit_exponent(self.t, self.paths["e"])

    @property
    def fit(self) -> Fit | None:
        """The measured exponent. Where there is none, `notes` says why."""
        return self._fit if isinstance(self._fit, Fit) else None

    @property
    def notes(self) -> list[str]:
        """What a reader of the numbers should know."""
        notes, seeds = [], self.experiment.run.seeds
        if len(self.trajectories) < seeds:
            notes.append(f"Only {len(self.trajectories)} of {seeds} trajectories are finished.")
        if self.overflowed:
            first = self.t[np.isnan(self.e).argmax()]
            notes.append(
                f"{self.overflowed} of {len(self.trajectories)} trajectories overflowed, the first by t = {first}; "
                "e_t is undefined from there. A larger offset keeps the first steps stable."
            )
        if self.experiment.algorithm.rule == "dual":
            notes.append("Rule dual has its own steps 2/(ν(t + 1)) and no floor: theta, offset and Cq are not used.")
        if self.attractor:
            notes.append(
                "Rule shrink-all converges to the optimum for mν; e_attractor is the error to that."
                if self.experiment.algorithm.rule == "shrink-all"
                else f"Cq is below max ψ(F_*) = {self.optimum.max_psi:.4g}, so the floor moves the optimum; "
                "e_attractor is the error to the floored one."
            )
        if self.fit is None:
            notes.append(f"No exponent is fitted: {self._fit}.")
        if self.no_limit:
            notes.append(f"No limit law: {self.no_limit}.")
        return notes

    def table(self) -> "pd.DataFrame":
        """Return a row for each t, with the mean and standard error of everything recorded."""
        import pandas as pd

        columns: dict[str, Any] = {key.rpartition(".")[2]: _cell(value) for key, value in self.point.items()}
        columns |= {"t": self.t, "e": self.e, "stderr": self.stderr}
        for name in sorted(self.paths.keys() - {"e", "weights"}):
            columns[name], columns[f"{name}_stderr"] = self.estimate(name)
        return pd.DataFrame(columns | {f"weight_{r}": d for r, d in enumerate(self.estimate("weights")[0].T, 1)})

    def to_csv(self, path: str | Path) -> None:
        write_csv(self.table(), Path(path))

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        optimum = {name: getattr(self.optimum, name) for name in ("objective", "norm_sq", "weights", "certificate")}
        estimates = {name: self.estimate(name) for name in self.paths if name != "e"}
        settings = self.experiment.as_dict()
        settings["model"]["p"] = _cell(settings["model"]["p"])
        return json_ready(
            {"t": self.t, "e": self.e, "stderr": self.stderr, "optimum": optimum}
            | {"limit": self.limit and asdict(self.limit), "fit": self.fit and asdict(self.fit)}
            | {"seeds": len(self.trajectories), "overflowed": self.overflowed, "notes": self.notes, "data": self.data}
            | {"measured": {name: {"mean": mean, "stderr": error} for name, (mean, error) in estimates.items()}}
            | {"settings": settings, "defaults": self.chosen, "point": {k: _cell(v) for k, v in self.point.items()}}
        )

    def decades(self) -> Index:
        """Return the places in `t` of the powers of ten and of the last step."""
        return np.flatnonzero(np.isin(self.t, 10 ** np.arange(13)) | (self.t == self.t[-1]))

    def _repr_html_(self) -> str:
        from html import escape

        shown = self.table().iloc[self.decades()][["t", "e", "stderr", "gap", "feature_gap"]]
        lines = "".join(f"<p>{escape(line)}</p>" for line in [self.data, *self.notes])
        return lines + shown.to_html(index=False, float_format="{:.4g}".format)


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) and np.isfinite(value) else str(value)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The runs of a `[sweep]`, in the order of its values."""

    runs: Sequence[Run]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, index: int) -> Run:
        return self.runs[index]

    def table(self) -> "pd.DataFrame":
        """Return a row for each point of the sweep and each t."""
        import pandas as pd

        return pd.concat([run.table() for run in self], ignore_index=True)

    def to_csv(self, path: str | Path) -> None:
        write_csv(self.table(), Path(path))

    def as_dict(self) -> dict[str, Any]:
        return {"runs": [run.as_dict() for run in self]}

    def _repr_html_(self) -> str:
        last = self.table().loc[lambda table: table.t.shift(-1, fill_value=1) == 1, :"stderr"]
        return str(last.to_html(index=False, float_format="{:.4g}".format))
