import numpy as np
import pandas as pd
import pytest

from driftline.errors import DataError
from driftline.training.labels import binary_labels


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1, 0, np.nan]),
        pd.Series([1, 0, None], dtype="Int8"),
        pd.Series([True, False, None]),
        pd.Series([True, False, None], dtype="boolean"),
        pd.Series(["Yes", " no", ""]),
        pd.Series(["TRUE", "false", None], dtype="category"),
        pd.Series(["y", "N", " "]),
        pd.Series(["1.0", "0", None]),
    ],
)
def test_usual_spellings_need_no_setting(column):
    np.testing.assert_array_equal(binary_labels(column), [1, 0, np.nan])


@pytest.mark.parametrize(
    ("values", "positive", "expected"),
    [
        (["fraud", "fine"], "fraud", [1, 0]),
        ([2.0, 1.0], "2", [1, 0]),
        ([1, -1], "1.0", [1, 0]),
        ([1, 0], "0", [0, 1]),
        ([1, 0], "True", [1, 0]),
        (["yes", "no"], None, [1, 0]),
    ],
)
def test_a_night_with_one_class_reads_like_any_other(values, positive, expected):
    assert binary_labels(pd.Series(values), positive).tolist() == expected
    assert [binary_labels(pd.Series([value]), positive).item() for value in values] == expected


@pytest.mark.parametrize(
    ("values", "positive"),
    [(["fraud"], None), ([0, 1, 2], None), ([0.5], None), (["bad", "fine"], "fraud"), (["a", "b", "c"], "a")],
)
def test_other_values_are_refused_by_name(values, positive):
    with pytest.raises(DataError, match=rf"'outcome' holds '{values[0]}'.*positive_label"):
        binary_labels(pd.Series(values, name="outcome"), positive)


def test_the_index_is_kept():
    assert binary_labels(pd.Series(["y", "n"], index=[7, 3])).to_dict() == {7: 1, 3: 0}
