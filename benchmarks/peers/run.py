"""python run.py NAME REFERENCE CURRENT [REFERENCE CURRENT ...]

Runs one check, at its default settings, on pairs of Parquet files, and prints its answers as JSON. Each function
below does its imports and returns the check, so that importing is not timed. Only Driftline uses a `ts` column.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

Check = Callable[[pd.DataFrame, pd.DataFrame], tuple[bool, list[str]]]


def texts(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]


def driftline() -> Check:
    import lightgbm  # noqa: F401  (Driftline would import it during its first check)

    from driftline import check as driftline_check

    def check(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[bool, list[str]]:
        result = driftline_check(reference, current, time_column="ts" if "ts" in reference else None)
        return result.alert, result.drifting_features

    return check


def textbook() -> Check:
    """Adversarial validation as it is usually written, alerting above an AUC of 0.7."""
    import lightgbm
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold

    params = {"objective": "binary", "learning_rate": 0.2, "max_depth": 5, "num_leaves": 50, "min_data_in_leaf": 30}
    params |= {"feature_fraction": 0.9, "bagging_fraction": 0.9, "bagging_freq": 1, "num_threads": 1, "verbosity": -1}

    def check(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[bool, list[str]]:
        both = pd.concat([reference, current], ignore_index=True)
        both = both.assign(**{name: pd.factorize(both[name])[0] for name in texts(both)})
        features, labels = both.to_numpy(float), np.repeat([0, 1], [len(reference), len(current)])
        scores, gains = np.zeros(len(both)), np.zeros(both.shape[1])
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(features, labels):
            model = lightgbm.train(params, lightgbm.Dataset(features[train], labels[train]), 100)
            scores[test] = model.predict(features[test], num_threads=1)
            gains += model.feature_importance("gain")
        return roc_auc_score(labels, scores) > 0.7, list(both.columns[np.argsort(-gains)])

    return check


def deepchecks() -> Check:
    from deepchecks.tabular import Dataset
    from deepchecks.tabular.checks import MultivariateDrift

    def check(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[bool, list[str]]:
        datasets = [Dataset(frame, cat_features=texts(reference)) for frame in (reference, current)]
        result = MultivariateDrift().add_condition_overall_drift_value_less_than().run(*datasets, with_display=False)
        importance = result.value["domain_classifier_feature_importance"]
        return not result.passed_conditions(), sorted(importance, key=importance.get, reverse=True)

    return check


def evidently() -> Check:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    def check(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[bool, list[str]]:
        report = Report([DataDriftPreset()]).run(current_data=current, reference_data=reference)
        return report.dict()["metrics"][0]["value"]["share"] >= 0.5, []  # it does not rank columns

    return check


def nannyml() -> Check:
    from nannyml import DomainClassifierCalculator
    from nannyml.chunk import CountBasedChunker

    def check(reference: pd.DataFrame, current: pd.DataFrame) -> tuple[bool, list[str]]:
        calculator = DomainClassifierCalculator(list(reference), treat_as_categorical=texts(reference), chunk_number=2)
        calculator.fit(reference)
        calculator.chunker = CountBasedChunker(1)
        table = calculator.calculate(current).filter(period="analysis").to_df()
        return table["domain_classifier_auroc", "alert"].any(), []  # it names no columns

    return check


def main(name: str, *files: str) -> None:
    warnings.simplefilter("ignore")
    check = {check.__name__: check for check in (driftline, textbook, deepchecks, evidently, nannyml)}[name]()
    answers = []
    for pair in zip(files[::2], files[1::2], strict=True):
        frames = [pd.read_parquet(file) for file in pair]
        if name != "driftline":
            frames = [frame.drop(columns="ts", errors="ignore") for frame in frames]
        start, error = time.process_time(), None
        try:
            alert, columns = check(*frames)
        except Exception as failure:  # a check that crashes raises no alert, and the tables say how often
            alert, columns, error = False, [], repr(failure)
        seconds = time.process_time() - start
        answers.append({"alert": bool(alert), "columns": columns, "seconds": seconds, "error": error})
    print("\n" + json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
