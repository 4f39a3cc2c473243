"""Writing closed obligations to a folder, for another solver to check."""

import re
from collections.abc import Iterable
from pathlib import Path

from triply.common.errors import InputError
from triply.common.writing import write_text

from .kernel import Script

SMTLIB_HEADING = "(set-logic QF_NRA)\n(set-info :status unsat)\n"


def _is_ours(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline().startswith("; ") and file.read(len(SMTLIB_HEADING)) == SMTLIB_HEADING


def write_scripts(closed: Iterable[Script], folder: Path) -> list[Path]:
    """Write a file for each, and remove those of an earlier run. No other file is touched."""
    scripts = list(
        dict.fromkeys(f"; {name}: {goal}\n{SMTLIB_HEADING}{text}\n(check-sat)\n" for name, goal, text in closed)
    )
    paths = [folder / f"obligation-{number:02}.smt2" for number in range(1, len(scripts) + 1)]
    try:
        present = [path for path in folder.glob("*.smt2") if re.fullmatch(r"obligation-\d+", path.stem)]
        earlier = [path for path in present if _is_ours(path)]
        if in_the_way := sorted(set(paths) & set(present) - set(earlier)):
            raise InputError(f"{in_the_way[0]} was not written by triply; move it, or choose another folder")
        for path in earlier:
            path.unlink()
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    for path, script in zip(paths, scripts, strict=True):
        write_text(script, path)
    return paths
