"""What a monitor remembers. The store keeps these as JSON, so a new field needs a default."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from driftline.results.check import Change, Status
from driftline.results.training import Contest, Interval, Span, TrainingSummary


@dataclass(frozen=True)
class Window:
    """The rows from `start` up to, but not including, `end`. Both carry the monitor's UTC offset."""

    start: datetime
    end: datetime

    @property
    def key(self) -> str:
        """Names the window in paths, addresses and run ids."""
        return f"{self.end.astimezone(UTC):%Y%m%dT%H%M%SZ}"

    @property
    def label(self) -> str:
        """Names the window for people: its day, its days or its hours."""
        first, last = self.start.date(), self.end.date().fromordinal(self.end.toordinal() - 1)
        if self.end - self.start < timedelta(hours=20):  # where the clocks skip midnight, a day begins at 01:00
            return f"{self.start:%Y-%m-%d %H:%M} to {self.end:%H:%M}"
        return f"{first}" if first == last else f"{first} to {last}"

    def overlaps(self, other: "Window") -> bool:
        return self.start < other.end and other.start < self.end


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True)
class Flag:
    """A culprit as history keeps it, without its charts."""

    column: str
    status: Status
    change: Change
    sentence: str
    segment: str | None = None
    dependence: float | None = None


@dataclass(frozen=True)
class Measurement:
    """The model's AUC on the newest window whose labels were due."""

    window: Window
    auc: Interval
    rows: int
    estimated: float | None = None  # what the scores alone said of the same rows


@dataclass(frozen=True)
class LabelCount:
    """The labels of one window, once they were due. Large windows are counted on a sample."""

    window: Window
    rows: int
    labelled: int
    positives: int


@dataclass(frozen=True)
class ModelWatch:
    """How the model in service stood on one night."""

    version: int | None  # None for the user's own model, watched through its prediction column
    expected_auc: float | None = None
    mean_score: float | None = None
    score_drift: str | None = None  # a sentence, if the scores left their usual range
    estimate: Interval | None = None  # tonight's AUC, estimated without tonight's labels
    measured: Measurement | None = None
    fell: bool = False  # the measured AUC is below the expected one, beyond noise
    headroom: float | None = None  # the AUC that the pattern in its errors is worth, on nights that look for one
    unfamiliar: tuple[Flag, ...] = ()  # where tonight differs from all that the champion learned from
    out_of_date_since: datetime | None = None
    harmless: tuple[str, ...] = ()  # unfamiliar columns that labels have shown to do the champion no harm

    @property
    def unharmed(self) -> bool:
        return bool(self.unfamiliar) and all(flag.column in self.harmless for flag in self.unfamiliar)


@dataclass(frozen=True)
class Decision:
    """Whether a night asks for retraining, and why or why not."""

    retrain: bool
    reason: str
    since: datetime | None = None  # when the change that calls for it began


@dataclass(frozen=True)
class Night:
    """A monitor's conclusion on one window, over all its segments."""

    window: Window
    status: Status
    severity: Severity
    summary: str
    rows: int
    auc: float | None = None
    auc_threshold: float | None = None
    flags: tuple[Flag, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)  # the highest column scores, where 1 is the limit
    segments: dict[str, Status] = field(default_factory=dict)
    settled: bool = False  # an incident ended tonight because its change became the usual
    model: ModelWatch | None = None
    labels: LabelCount | None = None
    label_fault: str | None = None  # a sentence, if the labels that came due tonight look faulty
    decision: Decision = Decision(retrain=False, reason="This monitor only checks.")


@dataclass(frozen=True)
class Screening:
    """The faults found in a window that no nightly run checked."""

    window: Window
    faults: tuple[Flag, ...]


@dataclass(frozen=True)
class Incident:
    """A run of alerting nights."""

    first: Window
    last: Window
    nights: int
    status: Status  # the worst of them
    columns: tuple[str, ...]
    ending: str | None = None  # "recovered", "settled at a new level" or "accepted"; None while open


class Outcome(StrEnum):
    PLANNED = "planned"  # split, not yet trained
    SKIPPED = "skipped"  # could not or should not train
    REFUSED = "refused"  # the challenger did not beat the champion
    WON = "won"  # passed the gate, not promoted yet: it waits for its task, an approval or a release
    PROMOTED = "promoted"


@dataclass(frozen=True)
class Retraining:
    """One attempt to train a better model, keyed by the night that asked for it."""

    window: Window
    trigger: str  # why it started
    outcome: Outcome
    reason: str  # why it ended so
    since: datetime | None = None  # when the change that called for it began
    spans: tuple[Span, ...] = ()
    champion_version: int | None = None  # None for a monitor's first model
    version: int | None = None  # the version that it added to the registry
    training: TrainingSummary | None = None
    contest: Contest | None = None

    def ended(self, outcome: Outcome, remark: str) -> "Retraining":
        """The same attempt after a later step, whose remark joins the reason once."""
        reason = self.reason if remark in self.reason else f"{self.reason} {remark}"
        return replace(self, outcome=outcome, reason=reason)


@dataclass(frozen=True)
class ModelVersion:
    version: int
    window: Window  # the night whose retraining made it
    checksum: str  # SHA-256 of the model file
    expected_auc: float
    training: TrainingSummary
    dependence: dict[str, float]  # each column's share of the model's reliance
    normal_since: dict[str, datetime] = field(default_factory=dict)  # the accepted changes that it was trained after

    def predates(self, accept: "Action") -> bool:
        """Whether it learned from this accept's column as that was before."""
        column = str(accept.column)
        return column in self.dependence and accept.effective != self.normal_since.get(column)


class ActionKind(StrEnum):
    PROMOTE = "promote"
    ROLLBACK = "rollback"  # also holds automatic promotion
    RELEASE = "release"  # ends that hold
    ACCEPT = "accept"
    RETIRE = "retire"


@dataclass(frozen=True)
class Action:
    """An entry of the monitor's journal, which only grows."""

    kind: ActionKind
    actor: str
    effective: datetime  # on the data's clock: it applies to windows that end after this
    recorded: datetime  # on the wall clock
    version: int | None = None
    column: str | None = None
    change: Change | None = None  # what was accepted
    through: datetime | None = None  # the end of the last window that an accept excuses


class NoticeKind(StrEnum):
    OPENED = "opened"
    WORSENED = "worsened"
    CLOSED = "closed"
    OUT_OF_DATE = "out_of_date"
    LABEL_FAULT = "label_fault"
    WINNER_WAITS = "winner_waits"
    PROMOTED = "promoted"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Notice:
    """One message for people. All its text is plain, and may hold users' column names and values."""

    kind: NoticeKind
    severity: Severity
    window: Window
    title: str
    lines: tuple[str, ...] = ()
    status: Status | None = None
    auc: float | None = None
    auc_threshold: float | None = None
    columns: tuple[str, ...] = ()
    report: str | None = None  # the report's name among the monitor's reports


@dataclass(frozen=True)
class MonitorInfo:
    """What the pages know of a monitor without reading its file."""

    name: str
    dag_id: str | None  # the DAG whose permissions govern it; None if it only ever ran outside Airflow
    overdue_after: datetime | None  # it is stale from then on
    crashed_on: datetime | None  # the end of a window whose check crashed, until that or a later one succeeds
