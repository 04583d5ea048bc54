"""Tests of the columns that are set aside. They must differ between windows, so only a fault is worth telling."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from driftline.drift import charts
from driftline.drift.columns import COUNTER, ID, KEY
from driftline.drift.guards import emptied
from driftline.drift.nights import Nights
from driftline.drift.profile import Profile
from driftline.drift.signals import Finding, quoted
from driftline.drift.table import Table
from driftline.drift.usual import Caution
from driftline.drift.values import factorize, label
from driftline.results.check import Change, Culprit


def emptied_columns(presence: Table, nights: Nights, caution: Caution) -> Iterator[Culprit]:
    signal = emptied(Profile(presence, caution, timed=bool(nights.starts)))
    for column in np.flatnonzero(signal.scores > 1).tolist():
        if (finding := signal.explain(column)).broken:
            course = charts.course(signal.measure, nights.starts, signal.course(column))
            yield replace(finding.about(presence.names[column]), course=course)


def stuck_ids(old: pd.DataFrame, new: pd.DataFrame, set_aside: Mapping[Hashable, str]) -> Iterator[Culprit]:
    for name, reason in set_aside.items():
        if reason not in (ID, KEY, COUNTER) or name not in new.columns:
            continue
        codes, values = factorize(new[name])
        if len(values) != 1 or values[0] == "" or (codes < 0).any():  # gaps have a test of their own
            continue
        # One batch may fill a small window, if the reference has batches of that size.
        if 0 < np.bincount(factorize(old[name])[0] + 1)[1:].max(initial=0) < len(new) / 4:
            yield Finding(Change.STUCK, f"is stuck at {quoted(label(values[0]))}", broken=True).about(name)
