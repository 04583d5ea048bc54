import numpy as np
import pandas as pd
import pytest

from tests.drift.shop import check, night, nights, orders, some

BROKEN = {
    "price": [
        (lambda c: c * 100, "rescaled", "is about 100 times its usual size"),
        (lambda c: c / 100, "rescaled", "is about 1/100 of its usual size"),
        (lambda c: c.mask(some(c, 0.2), c * 100), "rescaled", "is about 100 times its usual size in "),
        (lambda c: c.mask(some(c, 0.2), c / 100), "rescaled", "is about 1/100 of its usual size in "),
        (lambda c: -c, "rescaled", "has changed its sign"),
        (lambda c: c * 0 + 20, "stuck", "is stuck at 20"),
        (lambda c: c.mask(some(c, 0.1), -999), "out_of_range", "is -999 in "),
        (lambda c: c.mask(some(c, 0.1), np.inf), "out_of_range", "is infinity in "),
        (lambda c: c.mask(some(c, 0.4)), "emptied", "is empty in "),
        (lambda c: c * np.nan, "emptied", "is empty in every row (usually none)"),
        (lambda c: c.map("{:.2f} EUR".format), "retyped", "holds text that is not a number in every row"),
    ],
    "age": [(lambda c: c + 1_000, "out_of_range", "is around 1,0")],
    "channel": [
        (lambda c: c.replace("phone", "Phone"), "new_values", 'spells "phone" as "Phone"'),
        (lambda c: c.replace("web", "web "), "new_values", 'spells "web" as "web "'),
        (lambda c: "web", "stuck", 'is stuck at "web"'),
    ],
}
DRIFT = {
    "age": [
        (lambda c: c + 6, "moved", "rose: its median is 4"),
        (lambda c: 40 + (c - 40) * 2, "moved", "has spread out"),
        (lambda c: c.clip(upper=42), "moved", "is exactly 42 in "),
        (lambda c: c.round(), "moved", "has lost its decimals"),
    ],
    "tax": [(lambda c: c.to_numpy()[::-1], "relation", "no longer follows `price`")],
    "channel": [
        (lambda c: c.replace("app", "mobile"), "new_values", 'has the new value "mobile"'),
        (lambda c: c.replace("phone", "web"), "moved", 'is never "phone"'),
    ],
}
FAULTS = [
    pytest.param(status, column, *fault, id=f"{column} {fault[2]}")
    for status, faults in (("broken", BROKEN), ("drift", DRIFT))
    for column, cases in faults.items()
    for fault in cases
]


@pytest.fixture(scope="module", params=["without times", "with times"])
def windows(request):
    return (nights(range(14)), night(14)) if request.param == "with times" else (orders(0, 3_000), orders(1))


def test_an_ordinary_night_is_ok(windows):
    result = check(*windows)
    assert (result.status, result.culprits) == ("ok", ())


@pytest.mark.parametrize(("status", "column", "spoil", "change", "words"), FAULTS)
def test_a_fault_is_pinned_on_its_column_alone_and_put_in_words(windows, status, column, spoil, change, words):
    reference, current = windows
    result = check(reference, current.assign(**{column: spoil(current[column])}))
    assert (result.status, result.drifting_features) == (status, [column])
    assert result.culprits[0].change == change
    assert result.summary.startswith(f"`{column}` {words}")


def test_a_missing_column_is_broken_and_a_new_one_is_only_reported(windows):
    reference, current = windows
    assert check(reference, current.drop(columns="age")).summary == "`age` is gone."
    result = check(reference, current.assign(coupon=1))
    assert (result.status, result.new_columns) == ("ok", ("coupon",))


def test_swapped_columns_are_both_named(windows):
    reference, current = windows
    result = check(reference, current.rename(columns={"age": "price", "price": "age"}))
    assert set(result.drifting_features) == {"age", "price"}


def test_a_fault_comes_before_drift_and_masks_no_weaker_change(windows):
    reference, current = windows
    result = check(reference, current.eval("age = age + 30").eval("score = score + 0.6").assign(items=np.nan))
    assert result.drifting_features == ["items", "age", "score"]


def test_small_shifts_that_add_up_are_found_by_the_classifier():
    reference, current = (pd.DataFrame(np.random.default_rng(seed).normal(size=(4_000, 10))) for seed in (0, 1))
    result = check(reference, current + 0.2)
    assert max(column.score for column in result.columns) < 1
    assert result.status == "drift"
    assert result.drifting_features


def test_a_significant_but_trivial_shift_is_ok():
    result = check(orders(0, 20_000), orders(1, 20_000).eval("score = score + 0.2"))
    assert result.p_value < 0.01
    assert result.status == "ok"
