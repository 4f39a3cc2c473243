"""Saved runs: one .npz of plain arrays, with a JSON text `meta` for everything else. No pickles."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .files import replacing
from .limit import Limit
from .memory import available
from .optimum import Optimum
from .results import Run, Sweep
from .settings import Experiment

FORMAT_VERSION = 1


def _split(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """Move the arrays within `value` to `arrays`, and leave their names in their place."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, Experiment):
        return value.as_dict()
    if isinstance(value, Optimum | Limit):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: _split(item, f"{name}.{key}", arrays) for key, item in value.items()}
    return value


def save_runs(runs: Sequence[Run], path: Path) -> None:
    """Write runs, leaving any earlier file in place until the new one is whole."""
    arrays: dict[str, Any] = {}
    records = [
        _split({field.name: getattr(run, field.name) for field in fields(run)}, f"run{k}", arrays)
        for k, run in enumerate(runs)
    ]
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, meta=json.dumps(records), **arrays)


def _run(record: dict[str, Any]) -> Run:
    kinds = {"optimum": Optimum, "attractor": Optimum, "limit": Limit}
    parts = {name: record[name] and kind(**record[name]) for name, kind in kinds.items()}
    parts |= {"experiment": Experiment.parse(record["experiment"]), "chosen": tuple(record["chosen"])}
    return Run(**record | parts)


def load_runs(path: Path) -> list[Run]:
    """Return the runs in a saved file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > available():
                raise InputError(f"{path} unpacks to more than the free memory")
        with np.load(path, allow_pickle=False) as saved:
            if (version := int(saved["format_version"])) > FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}, newer than {FORMAT_VERSION}; upgrade triply")
            records = json.loads(str(saved["meta"]), object_hook=lambda d: saved[d["$array"]] if "$array" in d else d)
        return [_run(record) for record in records]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError):
        raise InputError(f"{path} is truncated, damaged or not a saved run") from None


def as_result(runs: Sequence[Run]) -> Run | Sweep:
    return Sweep(runs) if runs[0].point else runs[0]


def load_run(path: str | Path) -> Run | Sweep:
    """Open a saved run, or a saved sweep."""
    return as_result(load_runs(Path(path)))
