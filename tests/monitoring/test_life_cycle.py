"""The design's life cycle, in weekly windows with labels that come 30 days late."""

import numpy as np
import pandas as pd
import pytest

from driftline import load_champion
from driftline.errors import ModelError
from driftline.monitoring import actions
from driftline.monitoring.loop import run_check
from driftline.monitoring.registry import registered
from driftline.monitoring.reporting import write_check_report, write_retraining_report
from driftline.monitoring.retraining import promote_winner, train_challenger
from driftline.monitoring.training_rows import training_rows
from tests.support.shop import Shop, changed, day, on_days, orders, statuses

STEADY = orders(240, rows_a_day=80)
SHIFTING = orders(240, rows_a_day=80, new_world_from=112)


def weekly(frame, **settings):
    """A monitor that trained its first model on day 105."""
    shop = Shop(frame, **{"window": "7d", "label_delay": "30d", "reference": {"windows": 12}} | settings)
    assert shop.night(105).decision.reason == "There is no model yet."
    promote_winner(shop.history, shop.window(105), "ada")
    assert shop.champion == 1
    return shop


def test_a_drift_waits_for_its_labels_and_is_then_acted_on():
    shop = weekly(SHIFTING)
    quiet, *waiting, acting = shop.nights(112, 147)
    assert (quiet.status, waiting[0].status) == ("ok", "drift")
    assert waiting[0].flags[0].dependence > 0.2
    assert all("Waiting for labels until 2026-05-30" in night.decision.reason for night in waiting)
    assert [night.decision.retrain for night in (quiet, *waiting, acting)] == [False] * 5 + [True]
    assert waiting[-1].model.out_of_date_since == day(112)

    shop.nights(154, 196)
    promoted = [attempt for attempt in shop.history.retrainings.all()[1:] if attempt.outcome == "promoted"]
    train, test = promoted[0].spans
    assert day(112) < train.end < test.start <= test.end < promoted[0].window.end - shop.monitor.label_delay
    assert registered(shop.history, 2).record.training.learned_from.end == test.end
    assert shop.champion > 1
    write_check_report(shop.history, acting.window)
    write_retraining_report(shop.history, promoted[0].window)
    assert len(shop.history.artifacts.report_names()) == 2


def test_a_steady_table_is_left_alone():
    shop = weekly(STEADY)
    nights = shop.nights(112, 175)
    assert not any(night.status.alert or night.decision.retrain for night in nights)
    assert shop.told == ["promoted"]
    last = nights[-1].model
    assert last.estimate.low < last.measured.auc.value + 0.05 and abs(last.estimate.value - last.expected_auc) < 0.05


def test_a_fall_of_the_measured_auc_retrains_without_drift():
    shop = weekly(changed(SHIFTING, "age", lambda age: age - 12, 112), label_delay="0d")
    steady, fallen = shop.nights(112, 119)
    assert (fallen.status, steady.model.fell, fallen.model.fell, fallen.decision.retrain) == ("ok", False, True, True)


def test_slow_drift_that_no_night_shows_makes_the_model_out_of_date_once():
    table = orders(130, rows_a_day=200)
    creep = ((table["ts"] - day(40)).dt.days.clip(lower=0)) * 0.012
    shop = Shop(table.assign(noise=table["noise"] + creep), label_delay="30d", reference={"windows": 10})
    shop.night(70)
    for number in range(71, 120, 8):
        shop.nights(number, number + 1)
    nights = shop.history.nights.all()[1:]
    assert set(statuses(nights)) == {"ok"}
    assert any(night.model.out_of_date_since for night in nights)
    assert shop.told.count("out_of_date") == 1


def test_a_champion_that_proves_unharmed_is_no_longer_out_of_date():
    table = changed(orders(160, rows_a_day=700), "noise", lambda noise: noise + 2, 112)
    shop = weekly(table, label_delay="14d", retrain={"min_new_labels": 9000, "approval": True})
    watches = [night.model for night in shop.nights(112, 154)]
    assert watches[2].out_of_date_since == day(112)
    assert (watches[-1].out_of_date_since, watches[-1].unharmed, shop.champion) == (None, True, 1)


