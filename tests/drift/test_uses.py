import numpy as np
import pandas as pd
import pytest

from driftline.config.check import CheckOptions
from driftline.drift.uses import MAX_WEIGHT, adversarial_split, adversarial_weights, features_to_drop
from driftline.errors import ConfigError, TooLittleDataError
from tests.drift.shop import orders

OPTIONS = CheckOptions()
REFERENCE = orders(0, 6_000).set_axis(np.arange(6_000) // 2)
CURRENT = orders(1).eval("score = score + 1")


def test_the_validation_set_looks_like_the_current_window():
    train, validation = adversarial_split(REFERENCE, CURRENT, 0.2, OPTIONS)
    assert len(validation) == 1_200
    assert sorted(pd.concat([train, validation])["price"]) == sorted(REFERENCE["price"])
    assert validation["score"].mean() == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize("max_rows", [None, 500])
def test_weights_make_the_whole_reference_look_like_the_current_window(max_rows):
    weights = adversarial_weights(REFERENCE, CURRENT, CheckOptions(max_rows=max_rows))
    assert weights.index.equals(REFERENCE.index)
    assert weights.mean() == pytest.approx(1)
    assert 1_000 < weights.attrs["effective_sample_size"] < 4_000
    for half in (slice(3_000), slice(3_000, None)):
        assert np.average(REFERENCE["score"].iloc[half], weights=weights.iloc[half]) == pytest.approx(1, abs=0.3)


def test_a_column_that_alone_tells_the_windows_apart_hides_no_shift():
    reference = REFERENCE.assign(label=np.arange(6_000) % 2, is_test=0, part="train")
    weights = adversarial_weights(reference, CURRENT.assign(label=np.nan, is_test=1, part="test"), OPTIONS)
    assert np.average(REFERENCE["score"], weights=weights) == pytest.approx(1, abs=0.3)


def test_weights_are_clipped():
    weights = adversarial_weights(REFERENCE, CURRENT.eval("score = score + 3"), OPTIONS)
    assert MAX_WEIGHT / 2 < weights.max() <= MAX_WEIGHT


def test_features_are_dropped_until_the_windows_look_alike():
    current = CURRENT.eval("age = age + 40")
    assert features_to_drop(REFERENCE, current, OPTIONS) == ["age", "score"]
    assert features_to_drop(REFERENCE, current, CheckOptions(ignore=["age", "score"])) == []


def test_bad_input_is_refused():
    with pytest.raises(ConfigError, match="share is 20"):
        adversarial_split(REFERENCE, CURRENT, 20, OPTIONS)
    with pytest.raises(TooLittleDataError):
        adversarial_weights(REFERENCE, CURRENT[:5], OPTIONS)
