"""What a simulation returns."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from triply.common.arrays import Array, Index
from triply.common.errors import InputError, suggestion
from triply.common.strict_json import json_ready
from triply.common.tables import as_html
from triply.common.writing import require_separate, write_csv

from ..inputs.data import Dataset
from ..inputs.settings import Experiment
from ..model.kernels import Kernel
from ..model.losses import Loss
from ..model.rules import DUAL, SHRINK_ALL, Rule, Schedule
from ..theory.limit import Limit
from ..theory.optimum import Optimum
from .constants import RunConstants
from .estimates import BoundCheck, check_bound, end_of_overshoot, mean_and_stderr
from .exponent import Fit, fit_exponent

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """The trajectories of one experiment. `paths[name]` has a row a trajectory and a column for each `t`."""

    experiment: Experiment = field(repr=False)  # with every default filled in
    chosen: tuple[str, ...] = field(repr=False)  # the settings that were chosen from the data
    point: dict[str, Any]  # its place in a sweep
    data: str  # what was read
    constants: RunConstants = field(repr=False)
    own_schedule: bool = field(repr=False)
    own_rule: str | None = field(repr=False)  # its name
    noise_gain: float | None = field(repr=False)  # of the features' noise, under a loss of unbounded slope
    optimum: Optimum
    attractor: Optimum | None  # where the rule converges, if that is not the optimum
    limit: Limit | None
    no_limit: str | None = field(repr=False)  # why `limit` is None
    identity: dict[str, str] = field(repr=False)  # all that decides a trajectory, with a hash of the data
    versions: dict[str, str] = field(repr=False)  # of the libraries that made it
    extensions: list[dict[str, Any]] = field(repr=False)  # `trajectories` that were added under other `versions`
    t: Index = field(repr=False)
    trajectories: Index = field(repr=False)
    paths: dict[str, Array] = field(repr=False)
    fitted: Array = field(repr=False)  # the first trajectory's last F_t at every point
    kernel_names: tuple[str | None, ...] = field(repr=False)
    baselines: dict[str, float] | None = field(repr=False)  # the held-out errors of the `optimum` and of a `constant`
    training: Dataset | None = field(repr=False)  # the training points, and how new ones are encoded like them
    target_is_scaled: bool = field(repr=False)  # whether `fitted` is in standard deviations of the target
    label: str | None = field(default=None, repr=False)  # in a comparison
    own: dict[str, Any] = field(default_factory=dict, repr=False)  # the user's functions, which are not saved

    def predict(
        self,
        X: Any,
        *,
        loss: Loss | None = None,
        kernels: Sequence[Kernel] | None = None,
        schedule: Schedule | None = None,
        rule: Rule | None = None,
    ) -> Array:
        """Return the first trajectory's last F_t at new points, in the target's units.

        `X` is an array, a DataFrame or a file. With two labels, a positive value is for the one that sorts last.
        Each call runs that trajectory again. A run that was saved needs any of your own functions given once more.
        """
        from .prediction import predict

        return predict(self, X, {"loss": loss, "kernels": kernels, "schedule": schedule, "rule": rule})

    @property
    def held_out_summary(self) -> str | None:
        """The last held-out error, beside those that tell whether the problem or the algorithm is to blame."""
        if "test_error" not in self.paths:
            return None
        errors = {"F_t": self.estimate("test_error")[0][-1]}
        if self.baselines:
            errors |= {"the optimum F_*": self.baselines["optimum"], "the best constant": self.baselines["constant"]}
        listed = ", ".join(f"{error:.4g} for {name}" for name, error in errors.items())
        advice = " More steps bring F_t nearer to F_*; only ν and the kernels change F_*." if self.baselines else ""
        return f"Held-out error: {listed}.{advice}"

    def estimate(self, name: str) -> tuple[Array, Array]:
        """Return the mean of a recorded quantity at each t, and its standard error where it has a valid one."""
        if name not in self.paths:
            raise InputError(f"this run did not record '{name}'; {suggestion(name, self.paths)}")
        mean, stderr = mean_and_stderr(self.paths[name])
        stderr[(self.t > 1) & (self.t <= self._end_of_overshoot)] = np.nan
        return mean, stderr

    @property
    def offset(self) -> float:
        """That of the steps θ/(t + offset), or 0 under a user's own schedule."""
        return 0 if self.own_schedule else self.constants.offset or 0

    @cached_property
    def _end_of_overshoot(self) -> float:
        constants = self.constants
        if constants.M is not None and constants.m == 1:  # then every trajectory is multiplied alike
            return 0
        gamma = self.paths["gamma"][0] if "gamma" in self.paths else (constants.theta or 0) / (self.t + self.offset)
        through_loss = constants.L * constants.phi + (self.noise_gain or 0) if constants.M is None else 0
        return end_of_overshoot(self.t, self.offset, gamma * (constants.nu + through_loss), constants.m)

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
        if self.attractor:
            return "e_t levels off, so it has no rate"
        return fit_exponent(self.t, self.paths["e"], self.offset, self.limit, self._end_of_overshoot)

    @property
    def fit(self) -> Fit | None:
        """The measured exponent. Where there is none, `notes` says why."""
        return self._fit if isinstance(self._fit, Fit) else None

    def check_bound(self, bound: Array) -> BoundCheck:
        """Test whether e_t is above a bound, which has a value for each `t`. The test holds for heavy tails too."""
        return check_bound(self.t, self.paths["e"], np.broadcast_to(np.asarray(bound, float), self.t.shape))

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
        lopsided = self.t[np.isnan(self.stderr) & np.isfinite(self.e)]
        if len(lopsided) and len(self.trajectories) > 1:
            notes.append(
                f"At {len(lopsided)} checkpoint(s) from t = {lopsided[0]} to {lopsided[-1]}, rare trajectories can "
                "carry the mean. It has no standard error there, and may be far too low."
            )
        if self.experiment.algorithm.rule == DUAL.name:
            notes.append("Rule dual has its own steps 2/(ν(t + 1)) and no floor: theta, offset and Cq are not used.")
        if self.attractor:
            notes.append(
                "Rule shrink-all converges to the optimum for mν; e_attractor is the error to that."
                if self.experiment.algorithm.rule == SHRINK_ALL.name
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

        columns: dict[str, Any] = {name: _cell(self.point[key]) for key, name in short_keys(self.point).items()}
        columns |= {"t": self.t, "e": self.e, "stderr": self.stderr}
        for name in sorted(self.paths.keys() - {"e", "weights"}):
            columns[name], columns[f"{name}_stderr"] = self.estimate(name)
        columns |= {f"test_error_{name}": error for name, error in (self.baselines or {}).items()}
        names = (f"weight_{name or number}" for number, name in enumerate(self.kernel_names, 1))
        return pd.DataFrame(columns | dict(zip(names, self.estimate("weights")[0].T, strict=True)))

    @property
    def files(self) -> list[Path]:
        """The data files that it read."""
        return self.experiment.files

    def to_csv(self, path: str | Path) -> None:
        require_separate([Path(path)], self.files)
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
            | {"own_rule": self.own_rule, "baselines": self.baselines, "kernel_names": self.kernel_names}
        )

    def decades(self) -> Index:
        """Return the places in `t` of the powers of ten and of the last step."""
        return np.flatnonzero(np.isin(self.t, 10 ** np.arange(13)) | (self.t == self.t[-1]))

    def _repr_html_(self) -> str:
        from html import escape

        shown = self.table().iloc[self.decades()].filter(["t", "e", "stderr", "gap", "feature_gap", "test_error"])
        lines = "".join(f"<p>{escape(line)}</p>" for line in [self.data, self.held_out_summary, *self.notes] if line)
        return lines + frame_as_html(shown)


def frame_as_html(table: "pd.DataFrame") -> str:
    cells = table.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))
    return as_html(list(table), cells.to_numpy().tolist())


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) and np.isfinite(value) else str(value)


def short_keys(keys: Iterable[str]) -> dict[str, str]:
    """Return each key without its table, as theta for algorithm.theta, unless that would make two alike."""
    short = {key: key.rpartition(".")[2] for key in keys}
    names = list(short.values())
    return {key: name if names.count(name) == 1 else key for key, name in short.items()}
