"""Replaying a monitor over a frame."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from zoneinfo import available_timezones

import pandas as pd
import pyarrow as pa

from driftline.config.loading import parse_monitor
from driftline.errors import ConfigError
from driftline.monitoring.job import Job
from driftline.monitoring.replay import Moment, Progress, replay_monitor
from driftline.report.pages import embed, render_replay
from driftline.results.history import Night
from driftline.results.replay import ReplayResult
from driftline.sources.frame import FrameSource
from driftline.store.history import temporary_store


@dataclass(frozen=True, repr=False)
class Replay(ReplayResult):
    """A replay's result, as frames and as a report."""

    timezone: str

    @property
    def nights(self) -> pd.DataFrame:
        """One row a check, with each policy's AUC on that window in `auc_<policy>`."""
        outcomes = {attempt.window: str(attempt.outcome) for attempt in self.retrainings}
        rows = [_row(night) | {"retraining": outcomes.get(night.window)} for night in self.history]
        aucs = {f"auc_{run.name}": pd.Series(run.aucs, dtype=float) for run in self.runs}
        frame = pd.DataFrame(rows).assign(**aucs)
        edges = {name: pd.to_datetime(frame[name], utc=True).dt.tz_convert(self.timezone) for name in ("start", "end")}
        return frame.assign(**edges)

    @property
    def policies(self) -> pd.DataFrame:
        """Each policy's mean AUC, and its attempts after the first model."""
        rows = [(run.name, run.auc, run.retrainings) for run in self.runs]
        return pd.DataFrame(rows, columns=["policy", "auc", "retrainings"]).set_index("policy")

    def to_html(self) -> str:
        return render_replay(self)

    def _repr_html_(self) -> str:
        return embed(self.to_html())

    def __repr__(self) -> str:
        return f"<Replay of {len(self.history)} nights with {len(self.incidents)} incidents>"


def replay(
    frame: pd.DataFrame,
    time_column: Hashable,
    label_column: Hashable | None = None,
    start: Moment | None = None,
    every: str | timedelta = "1D",
    label_delay: str | timedelta = "0D",
    candidates: Sequence[str] | None = None,
    *,
    end: Moment | None = None,
    labels: pd.DataFrame | None = None,
    rivals: bool = True,
    progress: Progress | None = None,
    **settings: Any,
) -> Replay:
    """What a monitor would have done over `frame`, checking a window of length `every` at a time from `start` on.

    `settings` are any other keys of a monitor file. `labels` is a second table, joined by `label_key`.
    `rivals=False` skips the policies "always" and "schedule", which take most of the time.
    """
    if not isinstance(frame, pd.DataFrame):
        raise ConfigError(f"replay takes a pandas DataFrame, not a {type(frame).__name__}")
    # A monitor's settings are text, as the names of its source's columns are.
    names = {"time_column": time_column, "label_column": label_column, "positive_label": settings.get("positive_label")}
    retrain = {**settings.pop("retrain", {}), **({"candidates": candidates} if candidates else {})}
    monitor = parse_monitor(
        {
            "name": "replay",
            "timezone": _zone_of(frame.get(time_column)),
            **settings,
            **{"source": "frame", "label_source": None if labels is None else "labels"},
            **{key: str(name) for key, name in names.items() if name is not None},
            **{"label_delay": label_delay, "schedule": None, "window": every, "retrain": retrain},
        },
        lambda _: "replay",
    )
    source = FrameSource(frame, time_column=monitor.time_column, timezone=monitor.timezone)
    label_source = None if labels is None else FrameSource(labels, time_column=None, timezone=monitor.timezone)
    with temporary_store() as store:
        job = Job(monitor, store.history(monitor.name), source, label_source)
        result = replay_monitor(job, start=start, end=end, rivals=rivals, progress=progress)
    return Replay(**vars(result), timezone=monitor.timezone)


def _zone_of(times: Any) -> str:
    """The named zone that a column carries, whichever library it comes from. A bare offset names none."""
    is_time = isinstance(times, pd.Series) and times.dtype.kind == "M"
    zone = getattr(pa.array(times.iloc[:0]).type, "tz", None) if is_time else None
    return zone if zone in available_timezones() else "UTC"


def _row(night: Night) -> dict[str, Any]:
    model = night.model
    return {
        "start": night.window.start,
        "end": night.window.end,
        "status": str(night.status),
        "alert": night.status.alert,
        "rows": night.rows,
        "auc": night.auc,
        "auc_threshold": night.auc_threshold,
        "drifting_features": list(dict.fromkeys(flag.column for flag in night.flags)),
        "summary": night.summary,
        "champion": model and model.version,
        "expected_auc": model and model.expected_auc,
        "estimated_auc": model and model.estimate and model.estimate.value,
        "out_of_date": bool(model and model.out_of_date_since),
        "retrain": night.decision.retrain,
        "reason": night.decision.reason,
    }
