import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn import metrics as reference

from driftline.errors import DataError, TooLittleDataError
from driftline.training.metrics import auc, auc_interval, best_threshold, compare_aucs, estimate_auc, evaluate


def outcomes(rng, rows=600):
    """Labels, and scores whose true AUC is ndtr(1 / sqrt(2))."""
    labels = rng.random(rows) < 0.25
    return labels, labels + rng.normal(size=rows)


@pytest.mark.parametrize("decimals", [1, 9])
def test_figures_agree_with_scikit_learn(decimals):
    labels, scores = outcomes(np.random.default_rng(0))
    scores = expit(scores).round(decimals)
    found = evaluate(labels, scores, 0.7)
    assert found.auc == pytest.approx(reference.roc_auc_score(labels, scores)) == auc(labels, scores)
    assert found.pr_auc == pytest.approx(reference.average_precision_score(labels, scores))
    assert found.recall == reference.recall_score(labels, scores >= 0.7)
    assert found.precision == reference.precision_score(labels, scores >= 0.7)
    assert list(vars(found.confusion).values()) == reference.confusion_matrix(labels, scores >= 0.7).ravel().tolist()
    assert len(found.roc.x) <= 100
    assert reference.auc(found.roc.x, found.roc.y) == pytest.approx(found.auc, abs=0.005)


def test_the_threshold_parts_the_classes():
    assert best_threshold([0, 0, 1, 1], [0.1, 0.2, 0.4, 0.9]) == pytest.approx(0.3)


def test_the_range_holds_the_true_auc_nine_times_in_ten():
    rng = np.random.default_rng(0)
    ranges = [auc_interval(*outcomes(rng)) for _ in range(500)]
    assert np.mean([each.low < ndtr(0.5**0.5) < each.high for each in ranges]) == pytest.approx(0.9, abs=0.04)


def test_a_perfect_order_of_few_rows_proves_little():
    assert auc_interval([0, 0, 0, 1, 1], [1, 2, 3, 4, 5]).low < 0.7
    assert compare_aucs([0, 0, 0, 1, 1], [5, 4, 3, 2, 1], [1, 2, 3, 4, 5]).p_value > 0.1


def test_the_standard_error_is_delongs():
    rng = np.random.default_rng(1)
    labels, old = outcomes(rng, 200)
    new = (old + rng.normal(size=200)).round()
    wins = [np.sign(scores[labels][:, None] - scores[~labels]) / 2 for scores in (old, new)]
    gains = wins[1] - wins[0]
    variance = sum(part.var(ddof=1) / len(part) for part in (gains.mean(axis=0), gains.mean(axis=1)))
    comparison = compare_aucs(labels, old, new)
    assert (comparison.gain, comparison.standard_error) == pytest.approx((gains.mean(), variance**0.5))


def test_only_a_better_challenger_has_a_small_p_value():
    rng = np.random.default_rng(2)
    labels, good = outcomes(rng)
    poor = good + 2 * rng.normal(size=len(good))
    assert compare_aucs(labels, poor, good).p_value < 0.001
    assert compare_aucs(labels, good, poor).p_value > 0.999
    assert compare_aucs(labels, good, good).p_value == 1


def test_times_keep_the_test_honest_when_rows_come_in_runs():
    rng = np.random.default_rng(3)
    times = np.repeat(np.arange(60), 10)
    naive, blocked = [], []
    for _ in range(200):
        labels = (rng.random(60) < 0.4)[times]
        old, new = labels + rng.normal(size=(2, 60))[:, times]
        naive.append(compare_aucs(labels, old, new).p_value < 0.05)
        blocked.append(compare_aucs(labels, old, new, times).p_value < 0.05)
    assert np.mean(blocked) < 0.09 < 0.2 < np.mean(naive)


def test_calibrated_scores_foretell_the_auc():
    rng = np.random.default_rng(4)
    chances = expit(rng.normal(-1.5, 1.2, 800))
    estimate = estimate_auc(chances)
    real = np.array([auc(rng.random(800) < chances, chances) for _ in range(2_000)])
    assert estimate.value == pytest.approx(real.mean(), abs=0.003)
    assert ((estimate.low < real) & (real < estimate.high)).mean() == pytest.approx(0.9, abs=0.04)
    assert estimate_auc(chances, model_error=0.05).low < estimate.value - 0.08


@pytest.mark.parametrize(
    "measure",
    [
        lambda: evaluate([1, 1], [0.1, 0.2], 0.5),
        lambda: auc_interval([], []),
        lambda: compare_aucs([0, 0], [1, 2], [2, 1]),
        lambda: estimate_auc([0.0, 0.0, 0.01]),
    ],
)
def test_one_class_is_too_little(measure):
    with pytest.raises(TooLittleDataError):
        measure()


@pytest.mark.parametrize(("labels", "scores"), [([0, 1, np.nan], [1, 2, 3]), ([0, 1], [1, np.nan]), ([0, 1], [1])])
def test_gaps_are_refused(labels, scores):
    with pytest.raises(DataError):
        auc(labels, scores)


def test_measuring_imports_no_model_library():
    code = "import sys, driftline.training.metrics; sys.exit(bool({'sklearn', 'lightgbm'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
