"""Would retraining help? If a model's errors on new rows follow a pattern that holds on still newer ones, it would."""

import lightgbm
import pandas as pd
from scipy.special import logit

from driftline.errors import TooLittleDataError
from driftline.results.training import Comparison
from driftline.training.features import encode
from driftline.training.metrics import compare_aucs
from driftline.training.model import Model

_LEAST_ROWS = 300
_ROUNDS = 20
_STUMPS = {
    "objective": "binary",
    "num_leaves": 4,
    "learning_rate": 0.1,
    "min_data_in_leaf": 30,
    "lambda_l2": 20,
    "max_bin": 32,
    "feature_fraction": 0.5,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def headroom(model: Model, rows: pd.DataFrame, labels: pd.Series, times: pd.Series) -> Comparison:
    """The AUC that a small correction, learned on the older two thirds of unseen rows, adds on the newest third.

    The correction takes milliseconds and is thrown away.
    """
    if len(rows) < _LEAST_ROWS:
        raise TooLittleDataError(f"{len(rows)} labelled rows are too few to look for a pattern in a model's errors")
    cut, matrix = len(rows) * 2 // 3, encode(model.features, rows)
    log_odds = logit(model.predict_proba(rows)[:, 1].clip(1e-6, 1 - 1e-6))
    errors = lightgbm.Dataset(matrix[:cut], labels.iloc[:cut].to_numpy(), init_score=log_odds[:cut])
    correction = lightgbm.train(_STUMPS, errors, _ROUNDS).predict(matrix[cut:], raw_score=True, num_threads=1)
    return compare_aucs(labels.iloc[cut:], log_odds[cut:], log_odds[cut:] + correction, times.iloc[cut:])
