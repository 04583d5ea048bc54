"""How long a folder of monitor files takes to become DAGs, beyond Airflow's own import.

python -m benchmarks.parsing [MONITORS]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS = 3
MONITOR = """\
source: {{table: table_{number}, conn_id: warehouse}}
time_column: created_at
timezone: Europe/Berlin
label_column: churned
label_delay: 30d
schedule: "{minute} 2 * * *"
alerts:
  - email: oncall@example.com
  - slack: slack_default
"""


def main(count: int, folder: Path) -> None:
    os.environ["AIRFLOW_HOME"] = str(folder / "airflow")
    for number in range(count):
        segments = "segment_by: country\n" if number % 4 == 0 else ""
        (folder / f"monitor_{number}.yaml").write_text(MONITOR.format(number=number, minute=number % 60) + segments)

    started = time.process_time()
    from airflow.sdk import DAG, BaseOperator  # noqa: F401

    imported = time.process_time()
    from driftline.airflow.factory import monitor_dags

    dags = monitor_dags(folder)
    own, airflow = time.process_time() - imported, imported - started
    heavy = [name for name in ("pandas", "lightgbm", "sklearn") if name in sys.modules]
    print(f"{count} monitors, {len(dags)} DAGs, {sum(len(dag.tasks) for dag in dags.values())} tasks")
    print(f"Airflow's import  {airflow:.2f} s")
    print(f"Driftline         {own:.2f} s, {own / airflow:.2f} times that (target for 200: {TARGET_SECONDS} s)")
    print(f"Heavy imports     {', '.join(heavy) or 'none'}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(scratch))
