"""Tests for a number column that moved: its level, its spread, its precision, or at all."""

from dataclasses import replace

import numpy as np

from driftline.drift.profile import LEAST_SHIFT, Profile
from driftline.drift.signals import Finding, Signal, number, numbers
from driftline.drift.usual import learn, quantile
from driftline.results.check import Change


def shifts(profile: Profile) -> list[Signal]:
    """The most specific first."""
    return [test(profile) for test in (_level, _spread, _rounded)]


def come_alive(profile: Profile) -> Signal:
    """A constant column has left its value, though it may still centre on it."""
    table, resting = profile.table, profile.resting
    columns, shares = np.flatnonzero(~np.isnan(resting) & table.is_number), np.zeros(profile.filled.shape)
    if len(columns):
        off = np.abs(table.values[columns] - resting[columns, None]) > 0
        shares[:, columns] = table.total(off) / profile.filled[:, columns]
    # A dry spell does not make rainfall a constant, least of all a short one.
    least = profile.least_share(shares, np.where(profile.spells, 0.8 if profile.caution.youth else 0.3, 0.05))
    first_night = np.fmax.reduce(shares[:-1]) < shares[-1] / 4

    def explain(column: int) -> Finding:
        was, (low, high) = float(resting[column]), profile.percentiles[-1, column, [0, -1]]
        if low == high:
            return Finding(Change.MOVED, "was constant at {}, and is now {}".format(*numbers(was, low)))
        span = " to ".join(numbers(low, high))
        return Finding(Change.MOVED, f"has come alive: it was constant at {number(was)}, and now runs from {span}")

    scores = np.where(first_night, profile.usual_share(shares, least, 0).rise.clip(0, 2), 0)
    return Signal(scores, explain, "share of rows with another value", lambda column: shares[:, column])


def _level(profile: Profile) -> Signal:
    table, points, (low, high) = profile.table, profile.percentiles, profile.span
    # Ranks resist outliers, but a column that moves every night uses up their whole range. Its own unit has room.
    middle = points[..., 25:75].mean(axis=-1, dtype=float)
    width = high - low
    # The limit is nearer than for ranks, since a mean of the middle half has no outliers of its own.
    caution = replace(profile.caution, nightly=0.75 * profile.caution.nightly)
    least = np.where(profile.dominated, np.inf, width / 5)
    raw = learn(middle, profile.filled_noise * (width / 4) ** 2, least, caution, profile.suspected * width)
    # Only a burst that fills the night is news, and only in a column that had none.
    quiet = profile.bursts & ((profile.typical_shares.max(axis=1) < 0.98) | (profile.commonest[1][-1] > 0.1))
    scores = np.maximum(np.where(quiet, 0, profile.level.score), np.where(profile.steady, 0, raw.score))

    def explain(column: int) -> Finding:
        measure, course = "median", profile.median[:, column]
        if profile.dominated[column] or profile.commonest[1][-1, column] > 0.15:  # few values: the median jumps
            measure, course = "mean", points[:, column].mean(axis=-1, dtype=float)
        tonight, before = course[-1], float(quantile(course[:-1], 0.5))
        now, then = numbers(tonight, before)
        verb = "rose" if tonight > before else "fell"
        return Finding(Change.MOVED, f"{verb}: its {measure} is {now} (usually {then})")

    return Signal(np.where(table.is_number, scores, 0), explain, "median", lambda column: profile.median[:, column])


def _spread(profile: Profile) -> Signal:
    usual = profile.usual_mean(np.abs(profile.ranks), 1.2 * LEAST_SHIFT)
    low, high = profile.percentiles[..., 10], profile.percentiles[..., -11]

    def explain(column: int) -> Finding:
        now = " to ".join(numbers(low[-1, column], high[-1, column]))
        then = " to ".join(numbers(*(float(quantile(side[:-1, column], 0.5)) for side in (low, high))))
        verb = "spread out" if usual.rise[column] else "narrowed"
        return Finding(Change.MOVED, f"has {verb}: most rows run from {now} (usually {then})")

    scores = np.where(profile.table.is_number & profile.steady, usual.score, 0)
    return Signal(scores, explain, "width of the middle 80%", lambda column: high[:, column] - low[:, column])


def _rounded(profile: Profile) -> Signal:
    points = profile.percentiles
    shares = np.where(profile.filled > 0, (points == np.round(points)).mean(axis=-1), np.nan)
    typical = quantile(shares[:-1], 0.8)
    varied = (np.diff(points[-1]) != 0).sum(axis=-1) >= 4
    rounded = (
        (shares[-1] == 1) & (typical < 0.5) & varied & ~profile.dominated & (np.abs(points[-1]).max(axis=-1) < 1e6)
    )
    return Signal(
        np.where(rounded, np.minimum(profile.usual_share(shares, 1).rise, 1.5), 0),
        lambda _: Finding(Change.MOVED, "has lost its decimals: every value is a whole number"),
        "share of whole numbers",
        lambda column: shares[:, column],
    )
