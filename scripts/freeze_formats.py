"""Writes a small store, model and monitor file of this release, which all later ones must open.

python -m scripts.freeze_formats VERSION
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import driftline
from driftline.config.loading import load_monitor
from driftline.monitoring import actions
from driftline.monitoring.delivery import deliver
from driftline.monitoring.job import Job
from driftline.monitoring.loop import run_check, run_retraining
from driftline.monitoring.reporting import write_check_report, write_retraining_report
from driftline.store.history import Store
from tests.support.shop import changed, day, on_days, orders

MONITOR = """\
source: {path: orders.parquet, timezone: UTC}
time_column: ts
timezone: UTC
schedule: "0 2 * * *"
window: 1d
wait_for_data: 30min
reference: {windows: 4}
auc_threshold: auto
ignore: [noise]
column_types: {country: category}
label_column: label
positive_label: 1
label_delay: 0d
retrain: {cooldown: 1d, min_new_labels: 100, candidates: [linear], history: 30d, approval: false}
alerts:
  - email: [oncall@example.com]
  - slack: slack_default
  - webhook: pager
warning_auc: 0.6
critical_auc: 0.8
fail_on_alert: false
seed: 0
"""

archive = Path(__file__).parents[1] / "tests" / "formats" / f"{sys.argv[1]}.zip"
if archive.exists():
    sys.exit(f"{archive} exists, and a release's fixtures are never rewritten")
folder = TemporaryDirectory()
os.chdir(folder.name)
table = changed(orders(12, rows_a_day=200, new_world_from=6), "price", lambda price: price * 100, 9)
table.to_parquet("orders.parquet")
Path("orders.yaml").write_text(MONITOR)

with Store("sqlite:///home/history.db", "home/artifacts") as store:
    job = Job.open(load_monitor("orders.yaml"), store)
    for number in range(6, 11):
        night = run_check(job, job.monitor.calendar.window_at(day(number)))
        if night.decision.retrain:
            write_retraining_report(job.history, run_retraining(job, night.window).window)
    write_check_report(job.history, night.window)
    deliver(job.history, {"log": lambda notice: None}, "release")
    actions.accept(job.history, ["price"], "release")
    actions.rollback(job.history, 1, "release")

model = driftline.train(table[on_days(table, 0, 3)], "ts", "label", candidates=["recent"])
model.save("trees_and_linear.model")
Path("scores.json").write_text(json.dumps(model.predict_proba(table[:20])[:, 1].tolist()))
shutil.make_archive(str(archive.with_suffix("")), "zip")
