"""What a column is: the one that a user names, categories, or mere row numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import nullcontext, suppress
from fnmatch import translate

import numpy as np

from triply.common.errors import InputError, suggestion

Column = str | int

MAX_CELLS = 10**8
MAX_COLUMNS = 10**5
LEAST_ROWS = 10  # in which counting up is no accident
_IDENTIFIER = re.compile(r"(?i:id|idx|index|row|rownames?|no\.?|#|unnamed: ?\d+(\.\d+)?|.*[ _.]id)|.*[a-z]I[dD]")


def require_size(rows: int, columns: int) -> None:
    """Refuse a table, in any format, that is too large to hold densely."""
    if columns > MAX_COLUMNS:
        raise InputError(f"its {columns} columns pass the limit of {MAX_COLUMNS}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows} rows of {columns} columns pass the limit of {MAX_CELLS:.0e} cells")


def find_column(names: list[str], column: Column) -> str:
    """Return the name that `column` means: a name in any letter case, or a number from 1."""
    if isinstance(column, int):
        if not 1 <= column <= len(names):
            raise InputError(f"there is no column {column}; they count from 1 to {len(names)}")
        return names[column - 1]
    matches = [column] if column in names else [name for name in names if name.lower() == column.strip().lower()]
    if len(matches) != 1:
        raise InputError(f"there is no column '{column}'; {suggestion(column, names)}")
    return matches[0]


def respellings(names: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """Pair each name with the wanted one that differs only in letter case, where just one can be meant."""
    spare, lacking = set(names) - set(wanted), set(wanted) - set(names)
    spellings = Counter(name.lower() for name in (*spare, *lacking))
    meant = {name.lower(): name for name in lacking}
    return {name: meant[name.lower()] for name in spare if name.lower() in meant and spellings[name.lower()] == 2}


def _range(names: list[str], text: str) -> list[str] | None:
    """Return the columns of `x1..x76` or `1..76`, with both ends. A colon or a dash may stand for the dots."""
    for mark in re.finditer(r"\.\.+|[:–-]", text):
        ends = (end.strip() for end in (text[: mark.start()], text[mark.end() :]))
        written = [int(end) if end.isdecimal() and end not in names else end for end in ends]
        with suppress(InputError) if mark[0] in "–-" else nullcontext():  # a dash may be part of a name
            first, last = (names.index(find_column(names, end)) for end in written)
            if first > last:
                raise InputError(f"the range '{text}' runs backwards")
            return names[first : last + 1]
    return None


def _selected(names: list[str], column: Column) -> list[str]:
    if isinstance(column, int) or column.strip().lower() in map(str.lower, names):
        return [find_column(names, column)]
    if set(column) & set("*?["):
        matches = re.compile(translate(column.strip()), re.IGNORECASE).match
        if found := list(filter(matches, names)):
            return found
        raise InputError(f"no column matches '{column}'; they are {names[0]} to {names[-1]}")
    return _range(names, column) or [find_column(names, column)]


def find_columns(names: list[str], columns: Iterable[Column]) -> list[str]:
    """Return the names that a list means. Each entry is a column, a range such as `x1..x76`, or a pattern."""
    known = set(names)
    groups = (
        [column] if isinstance(column, str) and column in known else _selected(names, column) for column in columns
    )
    return list(dict.fromkeys(name for group in groups for name in group))


def category(text: str) -> str:
    """Return the category that a cell means, whatever its letter case, spacing or final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).removesuffix(".")


def is_row_number(name: str, values: np.ndarray, lines: np.ndarray, *, is_first: bool) -> bool:
    """Return whether a column only identifies the rows. In a file that is sorted by its target, it would leak that.

    It has a different whole number in each row, and is named as an identifier, or comes first and counts the lines.
    """
    if values.dtype.kind != "f" or not (is_first or _IDENTIFIER.fullmatch(name)):
        return False
    if _IDENTIFIER.fullmatch(name):
        return len(np.unique(values)) == len(values) and bool((values == values.round()).all())
    rises = np.diff(values)
    counts_lines = values[0] in (0, 1) and ((rises == 1) | (rises == np.diff(lines))).all()
    return len(values) >= LEAST_ROWS and bool(counts_lines)
