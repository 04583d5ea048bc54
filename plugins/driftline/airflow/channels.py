"""The ways in which a message leaves: email, Slack, a webhook, an Airflow notifier, or the task's log."""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

import requests
from airflow.sdk import BaseNotifier, Context

from driftline.airflow.connections import find_connection
from driftline.airflow.messages import Message
from driftline.config.monitor import Channel, Monitor
from driftline.errors import DeliveryError
from driftline.results.history import Notice

log = logging.getLogger(__name__)

Channels = dict[str, Callable[[Notice], None]]

_TIMEOUT_SECONDS = 30
# What goes into a notifier's fields that were left empty.
_NOTIFIER_DEFAULTS = {
    "subject": "{{ alert.title }}",
    "html_content": "{{ alert.html }}",
    "message": "{{ alert.text }}",
    "text": "{{ alert.text }}",
}


def open_channels(monitor: Monitor, notifiers: Iterable[Sequence[BaseNotifier]], context: Context) -> Channels:
    """`notifiers` holds a list for each of the monitor's alert tasks. The keys say what has been sent where."""
    senders = dict(map(_sender, monitor.alerts))
    for listed in notifiers:
        keys = [_notifier_key(notifier) for notifier in listed]
        for place, (key, notifier) in enumerate(zip(keys, listed, strict=True)):
            senders[f"{key}-{keys[:place].count(key)}"] = partial(_notify, notifier, context)

    def send_with(sender: Callable[[Message], None], notice: Notice) -> None:
        sender(Message(monitor.name, notice))

    return {key: partial(send_with, sender) for key, sender in (senders or {"the log": _log}).items()}


def send_unrecorded(notice: Notice, channels: Channels) -> None:
    """For when the store that records deliveries is itself down."""
    for key, send in channels.items():
        try:
            send(notice)
        except Exception as error:
            log.error("Could not send to %s: %s", key, type(error).__name__)


def _sender(channel: Channel) -> tuple[str, Callable[[Message], None]]:
    if channel.slack:
        return f"slack {channel.slack}", partial(_post_to_slack, channel.slack)
    if channel.webhook:
        return f"webhook {channel.webhook}", partial(_post_to_webhook, channel.webhook)
    return f"email {', '.join(sorted(channel.email))}", partial(_send_email, channel)


def _log(message: Message) -> None:
    log.warning("%s", message.text)


def _send_email(channel: Channel, message: Message) -> None:
    from airflow.providers.smtp.hooks.smtp import SmtpHook

    if not find_connection(channel.conn_id).extra_dejson.get("from_email"):
        raise DeliveryError(f"the connection {channel.conn_id!r} names no sender. Add from_email to its extras")
    with SmtpHook(smtp_conn_id=channel.conn_id) as smtp:
        smtp.send_email_smtp(to=list(channel.email), subject=message.title, html_content=message.html)


def _post_to_slack(conn_id: str, message: Message) -> None:
    """The Slack provider keeps the address, or its secret end, in the connection's password."""
    connection = find_connection(conn_id)
    url = (connection.password or "").strip()
    if "://" not in url:
        base = _address(connection, "https") if connection.host else "https://hooks.slack.com/services"
        url = f"{base.rstrip('/')}/{url.lstrip('/')}".rstrip("/")
    _post(url, message.for_slack(), dict(connection.extra_dejson))


def _post_to_webhook(conn_id: str, message: Message) -> None:
    """As with Airflow's HTTP hook, the login is sent as basic authentication, and other extras as headers."""
    connection = find_connection(conn_id)
    options = dict(connection.extra_dejson)
    headers = {key: str(value) for key, value in options.items() if key not in ("proxy", "timeout", "verify")}
    login = (connection.login, connection.password or "") if connection.login else None
    _post(_address(connection, "http"), message.for_webhook(), options, headers=headers, auth=login)


def _address(connection: Any, default_scheme: str) -> str:
    """The host may be a whole URL. In a connection that was itself given as a URL, the schema holds the path."""
    host, schema = connection.host or "", connection.schema or ""
    schemes = [name for name in (schema, connection.conn_type) if name in ("http", "https")]
    parts = urlsplit(host if "://" in host else f"{[*schemes, default_scheme][0]}://{host}")
    if connection.port and not parts.port:
        parts = parts._replace(netloc=f"{parts.netloc}:{connection.port}")
    return parts._replace(path=parts.path or ("" if schema in schemes else schema)).geturl()


def _post(url: str, body: dict[str, Any], options: dict[str, Any], **request: Any) -> None:
    response = requests.post(
        url,
        json=body,
        timeout=float(options.get("timeout") or _TIMEOUT_SECONDS),
        proxies={"all": options["proxy"]} if options.get("proxy") else None,
        verify=options.get("verify", True),
        allow_redirects=False,  # following one would drop the body, and still end in 200
        **request,
    )
    if not 200 <= response.status_code < 300:
        raise DeliveryError(f"the server answered {response.status_code}")


def _notify(notifier: BaseNotifier, context: Context, message: Message) -> None:
    notifier = copy(notifier)  # a call overwrites its templates with what they render to
    for field, template in _NOTIFIER_DEFAULTS.items():
        if field in notifier.template_fields and not getattr(notifier, field):
            setattr(notifier, field, template)
    notifier({**context, "alert": message.for_notifier()})


def _notifier_key(notifier: BaseNotifier) -> str:
    fields = [getattr(notifier, field) for field in notifier.template_fields]
    spelt = json.dumps(fields, default=lambda value: type(value).__name__)
    return f"{type(notifier).__name__} {sha256(spelt.encode()).hexdigest()[:8]}"
