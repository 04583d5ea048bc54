"""Labelled tables whose true probabilities are known."""

import numpy as np
import pandas as pd
from scipy.special import expit


def loans(rows=3_000, seed=0):
    """About one loan in six defaults, by its amount, its region and its branch."""
    rng = np.random.default_rng(seed)
    amount, region, branch = rng.normal(size=rows), rng.integers(3, size=rows), rng.integers(40, size=rows)
    log_odds = 1.2 * amount + 1.0 * (region == 0) + 0.8 * (branch % 2) - 2.8
    return pd.DataFrame(
        {
            "ts": pd.date_range("2024-01-01", periods=rows, freq="h"),
            "label": (rng.random(rows) < expit(log_odds)).astype(int),
            "amount": amount,
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "region": np.array(["north", "south", None], dtype=object)[region],
            "branch_code": branch,
            "online": rng.random(rows) < 0.5,
        }
    )


def numbers(rows=1_500, columns=6, seed=0):
    """Correlated features in unlike units, and labels that are linear in them."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    labels = (rng.random(rows) < expit(1.5 * (features[:, 0] - features[:, 1]) - 2)).astype(int)
    return features * np.logspace(-3, 3, columns) + 1e4, labels
