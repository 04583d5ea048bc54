import pandas as pd
import pytest

import driftline
from driftline.errors import ConfigError
from driftline.monitoring.replay import replay_monitor
from tests.support.shop import Shop, changed, day, orders

TABLE = orders(140, rows_a_day=80, new_world_from=84)


def replay(frame, **options):
    return driftline.replay(frame, "ts", "label", day(63), "7D", "7D", ["linear"], **options)


@pytest.fixture(scope="module")
def run():
    return replay(TABLE)


def test_retraining_on_drift_beats_never_with_fewer_tries_than_always(run):
    policies = run.policies
    assert list(policies.index) == ["default", "never", "always", "schedule"]
    assert policies.auc["default"] > policies.auc["never"] + 0.01
    assert 0 == policies.retrainings["never"] < policies.retrainings["default"] < policies.retrainings["always"]
    assert policies.retrainings["schedule"] == policies.retrainings["default"]
    assert len(run.nights) == 11
    assert run.nights.loc[run.nights["alert"], "start"].iloc[0] == day(84)
    assert "<svg" in run.to_html()


def test_the_rivals_learn_from_a_column_that_drifts():
    table = TABLE[TABLE["ts"] < day(105)]
    dropping, keeping = (
        driftline.replay(table, "ts", "label", day(84), "7D", "0D", [candidate]).runs[2]
        for candidate in ("drop_drifting", "lightgbm")
    )
    assert dropping.name == "always" and dropping.aucs[1:] == keeping.aucs[1:]


def test_changing_future_rows_and_labels_changes_no_earlier_decision(run):
    other = changed(changed(TABLE, "price", lambda price: price * 3, 112), "label", lambda label: 1 - label, 105)
    rerun = replay(other, rivals=False)
    assert rerun.history[:7] == run.history[:7]
    earlier = [[attempt for attempt in each.retrainings if attempt.window.end <= day(112)] for each in (run, rerun)]
    assert len(earlier[0]) > 1 and earlier[0] == earlier[1]
    assert rerun.history[7] != run.history[7]


def test_a_replay_touches_neither_the_live_history_nor_its_input(driftline_home):
    frame = TABLE.drop(columns="label")
    before = frame.copy()
    run = driftline.replay(frame, "ts", start="2026-05-01", every="7d")
    assert run.policies.empty and len(run.nights) == 2
    assert not driftline_home.exists()
    pd.testing.assert_frame_equal(frame, before)


def test_a_day_that_the_data_stops_in_is_not_called_broken():
    run = driftline.replay(TABLE[TABLE["ts"] < day(60.1)].drop(columns="label"), "ts", start=day(58))
    assert list(run.nights["status"]) == ["ok", "ok"]


def test_weeks_end_on_the_schedules_weekday():
    shop = Shop(TABLE.drop(columns="label"), label_column=None, schedule="0 2 * * MON")
    nights = replay_monitor(shop.job, end=day(70)).history
    assert {night.window.end.strftime("%A") for night in nights} == {"Monday"}


def test_a_start_outside_the_data_is_explained():
    with pytest.raises(ConfigError, match="The data runs from 2026-01-01 to 2026-05-20"):
        driftline.replay(TABLE, "ts", start="2027-01-01")
