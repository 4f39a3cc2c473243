"""The experiment file. A setting left as None is chosen by `defaults.py`."""

import itertools
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomli_w
from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from triply.common.errors import InputError, suggestion
from triply.common.files import Section, read_toml
from triply.common.symbols import named
from triply.common.writing import replacing

from ..model.rules import OWN_RULE, RULES
from .columns import Column
from .in_memory import InMemory, in_memory, is_in_memory

BUILTINS = ("ripple", "breast-cancer", "diabetes")
MAX_KERNELS = 4096
SOURCES = ("file", "test")  # the keys under [data] that name data
MAX_BATCH = 4096
TEMPLATE = Path(__file__).with_name("template.toml")
_DATA_TABLE = re.compile(rb"(?m)^\W{0,9}(\[\s*data\s*\]|data(\.\w+)?\s*=)")

Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Positive = Annotated[float, Field(gt=0, le=1e100)]


def _source(value: Any) -> Path | InMemory | None:
    if value is None or isinstance(value, InMemory):
        return value
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if not is_in_memory(value):
        raise ValueError(f"should be a file's name, a pair (X, y) or a DataFrame, not {value!r:.60}")
    return in_memory(value)


def _columns(value: Any) -> Any:
    """Take one column for a list of one, and NumPy's and pandas' lists for plain ones."""
    listed = value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else value
    return [listed] if isinstance(listed, str | int) else listed


Source = Annotated[Any, PlainValidator(_source)]
Columns = Annotated[tuple[Column, ...], BeforeValidator(_columns)]


class DataSettings(Section):
    file: Source = None
    test: Source = None
    width: int | None = Field(None, ge=1, le=10**5)
    builtin: Annotated[Literal["ripple", "breast-cancer", "diabetes"] | None, Word] = None
    target: Column | None = None
    positive: str | float | None = None
    standardize: bool = True
    standardize_target: bool | None = None
    points: int | None = Field(None, ge=1, le=10**7)
    holdout: float = Field(0.0, ge=0, lt=1)
    seed: int = Field(0, ge=0)
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    missing: Annotated[Literal["error", "drop", "category"], Word] = "error"
    ignore: Columns = ()
    keep: Columns = ()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.file is None) == (self.builtin is None):
            raise ValueError("give exactly one of file and builtin")
        if self.test is not None and self.holdout:
            raise ValueError("give test or holdout, not both")
        return self

    @property
    def sources(self) -> dict[str, Path | InMemory]:
        return {key: source for key in SOURCES if (source := getattr(self, key)) is not None}


class ModelSettings(Section):
    loss: Annotated[Literal["logcosh", "logistic", "huber", "squared"] | None, Word] = None
    delta: Positive = 1.0
    nu: Positive | None = None
    p: float = Field(2.0, gt=1, allow_inf_nan=True)


class KernelSettings(Section):
    kind: Annotated[Literal["gaussian", "laplacian", "matern"], Word] = "gaussian"
    bandwidth: Positive | None = None
    smoothness: float = 1.5
    columns: Columns | None = None
    name: str | None = Field(None, min_length=1, max_length=80)

    @property
    def unnamed(self) -> Self:
        return self.model_copy(update={"name": None})

    @field_validator("smoothness")
    @classmethod
    def _half_integer(cls, value: float) -> float:
        if value not in (1.5, 2.5):
            raise ValueError(f"should be 1.5 or 2.5, not {value}")
        return value

    @field_validator("columns")
    @classmethod
    def _not_empty(cls, value: tuple[Column, ...] | None) -> tuple[Column, ...] | None:
        if value == ():
            raise ValueError("the list is empty; leave it out to use every column")
        return value


class AlgorithmSettings(Section):
    rule: Annotated[str, Word] = "block"
    theta: Positive | None = None
    offset: float | None = Field(None, ge=0, le=1e100)
    Cq: Positive | None = None
    batch: int = Field(1, ge=1, le=MAX_BATCH)
    features: int = Field(1, ge=1, le=MAX_BATCH)

    @field_validator("rule")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in (*RULES, OWN_RULE):
            raise ValueError(f"unknown rule '{name:.60}'; {suggestion(name, RULES)}")
        return name


