"""Where Driftline keeps things. Read when asked, never at import."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("DRIFTLINE_HOME") or "~/.driftline").expanduser().absolute()


def database_url() -> str:
    return os.environ.get("DRIFTLINE_DATABASE_URL") or f"sqlite:///{home() / 'history.db'}"


def artifacts_url() -> str:
    return os.environ.get("DRIFTLINE_ARTIFACTS_URL") or str(home() / "artifacts")


def monitors_folder(project: Path | None = None) -> Path:
    """The monitor files of an Airflow project, by default the one in the working directory."""
    default = (project or Path.cwd()) / "include" / "monitors"
    return Path(os.environ.get("DRIFTLINE_MONITORS") or default).expanduser().absolute()
