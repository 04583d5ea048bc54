"""Commands that give a verdict."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftline.cli import shared
from driftline.cli.shared import say
from driftline.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 10


def check(
    reference: Annotated[str, typer.Argument(help="A Parquet, CSV or JSON Lines file, a glob or a folder.")],
    current: Annotated[str, typer.Argument(help="The same, for the rows to judge.")],
    time_column: shared.TimeColumn = None,
    entity_column: Annotated[str | None, typer.Option(help="Identifies a customer who has many rows.")] = None,
    label_column: shared.LabelColumn = None,
    ignore: shared.Ignore = None,
    auc_threshold: Annotated[str, typer.Option(help="auto, or a number that alone decides drift.")] = "auto",
    date_format: shared.DateFormat = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write the report to this file.", dir_okay=False)] = None,
) -> None:
    """Compare two files.

    Exits with 0 for ok, 1 for drift or broken data, 2 for bad input and 3 for too little data.
    """
    from driftline.api.checking import check as compare
    from driftline.report.wording import next_step
    from driftline.sources.files import read_table
    from driftline.sources.names import match_columns

    try:
        threshold: float | Literal["auto"] = "auto" if auc_threshold == "auto" else float(auc_threshold)
    except ValueError:
        raise ConfigError(f"--auc-threshold is {auc_threshold!r}. Use auto, or a number such as 0.7") from None
    shared.refuse_overwriting("--html", html, reference, current)
    read = partial(read_table, time_column=time_column, date_format=date_format, decimal=decimal, encoding=encoding)
    old = match_columns(read(reference), [name for name in (entity_column, label_column, *(ignore or ())) if name])
    new = _read_like(old, partial(read, current))
    result = compare(old, new, time_column, entity_column, threshold, label_column=label_column, ignore=ignore or ())
    if html:
        html.write_text(result.to_html(), encoding="utf-8")
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        say(f"{result.status}: {result.summary}")
        if result.auc is not None and result.auc_threshold is not None:
            say(f"AUC {result.auc:.3f} against a threshold of {result.auc_threshold:.3f}")
        if len(result.culprits) > 1:
            say(*(f"  {culprit.sentence}" for culprit in result.culprits[:_LISTED]))
        if result.new_columns:
            say(f"New columns: {', '.join(map(str, result.new_columns))}")
        say(*(f"Set aside: {name} ({reason})" for name, reason in result.set_aside.items()))
        if result.alert:
            say(next_step(result.status, [str(name) for name in result.drifting_features], None))
    raise typer.Exit(shared.EXIT_CODES[result.status])


def _read_like(old: "pd.DataFrame", read: Callable[..., "pd.DataFrame"]) -> "pd.DataFrame":
    """A CSV column that is text in the reference stays text, even if all its values look like 1.10."""
    from pandas.api.types import infer_dtype

    from driftline.sources.names import match_columns

    new = match_columns(read(), old.columns)
    shared_names = old.columns.intersection(new.columns)
    if texts := [name for name in shared_names if infer_dtype(old[name]) == "string" != infer_dtype(new[name])]:
        as_text = match_columns(read(text_columns=texts), old.columns)
        for name in texts:
            if not as_text[name].astype(str).str.contains(",").any():  # the reference's decimal commas became points
                new[name] = as_text[name]
    return new


def run(monitor: shared.MonitorFile, window_end: shared.WindowEnd = None) -> None:
    """Run one night of a monitor without Airflow.

    It checks, retrains if the night asks for it, and writes history and reports. It sends no alerts: the next
    night in Airflow announces an incident that is still open. Exit codes are those of check.
    """
    from driftline.cli.training import retrain_monitor
    from driftline.monitoring.loop import run_check
    from driftline.monitoring.reporting import write_check_report
    from driftline.report.wording import night_step

    with shared.open_job(shared.find_monitor(monitor)) as job:
        window = shared.chosen_window(job, window_end)
        night = run_check(job, window, backfill=True)
        say(f"{window.label}  {night.status}: {night.summary}", night_step(night, job.monitor.name))
        say(*([night.decision.reason] if job.monitor.trains else []))
        say(f"Report: {write_check_report(job.history, window)}")
        if night.decision.retrain and job.monitor.trains:
            retrain_monitor(job, window)
    raise typer.Exit(shared.EXIT_CODES[night.status])