def test_a_worse_challenger_is_refused():
    shop = weekly(STEADY, retrain={"split": {"train": "20d", "test": "15d"}})
    shop.frame = changed(STEADY, "label", np.random.default_rng(0).permutation, 80, 106)  # all that it learns from
    window = shop.window(150)
    assert train_challenger(shop.job, window).contest.comparison.gain < 0
    assert (promote_winner(shop.history, window).outcome, shop.champion) == ("refused", 1)
    assert len(shop.history.models.all()) == 1


def test_a_broken_night_never_reaches_training_until_it_is_repaired():
    shop = weekly(changed(STEADY, "price", lambda price: price * 100, 112, 119))
    assert statuses(shop.nights(112, 126)) == ["ok", "broken", "ok"]
    assert not on_days(training_rows(shop.job, shop.window(161)), 112, 119).any()
    shop.frame = STEADY
    assert shop.night(119).status == "ok"
    assert on_days(training_rows(shop.job, shop.window(161)), 112, 119).sum() == 7 * 80


def test_history_is_screened_before_the_first_training():
    shop = weekly(changed(STEADY, "price", lambda price: price * 100, 49, 56), label_delay="7d")
    reference = registered(shop.history).reference
    assert reference["price"].max() < 200
    assert len(reference) == (98 - 7) * 80


def test_a_unit_that_changed_before_the_monitor_began_counts_from_the_change():
    shop = Shop(changed(orders(60), "price", lambda price: price * 100, 20))
    rows = training_rows(shop.job, shop.window(60))
    assert len(rows) == 60 * 300
    assert rows["price"].notna().equals(on_days(rows, 20))


def test_an_accepted_unit_becomes_the_normal_and_a_new_model_learns_only_that():
    shop = weekly(changed(STEADY, "price", lambda price: price * 100, 112))
    assert statuses(shop.nights(112, 126)) == ["ok", "broken", "broken"]
    (accept,) = actions.accept(shop.history, ["price"], "ada")
    assert (accept.effective, accept.actor) == (day(112), "ada")
    assert set(statuses(shop.nights(133, 175))) == {"ok"}
    assert shop.incidents[0].ending == "accepted"
    reference = registered(shop.history).reference
    assert shop.champion > 1 and reference["price"].notna().equals(on_days(reference, 112))

    shop.frame = changed(shop.frame, "price", lambda price: price / 100, 175)
    assert shop.night(182).status == "broken"  # the old unit is now the fault


def test_a_retired_column_leaves_the_checks_and_the_next_model():
    shop = weekly(STEADY)
    shop.frame = STEADY.drop(columns="noise")
    assert shop.night(112).flags[0].change == "gone"
    actions.accept(shop.history, [], "ada")
    assert set(statuses(shop.nights(119, 161))) == {"ok"}
    assert "noise" not in load_champion("shop").columns
    assert shop.told.count("promoted") == 2


@pytest.mark.parametrize("fault", [0, np.nan, "?"])
def test_a_faulty_label_feed_starts_no_retraining_and_stays_out_of_the_next(fault):
    labels = SHIFTING["label"].astype(str if fault == "?" else float).mask(on_days(SHIFTING, 110, 124), fault)
    shop = weekly(SHIFTING.assign(label=labels))
    nights = shop.nights(112, 154)
    assert [bool(night.label_fault) for night in nights] == [False] * 5 + [True] * 2
    assert not any(night.decision.retrain or night.model.fell for night in nights)
    assert shop.told.count("label_fault") == 1
    assert shop.night(161).decision.retrain
    assert not on_days(training_rows(shop.job, shop.window(161)), 110, 124).any()


def test_a_rollback_stays_until_it_is_released():
    shop = weekly(SHIFTING, label_delay="0d", retrain={"cooldown": "7d"})
    shop.nights(112, 126)
    newest = shop.champion
    actions.rollback(shop.history, 1, "ada")
    nights = shop.nights(133, 154)
    assert newest > 1 and {night.model.version for night in nights} == {shop.champion} == {1}
    assert "rollback holds" in shop.history.retrainings.latest().reason
    assert "winner_waits" in shop.told
    actions.release(shop.history, "ada")
    shop.nights(161, 168)
    assert shop.champion > newest


