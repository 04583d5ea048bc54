"""The plain baseline: the linear pipeline over five stratified folds, with no undersampling and no calibration."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from driftline.config.check import CheckOptions
from driftline.config.fields import ColumnType
from driftline.training.arrays import Floats, chunks
from driftline.training.features import encode
from driftline.training.learners import LINEAR_FOLDS, Learner
from driftline.training.rows import read_rows
from driftline.training.sampling import stratify

BASELINE_THRESHOLD = 0.5


def baseline_scores(
    train_frame: pd.DataFrame,
    test_frame: pd.DataFrame,
    time_column: Hashable,
    label_column: Hashable,
    *,
    positive_label: str | None = None,
    ignore: Sequence[Hashable] = (),
    column_types: Mapping[Hashable, ColumnType] | None = None,
    seed: int = 0,
    threads: int = 1,
) -> Floats:
    """The baseline's probability for every row of `test_frame`, learned from `train_frame`."""
    options = CheckOptions(
        time_column=time_column, label_column=label_column, ignore=ignore, column_types=column_types or {}
    )
    with threadpool_limits(threads):
        return score_baseline(Learner(read_rows(train_frame, options, positive_label)[0], seed, threads), test_frame)


def score_baseline(learner: Learner, frame: pd.DataFrame) -> Floats:
    scaling, members = learner.linear_members(stratify(learner.rows.positive, LINEAR_FOLDS))
    matrix = encode(learner.features, frame)
    scores = np.empty(len(frame))
    for part in chunks(*matrix.shape):
        scores[part] = members.probabilities(scaling.apply(matrix[part])).mean(axis=1)
    return scores
