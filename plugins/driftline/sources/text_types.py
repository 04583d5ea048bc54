"""Gives a CSV file's columns their types. A column is converted as a whole, or else stays text."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from driftline.config.source import SourceConfig
from driftline.drift.values import NO_NUMBER, NO_TEXT
from driftline.errors import DataError
from driftline.sources.times import DAY_FIRST, MONTH_FIRST, Clock, UnreadableTimeError
from driftline.sources.values import Column, try_cast

_PIECES_OF_EVIDENCE = 100
_HEAD = 12
_LONGEST = 400
_NUMBER_LIKE = "^[^A-Za-z]*[0-9\uff10-\uff19][^A-Za-z]*([eE][-+]?[0-9]+|[A-Za-z]{1,3})?$"
_UNIT = r"[$€£¥₹%]|\s(?:USD|EUR|GBP|CHF|[mk]?g|[mck]?m|ms|°[CF])$"
_NUMBER = {
    ".": r"^[-+]?(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?([eE][-+]?\d+)?$",
}
_GROUPING = {".": "[, ']", ",": "[. ']"}
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|[A-Z][a-z]+ \d\d?, \d{4}"
    r"|\d\d?([-/.]\d\d?[-/.]\d{4}|/\d\d?/\d\d|[- ][A-Z][a-z]+[- ]\d\d))"
)


class TextTypes:
    """Types the text of one source. What a window leaves open, the rest of the source may settle."""

    def __init__(self, config: SourceConfig, zone: str, all_text: Callable[[], Iterator[pa.Table]]) -> None:
        self._decimal = config.decimal
        self._all_text = all_text
        self._source_mark = cache(lambda: self._evidence(_own_mark))
        self.clock = Clock(zone, config.date_format, cache(lambda: self._evidence(_own_order)))

    def convert(self, text: Column, usual: pa.DataType | None, place: str) -> Column:
        """A column as numbers, booleans or times if all of it reads so. `usual` is the type that it has had so far."""
        text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
        if usual == pa.string():
            return _without(text, NO_TEXT)
        bare = _bare(text)
        if bare.null_count == len(bare):
            return pa.nulls(len(bare), usual or pa.null())
        if (numbers := self._numbers(bare, place)) is not None:
            return numbers.cast(usual, safe=False) if usual == pa.float64() else numbers
        if _all(bare, "^(?i:true|false)$"):
            return pc.equal(pc.utf8_lower(bare), "true")
        if _all(bare, _DATE):
            try:
                return self.clock.parse(bare, place)
            except UnreadableTimeError:
                pass
        return self._with_plain_numbers(_without(text, NO_TEXT), usual)

    def _with_plain_numbers(self, text: Column, usual: pa.DataType | None) -> Column:
        """Around stray text, decimal commas become points, so that the numbers still count as numbers."""
        if not _any(text[:1000], r"^-?[\d.]+,\d+$"):
            return text
        is_number = pc.match_substring_regex(text, _NUMBER[","])
        mostly = usual == pa.float64() or pc.mean(is_number).as_py() > 0.9
        if mostly and (self._decimal or _own_mark(text.filter(is_number))) == "," and not _any(text, r"^-?\d+\.\d\d?$"):
            return pc.if_else(is_number, _with_point(text, ","), text)
        return text

    def usual_type(self, oldest: Column, place: str) -> pa.DataType | None:
        """A column's type, judged by its oldest values. Text must run all through them: a bad night is no habit."""
        bare = _bare(oldest.combine_chunks()).drop_null()
        if _has_leading_zero(bare) and _all(bare, r"^\d+$") and len(pc.unique(pc.utf8_length(bare))) == 1:
            return pa.string()
        third = len(bare) // 3 + 1
        kinds = {self.convert(part, None, place).type for part in (bare[:third], bare[-third:])}
        if len(kinds) > 1:
            kinds -= {pa.string(), pa.int64()}
        return kinds.pop() if len(kinds) == 1 and len(bare) else None

    def _numbers(self, bare: Column, place: str) -> Column | None:
        numbers = _cast_to_numbers(bare)
        if numbers is None:
            if not _all(bare, _NUMBER_LIKE):
                return None
            bare = _undecorated(bare)
        elif pa.types.is_integer(numbers.type):
            return None if _has_leading_zero(bare) else numbers
        mark: str | None = self._decimal
        if mark is None and _all(bare, f"{_EITHER_MARK}|^[^.,]*$") and _any(bare, _EITHER_MARK):
            mark = self._settle_mark(bare, place)
        if numbers is None or mark == ",":
            mark = mark or _own_mark(bare) or "."
            if not _all(bare, _NUMBER[mark]):
                return None
            bare = _with_point(bare, mark)
            numbers = _cast_to_numbers(bare)
        # Digits too many for a whole number are an id, which a float would round.
        if numbers is None or _has_leading_zero(bare) or (pa.types.is_floating(numbers.type) and _all(bare, r"^\d+$")):
            return None
        return numbers

    def _settle_mark(self, bare: Column, place: str) -> str:
        if mark := self._source_mark():
            return str(mark)
        if not _any(bare, ",") and self._separator() != b";":
            return "."
        example = bare.filter(pc.match_substring_regex(bare, _EITHER_MARK))[0].as_py()
        raise DataError(
            f"{place} has numbers such as {example!r}, and does not settle whether that mark is for decimals or "
            'thousands. Set decimal to "." or ","'
        )

    def _separator(self) -> bytes | None:
        """Semicolons come from places where a point may group thousands."""
        return next((table.schema.metadata[b"separator"] for table in self._all_text()), None)

    def _evidence(self, judge: Callable[[Column], Any]) -> Any:
        """The first answer that a piece of the source gives, or None if its columns disagree."""
        for table in islice(self._all_text(), _PIECES_OF_EVIDENCE):
            if answers := {judge(_bare(column)) for column in table.columns} - {None}:
                return answers.pop() if len(answers) == 1 else None
        return None


