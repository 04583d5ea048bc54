from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.training.split import span_of, time_split


def days(numbers, zone=None):
    return pd.DataFrame({"ts": pd.Timestamp("2024-01-01", tz=zone) + pd.to_timedelta(numbers, "D"), "day": numbers})


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize(
    ("sizes", "trained", "tested"),
    [
        ({}, range(70), range(90, 100)),
        ({"train": 0.9, "gap": 0, "test": 0.1}, range(90), range(90, 100)),
        ({"train": 0.5, "gap": 0, "test": 0.1}, range(40, 90), range(90, 100)),
        ({"train": "30d", "gap": timedelta(days=7), "test": "2w"}, range(49, 79), range(86, 100)),
        ({"train": 1.0, "gap": "0d", "test": "7d"}, range(93), range(93, 100)),
        ({"train": "10d", "gap": "5d", "test": 0.2}, range(65, 75), range(80, 100)),
    ],
)
def test_sizes_count_back_from_the_newest_row(sizes, trained, tested, zone):
    train, test = time_split(days(range(100), zone).sample(frac=1, random_state=0), "ts", **sizes)
    assert (train["day"].tolist(), test["day"].tolist()) == (list(trained), list(tested))


@given(st.lists(st.integers(0, 5), min_size=2, max_size=60).filter(lambda numbers: len(set(numbers)) > 1))
def test_rows_with_one_timestamp_stay_on_one_side(numbers):
    train, test = time_split(days(numbers), "ts", 0.7, 0, 0.3)
    assert train["ts"].max() < test["ts"].min()
    assert sorted([*train.index, *test.index]) == list(range(len(numbers)))


def test_text_is_ordered_as_time_and_not_as_text():
    frame = pd.DataFrame({"ts": ["2024-01-01T09:00:00+00:00", "2024-01-01T10:00:00+05:00"]})
    assert time_split(frame, "ts", 0.5, 0, 0.5)[1].index.tolist() == [0]


@pytest.mark.parametrize(
    ("frame", "sizes", "error", "words"),
    [
        (days(range(9)), {"train": 0.9}, ConfigError, "add up to 1.2"),
        (days(range(9)), {"test": 30}, ConfigError, "add a unit"),
        (days(range(9)), {"test": 0}, ConfigError, "above zero"),
        (days(range(9)), {"test": "30d"}, TooLittleDataError, "one side empty"),
        (days([1] * 9), {}, TooLittleDataError, "1 different times"),
        (days([]), {"test": "1d"}, TooLittleDataError, "0 rows"),
        (days([1, None, 3]), {}, DataError, "empty in 1 rows"),
        (pd.DataFrame({"ts": ["01/02/2024", "03/02/2024"]}), {}, DataError, "01/02/2024"),
        (pd.DataFrame({"when": [1]}), {}, DataError, "'ts' is missing"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(frame, sizes, error, words):
    with pytest.raises(error, match=words):
        time_split(frame, "ts", **sizes)


def test_a_span_runs_from_the_first_row_to_the_last():
    span = span_of("test", days([4, 0, 2])["ts"])
    assert (span.start.day, span.end.day, span.rows) == (1, 5, 3)
