"""Hourly and overlapping windows, young tables, gaps, and values that cannot be read."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from driftline.config.windows import Calendar
from driftline.monitoring import actions
from driftline.monitoring.due import due_labels
from driftline.monitoring.journal import Journal
from driftline.monitoring.labels import read_labelled
from driftline.monitoring.references import Past
from driftline.monitoring.registry import registered
from driftline.monitoring.retraining import train_challenger
from driftline.monitoring.training_rows import training_rows
from driftline.monitoring.volume import usual_volume
from driftline.results.history import Action, ActionKind, Window
from driftline.sources.frame import FrameSource
from tests.support.shop import Shop, changed, day, on_days, orders, statuses


def weeks_run_daily(frame):
    return Shop(frame, window="7d", reference={"windows": 4})


def test_with_overlapping_windows_an_accept_counts_from_the_change_and_a_later_fault_is_announced():
    frame = changed(orders(42, rows_a_day=100).drop(columns="label"), "price", lambda price: price * 100, 35)
    shop = weeks_run_daily(frame)
    assert statuses([shop.night(35), shop.night(36)]) == ["ok", "broken"]
    (accept,) = actions.accept(shop.history, [], "ada")
    assert accept.effective == day(35)
    shop.frame = changed(frame, "age", lambda age: age * 100, 36)
    shop.night(37)
    assert shop.told == ["opened", "opened"]


def test_overlapping_windows_are_read_once(monkeypatch):
    shop = Shop(orders(16).drop(columns="label"), window="2d", reference={"windows": 4})
    shop.night(12), shop.night(13)
    read, windows = FrameSource.read, []
    monkeypatch.setattr(FrameSource, "read", lambda self, w, **kw: windows.append(w) or read(self, w, **kw))
    shop.night(14)
    assert windows == [shop.window(14)]


def test_overlapping_windows_look_for_a_pattern_once_a_week():
    shop = weeks_run_daily(orders(44))
    shop.night(35)
    assert [shop.night(number).model.headroom is not None for number in (41, 42, 43)] == [False, True, False]


def test_a_champion_meets_its_successor_after_a_number_has_become_text():
    frame = orders(20)
    shop = Shop(frame)
    shop.night(10)
    grades = pd.Series(np.where(frame["age"] > 40, "old", "young"))
    shop.frame = frame.assign(age=frame["age"].astype(str).mask(on_days(frame, 10), grades))
    assert shop.night(11).status == "broken"
    actions.accept(shop.history, ["age"], "ada")
    assert train_challenger(shop.job, shop.window(20)).contest


def test_a_night_of_text_in_the_history_leaves_the_model_watched():
    frame = orders(14)
    shop = Shop(frame.assign(age=frame["age"].astype(str).mask(on_days(frame, 8, 9), "oops")))
    assert shop.nights(13, 14)[-1].model.estimate
    assert not on_days(registered(shop.history).reference, 8, 9).any()


@pytest.mark.parametrize("absent_is_negative", [False, True])
def test_a_garbled_night_in_the_label_source_loses_only_its_own_labels(absent_is_negative):
    frame = orders(4).assign(id=range(1200))
    garbled = on_days(frame, 1, 2)
    labels = frame[["id"]].assign(label=frame["label"].astype(str).mask(garbled, "?"))
    settings = {"label_source": "labels", "label_key": "id", "absent_label_is_negative": absent_is_negative}
    shop = Shop(frame.drop(columns="label"), labels, **settings)
    assert read_labelled(shop.job, Window(day(0), day(4)), 2000)["label"].equals(frame["label"].mask(garbled))


def test_a_label_fault_outlasts_a_day_without_rows():
    frame = changed(orders(16), "label", lambda label: label * 0, 12)
    shop = Shop(frame[~on_days(frame, 13, 14)], training_dag="own")
    assert all(night.label_fault for night in shop.nights(13, 15))
    assert shop.told.count("label_fault") == 1
    assert actions.accept(shop.history, [], "ada")[0].effective == day(12)


def test_faulty_hours_of_labels_stay_out_of_training_until_repaired():
    sound = orders(3, rows_a_day=2400)[["ts", "price", "label"]]
    shop = Shop(changed(sound, "label", lambda label: label * 0, 2.25, 2.25 + 1 / 24), window="1h", training_dag="own")
    nights = [shop.night(2 + hour / 24 + 0.001) for hour in range(4, 8)]
    assert [bool(night.label_fault) for night in nights] == [False, False, False, True]
    assert len(training_rows(shop.job, shop.window(3))) == len(sound) - 100
    shop.frame = sound
    assert len(training_rows(shop.job, shop.window(3))) == len(sound)


def volumes(first, counts, length=timedelta(days=1)):
    windows = [Window(first + length * turn, first + length * (turn + 1)) for turn in range(len(counts) + 1)]
    return usual_volume(windows[-1], dict(zip(windows, counts, strict=False)))


def test_a_young_table_may_have_quiet_hours_and_weekends_and_a_short_first_day():
    monday = day(4)
    assert volumes(monday, [900] * 4).least > 0
    assert volumes(monday, [900] * 5) is None
    assert volumes(monday, [900] * 5, timedelta(hours=1)) is None
    assert volumes(monday, [200, *[900] * 6]).most > 900


def test_a_rollback_returns_to_a_versions_latest_reign():
    steps = [*((ActionKind.PROMOTE, version) for version in (1, 2, 1, 3)), (ActionKind.ROLLBACK, 1)]
    assert Journal(tuple(Action(kind, "ada", day(0), day(0), version) for kind, version in steps)).succession == [
        1,
        2,
        1,
    ]


def test_labels_that_were_only_late_count_once_the_delay_is_raised():
    frame = orders(15)
    Shop(changed(frame, "label", lambda label: label * np.nan, 11), training_dag="own").night(12)
    shop = Shop(frame, training_dag="own", label_delay="1d")
    shop.night(13)
    assert shop.told == ["label_fault"]
    assert len(due_labels(Past(shop.job, shop.window(14)), broken_tonight=False).since(day(11))) == 600


def test_a_rerun_before_a_night_without_a_verdict_does_not_make_the_monitor_stale():
    frame = orders(12).drop(columns="label")
    shop = Shop(frame[frame["ts"].dt.day_of_week != 6])
    assert statuses(shop.nights(10, 11)) == ["ok", "too_little_data"]
    overdue_after = shop.history.info().overdue_after
    shop.night(10)
    assert shop.history.info().overdue_after == overdue_after


def test_a_day_whose_midnight_is_skipped_is_still_named_by_its_date():
    calendar = Calendar(timedelta(days=1), ZoneInfo("America/Santiago"))
    assert [calendar.window_at(f"2026-09-0{end}T12:00").label for end in (6, 7)] == ["2026-09-05", "2026-09-06"]
