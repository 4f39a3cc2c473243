"""Reading text, and TOML into validated tables."""

import bz2
import gzip
import lzma
import tomllib
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import InputError, suggestion

MAX_TOML_BYTES = 2**20
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Section(BaseModel):
    """A frozen TOML table whose misspelt keys get a suggestion."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key, value in given.items() if isinstance(given, Mapping) else ():
            if key not in fields:
                raise ValueError(f"unknown key '{key}'; {suggestion(str(key), fields)}")
            if isinstance(value, bool) and "bool" not in str(fields[key].annotation):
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
    """Return the text of a UTF-8 file, which may be compressed. It may have at most `max_bytes` once unpacked."""
    try:
        with UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = file.read(max_bytes + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > max_bytes:
        raise InputError(f"{path} holds more than the limit of {max_bytes >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it with the UTF-8 encoding")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    """Return the contents of a TOML file."""
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        hint = (
            "; put text with backslashes, such as LaTeX, in single quotes"
            if "\\" in str(error) or "hex" in str(error)
            else ""
        )
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
