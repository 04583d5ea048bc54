"""Cuts time into windows on a time zone's wall clock, so that a day may have 23 or 25 hours."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

from driftline.errors import ConfigError
from driftline.results.history import Window

DAY = timedelta(days=1)
SHORTEST_WINDOW = timedelta(minutes=5)


def fits_the_day(length: timedelta) -> bool:
    return length >= SHORTEST_WINDOW and not (length % DAY and DAY % length)


@dataclass(frozen=True)
class Calendar:
    length: timedelta
    zone: ZoneInfo

    def moment(self, value: datetime | date | str) -> datetime:
        """A moment with this zone's offset. One that names no zone is taken to be in this one."""
        try:
            moment = datetime.fromisoformat(str(value))
        except ValueError:
            raise ConfigError(f"{value!r} is not a date. Write it as 2026-01-31 or 2026-01-31T06:00") from None
        instant = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        # A fixed offset keeps comparisons exact in the hour that a zone repeats.
        return instant.astimezone(timezone(instant.astimezone(self.zone).utcoffset() or timedelta(0)))

    def window_at(self, value: datetime | date | str) -> Window:
        """The newest window that is complete at this moment."""
        end = self._boundary_by(self.moment(value))
        if self.length >= DAY:
            return Window(self.moment(end.date() - self.length), end)
        return Window(self._boundary_by(self.moment(end - timedelta.resolution)), end)

    def before(self, window: Window) -> Iterator[Window]:
        """The windows before this one, newest first, without end."""
        while True:
            yield (window := self.window_at(window.start))

    def after(self, window: Window) -> Window:
        if self.length >= DAY:
            return self.window_at(self.moment(window.end).date() + self.length)
        ahead = window.end + self.length
        while (following := self.window_at(ahead)).end <= window.end:  # the clocks went back
            ahead += SHORTEST_WINDOW
        while following.start > window.end:  # or forward
            following = self.window_at(following.start)
        return following

    def _boundary_by(self, moment: datetime) -> datetime:
        midnight = datetime.combine(moment.date(), time())
        step = min(self.length, DAY)
        walls = [midnight + step * number for number in range(DAY // step)]
        boundaries = [self.moment(wall) for wall in walls]
        if step < DAY:
            second_passes = [(wall, self.moment(wall.replace(tzinfo=self.zone, fold=1))) for wall in walls]
            boundaries += [again for wall, again in second_passes if again.replace(tzinfo=None) == wall]
        return max(boundary for boundary in boundaries if boundary <= moment)
