"""A notice in each channel's form. Column names and values are users' text, and stay text in all of them."""

from dataclasses import dataclass
from html import escape
from typing import Any

from driftline.airflow.addresses import page_url
from driftline.report.formats import prose
from driftline.results.history import Notice

WEBHOOK_VERSION = 1
_LINE_LENGTH = 400
_SLACK_LENGTH = 3_400  # Slack splits a message at 4,000 characters, and the link must fit too
# A notifier may write into HTML, Slack markup or a template of its own, and we cannot tell which.
_HARMLESS = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "{": "\N{FULLWIDTH LEFT CURLY BRACKET}",
        "}": "\N{FULLWIDTH RIGHT CURLY BRACKET}",
    }
)


@dataclass(frozen=True)
class Message:
    monitor: str
    notice: Notice

    @property
    def title(self) -> str:
        return f"[{self.notice.severity}] {_one_line(self.notice.title)}"

    @property
    def lines(self) -> list[str]:
        notice, verdict = self.notice, []
        if notice.status:
            auc = "" if notice.auc is None else f" AUC {notice.auc:.3f}"
            if auc:
                auc += "." if notice.auc_threshold is None else f" against a threshold of {notice.auc_threshold:.3f}."
            verdict = [f"Verdict on {notice.window.label}: {notice.status.replace('_', ' ')}.{auc}"]
        return [*verdict, *map(_one_line, notice.lines)]

    @property
    def url(self) -> str:
        return page_url(self.monitor, self.notice.report)

    @property
    def text(self) -> str:
        return "\n".join([self.title, *self.lines, self.url])

    @property
    def html(self) -> str:
        paragraphs = "".join(f"<p>{prose(line)}</p>" for line in self.lines)
        return f'<h3>{escape(self.title)}</h3>{paragraphs}<p><a href="{escape(self.url)}">{escape(self.url)}</a></p>'

    def for_slack(self) -> dict[str, Any]:
        body = escape("\n".join([self.title, *self.lines]), quote=False)
        if len(body) > _SLACK_LENGTH:
            body = body[:_SLACK_LENGTH].rpartition("\n")[0] + "\nMore in the report."
        return {"text": f"{body}\n{self.url}", "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

    def for_webhook(self) -> dict[str, Any]:
        """Chat servers show `text` as it comes. Programs get the exact names in `columns`."""
        return {"version": WEBHOOK_VERSION, **self._facts(), "columns": list(self.notice.columns)}

    def for_notifier(self) -> dict[str, Any]:
        columns = [_one_line(column).translate(_HARMLESS) for column in self.notice.columns]
        return {**self._facts(), "columns": columns, "html": self.html.replace("{", "&#123;")}

    def _facts(self) -> dict[str, Any]:
        notice = self.notice
        return {
            "monitor": self.monitor,
            "kind": notice.kind.value,
            "severity": notice.severity.value,
            "status": notice.status and notice.status.value,
            "window_start": notice.window.start.isoformat(),
            "window_end": notice.window.end.isoformat(),
            "auc": notice.auc,
            "auc_threshold": notice.auc_threshold,
            "title": self.title,
            "text": self.text.translate(_HARMLESS),
            "url": self.url,
        }


def _one_line(text: str) -> str:
    """Line breaks and other control characters are spelt out, so that no value can pose as a line of ours."""
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[: _LINE_LENGTH + 1])
    return line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}\N{HORIZONTAL ELLIPSIS}"
