"""Parses CSV and JSON Lines files into tables, a piece at a time."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from driftline.drift.values import NO_NUMBER
from driftline.errors import DataError
from driftline.sources.base import refuse_too_wide
from driftline.sources.text_layout import NUMBER, Layout, Opener, find_layout, open_text, read_head
from driftline.sources.values import from_python, with_iso_times

_PIECE_BYTES = 16 * 2**20
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)


def read_csv(opener: Opener, encoding: str | None, place: str) -> Iterator[pa.Table]:
    """Every value as the text that the file holds. A file with a header gives at least one table."""
    with open_text(opener, encoding) as file:
        head = read_head(file)
        if not "".join(head).strip():
            return
        layout = find_layout(head, place)
        line = layout.header_line
        for piece in _pieces(file, "".join(head[line:])):
            table = _parse(piece, layout, line, place)
            if line == layout.header_line and table.num_rows > 2:
                _refuse_units(table, place)
            line += piece.count("\n")
            yield table
        if table.num_rows > 1:
            _refuse_totals(table, place)


def read_json_lines(opener: Opener, encoding: str | None, place: str) -> Iterator[pa.Table]:
    with open_text(opener, encoding) as file:
        number = 0
        while lines := file.readlines(_PIECE_BYTES // 4):
            records = [_record(line, number + at + 1, place) for at, line in enumerate(lines) if line.strip()]
            number += len(lines)
            names = dict.fromkeys(name for record in records for name in record)
            refuse_too_wide(len(names), place)
            yield pa.table({name: with_iso_times(from_python([row.get(name) for row in records])) for name in names})


def _record(line: str, number: int, place: str) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line), dict):
            return record
    except (ValueError, RecursionError):
        pass
    raise DataError(f"line {number} of {place} is not a JSON object: {line.strip()[:60]!r}. Write one object a line")


def _pieces(file: IO[str], start: str) -> Iterator[str]:
    """The rest of the file, cut at line ends that are outside quotes."""
    piece = start + file.read(_PIECE_BYTES) + file.readline()
    while True:
        lines, quotes = [piece], piece.count('"')
        # A lone quote, as in 5" nails, is never closed.
        while quotes % 2 and len(lines) < 1000:
            lines.append(file.readline())
            quotes += lines[-1].count('"')
        yield "".join(lines)
        if not (piece := file.read(_PIECE_BYTES) + file.readline()):
            return


def _parse(piece: str, layout: Layout, lines_before: int, place: str) -> pa.Table:
    if layout.padded:
        piece = re.sub(rf'("[^"]*")|([{layout.separator}]) +', r"\1\2", piece)
    misfits: list[arrow_csv.InvalidRow] = []

    def skip_if_blank(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(layout.separator, "").strip(" \t\x1a\xa0"):
            return "skip"
        misfits.append(row)
        return "error"

    names = [name or f"Unnamed: {at}" for at, name in enumerate(layout.names)]
    data = (piece or "\n").encode()
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not misfits:
            raise
        row = misfits[0]
        line = lines_before + 1 + f"\n{piece}\n".partition(f"\n{row.text}\n")[0].count("\n")
        raise DataError(
            f"line {line} of {place} has {row.actual_columns} fields where the header has {len(names)}: "
            f"{row.text[:60]!r}. Correct or remove that line"
        ) from None
    if piece.count("\n") > table.num_rows + 1:
        _refuse_open_quote(table, layout, place)
    if pc.any(pc.equal(table[0], "")).as_py():
        table = table.filter(reduce(pc.or_, (pc.not_equal(column, "") for column in table.columns)))
    unnamed = (name for name in names if name not in layout.names)
    table = table.drop_columns([name for name in unnamed if not pc.any(pc.not_equal(table[name], "")).as_py()])
    return table.replace_schema_metadata({"separator": layout.separator})


def _refuse_open_quote(table: pa.Table, layout: Layout, place: str) -> None:
    """A quote that is never closed takes the rows after it into one value."""
    for column in table.columns:
        for value in column.filter(pc.match_substring(column, "\n")).to_pylist():
            inner = value.split("\n")[1:-1]
            if inner and all(line.count(layout.separator) == len(layout.names) - 1 > 0 for line in inner):
                raise DataError(f"{place} has a quote that is never closed, before {value[:60]!r}. Close or remove it")


def _refuse_units(table: pa.Table, place: str) -> None:
    first, *rest = (list(row.values()) for row in table.slice(0, 10).to_pylist())
    above = [cell for at, cell in enumerate(first) if all(NUMBER.fullmatch(row[at]) for row in rest)]
    words = [cell for cell in above if cell not in NO_NUMBER]
    if words and not any(re.search(r"\d", cell) for cell in first):
        raise DataError(
            f"{place} has a row of units or a second header below its header, with {words[0]!r}. Keep one header row"
        )


def _refuse_totals(table: pa.Table, place: str) -> None:
    column = next(column for column in table.columns if column[-1].as_py())
    label = column[-1].as_py()
    if _TOTAL.fullmatch(label.strip()) and pc.sum(pc.equal(column, label)).as_py() == 1:
        raise DataError(f"{place} ends with a row of totals, marked {label!r}. Remove that row")
