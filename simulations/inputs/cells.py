"""The cells of a delimited file, while they are still text."""

import csv
import io

import pandas as pd

from triply.common.errors import InputError

MISSING = ["", "na", "<na>", "n/a", "nan", "null", "?", "-", "."]
MISSING += ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"]
_DECORATED_NUMBER = r"[-+(]?\s*[$€£¥]?\s*[-+]?[\d.,'’ ]*\d[\d.,'’ ]*(e[-+]?\d+)?\s*[%$€£¥)]?-?"


def split_rows(text: str, separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it cannot be split into cells ({error})") from None


def is_numeric(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(_DECORATED_NUMBER, case=False)
