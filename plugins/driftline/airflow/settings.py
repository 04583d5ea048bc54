"""Turns operators' keyword arguments into a monitor."""

import re
from collections.abc import Mapping
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any

from airflow.sdk import DAG
from croniter import croniter
from pydantic import SecretStr

from driftline.airflow.compat import schedule_text
from driftline.config.loading import load_monitor, parse_monitor
from driftline.config.monitor import NAME_PATTERN, Monitor
from driftline.config.source import SourceConfig, with_file_moved
from driftline.errors import ConfigError

Settings = dict[str, Any]

SOURCES = ("source", "label_source")


def conceal(value: Any) -> Any:
    """A copy in which database URLs print as stars, since Airflow stores and shows operators' arguments."""
    if not isinstance(value, Mapping):
        return value
    hidden = {key: conceal(item) if key in SOURCES else item for key, item in value.items()}
    return hidden | ({"url": SecretStr(value["url"])} if isinstance(value.get("url"), str) else {})


def unpack(monitor: Any, dag: DAG | None) -> Settings:
    """The settings that the argument `monitor` stands for."""
    if monitor is None or isinstance(monitor, Mapping):
        return dict(monitor or {})
    if not isinstance(monitor, Monitor):
        monitor = load_monitor(_folder(dag) / Path(monitor).expanduser())
    return {key: getattr(monitor, key) for key in Monitor.model_fields}


def pool(arguments: Mapping[str, Settings]) -> Settings:
    """The arguments of several tasks, by task id, as one set. Two values for one setting are refused."""
    pooled: Settings = {}
    givers: dict[str, str] = {}
    for task_id, given in arguments.items():
        for key, value in given.items():
            if pooled.setdefault(key, value) != value:
                raise ConfigError(
                    f"The tasks {givers[key]} and {task_id} belong to one monitor, and differ in {key}. "
                    "Give it to one of them only or, if they watch different things, give each a name of its own"
                )
            givers.setdefault(key, task_id)
    return pooled


def build_monitor(name: str, arguments: Settings, dag: DAG | None, place: str) -> Monitor:
    """Keyword arguments go before `monitor`, and that goes before what the DAG implies."""
    keywords = {key: value for key, value in arguments.items() if key in Monitor.model_fields}
    settings = _implied_by(dag) | unpack(arguments.get("monitor"), dag) | keywords | {"name": name}
    for key in SOURCES:
        if settings.get(key) is not None:
            settings[key] = _complete(settings[key], arguments.get("conn_id"), _folder(dag))
    return parse_monitor(settings, lambda _: place)


def name_after(dag_id: str) -> str:
    """A DAG's id may hold characters that a monitor's name may not."""
    if re.fullmatch(NAME_PATTERN, dag_id):
        return dag_id
    plain = re.sub(r"[^A-Za-z0-9]+", "_", dag_id).strip("_")[:90] or "dag"
    return f"{plain}-{sha256(dag_id.encode()).hexdigest()[:8]}"


def _implied_by(dag: DAG | None) -> Settings:
    if dag is None:
        return {"schedule": None}
    zone = dag.timezone.name
    if zone[0] in "+-":  # a bare offset, which is how a start_date with no named zone arrives
        zone = "UTC"
    if isinstance(dag.schedule, timedelta):
        return {"timezone": zone, "schedule": None, "window": dag.schedule}
    cron = schedule_text(dag)
    return {"timezone": zone, "schedule": cron if croniter.is_valid(cron) else None}


def _complete(source: Any, conn_id: str | None, folder: Path) -> Any:
    if isinstance(source, str | Path):
        source = {"path": source}
    if not isinstance(source, Mapping | SourceConfig):
        return source
    given = {key: value for key, value in dict(source).items() if value is not None}
    is_local = "path" in given and "://" not in str(given["path"])
    return with_file_moved(given, folder.joinpath) if is_local or "url" in given else {"conn_id": conn_id} | given


def _folder(dag: DAG | None) -> Path:
    """A relative path starts at the file that it is written in."""
    return Path(dag.fileloc).absolute().parent if dag else Path.cwd()
