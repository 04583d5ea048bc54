"""Adversarial validation: how well the windows can be told apart, and by which columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftline.config.check import CheckOptions
from driftline.drift.classifier import Effort, Model, Scores, deal, fit
from driftline.drift.table import Table
from driftline.drift.values import Array

LEAST_THRESHOLD = 0.6
"""An AUC below this is too small a difference to act on, however significant."""

SIGNIFICANCE = 0.001
_LEARNING_ROWS = 2_000
_TESTING_ROWS = 3_000
_PERMUTED_ROWS = 500
_PERMUTED_COLUMNS = 6


@dataclass(frozen=True)
class Trial:
    """One adversarial validation. The model and its held-out rows are those of the first fold."""

    columns: Array
    scores: Scores
    p_value: float
    model: Model
    held_out: tuple[Array, Array]

    @cached_property
    def importance(self) -> dict[int, float]:
        """How much held-out AUC each of the model's main columns is worth, found by shuffling it."""
        if self.model.booster is None or not all(map(len, self.held_out)):
            return {}
        gains = self.model.booster.feature_importance("gain")
        main = [int(at) for at in np.argsort(-gains, kind="stable")[:_PERMUTED_COLUMNS] if gains[at] > 0]
        old, new = (rows[:_PERMUTED_ROWS] for rows in self.held_out)
        features = np.tile(self.model.features(np.concatenate([old, new])), (len(main) + 1, 1, 1))
        order = np.random.default_rng(0).permutation(features.shape[1])
        for copy, at in enumerate(main, start=1):
            features[copy, :, at] = features[0, order, at]
        odds = self.model.log_odds(np.concatenate(features)).reshape(len(features), -1)
        whole, *without = (Scores(*np.split(copy, [len(old)])).auc for copy in odds)
        # Columns that repeat each other lose nothing when shuffled alone, so the gain breaks ties.
        return {
            int(self.model.columns[at]): max(whole - auc, 0) + 0.01 * gains[at] / gains.sum()
            for at, auc in zip(main, without, strict=True)
        }


class Adversary:
    """Tells one night of a table from the rest of its reference."""

    def __init__(self, table: Table, options: CheckOptions, learning_rows: int = _LEARNING_ROWS) -> None:
        self._table, self._options = table, options
        self._rows, self._part = deal(table, options.folds if options.folds > 1 else 2, options.seed)
        self._night = table.night_of_row[self._rows]
        unlimited = options.max_rows is None
        self._effort = Effort(None if unlimited else learning_rows, columns=12, rounds=12, learning_rate=0.45)
        self._testing_rows = None if unlimited else _TESTING_ROWS

    def trial(self, columns: Array, night: int | None = None) -> Trial:
        """Of the current window, or of one `night` of the reference, which gets a single short test."""
        table, last = self._table, len(self._table.sizes) - 1
        new = self._night == (last if night is None else night)
        old = ~new & (self._night != last)
        testing_rows = self._testing_rows if night is None else _PERMUTED_ROWS
        trials = []
        for fold in range(self._options.folds if night is None else 1):
            held = self._part == fold
            model = fit(table, columns, self._rows[old & ~held], self._rows[new & ~held], self._effort, self._options)
            held_out = self._rows[old & held][:testing_rows], self._rows[new & held][:testing_rows]
            rows = np.concatenate(held_out)
            before, after = np.split(model.log_odds(model.features(rows)), [len(held_out[0])])
            scores = Scores(before, after, None if table.entities is None else table.entities[rows])
            trials.append(Trial(columns, scores, scores.p_value, model, held_out))
        if len(trials) == 1:
            return trials[0]
        # Folds share training rows, so a p-value of their pooled scores would be too small. Bonferroni's is valid.
        pooled = Scores(*(np.concatenate([getattr(t.scores, side) for t in trials]) for side in ("old", "new")))
        p_value = min(1.0, len(trials) * min(trial.p_value for trial in trials))
        return Trial(columns, pooled, p_value, trials[0].model, trials[0].held_out)

    def differs(self, trial: Trial, threshold: float) -> bool:
        significant = trial.p_value < SIGNIFICANCE / self._options.simultaneous_checks
        return trial.scores.auc > threshold and (significant or self._options.auc_threshold != "auto")

    def peel(self, trial: Trial, threshold: float, most: int) -> list[int]:
        """Remove the most telling column and refit until the windows look alike, so that none masks another."""
        peeled: list[int] = []
        while self.differs(trial, threshold) and trial.importance:
            ranked = sorted(trial.importance, key=trial.importance.__getitem__, reverse=True)
            peeled += ranked[: 1 + len(peeled) // 8]  # where very many differ, take several at a time
            remaining = np.setdiff1d(trial.columns, peeled)
            if not len(remaining) or len(peeled) >= most:
                break
            trial = self.trial(remaining)
        return peeled
