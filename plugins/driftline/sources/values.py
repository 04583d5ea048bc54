"""Brings the values of every kind of source to the same few types: whole, float, boolean, time and text."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Column = Any
"""An Arrow array, chunked or not."""

_EXACT_IN_A_FLOAT = 2**53
_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}


def from_python(values: Sequence[Any]) -> Column:
    """A plain column from what a database driver or a JSON parser gave. Values of mixed types become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {Decimal}:
        # Arrow's decimals have no NaN, and a float would round a long key.
        long = all(value is None or value == value.to_integral_value() for value in values) and any(
            value is not None and _EXACT_IN_A_FLOAT < abs(value) < Decimal("Infinity") for value in values
        )
        return from_python([None if value is None else int(value) if long else float(value) for value in values])
    if (len(kinds) <= 1 and not kinds & {dict, list, pd.Interval, pd.Period}) or kinds == {int, float}:
        try:
            return plain(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array([spell(value) for value in values], pa.string())


def plain(column: Column) -> Column:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return plain(column.cast(kind.value_type))
    if types.is_null(kind) or types.is_boolean(kind):
        return column
    if types.is_integer(kind) or (types.is_decimal(kind) and kind.scale == 0):
        whole = try_cast(column, pa.int64())
        return column.cast(pa.string()) if whole is None else whole
    if types.is_decimal(kind):
        # Arrow's direct cast is off in the last digit.
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_floating(kind):
        return column.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("us", "UTC" if getattr(kind, "tz", None) else None), safe=False)
    if types.is_duration(kind):
        return pc.divide(
            column.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6
        )
    text = try_cast(column, pa.string()) if is_text(column) or types.is_binary(kind) else None
    return pa.array([spell(value) for value in column.to_pylist()], pa.string()) if text is None else text


def is_text(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def try_cast(column: Column, kind: pa.DataType) -> Column | None:
    """The column as that type, or None if a value does not fit."""
    try:
        # A cast goes on past its first failure, slowly, so a few values go first.
        column[:20].cast(kind)
        return column.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    """Put plain tables under each other. A column that some lack is null there; one whose types clash is text."""
    if len(tables) == 1:
        return tables[0]
    kinds: dict[str, set[pa.DataType]] = {}
    for table in tables:
        for name, column in zip(table.column_names, table.columns, strict=True):
            kinds.setdefault(name, set()).update([column.type] if column.null_count < len(column) else [])

    def fit(name: str, column: Column) -> Column:
        if kinds[name] == {pa.int64(), pa.float64()}:
            return column.cast(pa.float64(), safe=False) if column.null_count < len(column) else pa.nulls(len(column))
        if len(kinds[name]) > 1:
            return as_text(column)
        if column.null_count < len(column):
            return column
        if not kinds[name] and not pa.types.is_null(column.type):
            kinds[name].add(column.type)
        return pa.nulls(len(column), next(iter(kinds[name]), pa.null()))

    fitted = [pa.table({name: fit(name, table[name]) for name in table.column_names}) for table in tables]
    return pa.concat_tables(fitted, promote_options="default") if fitted else pa.table({})


def to_frame(table: pa.Table) -> pd.DataFrame:
    """A plain table as a frame. Whole numbers with gaps become floats, unless that would round them."""
    names = table.column_names
    columns = [column.cast(pa.float64()) if pa.types.is_null(column.type) else column for column in table.columns]
    frame = pa.table(columns, names).to_pandas(use_threads=False)
    for name, column in zip(names, columns, strict=True):
        is_long = column.null_count and pa.types.is_integer(column.type) and try_cast(column, pa.float64()) is None
        if is_long or (column.null_count and pa.types.is_boolean(column.type)):
            frame[name] = column.to_pandas(types_mapper=_NULLABLE.get)
    return frame


def from_series(series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype):
        series = series.astype(object)
    if series.dtype == object:
        return from_python(series.where(series.notna(), None).tolist())
    return plain(pa.array(series))


def spell(value: Any) -> str | None:
    """A value as text, the same from every source: 7.0 is "7", and True is "true"."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float | Decimal):
        if value != value:
            return None
        return str(int(value)) if abs(float(value)) < 1e38 and value == int(value) else repr(float(value))
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return value.hex() if isinstance(value, bytes | memoryview) else str(value)


def as_text(column: Column) -> Column:
    """`spell` for each value of a plain column."""
    if is_text(column) or pa.types.is_integer(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.string())
    distinct = pc.unique(column)
    return pa.array([spell(value) for value in distinct.to_pylist()], pa.string()).take(pc.index_in(column, distinct))


def as_keys(column: Column) -> Column:
    """A plain column as text in which 7, 7.0, "7" and "7.0" are equal. "007" stays another key."""
    text = as_text(column)
    return pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1") if is_text(column) else text


def distinct_keys(keys: Iterable[Any]) -> Column:
    series = pd.Series(keys) if hasattr(keys, "dtype") else pd.Series(list(keys), dtype=object)
    return pc.unique(as_keys(from_series(series))).drop_null()


def has_text(column: Column, text: str | None) -> Column:
    """Which values of a plain column are spelt as `text`."""
    return pc.is_in(as_text(column), pa.array([text], pa.string()))


def count_texts(column: Column) -> dict[str | None, int]:
    return {item["values"]: item["counts"] for item in pc.value_counts(as_text(column)).to_pylist()}


def with_iso_times(column: Column) -> Column:
    """Text that is all ISO 8601 as times, for JSON and SQLite, which have no type for them."""
    if not is_text(column) or column.null_count == len(column):
        return column
    casts = (try_cast(column, pa.timestamp("us", zone)) for zone in (None, "UTC"))
    return next((times for times in casts if times is not None), column)
