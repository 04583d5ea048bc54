"""Folders and globs that grow and change from night to night."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError, DataError, SourceUnavailableError
from driftline.sources import files
from driftline.sources.names import match_columns
from driftline.sources.open import open_source
from tests.sources.helpers import days, read, source, write


def night(day, **columns):
    return pd.DataFrame({"ts": pd.date_range(f"2026-01-{day:02}", periods=4, freq="6h"), **columns})


@pytest.fixture(params=["parquet", "csv", "jsonl"])
def deliver(request, tmp_path):
    def put(day, frame):
        if request.param == "csv":
            frame = frame.to_csv(index=False)
        elif request.param == "jsonl":
            frame = frame.to_json(orient="records", lines=True, date_format="iso")
        return write(tmp_path / f"date=2026-01-{day:02}" / f"part.{request.param}", frame)

    return put


@pytest.fixture
def opened_files(monkeypatch):
    paths, cut = [], files.cut
    monkeypatch.setattr(files, "cut", lambda entry, *rest: paths.append(entry.path) or cut(entry, *rest))
    return paths


def test_columns_that_go_come_or_change_type_show_in_their_own_window(deliver, tmp_path):
    for day in (1, 2, 3):
        deliver(day, night(day, amount=1.5, gone=1, City="Bern"))
    deliver(4, night(4, amount="oops", added=2, **{"city ": "BERN"}))
    opened = source(tmp_path)
    assert read(opened, days("2026-01-04")).iloc[0, 1:].to_dict() == {"amount": "oops", "added": 2, "City": "BERN"}
    assert read(opened, days("2026-01-03")).iloc[0, 1:].to_dict() == {"amount": 1.5, "gone": 1, "City": "Bern"}
    both = read(opened, days("2026-01-03", 2))
    assert (list(both.amount[3:5]), both.gone.count(), list(both.City[3:5])) == (["1.5", "oops"], 4, ["Bern", "BERN"])
    assert opened.columns == ["ts", "amount", "gone", "City", "added"]
    assert opened.counts_by("gone", days("2026-01-04"), 5) == {None: 4}


def test_late_and_rewritten_files_are_seen(deliver, tmp_path):
    opened, window = source(tmp_path), days("2026-01-02")
    assert (opened.count(window), opened.extent(), len(read(opened, window))) == (0, None, 0)
    deliver(2, night(2, n=1)[:1])
    assert opened.count(window) == 1
    deliver(2, night(2, n=1))
    assert opened.count(window) == 4


def test_only_files_near_the_window_are_opened_and_each_only_once(deliver, tmp_path, opened_files):
    for day in range(1, 29):
        deliver(day, night(day, n=day))
    opened = source(tmp_path)
    assert opened.count(days("2026-01-28")) == 4
    assert len(opened_files) == 3
    assert [time.day for time in opened.extent()] == [1, 28]
    assert len(opened_files) < 15
    assert [read(opened, days(f"2026-01-{day}")).n[0] for day in range(1, 29)] == list(range(1, 29))
    assert len(opened_files) == 28


def test_a_folder_cut_by_the_day_of_loading_loses_no_rows(deliver, tmp_path):
    for day in range(11, 21):
        deliver(day, pd.concat([night(day, n=0), night(day - 7, n=1)]))
    opened = source(tmp_path)
    assert opened.count(days("2026-01-11")) == 8
    assert opened.count(days("2026-01-06")) == 4
    assert opened.extent()[0].day == 4


def test_one_parquet_file_of_late_rows_is_found(tmp_path):
    for day in range(1, 21):
        write(tmp_path / f"2026/01/{day:02}/0.parquet", night(day, n=0))
    write(tmp_path / "2026/01/12/late.parquet", night(3, n=1))
    assert source(tmp_path).count(days("2026-01-03")) == 8


def test_a_damaged_file_fails_only_the_windows_near_it(deliver, tmp_path):
    paths = [deliver(day, night(day, n=1)) for day in range(1, 10)]
    paths[-1].write_bytes(b"PAR1")
    assert len(read(source(tmp_path), days("2026-01-04"))) == 4
    with pytest.raises(DataError, match="2026-01-09"):
        source(tmp_path).count(days("2026-01-09"))


def test_partitions_are_columns_and_may_be_the_time(tmp_path):
    for folder in ("date=2026-01-01/shop=1", "date=2026-01-02/shop=1", "date=2026-01-02/shop=2"):
        write(tmp_path / folder / "0.parquet", pd.DataFrame({"n": [1, 2]}))
    for clutter in ("_SUCCESS", "README", "notes.md", "_temporary/0.parquet", ".0.parquet.crc"):
        write(tmp_path / clutter, "no table")
    frame = read(source(tmp_path, time_column="date"), days("2026-01-02"), where={"shop": "2"})
    assert frame.to_dict("list") == {"n": [1, 2], "date": [pd.Timestamp("2026-01-02", tz="UTC")] * 2, "shop": [2, 2]}


@pytest.mark.parametrize("pattern", ["*/part-*.csv", "**/*.csv", "2026*", "", "2026/"])
def test_globs_and_folders_are_read_in_natural_order(tmp_path, pattern):
    for number in (10, 9):
        write(tmp_path / "data [new]" / "2026" / f"part-{number}.csv", f"n,m\n{number},0\n")
    assert list(files.read_table(f"{tmp_path}/data [new]/{pattern}").n) == [9, 10]


def test_a_glob_that_matches_nothing_is_empty_but_a_wrong_path_is_an_error(tmp_path):
    assert source(tmp_path / "*.csv").count(days("2026-01-01")) == 0
    for path in ("rows.csv", "missing/*.csv"):
        opened = source(tmp_path / path)
        with pytest.raises(DataError, match="does not exist"):
            opened.count(days("2026-01-01"))


def test_a_delta_table_is_refused(tmp_path):
    write(tmp_path / "_delta_log" / "0.json", "{}")
    with pytest.raises(DataError, match="deleted rows"):
        source(tmp_path).count(days("2026-01-01"))


@pytest.mark.parametrize("layout", ["oldest first", "newest first", "a file a night"])
def test_a_csv_column_has_its_type_whichever_rows_fall_in_the_window(tmp_path, layout):
    nights = [night(day, amount="2", zip="12345", rooms=["1", "2", "3", "4+"], rate="0.5") for day in range(1, 10)]
    nights[1]["zip"], nights[4]["rooms"], nights[4]["rate"] = "01234", "1", "1"
    nights[7]["amount"] = nights[8]["amount"] = ["2", "2", "2", "error"]
    for at, frame in enumerate(nights if layout == "a file a night" else [pd.concat(nights)]):
        write(tmp_path / f"{at}.csv", frame[:: -1 if layout == "newest first" else 1].to_csv(index=False))
    opened = source(tmp_path)
    quiet = read(opened, days("2026-01-05"))
    assert quiet.iloc[0, 1:].to_dict() == {"amount": 2, "zip": "12345", "rooms": "1", "rate": 1}
    assert quiet.rate.dtype == float
    assert list(read(opened, days("2026-01-09")).amount) == ["2", "2", "2", "error"]


def test_another_nights_file_settles_the_order_of_day_and_month(tmp_path):
    for day in (3, 13):
        write(tmp_path / f"{day}.csv", f"ts,n\n{day:02}/04/2026,{day}\n")
    assert list(read(source(tmp_path), days("2026-04-03")).n) == [3]


def test_the_sources_zone_applies_to_times_that_have_none(tmp_path):
    opened = source(write(tmp_path / "a.csv", "ts,n\n2026-01-02 08:00,1\n"), timezone="Asia/Tokyo")
    assert list(read(opened, days("2026-01-01")).ts) == [pd.Timestamp("2026-01-01 23:00Z")]


def test_parquets_own_types_become_plain(tmp_path):
    columns = {
        "price": pa.array([Decimal("0.30"), None]),
        "tags": [{"b": [1], "a": "é"}, None],
        "kind": pa.array(["x", "y"]).dictionary_encode(),
        "small": pa.array([1, 2], pa.uint8()),
        "flag": [True, None],
        "raw": [b"\xff", None],
        "wait": pa.array([1500, None], pa.duration("ms")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    frame = files.read_table(tmp_path / "a.parquet")
    assert list(frame.iloc[0]) == [0.3, '{"a": "é", "b": [1]}', "x", 1, True, "ff", 1.5]
    assert (frame.small.dtype, frame.flag.dtype) == ("int64", "boolean")
    frame.loc[0, "small"] = 5


def test_names_are_matched_only_where_that_is_unambiguous():
    frame = pd.DataFrame(columns=["Unit Price ", "age", "AGE", "Zip", "zip ", 0])
    assert list(match_columns(frame, ["unit price", "age", "zip"])) == ["unit price", "age", "AGE", "Zip", "zip ", 0]


def test_a_connection_id_needs_airflow():
    with pytest.raises(ConfigError, match="conn_id 'lake'"):
        open_source(SourceConfig(path="s3://a/b", conn_id="lake"), time_column="ts", timezone="UTC")


@pytest.mark.services
def test_an_object_store_is_read_and_its_outage_is_no_empty_window():
    from tests.support.s3 import s3_server

    with s3_server() as s3:
        bucket, store = s3.create_bucket("source-nights"), s3.filesystem()

        class Connections:
            def filesystem(self, conn_id, protocol):
                return {("lake", "s3"): s3.filesystem()}[conn_id, protocol]

        store.pipe(f"{bucket}/rows/date=2026-01-01/0.parquet", night(1, n=1).to_parquet())
        config = SourceConfig(path=f"{bucket}/rows/*/0.*", conn_id="lake")
        both = [
            source(f"{bucket}/rows"),
            open_source(config, time_column="ts", timezone="UTC", connections=Connections()),
        ]
        assert [opened.count(days("2026-01-02")) for opened in both] == [0, 0]
        store.write_text(
            f"{bucket}/rows/date=2026-01-02/0.csv.gz", night(2, n=2).to_csv(index=False), compression="gzip"
        )
        for opened in both:
            assert list(read(opened, days("2026-01-01", 2)).n) == [1] * 4 + [2] * 4
        with pytest.raises(DataError, match="does not exist"):
            source(f"{bucket}/rowz").count(days("2026-01-01"))
        s3.stop()
        with pytest.raises(SourceUnavailableError, match="s3://source-nights/rows did not answer"):
            both[0].count(days("2026-01-01"))
