"""Sends each notice to each channel once."""

import logging
from collections.abc import Callable, Mapping

from driftline.errors import DeliveryError, DriftlineError
from driftline.monitoring.notices import crash_notice
from driftline.results.history import Notice, Window
from driftline.store.history import History
from driftline.store.outbox import Outbox

log = logging.getLogger(__name__)


def deliver(history: History, channels: Mapping[str, Callable[[Notice], None]], sender: str) -> int:
    """Send what is owed, in order, and return how many messages went out.

    The keys of `channels` must stay the same from run to run, and `sender` from try to try. A channel that fails
    keeps its notices for the next call, and does not hold up the others.
    """
    outbox = Outbox(history)
    outbox.address(list(channels))
    sent, failures = 0, []
    for channel, send in channels.items():
        for number in outbox.owed(channel):
            notice = history.notices.get(number)
            if notice is None or not outbox.claim(number, channel, sender):
                break
            try:
                send(notice)
            except Exception as error:
                outbox.release(number, channel)
                # A client's own message may quote a webhook's secret address.
                failures.append(f"{channel}: {error if isinstance(error, DriftlineError) else type(error).__name__}")
                break
            outbox.confirm(number, channel)
            log.info("Sent to %s: %s", channel, notice.title)
            sent += 1
    if failures:
        raise DeliveryError(f"Alerts of {history.name} were not delivered, and are kept. " + "; ".join(failures))
    return sent


def record_crash(history: History, window: Window, error: BaseException | None, *, backfill: bool = False) -> None:
    """Note that a window's check crashed. A run of such nights makes one notice, and a past night none."""
    with history.locked():
        info = history.info()
        if backfill or history.judged_until(window.end) > window.end or (info and info.crashed_on):
            return
        history.update_info(crashed_on=window.end)
        history.notices.add(crash_notice(history.name, window, error))


def record_retraining_crash(
    history: History, window: Window, error: BaseException | None, *, backfill: bool = False
) -> None:
    """Note once that a window's retraining crashed. The night's verdict stands."""
    if not backfill:
        record_once(history, crash_notice(history.name, window, error, retraining=True))


def record_once(history: History, notice: Notice) -> None:
    with history.locked():
        if all(told.title != notice.title for told in history.notices.all()):
            history.notices.add(notice)
