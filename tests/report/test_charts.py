import math
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from driftline.report import charts
from driftline.report.axes import bin_axis, clock, number_axis, time_axis, unit_axis
from driftline.report.plot import Plot
from tests.report import records


def labels(axis):
    return [text for _, text in axis.ticks]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.5, 1], ["0.5", "0.6", "0.7", "0.8", "0.9", "1"]),
        ([3, 38_000], ["0", "10k", "20k", "30k", "40k"]),
        ([-0.12, 0.3, None, math.inf], ["-0.2", "-0.1", "0", "0.1", "0.2", "0.3"]),
        ([2012, 2015], ["2012", "2013", "2014", "2015"]),
    ],
)
def test_ticks_are_round(values, expected):
    assert labels(number_axis("", values)) == expected


@given(st.lists(st.none() | st.floats(), max_size=4))
@example([-1.7e308, 1.7e308])
@example([1e15, 1e15 + 1])
@example([5e-324])
def test_any_numbers_get_a_few_distinct_ticks(values):
    axis = number_axis("", values)
    assert axis.low < axis.high
    assert 2 <= len(set(labels(axis))) == len(axis.ticks) <= 7


@given(st.datetimes(datetime(1700, 1, 1), datetime(2100, 1, 1)), st.floats(2, 9.5))
def test_any_period_gets_a_few_ticks_inside_it(start, magnitude):
    axis = time_axis([start, start + timedelta(seconds=10**magnitude)])
    assert 1 <= len(axis.ticks) <= 6
    assert all(axis.low <= place <= axis.high for place, _ in axis.ticks)


def test_days_are_ticked_at_local_midnight():
    start = datetime(2026, 3, 1, tzinfo=timezone(timedelta(hours=9)))
    assert time_axis([start, start + timedelta(days=4)]).ticks[0] == (clock(start), "Mar 1")


@pytest.mark.parametrize("outlier", [1e9, math.inf])
def test_an_outlier_does_not_squeeze_the_other_bins(outlier):
    axis = bin_axis("value", (0, 1, 2, 3, outlier))
    assert [axis.place(at) for at, _ in axis.ticks] == [0, 25, 50, 75, 100]
    assert "unequal" in axis.label


@pytest.mark.parametrize("edges", [[1e-7 * step for step in range(-2, 5)], [1.7e9 + step for step in range(7)]])
def test_long_labels_leave_each_other_room(edges):
    shown = labels(bin_axis("value", edges))
    assert len(shown) >= 2
    assert len(" ".join(shown)) <= 40


def test_a_line_breaks_where_a_value_is_unknown():
    plot = Plot("", unit_axis(""), unit_axis("")).line([(0, 0), (0.25, 1), (0.5, None), (1, 0.5)], "current")
    assert plot.marks[0].path == "M0,100 25,0h0M100,50h0"


def test_a_measured_auc_stands_at_the_night_that_it_measures():
    plot = charts.model_auc(records.history(8))
    (measured,) = (mark.path for mark in plot.marks if mark.label == "measured")
    assert measured.split()[-1].startswith(f"{plot.x.place(clock(records.day(0))):g},")
