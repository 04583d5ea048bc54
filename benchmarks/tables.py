"""Seeded tables for timing, in which three known columns have moved."""

import numpy as np
import pandas as pd

# Reference rows, current rows, number columns and text columns.
SHAPES = {"small": (5_000, 1_000, 16, 4), "wide": (50_000, 10_000, 270, 26), "tall": (1_000_000, 100_000, 24, 6)}
MOVED = ["n0", "n1", "n2"]
NIGHTS = 28


def windows(shape: str, scale: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A reference and a current window, with `scale` times the shape's rows. MOVED rose by half a deviation."""
    old, new, numbers, texts = SHAPES[shape]
    rng = np.random.default_rng(0)
    reference, current = (_rows(rng, rows * scale, numbers, texts) for rows in (old, new))
    current[MOVED] += 0.5
    return reference, current


def with_times(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Adds a `ts` column that spreads the reference over NIGHTS days, and the current window over the next."""

    def spread(frame: pd.DataFrame, first_day: int, days: int) -> pd.DataFrame:
        seconds = (first_day + days * np.arange(len(frame)) / len(frame)) * 86_400
        return frame.assign(ts=np.datetime64("2024-03-01", "us") + seconds.astype("timedelta64[s]"))

    return spread(reference, 0, NIGHTS), spread(current, NIGHTS, 1)


def _rows(rng: np.random.Generator, rows: int, numbers: int, texts: int) -> pd.DataFrame:
    """Numbers of variance 1 in eight correlated families, some with gaps, and categories with long tails."""
    families = rng.standard_normal((8, rows))
    columns = {}
    for index in range(numbers):
        values = 0.6 * families[index % 8] + 0.8 * rng.standard_normal(rows)
        columns[f"n{index}"] = np.where(rng.random(rows) < 0.04, np.nan, values) if index % 8 == 7 else values
    for index in range(texts):
        weights = 1 / np.arange(1, (4, 10, 20, 40)[index % 4] + 1)
        labels = pd.Series([f"kind {rank}" for rank in range(len(weights))])
        columns[f"t{index}"] = labels.array.take(rng.choice(len(labels), rows, p=weights / weights.sum()))
    return pd.DataFrame(columns)
