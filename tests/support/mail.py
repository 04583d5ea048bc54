"""Servers on loopback that keep the alerts sent to them."""

import json
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from aiosmtpd.controller import Controller

from tests.support.postgres import free_port


class Mailbox:
    def __init__(self):
        self.port, self.messages = free_port(), []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def connection(self):
        """The value of an AIRFLOW_CONN_* variable."""
        extra = {"from_email": "driftline@example.com", "disable_tls": True, "disable_ssl": True}
        return json.dumps({"conn_type": "smtp", "host": "127.0.0.1", "port": self.port, "extra": extra})


@contextmanager
def smtp_server():
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, ready_timeout=60)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


class Inbox(ThreadingHTTPServer):
    """Takes JSON posts. Set `status` to refuse them, or clear `answering` to leave them hanging."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.answering = 200, Event()
        self.messages, self.requests = [], []
        self.answering.set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.server.answering.is_set():
            self.server.answering.wait()
            return
        if self.server.status == 200:
            self.server.messages.append(body)
            self.server.requests.append((self.path, self.headers))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@contextmanager
def http_server():
    with Inbox() as inbox:
        Thread(target=inbox.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield inbox
        finally:
            inbox.answering.set()
            inbox.shutdown()
