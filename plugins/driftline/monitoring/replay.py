"""Runs a monitor over past data, beside simpler ways to retrain."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from croniter import croniter

from driftline.config.check import CheckOptions
from driftline.config.windows import DAY
from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.monitoring.checking import data_has_arrived
from driftline.monitoring.incidents import find_incidents
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.labels import label_name, read_labelled
from driftline.monitoring.loop import run_check
from driftline.monitoring.onboarding import require_named_columns
from driftline.monitoring.registry import registered, scores_of
from driftline.monitoring.retraining import promote_winner, train_challenger, training_arguments
from driftline.monitoring.training_rows import training_rows
from driftline.results.history import Window
from driftline.results.replay import PolicyRun, ReplayResult
from driftline.training.metrics import auc
from driftline.training.model import Model
from driftline.training.train import refit_unvalidated

Progress = Callable[[str, int, int], None]
"""Is told the stage, and how many of how many steps are done."""

Moment = datetime | date | str

MAX_NIGHTS = 20_000
_FIRST_SHARE = 0.3  # of the data's time span, which by default comes before the first night
_SCORED_ROWS, _SCORED_CELLS = 50_000, 10_000_000


def replay_monitor(
    job: Job,
    *,
    start: Moment | None = None,
    end: Moment | None = None,
    rivals: bool = True,
    progress: Progress | None = None,
) -> ReplayResult:
    """Each night sees only the rows before it, and the labels that were due. The job's history must be a new one."""
    history, trains, tell = job.history, job.monitor.trains, progress or (lambda stage, done, total: None)
    require_named_columns(job)
    job.require_columns()
    eve, *windows = _windows(job, start, end)
    for done, window in enumerate([eve, *windows]):
        tell("Checking nights" if done else "Learning from the rows before the first night", done, len(windows))
        if (window is eve or run_check(job, window).decision.retrain) and trains:
            train_challenger(job, window)
            promote_winner(history, window)  # as if every approval were given
    nights = history.nights.all()
    return ReplayResult(
        history.name,
        tuple(nights),
        tuple(find_incidents(nights, Journal.of(history))),
        tuple(history.notices.all()),
        tuple(history.retrainings.all()),
        _policy_runs(job, windows, rivals, tell) if history.models.get(1) else (),
    )


def _windows(job: Job, start: Moment | None, end: Moment | None) -> list[Window]:
    """The window that ends at `start`, then those to check. One that the data stops short of is left out."""
    calendar = job.monitor.calendar
    if (extent := job.source.extent()) is None:
        raise DataError(f"The source of {job.monitor.name} holds no row with a time, so there is nothing to replay")
    first, last = extent
    limit = last + min(calendar.length, DAY)  # a date stands for its whole day
    limit = limit if end is None else min(limit, calendar.moment(end))
    if start is None:
        start = first + (last - first) * _FIRST_SHARE
        if schedule := job.monitor.schedule:  # so that weeks end on the weekday that they will in Airflow
            start = croniter(schedule, start.astimezone(calendar.zone)).get_next(datetime)
    windows = [calendar.window_at(start)]
    while (window := calendar.after(windows[-1])).end <= limit:
        windows.append(window)
        if len(windows) > MAX_NIGHTS:
            raise ConfigError(f"That is more than {MAX_NIGHTS:,} nights to replay. Give a start and an end")
    if windows[-1].end > last and not data_has_arrived(job, windows[-1]):
        windows.pop()
    if len(windows) <= 1 or windows[0].end <= first:
        raise ConfigError(
            f"The data runs from {first:%Y-%m-%d} to {last:%Y-%m-%d}. "
            "Choose a start that leaves rows before it, and at least one whole window between it and the end"
        )
    return windows


def _policy_runs(job: Job, windows: Sequence[Window], rivals: bool, tell: Progress) -> tuple[PolicyRun, ...]:
    """Score each window with the model that each policy had in service. The rivals ship every model, with no gate."""
    history = job.history
    first = registered(history, 1)
    attempts = sum(attempt.window.end > first.record.window.end for attempt in history.retrainings.all())
    served = [window for window in windows if window.end > first.record.window.end]
    evenly = {served[len(served) * turn // (attempts + 1)] for turn in range(1, attempts + 1)} - set(served[:1])
    renewals = {"never": set(), "always": set(served[1:]), "schedule": evenly} if rivals else {"never": set()}
    models = dict.fromkeys(renewals, first.model)
    aucs: dict[str, dict[Window, float]] = {name: {} for name in ("default", *renewals)}
    # Repeated with no validation, "drop_drifting" would drop the very columns that a retraining has to learn.
    candidate = "lightgbm" if first.record.training.candidate == "drop_drifting" else first.record.training.candidate
    champion = first
    for done, window in enumerate(served, 1):
        if (version := Journal.of(history, window).champion) != champion.record.version:
            champion = registered(history, version)
        if due := [name for name, renewed in renewals.items() if window in renewed]:
            with suppress(TooLittleDataError):
                rows = training_rows(job, served[done - 2])
                options = CheckOptions(**training_arguments(job, rows))
                models |= dict.fromkeys(due, refit_unvalidated(first.model, rows, candidate, options))
        for name, value in _aucs(job, window, {"default": champion.model, **models}).items():
            aucs[name][window] = value
        tell("Scoring the policies", done, len(served))
    counts = {"default": attempts} | {name: len(renewed) for name, renewed in renewals.items()}
    return tuple(PolicyRun(name, tuple(map(by_window.get, windows)), counts[name]) for name, by_window in aucs.items())


def _aucs(job: Job, window: Window, models: dict[str, Model]) -> dict[str, float]:
    """In hindsight, so with all the labels that are due by today."""
    known = replace(window, end=min(window.end, datetime.now(UTC) - job.monitor.label_delay))
    if known.end > known.start:
        with suppress(DataError):  # one class only, or rows that no model can read
            label = label_name(job)
            rows = read_labelled(job, known, job.row_limit(_SCORED_ROWS, _SCORED_CELLS))
            rows = rows.dropna(subset=label)
            distinct = {id(model): model for model in models.values()}
            by_model = {key: auc(rows[label], scores_of(model, rows)) for key, model in distinct.items()}
            return {name: by_model[id(model)] for name, model in models.items()}
    return {}
