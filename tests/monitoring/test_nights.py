from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftline.errors import ConfigError, DataError
from driftline.monitoring import actions
from driftline.monitoring.checking import data_has_arrived
from driftline.monitoring.night import severity_of
from driftline.monitoring.references import Past
from driftline.monitoring.reporting import write_check_report
from driftline.results.check import ROW_COUNT, Change, Status
from driftline.results.history import Flag
from tests.support.shop import Shop, changed, day, on_days, orders, statuses

TABLE = orders(60).drop(columns="label")


def in_cents(first, until=10_000):
    return changed(TABLE, "price", lambda price: price * 100, first, until)


def test_a_five_night_incident_makes_two_notices_however_often_nights_rerun():
    shop = Shop(in_cents(31, 36))
    for number in range(31, 39):
        assert shop.night(number) == shop.night(number)
    shop.night(33)
    assert statuses(shop.history.nights.all()) == ["ok", *["broken"] * 5, "ok", "ok"]
    assert shop.told == ["opened", "closed"]
    (incident,) = shop.incidents
    assert (incident.nights, incident.columns, incident.ending) == (5, ("price",), "recovered")


def test_a_column_that_joins_an_incident_is_announced_once():
    shop = Shop(changed(in_cents(30), "age", lambda age: np.nan, 31))
    shop.nights(31, 33)
    assert shop.told == ["opened", "worsened"]


def test_a_lasting_drift_settles_at_a_new_level():
    shop = Shop(changed(TABLE, "age", lambda age: age + 10, 30))
    number = next(number for number in range(31, 58) if shop.night(number).status == "ok")
    assert number > 32
    assert shop.incidents[0].ending == "settled at a new level"
    assert "settled" in shop.history.notices.latest().title


def test_a_pinned_reference_never_settles():
    reference = {"start": "2026-01-01", "end": "2026-01-20"}
    shop = Shop(changed(TABLE, "age", lambda age: age + 10, 22), reference=reference)
    assert statuses([shop.night(22), shop.night(58)]) == ["ok", "drift"]


def test_a_pinned_reference_holds_no_later_rows_and_follows_a_repair():
    shop = Shop(in_cents(12, 13), reference={"start": "2026-01-01", "end": "2026-01-15"})
    assert statuses([shop.night(13), shop.night(20)]) == ["broken", "ok"]
    assert shop.history.artifacts.check(shop.window(13)).reference.rows == 12 * 300
    shop.frame = TABLE
    shop.night(13)
    assert Past(shop.job, shop.window(21)).references(TABLE)[0]["price"].max() < 200
    assert Shop(TABLE, name="early", reference={"start": "2026-02-01", "end": "2026-02-09"}).night(9).rows == 300


def test_rows_without_a_time_are_mentioned_in_the_report():
    shop = Shop(TABLE.assign(ts=TABLE["ts"].mask(TABLE.index < 7)))
    assert "7 rows of the source have none" in Path(write_check_report(shop.history, shop.night(31).window)).read_text()


def test_broken_rows_never_become_the_usual():
    shop = Shop(in_cents(30), reference={"windows": 5})
    assert statuses(shop.nights(31, 38)) == ["broken"] * 8


def test_a_repaired_night_replaces_its_verdict_and_closes_its_incident():
    shop = Shop(in_cents(30, 31))
    assert shop.night(31).status == "broken"
    shop.frame = TABLE
    assert statuses(shop.nights(31, 32)) == ["ok", "ok"]
    assert (shop.incidents, shop.told) == ([], ["opened", "closed"])


@pytest.mark.parametrize(
    ("load", "sentence"),
    [
        (lambda night: night[::5], "Only 60 rows arrived, where about 300 are usual"),
        (lambda night: night[:0], "No rows arrived"),
        (lambda night: pd.concat([night, night]), "Every row seems to be loaded twice"),
        (lambda night: pd.concat([night, night.assign(noise=-night["noise"])]), "600 rows arrived"),
    ],
)
def test_a_short_or_doubled_load_is_broken(load, sentence):
    night = Shop(pd.concat([TABLE[on_days(TABLE, 0, 30)], load(TABLE[on_days(TABLE, 30, 31)])])).night(31)
    assert (night.status, night.flags[0].column, night.severity) == ("broken", ROW_COUNT, "critical")
    assert sentence in night.summary


def test_quiet_weekends_are_usual():
    weekday = TABLE["ts"].dt.day_of_week
    shop = Shop(TABLE[(weekday < 5) | ((weekday == 5) & (TABLE.index % 4 == 0))])
    assert statuses(shop.nights(30, 33)) == ["ok", "ok", "too_little_data", "ok"]
    assert data_has_arrived(shop.job, shop.window(39))  # nobody waits for a Sunday
    assert shop.told == []


