import gzip
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from driftline.errors import DataError, DriftlineError, ModelError
from driftline.training.model import Model, load_model
from driftline.training.train import train
from tests.training.tables import loans

NEW = loans(200, seed=1).drop(columns=["ts", "label"])


@pytest.fixture(scope="module")
def model():
    frame = loans(1_500)
    return train(frame.assign(ts=frame["ts"].dt.tz_localize("Asia/Tokyo")), "ts", "label", candidates=["recent"])


def rewritten(model, change):
    document = json.loads(gzip.decompress(model.to_bytes()))
    change(document)
    return gzip.compress(json.dumps(document).encode())


def test_a_reloaded_model_scores_one_row_exactly_as_in_a_batch(model, tmp_path):
    model.save(tmp_path / "models" / "loans.driftline")
    loaded = load_model(tmp_path / "models" / "loans.driftline")
    alone = np.vstack([loaded.predict_proba(NEW.iloc[[row]]) for row in range(len(NEW))])
    assert (alone == model.predict_proba(NEW)).all()
    assert loaded == model


def test_a_batch_scored_in_chunks_is_no_different(model, monkeypatch):
    whole = model.predict_proba(NEW)
    monkeypatch.setattr("driftline.training.model._CELLS_AT_ONCE", 77)
    assert (model.predict_proba(NEW) == whole).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.astype({"branch_code": float, "online": int}),
        lambda frame: frame.astype({"branch_code": str, "amount": str, "online": str}),
        lambda frame: frame.astype({"branch_code": float}).astype({"branch_code": str, "region": "category"}),
        lambda frame: frame.assign(online=frame["online"].map({True: "true", False: "false"})),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object).iloc[:, ::-1].assign(extra=1).set_axis([0] * len(frame)),
    ],
)
def test_dtypes_order_and_extra_columns_change_no_score(model, change):
    assert (model.predict_proba(change(NEW)) == model.predict_proba(NEW)).all()


def test_an_empty_cell_in_a_column_that_had_none_is_a_typical_value():
    frame = loans(1_500)
    model = train(frame.assign(amount=frame["amount"] + 100), "ts", "label", candidates=["lightgbm"])
    empty, typical, least = (model.predict_proba(NEW.assign(amount=cell))[:, 1].mean() for cell in (None, 100, 0))
    assert empty == pytest.approx(typical, abs=0.03)
    assert empty > 2 * least


@pytest.mark.parametrize("cell", [None, np.inf, 1e300, "N/A"])
def test_odd_cells_still_get_a_probability(model, cell):
    probabilities = model.predict_proba(pd.DataFrame(dict.fromkeys(NEW, (cell,))))
    assert 0 < probabilities[0, 1] == pytest.approx(1 - probabilities[0, 0])


def test_no_rows_give_no_scores(model):
    assert model.predict_proba(NEW.head(0)).shape == (0, 2)


def test_a_missing_column_is_named(model):
    with pytest.raises(DataError, match="'amount', 'region'"):
        model.predict_proba(NEW.drop(columns=["amount", "region"]))


def test_predict_applies_the_threshold(model):
    assert (model.predict(NEW) == (model.predict_proba(NEW)[:, 1] >= model.threshold)).all()
    assert 0.1 < model.predict(NEW).mean() < 0.7


def test_dependence_ranks_the_columns(model):
    assert next(iter(model.dependence)) == "amount"
    assert set(model.dependence) == set(model.columns) == set(NEW)
    assert sum(model.dependence.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-3],
        lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
        lambda data: gzip.compress(b"[]"),
        lambda data: pickle.dumps({"format": "driftline-model"}),
    ],
)
def test_a_damaged_file_is_refused(model, damage):
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(damage(model.to_bytes()))


def test_a_file_whose_parts_do_not_fit_is_refused(model):
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(rewritten(model, lambda document: document["model"]["features"].pop()))


def test_a_newer_file_asks_for_an_upgrade(model):
    with pytest.raises(ModelError, match="Upgrade"):
        Model.from_bytes(rewritten(model, lambda document: document.update(version=2)))


def test_a_file_that_unpacks_without_end_is_refused(model, monkeypatch):
    monkeypatch.setattr("driftline.training.model.MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(ModelError, match="unpacks to more"):
        Model.from_bytes(model.to_bytes())


def test_a_wrong_path_is_named(model, tmp_path):
    with pytest.raises(ModelError, match="absent"):
        load_model(tmp_path / "absent")
    with pytest.raises(ModelError, match="Cannot write"):
        model.save(tmp_path)


@pytest.mark.parametrize("cell", ["unknown", "1,5", "12 EUR", pd.Timestamp("2024-03-04")])
def test_text_in_a_number_column_is_refused(model, cell):
    rows = NEW.astype({"amount": object})
    rows.loc[rows.index[7], "amount"] = cell
    with pytest.raises(DataError, match=f"'amount' holds text .* in 1 of 200 rows, such as '{cell}'"):
        model.predict_proba(rows)


@pytest.mark.parametrize("empty", ["", " ", "NULL", "n/a", "NaN", "None", None])
def test_numbers_and_empty_cells_written_as_text_score_as_themselves(model, empty):
    gaps = np.arange(len(NEW)) % 3 == 0
    written = NEW.assign(amount=NEW["amount"].map(" {!r}".format).mask(gaps, empty))
    assert (model.predict_proba(written) == model.predict_proba(NEW.assign(amount=NEW["amount"].mask(gaps)))).all()


def test_a_column_in_another_spelling_is_warned_of(model, recwarn):
    model.predict_proba(NEW.assign(region="east"))
    model.predict_proba(NEW.assign(region=NEW["region"].replace("north", "North")))
    assert not recwarn
    with pytest.warns(UserWarning, match="'online' holds no value that the model knows"):
        model.predict_proba(NEW.assign(online=NEW["online"].map({True: "yes", False: "no"})))


def test_a_path_may_start_at_the_home_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model.save("~/loans.model")
    assert load_model(tmp_path / "loans.model") == load_model("~/loans.model") == model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frame": loans(100).set_index("ts")}, "'ts' is the index"),
        ({"frame": loans(100).to_numpy()}, "Pass a pandas DataFrame"),
        ({"label_column": loans(100)["label"]}, "label_column is a Series"),
        ({"seed": None}, "seed is None"),
    ],
)
def test_habits_from_other_libraries_get_a_clear_error(change, message):
    with pytest.raises(DriftlineError, match=message):
        train(**{"frame": loans(100), "time_column": "ts", "label_column": "label"} | change)
