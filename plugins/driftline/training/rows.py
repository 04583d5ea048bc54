"""The labelled rows of a user's frame, typed and in time order."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.config.fields import ColumnType
from driftline.drift.columns import CALENDAR, type_columns
from driftline.drift.inputs import validate
from driftline.drift.values import as_labels, holds_numbers
from driftline.errors import DataError, TooLittleDataError
from driftline.training.arrays import Flags
from driftline.training.features import read_numbers
from driftline.training.labels import binary_labels
from driftline.training.split import column_of, read_times

LEAST_PER_CLASS = 10


@dataclass(frozen=True)
class Rows:
    columns: pd.DataFrame  # single-precision numbers and pandas categories, named by text
    positive: Flags
    times: pd.DatetimeIndex

    def __len__(self) -> int:
        return len(self.positive)

    def __getitem__(self, part: slice | Flags) -> "Rows":
        return Rows(self.columns.iloc[part], self.positive[part], self.times[part])

    def without(self, names: list[str]) -> "Rows":
        return replace(self, columns=self.columns.drop(columns=names))

    @property
    def kinds(self) -> dict[Hashable, ColumnType]:
        return {name: "number" if dtype.kind == "f" else "category" for name, dtype in self.columns.dtypes.items()}


def read_rows(frame: pd.DataFrame, options: CheckOptions, positive_label: str | None) -> tuple[Rows, dict[str, str]]:
    """The rows to learn from, and the reason for each column that is set aside."""
    label_cells = column_of(frame, options.label_column, "label")
    if not len(frame):
        raise TooLittleDataError("There are no rows to learn from")
    if len({str(name) for name in frame.columns}) < frame.shape[1]:
        repeated = frame.columns[frame.columns.map(str).duplicated()][0]
        raise DataError(f"Several columns are named {repeated!r}. Give each its own name")
    labels = binary_labels(label_cells, positive_label).to_numpy()
    _require_both_classes(labels, options.label_column, positive_label)
    labelled = np.flatnonzero(~np.isnan(labels))
    times = read_times(column_of(frame, options.time_column, "time").iloc[labelled])
    validate(frame, frame, options)

    by_time = times.argsort(kind="stable")
    order = labelled[by_time]
    ordered = frame if np.array_equal(order, np.arange(len(frame))) else frame.take(order)
    kinds, set_aside = _type_columns(ordered, options)
    columns = {}
    for name, kind in kinds.items():
        cells = _typed(ordered[name], kind)
        if cells.iloc[:100].nunique(dropna=False) > 1 or cells.nunique(dropna=False) > 1:
            columns[str(name)] = cells
        else:
            set_aside[str(name)] = "empty" if cells.isna().all() else "constant"
    if not columns:
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in list(set_aside.items())[:10])
        raise TooLittleDataError(f"No column is left to learn from: {reasons}. Name one in column_types to use it")
    return Rows(pd.DataFrame(columns, copy=False), labels[order] == 1, times[by_time]), set_aside


def _require_both_classes(labels: np.ndarray, name: Hashable, positive_label: str | None) -> None:
    positives, negatives = int((labels == 1).sum()), int((labels == 0).sum())
    if min(positives, negatives) < LEAST_PER_CLASS:
        advice = (
            f". Check the spelling of positive_label, {positive_label!r}" if positive_label and not positives else ""
        )
        raise TooLittleDataError(
            f"The label column {name!r} has {positives:,} positive and {negatives:,} negative rows. "
            f"Training needs at least {LEAST_PER_CLASS} of each{advice}"
        )


def _type_columns(frame: pd.DataFrame, options: CheckOptions) -> tuple[dict[Hashable, ColumnType], dict[str, str]]:
    """As a drift check types them, except that a model has a use for the month or the weekday."""
    typing = type_columns(frame, frame.iloc[:0], options)
    kinds: dict[Hashable, ColumnType] = {}
    for name in frame.columns:
        if name in typing.kinds:
            kinds[name] = typing.kinds[name]
        elif typing.set_aside[name] == CALENDAR:
            kinds[name] = "number" if holds_numbers(frame[name]) else "category"
    accounted_for = {*kinds, options.time_column, options.label_column}
    return kinds, {str(name): reason for name, reason in typing.set_aside.items() if name not in accounted_for}


def _typed(cells: pd.Series, kind: ColumnType) -> pd.Series:
    if kind == "number":
        return pd.Series(read_numbers(cells))
    return pd.Series(pd.Categorical.from_codes(*as_labels(cells)))
