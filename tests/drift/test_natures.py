"""Columns with a nature of their own: batches, weather, long tails, values that take turns."""

import numpy as np
import pandas as pd
import pytest

from tests.drift.shop import check, night, orders, some


def windows(make, tonight=28):
    """Four weeks and the night after, each night made by `make(frame, day, rng)`."""
    *past, last = (make(night(day), day, np.random.default_rng(day)) for day in range(tonight - 28, tonight + 1))
    return pd.concat(past, ignore_index=True), last


def baskets(frame, day, rng):
    return frame.assign(pay=np.repeat(rng.choice(["card", "cash", "app"], 100, p=[0.55, 0.3, 0.15]), 4))


def weather(frame, day, rng):
    gap = (np.arange(400) - rng.integers(400)) % 400 < rng.choice([10, 30, 60, 130])
    return frame.assign(pressure=1_000 + frame["outside"], gust=frame["outside"].mask(gap))


def long_tail(frame, day, rng):
    return frame.assign(wait=rng.exponential(30 * 2.0 ** ((day + 1) % 3 - 2), 400))


def stores(frame, day, rng):
    return frame.assign(store_id=rng.integers(100, 140, 400))


@pytest.mark.parametrize(
    ("make", "column", "spoil", "status", "words"),
    [
        (baskets, "pay", lambda c: "card", "broken", 'is stuck at "card"'),
        (baskets, "pay", lambda c: c.mask(c.index >= 200), "broken", "is empty in 50%"),
        (weather, "pressure", lambda c: -c, "broken", "has changed its sign"),
        (weather, "pressure", lambda c: c.mask(some(c, 0.3), c / 1_000), "broken", "is about 1/1,000 of"),
        (weather, "outside", lambda c: c.mask(some(c, 0.25), 15), "drift", "is exactly 15"),
        (weather, "gust", lambda c: c.ffill().bfill().mask(some(c, 0.45)), "drift", "is empty in 4"),
        (long_tail, "wait", lambda c: c.mask(some(c, 0.2), c * 100), "broken", "is about"),
        (stores, "store_id", lambda c: c.mask(some(c, 0.1), c * 10), "drift", "has values never seen before"),
    ],
)
def test_a_fault_is_told_from_the_nature_of_its_column(make, column, spoil, status, words):
    old, new = windows(make)
    assert check(old, new).status == "ok"
    result = check(old, new.assign(**{column: spoil(new[column])}))
    assert (result.status, result.drifting_features) == (status, [column])
    assert result.summary.startswith(f"`{column}` {words}")


def test_no_factor_is_given_when_only_the_top_of_the_rescaled_rows_shows():
    old, new = (orders(seed).assign(wait=np.random.default_rng(seed).exponential(30, 1_500)) for seed in (0, 1))
    result = check(old, new.assign(wait=new["wait"].mask(some(new, 0.3), new["wait"] * 10)))
    assert result.summary.startswith("`wait` is many times its usual size in at least")


def test_a_respelling_is_seen_where_large_batches_of_new_values_are_routine():
    def groups(frame, day, rng):
        agents = rng.choice(["ace", "bee", "cat", "dot", "elk"], 400).astype(object)
        agents[: [0, 10, 130, 40][day % 4]] = f"group {day}"
        return frame.assign(agent=agents)

    old, new = windows(groups)
    assert check(old, new).status == "ok"
    result = check(old, new.assign(agent=new["agent"].replace("ace", "ace ")))
    assert (result.status, result.drifting_features) == ("broken", ["agent"])


def test_the_next_weekly_coupon_is_no_news():
    old, new = windows(lambda frame, day, rng: frame.assign(coupon=np.where(some(frame, 0.3), f"W{day // 7}", None)))
    assert check(old, new).status == "ok"


def test_categories_that_stay_tied_are_not_blamed_for_a_new_mix():
    def tied(seed, shares):
        plan = pd.Series(np.random.default_rng(seed).choice(list("abcd"), 1_500, p=shares))
        return orders(seed).assign(plan=plan, desk=plan.map({"a": "x", "b": "y", "c": "z", "d": "x"}))

    result = check(tied(0, [0.5, 0.27, 0.22, 0.01]), tied(1, [0.4, 0.22, 0.13, 0.25]))
    assert "relation" not in [culprit.change for culprit in result.culprits]


@pytest.mark.parametrize("column", ["amount", "fee"])
@pytest.mark.parametrize("seed", range(3))
def test_of_two_tied_columns_the_one_that_lost_its_faint_ties_is_named(column, seed):
    def payments(seed):
        rng, frame = np.random.default_rng([seed, 1]), orders(seed)
        amount = rng.normal(50, 10, len(frame)) + 8 * (frame["channel"] == "app")
        return frame.assign(amount=amount, fee=amount * 0.03)

    new = payments(seed + 1)
    assert check(payments(0), new.assign(**{column: new[column].to_numpy()[::-1]})).drifting_features == [column]
