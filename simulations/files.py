"""Reading TOML into validated tables, and writing files safely."""

import os
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import InputError, suggestion

MAX_TOML_BYTES = 2**20


class Table(BaseModel):
    """A frozen TOML table whose misspelt keys get a suggestion."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggestion(str(key), cls.model_fields)}")
            if isinstance(value, bool) and "bool" not in str(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be {str(value).lower()}")
        return given

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate `given`, and report the first fault in one line."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
            message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if fault["type"] == "missing":
                message = "is required"
            elif fault["type"] != "value_error":
                message += f", not {fault['input']!r:.60}"
            raise InputError(f"{where[1:]}: {message}" if where else message) from None


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of a UTF-8 file of at most `max_bytes`."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it with the UTF-8 encoding")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    """Return the contents of a TOML file."""
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".triply-", dir=path.parent) as folder:
            yield Path(folder, path.name)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def require_writable(path: Path) -> None:
    """Fail now, rather than after the work, if `path` cannot be written."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    with _writing(path) as draft:
        draft.write_bytes(b"\0")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only once it is whole."""
    with _writing(path) as draft:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text with Unix line ends."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: Any, path: Path) -> None:
    """Write a data frame. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with replacing(path) as draft:
        table.replace(r"^([=+@-])", r"'\1", regex=True).to_csv(draft, index=False, lineterminator="\n")
