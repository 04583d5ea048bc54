"""Read a column of any dtype as numbers, as labels or as times."""

from decimal import Decimal
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from driftline.errors import DataError

Array = NDArray[Any]

HUGE = 1e30
"""Stands in for infinity, so that sums stay finite."""

# "NA" and "None" are missing among numbers, but in text they may be Namibia or a choice.
NO_TEXT = ("", "NULL", "null", "N/A", "n/a", "#N/A", r"\N")
NO_NUMBER = (*NO_TEXT, "Null", "NA", "na", "<NA>", "NaN", "nan", "NAN", "NaT", "None", "none", "-", ".", "?")


def holds_numbers(column: pd.Series) -> bool:
    """Whether the dtype alone says so."""
    return column.dtype.kind in "iufm" or (types.is_numeric_dtype(column.dtype) and column.dtype.kind == "O")


def factorize(column: pd.Series) -> tuple[Array, list[Any]]:
    """A code for each row, -1 where it is empty, and the value of each code."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dicts have no hash
        codes, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    return codes, values.tolist()


def as_numbers(column: pd.Series) -> Array:
    """Floats, with NaN where a cell is empty or not a number. Durations become seconds."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if holds_numbers(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, values = factorize(column)
    return np.array([*map(_number, values), np.nan])[codes]


def stray_text(column: pd.Series) -> Array:
    """Marks the cells that are neither a number nor a usual spelling of an empty cell."""
    if holds_numbers(column):
        return np.zeros(len(column), bool)
    codes, values = factorize(column)
    return np.array([*(isnan(_number(value)) and str(value).strip() not in NO_NUMBER for value in values), False])[
        codes
    ]


def _number(value: Any) -> float:
    try:
        return value.total_seconds() if hasattr(value, "total_seconds") else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def label(value: Any) -> str:
    """Text stays as it is. 1, 1.0 and "1" share a label, as do a float and its float32 copy."""
    if isinstance(value, float | np.floating | Decimal):
        return str(int(value)) if float(value).is_integer() else f"{float(value):.6g}"
    return str(value)


def as_labels(*columns: pd.Series) -> tuple[Array, list[str]]:
    """Codes for the columns' rows, end to end, with 0 for the commonest label and -1 for empty; and the labels."""
    index: dict[str, int] = {}
    parts = []
    for column in columns:
        codes, values = factorize(column)
        parts.append(np.array([*(index.setdefault(label(value), len(index)) for value in values), -1])[codes])
    codes, labels = np.concatenate(parts), list(index)
    order = np.argsort(-np.bincount(codes + 1, minlength=len(labels) + 1)[1:], kind="stable")
    return np.append(np.argsort(order), -1)[codes], [labels[code] for code in order]


def as_times(column: pd.Series) -> pd.DatetimeIndex:
    if column.dtype.kind == "M" or column.isna().all():
        return pd.DatetimeIndex(column)
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(column.dt.start_time)
    text = column.astype("string")
    # Offsets may differ from row to row, as they do across a change of the clocks.
    zoned = bool(text.dropna().iloc[:1].str.contains(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d:?\d\d|[+-]\d\d)$").any())
    times = pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", utc=zoned, errors="coerce"))
    unread = text[times.isna() & text.notna().to_numpy()]
    if len(unread := unread[unread.str.strip() != ""]):
        raise DataError(
            f"The time column {column.name!r} holds {unread.iloc[0][:40]!r}, which is not a time like "
            "2024-03-02 14:30. Convert the column first, with pandas.to_datetime and its format or unit"
        )
    return times
