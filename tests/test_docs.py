"""The manual's examples run, its links lead somewhere, and it leaves out no setting or command."""

import json
import re
import shlex
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import typer
import yaml

import driftline
from driftline.cli import app
from driftline.config.loading import file_schema, load_monitor
from driftline.config.monitor import Monitor, ReferenceConfig, RetrainConfig
from tests.support.shop import on_days, orders

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = typer.main.get_command(app)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    from airflow.providers.slack.notifications.slack import SlackNotifier
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, BaseNotifier

    from driftline.airflow.factory import monitor_dags

    monkeypatch.chdir(tmp_path)
    frame = orders(10, rows_a_day=150)
    numbers, reference = frame[["price", "age"]], frame[on_days(frame, 0, 9)]
    the_readers_own = {
        **{"frame": frame, "reference": reference, "current": frame.drop(reference.index)},
        **{"X": numbers, "X_new": numbers, "y": frame["label"], "folder": ROOT / "include" / "monitors"},
        **{"my_notifier": BaseNotifier(), "score_orders": lambda: EmptyOperator(task_id="score")},
        **{each.__name__: each for each in (driftline, DAG, monitor_dags, SlackNotifier)},
    }
    for block in blocks(page, "python"):
        exec(block, the_readers_own)


@pages_with("yaml")
def test_monitor_examples_load_and_fit_the_schema(page, tmp_path):
    for block in blocks(page, "yaml"):
        settings = {"source": "orders.csv", "time_column": "ts"} | yaml.safe_load(block)
        (tmp_path / "orders.yaml").write_text(yaml.safe_dump(settings))
        assert load_monitor(tmp_path / "orders.yaml").name
        jsonschema.validate(settings, file_schema())


@pages_with("sh")
def test_command_lines_parse(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("driftline "):
            command, words = COMMAND, shlex.split(line, comments=True)[1:]
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            assert command.make_context("driftline", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_setting_command_and_public_name_is_in_the_manual():
    sections = {"": Monitor, "reference.": ReferenceConfig, "retrain.": RetrainConfig}
    expected = {
        "monitors": [f"`{prefix}{key}" for prefix, model in sections.items() for key in model.model_fields],
        "your-data": [f"| `{name}" for name in COMMAND.commands],
        "python-api": [f"driftline.{name}" for name in driftline.__all__ if getattr(driftline, name)],
    }
    for page, texts in expected.items():
        assert [text for text in texts if text not in (ROOT / "docs" / f"{page}.md").read_text()] == []


def test_the_shipped_schema_is_that_of_the_models():
    assert json.loads((files("driftline") / "monitor.schema.json").read_text()) == file_schema(), "run `make schema`"
