"""CSV, TSV and LIBSVM files as tables whose columns are numbers or text, and whose index is the line number.

What cannot be read in exactly one way is refused, with its line and column.
"""

import contextlib
import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from .errors import InputError, suggestion
from .files import read_text
from .settings import Column, DataSettings

MAX_BYTES = 2**28
MAX_CELLS = 10**8
MISSING = ["", "na", "n/a", "nan", "null", "?", "-", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"]
_SPARSE_ROW = re.compile(r"\s*[^\s,;]+(\s+(qid|\d+):[^\s:;]+)+\s*(#.*)?$")
_DECORATED_NUMBER = r"[-+(]?\s*[$€£¥]?\s*[-+]?[\d.,'’ ]*\d[\d.,'’ ]*(e[-+]?\d+)?\s*[%$€£¥)]?-?"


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


def read_table(path: Path, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    """Return the table in a file, and remarks on what was left out of it."""
    text = read_text(path, MAX_BYTES).replace("\u2212", "-").replace("\u00a0", " ")
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    remarks: list[str] = []
    try:
        if not lines:
            raise InputError("it holds no data")
        if any(_SPARSE_ROW.match(line) for line in lines[-20:]):
            table = _read_libsvm(text)
        else:
            table = _read_delimited(text, _separator(lines), settings, remarks)
        return _complete_rows(table, settings, remarks), remarks
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _read_libsvm(text: str) -> pd.DataFrame:
    from sklearn.datasets import load_svmlight_file

    rows = {number: line for number, line in enumerate(text.split("\n"), 1) if line.split("#")[0].strip()}
    try:
        x, y = load_svmlight_file(io.BytesIO(text.encode()))
    except (ValueError, OverflowError):
        for number, line in rows.items():
            try:
                load_svmlight_file(io.BytesIO(line.encode()))
            except (ValueError, OverflowError) as error:
                raise InputError(f"line {number} is not LIBSVM's 'label index:value ...' ({error})") from None
        raise
    if x.shape[0] * x.shape[1] > MAX_CELLS:
        raise InputError(f"{x.shape[0]} rows of {x.shape[1]} features pass the limit of {MAX_CELLS:.0e} cells")
    names = [f"x{k + 1}" for k in range(x.shape[1])]
    return pd.DataFrame(np.column_stack([x.toarray(), y]), index=list(rows), columns=[*names, "label"])


def _separator(lines: list[str]) -> str:
    """Return the first of tab, semicolon, bar, comma and space that splits most of the last lines."""
    for separator in "\t;|, ":
        widths = [len(row) for row in _rows("\n".join(lines[-50:]), separator)]
        if sum(width > 1 for width in widths) > len(widths) / 2:
            return separator
    raise InputError("it should have at least two columns, split by commas, semicolons or tabs")


def _rows(text: str, separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it cannot be split into cells ({error})") from None


def _cells(text: str, separator: str, remarks: list[str]) -> pd.DataFrame:
    """Return the table's cells as text, without empty rows and columns, comments or titles."""
    if "#" in text or text.startswith("sep="):
        text = re.sub(rf"(?m)^ *#([ #].*|[^\n{separator}]*)$|\Asep=.$", "", text)
    widths = [len(row) for row in _rows(text, separator)]
    if max(widths) * len(widths) > MAX_CELLS:
        raise InputError(f"it passes the limit of {MAX_CELLS:.0e} cells")
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(max(widths)),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"it cannot be split into cells ({str(error).strip()})") from None
    cells = cells.apply(lambda column: column.str.strip()).set_axis(range(1, len(cells) + 1))
    filled = (cells != "").sum(axis=1)
    cells, filled = cells[filled > 0], filled[filled > 0]
    if cells.empty:
        raise InputError("it holds no data")
    titles = _title_lines(cells, filled)
    if titles:
        remarks.append(f"skipped {titles} title line(s)")
    cells = cells.iloc[titles:]
    width = Counter(widths[line - 1] for line in cells.index).most_common(1)[0][0]
    if (long := (cells.iloc[:, width:] != "").any(axis=1)).any():
        raise InputError(f"line {long.idxmax()} has more cells than the other lines, which have {width}")
    return cells.loc[:, (cells != "").any()]


def _title_lines(cells: pd.DataFrame, filled: pd.Series) -> int:
    """Count the short lines of text above the table. Unless a header follows them, each must be a single cell."""
    usual = Counter(filled.tolist()[::-1]).most_common(1)[0][0]
    full = (filled >= usual) | (filled == usual - 1) & (cells.iloc[:, 0] == "")
    first = int(full.argmax())
    above = [_numeric(row[row != ""]) for _, row in cells.iloc[: min(first, 50)].iterrows()]
    headed = not _numeric(cells.iloc[first]).any()
    return first if all(not row.all() and (headed or len(row) == 1) for row in above) else 0


def _numeric(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(_DECORATED_NUMBER, case=False)


def _has_header(cells: pd.DataFrame) -> bool:
    first, body = cells.iloc[0], cells.iloc[1:201]
    numbers = body.apply(lambda column: _numeric(column).mean() > 0.5) if len(body) else first != first
    present = ~first.str.lower().isin(MISSING)
    if numbers.any():
        named = ~_numeric(first)[numbers & present]
        counting = first.tolist() in ([str(k + start) for k in range(len(first))] for start in (0, 1))
    else:
        named, counting = ~(body == first).any()[present], False
    if counting or named.any() != named.all():
        raise InputError(f"line {first.name} could be a header or data; set header = true or false under [data]")
    return bool(named.any())


def _read_delimited(text: str, separator: str, settings: DataSettings, remarks: list[str]) -> pd.DataFrame:
    cells = _cells(text, separator, remarks)
    if _has_header(cells) if settings.header is None else settings.header:
        header, cells = cells.iloc[0], cells.iloc[1:]
        if header.iloc[0] == "" and cells.iloc[:, 0].is_unique:
            remarks.append("skipped the unnamed first column of row labels")
            header, cells = header.iloc[1:], cells.iloc[:, 1:]
        if (header == "").any():
            raise InputError(f"column {(header == '').idxmax() + 1} has no name on line {header.name}")
        if header.duplicated().any():
            raise InputError(f"two columns are named '{header[header.duplicated()].iloc[0]}'")
        if (repeats := (cells == header).all(axis=1)).any():
            raise InputError(f"line {repeats.idxmax()} repeats the header")
        cells.columns = header.tolist()
    else:
        cells.columns = [f"x{k + 1}" for k in range(cells.shape[1])]
    if cells.empty:
        raise InputError("it holds no data")
    if cells.iloc[-1].str.fullmatch("(grand )?total|sum|average|mean", case=False).any():
        raise InputError(f"line {cells.index[-1]} looks like a row of totals; delete it")
    cells = cells.drop(columns=[find_column(list(cells), column) for column in settings.ignore])
    decimal = settings.decimal or _decimal_mark(cells, separator)
    return pd.DataFrame({name: _typed(cells[name], decimal) for name in cells})


def _decimal_mark(cells: pd.DataFrame, separator: str) -> str:
    """Return the comma if a number has one. A mark that could group thousands wherever it stands is refused."""
    for mark in ",." if separator == ";" else ",":
        if not any(mark in "".join(cells[name].tolist()) for name in cells):
            continue
        flat = cells.stack()
        marked = flat[flat.str.fullmatch(rf"[-+]?\d*[{mark}]\d+([eE][-+]?\d+)?")]
        if marked.empty:
            continue
        if marked.str.fullmatch(r"[-+]?[1-9]\d{0,2}.\d{3}").all():
            line, name = marked.index[0]
            raise InputError(
                f"line {line}, column '{name}': the mark in '{marked.iloc[0]}' could be for decimals or thousands; "
                f'set decimal = "{mark}" under [data], or save the numbers without grouping'
            )
        return mark
    return "."


def _typed(cells: pd.Series, decimal: str) -> pd.Series:
    """Return a column as numbers, or as lower-case text if none of it is a number. Missing values become NaN."""
    with contextlib.suppress(ValueError):  # the usual case, at a fraction of the cost
        if decimal == "." and "_" not in "".join(cells.tolist()):
            return cells.astype(object).astype(float)
    cells = cells.str.lower()
    cells = cells.mask(cells.isin(MISSING))
    plain = cells if decimal == "." else cells.str.translate(str.maketrans(",.", ".,"))
    unread = pd.to_numeric(plain, errors="coerce").isna() & cells.notna()
    if not unread.any():
        return plain.astype(object).astype(float)  # to_numeric may be off in the last digit
    units = cells.dropna().str.extract(r"^[-+]?[\d.,]+\s*(\D+)$")[0]
    measured = units.notna().all() and units.nunique() == 1
    if unread.sum() < cells.notna().sum() or _numeric(cells.dropna()).all() or measured:
        line = unread.idxmax()
        raise InputError(f"line {line}, column '{cells.name}': '{cells[line]:.40}' is not a plain number")
    return cells.str.normalize("NFKC")


def _complete_rows(table: pd.DataFrame, settings: DataSettings, remarks: list[str]) -> pd.DataFrame:
    numbers = table.select_dtypes("number")
    faults = {"is infinite or above 1e100": numbers.abs() > 1e100}
    if settings.missing == "error":
        faults['is missing; set missing = "drop" under [data] to leave such rows out'] = table.isna()
    for fault, where in faults.items():
        if where.any(axis=None):
            line = where.any(axis=1).idxmax()
            raise InputError(f"line {line}, column '{where.loc[line].idxmax()}': the value {fault}")
    complete = table.dropna()
    if complete.empty:
        raise InputError("every row has a missing value")
    if len(complete) < len(table):
        remarks.append(f"dropped {len(table) - len(complete)} row(s) with missing values")
    return complete
