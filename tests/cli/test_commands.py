import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftline import load_champion, load_model
from driftline.cli import main
from tests.support.shop import changed, on_days, orders

TABLE = orders(24, new_world_from=22)


@pytest.fixture
def driftline(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its exit code and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, errors=False):
        monkeypatch.setattr(sys, "argv", ["driftline", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return ended.value.code, err if errors or ended.value.code == 2 else out

    return run


@pytest.mark.parametrize(
    ("current", "code", "status"),
    [
        (TABLE[on_days(TABLE, 20, 21)], 0, "ok"),
        (TABLE[on_days(TABLE, 22, 23)], 1, "drift"),
        (TABLE[on_days(TABLE, 20, 21)].drop(columns="age"), 1, "broken"),
        (TABLE[on_days(TABLE, 20, 21)][:5], 3, "too_little_data"),
    ],
)
def test_check_tells_its_verdict_by_exit_code(driftline, current, code, status):
    TABLE[on_days(TABLE, 0, 20)].to_parquet("old.parquet")
    current.rename(columns=str.upper).to_csv("new.csv", sep=";", index=False)
    found, out = driftline("check old.parquet new.csv --time-column ts --label-column label --json --html r.html")
    assert (found, json.loads(out)["status"]) == (code, status)
    assert json.loads(out)["drifting_features"] == ["age"] * (code == 1)
    assert "<html" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check old.csv nowhere.csv", "nowhere.csv"),
        ("check old.csv old.csv --time-column when", "no column 'when'"),
        ("check old.csv old.csv --auc-threshold high", "Use auto, or a number"),
        ("check old.csv old.csv --html nowhere/r.html", "nowhere/r.html"),
        ("accept shop", "No monitor called 'shop' has run yet"),
        ("replay shop", "has no monitor called 'shop'"),
        ("validate", "holds no monitor file"),
        ("train old.csv --output m", "takes --time-column"),
        ("init t --url postgresql://u:secret@host/d", "holds a password"),
        ("predict m.model old.csv --version 2", "--version is for a monitor"),
        ("train old.csv --time-column ts --label-column label --output m --window-end 2026-01-02", "is for a monitor"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(driftline, line, message):
    TABLE[:500].to_csv("old.csv", index=False)
    code, out = driftline(line)
    assert code == 2 and message in out and "Traceback" not in out


@pytest.mark.parametrize("values", [["1.10", "1.1", "2.0"], ["1,5", "2,5", "3,25"]])
def test_check_raises_no_alarm_when_a_rare_word_is_absent_from_a_column_of_codes(driftline, values):
    table = TABLE.assign(plan=np.random.default_rng(0).choice([*values, "old"], len(TABLE), p=[0.33, 0.33, 0.32, 0.02]))
    table[:6000].to_csv("old.csv", index=False)
    table[6000:6150].query("plan != 'old'").to_csv("new.csv", index=False)
    assert driftline("check old.csv new.csv --decimal ," if "," in values[0] else "check old.csv new.csv")[0] == 0


def test_from_a_file_to_a_champion_and_back(driftline):
    TABLE.assign(id="=" + TABLE.index.astype(str)).to_csv("shop.csv", index=False)
    assert driftline("init shop.csv --label-column label")[0] == 0
    file = Path("include/monitors/shop.yaml")
    assert file.read_text().startswith("source: ../../shop.csv\ntime_column: ts\n")
    assert "exists" in driftline("init shop.csv")[1]
    file.write_text(file.read_text() + "retrain: {candidates: linear}")
    assert "Set aside: id" in driftline("validate")[1]
    assert "Incidents: 1" in driftline("replay shop --start 2026-01-22 --no-rivals")[1]

    assert "first champion" in driftline("run shop --window-end 2026-01-22")[1]
    code, out = driftline("run shop")
    assert code == 1 and "2026-01-24  drift" in out and "Version 2 replaced version 1" in out
    assert driftline("train shop")[1].startswith("Nothing was trained")
    assert driftline("accept shop")[1] == "age has a new normal since 2026-01-24.\n"
    assert driftline("models rollback shop")[1].startswith("Version 1 is the champion again")
    assert "1        champion" in driftline("models list shop")[1]
    assert [driftline(f"models {line}")[0] for line in ("promote shop 2", "release shop", "release shop")] == [0, 0, 2]

    scored = pd.read_csv(StringIO(driftline("predict shop shop.csv --keep id")[1]))
    assert scored["probability"].to_numpy() == pytest.approx(load_champion("shop").predict_proba(TABLE)[:, 1])
    assert scored["id"][0] == "'=0"
    assert [driftline(line)[0] for line in ("forget shop --yes", "models list shop")] == [0, 2]


def test_accepting_a_new_unit_warns_that_the_champion_expects_the_old_one(driftline):
    changed(orders(24), "price", lambda price: price * 100, 23).to_parquet("shop.parquet")
    Path("m.yaml").write_text(
        "source: shop.parquet\ntime_column: ts\nlabel_column: label\nretrain: {candidates: linear}"
    )
    assert [driftline(line)[0] for line in ("run m.yaml --window-end 2026-01-23", "run m.yaml")] == [0, 1]
    advice = "Version 1 learned `price` as it was before 2026-01-24. Convert that column back"
    assert advice in driftline("accept m")[1]
    assert "Version 2 replaced version 1" in driftline("train m.yaml")[1]
    assert "learned `price`" not in driftline("predict m shop.parquet", errors=True)[1]
    assert advice in driftline("models rollback m")[1]
    assert f"Warning: {advice}" in driftline("predict m shop.parquet", errors=True)[1]


def test_a_model_file_is_trained_and_used_without_a_monitor(driftline):
    TABLE.to_parquet("t.parquet")
    assert driftline("train t.parquet --time-column ts --label-column label --candidate linear --output m")[0] == 0
    assert driftline("predict m t.parquet --output scores.parquet")[0] == 0
    assert len(pd.read_parquet("scores.parquet")) == len(TABLE)


@pytest.mark.parametrize(
    "line",
    [
        "train data/t.csv --time-column ts --label-column label --output data/t.csv",
        "predict m.model data --output data/t.csv",
        "predict m.model data/*.csv --output data/../data/t.csv",
        "check data/t.csv data/t.csv --html data/t.csv",
        "replay m.yaml --html data/t.csv",
    ],
)
def test_no_output_overwrites_an_input(driftline, line):
    Path("data").mkdir()
    Path("data/t.csv").write_text(text := TABLE[:500].to_csv(index=False))
    Path("m.yaml").write_text("source: data\ntime_column: ts")
    assert "would overwrite the input" in driftline(line)[1]
    assert Path("data/t.csv").read_text() == text


def test_a_few_csv_rows_score_and_are_copied_as_in_the_whole_file(driftline):
    risky = TABLE["price"] > 20
    table = TABLE.drop(columns="price").assign(
        plan=np.where(risky, "1.10", np.where(TABLE["noise"] > 0, "1.1", "legacy")),
        country=np.where(TABLE["age"] > 40, "NA", "DE"),
    )
    table.to_csv("all.csv", index=False)
    driftline("train all.csv --time-column ts --label-column label --candidate linear --output m.model")
    few = table[risky & (table["country"] == "NA")][:3].assign(ref=["7", "", "-2.50"], probability=0)
    few.to_csv("few.csv", index=False)

    out = driftline("predict m.model few.csv --keep ref --keep plan --keep country")[1]
    scored = pd.read_csv(StringIO(out), dtype=str, keep_default_na=False)
    assert scored.iloc[:, :3].to_numpy().tolist() == few[["ref", "plan", "country"]].to_numpy().tolist()
    assert scored["probability"].astype(float).tolist() == pytest.approx(load_model("m.model").predict_proba(few)[:, 1])
    assert "written under that name" in driftline("predict m.model few.csv --keep probability")[1]


def test_a_sqlite_file_is_found_from_any_folder(driftline, monkeypatch):
    with closing(sqlite3.connect("shop.db")) as database:
        TABLE.to_sql("orders", database, index=False)
    driftline("init orders --url sqlite:///shop.db")
    assert "url: sqlite:///../../shop.db" in Path("include/monitors/orders.yaml").read_text()
    monkeypatch.chdir("include")
    assert "from 2026-01-01 to 2026-01-24" in driftline("validate monitors")[1]


def test_init_warns_of_columns_that_give_the_label_away(driftline):
    returned = TABLE["label"] == 1
    TABLE.assign(
        refund=TABLE["price"].where(returned), paid=TABLE["price"] * ~returned, state=np.where(returned, "back", "kept")
    ).to_parquet("t.parquet")
    out = driftline("init t.parquet --label-column label --ignore paid")[1]
    assert [line.split()[1] for line in out.splitlines() if "gives the label away" in line] == ["refund", "state"]
    assert "paid alone gives" in driftline("init t.parquet --label-column label --name b")[1]


def test_init_checks_a_thin_table_weekly(driftline):
    orders(40, rows_a_day=20).to_parquet("thin.parquet")
    assert "Warning" not in driftline("init thin.parquet")[1]
    assert "schedule: 0 2 * * MON" in Path("include/monitors/thin.yaml").read_text()


def test_init_names_what_it_had_to_assume(driftline):
    TABLE.to_parquet("t.parquet")
    keys = ("`timezone`", "`label_delay`", "`ignore`", "`time_column`")
    assumed = driftline("init t.parquet --label-column label")[1]
    options = "--label-column label --label-delay 1d --timezone UTC --ignore age --time-column ts"
    told = driftline(f"init t.parquet --name b {options}")[1]
    assert all(key in assumed for key in keys)
    assert "Wrote" in told and not any(key in told for key in keys)


def test_version_is_that_of_the_installed_package(driftline):
    assert driftline("--version") == (0, f"driftline {version('airflow-driftline')}\n")


def test_validate_reports_every_wrong_file(driftline):
    TABLE.to_parquet("t.parquet")
    for name, extra in {"a": "ignore: prise", "b": "windw: 1d", "c": "label_column: country"}.items():
        Path(f"{name}.yaml").write_text(f"source: t.parquet\ntime_column: ts\n{extra}")
    code, out = driftline("validate .")
    assert code == 2
    assert all(fix in out for fix in ("Did you mean 'price'?", "Did you mean window?", "positive_label"))
    assert "Did you mean 'price'?" in driftline("replay a.yaml")[1]


def test_a_column_name_cannot_steer_the_terminal(driftline):
    table = changed(TABLE, "price", lambda price: price * 100, 20).rename(columns={"price": "\x1b[2Jprice"})
    table[on_days(table, 0, 20)].to_parquet("old.parquet")
    table[on_days(table, 20, 21)].to_parquet("new.parquet")
    out = driftline("check old.parquet new.parquet")[1]
    assert "\x1b" not in out and "x1b[2Jprice" in out


def test_help_imports_nothing_heavy():
    imports = subprocess.run([sys.executable, "-Ximporttime", "-m", "driftline", "--help"], capture_output=True).stderr
    assert b"typer" in imports
    assert not any(name in imports for name in (b"pandas", b"numpy", b"pydantic", b"sqlalchemy", b" airflow"))


def test_a_process_of_its_own_trains_every_candidate_and_scores_without_scikit_learn(tmp_path):
    TABLE[:2_000].to_parquet(tmp_path / "t.parquet")
    for line in (
        "train t.parquet --time-column ts --label-column label --output m.model",
        "predict m.model t.parquet --threads 2",
    ):
        command = [sys.executable, "-Ximporttime", "-m", "driftline", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert "lightgbm" in done.stderr and "sklearn.base" not in done.stderr
    expected = load_model(tmp_path / "m.model").predict_proba(TABLE[:2_000])[:, 1]
    assert pd.read_csv(StringIO(done.stdout))["probability"].to_numpy() == pytest.approx(expected)


def test_an_ascii_locale_can_print_any_column_name(tmp_path):
    TABLE[:300].rename(columns={"price": "Größe"}).to_csv(tmp_path / "old.csv", index=False)
    TABLE[:300].drop(columns="price").to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-m", "driftline", "check", "old.csv", "new.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "`Größe` is gone" in done.stdout.decode()
