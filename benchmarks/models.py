"""Train on the first 70% of each table and test on the last 10%: `driftline.train` against its rivals.

python -m benchmarks.models DATA_FOLDER [--tables kick elec2] [--split 0.7 0.2 0.1] [--seed 0]

Each Parquet file in the folder is a table with a `ts` column and a 0/1 `label`. Rivals run with their default
settings, on category codes and with medians in empty cells. Two of them are imbalanced-learn's.
The last table is the original comparison: plain baseline against linear ensemble, with recall at a threshold of 0.5.
"""

import argparse
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits

import driftline
from benchmarks.ensemble import FOLDS, plain_pipeline

LINEAR = ["plain baseline", "linear ensemble"]


def rivals(seed: int) -> dict[str, Any]:
    found = {
        "linear ensemble": driftline.UndersampledEnsemble(random_state=seed),
        "LightGBM": LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1),
    }
    if find_spec("imblearn"):
        from imblearn.ensemble import BalancedRandomForestClassifier, EasyEnsembleClassifier

        found["EasyEnsemble"] = EasyEnsembleClassifier(random_state=seed)
        found["BalancedRandomForest"] = BalancedRandomForestClassifier(random_state=seed)
    return found


def rival_scores(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
    encoder = make_column_transformer(
        (SimpleImputer(strategy="median", keep_empty_features=True), make_column_selector(dtype_include="number")),
        remainder=OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1),
    )
    old = encoder.fit_transform(train.drop(columns=["ts", "label"]))
    new, labels = encoder.transform(test.drop(columns=["ts", "label"])), train["label"].to_numpy()
    folds = StratifiedKFold(FOLDS).split(old, labels)
    members = [plain_pipeline(old.shape[1]).fit(old[kept], labels[kept]) for kept, _ in folds]
    return {
        "plain baseline": np.mean([member.predict_proba(new)[:, 1] for member in members], axis=0),
        **{name: rival.fit(old, labels).predict_proba(new)[:, 1] for name, rival in rivals(seed).items()},
    }


def contest(file: Path, split: list[float], seed: int) -> tuple[dict[str, Any], dict[str, float]]:
    """A row of each of the two tables."""
    print(f"Training on {file.stem}", file=sys.stderr)
    train, test = driftline.time_split(pd.read_parquet(file), "ts", *split)
    start = time.process_time()
    model = driftline.train(train, "ts", "label", seed=seed)
    seconds = time.process_time() - start
    ours = roc_auc_score(test["label"], model.predict_proba(test)[:, 1])
    scores = rival_scores(train, test, seed)
    aucs = {name: roc_auc_score(test["label"], values) for name, values in scores.items()}
    result = {"train": ours, "lead": ours - max(aucs.values()), "chosen": model.summary.candidate, "seconds": seconds}
    recalls = {f"{name}, recall": recall_score(test["label"], scores[name] >= 0.5) for name in LINEAR}
    return aucs | result, {f"{name}, AUC": aucs[name] for name in LINEAR} | recalls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", help="default: all in the folder")
    parser.add_argument("--split", nargs=3, type=float, default=[0.7, 0.2, 0.1], metavar=("TRAIN", "GAP", "TEST"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = arguments.tables or sorted(file.stem for file in arguments.folder.glob("*.parquet"))
    if not names:
        parser.error(f"{arguments.folder} holds no Parquet file")
    if not find_spec("imblearn"):
        print("imbalanced-learn is not installed, so its two rivals are left out", file=sys.stderr)
    with threadpool_limits(1):
        rows = [contest(arguments.folder / f"{name}.parquet", arguments.split, arguments.seed) for name in names]
    aucs, original = (pd.DataFrame(table, index=names) for table in zip(*rows, strict=True))
    print(aucs.round(3).to_string())
    print(f"\nLead over each table's best rival: mean {aucs['lead'].mean():+.4f}, least {aucs['lead'].min():+.4f}\n")
    print(original.round(3).to_string())


if __name__ == "__main__":
    main()
