"""What every kind of source promises."""

import io
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from driftline.errors import ConfigError, DataError
from driftline.results.history import Window
from driftline.sources import base
from driftline.sources.frame import FrameSource
from tests.sources.helpers import days, read

NEW_YORK = "America/New_York"


@pytest.fixture
def orders():
    """Three days of one row a minute."""
    number = np.arange(3 * 1440)
    return pd.DataFrame(
        {
            "ts": pd.date_range("2026-01-01", periods=len(number), freq="min"),
            "id": number,
            "Unit Price": np.where(number % 7, number / 8, np.nan),
            "zip": [f"{code:05}" for code in np.where(number < 1440, number, number + 10_000)],
            "country": [("NA", "de", "DE", None)[at % 4] for at in number],
            "paid": number % 3 == 0,
            "due": pd.Timestamp("2026-02-01") + pd.to_timedelta(number % 5, "D"),
        }
    )


def test_every_kind_of_source_gives_the_same_frame_and_the_same_sample(stored, orders):
    opened, window = stored(orders), days("2026-01-02")
    expected = orders[1440:2880].reset_index(drop=True)
    expected = expected.assign(ts=expected.ts.dt.tz_localize("UTC").dt.as_unit("us"), due=expected.due.dt.as_unit("us"))
    assert_frame_equal(read(opened, window), expected)
    assert_frame_equal(pd.read_parquet(io.BytesIO(read(opened, window).to_parquet())), expected)
    in_memory = FrameSource(orders, time_column="ts", timezone="UTC")
    assert_frame_equal(read(opened, window, 100), read(in_memory, window, 100))


def test_a_sample_is_capped_repeatable_and_spread_and_the_total_is_true(stored, orders):
    opened, window = stored(orders), days("2026-01-01", 3)
    rows = opened.read(window, max_rows=1080)
    assert (len(rows.frame), rows.total, opened.count(window)) == (1080, 4320, 4320)
    assert rows.frame.ts.is_monotonic_increasing
    assert rows.frame.id.equals(read(opened, window, 1080, columns=["id"]).id)
    assert rows.frame.ts.dt.day.value_counts().between(310, 410).all()
    assert (rows.frame.id % 4).value_counts().between(220, 320).sum() == 4


def test_names_match_in_any_case_and_a_column_that_is_gone_is_left_out(stored, orders):
    frame = read(stored(orders, time_column="TS"), days("2026-01-01"), columns=["unitprice", "gone"])
    assert list(frame) == ["TS", "unitprice"]


def test_a_window_with_no_rows_is_an_empty_frame(stored, orders):
    rows = stored(orders).read(days("2027-01-01"), max_rows=10)
    assert (rows.total, len(rows.frame), list(rows.frame)) == (0, 0, list(orders))
    assert str(rows.frame.ts.dt.tz) == "UTC"


def test_extent_and_columns(stored, orders):
    opened = stored(orders, NEW_YORK)
    assert opened.columns == list(orders)
    assert [time.isoformat() for time in opened.extent()] == ["2026-01-01T00:00:00-05:00", "2026-01-03T23:59:00-05:00"]


@pytest.mark.parametrize(
    ("column", "counts"),
    [("Country", {"NA": 360, "de": 360, "DE": 360, None: 360}), ("paid", {"false": 960, "true": 480})],
)
def test_segments_are_counted_as_text_that_selects_them(stored, orders, column, counts):
    opened, window = stored(orders), days("2026-01-01")
    assert opened.counts_by(column, window, 10) == counts
    assert len(opened.counts_by(column, window, 1)) == 1
    assert {text: opened.read(window, max_rows=5, where={column: text}).total for text in counts} == counts
    assert opened.read(window, max_rows=5, where={column: "x' OR 1=1 --"}).total == 0


def test_whole_numbers_with_gaps_are_segments_without_a_point(stored):
    opened = stored(pd.DataFrame({"ts": pd.to_datetime(["2026-01-01"] * 3), "shop": [7, 7, None]}))
    assert opened.counts_by("shop", days("2026-01-01"), 5) == {"7": 2, None: 1}
    assert len(read(opened, days("2026-01-01"), where={"shop": "7"})) == 2


@pytest.mark.parametrize("keys", [[5, 7, 8], [5.0, 7.0, 8.0], ["5", "7", "8.0"]])
def test_lookup_takes_a_key_in_any_type_and_needs_no_time(stored, keys):
    opened = stored(pd.DataFrame({"Key": keys, "label": [0, 1, 2], "other": 0}), time_column=None)
    for asked in ([7, 8, 99], ["7", "8", "x", "005"], np.array([7.0, 8.0, np.nan]), [7, "7", 8.0, None]):
        found = opened.lookup("key", asked, ["label"])
        assert (list(found), sorted(found.label)) == (["key", "label"], [1, 2])
    assert opened.lookup("key", [], ["label"]).empty
    with pytest.raises(ConfigError, match="time_column"):
        opened.count(days("2026-01-01"))


