import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from driftline.config.candidates import CANDIDATES
from driftline.config.check import CheckOptions
from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.training.baseline import baseline_scores
from driftline.training.metrics import auc, estimate_auc
from driftline.training.train import refit, refit_unvalidated, train
from tests.training.tables import loans

OLD, NEW = loans(), loans(5_000, seed=1)


def fit(frame, candidate="linear", **options):
    return train(frame, "ts", "label", candidates=[candidate], **options)


def skill(model, frame=NEW):
    return auc(frame["label"], model.predict_proba(frame)[:, 1])


def relabelled(frame, log_odds):
    return frame.assign(label=(np.random.default_rng(9).random(len(frame)) < expit(log_odds)).astype(int))


@pytest.mark.parametrize("candidate", CANDIDATES)
def test_every_candidate_learns_calibrated_probabilities(candidate):
    model = fit(OLD.head(2_000), candidate, current=NEW.head(300).drop(columns="label"))
    probabilities = model.predict_proba(NEW)[:, 1]
    assert skill(model) > 0.73
    assert probabilities.mean() == pytest.approx(NEW["label"].mean(), abs=0.04)
    assert estimate_auc(probabilities).value == pytest.approx(skill(model), abs=0.06)


def test_by_default_all_candidates_are_tried_and_recorded():
    steps = []
    summary = train(OLD.head(600), "ts", "label", progress=steps.append).summary
    assert tuple(score.name for score in summary.candidates) == CANDIDATES
    assert steps[-1] == f"Fitting {summary.candidate} on 600 rows"
    assert (summary.learned_from.rows, summary.validated_on.rows) == (600, 120)
    assert summary.validated_on.end == summary.learned_from.end == OLD["ts"][599]
    assert summary.validation.recall > summary.baseline.recall
    assert len(summary.seed_aucs) > 1


def test_the_favourite_gives_way_to_a_clearly_better_candidate():
    reversed_early = relabelled(OLD, 2 * OLD["amount"] * np.where(OLD.index < 1_200, -1, 1) - 1)
    model = train(reversed_early, "ts", "label", candidates=["linear", "recent"])
    assert model.summary.candidate == "recent"
    assert skill(model) > 0.7


def test_the_favourite_stays_when_the_gain_is_noise():
    summary = train(OLD, "ts", "label", candidates=["adversarial_split", "linear"]).summary
    assert summary.candidate == "linear"


def test_when_nothing_has_skill_the_simplest_model_is_kept():
    summary = train(relabelled(OLD, -1), "ts", "label", candidates=["lightgbm", "linear"]).summary
    assert summary.candidate == "linear"


def test_a_drifting_column_can_be_dropped():
    model = fit(OLD, "drop_drifting", current=NEW.assign(noise=NEW["noise"] + 3))
    assert set(model.columns) == {"amount", "region", "branch_code", "online"}
    assert "drifts" in model.summary.set_aside["noise"]


def test_adversarial_weights_favour_the_rows_that_look_current():
    frame = relabelled(OLD, 2 * OLD["amount"] * np.where(OLD["online"], 1, -1))
    online, offline = (fit(frame, "adversarial_weights", current=NEW[NEW["online"] == on]) for on in (True, False))
    assert online.members[-1].scorer.weights[0] > 0 > offline.members[-1].scorer.weights[0]


@pytest.mark.parametrize("candidate", ["linear", "lightgbm"])
def test_validation_rows_teach_the_validated_model_nothing(candidate):
    """With their labels flipped, it must rank them exactly as badly as it ranked them well."""
    flipped = OLD.assign(label=np.where(OLD.index >= 2_400, 1 - OLD["label"], OLD["label"]))
    honest, fooled = (fit(frame, candidate).summary for frame in (OLD, flipped))
    assert fooled.validation.auc == pytest.approx(1 - honest.validation.auc, abs=1e-9)
    assert fooled.baseline.auc == pytest.approx(1 - honest.baseline.auc, abs=1e-9)


def test_the_same_rows_and_seed_give_the_same_bytes_in_any_order():
    first = fit(OLD, "lightgbm").to_bytes()
    assert fit(OLD.sample(frac=1, random_state=0), "lightgbm").to_bytes() == first
    assert fit(OLD, "lightgbm", seed=1).to_bytes() != first


def test_unlabelled_rows_are_left_out_and_words_are_labels():
    worded = pd.concat([OLD.assign(label=OLD["label"].map({1: "bad", 0: "good"})), NEW.assign(label=None, ts=pd.NaT)])
    assert (fit(worded, positive_label="bad").predict_proba(NEW) == fit(OLD).predict_proba(NEW)).all()


def test_ids_clocks_and_free_text_are_set_aside_but_the_weekday_is_not():
    frame = OLD.assign(
        loan_id=[f"L{row}" for row in OLD.index],
        opened=OLD["ts"],
        remark=[f"the customer called us {row} times" for row in OLD.index],
        currency="EUR",
        weekday=OLD["ts"].dt.day_of_week,
    )
    model = fit(frame, ignore=["noise"])
    assert set(model.summary.set_aside) == {"loan_id", "opened", "remark", "currency", "noise"}
    assert model.columns == ("amount", "region", "branch_code", "online", "weekday")


