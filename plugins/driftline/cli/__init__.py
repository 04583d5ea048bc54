"""The `driftline` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
import traceback
import warnings
from typing import Annotated

import typer

from driftline.cli import checking, init, local, models, monitors, training
from driftline.cli.shared import BAD_INPUT, plain, warn
from driftline.errors import DriftlineError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    local.demo,
    local.up,
    init.init,
    monitors.validate,
    monitors.replay,
    checking.check,
    checking.run,
    monitors.accept,
    training.train,
    training.predict,
    monitors.forget,
):
    app.command()(command)
app.add_typer(models.app, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"driftline {version('airflow-driftline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Detect data drift, name its cause, and retrain when that helps."""


def main() -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn  # type: ignore[assignment]
            app(prog_name="driftline")
    except (DriftlineError, OSError) as error:
        print(f"Error: {plain(str(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:  # Python's own exit code, 1, would read as an alert
        traceback.print_exc()
        sys.exit(BAD_INPUT)
