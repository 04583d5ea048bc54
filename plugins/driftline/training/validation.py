"""Time-forward validation, and the choice among candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot

import numpy as np

from driftline.errors import TooLittleDataError
from driftline.training.arrays import Floats
from driftline.training.candidates import Blend
from driftline.training.features import encode
from driftline.training.metrics import auc, compare_aucs
from driftline.training.rows import Rows

_LEAST_PER_CLASS = 3  # on each side of a cut
_WANTED_PER_CLASS = 30
_SKILLED_AUC = 0.55
_CAUTION = 1.5  # standard errors by which a candidate must beat the favourite


@dataclass(frozen=True)
class Trial:
    """One candidate's scores on rows later than those it learned from."""

    rows: Rows
    log_odds: Floats
    by_seed: Sequence[Floats]


class Examiner:
    """Scores candidates on the later rows of one fold. An ensemble that they share is scored once."""

    def __init__(self, later: Rows) -> None:
        self._later = later
        self._scores: dict[tuple[str, str], Floats] = {}

    def trial(self, blend: Blend) -> Trial:
        parts = [share * self._by_seed(blend, name) for name, share in blend.shares.items()]
        by_seed = [np.sum(seed, axis=0) for seed in zip(*parts, strict=False)]
        return Trial(self._later, np.sum([part.mean(axis=0) for part in parts], axis=0), by_seed)

    def _by_seed(self, blend: Blend, name: str) -> Floats:
        learner = blend.learner
        if (key := (learner.variant, name)) not in self._scores:
            matrix = encode(learner.features, self._later.columns)
            self._scores[key] = np.array([each.log_odds(matrix, learner.threads) for each in learner.ensemble(name)])
        return self._scores[key]


def forward_cut(rows: Rows, share: float) -> int:
    """The position nearest to this share of the rows that parts no timestamp and has both classes on both sides."""
    cuts = np.flatnonzero(rows.times[1:] != rows.times[:-1]) + 1
    positives = np.cumsum(rows.positive)[cuts - 1]
    total = int(rows.positive.sum())
    scarcest = np.min([positives, cuts - positives, total - positives, len(rows) - cuts - total + positives], axis=0)
    if not len(cuts) or scarcest.max() < _LEAST_PER_CLASS:
        raise TooLittleDataError(
            f"The {len(rows):,} labelled rows, at {len(cuts) + 1:,} different times, cannot be cut into earlier and "
            f"later ones with {_LEAST_PER_CLASS} of each class in both. Give rows from a longer stretch of time"
        )
    wanted = np.clip(min(total, len(rows) - total) // 8, _LEAST_PER_CLASS, _WANTED_PER_CLASS)
    usable = cuts[scarcest >= min(wanted, scarcest.max())]
    return int(usable[np.abs(usable - share * len(rows)).argmin()])


def mean_auc(trials: Sequence[Trial]) -> float:
    return float(np.mean([auc(trial.rows.positive, trial.log_odds) for trial in trials]))


def choose(trials: Mapping[str, Sequence[Trial]]) -> str:
    """The first candidate is the favourite, and stays unless one with skill beats it by more than noise.

    If it has no skill itself, the past is a poor guide, and the model that assumes least takes its place.
    """
    skilled = [name for name, own in trials.items() if mean_auc(own) >= _SKILLED_AUC]
    favourite = next(iter(trials))
    if favourite not in skilled and "linear" in trials:
        favourite = "linear"
    margins = {favourite: 0.0} | {name: _sure_gain(trials[name], trials[favourite]) for name in skilled}
    return max(margins, key=margins.__getitem__)


def _sure_gain(trials: Sequence[Trial], rival: Sequence[Trial]) -> float:
    """The mean gain in AUC over a rival, less what noise may account for."""
    comparisons = [
        compare_aucs(own.rows.positive, other.log_odds, own.log_odds, own.rows.times)
        for own, other in zip(trials, rival, strict=True)
    ]
    noise = hypot(*(comparison.standard_error for comparison in comparisons))
    return (sum(comparison.gain for comparison in comparisons) - _CAUTION * noise) / len(trials)
