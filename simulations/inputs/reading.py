"""CSV, TSV and LIBSVM files as tables whose columns are numbers or text, and whose index is the line number.

What cannot be read in exactly one way is refused, with its line and column.
"""

import contextlib
import io
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from triply.common.errors import InputError, located
from triply.common.files import read_text

from . import libsvm
from .cells import MISSING, is_numeric, split_rows
from .columns import category, find_columns, require_size, respellings
from .headers import has_header, lacks_corner, title_lines, under_header, with_commented_header
from .in_memory import InMemory
from .settings import DataSettings

MAX_BYTES = 2**28
# The keys of a table's `attrs`: its columns before any were left out, and whether an absent one means 0.
ALL_COLUMNS, IS_SPARSE = "all columns", "is sparse"
SAMPLE_CHARACTERS = 2**16  # from which the separator is told, unless one line is longer


def only_columns(table: pd.DataFrame, wanted: Collection[str]) -> pd.DataFrame:
    """Return those of the wanted columns that a table has, under those names, whatever its own letter case."""
    renamed = table.rename(columns=respellings(list(table), wanted))
    return renamed[renamed.columns.intersection(wanted)]


def read_table(
    source: Path | InMemory, settings: DataSettings, wanted: Collection[str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table without its ignored columns, or with only those `wanted`, and remarks on what was left out."""
    remarks: list[str] = []

    def chosen(table: pd.DataFrame) -> pd.DataFrame:
        if wanted is None:
            kept = table.drop(columns=find_columns(list(table), settings.ignore))
        else:
            kept = only_columns(table, wanted)
        kept.attrs[ALL_COLUMNS] = list(table)
        return kept

    if isinstance(source, InMemory):
        return typed_frame(chosen(source.frame), settings, remarks), remarks
    text = read_text(source, MAX_BYTES).replace("\u2212", "-").replace("\u00a0", " ")
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    with located(source.name):
        if not lines:
            raise InputError("it holds no data")
        if any(line.lower().startswith("@relation") for line in lines[:500]):
            raise InputError("it is ARFF, which is not read; save it as CSV")
        if any(libsvm.ROW.match(line) for line in lines[-20:]):
            table = chosen(libsvm.read_libsvm(text, settings.width))
            table.attrs[IS_SPARSE] = True
        else:
            separator = _separator(lines)
            cells = chosen(_named_cells(text, separator, settings, remarks))
            table = _typed_columns(cells, settings.decimal or _decimal_mark(cells, separator), settings)
        return _complete_rows(table, settings, remarks), remarks


def _typed_columns(cells: pd.DataFrame, decimal: str, settings: DataSettings) -> pd.DataFrame:
    columns = {name: _typed(cells[name], decimal, settings.missing == "category") for name in cells}
    table = pd.DataFrame(columns, index=cells.index)
    table.attrs = cells.attrs
    return table


def typed_frame(frame: pd.DataFrame, settings: DataSettings, remarks: list[str]) -> pd.DataFrame:
    """Return a user's table as it would be read from a file, so that the two give the same run."""
    for name, kind in frame.dtypes.items():
        if kind.kind in "cmM":
            raise InputError(f"column '{name}' holds {kind}; make it real numbers or text, or ignore it")
    is_number = [kind.kind in "iufb" for kind in frame.dtypes]
    numbers, others = frame.loc[:, is_number], frame.loc[:, [not one for one in is_number]]
    cells = others.astype(object).where(others.notna(), "").astype(str).apply(lambda column: column.str.strip())
    plain = pd.DataFrame(numbers.to_numpy(float, na_value=np.nan), frame.index, numbers.columns)
    try:
        table = pd.concat([plain, _typed_columns(cells, settings.decimal or ".", settings)], axis=1)[frame.columns]
        table.attrs = frame.attrs
        return _complete_rows(table, settings, remarks)
    except InputError as error:
        raise InputError(re.sub("^line", "row", str(error))) from None


def _separator(lines: list[str]) -> str:
    """Return the separator of the last lines, where there are no titles."""
    from clevercsv import Detector

    count = min(50, max(1, SAMPLE_CHARACTERS // len(lines[-1])))
    sample = "\n".join(line.strip(" ")[:SAMPLE_CHARACTERS] for line in lines[-count:])
    dialect = Detector().detect(sample, delimiters=list("\t;|, "))
    if dialect is None or not dialect.delimiter:
        raise InputError("it should have at least two columns, all split by one of comma, semicolon, tab, bar or space")
    return str(dialect.delimiter)


def _cells(text: str, separator: str, remarks: list[str]) -> pd.DataFrame:
    """Return the table's cells as text, without empty rows and columns, comments or titles."""
    if "#" in text or text.startswith("sep="):
        text = re.sub(rf"(?m)^ *#([ #].*|[^\n{separator}]*)$|\Asep=.$", "", text)
    widths = [len(row) for row in split_rows(text, separator)]
    require_size(len(widths), max(widths))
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
    if lacks_corner(cells, [widths[line - 1] for line in cells.index]):
        cells.iloc[0] = ["", *cells.iloc[0, :-1]]
    titles = title_lines(cells, filled)
    if titles:
        remarks.append(f"skipped {titles} title line(s)")
    cells = cells.iloc[titles:]
    width = Counter(widths[line - 1] for line in cells.index).most_common(1)[0][0]
    if (long := (cells.iloc[:, width:] != "").any(axis=1)).any():
        raise InputError(f"line {long.idxmax()} has more cells than the other lines, which have {width}")
    return cells.loc[:, (cells != "").any()]


def _named_cells(text: str, separator: str, settings: DataSettings, remarks: list[str]) -> pd.DataFrame:
    if settings.header is not False:
        text = with_commented_header(text, separator)
    cells = _cells(text, separator, remarks)
    if has_header(cells) if settings.header is None else settings.header:
        cells = under_header(cells, remarks)
    else:
        cells.columns = [f"x{k + 1}" for k in range(cells.shape[1])]
    if cells.empty:
        raise InputError("it holds no data")
    if cells.iloc[-1].str.fullmatch("(grand )?total|sum|average|mean", case=False).any():
        raise InputError(f"line {cells.index[-1]} looks like a row of totals; delete it")
    return cells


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


def _typed(cells: pd.Series, decimal: str, marks_are_text: bool) -> pd.Series:
    """Return a column as numbers, or as lower-case text if none of it is a number.

    A mark such as NA becomes NaN, except in a column of text if `marks_are_text`.
    """
    with contextlib.suppress(ValueError):  # the usual case, at a fraction of the cost
        if decimal == "." and "_" not in "".join(cells.tolist()):
            return cells.astype(object).astype(float)
    written = cells.str.lower()
    cells = written.mask(written.isin(MISSING))
    plain = cells if decimal == "." else cells.str.translate(str.maketrans(",.", ".,"))
    unread = pd.to_numeric(plain, errors="coerce").isna() & cells.notna()
    if not unread.any():
        return plain.astype(object).astype(float)  # to_numeric may be off in the last digit
    units = cells.dropna().str.extract(r"^[-+]?[\d.,]+\s*(\D+)$")[0]
    measured = units.notna().all() and units.nunique() == 1
    if unread.sum() < cells.notna().sum() or is_numeric(cells.dropna()).all() or measured:
        line = unread.idxmax()
        raise InputError(f"line {line}, column '{cells.name}': '{cells[line]:.40}' is not a plain number")
    return (written if marks_are_text else cells).map(category, na_action="ignore")


def _complete_rows(table: pd.DataFrame, settings: DataSettings, remarks: list[str]) -> pd.DataFrame:
    numbers = table.select_dtypes("number")
    faults = {"is infinite or above 1e100": numbers.abs() > 1e100}
    if settings.missing != "drop":
        remedy = 'is missing; fill it in, or set missing = "drop" under [data] to train and test without such rows'
        faults[remedy] = numbers.isna()
        faults[f'{remedy}, or missing = "category" to keep it as a category'] = table.isna()
    for fault, where in faults.items():
        if where.any(axis=None):
            line = where.any(axis=1).idxmax()
            raise InputError(f"line {line}, column '{where.loc[line].idxmax()}': the value {fault}")
    complete = table.dropna()
    if len(complete) == 0:
        raise InputError("every row has a missing value")
    if len(complete) < len(table):
        remarks.append(f"dropped {len(table) - len(complete)} row(s) with missing values")
    return complete
