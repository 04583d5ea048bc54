"""Train LightGBM to tell current rows from reference rows, and score rows that it has not seen."""

from dataclasses import dataclass
from functools import cached_property
from math import erfc, sqrt
from typing import Any

import numpy as np

from driftline.config.check import CheckOptions
from driftline.drift.table import BINS, Table
from driftline.drift.values import Array
from driftline.errors import ConfigError


@dataclass(frozen=True)
class Effort:
    rows: int | None  # to learn from, in each window
    columns: int
    rounds: int
    learning_rate: float


@dataclass(frozen=True)
class Model:
    booster: Any  # None if there was nothing to learn from
    columns: Array
    cells: Array  # the table's (columns, rows), as the booster reads them
    threads: int

    def features(self, rows: Array) -> Array:
        return np.stack([self.cells[column].take(rows) for column in self.columns], axis=1, dtype=np.float32)

    def log_odds(self, features: Array) -> Array:
        """Of being a current row, were the windows of one size."""
        if self.booster is None:
            return np.zeros(len(features))
        return self.booster.predict(features, raw_score=True, num_threads=self.threads)


def fit(table: Table, columns: Array, old: Array, new: Array, effort: Effort, options: CheckOptions) -> Model:
    """Learn from the rows `old` and `new`, which come shuffled."""
    import lightgbm  # slow to import, and not needed for typing columns

    if options.lightgbm_params is None:
        new = new[: effort.rows]
        old = old[: effort.rows and max(effort.rows, 2 * len(new))]
        cells, columns = table.bins, screen(table, columns, old, new, effort.columns)
        params: dict[str, Any] = {
            "num_iterations": effort.rounds,
            "learning_rate": effort.learning_rate,
            "num_leaves": 6,
            "min_data_in_leaf": int(np.clip(min(len(old), len(new)) // 5, 5, 40)),
            "lambda_l2": 5,
            "min_data_per_group": 20,
            "enable_bundle": False,
        }
    else:
        cells, params = table.values, dict(options.lightgbm_params)
    blank = Model(None, columns, cells, options.threads)
    if not len(old) or not len(new):
        return blank
    fixed = {"objective": "binary", "metric": "none", "verbosity": -1, "deterministic": True, "force_col_wise": True}
    params = (
        fixed | {"seed": options.seed % 2**31, "num_threads": options.threads, "feature_pre_filter": False} | params
    )
    sizes = np.array([len(old), len(new)])
    data = lightgbm.Dataset(
        blank.features(np.concatenate([old, new])),
        label=np.repeat([0.0, 1.0], sizes),
        weight=np.repeat(np.mean(sizes) / sizes, sizes),
        categorical_feature=np.flatnonzero(~table.is_number[columns]).tolist(),
    )
    try:
        return Model(lightgbm.train(params, data, keep_training_booster=True), columns, cells, options.threads)
    except lightgbm.basic.LightGBMError as error:
        if options.lightgbm_params is None:
            raise
        raise ConfigError(f"LightGBM refused lightgbm_params: {str(error).strip()}") from None


def screen(table: Table, columns: Array, old: Array, new: Array, keep: int) -> Array:
    """The columns whose histograms differ most between these rows."""
    if len(columns) <= keep or not len(old) or not len(new):
        return columns
    bins, offsets = table.bins[columns], np.arange(len(columns))[:, None] * BINS
    before, after = (
        np.bincount((bins.take(rows, axis=1) + offsets).ravel(), minlength=offsets.size * BINS).reshape(-1, BINS)
        for rows in (old, new)
    )
    pooled, gap = (before + after) / (len(old) + len(new)), after / len(new) - before / len(old)
    noise = 1 / len(old) + 1 / len(new)
    freedom = np.maximum((pooled > 0).sum(axis=1) - 1, 1)
    lumpy = ((gap**2 / np.maximum(pooled, 1e-9)).sum(axis=1) / noise - freedom) / np.sqrt(2 * freedom)
    shifted = 2 * np.abs(gap.cumsum(axis=1)).max(axis=1) / sqrt(noise) - 1
    return np.sort(columns[np.argsort(-np.maximum(lumpy, shifted), kind="stable")[:keep]])


def deal(table: Table, parts: int, seed: int) -> tuple[Array, Array]:
    """All rows in random order, and the part that each falls in. An entity's rows stay together."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(table.bounds[-1])
    if table.entities is not None:
        return rows, (rng.permutation(table.entities.max() + 1) % parts)[table.entities[rows]]
    current = rows >= table.split
    return rows, np.where(current, current.cumsum(), (~current).cumsum()) % parts


@dataclass(frozen=True)
class Scores:
    """Held-out log odds of reference rows and of current rows, with each row's entity if there are any."""

    old: Array
    new: Array
    entities: Array | None = None

    @cached_property
    def _placements(self) -> tuple[Array, Array]:
        """For each row, the share of the other window's rows that it is rightly ordered against."""
        return 1 - _share_below(self.old, self.new), _share_below(self.new, self.old)

    @cached_property
    def auc(self) -> float:
        return float(self._placements[1].mean()) if len(self.old) and len(self.new) else 0.5

    @cached_property
    def error(self) -> float:
        """The standard error of the AUC if the windows are alike: Mann-Whitney's, or DeLong's by entity if larger."""
        if not len(self.old) or not len(self.new):
            return 0.5
        variance = (1 / len(self.old) + 1 / len(self.new)) / 12
        if self.entities is not None:
            pulls = np.concatenate([(part - self.auc) / len(part) for part in self._placements])
            variance = max(variance, (np.bincount(self.entities, pulls) ** 2).sum())
            if (count := min(len(np.unique(part)) for part in np.split(self.entities, [len(self.old)]))) < 30:
                variance = max(variance, 1 / (6 * count))  # too few entities to trust their own spread
        return sqrt(variance)

    @property
    def p_value(self) -> float:
        return erfc((self.auc - 0.5) / self.error / sqrt(2)) / 2


def _share_below(scores: Array, others: Array) -> Array:
    """Ties count half."""
    distinct, position = np.unique(np.concatenate([scores, others]), return_inverse=True)
    counts = np.bincount(position[len(scores) :], minlength=len(distinct))
    return ((counts.cumsum() - counts / 2) / len(others))[position[: len(scores)]]
