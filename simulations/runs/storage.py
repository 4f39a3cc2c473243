"""Saved runs: one .npz of plain arrays, with a JSON text `meta` for everything else. No pickles."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.common.writing import replacing

from ..inputs.data import Dataset
from ..inputs.encoding import Encoding, Scaling
from ..inputs.settings import Experiment
from ..theory.limit import Limit
from ..theory.optimum import Optimum
from .constants import RunConstants
from .memory import available, refusing_exhaustion
from .results import Run
from .sweeps import Sweep

FORMAT_VERSION = 4
_UNSAVED = ("own", "label")


def _split(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """Move the arrays within `value` to `arrays`, and leave their names in their place."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, Experiment):
        return value.as_dict()
    if isinstance(value, Optimum | Limit | RunConstants):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: _split(item, f"{name}.{key}", arrays) for key, item in value.items()}
    return value


def _training_record(data: Dataset, name: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """The categories are a list of pairs, since a user's column may have any name."""
    parts = {"encoding": list(data.encoding.categories.items()), "scaling": data.scaling and data.scaling._asdict()}
    return dict(_split(vars(data) | parts, name, arrays))


def _training(record: dict[str, Any]) -> Dataset:
    parts: dict[str, Any] = {
        "encoding": Encoding(dict(record["encoding"])),
        "labels": record["labels"] and tuple(record["labels"]),
        "scaling": record["scaling"] and Scaling(**record["scaling"]),
    }
    return Dataset(**record | parts)


def save_runs(runs: Sequence[Run], path: Path) -> None:
    """Write runs, leaving any earlier file in place until the new one is whole."""
    arrays: dict[str, Any] = {}
    records: list[dict[str, Any]] = []
    trainings: dict[Dataset | None, dict[str, Any]] = {}
    for k, run in enumerate(runs):
        if run.training and run.training not in trainings:  # the runs of a sweep share one copy
            trainings[run.training] = _training_record(run.training, f"run{k}.training", arrays)
        saved = {field.name: getattr(run, field.name) for field in fields(run) if field.name not in _UNSAVED}
        records.append(_split(saved, f"run{k}", arrays) | {"training": trainings.get(run.training)})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, meta=json.dumps(records), **arrays)


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """There a target was left alone unless the settings said otherwise, and two things were not yet recorded."""
    record["experiment"]["data"].setdefault("standardize_target", False)
    return record | {"extensions": [], "noise_gain": None}


def _from_version_2(record: dict[str, Any]) -> dict[str, Any]:
    """There every step drew one point and one feature, under a named rule."""
    record["identity"] |= {"batch": "1", "features": "1"}
    return record | {"own_rule": None}


def _from_version_3(record: dict[str, Any]) -> dict[str, Any]:
    """There the training points were not kept, and kernels had no names."""
    added = {"training": None, "baselines": None, "target_is_scaled": False}
    return record | added | {"kernel_names": [None] * record["constants"]["m"]}


def _migrated(record: dict[str, Any], version: int) -> dict[str, Any]:
    for migrate in (_from_version_1, _from_version_2, _from_version_3)[version - 1 :]:
        record = migrate(record)
    return record


def _run(record: dict[str, Any]) -> Run:
    kinds = {"optimum": Optimum, "attractor": Optimum, "limit": Limit, "constants": RunConstants}
    parts = {name: record[name] and kind(**record[name]) for name, kind in kinds.items()}
    parts |= {"experiment": Experiment.parse(record["experiment"]), "chosen": tuple(record["chosen"])}
    parts["kernel_names"] = tuple(record["kernel_names"])
    parts["training"] = record["training"] and _training(record["training"])
    return Run(**record | parts)


@refusing_exhaustion()
def load_runs(path: Path) -> list[Run]:
    """Return the runs in a saved file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > available():
                raise InputError(f"{path} unpacks to more than the free memory")
        with np.load(path, allow_pickle=False) as saved:
            if (version := int(saved["format_version"])) > FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}, newer than {FORMAT_VERSION}; upgrade triply")
            array = cache(saved.__getitem__)
            records = json.loads(str(saved["meta"]), object_hook=lambda d: array(d["$array"]) if "$array" in d else d)
        runs = [_run(_migrated(record, version)) for record in records]
        if not runs or any(run.paths["e"].shape != (len(run.trajectories), len(run.t)) for run in runs):
            raise ValueError
        return runs
    except (InputError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception:  # damage can surface in the archive, in zlib, in an array's header or in the JSON
        raise InputError(f"{path} is truncated, damaged or not a saved run") from None


def as_result(runs: Sequence[Run]) -> Run | Sweep:
    return Sweep(runs) if runs[0].point else runs[0]


def load_run(path: str | Path) -> Run | Sweep:
    """Open a saved run, or a saved sweep."""
    return as_result(load_runs(Path(path)))
