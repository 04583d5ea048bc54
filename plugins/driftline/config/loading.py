"""Turns monitor files and mappings into monitors, with errors that name the file, the key and the fix."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from driftline.config.monitor import Channel, Monitor, ReferenceConfig, RetrainConfig, SplitConfig
from driftline.config.source import SourceConfig, with_file_moved
from driftline.config.yaml_text import Document, Location
from driftline.errors import ConfigError

SUFFIXES = (".yaml", ".yml")

_SECTIONS: dict[str | int, Any] = {
    "source": SourceConfig,
    "label_source": SourceConfig,
    "reference": ReferenceConfig,
    "retrain": RetrainConfig,
    "split": SplitConfig,
    "alerts": Channel,
}
# Settings of several types fail once for each. One line of advice reads better.
_ADVICE: dict[str | int, str] = {
    "name": "use up to 100 letters, digits, _ and -, starting with a letter or digit. By default it is the file's name",
    "auc_threshold": "write auto, or a number from 0.5 to below 1, such as 0.7",
    **dict.fromkeys(("start", "end"), "write a date such as 2026-01-31"),
    **dict.fromkeys(("train", "gap", "test"), "write a share such as 0.1, or a duration such as 30d"),
}


def parse_monitor(settings: Mapping[str, Any], where: Callable[[Location], str] = lambda _: "The monitor") -> Monitor:
    try:
        return Monitor.model_validate(settings)
    except ValidationError as error:
        problems = dict.fromkeys(f"{where(detail['loc'])}: {_explain(detail)}" for detail in error.errors())
        raise ConfigError("\n".join(problems)) from None


def load_monitor(path: str | Path) -> Monitor:
    document = Document(Path(path))
    settings = document.read()
    if not isinstance(settings, dict):
        raise ConfigError(f"{path}: holds no settings. It needs at least `source: ...` and `time_column: ...`")
    monitor = parse_monitor({"name": document.path.stem} | settings, document.where)
    folder = document.path.absolute().parent
    return monitor.model_copy(
        update={key: _anchored(getattr(monitor, key), folder) for key in ("source", "label_source")}
    )


def monitor_files(folder: Path) -> list[Path]:
    """Hidden files and folders are left out: editors and Kubernetes keep copies there."""
    if folder.suffix.lower() in SUFFIXES:
        return [folder]
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def load_monitors(*places: Path) -> tuple[dict[Path, Monitor], dict[Path, ConfigError]]:
    """The good monitors among these files and folders, and what is wrong with the others."""
    monitors: dict[Path, Monitor] = {}
    errors: dict[Path, ConfigError] = {}
    owners: dict[str, Path] = {}
    for path in (path for place in places for path in monitor_files(place)):
        try:
            monitor = load_monitor(path)
            if (owner := owners.setdefault(monitor.name.lower(), path)) != path:
                raise ConfigError(f"{path}: name: {owner} is already called {monitor.name}. Choose another name")
            monitors[path] = monitor
        except ConfigError as error:
            errors[path] = error
    return monitors, errors


def file_schema() -> dict[str, Any]:
    """The JSON Schema of a monitor file, in which the name may be left out."""
    schema = Monitor.model_json_schema()
    schema["required"].remove("name")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _anchored(source: SourceConfig | None, folder: Path) -> SourceConfig | None:
    return source and source.model_copy(update=with_file_moved(source.model_dump(exclude_unset=True), folder.joinpath))


def _explain(detail: ErrorDetails) -> str:
    location, kind = detail["loc"], detail["type"]
    problem = detail["msg"].removeprefix("Value error, ")
    if kind == "extra_forbidden":
        section = next((_SECTIONS[key] for key in reversed(location[:-1]) if key in _SECTIONS), Monitor)
        close = get_close_matches(str(location[-1]).lower(), section.model_fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(section.model_fields)}"
        problem = f"is not a setting. {hint}"
    elif kind == "missing":
        problem = "is missing. Add it"
    elif kind == "model_type":
        problem = "needs settings of the form `key: value` under it"
    elif advised := next((key for key in location if key in _ADVICE and location[0] != "column_types"), None):
        location, problem = location[: location.index(advised) + 1], _ADVICE[advised]
    key = ".".join(part for part in location if isinstance(part, str))
    return f"{key}: {problem}" if key else problem
