import pandas as pd
import pytest

import driftline
from driftline.errors import ConfigError
from tests.support.shop import orders

TABLE = orders(10)


def replay(frame, time_column="ts", label_column="label", **options):
    return driftline.replay(
        frame, time_column, label_column, "2026-01-09", candidates=["linear"], rivals=False, **options
    )


def test_a_misspelt_ignore_is_refused_rather_than_learned_from():
    with pytest.raises(ConfigError, match="Did you mean 'price'"):
        replay(TABLE, ignore=["prise"])


@pytest.mark.parametrize(
    "times",
    [
        TABLE["ts"].dt.tz_convert("Asia/Tokyo"),
        TABLE["ts"].dt.tz_convert("dateutil/Asia/Tokyo"),
        TABLE["ts"].dt.tz_convert("Asia/Tokyo").convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_nights_are_cut_and_shown_in_the_zone_of_the_times(times):
    assert str(replay(TABLE.assign(ts=times), label_column=None).nights["start"][0]) == "2026-01-09 00:00:00+09:00"


def test_numbered_and_sparse_columns_and_a_boolean_label_change_nothing():
    odd = TABLE.assign(noise=pd.arrays.SparseArray(TABLE["noise"]), label=TABLE["label"] == 1)
    run = replay(odd.set_axis(range(6), axis="columns"), 0, 5, positive_label=True)
    assert run.policies.auc["default"] == pytest.approx(replay(TABLE).policies.auc["default"])
