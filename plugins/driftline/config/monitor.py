"""A monitor's settings: the keys of a monitor file."""

from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from croniter import croniter
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from driftline.config.candidates import CANDIDATES
from driftline.config.fields import ColumnType, Duration, Names, Section, Share, TimeZone, one_or_many
from driftline.config.source import SourceField
from driftline.config.windows import DAY, Calendar, fits_the_day
from driftline.errors import ConfigError
from driftline.results.history import Window

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$"

Auc = Annotated[float, Field(ge=0.5, lt=1)]


@lru_cache
def _gaps(schedule: str) -> set[timedelta]:
    """The distinct times between a schedule's runs."""
    try:
        ticks = croniter(schedule, datetime(2024, 1, 1, tzinfo=UTC))
        return {later - earlier for earlier, later in pairwise(ticks.get_next(datetime) for _ in range(26))}
    except ValueError:  # the root of croniter's errors
        raise ConfigError(f'{schedule!r} is not a cron schedule. Write one such as "0 2 * * *" or "@daily"') from None


def _valid_schedule(schedule: str) -> str:
    _gaps(schedule)
    return schedule


def _known_candidates(names: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in CANDIDATES]:
        raise ConfigError(f"{unknown[0]!r} is not a candidate. Choose from {', '.join(CANDIDATES)}")
    return names


class Channel(Section):
    """Where alerts go: one of `email`, `slack` and `webhook`."""

    email: Names = ()
    """Addresses to write to."""
    conn_id: str = "smtp_default"
    """The SMTP connection for `email`."""
    slack: str | None = None
    """The id of a Slack incoming-webhook connection."""
    webhook: str | None = None
    """The id of an HTTP connection that takes each alert as a JSON POST."""

    @model_validator(mode="after")
    def _is_one_channel(self) -> Self:
        if sum(map(bool, (self.email, self.slack, self.webhook))) != 1:
            raise ConfigError("give exactly one of email, slack and webhook in each list entry")
        if "://" in (self.slack or self.webhook or ""):
            raise ConfigError("give the id of an Airflow connection, and keep the address in that connection")
        return self


class ReferenceConfig(Section):
    """What each night is held against."""

    windows: Annotated[int, Field(ge=1, le=400)] = 28
    """How many of the latest unbroken windows."""
    start: date | datetime | None = None
    """With `end`, pins the reference to fixed dates."""
    end: date | datetime | None = None
    """The first moment after a pinned reference."""

    @model_validator(mode="after")
    def _is_pinned_at_both_ends(self) -> Self:
        if (self.start is None) != (self.end is None):
            raise ConfigError("give both start and end, or neither")
        if self.start and str(self.start) >= str(self.end):
            raise ConfigError("start must come before end")
        return self


class SplitConfig(Section):
    """A fixed time-ordered split, in shares (0.7) or durations (30d)."""

    train: Share | Duration
    """The rows that the challenger learns from."""
    gap: Share | Duration = 0.0
    """The rows skipped between them and the test rows."""
    test: Share | Duration
    """The newest rows, on which challenger and champion meet."""


class RetrainConfig(Section):
    """When and how a new model is trained."""

    cooldown: Duration = Field(default="21d", validate_default=True)
    """The least time between two retrainings."""
    min_new_labels: Annotated[int, Field(ge=1)] = 200
    """How many labelled rows from after a change began are needed to act on it."""
    candidates: Annotated[Names, AfterValidator(_known_candidates)] = ()
    """The candidates to try. By default all."""
    history: Duration = Field(default="1095d", validate_default=True)
    """How far back training rows reach."""
    split: SplitConfig | None = None
    """By default there is no gap, and the test rows are the newest that the champion never saw."""
    approval: bool = False
    """Wait for a person's approval before a promotion."""


