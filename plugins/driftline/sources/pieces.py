"""Cuts a file of any format into pieces that fit in memory and can be read again cheaply."""

import mmap
import re
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from driftline.errors import DataError, SourceUnavailableError
from driftline.sources.base import refuse_too_wide
from driftline.sources.listing import Entry, Listing
from driftline.sources.names import refuse_repeats
from driftline.sources.sampling import within
from driftline.sources.text_files import read_csv, read_json_lines
from driftline.sources.values import plain

_BATCH_VALUES = 2_000_000
_PARQUET_READ_AHEAD = 2**16
_OTHER_FORMATS = {b"PK\x03\x04": "a workbook or an archive", b"\xd0\xcf\x11\xe0": "a workbook", b"SQLi": "a database"}


@dataclass(frozen=True, eq=False)
class Piece:
    """A Parquet row group, or a stretch of a text file."""

    entry: Entry
    rows: int
    names: list[str]
    """The columns that the file itself holds."""
    batches: Callable[[list[str]], Iterator[pa.Table]]
    is_csv: bool = False
    statistics: Callable[[str], Any] = field(default=lambda name: None)

    def take(self, names: Sequence[str], positions: NDArray[np.int64] | None = None) -> pa.Table:
        """Plain columns, the path's partitions among them, at ascending positions or else in full."""
        own, partitions = set(self.names), dict(self.entry.partitions)
        rows = self.rows if positions is None else len(positions)
        columns = {name: pa.repeat(partitions[name], rows) for name in names if name not in own}
        if stored := [name for name in names if name in own]:
            table = pa.concat_tables(_at(self.batches(stored), positions))
            columns |= {name: plain(table[name]) for name in stored}
        return pa.table({name: columns[name] for name in names})

    @property
    def all_names(self) -> list[str]:
        return self.names + [key for key, _ in self.entry.partitions if key not in self.names]


def _at(batches: Iterator[pa.Table], positions: NDArray[np.int64] | None) -> Iterator[pa.Table]:
    start = 0
    for batch in batches:
        wanted = None if positions is None else within(positions, start, batch.num_rows)
        yield batch if wanted is None or len(wanted) == batch.num_rows else batch.take(wanted)
        start += batch.num_rows


class Spool:
    """Parsed tables on disk, in a file with no name, so that even a killed process leaves nothing behind."""

    def keep(self, table: pa.Table) -> Callable[[], pa.Table]:
        """Returns what loads the table again."""
        try:
            start = self._file.seek(-self._file.seek(0, 2) % mmap.ALLOCATIONGRANULARITY, 2)
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write_table(table)
            self._file.flush()
        except OSError as error:
            raise SourceUnavailableError(
                f"parsed rows cannot be kept in {tempfile.gettempdir()}: {error}. Free some space, or set TMPDIR"
            ) from None
        return partial(self._load, start, self._file.tell() - start)

    def _load(self, start: int, size: int) -> pa.Table:
        # A mapping holds a file descriptor for as long as its table lives, which small tables do not repay.
        mapped = mmap.mmap(self._file.fileno(), size, offset=start, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(mapped if size > 2**22 else mapped[:])).read_all()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="driftline-")  # noqa: SIM115 - closed with the spool
        weakref.finalize(self, file.close)
        return file


def cut(entry: Entry, listing: Listing, spool: Spool, encoding: str | None) -> list[Piece]:
    """A file's pieces. A file with columns but no rows has one empty piece, and an empty file has none."""
    opener = partial(listing.open, entry.path)
    with listing.reading(entry.place):
        with opener(_PARQUET_READ_AHEAD) as file:
            start = file.read(4)
            if start == b"PAR1" or (start and entry.path.lower().endswith(".parquet")):
                return _row_groups(entry, listing, pq.read_metadata(file))
        if start in _OTHER_FORMATS:
            raise DataError(f"{entry.place} is {_OTHER_FORMATS[start]}. Save its table as CSV, Parquet or JSON Lines")
        is_csv = not (start.startswith(b'{"') or re.search(r"\.(jsonl?|ndjson)(\.\w+)?$", entry.path.lower()))
        return [
            Piece(entry, table.num_rows, table.column_names, partial(_select, spool.keep(table)), is_csv)
            for table in (read_csv if is_csv else read_json_lines)(opener, encoding, entry.place)
        ]


def _select(load: Callable[[], pa.Table], names: list[str]) -> Iterator[pa.Table]:
    yield load().select(names)


def _row_groups(entry: Entry, listing: Listing, metadata: pq.FileMetaData) -> list[Piece]:
    schema = metadata.schema.to_arrow_schema()
    refuse_too_wide(len(schema), entry.place)
    refuse_repeats(schema.names, entry.place)
    # pandas stores the row numbers of a filtered frame under this name.
    names = [
        name for name in schema.names if not (name.startswith("__index_level_") and schema.field(name).type == "int64")
    ]

    def batches(group: int, columns: list[str]) -> Iterator[pa.Table]:
        if not metadata.num_rows or not metadata.row_group(group).num_rows:
            yield schema.empty_table().select(columns)
            return
        with listing.reading(entry.place), listing.open(entry.path, _PARQUET_READ_AHEAD) as file:
            reader = pq.ParquetFile(file, metadata=metadata, buffer_size=2**20, pre_buffer=False)
            for batch in reader.iter_batches(_BATCH_VALUES // len(columns), [group], columns, use_threads=False):
                yield pa.table(batch)

    def statistics(group: int, name: str) -> Any:
        leaves = (metadata.row_group(group).column(at) for at in range(metadata.num_columns))
        return next((leaf.statistics for leaf in leaves if leaf.path_in_schema == name), None)

    return [
        Piece(
            entry, metadata.row_group(group).num_rows, names, partial(batches, group), False, partial(statistics, group)
        )
        for group in range(metadata.num_row_groups)
    ] or [Piece(entry, 0, names, partial(batches, 0))]
