from datetime import UTC, datetime, timedelta

import pandas as pd

from driftline.monitoring.volume import volume_fault
from driftline.results.history import Window


def week(number):
    """Week 0 holds Christmas."""
    start = datetime(2025, 12, 22, tzinfo=UTC) + timedelta(weeks=number)
    return Window(start, start + timedelta(weeks=1))


def is_broken(number, rows, lull=None):
    counts = {week(past): (lull or {}).get(past, 1_000) for past in range(number - 28, number)}
    return volume_fault(week(number), pd.DataFrame(), rows, counts) is not None


def test_a_lull_is_no_fault_at_the_turn_of_the_year_only():
    assert [is_broken(number, 300) for number in range(-1, 4)] == [True, False, False, False, True]
    assert is_broken(0, 100)


def test_that_lull_excuses_no_short_load_in_spring():
    assert is_broken(12, 300, lull={0: 300, 1: 250})
