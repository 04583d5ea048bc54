"""Finds out how a text file was saved: its encoding, its separator and where its header is."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mode
from typing import IO, NamedTuple

from driftline.config.encoding import encoding_of
from driftline.errors import DataError
from driftline.sources.base import refuse_too_wide
from driftline.sources.names import refuse_repeats

Opener = Callable[[], IO[bytes]]

_LONGEST_LINE = 2**24
_HEAD_LINES = 60
_SAMPLE = 2**15  # characters that suffice to find the separator
NUMBER = re.compile(r"-?\d[\d.,]*")
_DATA = re.compile(r"-?\d+[.,]\d+|\d+[-/.]\d+[-/.]\d+([ T]\d.*)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    header_line: int
    padded: bool
    """Whether a space follows each separator."""


class _Row(NamedTuple):
    cells: list[str]
    line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_indented(self) -> bool:
        """pandas leaves the first column without a name."""
        return not self.cells[0]


def open_text(opener: Opener, encoding: str | None) -> IO[str]:
    encoding = encoding or encoding_of(_telling_block(opener))
    return io.TextIOWrapper(opener(), "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)


def _telling_block(opener: Opener) -> bytes:
    """Plain ASCII says nothing about an encoding, and the first accent may come late."""
    with opener() as file:
        blocks = iter(lambda: file.read(2**20) + file.readline(2**20), b"")
        return next((block for block in blocks if not block.isascii() or b"\0" in block), b"")


def read_head(file: IO[str]) -> list[str]:
    head, filled = [], 0
    while filled < _HEAD_LINES and (line := file.readline(_LONGEST_LINE)):
        head.append(line)
        filled += bool(line.strip())
    return head


def find_layout(head: list[str], place: str) -> Layout:
    separator = _find_separator(head)
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows = [_Row([cell.strip() for cell in cells], reader.line_num) for cells in reader]
    at = _find_header(rows)
    names, line = rows[at]
    refuse_too_wide(len(names), place)
    starts_as_data = not any(names) or (NUMBER.match(names[0]) and any(map(_DATA.fullmatch, names)))
    is_below_text = any(row.filled for row in rows[:at])
    if starts_as_data or (is_below_text and 2 * sum(map(bool, map(NUMBER.fullmatch, names))) >= len(names)):
        raise DataError(f"{place} seems to have no header. Give each column a name in the first line")
    refuse_repeats(filter(None, names), place)
    if {(len(row.cells), row.cells[-1]) for row in rows[at + 1 :] if row.filled} == {(len(names) + 1, "")}:
        names.append("")
    padded = 0 < head[line - 1].count(separator + " ") >= (len(names) - 1) / 2
    return Layout(separator, names, line, padded)


def _find_header(rows: list[_Row]) -> int:
    """Titles, export details and group names fill few of the table's cells, or end with an empty row."""
    length = mode([len(row.cells) for row in rows if row.filled][-5:] or [len(rows[0].cells)])
    width = max(row.filled for row in rows if len(row.cells) == length)
    full = [at for at, row in enumerate(rows) if row.filled and row.filled + row.is_indented > width / 2]
    widest = next((at for at in full if len(rows[at].cells) >= width), 0)
    gap = max((at for at in range(widest) if not rows[at].filled), default=0)
    return next((at for at in full if gap <= at < widest and not rows[at].cells[0].startswith("#")), widest)


def _find_separator(head: list[str]) -> str:
    from clevercsv import Detector  # slow to import, and only CSV files need it

    sample = "".join(head)[:_SAMPLE].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","
