from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from driftline.config.check import CheckOptions
from driftline.drift import columns
from tests.drift.shop import check, nights, on_days, orders, some

SET_ASIDE = {
    "row": (lambda f: np.arange(len(f)), columns.ID),
    "token": (lambda f: [f"{value:.12f}x" for value in f["score"]], columns.ID),
    "basket_id": (lambda f: np.arange(len(f)) // 3, columns.KEY),
    "receipt": (lambda f: np.arange(len(f)) // 30, columns.COUNTER),
    "shipped": (lambda f: f["ts"] + pd.Timedelta(days=1), columns.CLOCK),
    "dated": (lambda f: f["ts"].dt.date, columns.CLOCK),
    "printed": (lambda f: f["ts"].dt.strftime("%d/%m/%Y"), columns.CLOCK),
    "stamp": (lambda f: f["ts"].dt.strftime("%Y%m%d").astype(int), columns.CLOCK),
    "epoch": (lambda f: (f["ts"] - pd.Timestamp(0)).dt.total_seconds(), columns.CLOCK),
    "note": (lambda f: [f"left at the door by {age:.2f}" for age in f["age"]], columns.TEXT),
    "d": (lambda f: f["ts"].dt.day_of_week, columns.CALENDAR),
    "named": (lambda f: f["ts"].dt.day_name(), columns.CALENDAR),
    "month": (lambda f: f["ts"].dt.month, columns.CALENDAR),
    "is_weekend": (lambda f: f["ts"].dt.day_of_week > 4, columns.CALENDAR),
    "tags": (lambda f: [[item] for item in f["items"]], columns.NESTED),
    "extra": (lambda f: [{"n": item} for item in f["items"]], columns.NESTED),
}


def test_columns_that_must_differ_are_set_aside_with_a_reason():
    frame = nights(range(29), rows=100).assign(**{name: make for name, (make, _) in SET_ASIDE.items()})
    expected = {"ts": "the time column"} | {name: reason for name, (_, reason) in SET_ASIDE.items()}
    result = check(frame[:-100], frame[-100:])
    assert (result.status, result.set_aside) == ("ok", expected)
    assert columns.set_aside_reasons(frame, CheckOptions(time_column="ts")) == expected


def test_columns_that_only_resemble_those_are_compared():
    frame = nights(range(15), rows=100)
    frame = frame.assign(birth_year=2024 - frame["age"].round(), cents=(frame["price"] * 1e6).round(), one=1, rare=0)
    frame.loc[::200, "rare"] = 1
    assert list(check(frame[:-100], frame[-100:]).set_aside) == ["ts"]


def test_a_weekday_is_compared_when_the_window_is_a_week():
    frame = nights(range(70), rows=30).assign(weekday=lambda f: f["ts"].dt.day_of_week)
    last = on_days(frame, range(63, 70))
    assert "weekday" not in check(frame[~last], frame[last]).set_aside


def test_declared_columns_override_the_typing():
    old, new = orders(0).assign(row=range(1_500), y=0), orders(1).assign(row=range(1_500, 3_000), y=1, age=0)
    result = check(old, new, ignore="age", label_column="y", column_types={"row": "number", "items": "category"})
    assert (result.drifting_features, set(result.set_aside)) == (["row"], {"age", "y"})
    assert {column.column: column.kind for column in result.columns}["items"] == "category"


CASTS = {
    "decimal": lambda c: c.map(lambda value: Decimal(f"{value:.2f}")),
    "text": lambda c: c.map("{:.2f}".format),
    "nullable": lambda c: c.round().astype("Int64").mask(c > 70),
    "arrow": lambda c: c.astype("double[pyarrow]"),
    "duration": lambda c: pd.to_timedelta(c, unit="min"),
    "boolean": lambda c: c > 45,
    "nullable boolean": lambda c: (c > 45).astype("boolean").mask(c < 20),
    "categorical": lambda c: pd.cut(c, [-99, 30, 50, 199]),
    "arrow text": lambda c: (c // 20).astype(str).add(" band").astype("string[pyarrow]"),
}


@pytest.mark.parametrize("cast", CASTS.values(), ids=CASTS)
def test_any_dtype_is_compared(cast):
    old, new = orders(0, 600)[["age"]], orders(1, 600)[["age"]]
    assert check(old.apply(cast), new.apply(cast)).status == "ok"
    assert check(old.apply(cast), (new + 10).apply(cast)).drifting_features == ["age"]


@pytest.mark.parametrize(
    ("before", "after"), [(int, str), (str, int), (int, float), (bool, int), (int, bool), ("category", float)]
)
def test_the_same_values_in_another_dtype_are_no_change(before, after):
    old, new = (orders(seed, 600)[["items"]] % 2 for seed in (0, 1))
    assert check(old.astype(before), new.astype(after)).status == "ok"


@pytest.mark.parametrize("time_column", ["ts", None])
@pytest.mark.parametrize("name", ["row", "token", "shipped", "note", "named", "tags"])
def test_a_column_that_is_set_aside_is_broken_once_it_is_empty_or_gone(name, time_column):
    frame = nights(range(15), rows=100).assign(**{name: SET_ASIDE[name][0]})
    old, new = frame[:-100], frame[-100:]
    for change, faulty in [
        ("gone", new.drop(columns=name)),
        ("emptied", new.assign(**{name: None})),
        ("emptied", new.assign(**{name: ""})),
        ("emptied", new.assign(**{name: new[name].mask(some(new, 0.5))})),
    ]:
        result = check(old, faulty, time_column=time_column, ignore="outside")
        assert (result.status, result.drifting_features, result.culprits[0].change) == ("broken", [name], change)


def test_an_emptied_entity_column_is_broken_and_an_ignored_column_or_label_is_not():
    old, new = (orders(seed).assign(customer=range(1_500), y=1) for seed in (0, 1))
    new = new.assign(customer=None, y=None).drop(columns="age")
    result = check(old, new, entity_column="customer", label_column="y", ignore="age")
    assert (result.status, result.drifting_features) == ("broken", ["customer"])


def test_features_that_resemble_a_calendar_or_a_counter_are_compared():
    frame = nights(range(28), rows=100)
    days = (frame["ts"] - frame["ts"].min().normalize()).dt.days
    frame = frame.assign(same_day_fee=some(frame, 0.03) * 5, interest=1.01 + days / 100)
    assert list(columns.set_aside_reasons(frame, CheckOptions(time_column="ts"))) == ["ts"]


@pytest.mark.parametrize("name", ["week_nights", "hours_per_week"])
def test_a_stuck_count_is_not_taken_for_a_calendar_column(name):
    old, new = (orders(seed).rename(columns={"items": name}) for seed in (0, 1))
    assert check(old, new.assign(**{name: 0})).summary == f"`{name}` is stuck at 0."


def test_a_fault_does_not_get_a_calendar_column_set_aside():
    frame = nights(range(70), rows=60).assign(hour=lambda f: f["ts"].dt.hour, weekday=lambda f: f["ts"].dt.day_name())
    last = on_days(frame, range(63, 70))
    old, new = frame[~last], frame[last]
    assert check(old, new.assign(hour=0)).summary == "`hour` is stuck at 0."
    assert check(old, new.replace({"weekday": {"Monday": "Mon"}})).drifting_features == ["weekday"]
    holiday = check(old, new[new["weekday"] != "Wednesday"])
    assert (holiday.status, holiday.set_aside["weekday"]) == ("ok", columns.CALENDAR)


@pytest.mark.parametrize("name", ["row", "token", "basket_id"])
def test_an_id_is_broken_when_it_is_stuck_or_stops_halfway(name):
    frame = nights(range(15), rows=100).assign(**{name: SET_ASIDE[name][0]})
    old, new = frame[:-100], frame[-100:]
    assert check(old, new.assign(**{name: 0})).summary == f'`{name}` is stuck at "0".'
    result = check(old, new.assign(**{name: new[name].mask(np.arange(100) >= 50)}))
    assert (result.status, result.drifting_features) == ("broken", [name])
