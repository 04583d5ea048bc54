from datetime import UTC, datetime, timedelta

import pytest

from driftline.airflow.dates import is_backfill, window_of
from driftline.config.loading import parse_monitor
from driftline.errors import ConfigError
from tests.airflow_.running import StubRun

MONITOR = parse_monitor({"name": "shop", "source": "unused", "time_column": "ts", "timezone": "America/New_York"})


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize("run_type", ["scheduled", "manual", "backfill"])
@pytest.mark.parametrize(
    ("tick", "label", "hours"),
    [
        ("2025-03-09T07:00", "2025-03-08", 24),  # 02:00 does not exist that night, so the run is at 03:00
        ("2025-03-10T06:00", "2025-03-09", 23),
        ("2025-11-02T07:00", "2025-11-01", 24),
        ("2025-11-03T07:00", "2025-11-02", 25),
    ],
)
def test_a_run_checks_the_local_day_before_it_across_daylight_saving(run_type, tick, label, hours):
    run = StubRun(run_type=run_type, data_interval_end=utc(tick), logical_date=utc(tick), run_after=datetime.now(UTC))
    window = window_of(MONITOR, run.context)
    assert (window.label, window.end - window.start) == (label, timedelta(hours=hours))
    assert is_backfill(run.context) == (run_type == "backfill")


def test_the_most_explicit_date_decides():
    dates = {
        "conf": {"window_end": "2025-01-03"},
        "params": {"window_end": "2025-01-04"},
        "data_interval_end": utc("2025-01-05T12:00"),
        "logical_date": utc("2025-01-06T12:00"),
        "run_after": utc("2025-01-07T12:00"),
    }
    days = [window_of(MONITOR, StubRun(**dates).context, "2025-01-02").end.day]
    for key in list(dates):
        days.append(window_of(MONITOR, StubRun(**dates).context).end.day)
        del dates[key]
    assert days == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(("text", "message"), [("last night", "is not a date"), ("2206-01-31", "lies in the future")])
def test_a_mistyped_window_end_is_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        window_of(MONITOR, StubRun(conf={"window_end": text}).context)
