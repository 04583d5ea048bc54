"""The undersampled ensemble as a scikit-learn classifier."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.training.arrays import Flags, Floats, Matrix, chunks
from driftline.training.linear import LinearMembers, fit_linear_members
from driftline.training.sampling import Samples, undersample
from driftline.training.trees import TreeMembers, fit_tree_members


class UndersampledEnsemble(ClassifierMixin, BaseEstimator):
    """A binary classifier whose members each learn from all minority rows and as many majority rows.

    Give the rows in time order: folds are not shuffled. Probabilities are those of a balanced sample, so they
    overstate the minority class. `driftline.train` returns calibrated ones.

    Parameters
    ----------
    member : "linear", "lightgbm" or a classifier with `predict_proba`
        "linear" is a scaler, PCA to at most 50 components and logistic regression with C = 0.1.
    n_seeds : int
        How many times the majority class is drawn.
    n_folds : int
        The members of each seed. Each holds out one fold; with one fold, none is held out.
    combine : "average" or "stack"
        "stack" weighs the seeds by a logistic regression on their out-of-fold scores.
    random_state : int, RandomState or None
    threads : int
        For LightGBM members.

    Attributes
    ----------
    oof_scores_ : array of shape (rows,)
        Each training row's probability of `classes_[1]`, averaged over the members that held out its fold.
        NaN where none could, because the other folds lack a class.
    """

    def __init__(
        self,
        member: Any = "linear",
        n_seeds: int = 10,
        n_folds: int = 5,
        combine: str = "average",
        random_state: Any = 0,
        threads: int = 1,
    ) -> None:
        self.member = member
        self.n_seeds = n_seeds
        self.n_folds = n_folds
        self.combine = combine
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_settings()
        features, labels = validate_data(self, X, y, **self._input_rules())
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) > 2:
            raise DataError(f"Only binary classification is supported. The labels hold {len(self.classes_)} classes")
        if len(self.classes_) < 2:
            raise TooLittleDataError("The labels hold one class, and a classifier needs two")

        positive = labels == self.classes_[1]
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        samples = undersample(positive, self.n_seeds, self.n_folds, rng)
        self.members_ = self._fit_members(features, positive, samples, rng)
        by_seed = self._out_of_fold(features, samples)
        self.oof_scores_ = np.ma.masked_invalid(by_seed).mean(axis=1).filled(np.nan)
        self.stack_ = _fit_stack(by_seed, positive) if self.combine == "stack" else None
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, **self._input_rules())
        scores = np.concatenate([self._combined(features[part]) for part in chunks(len(features), 64)])
        return np.column_stack([1 - scores, scores])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_second_class = self.predict_proba(X).argmax(axis=1)
        return self.classes_[is_second_class]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        named = not hasattr(self.member, "__sklearn_tags__")
        tags.input_tags.allow_nan = self.member == "lightgbm" if named else get_tags(self.member).input_tags.allow_nan
        return tags

    def _input_rules(self) -> dict[str, Any]:
        # A user's own member, such as a pipeline with an imputer, is the judge of nulls.
        return {"dtype": [np.float64, np.float32], "ensure_all_finite": self.member == "linear" or "allow-nan"}

    def _check_settings(self) -> None:
        if self.member not in ("linear", "lightgbm") and not hasattr(self.member, "predict_proba"):
            raise ConfigError(f"member={self.member!r}: use 'linear', 'lightgbm' or a classifier with predict_proba")
        if self.combine not in ("average", "stack"):
            raise ConfigError(f"combine={self.combine!r}: use 'average' or 'stack'")
        for name in "n_seeds", "n_folds", "threads":
            if not isinstance(count := getattr(self, name), Integral) or count < 1:
                raise ConfigError(f"{name}={count!r}: use a whole number of at least 1")
        if self.combine == "stack" and self.n_folds < 2:
            raise ConfigError("combine='stack' learns from out-of-fold scores, so n_folds must be at least 2")

    def _fit_members(
        self, features: Matrix, positive: Flags, samples: Samples, rng: np.random.Generator
    ) -> "LinearMembers | TreeMembers | _OwnMembers":
        if self.member == "linear":
            return fit_linear_members(features, positive, samples)
        if self.member == "lightgbm":
            return fit_tree_members(features, positive, samples, rng, self.threads)
        estimators = []
        for rows in samples.rows_by_member():
            estimator = clone(self.member)
            seeds = {name: int(rng.integers(2**31)) for name in estimator.get_params() if name.endswith("random_state")}
            estimators.append(estimator.set_params(**seeds).fit(features[rows], positive[rows].astype(int)))
        return _OwnMembers(estimators)

    def _out_of_fold(self, features: Matrix, samples: Samples) -> Floats:
        """Rows x seeds."""
        scores = np.full(samples.drawn.shape, np.nan)
        for fold in range(self.n_folds):
            rows = np.flatnonzero(samples.folds == fold)
            seeds = np.flatnonzero(samples.held_out[:, fold] == fold)
            members = self.members_.only(seeds * self.n_folds + fold)
            for part in chunks(len(rows) if len(seeds) else 0, features.shape[1], 2**18):
                scores[np.ix_(rows[part], seeds)] = members.probabilities(features[rows[part]])
        return scores

    def _combined(self, features: Matrix) -> Floats:
        scores = self.members_.probabilities(features)
        if self.stack_ is None:
            return scores.mean(axis=1)
        by_seed = scores.reshape(len(scores), self.stack_.n_features_in_, -1).mean(axis=2)
        return self.stack_.predict_proba(by_seed)[:, 1]


@dataclass(frozen=True)
class _OwnMembers:
    estimators: list[Any]

    def only(self, members: NDArray[np.intp]) -> "_OwnMembers":
        return _OwnMembers([self.estimators[member] for member in members])

    def probabilities(self, features: Matrix) -> Floats:
        return np.column_stack([estimator.predict_proba(features)[:, 1] for estimator in self.estimators])


def _fit_stack(by_seed: Floats, positive: Flags) -> LogisticRegression | None:
    """None, which means averaging, when the rows with out-of-fold scores lack a class."""
    scored = ~np.isnan(by_seed).any(axis=1)
    if len(np.unique(positive[scored])) < 2:
        return None
    return LogisticRegression(class_weight="balanced").fit(by_seed[scored], positive[scored])
