"""Writing files so that nothing is lost: atomically, and never over what should stay."""

import itertools
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import InputError


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not an ordinary file'}")
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):  # root has access to everything
        raise InputError(f"cannot write {path}: it is read-only")


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """Yield a place beside the file that `path` leads to, with the same name."""
    try:
        _require_replaceable(path)
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".triply-", dir=folder) as scratch:
            yield Path(scratch, path.name)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def require_writable(path: Path) -> None:
    """Fail now, rather than after the work, if `path` cannot be written."""
    with _draft(path) as draft:
        draft.write_bytes(b"\0")


def _is_same(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def require_separate(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Fail if an output would replace an input or another output, by whatever name or link."""
    written = list(filter(None, outputs))
    for output, source in itertools.product(written, filter(None, inputs)):
        if _is_same(output, source):
            raise InputError(f"writing {output} would replace the input {source}; choose another name")
    for first, second in itertools.combinations(written, 2):
        if _is_same(first, second):
            raise InputError(f"two outputs would both be {first}; choose another name for one")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path`, and its permissions, only once it is whole."""
    with _draft(path) as draft:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path.resolve())


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep other runs from writing `path` meanwhile. The lock ends with this process, however that ends."""
    from filelock import FileLock, Timeout

    require_writable(path)
    marker = path.resolve().with_name(f".{path.resolve().name}.lock")
    try:
        lock = FileLock(marker, blocking=False).acquire()
    except Timeout:
        raise InputError(f"another run is writing {path}; wait for it, or choose another file") from None
    except OSError as error:
        raise InputError(f"cannot lock {path}: {error.strerror or error}") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                marker.unlink()


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text with Unix line ends."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: Any, path: Path) -> None:
    """Write a data frame. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with replacing(path) as draft:
        table.replace(r"^([=+@-])", r"'\1", regex=True).to_csv(draft, index=False, lineterminator="\n")
