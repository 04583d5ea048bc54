"""Time the linear ensemble against the plain scikit-learn loop, and a trained model on one row and on a million.

python -m benchmarks.ensemble [--rows 208000] [--columns 296]

Times are CPU seconds on one thread. Compare the ratios, which come from one run.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import driftline
from benchmarks.tables import windows

SEEDS, FOLDS = 10, 5


def timed(work: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[Any, float]:
    start = time.process_time()
    for _ in range(repeats):
        result = work(*arguments)
    return result, (time.process_time() - start) / repeats


def labelled_numbers(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Forty families of correlated columns, of which eight decide a label that is positive in about a fifth."""
    rng = np.random.default_rng(0)
    families = rng.standard_normal((rows, 40))
    features = rng.standard_normal((rows, columns))
    features += families[:, np.arange(columns) % 40]
    return features, rng.random(rows) < expit(families[:, :8] @ np.linspace(-0.8, 0.8, 8) - 1.9)


def plain_pipeline(columns: int) -> Pipeline:
    return make_pipeline(StandardScaler(), PCA(min(50, columns)), LogisticRegression(C=0.1))


def fit_plain_loop(features: np.ndarray, labels: np.ndarray) -> list[Pipeline]:
    minority, majority = sorted((np.flatnonzero(labels), np.flatnonzero(~labels)), key=len)
    members = []
    for seed in range(SEEDS):
        sample = np.union1d(minority, np.random.default_rng(seed).choice(majority, len(minority), replace=False))
        for kept, _ in KFold(FOLDS).split(sample):
            members.append(plain_pipeline(features.shape[1]).fit(features[sample[kept]], labels[sample[kept]]))
    return members


def predict_plain_loop(members: list[Pipeline], features: np.ndarray) -> np.ndarray:
    return np.mean([member.predict_proba(features) for member in members], axis=0)


def compare_with_the_plain_loop(rows: int, columns: int) -> pd.DataFrame:
    features, labels = labelled_numbers(rows, columns)
    train, test = slice(int(0.7 * rows)), slice(int(0.9 * rows), None)
    members, plain_fit = timed(fit_plain_loop, features[train], labels[train])
    plain, plain_predict = timed(predict_plain_loop, members, features[test])
    ensemble, fit = timed(driftline.UndersampledEnsemble("linear", SEEDS, FOLDS).fit, features[train], labels[train])
    ours, predict = timed(ensemble.predict_proba, features[test], repeats=5)
    return pd.DataFrame(
        {
            "fit": [plain_fit, fit, plain_fit / fit],
            "predict": [plain_predict, predict, plain_predict / predict],
            "auc": [*(roc_auc_score(labels[test], scores[:, 1]) for scores in (plain, ours)), np.nan],
        },
        index=["plain loop", "UndersampledEnsemble", "times as fast"],
    )


def time_scoring(candidates: list[str]) -> pd.DataFrame:
    million, _ = windows("tall")
    past = million.head(25_000)
    chances = expit(past["n0"] * past["n1"] + past["n2"] + (past["t0"] == "kind 1") - 2.5)
    past = past.assign(
        label=np.random.default_rng(0).random(len(past)) < chances,
        ts=pd.date_range("2024", periods=len(past), freq="h"),
    )
    figures = {}
    for candidate in candidates:
        model, training = timed(driftline.train, past, "ts", "label", None, [candidate])
        one_row = timed(model.predict_proba, million.head(1), repeats=100)[1]
        tracemalloc.start()
        batch = timed(model.predict_proba, million)[1]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures[candidate] = [training, 1000 * one_row, batch, peak / 2**20]
    return pd.DataFrame(figures, index=["train on 25,000", "one row (ms)", "a million rows", "their peak (MB)"]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=208_000)
    parser.add_argument("--columns", type=int, default=296)
    parser.add_argument("--candidates", nargs="+", default=["linear", "lightgbm", "blend"])
    arguments = parser.parse_args()
    with threadpool_limits(1):
        print(compare_with_the_plain_loop(arguments.rows, arguments.columns).round(4).to_string(na_rep=""), flush=True)
        print("", time_scoring(arguments.candidates).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