def _cast_to_numbers(bare: Column) -> Column | None:
    # Arrow would read 0x1F as a whole number, but not as a float.
    whole = None if _any(bare[:_HEAD], "[.xX]") else try_cast(bare, pa.int64())
    return try_cast(bare, pa.float64()) if whole is None else whole


def _has_leading_zero(bare: Column) -> bool:
    """In the order of bytes, a zero and then a digit lies between these two. That is quicker than a pattern."""
    low, high = pa.scalar("00", pa.string()), pa.scalar("0:", pa.string())
    return bool(pc.any(pc.and_(pc.greater_equal(bare, low), pc.less(bare, high))).as_py())


def _own_mark(bare: Column) -> str | None:
    """The decimal mark, if the values can be read with one of them only."""
    fitting = [mark for mark, shape in _NUMBER.items() if _all(bare, shape)]
    return fitting[0] if len(fitting) == 1 else None


def _with_point(text: Column, mark: str) -> Column:
    return pc.replace_substring(pc.replace_substring_regex(text, _GROUPING[mark], ""), ",", ".")


def _own_order(bare: Column) -> bool | None:
    day, month = _any(bare, DAY_FIRST), _any(bare, MONTH_FIRST)
    return day if day != month and _all(bare[:100], _DATE) else None


def _undecorated(bare: Column) -> Column:
    """Numbers without the unit that they all share, and with an ordinary minus sign."""
    bare = pc.utf8_normalize(bare, "NFKC")
    unit = re.search(_UNIT, bare.drop_null()[0].as_py())
    if unit and pc.all(pc.match_substring(bare, unit[0])).as_py():
        bare = pc.utf8_trim_whitespace(pc.replace_substring(bare, unit[0], ""))
    bare = pc.replace_substring(pc.replace_substring(bare, "\N{MINUS SIGN}", "-"), "\u2019", "'")
    return pc.replace_substring_regex(bare, r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def _bare(text: Column) -> Column:
    return _without(pc.utf8_trim_whitespace(text), NO_NUMBER)


def _without(text: Column, missing: tuple[str, ...]) -> Column:
    is_missing = pc.is_in(text, pa.array(missing, pa.string()))
    return pc.if_else(is_missing, pa.scalar(None, text.type), text) if pc.any(is_missing).as_py() else text


def _any(text: Column, pattern: str) -> bool:
    return _finds(text, pattern, matching=True)


def _all(text: Column, pattern: str) -> bool:
    return not _finds(text, pattern, matching=False)


def _finds(text: Column, pattern: str, *, matching: bool) -> bool:
    """Arrow compiles a pattern at each call, and the first few values usually give the answer."""
    search = re.compile(pattern, re.ASCII).search
    # Python's patterns can be slow on long text, which is no number or date anyway.
    head = (value[:_LONGEST] for value in text[:_HEAD].to_pylist() if value is not None)
    if any(bool(search(value)) == matching for value in head):
        return True
    if len(text) <= _HEAD:
        return False
    matches = pc.match_substring_regex(text, pattern)
    return bool(pc.any(matches if matching else pc.invert(matches)).as_py())
