"""Commands that train a model and score with it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftline.cli import shared
from driftline.cli.shared import say
from driftline.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

    from driftline.monitoring.job import Job
    from driftline.results.history import Window
    from driftline.training.model import Model


def train(
    target: Annotated[str, typer.Argument(help="A monitor, or with --output a data file.", metavar="MONITOR|DATA")],
    window_end: shared.WindowEnd = None,
    output: Annotated[Path | None, typer.Option(help="Write a model file here, outside any monitor.")] = None,
    time_column: shared.TimeColumn = None,
    label_column: shared.LabelColumn = None,
    positive_label: shared.PositiveLabel = None,
    ignore: shared.Ignore = None,
    candidate: Annotated[list[str] | None, typer.Option(help="A candidate to try. Repeat it for more.")] = None,
    date_format: shared.DateFormat = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
) -> None:
    """Retrain a monitor's model now, or train one from a file.

    A monitor's new model still has to pass the gate.
    """
    file_options = (
        output,
        time_column,
        label_column,
        positive_label,
        ignore,
        candidate,
        date_format,
        decimal,
        encoding,
    )
    if not any(file_options):
        with shared.open_job(shared.find_monitor(target)) as job:
            retrain_monitor(job, shared.chosen_window(job, window_end))
        return
    if not (output and time_column and label_column):
        raise ConfigError("Training from a file takes --time-column, --label-column and --output. A monitor takes none")
    if window_end:
        raise ConfigError("--window-end is for a monitor. Training from a file takes all of its rows")
    if not output.parent.is_dir():
        raise ConfigError(f"--output: the folder {output.parent} does not exist. Create it first")
    shared.refuse_overwriting("--output", output, target)
    from driftline.sources.files import read_table
    from driftline.sources.names import match_columns
    from driftline.training.train import train as fit

    with shared.progress_bars() as tell:
        frame = read_table(target, time_column=time_column, date_format=date_format, decimal=decimal, encoding=encoding)
        frame = match_columns(frame, [label_column, *(ignore or ())])
        model = fit(
            frame,
            time_column,
            label_column,
            None,
            candidate,
            positive_label=positive_label,
            ignore=ignore or (),
            progress=tell,
        )
    model.save(output)
    summary = model.summary
    shared.say_table(
        ("candidate", "validation AUC"), [(tried.name, f"{tried.auc:.3f}") for tried in summary.candidates]
    )
    say(f"Kept {summary.candidate}: AUC {summary.validation.auc:.3f}, plain baseline {summary.baseline.auc:.3f}")
    say(f"Model: {output}")


def retrain_monitor(job: "Job", window: "Window") -> None:
    from driftline.monitoring.loop import run_retraining
    from driftline.monitoring.reporting import write_retraining_report
    from driftline.report.wording import retraining_headline

    earlier = job.history.retrainings.get(window)
    with shared.progress_bars() as tell:
        retraining = run_retraining(job, window, tell)
    if retraining == earlier and retraining.training:
        say(f"Nothing was trained: a window gets one retraining, and {window.label} has had it.")
    say(f"{retraining_headline(retraining)} {retraining.reason}")
    say(f"Report: {write_retraining_report(job.history, window)}")


def predict(
    model: Annotated[str, typer.Argument(help="A monitor's name, or a model file.", metavar="MONITOR|MODEL")],
    data: Annotated[str, typer.Argument(help="A Parquet, CSV or JSON Lines file, a glob or a folder.")],
    output: Annotated[Path | None, typer.Option(help="A .csv or .parquet file. Default: CSV on the screen.")] = None,
    keep: Annotated[list[str] | None, typer.Option(help="A column to copy, such as an id. Repeat it for more.")] = None,
    version: Annotated[int | None, typer.Option(help="A version other than the champion.")] = None,
    threads: Annotated[int, typer.Option(min=1, help="The cores to score with.")] = 1,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
) -> None:
    """Score rows with a monitor's champion or a model file.

    Writes each row's probability and prediction, in the order of the input.
    """
    from driftline.sources.names import find_column
    from driftline.training.model import load_model

    if output and output.suffix not in (".csv", ".parquet"):
        raise ConfigError(f"--output is {output}. End its name in .csv or .parquet")
    shared.refuse_overwriting("--output", output, data)
    if Path(model).is_file() or Path(model).suffix:  # a monitor's name holds no dot
        if version is not None:
            raise ConfigError(f"--version is for a monitor, and {model} is a file. Leave one of them out")
        scorer = load_model(model)
    else:
        from driftline.api.advice import scoring_advice
        from driftline.api.models import load_champion

        scorer = load_champion(model, version)
        with shared.open_history(model) as history:
            for line in scoring_advice(history, version):
                shared.warn(line)
    frame = _read_for(scorer, data, keep or [], decimal=decimal, encoding=encoding)
    probability = scorer.predict_proba(frame, threads)[:, 1]
    scored = frame[[find_column(frame.columns, name, data) for name in keep or ()]]
    if taken := {"probability", "prediction"} & set(scored.columns):
        raise ConfigError(f"--keep {min(taken)}: the scores are written under that name. Rename that column first")
    scored = scored.assign(probability=probability, prediction=(probability >= scorer.threshold).astype(int))
    if output and output.suffix == ".parquet":
        scored.to_parquet(output, index=False)
    else:
        _without_formulas(scored).to_csv(output or sys.stdout, index=False)


def _read_for(model: "Model", data: str, keep: list[str], **settings: Any) -> "pd.DataFrame":
    """A few rows of CSV cannot tell that "1.10" is a plan or "NA" a country. The model can. A copy needs no type."""
    from driftline.sources.files import read_table
    from driftline.sources.names import match_columns, match_names
    from driftline.training.features import Category

    texts = [feature.column for feature in model.features if isinstance(feature, Category) and feature.is_text]
    learned = match_names(model.columns, keep)
    texts += [name for name in keep if name not in learned]
    return match_columns(read_table(data, text_columns=texts, **settings), model.columns)


def _without_formulas(frame: "pd.DataFrame") -> "pd.DataFrame":
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. A number is safe."""
    formula, as_text = r"^(?!-[\d.,]+\Z)([=+\-@\t\r])", r"'\1"
    texts = frame.replace(formula, as_text, regex=True)
    return texts.set_axis(frame.columns.str.replace(formula, as_text, regex=True), axis="columns")
