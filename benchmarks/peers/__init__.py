"""Run a rival check in a process of its own, and each peer in a virtual environment of its own."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

PEERS = ("deepchecks", "evidently", "nannyml")
FOLDER = Path(__file__).parent
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "1",
    "DISABLE_LATEST_VERSION_CHECK": "1",
    "NML_DISABLE_USAGE_LOGGING": "1",
    "DO_NOT_TRACK": "1",
}


def python_of(name: str) -> Path:
    """The interpreter that can import this check. A peer's is installed on first use."""
    if name not in PEERS:
        return Path(sys.executable)
    home, wanted = FOLDER.parent / ".peers" / name, FOLDER / f"{name}.txt"
    python, installed = home / "bin" / "python", home / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"Installing {name} in {home}", file=sys.stderr)
        venv.create(home, clear=True, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python


def command(name: str, *files: Path) -> list[str | Path]:
    """Checks each pair of Parquet files, a reference and then a current window."""
    return [python_of(name), FOLDER / "run.py", name, *files]


def answers(name: str, *files: Path) -> list[dict[str, Any]]:
    """For each pair: `alert`, `columns` (most important first), CPU `seconds`, and any `error`."""
    output = subprocess.run(command(name, *files), env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(output.stdout.splitlines()[-1])
