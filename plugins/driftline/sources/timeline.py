"""Knows which pieces of which files hold which times, and opens no more files than that takes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from driftline.errors import DataError
from driftline.results.history import Window
from driftline.sources.listing import Entry
from driftline.sources.names import find_column
from driftline.sources.pieces import Piece, Spool
from driftline.sources.times import Clock
from driftline.sources.values import Column, from_python, is_text


@dataclass(frozen=True)
class Span:
    """The times of a piece."""

    first: datetime | None
    last: datetime | None
    untimed: int
    instants: Callable[[], Column]


class Timeline:
    def __init__(self, time_column: str, clock: Clock, pieces: Callable[[Entry], list[Piece]], spool: Spool) -> None:
        self._time_column = time_column
        self._clock = clock
        self._pieces = pieces
        self._spool = spool
        self._spans: dict[Piece, Span] = {}

    def near(self, entries: Sequence[Entry], window: Window) -> list[Piece]:
        """The pieces of the files that may hold rows of the window.

        A date in a path rules a file out, but only while the dates are seen to be those of the rows.
        A folder may as well be cut by the day of loading, or by the week.
        """
        start, end = self._clock.wall_time(window.start), self._clock.wall_time(window.end)
        ranges = {entry: dated for entry in entries if (dated := entry.dated_range())}
        earlier = [entry for entry, (_, last) in ranges.items() if last <= start]
        later = [entry for entry, (first, _) in ranges.items() if first >= end]
        far = {*earlier, *later}
        near = [entry for entry in entries if entry not in far]
        # Late rows land under later dates, and a Parquet footer is cheap enough to read them all.
        footers = [entry for entry in later if entry.path.endswith(".parquet")]
        if far and not all(map(self._keeps_to_its_date, [*near, *earlier[-1:], *later[:1], *later[-1:], *footers])):
            near = list(entries)
        return [piece for entry in near for piece in self._pieces(entry)]

    def ends(self, entries: Sequence[Entry]) -> Iterator[datetime]:
        """Some times, among which are the first and the last."""
        for ordered in (entries, entries[::-1]):
            trusted, seen = all(entry.day for entry in entries), None
            for entry in ordered:
                if trusted and seen and entry.day and abs(entry.day - seen).days > 3:
                    break
                spans = [self.span(piece) for piece in self._pieces(entry)]
                times = [time for span in spans for time in (span.first, span.last) if time]
                trusted, seen = trusted and self._keeps_to_its_date(entry), seen or (entry.day if times else None)
                yield from times

    def overlaps(self, piece: Piece, window: Window) -> bool:
        span = self.span(piece)
        return bool(span.first and span.last and span.first < window.end and span.last >= window.start)

    def mask(self, piece: Piece, window: Window) -> NDArray[np.bool_]:
        """Which rows of an overlapping piece are in the window."""
        span = self.span(piece)
        if span.first and span.last and window.start <= span.first and span.last < window.end and not span.untimed:
            return np.ones(piece.rows, dtype=bool)
        times = span.instants().to_numpy(zero_copy_only=False)
        start, end = (pd.Timestamp(time).to_datetime64() for time in (window.start, window.end))
        return (times >= start) & (times < end)

    def span(self, piece: Piece) -> Span:
        if piece not in self._spans:
            self._spans[piece] = self._measure(piece)
        return self._spans[piece]

    def _measure(self, piece: Piece) -> Span:
        if not piece.rows:
            return Span(None, None, 0, lambda: pa.array([], pa.timestamp("us", "UTC")))
        name = find_column(piece.all_names, self._time_column, piece.entry.place)
        place, clock = f"column {name!r} of {piece.entry.place}", self._clock
        known = piece.statistics(name)
        if known is not None and known.has_min_max and known.has_null_count and isinstance(known.min, date):
            first, last = clock.instants(from_python([known.min, known.max]), place).to_pylist()
            return Span(first, last, known.null_count, lambda: clock.instants(piece.take([name])[0], place))
        column = piece.take([name])[0]
        instants = clock.instants(column, place)
        first, last = (time.as_py() for time in pc.min_max(instants).values())
        if not is_text(column):
            return Span(first, last, instants.null_count, lambda: clock.instants(piece.take([name])[0], place))
        load = self._spool.keep(pa.table([instants], [name]))
        return Span(first, last, instants.null_count, lambda: load()[0])

    def _keeps_to_its_date(self, entry: Entry) -> bool:
        # A damaged file is an error only for the windows that need it.
        with suppress(DataError):
            if dated := entry.dated_range():
                spans = map(self.span, self._pieces(entry))
                times = (time for span in spans for time in (span.first, span.last) if time)
                walls = (pd.Timestamp(time).tz_convert(self._clock.zone).tz_localize(None) for time in times)
                return all(dated[0] <= wall < dated[1] for wall in walls)
        return True
