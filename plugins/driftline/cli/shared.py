"""What the commands have in common: options, exit codes, finding a monitor, and printing."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from getpass import getuser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftline.config import environment
from driftline.errors import ConfigError

if TYPE_CHECKING:
    from driftline.config.monitor import Monitor
    from driftline.monitoring.job import Job
    from driftline.results.history import Window
    from driftline.sources.base import Connections
    from driftline.store.history import History

BAD_INPUT = 2
EXIT_CODES = {"ok": 0, "drift": 1, "broken": 1, "too_little_data": 3}

MonitorName = Annotated[str, typer.Argument(help="A monitor's name.", metavar="MONITOR")]
MonitorFile = Annotated[str, typer.Argument(help="A monitor's name, or the path of its file.", metavar="MONITOR")]
TimeColumn = Annotated[str | None, typer.Option(help="The column that holds each row's time.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column that the model predicts.")]
PositiveLabel = Annotated[str | None, typer.Option(help="The positive class, unless it is 1, true or yes.")]
Ignore = Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeat it for more.")]
DateFormat = Annotated[str | None, typer.Option(help="How times are spelt, such as %d/%m/%Y, if that is ambiguous.")]
Decimal = Annotated[str | None, typer.Option(help="A CSV file's decimal mark, . or , if that is ambiguous.")]
Encoding = Annotated[str | None, typer.Option(help="A text file's encoding, if it is not recognised.")]
WindowEnd = Annotated[str | None, typer.Option(help="Take the window that ends by this date. Default: the newest.")]


def find_monitor(name_or_path: str) -> "Monitor":
    from driftline.config.loading import SUFFIXES, load_monitor, load_monitors

    if Path(name_or_path).suffix.lower() in SUFFIXES:
        return load_monitor(name_or_path)
    folder = environment.monitors_folder()
    monitors, errors = load_monitors(folder)
    by_name = {monitor.name: monitor for monitor in monitors.values()}
    if name_or_path in by_name:
        return by_name[name_or_path]
    known = f"It holds {', '.join(by_name)}" if by_name else "Create one with `driftline init`"
    unknown = ConfigError(f"{folder} has no monitor called {name_or_path!r}. {known}")
    raise next((error for path, error in errors.items() if path.stem == name_or_path), unknown)


def connections_for(monitor: "Monitor") -> "Connections | None":
    """Airflow is slow to import, so only a source with a connection pays for it."""
    if not any(source and source.conn_id for source in (monitor.source, monitor.label_source)):
        return None
    from driftline.airflow.connections import AirflowConnections

    return AirflowConnections()


@contextmanager
def open_job(monitor: "Monitor") -> Iterator["Job"]:
    from driftline.monitoring.job import Job
    from driftline.store.history import Store

    with Store() as store:
        yield Job.open(monitor, store, connections_for(monitor))


@contextmanager
def open_trial(monitor: "Monitor") -> Iterator["Job"]:
    from driftline.monitoring.job import Job
    from driftline.store.history import temporary_store

    with temporary_store() as store:
        yield Job.open(monitor, store, connections_for(monitor))


@contextmanager
def open_history(name: str) -> Iterator["History"]:
    from driftline.store.history import Store

    with Store() as store:
        yield store.known_history(name)


def chosen_window(job: "Job", window_end: str | None) -> "Window":
    """By default the newest complete window that has rows."""
    calendar = job.monitor.calendar
    if window_end is not None:
        return calendar.window_at(window_end)
    now, extent = datetime.now(UTC), job.source.extent()
    return calendar.window_at(min(now, calendar.after(calendar.window_at(extent[1])).end) if extent else now)


def refuse_overwriting(option: str, output: Path | None, *inputs: str | None) -> None:
    """Each input is a file, a glob or a folder."""
    from driftline.config.source import SourceConfig
    from driftline.sources.listing import Listing

    if output is None or not output.exists():
        return
    for place in inputs:
        entries = Listing(SourceConfig(path=place), None).entries() if place and "://" not in place else []
        if any(output.samefile(entry.path) for entry in entries):
            raise ConfigError(f"{option} would overwrite the input {output}. Choose another file")


def actor() -> str:
    return f"{getuser()} (command line)"


def plain(text: str, *, keep_lines: bool = False) -> str:
    """Column names and values must not steer the terminal."""
    return "".join(c if c.isprintable() or (keep_lines and c == "\n") else repr(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    for line in lines:
        print(plain(line))


def warn(message: Warning | str, *_where: object) -> None:
    """On standard error, which leaves the output whole. It also shows Python's warnings, without their source."""
    print(f"Warning: {plain(str(message))}", file=sys.stderr)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([plain(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress_bars() -> Iterator[Callable[..., None]]:
    """Gives a function of a stage and, if known, its steps done and in all. It draws on standard error."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task("Reading", total=None)
        stages: set[str] = set()

        def tell(stage: str, done: int = 0, total: int | None = None) -> None:
            if stage not in stages:
                stages.add(stage)
                bars.reset(task)
                if not bars.console.is_terminal:
                    bars.console.print(escape(stage))
            bars.update(task, description=escape(stage), completed=done, total=total)

        yield tell