def test_a_backfill_uses_the_champion_of_its_night_and_unseats_no_newer_one():
    shop = weekly(SHIFTING, label_delay="0d")
    shop.night(140)
    assert shop.champion == 2
    old = shop.night(126, backfill=True)
    assert (old.model.version, old.decision.retrain) == (1, False)
    assert train_challenger(shop.job, old.window).outcome == "won"
    assert (promote_winner(shop.history, old.window).outcome, shop.champion) == ("refused", 2)


def test_a_challenger_meets_a_champion_that_was_promoted_after_its_night():
    shop = Shop(SHIFTING, window="7d", retrain={"approval": True})
    shop.night(105)
    window = run_check(shop.job, shop.window(140)).window
    actions.promote(shop.history, 1, "ada")
    assert train_challenger(shop.job, window).contest.comparison.gain > 0
    assert (promote_winner(shop.history, window).outcome, shop.champion) == ("promoted", 2)


def test_a_winner_waits_for_approval_and_is_trained_once():
    shop = Shop(STEADY, window="7d", retrain={"approval": True})
    first, second = shop.nights(105, 112)
    assert (shop.champion, second.decision.retrain, len(shop.history.models.all())) == (None, False, 1)
    assert promote_winner(shop.history, first.window, "ada").outcome == "promoted"
    assert shop.history.journal.latest().actor == "ada"


def test_a_damaged_model_file_is_refused(driftline_home):
    weekly(STEADY)
    (path,) = driftline_home.glob("artifacts/shop/models/*.model")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(ModelError, match="does not match its checksum"):
        load_champion("shop")


def test_a_table_of_positives_labels_only_the_rows_that_are_due():
    frame = STEADY.assign(order=np.arange(len(STEADY)))
    positives = frame.loc[frame["label"] == 1, ["order", "label"]].astype({"order": str})
    settings = {"label_source": "unused", "label_key": "order", "absent_label_is_negative": True}
    shop = weekly(frame.drop(columns="label"), labels=positives, **settings)
    rows = training_rows(shop.job, shop.window(105))
    pd.testing.assert_series_equal(rows["label"], frame["label"][on_days(frame, 0, 75)].astype(float))
    assert "order" not in load_champion("shop").columns


def test_a_users_own_model_is_watched_and_none_is_trained():
    risk = 3 * (np.log(SHIFTING["price"]) - 3) + (SHIFTING["age"] - 40) / 10 - 1.2
    shop = Shop(SHIFTING.assign(p=1 / (1 + np.exp(-risk))), window="7d", prediction_column="p")
    *before, drifted, after = shop.nights(84, 126)
    assert not any(night.decision.retrain or night.model.score_drift for night in before)
    assert drifted.model.score_drift and drifted.model.fell
    assert (drifted.decision.retrain, after.decision.retrain, shop.champion) == (True, False, None)
    assert "p" not in [flag.column for flag in drifted.flags]


def test_a_run_for_today_does_not_turn_an_old_table_into_the_past():
    shop = Shop(STEADY, window="7d")
    assert shop.night(900).status == "too_little_data"
    first, second = shop.nights(105, 112)
    assert (first.decision.retrain, second.model.version, shop.told) == (True, 1, ["promoted"])


def test_a_pattern_in_the_errors_retrains_though_nothing_drifted():
    chance = np.random.default_rng(0).random(len(STEADY))
    label = STEADY["label"].mask((STEADY["noise"] > 1) & on_days(STEADY, 105) & (chance < 0.45), 1)
    shop = weekly(STEADY.assign(label=label), label_delay="0d")
    asking = next(night for number in range(112, 200, 7) if (night := shop.night(number)).decision.retrain)
    assert "follow a pattern" in asking.decision.reason and asking.status == "ok"
