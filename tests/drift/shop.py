"""A shop's orders, for the tests of a check."""

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift.compare import compare

FIRST_DAY = pd.Timestamp("2024-03-04")


def orders(seed, rows=1_500):
    rng = np.random.default_rng(seed)
    price = rng.lognormal(3, 0.5, rows)
    return pd.DataFrame(
        {
            "price": price,
            "tax": price * rng.normal(0.2, 0.01, rows),
            "weight": price * rng.lognormal(0, 0.3, rows),
            "age": rng.normal(40, 10, rows),
            "score": rng.normal(size=rows),
            "items": rng.poisson(2, rows),
            "channel": rng.choice(["web", "app", "store", "phone"], rows, p=[0.5, 0.25, 0.15, 0.1]),
        }
    )


def night(day, rows=400, seed=0):
    """With a temperature that differs from day to day, and changes gradually within each."""
    rng = np.random.default_rng([seed, day, 1])
    hours = np.sort(rng.uniform(0, 24, rows))
    outside = 15 + rng.normal(0, 3) - 3 * np.cos(hours / 24 * 2 * np.pi) + rng.normal(0, 0.2, rows)
    times = FIRST_DAY + pd.to_timedelta(day * 24 + hours, unit="h")
    return orders([seed, day], rows).assign(outside=outside, ts=times)


def nights(days, **keywords):
    return pd.concat([night(day, **keywords) for day in days], ignore_index=True)


def on_days(frame, days):
    return (frame["ts"] - FIRST_DAY).dt.days.isin(days)


def some(frame, share):
    return np.random.default_rng(7).random(len(frame)) < share


def check(reference, current, learned=None, **options):
    if "ts" in reference:
        options.setdefault("time_column", "ts")
    return compare(reference, current, CheckOptions(**options), learned)
