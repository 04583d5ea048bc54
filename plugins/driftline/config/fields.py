"""Value types that the settings share."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from driftline.errors import ConfigError

MAX_COLUMNS = 10_000

ColumnType = Literal["number", "category"]

_UNITS = {
    "seconds": ("s", "sec", "second", "seconds"),
    "minutes": ("min", "minute", "minutes"),
    "hours": ("h", "hour", "hours"),
    "days": ("d", "day", "days"),
    "weeks": ("w", "week", "weeks"),
}


class Section(BaseModel):
    """A group of settings in which a misspelt key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )


def parse_duration(value: Any) -> timedelta:
    """Read "7d", "12 hours" and the like. A bare number is refused, since its unit would be a guess."""
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    if value in (0, "0"):
        return timedelta(0)
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)", str(value).strip().lower()):
        for unit, spellings in _UNITS.items():
            if match[2] in spellings and float(match[1]) <= timedelta(days=36_500) / timedelta(**{unit: 1}):
                return timedelta(**{unit: float(match[1])})
    raise ConfigError(f"{value!r} is not a duration. Write a number and a unit, such as 30min, 12h, 7d or 2w")


def spell_duration(duration: timedelta) -> str:
    """The shortest text that `parse_duration` reads as this duration."""
    for unit in ("days", "hours", "minutes"):
        count, rest = divmod(duration, timedelta(**{unit: 1}))
        if not rest:
            return f"{count}{_UNITS[unit][0]}"
    return f"{duration.total_seconds():f}".rstrip("0").rstrip(".") + "s"


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(f"{name!r} is not a time zone. Use a name such as UTC or America/New_York") from None
    return name


def one_or_many(value: Any) -> Any:
    """People leave out the brackets around a list of one."""
    return [] if value is None else [value] if isinstance(value, str | dict) else value


Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(spell_duration),
    WithJsonSchema({"type": ["string", "integer"], "examples": ["12h", "7d"]}),
]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many, json_schema_input_type=str | list[str])]
Share = Annotated[float, Field(ge=0, le=1)]
