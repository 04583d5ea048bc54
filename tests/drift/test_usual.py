import json
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from driftline.drift.adversarial import Adversary
from driftline.results.history import Window
from tests.drift.shop import FIRST_DAY, check, night, nights, on_days, orders


@pytest.fixture(scope="module")
def history():
    return nights(range(40))


def verdict(history, day, **options):
    return check(history[on_days(history, range(day - 28, day))], history[on_days(history, [day])], **options)


def aged(history, days, years=8):
    return history.assign(age=history["age"] + years * on_days(history, days))


def test_weather_is_judged_against_its_own_range_and_kept_from_the_classifier(history):
    result = verdict(history, 28)
    assert result.status == "ok"
    assert [column.column for column in result.columns if not column.steady] == ["outside"]
    assert result.auc < 0.6 < verdict(history, 28, auc_threshold=0.7).auc


@pytest.mark.parametrize("degrees", [25, -14, -30])
def test_a_change_of_season_is_drift_and_never_broken(history, degrees):
    result = verdict(history.assign(outside=history["outside"] + degrees * on_days(history, [28])), 28)
    assert (result.status, result.drifting_features) == ("drift", ["outside"])


def test_a_shuffled_column_is_seen_by_its_lost_order_in_time():
    tonight = night(28)
    shuffled = tonight.assign(outside=np.random.default_rng(0).permutation(tonight["outside"]))
    assert check(nights(range(28)), shuffled).summary.startswith("`outside` jumps about")


def test_a_shift_of_five_nights_alerts_on_each_and_its_end_is_ok(history):
    shifted = aged(history, range(28, 33))
    assert [verdict(shifted, day).alert for day in range(28, 35)] == [True] * 5 + [False] * 2


def test_a_lasting_shift_becomes_the_usual(history):
    shifted = aged(history, range(28, 40))
    assert [verdict(shifted, day).alert for day in (32, 33, 34, 39)] == [True, False, False, False]


@pytest.mark.parametrize("days", [[9], range(9, 14)])
def test_an_old_incident_does_not_blind_the_check(history, days):
    assert verdict(aged(aged(history, days, years=900), [28]), 28).drifting_features == ["age"]


def test_a_weekly_pattern_is_usual(history):
    assert verdict(aged(history, range(0, 40, 7), years=15), 28).status == "ok"


@pytest.mark.parametrize("age", [1, 2, 3, 5])
def test_a_young_reference_is_quiet_yet_sees_a_fault(history, age):
    for day in (10, 20, 30):
        reference, current = history[on_days(history, range(day - age, day))], history[on_days(history, [day])]
        assert check(reference, current).status == "ok"
    assert check(reference, current.eval("price = price * 100")).status == "broken"


def test_rain_in_a_dry_column_and_a_day_without_gusts_are_weather(history):
    hour, day = history["ts"].dt.hour, (history["ts"] - FIRST_DAY).dt.days
    rain = np.where((day % 6 == 0) & (hour < 3), 0.01, 0) + np.where((day == 28) & (hour < 14), hour / 20, 0)
    gusts = history["outside"].where((hour < day % 5 * 4) & (day != 28))
    assert verdict(history.assign(rain=rain, gusts=gusts), 28).status == "ok"


def test_a_long_thin_reference_knows_its_seasons_and_shows_drift_beyond_them():
    year = nights(range(0, 360, 2), rows=60)
    year["outside"] += 12 * np.sin((year["ts"] - FIRST_DAY).dt.days / 58)
    summer = night(450, rows=3_000).eval("outside = outside + 12")
    assert check(year, summer).status == "ok"
    assert check(year, summer.eval("age = age + 7")).drifting_features == ["age"]


def test_one_column_with_its_times_can_be_checked(history):
    assert verdict(history[["ts", "outside"]], 28).status == "ok"
    assert verdict(aged(history, [28])[["ts", "age"]], 28).drifting_features == ["age"]


def test_simultaneous_checks_widen_the_limits(history):
    alone, shared = (verdict(history, 28, simultaneous_checks=count) for count in (1, 50))
    assert all(wide.score < narrow.score for wide, narrow in zip(shared.columns[:2], alone.columns, strict=False))


def test_nights_follow_the_wall_clock_across_a_change_of_the_clocks(history):
    zone = ZoneInfo("Europe/Paris")
    times = history["ts"].dt.tz_localize(zone, nonexistent="shift_forward").dt.tz_convert("UTC")
    start = (FIRST_DAY + timedelta(days=27)).to_pydatetime().replace(tzinfo=zone)  # a day of 23 hours
    old, new = history.assign(ts=times)[times < start], history.assign(ts=times)[on_days(history, [27])]
    result = check(old, new.eval("age = age + 8"), window=Window(start, start + timedelta(days=1)))
    starts = result.culprits[0].course.starts
    assert (len(starts), {moment.hour for moment in starts}) == (28, {0})


@pytest.mark.parametrize("length", ["1h", "7D"])
def test_the_length_of_a_night_is_inferred(length):
    frame = orders(0, 1_500).assign(ts=FIRST_DAY + pd.Timedelta(length) * np.arange(1_500) / 100)
    result = check(frame[:1_400], frame[1_400:].assign(age=0))
    assert set(np.diff(result.culprits[0].course.starts)) == {pd.Timedelta(length)}


def test_repeated_customers_raise_no_false_alarm():
    def visits(seed):
        people = orders(seed, 40).assign(customer=np.arange(40) + 100 * seed)
        return people.loc[people.index.repeat(40)]

    assert check(visits(0), visits(1), ignore=["customer"]).alert
    assert not any(check(visits(0), visits(seed), entity_column="customer").alert for seed in range(1, 9))


def test_the_p_value_is_honest():
    results = [check(orders(seed, 300), orders(seed + 1_000, 300)) for seed in range(80)]
    assert not any(result.alert for result in results)
    assert sum(result.p_value < 0.1 for result in results) <= 14
    assert 0.4 < np.mean([result.p_value for result in results]) < 0.6


def test_what_was_learned_is_reused_unless_the_night_changed(history, monkeypatch):
    scored, trial = [], Adversary.trial
    monkeypatch.setattr(Adversary, "trial", lambda *given: scored.extend(given[2:]) or trial(*given))
    reference, current = history[on_days(history, range(6))], history[on_days(history, [6])]
    first = check(reference, current)
    learned = json.loads(json.dumps(first.learned))
    scored.clear()
    assert check(reference, current, learned) == first
    assert scored == []
    check(aged(reference, [2], years=0.5), current, learned)
    assert scored == [2]


@pytest.mark.parametrize("learned", [{"version": 99}, {"version": 1, "aucs": 3}, {"version": 1, "aucs": {"x": 0.9}}])
def test_foreign_learning_is_harmless(history, learned):
    assert verdict(history, 28, learned=learned) == verdict(history, 28)