@pytest.mark.parametrize("candidate", ["linear", "lightgbm"])
def test_a_column_filled_only_in_the_newest_rows_is_learned(candidate):
    frame = OLD.assign(amount=OLD["amount"].where(OLD.index >= 2_500))
    assert skill(fit(frame, candidate)) > skill(fit(frame, candidate, ignore=["amount"])) + 0.05


@pytest.mark.parametrize("candidate", ["linear", "lightgbm"])
def test_a_category_of_rare_values_is_not_learned_by_heart(candidate):
    def with_shops(frame):
        return frame.assign(
            shop=[f"s{shop}" for shop in np.random.default_rng(len(frame)).integers(900, size=len(frame))]
        )

    assert skill(fit(with_shops(OLD), candidate), with_shops(NEW)) > skill(fit(OLD, candidate)) - 0.015


@pytest.mark.parametrize(("usual", "rare"), [("no", "yes"), (0, 1)])
def test_a_value_seen_in_a_few_rows_does_not_take_over_when_it_becomes_common(usual, rare):
    few = OLD.index.isin(OLD.index[OLD["label"] == 1][::100])
    model = fit(OLD.assign(audited=np.where(few, rare, usual)))
    assert skill(model, NEW.assign(audited=np.where(NEW.index % 2, rare, usual))) > skill(fit(OLD)) - 0.03


def test_of_very_many_columns_the_linear_ensemble_keeps_the_telling_ones(monkeypatch):
    monkeypatch.setattr("driftline.training.learners._LINEAR_COLUMNS", 2)
    model = fit(OLD[OLD.columns[::-1]])
    assert sum(share > 0 for share in model.dependence.values()) == 2
    assert skill(model) > 0.75


def test_refit_is_training_again_with_the_same_settings():
    options = {"ignore": ["noise"], "column_types": {"branch_code": "number"}, "seed": 3}
    assert refit(fit(OLD.head(1_000), **options), OLD).to_bytes() == fit(OLD, **options).to_bytes()


def test_an_unvalidated_refit_ranks_rows_as_training_again_does():
    quick, whole = (
        refit_unvalidated(fit(OLD.head(1_000)), OLD, "lightgbm", CheckOptions(time_column="ts", label_column="label")),
        train(OLD, "ts", "label", None, ["lightgbm"]),
    )
    assert (quick.predict_proba(NEW)[:, 1].argsort() == whole.predict_proba(NEW)[:, 1].argsort()).all()


def test_refit_keeps_the_scores_that_chose_the_candidate():
    chosen = train(OLD.head(600), "ts", "label", candidates=["linear", "lightgbm"], ignore=["noise"])
    summary = refit(chosen, OLD.drop(columns="noise")).summary
    assert (summary.candidate, summary.candidates) == (chosen.summary.candidate, chosen.summary.candidates)
    assert summary.learned_from.rows == len(OLD)


def test_columns_may_be_named_by_numbers():
    frame = OLD.set_axis(range(7), axis="columns")
    model = refit(train(frame, 0, 1, candidates=["linear"], ignore=[3]), frame)
    assert auc(frame[1], model.predict_proba(frame)[:, 1]) > 0.75


def test_the_baseline_ranks_well_and_seldom_says_yes():
    scores = baseline_scores(OLD, NEW, "ts", "label")
    assert auc(NEW["label"], scores) > 0.75
    assert (scores >= 0.5).mean() < NEW["label"].mean() / 2


@pytest.mark.parametrize(
    ("frame", "options", "error", "words"),
    [
        (OLD.head(0), {}, TooLittleDataError, "no rows"),
        (OLD.assign(label=0), {}, TooLittleDataError, "0 positive"),
        (OLD.assign(ts=OLD["ts"][0]), {}, TooLittleDataError, "1 different times"),
        (OLD.assign(label=OLD.index > 2_000), {}, TooLittleDataError, "earlier and later"),
        (OLD[["ts", "label"]].assign(same=1), {}, TooLittleDataError, "'same' is constant"),
        (OLD.drop(columns="label"), {}, DataError, "'label' is missing"),
        (OLD.rename(columns={"noise": "amount"}), {}, DataError, "named 'amount'"),
        (OLD, {"current": [1, 2]}, DataError, "DataFrame"),
        (OLD, {"ignore": ["nois"]}, ConfigError, "'noise'"),
        (OLD, {"column_types": {"noise": "float"}}, ConfigError, "'float'"),
        (OLD, {"candidate": "forest"}, ConfigError, "lightgbm"),
    ],
)
def test_what_cannot_be_learned_from_says_why(frame, options, error, words):
    with pytest.raises(error, match=words):
        fit(frame, **options)
