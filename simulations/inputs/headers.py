"""What stands above a delimited file's data: titles, and a header as people, pandas, R and NumPy write it."""

import re
from collections import Counter

import pandas as pd

from triply.common.errors import InputError

from .cells import MISSING, is_numeric, split_rows
from .columns import LEAST_ROWS

_LAST_COMMENT = re.compile(r"(?P<earlier>(?:\s*#.*\n)*?)\s*# *(?P<names>\S.*\n)(?P<row> *[^#\s].*)")


def with_commented_header(text: str, separator: str) -> str:
    """Uncomment the names that numpy.savetxt writes above the first row, as in `# y,a,b`."""
    if found := _LAST_COMMENT.match(text):
        names, row = (pd.Series(split_rows(found[part].strip(), separator)[0], dtype=str) for part in ("names", "row"))
        if len(names) == len(row) and not is_numeric(names).any() and is_numeric(row).all():
            return found["earlier"] + text[found.start("names") :]
    return text


def lacks_corner(cells: pd.DataFrame, widths: list[int]) -> bool:
    """Return whether the first line names every column but a first one of row names, as R writes a table."""
    first, *others = widths
    if first < 2 or set(others) != {first + 1} or cells.shape[1] != first + 1 or is_numeric(cells.iloc[0]).any():
        return False
    row_names, last = cells.iloc[1:, 0], cells.iloc[1:, -1]
    are_measurements = (is_numeric(row_names) & ~row_names.str.isdigit()).any()
    return row_names.is_unique and not are_measurements and (last != "").any()


def title_lines(cells: pd.DataFrame, filled: pd.Series) -> int:
    """Count the short lines of text above the table. Unless a header follows them, each must be a single cell."""
    usual = Counter(filled.tolist()[::-1]).most_common(1)[0][0]
    full = (filled >= usual) | (filled == usual - 1) & (cells.iloc[:, 0] == "")
    first = int(full.argmax())
    above = [is_numeric(row[row != ""]) for _, row in cells.iloc[: min(first, 50)].iterrows()]
    headed = not is_numeric(cells.iloc[first]).any()
    return first if all(not row.all() and (headed or len(row) == 1) for row in above) else 0


def _counted_names(line: pd.Series) -> int:
    """Return k if a line is 0, 1, ..., k − 1, as pandas names an array's columns, and at most a target's name more."""
    names = line.iloc[1:] if line.iloc[0] == "" else line
    counted = next((k for k, name in enumerate(names) if name != str(k)), len(names))
    rest = names.iloc[counted:]
    is_target = (rest == "0") | ~is_numeric(rest)
    return counted if counted > 1 and len(rest) <= 1 and is_target.all() else 0


def _stands_over_fractions(first: pd.Series, body: pd.DataFrame) -> bool:
    """Return whether a whole number of the first line heads a column in which no other value is written so."""
    under_wholes = body.loc[:, first.str.isdigit()]
    return len(body) >= LEAST_ROWS and under_wholes.apply(lambda column: column.str.contains("[.,]").all()).any()


def has_header(cells: pd.DataFrame) -> bool:
    first, body = cells.iloc[0], cells.iloc[1:201]
    counted = _counted_names(first)
    if counted and _stands_over_fractions(first, body):
        return True
    numbers = body.apply(lambda column: is_numeric(column).mean() > 0.5) if len(body) else first != first
    present = ~first.str.lower().isin(MISSING)
    if numbers.any():
        named = ~is_numeric(first)[numbers & present]
        counting = first.tolist() in ([str(k + start) for k in range(len(first))] for start in (0, 1))
    else:
        named, counting = ~(body == first).any()[present], False
    if counting or counted > 2 or named.any() != named.all():
        raise InputError(f"line {first.name} could be a header or data; set header = true or false under [data]")
    return bool(named.any())


def under_header(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """Return the rows below the first, with that as their columns' names."""
    header, cells = cells.iloc[0], cells.iloc[1:]
    if header.iloc[0] == "" and cells.iloc[:, 0].is_unique:
        remarks.append("skipped the unnamed first column of row labels")
        header, cells = header.iloc[1:], cells.iloc[:, 1:]
    if (header == "").any():
        raise InputError(f"column {(header == '').idxmax() + 1} has no name on line {header.name}")
    if _counted_names(header) and header.duplicated().iloc[-1]:
        header = header.where(~header.duplicated(), "0.1")  # the target's name, as pandas would read it back
    if header.duplicated().any():
        raise InputError(f"two columns are named '{header[header.duplicated()].iloc[0]}'")
    if (repeats := (cells == header).all(axis=1)).any():
        raise InputError(f"line {repeats.idxmax()} repeats the header")
    return cells.set_axis(header.tolist(), axis=1)
