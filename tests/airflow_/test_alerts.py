import json
import logging

import pytest
from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.sdk import DAG, BaseNotifier

from driftline.airflow.channels import open_channels
from driftline.airflow.connections import require_channels
from driftline.airflow.operators import DriftAlertOperator, FlagDriftingFeaturesOperator
from driftline.config.loading import parse_monitor
from driftline.errors import ConfigError, DeliveryError
from driftline.results.check import Status
from driftline.results.history import Notice, NoticeKind, Severity, Window
from tests.airflow_.running import StubRun
from tests.support.shop import changed, day, orders

ALL = [{"email": "oncall@example.com"}, {"slack": "slack"}, {"webhook": "hook"}]
AWKWARD = "<script>{{ 7*7 }}<!channel>\r\nBcc: x@example.com"


class Recorder(BaseNotifier):
    template_fields = ("message",)

    def __init__(self, message=None):
        super().__init__()
        self.message, self.seen = message, []

    def notify(self, context):
        self.seen.append(self.message)


@pytest.fixture
def alerting(tmp_path):
    """Makes a DAG over a table with a column that is empty on the nights 13 to 17."""

    def make(column="price", **arguments):
        frame = changed(orders(19), "price", lambda _: None, 12, 17).rename(columns={"price": column})
        frame.to_parquet(tmp_path / "orders.parquet")
        with DAG("shop") as dag:
            flag = FlagDriftingFeaturesOperator(task_id="flag", source=tmp_path / "orders.parquet", time_column="ts")
            flag >> DriftAlertOperator(task_id="alert", **arguments)
        return dag

    return make


def send(channel, lines=("`price` is empty.",)):
    monitor = parse_monitor({"name": "shop", "source": "unused", "time_column": "ts", "alerts": channel})
    [sender] = open_channels(monitor, [], {}).values()
    sender(Notice(NoticeKind.OPENED, Severity.WARNING, Window(day(0), day(1)), "shop: drift", lines, Status.DRIFT))


def test_a_five_night_incident_and_its_end_make_two_messages_a_channel(alerting, mailbox, slack, webhook, monkeypatch):
    monkeypatch.setenv("AIRFLOW__API__BASE_URL", "https://example.com/airflow/")
    recorder = Recorder("{{ alert.text }}")
    dag = alerting(alerts=ALL, notifiers=recorder)
    for night in (12, 13, 13, 14, 15, 13, 16, 17, 18, 18, 17, 19):
        StubRun(night).execute_all(dag)
    posts = [[message["text"] for message in server.messages] for server in (slack, webhook)]
    for opened, closed in (*posts, recorder.seen, [mail.get_body().get_content() for mail in mailbox.messages]):
        for part in ("2026-01-13: broken. AUC ", "against a threshold of 0.", "price"):
            assert part in opened
        assert "https://example.com/airflow/driftline/monitors/shop/reports/check-20260114T000000Z" in opened
        assert "the incident is over" in closed


def test_awkward_names_stay_text_everywhere(alerting, mailbox, slack, webhook):
    recorder = Recorder()
    notifiers = [recorder, SmtpNotifier(to="team@example.com")]
    StubRun(13).execute_all(alerting(AWKWARD, alerts=ALL, notifiers=notifiers))
    assert len(mailbox.messages) == 2
    for mail in mailbox.messages:
        body = mail.get_body().get_content()
        assert "&lt;script&gt;" in body
        assert "<script>" not in body
        assert "7*7" in body
        assert (mail["Subject"], mail["Bcc"]) == ("[critical] shop: broken data since 2026-01-13", None)
    assert r"&lt;script&gt;{{ 7*7 }}&lt;!channel&gt;\r\nBcc" in slack.messages[0]["text"]
    for text in (recorder.seen[0], webhook.messages[0]["text"]):
        assert "7*7" in text
        assert not [part for part in ("<", "{{", "\nBcc") if part in text]
    assert webhook.messages[0]["columns"] == [AWKWARD]


