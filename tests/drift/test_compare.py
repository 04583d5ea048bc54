import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftline.config.fields import MAX_COLUMNS
from driftline.errors import ConfigError, DataError
from tests.drift.shop import check, night, nights, orders, some


def test_a_result_is_complete_repeatable_and_leaves_its_inputs_alone():
    reference, current = nights(range(10)), night(10).eval("age = age + 10")
    copies = reference.copy(), current.copy()
    result = check(reference, current)
    assert result == check(reference, current)
    assert reference.equals(copies[0]) and current.equals(copies[1])
    assert result.usual_auc[1] < result.auc_threshold < result.auc == pytest.approx(result.auc_course.values[-1], 1e-4)
    assert max(result.columns, key=lambda column: column.importance).column == "age"
    assert (result.reference.rows, result.current.end) == (4_000, current["ts"].max().floor("us"))
    assert sum(result.culprits[0].histogram.current) == pytest.approx(1)
    assert len(result.culprits[0].course.values) == 11


def test_a_numeric_threshold_alone_decides_drift_but_not_faults():
    reference, current = orders(0), orders(1).eval("age = age + 10")
    assert check(reference, current, auc_threshold=0.9).status == "ok"
    assert check(reference, current, auc_threshold=0.6).drifting_features == ["age"]
    assert check(reference, orders(1).assign(age=lambda f: f["age"].mask(some(f, 0.3))), auc_threshold=0.9).alert


def test_the_textbook_recipe_is_a_choice_of_options():
    params = {"n_estimators": 20, "learning_rate": 0.2, "max_depth": 3, "subsample": 0.9, "random_state": 1}
    options = {"max_rows": None, "folds": 5, "lightgbm_params": params, "auc_threshold": 0.7}
    result = check(orders(0), orders(1).eval("score = score + 1"), **options)
    assert result.auc == pytest.approx(0.76, abs=0.03)
    assert result.drifting_features == ["score"]


def test_histograms_hold_no_rare_value_and_no_outlier():
    reference, current = orders(0), orders(1).assign(channel="web").eval("age = age + 10")
    current.loc[0, ["channel", "age"]] = "a person's name", 123_456
    result = check(reference, current)
    channel, age = (culprit.histogram for culprit in result.culprits)
    assert channel.labels[-1] == "other"
    assert "person" not in json.dumps(result.to_dict())
    assert age.edges[-1] < 100


@pytest.mark.parametrize(
    ("reference", "current"),
    [
        (orders(0), orders(1, 10)),
        (orders(0, 10), orders(1)),
        (orders(0), pd.DataFrame()),
        (night(0), pd.DataFrame()),
        (pd.DataFrame({"id": range(500)}), pd.DataFrame({"id": range(500, 900)})),
        (orders(0)[["age"]] * np.nan, orders(1)[["age"]] * np.nan),
    ],
)
def test_a_check_that_cannot_run_is_never_ok(reference, current):
    assert check(reference, current).status == "too_little_data"


def test_odd_names_and_a_repeated_index_are_kept():
    names = [0, ("a", 1), '{"x": [1]}', 2.5, "", "größe", pd.Timestamp(0)]
    old, new = (
        frame.set_axis(names, axis="columns").set_axis([0] * len(frame))
        for frame in (orders(0), orders(1).eval("tax = tax * 100"))
    )
    result = check(old, new)
    assert result.drifting_features == [("a", 1)]
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_times_may_be_text_or_missing():
    reference, current = nights(range(8)), night(8)
    as_text = (frame.assign(ts=frame["ts"].astype(str)) for frame in (reference, current))
    assert check(*as_text) == check(reference, current)
    gappy = (frame.assign(ts=frame["ts"].mask(some(frame, 0.1))) for frame in (reference, current))
    assert check(*gappy).status == "ok"
    with pytest.raises(DataError, match="'ts' holds '03/04/2024'"):
        check(reference.assign(ts="03/04/2024"), current)


def test_one_column_in_two_thousand_is_found():
    old, new = (pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 2_000))) for seed in (0, 1))
    new[1_234] += 1
    assert check(old, new).drifting_features == [1_234]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time_column": "Prise"}, "nearest name is 'price'"),
        ({"ignore": ["chanel"]}, "nearest name is 'channel'"),
        ({"column_types": {"age": "float"}}, '"number" or "category"'),
        ({"auc_threshold": 70}, "auc_threshold is 70"),
        ({"auc_threshold": "high"}, "auc_threshold is 'high'"),
        ({"folds": 0}, "folds is 0"),
        ({"lightgbm_params": {"num_leaves": -1}}, "num_leaves"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ConfigError, match=words):
        check(orders(0, 100), orders(1, 100), **options)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame(np.zeros((1, MAX_COLUMNS + 1))), "limit is 10,000"),
        (orders(0).rename(columns={"tax": "age"}), "more than one column named 'age'"),
        ([1, 2], "is a list"),
    ],
)
def test_a_frame_that_cannot_be_compared_is_refused(frame, words):
    with pytest.raises(DataError, match=words):
        check(orders(0), frame)


cells = st.lists(st.none() | st.floats() | st.integers() | st.booleans() | st.text(max_size=3), min_size=1, max_size=6)


@given(cells, cells, st.booleans())
def test_any_cells_give_a_result_that_is_plain_json(before, after, timed):
    old, new = (pd.DataFrame({"x": (values * 200)[:200]}) for values in (before, after))
    if timed:
        old["ts"], new["ts"] = nights(range(4), rows=50)["ts"], night(4, rows=200)["ts"]
    result = check(old, new)
    assert result.summary.endswith(".")
    assert json.dumps(result.to_dict(), allow_nan=False)
