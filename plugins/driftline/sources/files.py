"""Parquet, CSV and JSON Lines: a file, a glob or a folder, local or in an object store."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import ValidationError

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError, DataError
from driftline.results.history import Window
from driftline.sources.base import Connections, Rows, Source, Where, commonest, refuse_too_large, require_time_column
from driftline.sources.listing import Entry, Listing, is_date_partition
from driftline.sources.names import find_column, match_names, select_names
from driftline.sources.pieces import Piece, Spool, cut
from driftline.sources.sampling import sample_positions, within
from driftline.sources.text_types import TextTypes
from driftline.sources.timeline import Timeline
from driftline.sources.times import in_zone
from driftline.sources.values import Column, as_keys, count_texts, distinct_keys, has_text, stack, to_frame

_OLDEST_ROWS = 30_000

Choice = tuple[Piece, NDArray[np.int64]]
"""Rows of a piece, by position."""


def read_table(
    path: str | os.PathLike[str],
    *,
    time_column: str | None = None,
    timezone: str = "UTC",
    max_rows: int | None = None,
    text_columns: Iterable[str] = (),
    **settings: Any,
) -> pd.DataFrame:
    """A whole file, glob or folder in file order, or a repeatable sample of `max_rows` from all over it.

    `settings` are those of a monitor's source. A row with no time is kept. In a CSV file, `text_columns` stay text
    whatever their values look like.
    """
    try:
        config = SourceConfig(path=os.fspath(path), timezone=timezone, **settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ConfigError(f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None
    return FileSource(config, time_column=time_column, timezone=timezone).read_all(max_rows, text_columns)


class FileSource(Source):
    """Lists the files at each call, and parses each version of a file once. Each file keeps its own schema."""

    def __init__(
        self, config: SourceConfig, *, time_column: str | None, timezone: str, connections: Connections | None = None
    ) -> None:
        self._time_column = time_column
        self._timezone = timezone
        self._listing = Listing(config, connections)
        self._spool = Spool()
        self._pieces = cache(lambda entry: cut(entry, self._listing, self._spool, config.encoding))
        self._types = TextTypes(config, config.timezone or timezone, self._all_text)
        self._usual_types: dict[str, pa.DataType | None] = {}

    @property
    def columns(self) -> list[str]:
        """Those of the oldest file, and any more that the newest has."""
        entries = self._listing.entries()
        names: list[str] = []
        for ordered in (entries, entries[::-1]):
            if piece := next(self._readable(ordered), None):
                names += [name for name in self._names(piece, names) if name not in names]
        if not names:
            # Where every file is damaged, this says how.
            list(map(self._pieces, entries[:1]))
        return names

    def read(
        self, window: Window, *, max_rows: int, columns: Sequence[str] | None = None, where: Where | None = None
    ) -> Rows:
        time_column = require_time_column(self._time_column)
        entries = self._listing.entries()
        near = self._timeline.near(entries, window)
        pieces = [piece for piece in near if self._timeline.overlaps(piece, window)]
        counts = [int(self._mask(piece, window, where).sum()) for piece in pieces]
        refuse_too_large(min(sum(counts), max_rows), _width(pieces, columns), self._listing.place)
        choices = [
            (piece, np.flatnonzero(self._mask(piece, window, where))[ranks])
            for piece, ranks in _sample(pieces, counts, max_rows)
        ]
        if not choices:
            choices = [(piece, np.arange(0)) for piece in islice(self._readable(entries[::-1]), 1)]
        table = self._gather(choices, entries, time_column, columns)
        if time_column not in table.column_names:
            table = pa.table({time_column: pa.array([], pa.timestamp("us", self._timezone))})
        touched = {piece.entry for piece in pieces}
        spans = ((piece, self._timeline.span(piece)) for piece in near)
        untimed = sum(span.untimed for piece, span in spans if piece.entry in touched or span.first is None)
        return Rows(to_frame(table.sort_by([(time_column, "ascending")])), sum(counts), untimed)

    def read_all(self, max_rows: int | None, text_columns: Iterable[str] = ()) -> pd.DataFrame:
        entries = self._listing.entries()
        pieces = [piece for entry in entries for piece in self._pieces(entry)]
        if not pieces:
            found = "is empty" if entries else "holds no Parquet, CSV or JSON Lines file"
            raise DataError(f"{self._listing.place} {found}. Check the path, and the job that writes it")
        counts = [piece.rows for piece in pieces]
        rows = sum(counts) if max_rows is None else min(sum(counts), max_rows)
        refuse_too_large(rows, _width(pieces, None), self._listing.place)
        choices = list(_sample(pieces, counts, rows)) or [(pieces[0], np.arange(0))]
        if len(entries) == 1 and rows == sum(counts):
            # With every value at hand, the oldest have nothing to add.
            self._usual_types = dict.fromkeys(pieces[0].names)
        self._usual_types |= dict.fromkeys(match_names(pieces[0].names, text_columns).values(), pa.string())
        return to_frame(self._gather(choices, entries, self._time_column, None))

    def count(self, window: Window) -> int:
        return sum(int(self._timeline.mask(piece, window).sum()) for piece in self._overlapping(window))

    def extent(self) -> tuple[datetime, datetime] | None:
        times = [pd.Timestamp(time).tz_convert(self._timezone) for time in self._timeline.ends(self._listing.entries())]
        return (min(times).to_pydatetime(), max(times).to_pydatetime()) if times else None

    def counts_by(self, column: str, window: Window, limit: int) -> dict[str | None, int]:
        counts: Counter[str | None] = Counter()
        pieces = self._overlapping(window)
        if pieces and not any(self._names(piece, [], [column]) for piece in pieces):
            find_column(self.columns, column, self._listing.place)
        for piece in pieces:
            counts.update(count_texts(self._column(piece, column, np.flatnonzero(self._timeline.mask(piece, window)))))
        return commonest(counts, limit)

    def lookup(self, key_column: str, keys: Iterable[Any], columns: Sequence[str]) -> pd.DataFrame:
        entries, wanted = self._listing.entries(), distinct_keys(keys)
        choices = []
        for piece in (piece for entry in entries for piece in self._pieces(entry)):
            find_column(piece.all_names, key_column, piece.entry.place)
            found = pc.is_in(as_keys(self._column(piece, key_column, np.arange(piece.rows))), wanted)
            choices.append((piece, np.flatnonzero(np.asarray(found))))
        names = list(dict.fromkeys([key_column, *columns]))
        refuse_too_large(sum(len(positions) for _, positions in choices), len(names), self._listing.place)
        choices = [choice for choice in choices if len(choice[1])] or choices[-1:]
        return to_frame(self._gather(choices, entries, None, names)) if choices else pd.DataFrame(columns=names)

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(require_time_column(self._time_column), self._types.clock, self._pieces, self._spool)

    def _overlapping(self, window: Window) -> list[Piece]:
        near = self._timeline.near(self._listing.entries(), window)
        return [piece for piece in near if self._timeline.overlaps(piece, window)]

    def _mask(self, piece: Piece, window: Window, where: Where | None) -> NDArray[np.bool_]:
        mask = self._timeline.mask(piece, window)
        for name, text in (where or {}).items():
            if not self._names(piece, [], [name]):
                find_column(self.columns, name, self._listing.place)
            positions = np.flatnonzero(mask)
            mask[positions] = np.asarray(has_text(self._column(piece, name, positions), text))
        return mask

    def _names(self, piece: Piece, known: Sequence[str], columns: Sequence[str] | None = None) -> dict[str, str]:
        """Maps the names to return to the piece's own. Dates in the path are a column only when asked for."""
        partitions = {key: value for key, value in piece.entry.partitions if key not in piece.names}
        asked = match_names(piece.all_names, [*(columns or ()), self._time_column or ""]).values()
        own = piece.names + [key for key in partitions if key in asked or not is_date_partition(key, partitions[key])]
        if columns is not None:
            return select_names(own, None, columns)
        renames = {spelling: name for name, spelling in match_names(own, known).items()}
        return {renames.get(name, name): name for name in own}

    def _gather(
        self, choices: list[Choice], entries: list[Entry], time_column: str | None, columns: Sequence[str] | None
    ) -> pa.Table:
        """The chosen rows as one table, whose columns are spelt as in the oldest file."""
        known = [name for piece in islice(self._readable(entries), 1) for name in piece.names]
        if time_column is not None:
            known = list(select_names(known, time_column, None))
            known += [] if time_column in known else [time_column]
            columns = columns if columns is None or time_column in columns else [time_column, *columns]
        tables = []
        for _, group in groupby(choices, key=lambda choice: choice[0].entry):
            parts = []
            for piece, positions in group:
                names = self._names(piece, known, columns)
                known += names.keys() - set(known)
                part = dict(zip(names, piece.take(list(names.values()), positions).columns, strict=True))
                if time_column is not None:
                    part[time_column] = in_zone(self._timeline.span(piece).instants().take(positions), self._timezone)
                parts.append(pa.table(part))
            table = stack(parts)
            typed = {
                name: table[name] if name == time_column else self._typed(piece, name, table[name])
                for name in table.column_names
            }
            tables.append(pa.table(typed))
        return stack(tables)

    def _column(self, piece: Piece, name: str, positions: NDArray[np.int64]) -> Column:
        if not (own := self._names(piece, [], [name])):
            return pa.nulls(len(positions))
        return self._typed(piece, name, piece.take([own[name]], positions)[0])

    def _typed(self, piece: Piece, name: str, column: Column) -> Column:
        place = f"column {name!r} of {piece.entry.place}"
        if match_names(dict(piece.entry.partitions), [name]) and not match_names(piece.names, [name]):
            return self._types.convert(column, None, place)
        if not piece.is_csv:
            return column
        if name not in self._usual_types:
            own = name if name in self._oldest else match_names(self._oldest, [name]).get(name)
            self._usual_types[name] = None if own is None else self._types.usual_type(self._oldest[own], place)
        return self._types.convert(column, self._usual_types[name], place)

    @cached_property
    def _oldest(self) -> dict[str, Column]:
        table = self._oldest_rows()
        return dict(zip(table.column_names, table.columns, strict=True))

    def _oldest_rows(self) -> pa.Table:
        """The oldest CSV rows, as text. Unlike the newest, they are the same on every night."""
        tables: list[pa.Table] = []
        wanted = _OLDEST_ROWS
        for _, group in groupby(self._readable(self._listing.entries()), key=lambda piece: piece.entry):
            with suppress(DataError):
                for piece, order in self._in_time_order([piece for piece in group if piece.is_csv and piece.rows]):
                    names = self._names(piece, tables[0].column_names if tables else [])
                    tables.append(piece.take(list(names.values())).rename_columns(list(names)).take(order[:wanted]))
                    if (wanted := wanted - piece.rows) <= 0:
                        return stack(tables)
        return stack(tables)

    def _in_time_order(self, pieces: list[Piece]) -> Iterator[Choice]:
        if self._time_column is None:
            return ((piece, np.arange(piece.rows)) for piece in pieces)
        span = self._timeline.span
        ordered = sorted(pieces, key=lambda piece: span(piece).first or datetime.max.replace(tzinfo=UTC))
        return ((piece, np.asarray(pc.sort_indices(span(piece).instants()))) for piece in ordered)

    def _all_text(self) -> Iterator[pa.Table]:
        pieces = self._readable(self._listing.entries())
        return (table for piece in pieces if piece.is_csv for table in piece.batches(piece.names))

    def _readable(self, entries: Iterable[Entry]) -> Iterator[Piece]:
        """Passes over damaged files, which are an error only for the windows that need them."""
        for entry in entries:
            with suppress(DataError):
                yield from self._pieces(entry)


def _sample(pieces: list[Piece], counts: list[int], max_rows: int) -> Iterator[Choice]:
    """One sample of all the counted rows, as ranks among each piece's own."""
    ranks, start = sample_positions(sum(counts), max_rows), 0
    for piece, count in zip(pieces, counts, strict=True):
        own = within(ranks, start, count)
        start += count
        if len(own):
            yield piece, own


def _width(pieces: list[Piece], columns: Sequence[str] | None) -> int:
    return len(columns) + 1 if columns is not None else max((len(piece.names) for piece in pieces), default=0)
