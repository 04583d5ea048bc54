"""An Airflow of our own, as child processes on loopback.

Nothing here imports Airflow, which would set up the user's own AIRFLOW_HOME.
"""

import json
import os
import socket
import subprocess
import sys
import time
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from secrets import token_hex
from typing import Self

import psutil

from driftline.errors import ConfigError, DriftlineError

HOST = "127.0.0.1"
# `airflow standalone` cannot turn off the log servers, which listen on every interface.
COMPONENTS = {
    "api-server": ("api-server",),
    "dag-processor": ("dag-processor",),
    "scheduler": ("scheduler", "--skip-serve-logs"),
    "triggerer": ("triggerer", "--skip-serve-logs"),
}
_START_SECONDS, _STOP_SECONDS = 300, 15


class Instance:
    """Leaving the `with` block stops all that was started."""

    def __init__(self, home: Path, port: int = 8080, settings: Mapping[str, str] | None = None) -> None:
        self.home, self.port, self.url = home, port, f"http://{HOST}:{port}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._descendants: set[psutil.Process] = set()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "logs").mkdir(exist_ok=True)
        # The user's own Airflow settings stay out, since they may name a real database. Connections come along.
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW__", "AIRFLOW_CONFIG"))
        }
        self.environment = {**inherited, **self._defaults(), **(settings or {})}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def secret(self, purpose: str) -> str:
        """A random text that stays the same for this home."""
        seed = self.home / "secret"
        if not seed.exists():
            seed.write_text(token_hex())
        return sha256(f"{purpose} {seed.read_text()}".encode()).hexdigest()

    def log(self, name: str) -> Path:
        return self.home / "logs" / f"{name}.log"

    def start(self, name: str, *arguments: str, module: str = "airflow") -> subprocess.Popen[bytes]:
        """Start `airflow ARGUMENTS`, in a session of its own so that Ctrl-C reaches it only through `stop`."""
        with self.log(name).open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        return self.processes[name]

    def run(self, *arguments: str) -> str:
        """Run `airflow ARGUMENTS` to its end, and return its output."""
        name = "-".join(arguments[:2])
        if self.start(name, *arguments).wait():
            raise self.failure(name)
        del self.processes[name]
        return self.log(name).read_text(errors="replace")

    def serve(self, components: Mapping[str, Sequence[str]] = COMPONENTS) -> None:
        """Start these components on a migrated database, and wait until they are ready."""
        self.require_free_port()
        for name, arguments in components.items():
            self.start(name, *arguments)
        deadline = time.monotonic() + _START_SECONDS
        while waiting := self._not_ready(list(components)):
            self.require_alive()
            if time.monotonic() > deadline:
                raise DriftlineError(f"Airflow's {waiting[0]} did not get ready. Read {self.log(waiting[0])}")
            time.sleep(0.5)

    def require_free_port(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except (OSError, OverflowError) as error:
            reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "No such port"
            raise ConfigError(f"Port {self.port} cannot be used: {reason}. Choose another with --port") from None

    def require_alive(self) -> None:
        self._note_descendants()
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise self.failure(name)

    def failure(self, name: str) -> DriftlineError:
        ending = "\n".join(self.log(name).read_text(errors="replace").splitlines()[-8:])
        code = self.processes[name].returncode
        return DriftlineError(f"Airflow's {name} stopped with exit code {code}. {self.log(name)} ends:\n{ending}")

    def stop(self) -> None:
        """Ask the components to stop, then kill what is left of them and their workers."""
        self._note_descendants()
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        try:
            for process in self.processes.values():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(deadline - time.monotonic(), 0))
        finally:  # also on a second Ctrl-C
            self._note_descendants()
            for descendant in self._descendants:
                with suppress(psutil.Error):
                    descendant.kill()
            for process in self.processes.values():
                process.wait()
            self.processes.clear()

    def _note_descendants(self) -> None:
        """Workers outlive a component that dies, and can then no longer be traced to it."""
        self._descendants = {process for process in self._descendants if process.is_running()}
        for process in self.processes.values():
            if process.poll() is None:
                self._descendants.add(psutil.Process(process.pid))
        if self._descendants:
            for process in psutil.process_iter(["ppid"]):
                if process.info["ppid"] in {known.pid for known in self._descendants}:
                    self._descendants.add(process)

    def _not_ready(self, names: Sequence[str]) -> list[str]:
        connection = HTTPConnection(HOST, self.port, timeout=10)
        try:
            connection.request("GET", "/api/v2/monitor/health")
            health = json.load(connection.getresponse())
        except (OSError, HTTPException, ValueError):
            return ["api-server"]
        finally:
            connection.close()
        return [name for name in names if health.get(name.replace("-", "_"), {}).get("status", "healthy") != "healthy"]

    def _defaults(self) -> dict[str, str]:
        return {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API__HOST": HOST,
            "AIRFLOW__API__PORT": str(self.port),
            "AIRFLOW__API__SECRET_KEY": self.secret("api"),
            "AIRFLOW__API__WORKERS": "1",
            "AIRFLOW__API_AUTH__JWT_ISSUER": "driftline",  # without one, Airflow 3.1.2 can log nobody in
            "AIRFLOW__API_AUTH__JWT_SECRET": self.secret("tokens"),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__FERNET_KEY": urlsafe_b64encode(bytes.fromhex(self.secret("fernet"))).decode(),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "1",
            "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "30",
            # Tasks reach the API server over HTTP, which a company's proxy must not intercept.
            "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST])),
        }
