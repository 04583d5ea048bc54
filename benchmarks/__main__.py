"""Runs every benchmark in turn, each in a process of its own, on one thread.

python -m benchmarks DATA_FOLDER

The folder holds one Parquet file a table, with the columns `ts` and `label`. Without it, only the benchmarks on
generated data run.
"""

import os
import subprocess
import sys
from pathlib import Path

ON_GENERATED_DATA = ["speed", "ensemble", "pages", "parsing", "interfaces", "scale"]
ON_REAL_TABLES = ["accuracy", "models", "replay"]
OPTIONS = {"accuracy": ["--rivals", "textbook", "deepchecks", "evidently", "nannyml"]}

runs = {name: [] for name in ON_GENERATED_DATA}
if sys.argv[1:]:
    if not Path(sys.argv[1]).is_dir():
        sys.exit(f"{sys.argv[1]} is not a folder")
    runs |= {name: [sys.argv[1], *OPTIONS.get(name, [])] for name in ON_REAL_TABLES}
one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
failed = []
for name, arguments in runs.items():
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], env=one_thread).returncode:
        failed.append(name)
sys.exit(f"Missed a target or failed: {', '.join(failed)}" if failed else 0)
