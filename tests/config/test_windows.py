from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from driftline.config.fields import parse_duration, spell_duration
from driftline.config.windows import Calendar
from driftline.errors import ConfigError

NEW_YORK = ZoneInfo("America/New_York")
DAILY = Calendar(timedelta(days=1), NEW_YORK)


def test_a_run_reads_the_last_whole_day_of_the_monitors_zone():
    assert DAILY.window_at("2026-06-10T06:00Z").label == "2026-06-09"
    assert DAILY.window_at("2026-06-10T03:00Z").label == "2026-06-08"  # still the 9th in New York


@pytest.mark.parametrize(("end", "hours"), [("2026-03-09", 23), ("2026-11-02", 25), ("2026-11-03", 24)])
def test_a_day_follows_the_clocks(end, hours):
    window = DAILY.window_at(end)
    assert window.end - window.start == timedelta(hours=hours)


def test_the_repeated_hour_is_two_windows():
    hourly = Calendar(timedelta(hours=1), NEW_YORK)
    first, second = (hourly.window_at(f"2026-11-01T0{hour}:30Z") for hour in (6, 7))
    assert first.end == second.start
    assert first.start.hour == second.start.hour == 1


@given(
    st.sampled_from(["30min", "1h", "2h", "6h", "1d", "7d"]),
    st.sampled_from(["UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"]),
    st.sampled_from(["2026-03-08T04:00Z", "2026-11-01T03:00Z", "2026-09-06T01:00Z", "2026-04-04T13:00Z"]),
)
@example("2h", "America/New_York", "2026-03-08T04:00Z")
@example("1h", "America/New_York", "2026-11-01T03:00Z")
@example("1d", "America/Santiago", "2026-09-06T01:00Z")
def test_windows_leave_no_gap_and_do_not_overlap(length, zone, moment):
    calendar = Calendar(parse_duration(length), ZoneInfo(zone))
    window = calendar.window_at(moment)
    assert window.end <= datetime.fromisoformat(moment).astimezone(UTC)
    for _ in range(12):
        following = calendar.after(window)
        assert window.end == following.start < following.end
        assert next(calendar.before(following)) == window
        window = following


@given(st.integers(0, 10**8))
def test_a_duration_survives_being_spelt(seconds):
    assert parse_duration(spell_duration(timedelta(seconds=seconds))) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["7", "1m", "-1d", "soon", "999999999w"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ConfigError, match="not a duration"):
        parse_duration(text)
