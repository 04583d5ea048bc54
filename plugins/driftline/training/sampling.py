"""Which rows each member of an ensemble learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from driftline.training.arrays import Flags

NO_FOLD = -1


@dataclass(frozen=True)
class Samples:
    """Members are numbered seed by seed. Each learns from its seed's rows, less those of the fold it holds out."""

    drawn: Flags  # rows x seeds
    folds: NDArray[np.intp]  # the fold of each row
    held_out: NDArray[np.intp]  # seeds x folds: the fold that each member holds out, or NO_FOLD

    def learns(self) -> Flags:
        """Members x rows."""
        return (self.drawn.T[:, None] & (self.held_out[:, :, None] != self.folds)).reshape(-1, len(self.folds))

    def rows_by_member(self) -> list[NDArray[np.intp]]:
        return [np.flatnonzero(rows) for rows in self.learns()]


def undersample(
    positive: Flags, n_seeds: int, n_folds: int, rng: np.random.Generator, max_rows: int | None = None
) -> Samples:
    """For each seed, every minority row and as many majority rows; or `max_rows` rows, half of each class.

    All seeds share the same unshuffled folds. That gives every row an out-of-fold score, drawn or not.
    """
    classes = np.flatnonzero(positive), np.flatnonzero(~positive)
    per_class = min(*map(len, classes), (max_rows or len(positive)) // 2)
    drawn = np.zeros((len(positive), n_seeds), dtype=bool)
    for seed in range(n_seeds):
        for rows in classes:
            drawn[rng.choice(rows, per_class, replace=False, shuffle=False), seed] = True

    # Folds are equal in the rows that a seed can expect to draw from them.
    chance = np.where(positive, 0.5 / len(classes[0]), 0.5 / len(classes[1]))
    folds = ((np.cumsum(chance) - chance / 2) * n_folds).astype(np.intp)
    return _hold_out_folds(positive, drawn, folds, n_folds)


def stratify(positive: Flags, n_folds: int) -> Samples:
    """All rows, in unshuffled folds that each hold an equal part of both classes."""
    folds = np.empty(len(positive), dtype=np.intp)
    for rows in np.flatnonzero(positive), np.flatnonzero(~positive):
        folds[rows] = np.arange(len(rows)) * n_folds // len(rows)
    return _hold_out_folds(positive, np.ones((len(positive), 1), dtype=bool), folds, n_folds)


def _hold_out_folds(positive: Flags, drawn: Flags, folds: NDArray[np.intp], n_folds: int) -> Samples:
    """A member keeps its fold when the other folds lack a class, since it could learn nothing from them."""
    held_out = np.tile(np.arange(n_folds), (drawn.shape[1], 1))
    for seed, rows in enumerate(drawn.T):
        for in_class in positive, ~positive:
            counts = np.bincount(folds[rows & in_class], minlength=n_folds)
            held_out[seed, counts == counts.sum()] = NO_FOLD
    return Samples(drawn, folds, held_out)