class RunSettings(Section):
    seeds: int = Field(64, ge=1, le=10**7)
    steps: int | None = Field(None, ge=1, le=10**12)
    seed: int = Field(0, ge=0)
    precision: Annotated[Literal["single", "double"] | None, Word] = None
    limit: bool = True
    compiled: bool = True

    @property
    def real(self) -> type:
        return np.float32 if self.precision == "single" else np.float64


class Experiment(Section):
    """Everything that decides the result of a run."""

    data: DataSettings
    model: ModelSettings = Field(default_factory=lambda: ModelSettings.parse({}))
    kernels: tuple[KernelSettings, ...] | None = Field(None, min_length=1, max_length=MAX_KERNELS)
    algorithm: AlgorithmSettings = Field(default_factory=lambda: AlgorithmSettings.parse({}))
    run: RunSettings = Field(default_factory=lambda: RunSettings.parse({}))
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)

    @field_validator("sweep", mode="before")
    @classmethod
    def _dotted_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        flat: dict[str, Any] = {}
        for key, value in given.items():
            flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, Mapping) else {key: value}
        swept = {_sweep_key(key): values for key, values in flat.items()}
        for key in (f"data.{name}" for name in SOURCES):
            if isinstance(swept.get(key), list | tuple) and any(map(is_in_memory, swept[key])):
                raise ValueError(f"{key} can be swept only over files")
        return swept

    def _tables(self) -> dict[str, Any]:
        """Return the settings in the layout of the file, with any data that is in memory."""
        left_out: dict[str, Any] = {"data": set(SOURCES)} | ({} if self.sweep else {"sweep": True})
        tables = self.model_dump(exclude_none=True, exclude=left_out)
        return tables | {"data": self.data.sources | tables["data"]}

    def as_dict(self) -> dict[str, Any]:
        """Return the settings as plain values, in the layout of the file. Data in memory is only described."""
        tables = self._tables()
        return tables | {"data": tables["data"] | {key: str(source) for key, source in self.data.sources.items()}}

    def to_toml(self) -> str:
        """Return the text of an experiment file with these settings."""
        return tomli_w.dumps(self.as_dict())

    def updated(self, changes: Mapping[str, Any]) -> "Experiment":
        """Return a copy with `changes` made, such as `{"theta": 50}`. A setting that is changed is no longer swept."""
        return _with_changes(self._tables(), changes)

    @property
    def files(self) -> list[Path]:
        """The data files that it reads."""
        named = [*self.data.sources.values(), *(name for key in SOURCES for name in self.sweep.get(f"data.{key}", ()))]
        return [Path(name) for name in named if isinstance(name, str | Path)]

    def __getitem__(self, key: str) -> Any:
        table, name = full_key(key).split(".")[:2]
        return getattr(getattr(self, table), name)


_TABLES: dict[str, type[Section]] = {
    "data": DataSettings,
    "model": ModelSettings,
    "algorithm": AlgorithmSettings,
    "run": RunSettings,
    "kernels": KernelSettings,
}
_SHORT_KEYS = {name: f"{table}.{name}" for table, kind in _TABLES.items() for name in kind.model_fields}


def full_key(key: str) -> str:
    """Return `algorithm.theta` for `theta`. A key that names its table stays as it is."""
    key = named(key)
    if "." in key or key in Experiment.model_fields:
        return key
    if key not in _SHORT_KEYS:
        raise InputError(f"unknown key '{key}'; {suggestion(key, _SHORT_KEYS)}")
    return _SHORT_KEYS[key]


def _sweep_key(key: str) -> str:
    return key if key == "m" else full_key(key)


