"""`driftline models`: a monitor's registry."""

from typing import Annotated

import typer

from driftline.cli.shared import MonitorName, actor, open_history, say, say_table

app = typer.Typer(help="List, promote and roll back a monitor's models.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
def list_versions(monitor: MonitorName) -> None:
    """Show each version, and which is the champion."""
    from driftline.monitoring.journal import Journal

    with open_history(monitor) as history:
        journal, models = Journal.of(history), history.models.all()
    if not models:
        say(f"{monitor} has no model yet.")
        return
    rows = [
        (
            model.version,
            "champion" if model.version == journal.champion else "",
            model.training.candidate,
            f"{model.training.learned_from.start:%Y-%m-%d} to {model.training.learned_from.end:%Y-%m-%d}",
            f"{model.training.learned_from.rows:,}",
            f"{model.expected_auc:.3f}",
            model.checksum[:12],
        )
        for model in models
    ]
    say_table(("version", "", "candidate", "learned from", "rows", "validation AUC", "checksum"), rows)
    if journal.held:
        say(f"A rollback holds automatic promotion until `driftline models release {monitor}`.")


@app.command()
def promote(monitor: MonitorName, version: int) -> None:
    """Make a version the champion."""
    from driftline.api.advice import scoring_advice
    from driftline.monitoring import actions

    with open_history(monitor) as history:
        actions.promote(history, version, actor())
        say(f"Version {version} is the champion of {monitor}.", *scoring_advice(history))


@app.command()
def rollback(
    monitor: MonitorName, version: Annotated[int | None, typer.Argument(help="Default: the champion before.")] = None
) -> None:
    """Put an earlier champion back, and hold automatic promotion."""
    from driftline.api.advice import scoring_advice
    from driftline.monitoring import actions

    with open_history(monitor) as history:
        restored = actions.rollback(history, version, actor())
        say(f"Version {restored} is the champion again.", *scoring_advice(history))
    say(f"Automatic promotion is on hold until `driftline models release {monitor}`.")


@app.command()
def release(monitor: MonitorName) -> None:
    """Let automatic promotion go on after a rollback."""
    from driftline.monitoring import actions

    with open_history(monitor) as history:
        actions.release(history, actor())
    say(f"Automatic promotion of {monitor} goes on.")
