"""Put every column through every test of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftline.drift.categories import mix, new_values
from driftline.drift.guards import guards
from driftline.drift.profile import Profile
from driftline.drift.relations import out_of_order, untied
from driftline.drift.shifts import come_alive, shifts
from driftline.drift.signals import Finding, Signal
from driftline.drift.table import Table
from driftline.drift.usual import Caution
from driftline.drift.values import Array
from driftline.results.check import Change

_BLOCK = 500  # columns at a time, so that time and memory grow in step with their number
_VISIBLE = 0.4  # a score from which a column's own change is worth telling
_PLAIN = 3  # and one from which a test has seen its change plainly, however high another scores


@dataclass(frozen=True)
class Reading:
    """How one column fared."""

    score: float
    steady: bool
    signal: Signal  # the test that describes it best
    position: int  # of the column in that signal

    @property
    def flagged(self) -> bool:
        return self.score > 1

    @property
    def course(self) -> Array:
        return self.signal.course(self.position)

    @property
    def urgency(self) -> tuple[bool, float, float]:
        """The world moves columns by itself, and sometimes far, so any other plain change is the likelier cause."""
        weight = 2 * self.score - 0.8
        if self.finding.routine:
            weight = min(self.score / 2, 2)
        elif self.finding.change in (Change.MOVED, Change.OUT_OF_RANGE):
            weight = min(self.score, 2.5)
        return self.finding.broken, weight, self.score

    @cached_property
    def finding(self) -> Finding:
        if self.signal.scores[self.position] < _VISIBLE:
            return Finding(Change.RELATION, "looks as usual alone, but not together with the other columns")
        return self.signal.explain(self.position)


def survey(table: Table, caution: Caution, timed: bool) -> list[Reading]:
    blocks = np.array_split(np.arange(len(table.names)), -(-len(table.names) // _BLOCK))
    parts = [table] if len(blocks) == 1 else (table.select(columns) for columns in blocks)
    return [reading for part in parts for reading in _read(Profile(part, caution, timed))]


def _read(profile: Profile) -> Iterator[Reading]:
    faults = guards(profile)
    faulty = np.max([signal.scores for signal in faults], axis=0) > 1
    changes = [new_values(profile), out_of_order(profile), untied(profile, faulty), mix(profile), *shifts(profile)]
    alive = come_alive(profile)
    signals = [*faults, alive, *changes]
    scores = np.nan_to_num([signal.scores for signal in signals], posinf=0)
    for column, own in enumerate(scores.T):
        flagging = [signal for signal, score in zip(signals, own, strict=True) if score > 1]
        broken = (signal for signal in flagging if signal.explain(column).broken)
        # The most specific test, unless it saw only the edge of something that another saw plainly.
        enough = min(own.max() / 2, _PLAIN)
        plain = (signal for signal in flagging if signal.scores[column] >= enough or signal is alive)
        nearest = max(changes, key=lambda signal: signal.scores[column])
        signal = next(broken, None) or next(plain, nearest)
        yield Reading(float(own.max()), bool(profile.steady[column]), signal, column)
