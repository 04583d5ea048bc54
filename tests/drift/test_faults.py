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


def waking(day, rest):
    """From day 20 on, three columns vary: one gradually around its old value, two far from it."""
    frame = night(day, rows=100)
    wave = 1 + np.sin(np.linspace(0, 12, 100) + day) / 2
    alive = {"flow": 5 * wave, "fee": frame["price"] / 1_000, "grade": np.resize([1, 2, 3, 99], 100)}
    return frame.assign(**(alive if day >= 20 else dict.fromkeys(alive, rest)))


@pytest.mark.parametrize("rest", [5, 0, -1, np.nan])
def test_a_constant_or_empty_column_that_comes_alive_is_drift_at_once_and_never_broken(rest):
    days = [waking(day, rest) for day in range(28)]
    first, *later = (check(pd.concat(days[:day]), days[day]) for day in (20, 21, 23, 25, 27))
    assert (first.status, set(first.drifting_features)) == ("drift", {"flow", "fee", "grade"})
    assert all(result.status != "broken" for result in later)


def test_a_change_of_unit_just_after_coming_alive_is_seen():
    reference, current = pd.concat([waking(day, 5) for day in range(23)]), waking(23, 5)
    assert "flow" not in check(reference, current).drifting_features
    assert "flow" in check(reference, current.assign(flow=current["flow"] * 100)).drifting_features


def test_a_placeholder_in_a_constant_column_is_broken():
    new = orders(1).assign(fee=lambda f: np.where(some(f, 0.2), -999, 5))
    assert check(orders(0).assign(fee=5), new).status == "broken"


def test_a_daily_rate_is_not_stuck_after_thin_days():
    def day(number, rows):
        return night(number, rows).assign(rate=4 + number * 7 % 16 / 100).drop(columns="outside")

    reference = pd.concat([day(number, 6) for number in range(16)])
    assert check(reference, day(16, 400).assign(rate=4.075)).status != "broken"


@pytest.mark.parametrize(
    ("before", "now", "status"), [(0.25, 0.65, "drift"), (0.25, 0.95, "broken"), (0.05, 0.4, "broken")]
)
def test_without_nights_an_optional_field_is_broken_only_when_most_of_it_goes(before, now, status):
    old, new = orders(0), orders(1)
    old["age"], new["age"] = old["age"].mask(some(old, before)), new["age"].mask(some(new, now))
    assert check(old, new).status == status


def test_a_change_of_many_columns_is_summed_up_by_their_number():
    old, new = (pd.DataFrame(np.random.default_rng(seed).normal(size=(500, 30))) for seed in (0, 1))
    new.iloc[:, :20] += 1
    assert check(old, new).summary.startswith("20 of the 30 columns changed. For one, `")
