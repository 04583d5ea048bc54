"""Splits by time, in which no row is learned from after a row that it is tested on."""

from collections.abc import Hashable
from datetime import timedelta
from numbers import Real

import numpy as np
import pandas as pd

from driftline.config.fields import parse_duration
from driftline.drift.values import as_times
from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.results.training import Span

Size = float | str | timedelta


def time_split(
    frame: pd.DataFrame, time_column: Hashable, train: Size = 0.7, gap: Size = 0.2, test: Size = 0.1
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training rows and the test rows, each in time order.

    Each size is a share of the rows or a duration such as "30d". They are counted back from the newest row: test,
    gap, then train. Rows with one timestamp stay on one side. Where a duration is among the sizes, a share for
    `train` is cut short by the oldest row, so `train=1.0` takes all that is left.
    """
    sizes = [_read_size(name, size) for name, size in (("test", test), ("gap", gap), ("train", train))]
    if not sizes[0] or not sizes[2]:
        raise ConfigError("train and test must both be above zero")
    shares = [size for size in sizes if isinstance(size, float)]
    if len(shares) == len(sizes) and sum(shares) > 1 + 1e-9:
        raise ConfigError(
            f"train={train}, gap={gap} and test={test} add up to {sum(shares):g}. Give shares that add up to 1 at most"
        )

    times = read_times(column_of(frame, time_column, "time"))
    order = times.argsort(kind="stable")
    test_start, gap_start, train_start = _starts(times[order], sizes)
    if train_start >= gap_start or test_start == len(frame):
        raise TooLittleDataError(
            f"train={train}, gap={gap} and test={test} leave one side empty: there are {len(frame):,} rows at "
            f"{times.nunique():,} different times in {time_column!r}. Give more rows, or a smaller gap or test"
        )
    return frame.iloc[order[train_start:gap_start]], frame.iloc[order[test_start:]]


def span_of(name: str, times: pd.Series | pd.DatetimeIndex) -> Span:
    if not len(times):
        raise TooLittleDataError(f"The {name} part of the split has no rows")
    first, last = (pd.Timestamp(time).to_pydatetime(warn=False) for time in (times.min(), times.max()))
    return Span(name, first, last, len(times))


def read_times(column: pd.Series) -> pd.DatetimeIndex:
    if (times := as_times(column)).hasnans:
        raise DataError(
            f"The time column {column.name!r} is empty in {times.isna().sum():,} rows. Fill it in or drop those rows"
        )
    return times


def column_of(frame: pd.DataFrame, name: Hashable, role: str) -> pd.Series:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The rows are a {type(frame).__name__}. Pass a pandas DataFrame")
    if not isinstance(name, Hashable):
        raise ConfigError(f"{role}_column is a {type(name).__name__}. Give the name of a column of the frame")
    if name not in frame.columns:
        if name is not None and name in frame.index.names:
            raise DataError(f"The {role} column {name!r} is the index. Make it a column with reset_index()")
        raise DataError(f"The {role} column {name!r} is missing. The columns begin {list(frame.columns[:10])}")
    if isinstance(column := frame[name], pd.DataFrame):
        raise DataError(f"Several columns are named {name!r}. Give each its own name")
    return column


def _nearest_cut(sorted_times: pd.DatetimeIndex, position: int) -> int:
    """The position nearest to this one that parts no rows of one timestamp, and is not an end if that can be."""
    if not 0 < position < len(sorted_times):
        return int(np.clip(position, 0, len(sorted_times)))
    cuts = [int(sorted_times.searchsorted(sorted_times[position], side=side)) for side in ("left", "right")]
    return min(cuts, key=lambda cut: (cut in (0, len(sorted_times)), abs(cut - position)))


def _starts(sorted_times: pd.DatetimeIndex, sizes: list[float | timedelta]) -> list[int]:
    """Where each part begins, going back from the newest row."""
    rows = len(sorted_times)
    starts: list[int] = []
    start, position, edge = rows, float(rows), sorted_times.max()
    for size in sizes:
        if isinstance(size, float):
            position -= size * rows
            start = min(start, _nearest_cut(sorted_times, round(position)))
            edge = sorted_times[start - 1] if size and start else edge
        elif start:
            edge -= size
            position = start = min(start, int(sorted_times.searchsorted(edge, side="right")))
        starts.append(start)
    return starts


def _read_size(name: str, size: Size) -> float | timedelta:
    if not isinstance(size, Real):
        return parse_duration(size)
    if not 0 <= float(size) <= 1:
        raise ConfigError(f"{name}={size} is not a share between 0 and 1. For a duration, add a unit, as in '30d'")
    return float(size)
