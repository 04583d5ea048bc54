from datetime import datetime, timedelta

import pytest

from driftline.config.loading import load_monitor, load_monitors
from driftline.errors import ConfigError

BASE = "source: data.csv\ntime_column: größe\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "orders.yaml").write_bytes(text.encode(encoding))
        return load_monitor(tmp_path / "orders.yaml")

    return load


def test_two_lines_make_a_monitor(load, tmp_path):
    monitor = load(BASE)
    assert (monitor.name, monitor.source.path, monitor.trains) == ("orders", str(tmp_path / "data.csv"), False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(BASE.replace("\n", "\r\n"), encoding) == load(BASE)


def test_values_that_yaml_would_reinterpret_stay_as_typed(load):
    monitor = load(BASE + "positive_label: yes\nignore: [NO, 010, 1.10]\nfail_on_alert: yes\nalerts:\n")
    assert (monitor.positive_label, monitor.ignore) == ("yes", ("NO", "010", "1.10"))
    assert (monitor.fail_on_alert, monitor.alerts) == (True, ())


@pytest.mark.parametrize(("schedule", "hours"), [("'@hourly'", 1), ("0 2 * * MON", 168), ("null", 24)])
def test_the_window_is_the_time_between_runs(load, schedule, hours):
    assert load(f"{BASE}schedule: {schedule}").calendar.length == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("schedule", "window", "overdue"),
    [("0 2 * * *", "1d", "01-06T05"), ("0 2 * * MON", "7d", "01-12T05"), ("10 * * * *", "1h", "01-05T04:10")],
)
def test_a_monitor_is_overdue_once_its_next_run_should_have_finished(load, schedule, window, overdue):
    monitor = load(f"{BASE}schedule: {schedule}\nwindow: {window}")
    checked = monitor.calendar.window_at("2026-01-05")
    assert monitor.overdue_after(checked) == datetime.fromisoformat(f"2026-{overdue}+00:00")


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("label_colum: y", r"orders.yaml, line 3: label_colum: is not a setting. Did you mean label_column\?"),
        ("retrain:\n  cooldwn: 1d", r"line 4: retrain.cooldwn: .* Did you mean cooldown\?"),
        ("label_delay: 7", "label_delay: '7' is not a duration. Write a number and a unit"),
        ("auc_threshold: 70%", "auc_threshold: write auto, or a number"),
        ("timezone: EST5", "timezone: 'EST5' is not a time zone"),
        ("schedule: nightly", "schedule: 'nightly' is not a cron schedule"),
        ("schedule: 0 2 * * 1-5", "unevenly spaced, so set window"),
        ("window: 7h", "divide a day evenly"),
        ("time_column: again", "line 3: time_column is given twice"),
        ("retrain:\n\tcooldown: 1d", "line 4: not valid YAML.*Indent with spaces"),
        ("retrain: {candidates: [forest]}", "'forest' is not a candidate"),
        ("label_key: id", "label_source and label_key go together"),
        ("name: ../up", "name: use up to 100 letters"),
        ("reference: {start: 2026-01-01}", "both start and end"),
        ("ignore: " + "[" * 20 + "]" * 20, "nested more than 10 levels"),
        ("ignore: " + "[" * 50_000, "nest"),
        ("#" * 1_000_001, "larger than 1,000,000 bytes"),
        ("ignore: &loop [*loop]", "aliases expand"),
    ],
    ids=lambda text: text[:24],
)
def test_a_wrong_file_is_told_its_key_and_the_fix(load, extra, message):
    with pytest.raises(ConfigError, match=message):
        load(BASE + extra)


def test_an_error_does_not_repeat_a_secret(load):
    with pytest.raises(ConfigError) as raised:
        load("time_column: ts\nsource: {url: 'postgresql://u:hunter2@h/d'}\nalerts: [{slack: 'https://h/hunter2'}]")
    assert "hunter2" not in str(raised.value)


def test_a_wrong_file_leaves_the_others_standing(tmp_path):
    for name, text in {"a.yaml": BASE, "b.yml": "source: 1", "c.yaml": BASE + "name: A", ".a.yaml": "x"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    monitors, errors = load_monitors(tmp_path)
    assert [path.name for path in monitors] == ["a.yaml"]
    assert "time_column: is missing" in str(errors[tmp_path / "b.yml"])
    assert "already called" in str(errors[tmp_path / "c.yaml"])
    assert len(errors) == 2


def test_no_break_spaces_from_a_web_page_read_as_spaces(load):
    text = BASE + "alerts:\n  - email: a@example.com\n"
    assert load(text.replace(" ", "\xa0")) == load(text)


def test_a_code_fence_is_named(load):
    with pytest.raises(ConfigError, match="Remove the ``` lines"):
        load(f"```yaml\n{BASE}```\n")
