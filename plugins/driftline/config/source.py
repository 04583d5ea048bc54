"""Where a monitor's rows come from."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, SecretStr, model_validator

from driftline.config.fields import Section, TimeZone
from driftline.errors import ConfigError

_RELATIVE_SQLITE = re.compile(r"(sqlite[+\w]*:///)(?!/|file:|:memory:)([^?]+)(.*)")


def _known_format(form: str) -> str:
    try:
        if datetime.strptime(datetime(2026, 1, 31, tzinfo=UTC).strftime(form), form).year == 2026:
            return form
    except (ValueError, re.error):
        pass
    raise ConfigError(f"{form!r} is not a date format. Write one such as %d/%m/%Y or %m/%d/%Y %H:%M")


def _known_encoding(name: str) -> str:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise ConfigError(f"{name!r} is not an encoding. Use a name such as utf-8, utf-16 or cp1252") from None
    return name


class SourceConfig(Section):
    """Files (`path`) or a database (`table` or `query`)."""

    path: str | None = None
    """A file, a glob or a folder, local or in an object store. A relative path starts at the monitor file."""
    table: str | None = None
    """A table or view, optionally as schema.table."""
    query: str | None = None
    """A SELECT statement. Driftline adds the time filter and the sampling around it."""
    conn_id: str | None = None
    """The Airflow connection of the database or object store."""
    url: SecretStr | None = None
    """A SQLAlchemy URL, in place of `conn_id`."""
    timezone: TimeZone | None = None
    """The zone of times that carry none. By default the monitor's."""
    date_format: Annotated[str, AfterValidator(_known_format)] | None = None
    """How times are spelt, such as %d/%m/%Y. Needed only where that is ambiguous."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of a CSV file. Needed only where that is ambiguous."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The encoding of a text file. Detected by default."""

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if [self.path, self.table, self.query].count(None) != 2:
            raise ConfigError("give exactly one of path, table and query")
        if self.path is None and (self.conn_id is None) == (self.url is None):
            raise ConfigError("a table or query needs either conn_id or url")
        if self.path is not None and self.url is not None:
            raise ConfigError("url is for databases. Remove it, or replace path with table or query")
        return self


def with_file_moved(source: Mapping[str, Any], move: Callable[[Path], Path | str]) -> dict[str, Any]:
    """A source's settings, with `move` applied to its local path or to the file of a relative SQLite URL."""
    path, url = source.get("path"), source.get("url")
    if path is not None and "://" not in str(path):
        return {**source, "path": str(move(Path(str(path)).expanduser()))}
    if parts := _RELATIVE_SQLITE.fullmatch(url.get_secret_value() if isinstance(url, SecretStr) else str(url)):
        moved = f"{parts[1]}{move(Path(parts[2]).expanduser())}{parts[3]}"
        return {**source, "url": SecretStr(moved) if isinstance(url, SecretStr) else moved}
    return dict(source)


def _path_alone(value: Any) -> Any:
    return value if isinstance(value, dict | SourceConfig | list) or value is None else {"path": str(value)}


SourceField = Annotated[SourceConfig, BeforeValidator(_path_alone, json_schema_input_type=str | SourceConfig)]
