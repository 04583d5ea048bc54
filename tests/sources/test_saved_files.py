"""CSV files as people save them."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from driftline.errors import ConfigError, DataError
from driftline.sources import base, text_files
from driftline.sources.files import read_table
from tests.sources.helpers import write

CLEAN = "ts,amount,zip,city\n2026-01-13,1234.5,01234,Zürich\n2026-01-02,-2.25,12345,São Paulo\n2026-01-03,,99999,\n"
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234,5", "1.234,5"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234,5", "1\xa0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounting": CLEAN.replace("1234.5", "$1234.5").replace("-2.25", "($2.25)"),
    "title": "Orders, January\n\n" + SEMICOLONS,
    "padded title": "Orders,,,\n,,,\n" + CLEAN,
    "export details": "Exported by,Shop,today\n\n# a, b, c\n" + CLEAN,
    "empty lines above": "\n" * 100 + CLEAN,
    "group names": "Order,,Place,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "spaces after separators": CLEAN.replace(",", ", ").replace("Zürich", '"Zürich"'),
    "header spaces": CLEAN.replace("ts,amount", "TS , amount"),
    "NULL and N/A": CLEAN.replace(",,99999,", ",N/A,99999,NULL"),
}


@pytest.fixture
def saved(tmp_path):
    return lambda content, name="rows.csv", **settings: read_table(write(tmp_path / name, content), **settings)


def test_a_clean_file_is_typed_and_keeps_its_order(saved):
    frame = saved(CLEAN, time_column="ts")
    assert list(frame.ts.dt.day) == [13, 2, 3]
    assert frame[:2].drop(columns="ts").to_dict("list") == {
        "amount": [1234.5, -2.25],
        "zip": ["01234", "12345"],
        "city": ["Zürich", "São Paulo"],
    }
    assert list(frame.isna().sum()) == [0, 1, 0, 1]


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_clean_frame(saved, way):
    assert_frame_equal(saved(SAVED[way], time_column="ts"), saved(CLEAN, time_column="ts"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Köln"]),
        ("cp1252", ["España", "café", "5 €"]),
        ("cp1252", ["Ålesund", "Tromsø", "it\u2019s"]),
        ("cp1252", ["Reykjavík", "Þórshöfn", "20°C"]),
        ("utf-8", ["½", "µg/m³"]),
        ("utf-8", ["Москва", "東京"]),
    ],
)
def test_the_encoding_is_found_though_its_first_accent_comes_late(saved, encoding, words):
    text = "n,city\n" + "1,plain\n" * 150_000 + "".join(f"2,{word}\n" for word in words)
    assert list(saved(text.encode(encoding)).city[150_000:]) == words


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "Москва"), ("cp1250", "Łódź"), ("cp932", "東京")])
def test_another_code_page_is_read_when_named(saved, encoding, word):
    assert list(saved(f"n,city\n1,{word}\n".encode(encoding), encoding=encoding).city) == [word]


def test_bytes_that_fit_no_known_encoding_ask_for_one(saved):
    with pytest.raises(DataError, match="set encoding"):
        saved("n,city\n1,東京\n2,大阪\n".encode("cp932"))


@pytest.mark.parametrize(
    "spelling",
    [
        "31/01/2026 14:30",
        "1/31/2026 2:30 PM",
        "1/31/26 14:30:00",
        "31.01.2026 14:30",
        "2026/01/31 14:30:00.000",
        "31 Jan 2026 14:30",
        '"Jan 31, 2026 14:30"',
        "2026-01-31T15:30:00+01:00",
        "2026-01-31 14:30:00 UTC",
        "31/01/2026 09:30 -0500",
        "1769869800",
        "46053.6041666667",
        "20260131143000",
    ],
)
def test_a_time_is_read_in_each_common_spelling(saved, spelling):
    assert list(saved(f"ts,n\n{spelling},1\n", time_column="ts").ts) == [pd.Timestamp("2026-01-31 14:30Z")]


def test_times_with_and_without_zones_mix(saved):
    text = "ts,n\n2026-01-01 12:00,1\n2026-01-01T11:00Z,2\n2026-01-01 06:00-05:00,3\n,4\n"
    times = saved(text, time_column="ts", timezone="Europe/Berlin").ts
    assert list(times[:3]) == [pd.Timestamp("2026-01-01 11:00Z")] * 3
    assert list(times.isna()) == [False, False, False, True]


def test_dates_that_read_both_ways_need_the_format_or_another_column(saved):
    with pytest.raises(DataError, match=r"'03/04/2026'.*date_format"):
        saved("ts,n\n03/04/2026,1\n", time_column="ts")
    assert saved("ts,n\n03/04/2026 10:00,1\n", time_column="ts", date_format="%d/%m/%Y").ts[0].month == 4
    assert saved("ts,due\n03/04/2026,03/20/2026\n", time_column="ts").ts[0].month == 3


def test_dates_in_both_orders_are_refused(saved):
    with pytest.raises(DataError, match="date_format"):
        saved("ts,n\n13/01/2026,1\n01/13/2026,2\n", time_column="ts")


def test_numbers_that_read_both_ways_need_the_mark_or_another_column(saved):
    for number in ("1.234", "1,234"):
        with pytest.raises(DataError, match=f"'{number}'.*Set decimal"):
            saved(f"a;b\n{number};1\n")
    assert saved("a;b\n1.234;1\n", decimal=",").a[0] == 1234
    assert saved("a;b\n1.234;0,5\n").a[0] == 1234
    assert saved("a;b\n1.234;0.5\n").a[0] == 1.234
    assert saved("a,b\n1.234,1\n").a[0] == 1.234


@pytest.mark.parametrize(
    "values",
    [
        ["NA", "None", "na", "US", "us", "US "],
        ["007", "12"],
        ["1.2.3", "1.2"],
        ["12345678901234567890123", "1"],
        ["0x1F", "0x20"],
        ["5 kg", "5 g"],
        ['5" nail', "two\nlines"],
    ],
)
def test_text_stays_as_it_is_spelt(saved, values):
    assert list(saved(pd.DataFrame({"n": 1, "text": values}).to_csv(index=False)).text) == values


def test_a_column_with_no_name_is_kept(saved):
    assert saved(",a\n0,1\n1,2\n").to_dict("list") == {"Unnamed: 0": [0, 1], "a": [1, 2]}


def test_stray_text_leaves_the_decimal_commas_around_it_readable(saved):
    assert list(saved("a;b\n" + "1,5;x\n" * 20 + "#REF!;x\n").a[-2:]) == ["1.5", "#REF!"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "2026-01-04,1\n", "line 5 .* 2 fields where the header has 4"),
        (CLEAN.replace("Zürich", '"Zürich'), "quote that is never closed"),
        (CLEAN + "Total,1232.25,,\n", "row of totals"),
        (CLEAN.replace("city\n", "city\n,EUR,code,\n"), "row of units"),
        (CLEAN.replace("zip", "city"), "more than one column named 'city'"),
        (CLEAN.partition("\n")[2], "no header"),
        ("a\n1,5\n2,5\n", "no header"),
        (CLEAN.replace("city\n", "city\n" + "x," * 9 + "\n"), "line 2 .* 10 fields"),
        (CLEAN.replace("ts,", ""), "line 2 .* 4 fields where the header has 3"),
        ("", "is empty"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 cut short", "cannot be read"),
        ('{"a": 1}\n{"a": \n', "line 2 .* not a JSON object"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(DataError, match=message):
        saved(content)


def test_a_gzip_file_that_was_cut_short_is_refused(saved):
    with pytest.raises(DataError, match="cannot be read"):
        saved(gzip.compress(CLEAN.encode())[:-12], "rows.csv.gz")


@pytest.mark.parametrize("setting", [{"encoding": "utf-9"}, {"date_format": "DD/MM/YYYY"}, {"separator": ";"}])
def test_a_wrong_setting_is_named(saved, setting):
    with pytest.raises(ConfigError, match=next(iter(setting))):
        saved(CLEAN, **setting)


def test_a_file_of_many_pieces_reads_as_one_and_is_sampled_throughout(saved, monkeypatch):
    monkeypatch.setattr(text_files, "_PIECE_BYTES", 1000)
    frame = pd.DataFrame({"n": range(2000), "note": ["a\nb", 'c, "d"'] * 1000})
    assert_frame_equal(saved(frame.to_csv(index=False)), frame)
    sample = saved(frame.to_csv(index=False), max_rows=100).n
    assert (len(sample), sample.is_monotonic_increasing) == (100, True)
    assert sample.min() < 200 < 1800 < sample.max()


def test_more_values_than_the_limit_are_refused_unless_sampled(saved, monkeypatch):
    monkeypatch.setattr(base, "MAX_CELLS", 8)
    with pytest.raises(DataError, match=r"3 rows of 4 columns .* max_rows"):
        saved(CLEAN)
    assert len(saved(CLEAN, max_rows=2)) == 2


def test_reading_a_file_does_not_import_sqlalchemy(tmp_path):
    code = "import sys; from driftline.sources import files, open; files.read_table(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, write(tmp_path / "a.csv", CLEAN)], text=True).split()
    assert "pandas" in modules
    assert "sqlalchemy" not in modules


@pytest.mark.parametrize("separator", [";", "\t"])
def test_decimal_commas_under_a_title_with_a_comma_are_no_separator(saved, separator):
    text = f"Orders, January\n\nprice{separator}items\n" + "".join(f"{n},5{separator}2\n" for n in range(1, 41))
    assert saved(text).to_dict("list") == {"price": [n + 0.5 for n in range(1, 41)], "items": [2] * 40}


def test_a_header_in_words_matches_a_name_with_underscores(saved):
    assert list(saved("Ordered At,n\n2026-01-13,1\n", time_column="ordered_at")) == ["ordered_at", "n"]
