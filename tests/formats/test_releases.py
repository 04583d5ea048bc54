"""What a release stored opens whole in this one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import driftline
from driftline.config.loading import load_monitor
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.loop import run_check
from driftline.monitoring.reporting import write_check_report, write_retraining_report
from driftline.store.history import Store
from driftline.store.outbox import Outbox

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def release(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, copy := tmp_path / "release")
    monkeypatch.setenv("DRIFTLINE_HOME", str(copy / "home"))
    return copy


def test_the_first_release_is_among_them():
    assert RELEASES[0].stem == "1.0.0"


def test_its_model_file_scores_as_it_did(release):
    scores = driftline.load_model(release / "trees_and_linear.model").predict_proba(
        pd.read_parquet(release / "orders.parquet")
    )
    assert scores[:20, 1] == pytest.approx(json.loads((release / "scores.json").read_text()), rel=1e-9)


def test_its_history_is_whole(release):
    history = Store().known_history("orders")
    journal = Journal.of(history)
    assert [night.status for night in history.nights.all()] == ["ok", "drift", "drift", "ok", "broken"]
    assert (journal.champion, journal.held, list(journal.normal_since)) == (1, True, ["price"])
    assert [notice.kind for notice in history.notices.all()[:3]] == ["promoted", "opened", "promoted"]
    assert Outbox(history).owed("log") == [] and history.screenings.all()
    assert all("<html" in history.artifacts.report(name) for name in history.artifacts.report_names())
    for model in history.models.all():
        assert set(driftline.load_champion("orders", model.version).columns) == {"price", "age", "country"}
        assert write_retraining_report(history, model.window)
    assert all(write_check_report(history, night.window) for night in history.nights.all())


def test_its_monitor_carries_on(release):
    job = Job.open(load_monitor(release / "orders.yaml"), Store())
    night = run_check(job, job.monitor.calendar.after(job.history.nights.latest().window))
    assert (night.model.version, night.rows) == (1, 200)
    assert night.status in ("ok", "drift")