def _changed(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in changes.items():
        table, _, name = full_key(key).partition(".")
        if not name:
            settings[table] = value
        elif table == "kernels":
            number, _, field = name.rpartition(".")
            kernels = settings.get("kernels") or []
            chosen = [kernel for k, kernel in enumerate(kernels, 1) if number in ("", str(k))]
            if not chosen:
                raise InputError(f"{key}: there is no such kernel; give [[kernels]] tables, which count from 1")
            for kernel in chosen:
                kernel[field] = value
        elif isinstance(settings.setdefault(table, {}), dict):
            settings[table][name] = value
    return settings


def _overlap(first: str, second: str) -> bool:
    """Return whether two keys set a common value, as kernels.bandwidth and kernels.2.bandwidth do."""
    first, second = sorted((first, second), key=len)
    return second.startswith(f"{first}.") or first in (second, re.sub(r"\.\d+\.", ".", second))


def _with_changes(settings: dict[str, Any], changes: Mapping[str, Any]) -> Experiment:
    experiment = Experiment.parse(_changed(settings, changes))
    keys = {full_key(key): value for key, value in changes.items()}
    newly_swept = {_sweep_key(key.removeprefix("sweep.")) for key in keys if key.startswith("sweep.")}
    sweep = dict(experiment.sweep)
    for key, swept in itertools.product(keys, experiment.sweep):
        if "." in key and keys[key] is not None and _overlap(key, swept):
            if key != swept or "sweep" in keys or swept in newly_swept:
                raise InputError(f"{key} is set while {swept} is swept; leave one of them out")
            del sweep[swept]
    return experiment.model_copy(update={"sweep": sweep})


def _is_experiment(path: Path) -> bool:
    """Tell an experiment from data, which comes under any name. Every experiment has a table called data."""
    if path.suffix.lower() == ".toml":
        return True
    try:
        with path.open("rb") as file:
            return bool(_DATA_TABLE.search(file.read(2**16)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _located_in(folder: Path, experiment: Experiment) -> Experiment:
    """Return the experiment with the full paths of its data files."""

    def located(name: Any) -> Any:
        return (folder / name).resolve() if isinstance(name, str | Path) else name

    data = experiment.data.model_copy(update={key: located(name) for key, name in experiment.data.sources.items()})
    sweep = dict(experiment.sweep)
    for key in sweep.keys() & {f"data.{name}" for name in SOURCES}:
        sweep[key] = [str(located(name)) for name in sweep[key]]
    return experiment.model_copy(update={"data": data, "sweep": sweep})


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"'{text}' should look like run.seeds=64")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value  # a bare word, such as rule=dual


def load_experiment(source: Any, overrides: Mapping[str, Any] | Iterable[str] = ()) -> Experiment:
    """Read an experiment from a TOML file or a mapping like one, or take the defaults for some data.

    The data may be a file, a built-in name, a pair (X, y) or a DataFrame.
    `overrides` is a mapping such as `{"run.seeds": 8}` or a list such as `["run.seeds=8"]`.
    """
    changes = overrides if isinstance(overrides, Mapping) else dict(map(_assignment, overrides))
    folder = Path()
    if isinstance(source, Mapping):
        settings = Experiment.parse(source)._tables()
    elif not isinstance(source, str | os.PathLike):
        settings = {"data": {"file": in_memory(source)}}
    elif str(source) in BUILTINS and not Path(source).is_file():
        settings = {"data": {"builtin": str(source)}}
    elif not Path(source).exists() and not Path(source).suffix:
        raise InputError(f"'{source}' is neither a file nor a built-in data set; {suggestion(str(source), BUILTINS)}")
    elif Path(source).suffix.lower() in (".csv", ".tsv", ".libsvm") or not _is_experiment(Path(source)):
        settings = {"data": {"file": str(source)}}
    else:
        settings, folder = read_toml(Path(source)), Path(source).parent
    return _located_in(folder, _with_changes(settings, changes))


def write_template(path: str | Path = "experiment.toml", template: Path = TEMPLATE) -> Path:
    """Write a commented experiment file, or a copy of another template. An existing file is left alone."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} already exists; choose another name")
    with replacing(path) as draft:
        draft.write_bytes(template.read_bytes())
    return path
