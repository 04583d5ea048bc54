import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from driftline.errors import ConfigError
from driftline.training.ensemble import UndersampledEnsemble
from driftline.training.sampling import undersample
from tests.training.tables import numbers


@parametrize_with_checks(
    [
        UndersampledEnsemble(),
        UndersampledEnsemble(n_seeds=2, n_folds=2, combine="stack"),
        UndersampledEnsemble("lightgbm", n_seeds=1, n_folds=2),
        UndersampledEnsemble(LogisticRegression(), n_seeds=1, n_folds=2),
    ]
)
def test_it_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


@pytest.mark.parametrize("columns", [6, 70])
def test_linear_members_are_the_plain_pipeline(columns):
    features, labels = numbers(columns=columns)
    features[:, -1] = 3.0
    regression = LogisticRegression(C=0.1, tol=1e-8)
    pipeline = make_pipeline(StandardScaler(), PCA(min(columns, 50), svd_solver="full"), regression)
    shared, plain = (UndersampledEnsemble(member, n_seeds=2).fit(features, labels) for member in ("linear", pipeline))
    np.testing.assert_allclose(shared.predict_proba(features), plain.predict_proba(features), atol=0.01)
    np.testing.assert_allclose(shared.oof_scores_, plain.oof_scores_, atol=0.02)


def test_each_seed_keeps_the_minority_and_draws_as_many_others_into_unshuffled_folds():
    positive = numbers()[1] == 1
    samples = undersample(positive, 3, 5, np.random.default_rng(0))
    assert samples.drawn[positive].all()
    assert samples.drawn[~positive].sum(axis=0).tolist() == [positive.sum()] * 3
    assert (samples.drawn[:, 0] != samples.drawn[:, 1]).any()
    assert (np.diff(samples.folds) >= 0).all()
    assert [len(rows) for rows in samples.rows_by_member()] == pytest.approx([1.6 * positive.sum()] * 15, rel=0.05)


@pytest.mark.parametrize("combine", ["average", "stack"])
@pytest.mark.parametrize("member", ["linear", "lightgbm"])
@pytest.mark.parametrize("names", [("common", "rare"), ("usual", "rare")])
def test_it_finds_the_minority_whichever_class_that_is(member, combine, names):
    features, labels = numbers()
    classes = np.array(names)[labels]
    model = UndersampledEnsemble(member, n_seeds=2, n_folds=3, combine=combine).fit(features[:1000], classes[:1000])
    predicted, rare = model.predict(features[1000:]), labels[1000:] == 1
    assert (predicted[rare] == "rare").mean() > 0.65
    assert (predicted[~rare] == "rare").mean() < 0.35


def test_out_of_fold_scores_come_from_members_that_never_saw_the_row():
    features, labels = numbers()
    labels = np.random.default_rng(0).permutation(labels)
    model = UndersampledEnsemble(KNeighborsClassifier(1), n_seeds=2).fit(features, labels)
    assert roc_auc_score(labels, model.predict_proba(features)[:, 1]) > 0.9
    assert roc_auc_score(labels, model.oof_scores_) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("combine", ["average", "stack"])
@pytest.mark.parametrize("member", ["linear", LogisticRegression()])
def test_a_class_that_lies_in_one_fold_is_still_learned(member, combine):
    features, labels = np.arange(100.0)[:, None], np.arange(100) >= 95
    model = UndersampledEnsemble(member, n_folds=2, combine=combine).fit(features, labels)
    assert roc_auc_score(labels, model.predict_proba(features)[:, 1]) == 1
    assert np.isnan(model.oof_scores_).all()


def test_the_seed_decides_even_for_a_random_member():
    features, labels = numbers(300)
    first, again, other = (
        UndersampledEnsemble(ExtraTreeClassifier(), 2, 2, random_state=seed).fit(features, labels).oof_scores_
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    "settings", [{"member": "forest"}, {"combine": "vote"}, {"n_seeds": 0}, {"n_folds": 1, "combine": "stack"}]
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(ConfigError, match=next(iter(settings))):
        UndersampledEnsemble(**settings).fit(*numbers(100))
