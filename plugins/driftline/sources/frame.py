"""A source over a frame in memory, for replays."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftline.results.history import Window
from driftline.sources.base import Rows, Source, Where, commonest, refuse_too_wide, require_time_column
from driftline.sources.names import find_column, refuse_repeats, select_names
from driftline.sources.sampling import sample_positions
from driftline.sources.times import Clock, in_zone
from driftline.sources.values import as_keys, count_texts, distinct_keys, from_series, has_text, to_frame

_PLACE = "the frame"


class FrameSource(Source):
    """Sorts the frame once, so that each window is a slice."""

    def __init__(self, frame: pd.DataFrame, *, time_column: str | None, timezone: str) -> None:
        names = [str(name) for name in frame.columns]
        refuse_too_wide(len(names), _PLACE)
        refuse_repeats(names, _PLACE)
        columns = {str(name): from_series(series) for name, series in frame.items()}
        self._time_column = time_column
        if time_column is None:
            self._frame = to_frame(pa.table(columns))
            return
        own = find_column(names, time_column, _PLACE)
        columns[own] = in_zone(Clock(timezone).instants(columns[own], f"column {own!r} of {_PLACE}"), timezone)
        self._frame = to_frame(pa.table(columns).sort_by([(own, "ascending")]))
        self._times = pd.DatetimeIndex(self._frame[own].dropna())

    @property
    def columns(self) -> list[str]:
        return list(self._frame.columns)

    def read(
        self, window: Window, *, max_rows: int, columns: Sequence[str] | None = None, where: Where | None = None
    ) -> Rows:
        rows = self._frame.iloc[self._slice(window)]
        for name, text in (where or {}).items():
            rows = rows[np.asarray(has_text(from_series(rows[find_column(self.columns, name, _PLACE)]), text))]
        names = select_names(self.columns, self._time_column, columns)
        frame = rows[list(names.values())].take(sample_positions(len(rows), max_rows))
        frame.columns, frame.index = list(names), pd.RangeIndex(len(frame))
        return Rows(frame, len(rows), len(self._frame) - len(self._times))

    def count(self, window: Window) -> int:
        rows = self._slice(window)
        return int(rows.stop - rows.start)

    def extent(self) -> tuple[datetime, datetime] | None:
        require_time_column(self._time_column)
        return (self._times[0].to_pydatetime(), self._times[-1].to_pydatetime()) if len(self._times) else None

    def counts_by(self, column: str, window: Window, limit: int) -> dict[str | None, int]:
        values = self._frame[find_column(self.columns, column, _PLACE)].iloc[self._slice(window)]
        return commonest(count_texts(from_series(values)), limit)

    def lookup(self, key_column: str, keys: Iterable[Any], columns: Sequence[str]) -> pd.DataFrame:
        own_keys = as_keys(from_series(self._frame[find_column(self.columns, key_column, _PLACE)]))
        names = select_names(self.columns, key_column, columns)
        rows = self._frame.loc[np.asarray(pc.is_in(own_keys, distinct_keys(keys))), list(names.values())]
        return rows.set_axis(list(names), axis="columns").reset_index(drop=True)

    def _slice(self, window: Window) -> slice:
        require_time_column(self._time_column)
        return slice(self._times.searchsorted(window.start), self._times.searchsorted(window.end))
