"""A made-up table of orders, and a monitor that can be walked over it night by night."""

from datetime import timedelta

import numpy as np
import pandas as pd

from driftline.config.loading import parse_monitor
from driftline.monitoring.incidents import find_incidents
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.loop import run_check, run_retraining
from driftline.sources.frame import FrameSource
from driftline.store.history import Store

EPOCH = pd.Timestamp("2026-01-01", tz="UTC")


def day(number):
    return EPOCH + timedelta(days=number)


def orders(days, rows_a_day=300, seed=0, new_world_from=None):
    """From the day `new_world_from` on, `age` rises, and its effect on the label turns round."""
    rng, rows = np.random.default_rng(seed), days * rows_a_day
    frame = pd.DataFrame(
        {
            "ts": EPOCH + pd.to_timedelta(np.arange(rows) * 86_400 // rows_a_day, unit="s"),
            "price": rng.lognormal(3, 0.3, rows),
            "age": rng.normal(40, 10, rows),
            "noise": rng.normal(size=rows),
            "country": rng.choice(["de", "fr", "us"], rows, p=[0.4, 0.3, 0.3]),
        }
    )
    changed = on_days(frame, new_world_from) if new_world_from is not None else np.zeros(rows, bool)
    risk = 3 * (np.log(frame["price"]) - 3) + np.where(changed, -1, 1) * (frame["age"] - 40) / 10 - 1.2
    return frame.assign(age=frame["age"] + 12 * changed, label=(rng.random(rows) < 1 / (1 + np.exp(-risk))).astype(int))


def on_days(frame, first, until=10_000):
    return frame["ts"].between(day(first), day(until), inclusive="left")


def changed(frame, column, change, first, until=10_000):
    return frame.assign(**{column: frame[column].mask(on_days(frame, first, until), change(frame[column]))})


class Shop:
    """Nights are named by the day on which their window ends. Assign to `frame` to repair the data."""

    def __init__(self, frame, labels=None, store=None, **settings):
        retrain = {"candidates": ["linear"]} | settings.pop("retrain", {})
        base = {"name": "shop", "source": "unused", "time_column": "ts", "retrain": retrain}
        labelled = {"label_column": "label"} if "label" in frame or labels is not None else {}
        self.monitor = parse_monitor(base | labelled | settings)
        self.frame, self.labels = frame, labels
        self.history = (store or Store()).history(self.monitor.name)

    @property
    def job(self):
        source = FrameSource(self.frame, time_column="ts", timezone=self.monitor.timezone)
        labels = None if self.labels is None else FrameSource(self.labels, time_column=None, timezone="UTC")
        return Job(self.monitor, self.history, source, labels)

    def window(self, number):
        return self.monitor.calendar.window_at(day(number))

    def night(self, number, backfill=False):
        job, window = self.job, self.window(number)
        night = run_check(job, window, backfill=backfill)
        if night.decision.retrain and self.monitor.trains:
            run_retraining(job, window)
        return night

    def nights(self, first, last):
        return [self.night(number) for number in range(first, last + 1, self.monitor.calendar.length.days)]

    @property
    def champion(self):
        return Journal.of(self.history).champion

    @property
    def incidents(self):
        return find_incidents(self.history.nights.all(), Journal.of(self.history))

    @property
    def told(self):
        return [notice.kind for notice in self.history.notices.all()]


def statuses(nights):
    return [night.status for night in nights]