def test_a_retry_sends_only_to_the_channel_that_failed(alerting, mailbox, slack, webhook):
    dag = alerting(alerts=ALL)
    slack.status = 500
    with pytest.raises(DeliveryError, match="slack slack: the server answered 500"):
        StubRun(13).execute_all(dag)
    assert [len(server.messages) for server in (mailbox, slack, webhook)] == [1, 0, 1]
    slack.status = 200
    assert StubRun(13).execute_all(dag)["sent"] == 1
    assert [len(server.messages) for server in (mailbox, slack, webhook)] == [1, 1, 1]


def test_a_server_that_hangs_times_out_and_its_address_stays_secret(alerting, slack, monkeypatch):
    connection = {"conn_type": "slackwebhook", "password": f"{slack.url}/x9z", "extra": {"timeout": 0.2}}
    monkeypatch.setenv("AIRFLOW_CONN_SLACK", json.dumps(connection))
    slack.answering.clear()
    with pytest.raises(DeliveryError, match="Timeout") as raised:
        StubRun(13).execute_all(alerting(alerts={"slack": "slack"}))
    assert "x9z" not in str(raised.value)


def test_with_no_channel_the_alert_goes_to_the_log(alerting, caplog):
    with caplog.at_level(logging.WARNING):
        StubRun(13).execute_all(alerting())
    assert "shop: broken data since 2026-01-13" in caplog.text


def test_a_backfill_sends_nothing(alerting, webhook):
    assert StubRun(13, run_type="backfill").execute_all(alerting(alerts={"webhook": "hook"}))["sent"] == 0


def test_a_long_message_fits_slack_and_keeps_its_link(slack):
    send({"slack": "slack"}, ["<" * 5_000] * 7)
    text = slack.messages[0]["text"]
    assert len(text) < 4_000
    assert text.endswith("/driftline/monitors/shop")


def test_a_redirect_is_no_delivery(webhook):
    webhook.status = 302
    with pytest.raises(DeliveryError, match="302"):
        send({"webhook": "hook"})


@pytest.mark.parametrize(
    ("kind", "connection", "path"),
    [
        ("webhook", "http://127.0.0.1:PORT/a/b", "/a/b"),
        ("webhook", '{"conn_type": "http", "host": "http://127.0.0.1:PORT/a?key=1"}', "/a?key=1"),
        ("webhook", '{"conn_type": "http", "host": "http://127.0.0.1/a", "port": PORT}', "/a"),
        ("webhook", '{"conn_type": "http", "host": "127.0.0.1", "schema": "http", "port": PORT}', "/"),
        ("slack", '{"conn_type": "slackwebhook", "host": "http://127.0.0.1:PORT/s", "password": "T/B/x"}', "/s/T/B/x"),
        ("slack", "http://127.0.0.1:PORT/s/T/B/x", "/s/T/B/x"),
    ],
)
def test_connections_are_read_in_their_usual_spellings(kind, connection, path, webhook, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_HOOK", connection.replace("PORT", str(webhook.server_port)))
    send({kind: "hook"})
    assert webhook.requests[0][0] == path


def test_a_webhook_gets_the_connections_extras_as_headers(webhook, monkeypatch):
    connection = {"conn_type": "http", "host": webhook.url, "extra": {"Authorization": "Bearer abc", "timeout": 5}}
    monkeypatch.setenv("AIRFLOW_CONN_HOOK", json.dumps(connection))
    send({"webhook": "hook"})
    [(_, headers)] = webhook.requests
    assert (headers["Authorization"], headers["timeout"]) == ("Bearer abc", None)


def test_a_missing_connection_is_named(airflow_database, mailbox):
    channels = parse_monitor({"name": "shop", "source": "unused", "time_column": "ts", "alerts": ALL}).alerts
    with pytest.raises(ConfigError, match="no connection 'slack'"):
        require_channels(channels)
