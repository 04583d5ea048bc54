"""Learn the AUC that the reference's own nights reach, and remember it for the next check."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zlib import crc32

import numpy as np

from driftline.config.check import CheckOptions
from driftline.drift.adversarial import LEAST_THRESHOLD, Adversary, Trial
from driftline.drift.table import Table
from driftline.drift.usual import Caution, learn
from driftline.drift.values import Array

_VERSION = 1
_NEW_NIGHTS = 7  # scored in one check. A monitor gathers the rest as it goes.
_SUSPECTED = 0.03


@dataclass(frozen=True)
class Threshold:
    auc: float
    usual: tuple[float, float]
    nights: dict[int, float]  # the AUC of each night that has been scored
    learned: dict[str, Any]


def by_chance(trial: Trial) -> tuple[float, float]:
    """The range of AUCs that sampling alone gives."""
    return max(0.5 - 2 * trial.scores.error, 0), min(0.5 + 2 * trial.scores.error, 1)


def learn_threshold(
    adversary: Adversary,
    trial: Trial,
    table: Table,
    starts: tuple[datetime, ...],
    caution: Caution,
    options: CheckOptions,
    learned: Mapping[str, Any] | None,
) -> Threshold:
    count = len(table.sizes) - 1
    if count < 2:
        unknown = float(caution.youth * caution.nightly * _SUSPECTED)
        return Threshold(min(max(LEAST_THRESHOLD, 0.5 + unknown), 1), by_chance(trial), {}, {})
    keys = _fingerprints(table, trial.columns, starts, options)
    stored = _stored(learned)
    aucs = {night: stored[key] for night, key in enumerate(keys) if key in stored}
    missing = [night for night in reversed(range(count)) if night not in aucs]
    for at in np.linspace(0, len(missing) - 1, min(len(missing), _NEW_NIGHTS)).round().astype(int):
        aucs[missing[at]] = round(adversary.trial(trial.columns, missing[at]).scores.auc, 4)
    aucs = dict(sorted(aucs.items()))

    values = np.array([*(aucs.get(night, np.nan) for night in range(count)), trial.scores.auc])[:, None]
    noise = np.append(1 / (3 * np.minimum(table.sizes[:-1], 1_000)), trial.scores.error**2)[:, None]
    usual = learn(values, noise, LEAST_THRESHOLD - 0.5, caution, _SUSPECTED)
    ordinary = values[:-1][usual.ordinary]
    return Threshold(
        float(np.clip(usual.centre + usual.above, LEAST_THRESHOLD, 1)[0]),
        (float(ordinary.min()), float(ordinary.max())),
        aucs,
        {"version": _VERSION, "aucs": {keys[night]: auc for night, auc in aucs.items()}},
    )


def _stored(learned: Mapping[str, Any] | None) -> dict[str, float]:
    aucs = learned.get("aucs") if isinstance(learned, Mapping) and learned.get("version") == _VERSION else None
    if not isinstance(aucs, Mapping):
        return {}
    return {key: auc for key, auc in aucs.items() if isinstance(auc, float) and 0 <= auc <= 1}


def _fingerprints(table: Table, columns: Array, starts: tuple[datetime, ...], options: CheckOptions) -> list[str]:
    """For each night, a key that changes with its rows, with the columns in use and with the options."""
    names = [table.names[column] for column in columns]
    recipe = repr(
        (names, options.seed, options.max_rows, options.folds, options.lightgbm_params, options.entity_column)
    )
    marks = table.values[columns, : table.split].view(np.uint32)
    for at, column in enumerate(columns):
        if labels := table.labels.get(column):  # codes differ from check to check, so go by the labels
            sums = np.array([*(crc32(label.encode(errors="replace")) for label in labels), 0], np.uint32)
            marks[at] = sums[np.fmax(table.values[column, : table.split], -1).astype(np.intp)]
    return [
        f"{start.isoformat()} {crc32(marks[:, rows].tobytes(), crc32(recipe.encode(errors='replace'))):08x}"
        for start, rows in zip(starts[:-1], table.nights[:-1], strict=True)
    ]
