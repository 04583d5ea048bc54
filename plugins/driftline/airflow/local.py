"""`driftline up`: a local Airflow with its UI and a project's monitors."""

import fcntl
import json
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from driftline.airflow.instance import Instance
from driftline.config import environment
from driftline.config.loading import load_monitors
from driftline.errors import ConfigError

USER = "admin"

_DAG_FILE = """\
# Written by Driftline: the Airflow DAGs of one folder of monitors.
from driftline.airflow.factory import monitor_dags

globals().update(monitor_dags({folder!r}, default_args={default_args!r}))
"""
# A project's other DAGs stay paused: nobody asked to run those here.
_POLICY = """\
# Written by Driftline: monitors start unpaused.
def dag_policy(dag):
    if "driftline" in dag.tags:
        dag.is_paused_upon_creation = False
"""


def up(project: Path, port: int) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    project, home = project.absolute(), environment.home() / "airflow"
    if not project.is_dir():
        raise ConfigError(f"{project} is not a folder. Name the one that holds include/monitors")
    folder = environment.monitors_folder(project)
    with suppress(KeyboardInterrupt), sole_use(home), Instance(home, port) as airflow:
        airflow.require_free_port()
        airflow.environment |= _prepare(home, project, folder)
        password = airflow.secret("login")[:16]
        (home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps({USER: password}))
        monitors, errors = load_monitors(folder)
        for error in errors.values():
            print(error)
        print(f"Starting Airflow with {len(monitors)} monitor{'s' * (len(monitors) != 1)} from {folder}", flush=True)
        airflow.run("db", "migrate")
        airflow.serve()
        print(
            f"\n  Airflow   {airflow.url}\n  Monitors  {airflow.url}/plugin/driftline\n"
            f"  Login     {USER}\n  Password  {password}\n  Logs      {home / 'logs'}\n\nPress Ctrl-C to stop.",
            flush=True,
        )
        while True:
            airflow.require_alive()
            time.sleep(1)


def demo_monitors() -> Path:
    return environment.home() / "demo" / "monitors"


def write_dag_file(path: Path, folder: Path, **default_args: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_DAG_FILE.format(folder=str(folder), default_args=default_args), encoding="utf-8")


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep a second command out of this folder, and make SIGTERM and a closed terminal unwind like Ctrl-C."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigError(f"Driftline is already running in {folder}. Stop it, or set DRIFTLINE_HOME") from None
        stops = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
            stops.append(signal.SIGHUP)
        earlier = {number: signal.signal(number, signal.default_int_handler) for number in stops}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


def _prepare(home: Path, project: Path, monitors: Path) -> dict[str, str]:
    """Write the DAG files that the project lacks, and return the settings that point Airflow at both."""
    ours, theirs = home / "dags", project / "dags"
    write_dag_file(ours / "demo.py", demo_monitors())
    if any(b"monitor_dags(" in path.read_bytes() for path in theirs.rglob("*.py") if path.is_file()):
        (ours / "monitors.py").unlink(missing_ok=True)
    else:
        write_dag_file(ours / "monitors.py", monitors)
    (home / "config").mkdir(exist_ok=True)
    (home / "config" / "airflow_local_settings.py").write_text(_POLICY)
    bundles = [
        {
            "name": name,
            "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle",
            "kwargs": {"path": str(path)},
        }
        for name, path in (("driftline", ours), ("project", theirs))
        if path.is_dir()
    ]
    return {
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(project / "plugins"),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(bundles),
        "DRIFTLINE_HOME": str(environment.home()),
    }