def test_lookup_takes_more_keys_than_a_statement_has_parameters(stored, orders):
    assert sorted(stored(orders).lookup("id", range(70_000, 4000, -1), ["paid"]).id) == list(range(4001, 4320))


def test_long_keys_are_not_rounded(stored):
    opened = stored(pd.DataFrame({"key": [2**60, 2**60 + 1], "label": [0, 1]}), time_column=None)
    assert opened.lookup("key", [2**60 + 1], ["label"]).to_dict("list") == {"key": [2**60 + 1], "label": [1]}


@pytest.mark.parametrize("day", ["2026-03-08", "2026-11-01"])
def test_a_change_of_the_clocks_loses_no_row_and_counts_none_twice(stored, day):
    opened = stored(pd.DataFrame({"ts": pd.date_range(day, periods=96, freq="15min"), "n": range(96)}), NEW_YORK)
    night = days(day, zone=NEW_YORK)
    assert sorted(read(opened, night).n) == list(range(96))
    edges = pd.date_range(night.start, periods=10, freq="30min").to_pydatetime()
    seen = []
    for start, end in pairwise(edges):
        frame = read(opened, Window(start, end))
        assert frame.ts.between(pd.Timestamp(start), pd.Timestamp(end), inclusive="left").all()
        seen += list(frame.n)
    assert sorted(seen) == list(range(len(seen))) != []


@pytest.mark.parametrize(
    "spelt",
    [
        lambda times: times.tz_convert("Asia/Kolkata"),
        lambda times: times.date,
        lambda times: times.strftime("%Y-%m-%dT%H:%M:%S"),
        lambda times: [time.isoformat() for time in times.tz_convert("Pacific/Auckland")],
        lambda times: times.as_unit("s").asi8,
        lambda times: times.as_unit("s").asi8.astype(float),
        lambda times: times.as_unit("ms").asi8,
        lambda times: times.as_unit("ns").asi8,
        lambda times: times.strftime("%Y%m%d").astype(int),
    ],
    ids=["zoned", "date", "text", "zoned text", "seconds", "float seconds", "milliseconds", "nanoseconds", "20260131"],
)
def test_times_are_read_however_they_are_stored(stored, spelt):
    times = pd.date_range("2026-01-30", periods=3, tz=NEW_YORK)
    opened = stored(pd.DataFrame({"ts": spelt(times), "n": range(3)}), NEW_YORK)
    frame = read(opened, days("2026-01-31", zone=NEW_YORK))
    assert (list(frame.n), list(frame.ts), str(frame.ts.dt.tz)) == ([1], [times[1]], NEW_YORK)
    assert opened.extent() == (times[0], times[2])


def test_rows_with_no_time_are_counted(stored):
    opened = stored(pd.DataFrame({"ts": pd.to_datetime(["2026-01-01", None, None]), "n": range(3)}))
    rows = opened.read(days("2026-01-01"), max_rows=10)
    assert (list(rows.frame.n), rows.total, rows.untimed) == ([0], 1, 2)


def test_an_unreadable_time_is_named(stored):
    with pytest.raises(DataError, match="'today'"):
        read(stored(pd.DataFrame({"ts": ["2026-01-01", "today"], "n": [1, 2]})), days("2026-01-01"))


def test_a_placeholder_time_is_named(stored):
    with pytest.raises(DataError, match="year 9999"):
        stored(pd.DataFrame({"ts": ["2026-01-01", "9999-01-31"], "n": [1, 2]}), NEW_YORK).extent()


def test_binned_values_are_text():
    frame = pd.DataFrame({"ts": "2026-01-01", "band": pd.cut([1, np.nan], [0, 5]), "mixed": pd.Categorical([1, "a"])})
    frame = read(FrameSource(frame, time_column="ts", timezone="UTC"), days("2026-01-01"))
    assert (frame.band[0], frame.band.count(), list(frame.mixed)) == ("(0, 5]", 1, ["1", "a"])


def test_a_misspelt_time_column_gets_the_nearest_name(stored, orders):
    with pytest.raises(DataError, match=r"no column 'tss'.* such as 'ts'"):
        read(stored(orders, time_column="tss"), days("2026-01-01"))


def test_too_many_columns_are_refused(stored, orders, monkeypatch):
    monkeypatch.setattr(base, "MAX_COLUMNS", 6)
    with pytest.raises(DataError, match="7 columns, and the limit is 6"):
        read(stored(orders), days("2026-01-01"))
