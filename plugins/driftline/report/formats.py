"""How numbers, times and sentences are written on a page. Each function is a template filter."""

import re
from datetime import datetime, time

from markupsafe import Markup, escape

from driftline.results.check import Extent
from driftline.results.training import Span

UNKNOWN = "\N{EN DASH}"


def auc(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.3f}"


def percent(share: float | None) -> str:
    """Never rounds a few rows to none, nor most rows to all."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def p_value(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return "<0.001" if value < 0.001 else f"{value:.2g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d}" if when.time() == time() else f"{when:%Y-%m-%d %H:%M}"


def period(rows: Extent | Span) -> str:
    if rows.start is None or rows.end is None:
        return ""
    first, last = rows.start.date(), rows.end.date()
    return f"{first}" if first == last else f"{first} to {last}"


def prose(sentence: str) -> Markup:
    """Escape a sentence, and set what it quotes in backticks as code."""
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence)))
    return Markup(f'<span class="prose">{marked}</span>')


def sentence(text: str) -> str:
    """Start with a capital and end with a full stop, whether or not the text came so."""
    return text[:1].upper() + text[1:] + ("" if not text or text.endswith((".", "?", "!")) else ".")
