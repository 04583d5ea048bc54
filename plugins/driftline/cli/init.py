"""`driftline init`: a look at a source, and a monitor file that works."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from driftline.cli import shared
from driftline.config import environment
from driftline.errors import ConfigError

if TYPE_CHECKING:
    from driftline.config.monitor import Monitor

_DAILY, _WEEKLY = "0 2 * * *", "0 2 * * MON"
_ALERTS_HINT = """
# Alerts go to the task log until you name a channel:
# alerts:
#   - slack: my_slack_connection
#   - email: oncall@example.com
#   - webhook: my_http_connection
"""


def init(
    source: Annotated[str, typer.Argument(help="A file, glob or folder. With --conn-id or --url, a table.")],
    time_column: shared.TimeColumn = None,
    label_column: shared.LabelColumn = None,
    positive_label: shared.PositiveLabel = None,
    label_delay: Annotated[str | None, typer.Option(help="How long labels take to come, such as 7d.")] = None,
    ignore: shared.Ignore = None,
    name: Annotated[str | None, typer.Option(help="The monitor's name. Default: from the source's.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of the nights. Default: UTC.")] = None,
    conn_id: Annotated[str | None, typer.Option(help="The Airflow connection of the source.")] = None,
    url: Annotated[str | None, typer.Option(help="A SQLAlchemy URL without a password.")] = None,
    date_format: shared.DateFormat = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
) -> None:
    """Look at a source and write a monitor file for it."""
    import yaml

    from driftline.config.loading import parse_monitor
    from driftline.config.source import with_file_moved
    from driftline.monitoring.onboarding import guess_time_column, survey

    if url and (urlsplit(url).password or "password=" in url.lower()):
        raise ConfigError("--url holds a password, which does not belong in a monitor file. Use --conn-id")
    is_table = bool(url or conn_id) and "://" not in source
    name = name or _name_for(source, is_table)
    path = environment.monitors_folder() / f"{name}.yaml"
    if path.exists():
        raise ConfigError(f"{path} exists. Edit it, or choose another --name")
    place = _given(**{"table" if is_table else "path": source}, conn_id=conn_id, url=url)
    place |= _given(date_format=date_format, decimal=decimal, encoding=encoding)
    settings = _given(source=place, time_column=time_column or "?", timezone=timezone, ignore=ignore)
    settings |= _given(label_column=label_column, positive_label=positive_label, label_delay=label_delay)

    def monitor() -> "Monitor":
        return parse_monitor({"name": name, **settings}, lambda _: "driftline init")

    if time_column is None:
        settings["time_column"] = guess_time_column(monitor(), shared.connections_for(monitor()))
    for schedule in (_DAILY, _WEEKLY):  # the warnings must be about the windows that it writes
        settings["schedule"] = schedule
        with shared.open_trial(monitor()) as job:
            found = survey(job)
        if not found.needs_weeks:
            break
    place = with_file_moved(place, lambda file: _as_seen_from(path.parent, file.absolute()))
    settings["source"] = place["path"] if list(place) == ["path"] else place

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) + _ALERTS_HINT, encoding="utf-8")
    shared.say(f"Wrote {path}", *(f"  {line}" for line in found.lines()))
    if time_column is None:
        guess = settings["time_column"]
        shared.say(f"  It took {guess} for the time of a row. If that is set after the outcome, change `time_column`.")
    if found.needs_weeks:
        shared.say("  Some days hold few rows, so it checks a week at a time.")
    if not timezone:
        shared.say("  Days start at midnight UTC. If yours do not, add a `timezone` to the file.")
    if label_column and not label_delay:
        shared.say("  Labels count as final at once. If they take time to come, add a `label_delay`.")
    if label_column and not ignore:
        shared.say("  A model will learn from all other columns. List under `ignore` any known only after the outcome.")
    shared.say(f"Next: `driftline replay {name}` shows what it would have done, and `driftline up` runs it.")


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


def _name_for(source: str, is_table: bool) -> str:
    parts = [part for part in source.split("/") if part and not set(part) & set("*?[")]
    stem = source if is_table else parts[-1].split(".")[0] if parts else ""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", stem).strip("_-")[:100] or "monitor"


def _as_seen_from(folder: Path, source: Path) -> str:
    """Data inside the project moves with it."""
    return os.path.relpath(source, folder) if source.is_relative_to(Path.cwd()) else str(source)