class Monitor(Section):
    """One table to watch."""

    name: Annotated[str, Field(pattern=NAME_PATTERN)]
    """Keys the history and names the DAGs. By default the file's name."""
    source: SourceField
    """A path, or the settings of a file or SQL source."""
    time_column: str
    """Says which window a row belongs to."""
    timezone: TimeZone = "UTC"
    """The zone of the schedule and the windows."""
    schedule: Annotated[str, AfterValidator(_valid_schedule)] | None = "0 2 * * *"
    """A cron schedule, or null for manual runs only."""
    window: Duration | None = None
    """The length of one window. By default the time between two runs."""
    wait_for_data: Duration = Field(default="2h", validate_default=True)
    """How long a run waits for late rows before the night is broken."""

    reference: ReferenceConfig = ReferenceConfig()
    auc_threshold: Literal["auto"] | Auc = "auto"
    """A number alone decides drift, as in the textbook. By default the threshold is learned."""
    entity_column: str | None = None
    """Identifies a customer or device that has many rows."""
    segment_by: str | None = None
    """Checks each value of this column against its own past."""
    ignore: Names = ()
    """Columns that are neither checked nor learned from."""
    column_types: dict[str, ColumnType] = Field(default_factory=dict)
    """Overrides how columns are typed, and brings back ones that were set aside."""

    label_column: str | None = None
    """What the model predicts. Without it the monitor only checks."""
    positive_label: str | None = None
    """The positive class, unless the labels are 0/1, true/false or yes/no."""
    label_delay: Duration = Field(default="0d", validate_default=True)
    """How long after a row's time its label is due."""
    label_source: SourceField | None = None
    """A second table that holds the label column."""
    label_key: str | None = None
    """The column that joins `label_source` to the source."""
    absent_label_is_negative: bool = False
    """Counts a label that is due but absent as negative, for tables that hold only positives."""

    retrain: RetrainConfig = RetrainConfig()
    prediction_column: str | None = None
    """Your own model's probabilities. Driftline then watches that model and trains none."""
    training_dag: str | None = None
    """Your own training DAG, triggered in place of Driftline's."""

    alerts: Annotated[
        tuple[Channel, ...], BeforeValidator(one_or_many, json_schema_input_type=Channel | list[Channel])
    ] = ()
    """The channels that alerts go to."""
    warning_auc: Auc | None = None
    """Drift is a warning from this AUC on, and information below it."""
    critical_auc: Auc | None = None
    """Drift is critical from this AUC on."""
    fail_on_alert: bool = False
    """Fails the night's run on drift or broken data, which stops whatever depends on it."""

    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Fixes all sampling and training."""
    threads: Annotated[int, Field(ge=1)] = 1
    """LightGBM's threads. More than one is slower on shared cores."""

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if not fits_the_day(self.calendar.length):
            raise ConfigError("window must be whole days, or divide a day evenly and last at least 5min")
        if (self.label_source is None) != (self.label_key is None):
            raise ConfigError("label_source and label_key go together: give both or neither")
        if self.label_source and not self.label_column:
            raise ConfigError("label_source needs label_column, the column to take from it")
        if self.warning_auc and self.critical_auc and self.warning_auc > self.critical_auc:
            raise ConfigError("warning_auc must not be above critical_auc")
        roles = [name for name in (self.time_column, self.label_column, self.prediction_column) if name]
        if len(set(roles)) < len(roles):
            raise ConfigError("time_column, label_column and prediction_column must name different columns")
        return self

    @cached_property
    def calendar(self) -> Calendar:
        lengths = {self.window} if self.window is not None else _gaps(self.schedule) if self.schedule else {DAY}
        if len(lengths) > 1:
            raise ConfigError("the schedule's runs are unevenly spaced, so set window, such as window: 1d")
        return Calendar(next(iter(lengths)), ZoneInfo(self.timezone))

    @property
    def trains(self) -> bool:
        """Whether Driftline trains this monitor's model."""
        return bool(self.label_column) and not (self.prediction_column or self.training_dag)

    @property
    def roles(self) -> list[str]:
        """The columns that have a part to play."""
        keys = (self.time_column, self.entity_column, self.segment_by, self.label_key)
        return [name for name in (*keys, self.label_column, self.prediction_column) if name]

    @property
    def non_features(self) -> list[str]:
        """The columns, besides the time, that are neither compared nor learned from."""
        names = (*self.ignore, self.entity_column, self.label_column, self.label_key, self.prediction_column)
        return [name for name in dict.fromkeys(names) if name and name != self.time_column]

    @property
    def named_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.roles, *self.ignore, *self.column_types]))

    def overdue_after(self, window: Window) -> datetime | None:
        """When the check that follows this window's should long have finished."""
        if self.schedule is None:
            return None
        next_end = self.calendar.window_at(window.end + min(self.calendar.length, DAY) * 1.5).end
        start = (next_end - timedelta(seconds=1)).astimezone(self.calendar.zone)
        run: datetime = croniter(self.schedule, start).get_next(datetime)
        return run + self.wait_for_data + timedelta(hours=1)
