"""A real Airflow on loopback, for tests.

with running_airflow(tmp_path, dags={"mine.py": text}, settings=FAB, users={"eve": "Viewer"}) as airflow:
    airflow.wait_for_dag("mine")
    airflow.api("GET", "/api/v2/dags", user="eve")
"""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from driftline.airflow.instance import COMPONENTS, Instance
from tests.support.postgres import free_port

PROJECT = Path(__file__).parents[2]
PASSWORD = "a-password-for-tests"
FAB = {"AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"}


def wait_until(condition, what, seconds=300):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.5)
    return value


class Client:
    """Airflow's REST API, as one of its users."""

    def __init__(self, url, password=PASSWORD):
        self.url, self.password, self._tokens = url, password, {}

    def token(self, user="admin"):
        if user not in self._tokens:
            login = {"username": user, "password": self.password}
            response = httpx.post(f"{self.url}/auth/token", json=login, timeout=120, trust_env=False)
            self._tokens[user] = response.raise_for_status().json()["access_token"]
        return self._tokens[user]

    def request(self, method, path, user="admin", **options):
        headers = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        return httpx.request(method, self.url + path, headers=headers, timeout=120, trust_env=False, **options)

    def api(self, method, path, user="admin", **options):
        response = self.request(method, path, user, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def wait_for_dag(self, dag_id):
        wait_until(lambda: self.request("GET", f"/api/v2/dags/{dag_id}").is_success, f"the DAG {dag_id}")

    def trigger(self, dag_id, **conf):
        """Start a manual run, and return its id."""
        body = {"logical_date": None, "conf": conf}
        return self.api("POST", f"/api/v2/dags/{dag_id}/dagRuns", json=body)["dag_run_id"]

    def runs(self, dag_id):
        return self.api("GET", f"/api/v2/dags/{dag_id}/dagRuns")["dag_runs"]

    def task_states(self, dag_id, run_id):
        tasks = self.api("GET", f"/api/v2/dags/{dag_id}/dagRuns/{run_id}/taskInstances")["task_instances"]
        return {task["task_id"]: task["state"] for task in tasks}

    def wait_for_runs(self, dag_id, seconds=600):
        """Wait until none of the DAG's runs is queued or running, and return them all."""
        wait_until(lambda: all(run["state"] in ("success", "failed") for run in self.runs(dag_id)), dag_id, seconds)
        return self.runs(dag_id)


class Airflow(Instance, Client):
    """`run` runs a command, `start` adds a process such as a worker, and `processes` holds them by name."""

    def __init__(self, home, settings):
        Instance.__init__(self, home, free_port(), settings)
        Client.__init__(self, self.url)


@contextmanager
def running_airflow(folder, *, dags=None, settings=None, users=None, components=None):
    """Start Airflow in `folder`, with this process's DRIFTLINE_* and AIRFLOW_CONN_* variables and `settings` on top.

    `dags` maps file names to their text. `users` maps names to roles; "admin" is always there, and all have PASSWORD.
    `components` maps names to Airflow commands, by default all of COMPONENTS.
    """
    home = Path(folder) / "airflow"
    (home / "dags").mkdir(parents=True, exist_ok=True)
    for name, text in (dags or {}).items():
        (home / "dags" / name).write_text(text)
    users = {"admin": "Admin", **(users or {})}
    defaults = {
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(PROJECT / "plugins"),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(f"{name}:{role}" for name, role in users.items()),
    }
    (home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps(dict.fromkeys(users, PASSWORD)))
    with Airflow(home, defaults | (settings or {})) as airflow:
        airflow.run("db", "migrate")
        if FAB.items() <= airflow.environment.items():
            _create_fab_users(airflow, users)
        airflow.serve(components or COMPONENTS)
        yield airflow


def _create_fab_users(airflow, users):
    airflow.run("fab-db", "migrate")
    if custom := set(users.values()) - {"Admin", "Op", "User", "Viewer", "Public"}:
        airflow.run("roles", "create", *sorted(custom))
    for name, role in users.items():
        person = ("-u", name, "-f", name, "-l", name, "-e", f"{name}@example.com")
        airflow.run("users", "create", *person, "-r", role, "-p", PASSWORD)
