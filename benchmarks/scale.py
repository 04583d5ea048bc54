"""Time and memory of a monitor's nights and of its retraining, over a large source and over a tenth of its rows.

python -m benchmarks.scale [FOLDER]

FOLDER keeps the generated Parquet files for the next run. PostgreSQL must be installed. Retraining tries one
candidate, to save time. Exits with 1 if a target is missed.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.scale_data import DAYS, START, fill_postgres, write_parquet
from tests.support.postgres import postgres_server

PARQUET_ROWS, POSTGRES_ROWS = 20_000_000, 5_000_000
NIGHT_GB, NIGHT_RATIO, RETRAINING_GB = 1.5, 3, 3
CANDIDATE = "lightgbm"
# In order, each with the day on which its window ends. The first night has no samples yet, and reads its reference.
STEPS = {"first night": DAYS - 2, "retraining": DAYS - 2, "night after promotion": DAYS - 1, "ordinary night": DAYS}

_STEP = """
import json, sys
from driftline.config.loading import parse_monitor
from driftline.monitoring.job import Job
from driftline.monitoring.loop import run_check, run_retraining
from driftline.monitoring.reporting import write_check_report
from driftline.store.history import Store

settings, step, end = sys.argv[1:]
job = Job.open(parse_monitor(json.loads(settings)), Store())
window = job.monitor.calendar.window_at(end)
if step == "retraining":
    print(run_retraining(job, window).outcome)
else:
    night = run_check(job, window)
    write_check_report(job.history, window)
    print(night.status, "with a champion" if night.model else "")
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # the database server's included
    gigabytes: float
    result: str


def server_seconds(server: psutil.Process | None) -> float:
    """The CPU time of the server's sessions, which is known once they have ended."""
    if server is None:
        return 0
    time.sleep(0.5)
    times = server.cpu_times()
    return times.children_user + times.children_system


def measure(arguments: list[str], home: str, server: psutil.Process | None) -> Cost:
    """A step runs in a fresh process, as it does on a worker."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DRIFTLINE_")}
    before, started = server_seconds(server), time.monotonic()
    command = [sys.executable, "-c", _STEP, *arguments]
    with subprocess.Popen(command, env=environment | {"DRIFTLINE_HOME": home}, stdout=subprocess.PIPE) as process:
        result = process.stdout.read().decode().strip()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if status:
        raise SystemExit(f"The step {arguments[1]!r} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime + server_seconds(server) - before
    return Cost(seconds, cpu_seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, result)


def compare(title: str, small: dict[str, str], large: dict[str, str], server: psutil.Process | None = None) -> bool:
    """Print each step's costs on both sources, and return whether all targets were met."""
    print(f"\n{title}\n{'':22}{'wall, s':>16}{'CPU, s':>16}{'CPU ratio':>11}{'peak, GB':>14}", flush=True)
    base = {"name": "scale", "time_column": "ts", "label_column": "label", "retrain": {"candidates": [CANDIDATE]}}
    all_met = True
    with TemporaryDirectory() as small_home, TemporaryDirectory() as large_home:
        for step, day in STEPS.items():
            end = (START + timedelta(days=day)).isoformat()
            tenth, whole = (
                measure([json.dumps(base | {"source": source}), step, end], home, server)
                for source, home in ((small, small_home), (large, large_home))
            )
            ratio, peak = whole.cpu_seconds / tenth.cpu_seconds, max(tenth.gigabytes, whole.gigabytes)
            met = peak <= RETRAINING_GB if step == "retraining" else peak < NIGHT_GB and ratio <= NIGHT_RATIO
            all_met &= met
            print(
                f"{step:22}{tenth.seconds:8.1f}{whole.seconds:8.1f}{tenth.cpu_seconds:8.1f}{whole.cpu_seconds:8.1f}"
                f"{ratio:11.2f}{tenth.gigabytes:7.2f}{whole.gigabytes:7.2f}  {'met' if met else 'MISSED':7}"
                + ", ".join(dict.fromkeys([tenth.result, whole.result])),
                flush=True,
            )
    return all_met


def parquet_source(work: Path, rows: int) -> dict[str, str]:
    folder = work / f"parquet_{rows // 10**6}m"
    if not folder.exists():
        write_parquet(unfinished := folder.with_suffix(".unfinished"), rows)
        unfinished.rename(folder)
    return {"path": str(folder.absolute())}


def postgres_source(url: str, rows: int) -> dict[str, str]:
    fill_postgres(url, f"events_{rows}", rows)
    return {"url": url, "table": f"events_{rows}"}


def main(work: Path) -> bool:
    print(f"A night: under {NIGHT_GB} GB, and at most {NIGHT_RATIO} times as long as over a tenth of the rows.")
    print(f"A retraining, with the candidate {CANDIDATE} alone: within {RETRAINING_GB} GB.")
    print("Each pair is a tenth of the rows, then all of them.")
    sources = [parquet_source(work, rows) for rows in (PARQUET_ROWS // 10, PARQUET_ROWS)]
    met = compare(f"Parquet, {PARQUET_ROWS:,} rows in {DAYS} daily partitions", *sources)
    with postgres_server() as postgres:
        url = postgres.create_database("warehouse")
        sources = [postgres_source(url, rows) for rows in (POSTGRES_ROWS // 10, POSTGRES_ROWS)]
        server = psutil.Process(int((postgres.folder / "data" / "postmaster.pid").read_text().split()[0]))
        return compare(f"PostgreSQL, {POSTGRES_ROWS:,} rows with an index on the time", *sources, server) and met


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(sys.argv[1] if sys.argv[1:] else scratch)) else 1)