def test_late_rows_are_waited_for():
    shop = Shop(TABLE[TABLE["ts"] < day(30.1)])
    assert [data_has_arrived(shop.job, shop.window(number)) for number in (30, 31)] == [True, False]


def test_a_first_night_without_a_past_has_no_verdict():
    assert Shop(TABLE).night(1).status == "too_little_data"


def test_a_new_column_is_reported_and_raises_no_alarm_later():
    shop = Shop(TABLE)
    shop.night(31)
    shop.frame = TABLE.assign(extra=np.random.default_rng(1).normal(size=len(TABLE)))
    assert statuses(shop.nights(32, 35)) == ["ok"] * 4
    assert shop.history.artifacts.check(shop.window(32)).new_columns == ("extra",)


def test_a_later_night_reads_only_its_own_window(monkeypatch):
    shop, read = Shop(TABLE), []
    shop.night(31)
    source = type(shop.job.source)
    original = source.read
    monkeypatch.setattr(source, "read", lambda self, window, **kw: read.append(window) or original(self, window, **kw))
    shop.night(32)
    assert read == [shop.window(32)]


def test_samples_that_no_reference_needs_are_removed(driftline_home):
    Shop(TABLE, reference={"windows": 4}).nights(31, 36)
    assert len(list(driftline_home.glob("artifacts/shop/samples/*"))) == 5


def test_a_backfill_is_silent_and_the_next_live_night_speaks():
    shop = Shop(in_cents(30))
    shop.night(31, backfill=True)
    assert shop.told == []
    shop.night(32)
    assert shop.history.notices.latest().title == "shop: broken data since 2026-01-31"


def test_a_fault_in_one_small_segment_is_found_and_makes_one_notice():
    table = orders(34, rows_a_day=600).drop(columns="label")
    rare = (table["country"] == "fr") & (table.index % 3 == 0)
    table = table.assign(country=table["country"].mask(rare, "lu"))
    shop = Shop(table.assign(age=table["age"] + 15 * (rare & on_days(table, 31))), segment_by="country")
    quiet, night = shop.nights(31, 32)
    assert quiet.status == "ok"
    assert night.segments == {"de": "ok", "fr": "ok", "lu": "drift", "us": "ok"}
    assert shop.told == ["opened"]
    assert "In lu: `age`" in " ".join(shop.history.notices.latest().lines)
    assert write_check_report(shop.history, night.window).endswith("check-20260202T000000Z.html")


def test_a_segment_that_vanishes_is_broken():
    shop = Shop(TABLE[~(on_days(TABLE, 30) & (TABLE["country"] == "fr"))], segment_by="country")
    assert shop.night(31).segments["fr"] == "broken"


def test_an_accepted_row_count_is_the_new_normal():
    shop = Shop(TABLE[on_days(TABLE, 0, 30) | (TABLE.index % 3 == 0)])
    assert shop.night(31).status == "broken"
    actions.accept(shop.history, [], "ada")
    assert statuses(shop.nights(32, 36)) == ["ok"] * 5
    assert shop.incidents[0].ending == "accepted"


def test_only_flagged_columns_can_be_accepted():
    shop = Shop(in_cents(30))
    shop.night(31)
    with pytest.raises(ConfigError, match=r"'age' is not flagged in shop\. Flagged: price"):
        actions.accept(shop.history, ["age"], "ada")


def test_a_misspelt_label_column_is_an_error():
    with pytest.raises(DataError, match="no column 'lable'"):
        Shop(orders(3), label_column="lable").night(3)


@pytest.mark.parametrize(
    ("status", "dependence", "settings", "severity"),
    [
        (Status.DRIFT, None, {}, "warning"),
        (Status.DRIFT, 0.0, {}, "info"),
        (Status.DRIFT, 0.4, {}, "critical"),
        (Status.BROKEN, None, {}, "critical"),
        (Status.BROKEN, 0.0, {}, "warning"),
        (Status.DRIFT, 0.0, {"warning_auc": 0.6, "critical_auc": 0.7}, "critical"),
        (Status.DRIFT, 0.4, {"warning_auc": 0.7, "critical_auc": 0.9}, "warning"),
        (Status.DRIFT, 0.4, {"warning_auc": 0.8}, "info"),
    ],
)
def test_severity_follows_the_models_dependence_or_the_set_levels(status, dependence, settings, severity):
    flag = Flag("age", status, Change.MOVED, "", dependence=dependence)
    assert severity_of(Shop(TABLE, **settings).monitor, status, [flag], auc=0.75) == severity
