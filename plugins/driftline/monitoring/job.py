"""A monitor joined to its data and its history."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from driftline.config.check import CheckOptions
from driftline.config.fields import ColumnType
from driftline.config.monitor import Monitor
from driftline.results.history import Window
from driftline.sources.base import Connections, Rows, Source
from driftline.sources.names import find_column, match_columns
from driftline.sources.open import open_source
from driftline.store.history import History, Store


@dataclass(frozen=True)
class Job:
    monitor: Monitor
    history: History
    source: Source
    label_source: Source | None = None
    memo: dict[Any, Any] = field(default_factory=dict)  # samples and models that this process has loaded

    @classmethod
    def open(cls, monitor: Monitor, store: Store, connections: Connections | None = None) -> "Job":
        connect = partial(open_source, timezone=monitor.timezone, connections=connections)
        source = connect(monitor.source, time_column=monitor.time_column)
        labels = connect(monitor.label_source, time_column=None) if monitor.label_source else None
        return cls(monitor, store.history(monitor.name), source, labels)

    def row_limit(self, rows: int, cells: int) -> int:
        """At most so many rows, and fewer of a wide table."""
        return min(rows, cells // max(len(self.source.columns), 1))

    def read(
        self, window: Window, max_rows: int, *, segment: str | None = None, columns: Sequence[str] | None = None
    ) -> Rows:
        """A repeatable sample, its headers spelt as in the settings. Ignored columns are not even read."""
        monitor = self.monitor
        if columns is None and monitor.ignore:
            unwanted = set(monitor.ignore) - set(monitor.roles)
            columns = [name for name in self.header() if name not in unwanted]
        where = None if segment is None or monitor.segment_by is None else {monitor.segment_by: segment}
        rows = self.source.read(window, max_rows=max_rows, columns=columns, where=where)
        return replace(rows, frame=match_columns(rows.frame, monitor.named_columns))

    def header(self) -> list[str]:
        return list(match_columns(pd.DataFrame(columns=self.source.columns), self.monitor.named_columns).columns)

    def check_options(self, columns: Sequence[str], window: Window, **overrides: Any) -> CheckOptions:
        """The options for comparing frames that hold these columns."""
        monitor = self.monitor
        options = CheckOptions(
            time_column=monitor.time_column,
            entity_column=monitor.entity_column if monitor.entity_column in columns else None,
            auc_threshold=monitor.auc_threshold,
            column_types=self.column_types(columns),
            seed=monitor.seed,
            threads=monitor.threads,
            window=window,
        )
        return replace(options, **overrides)

    def column_types(self, columns: Sequence[str]) -> dict[Hashable, ColumnType]:
        features = set(columns) - set(self.monitor.non_features)
        return {name: kind for name, kind in self.monitor.column_types.items() if name in features}

    def unchecked(self) -> dict[Hashable, str]:
        """The columns that the settings keep out of checks, with the reason."""
        monitor, header = self.monitor, self.header()
        roles = {
            monitor.label_column: "the label",
            monitor.label_key: "joins the labels",
            monitor.prediction_column: "your model's prediction",
        }
        reasons = {name: roles.get(name, "ignored in the monitor's settings") for name in (*monitor.ignore, *roles)}
        return {name: reason for name, reason in reasons.items() if name in header}

    def require_columns(self) -> None:
        """A misspelt role would otherwise turn the label or an id into a feature."""
        monitor, header = self.monitor, self.header()
        for name in monitor.roles:
            if name not in header and not (name == monitor.label_column and self.label_source):
                find_column(header, name, f"The source of {monitor.name}")

    def outside(self, frame: pd.DataFrame, windows: Sequence[Window]) -> pd.DataFrame:
        """The rows of a time-sorted frame that fall in none of these windows."""
        if frame.empty or not windows:
            return frame
        keep = pd.Series(True, index=frame.index)
        for window in windows:
            keep.iloc[self.positions(frame, window)] = False
        return frame[keep]

    def positions(self, frame: pd.DataFrame, window: Window) -> slice:
        """Where a window's rows stand in a time-sorted frame."""
        times = frame[self.monitor.time_column]
        return slice(times.searchsorted(window.start), times.searchsorted(window.end))


def thinned(frame: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
    """At most so many rows, in their order."""
    return frame if len(frame) <= rows else frame.sample(rows, random_state=seed).sort_index()
