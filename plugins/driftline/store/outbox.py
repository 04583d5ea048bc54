"""Which notice has reached which channel."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, func, or_, select, update

from driftline.store.history import History
from driftline.store.schema import deliveries

# A sender that has held a claim this long is taken for dead.
CLAIM_LASTS = timedelta(minutes=15)
_NOBODY = ""  # stands in for a channel while a monitor has none, so that its first one gets no old notices


class Outbox:
    def __init__(self, history: History) -> None:
        self._history, self._database = history, history.database
        self._mine = deliveries.c.monitor == history.name

    def address(self, channels: Sequence[str]) -> None:
        """Owe each new notice to these channels. A channel that is added later gets no old notices."""
        with self._history.locked(), self._database.transaction() as connection:
            addressed = connection.scalar(select(func.max(deliveries.c.number)).where(self._mine)) or 0
            for number in range(addressed + 1, self._history.notices.next_number()):
                for channel in channels or [_NOBODY]:
                    row = {"monitor": self._history.name, "number": number, "channel": channel}
                    self._database.upsert(deliveries, row, overwrite=False)

    def owed(self, channel: str) -> list[int]:
        query = select(deliveries.c.number).where(*self._unsent(channel)).order_by(deliveries.c.number)
        with self._database.transaction() as connection:
            return list(connection.scalars(query))

    def claim(self, number: int, channel: str, sender: str) -> bool:
        """Whether `sender` may send this now. A retry of the same sender takes over its own claim."""
        now = datetime.now(UTC)
        claimant, since = deliveries.c.claimed_by, deliveries.c.claimed_at
        free = or_(claimant.is_(None), claimant == sender, since < now - CLAIM_LASTS)
        return self._update(number, channel, free, claimed_by=sender, claimed_at=now)

    def release(self, number: int, channel: str) -> None:
        self._update(number, channel, claimed_by=None)

    def confirm(self, number: int, channel: str) -> None:
        self._update(number, channel, delivered_at=datetime.now(UTC))

    def _unsent(self, channel: str) -> list[ColumnElement[bool]]:
        return [self._mine, deliveries.c.channel == channel, deliveries.c.delivered_at.is_(None)]

    def _update(self, number: int, channel: str, *conditions: ColumnElement[bool], **values: object) -> bool:
        statement = update(deliveries).where(*self._unsent(channel), deliveries.c.number == number, *conditions)
        with self._database.transaction() as connection:
            return connection.execute(statement.values(values)).rowcount == 1
