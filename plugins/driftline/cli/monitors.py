"""Commands that try a monitor out and look after it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftline.cli import shared
from driftline.cli.shared import say, say_table
from driftline.config import environment
from driftline.errors import ConfigError, DriftlineError

if TYPE_CHECKING:
    from driftline.config.monitor import Monitor


def validate(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files or folders. Default: include/monitors.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Check the files only.")] = False,
) -> None:
    """Check monitor files, their sources and their connections."""
    from driftline.config.loading import load_monitors

    places = paths or [environment.monitors_folder()]
    monitors, errors = load_monitors(*places)
    if not monitors and not errors:
        raise ConfigError(f"{', '.join(map(str, places))} holds no monitor file. Create one with `driftline init`")
    problems = [str(error) for error in errors.values()]
    for path, monitor in monitors.items():
        try:
            findings = [] if offline else _try_out(monitor)
            say(f"ok  {path}", *(f"    {finding}" for finding in findings))
        except DriftlineError as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise ConfigError("\n".join(problems))


def _try_out(monitor: "Monitor") -> list[str]:
    from driftline.monitoring.onboarding import survey

    if monitor.alerts:
        from driftline.airflow.connections import require_channels

        require_channels(monitor.alerts)
    with shared.open_trial(monitor) as job:
        return survey(job).lines()


def replay(
    monitor: shared.MonitorFile,
    start: Annotated[str | None, typer.Option(help="The first day to check. Default: 30% into the data.")] = None,
    end: Annotated[str | None, typer.Option(help="The day to stop at. Default: the end of the data.")] = None,
    rivals: Annotated[bool, typer.Option(help="Also retrain every night, and on a schedule, to compare.")] = True,
    html: Annotated[Path | None, typer.Option(help="The report's file. Default: under DRIFTLINE_HOME.")] = None,
) -> None:
    """Show what a monitor would have done over past data.

    The monitor's own history stays untouched, and no alert is sent.
    """
    from driftline.monitoring.replay import replay_monitor
    from driftline.report.pages import render_replay
    from driftline.report.wording import OUTCOMES

    settings = shared.find_monitor(monitor)
    sources = (settings.source, settings.label_source)
    shared.refuse_overwriting("--html", html, *(source.path for source in sources if source))
    report = html or environment.home() / "replays" / f"{settings.name}.html"
    report.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with shared.open_trial(settings) as job, shared.progress_bars() as tell:
        if rivals and settings.trains:
            say("The rival policies train a model for every window, which takes long. --no-rivals skips them.")
        result = replay_monitor(job, start=start, end=end, rivals=rivals, progress=tell)
    report.write_text(render_replay(result), encoding="utf-8")

    summaries = {night.window: night.summary for night in result.history}
    events = [(i.first, str(i.status), f"{summaries[i.first]} Nights: {i.nights}.") for i in result.incidents]
    events += [(attempt.window, OUTCOMES[attempt.outcome].lower(), attempt.reason) for attempt in result.retrainings]
    events.sort(key=lambda event: event[0].end)
    if events:
        say_table(("window", "event", "why"), [(window.label, *rest) for window, *rest in events])
    say("", f"Nights: {len(result.history)}. Incidents: {len(result.incidents)}. Alerts: {len(result.notices)}.", "")
    if result.runs:
        rows = [(run.name, "" if run.auc is None else f"{run.auc:.3f}", run.retrainings) for run in result.runs]
        say_table(("policy", "mean AUC", "retrainings"), rows)
    say(f"Report: {report}")


def accept(
    monitor: shared.MonitorName,
    columns: Annotated[list[str] | None, typer.Argument(help="Default: all that the latest night flags.")] = None,
) -> None:
    """Make a change the new normal."""
    from driftline.api.advice import scoring_advice
    from driftline.monitoring import actions
    from driftline.results.history import ActionKind

    with shared.open_history(monitor) as history:
        for action in actions.accept(history, columns or (), shared.actor()):
            retired = action.kind is ActionKind.RETIRE
            effect = "is retired" if retired else f"has a new normal since {action.effective:%Y-%m-%d}"
            say(f"{action.column} {effect}.")
        say(*scoring_advice(history))


def forget(
    monitor: shared.MonitorName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a monitor's history, models and reports."""
    with shared.open_history(monitor) as history:
        if not yes:
            typer.confirm(f"Delete all history, models and reports of {monitor} for good?", abort=True)
        history.erase()
    say(f"{monitor} is forgotten.")
