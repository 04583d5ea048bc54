"""The usual range of a measure, learned from its value on each night of the reference."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from driftline.drift.values import Array

INCIDENT_NIGHTS = 5
"""A run of up to this many odd nights is an incident, and does not count as usual. A longer one does."""

GROWN = 10
"""With fewer nights than this, the reference cannot be trusted to have shown how much its nights vary."""

_FALSE_ALARMS = 0.002  # from sampling alone, over all measures of one check
_MEASURES_A_COLUMN = 8
_NIGHTLY = 5.4
_BEYOND_SEEN = 1.5


@dataclass(frozen=True)
class Caution:
    """How many standard deviations make a change significant."""

    sampling: float
    nightly: Array | float  # wider, since real nights have heavy tails
    youth: float  # from 1 for a single night to 0 for a grown reference, or one with no times

    @classmethod
    def of(cls, columns: int, checks: int, nights: int | None) -> "Caution":
        def deviations(tests: int) -> float:
            return -NormalDist().inv_cdf(_FALSE_ALARMS / (2 * _MEASURES_A_COLUMN * tests))

        sampling = deviations(max(columns, 1) * checks)
        # Heavy tails thin out slowly, so this limit must grow faster with the number of tests than the other.
        nightly = _NIGHTLY * (max(columns, 20) / 20) ** 0.1 * checks**0.2
        if nights is None:
            return cls(sampling, nightly, 0)
        return cls(sampling, nightly * (1 + 3 / (nights + 2)) / 1.1, max(0, (GROWN - nights) / (GROWN - 1)) ** 2)


@dataclass(frozen=True)
class Usual:
    """Each array has one entry a measure, except `values` and `ordinary`, which have a row a night."""

    values: Array  # the last row is the current window
    ordinary: Array  # False for the nights of an incident, and for those with no value
    centre: Array
    below: Array  # how far from the centre a night may fall
    above: Array
    nightly: Array  # the standard deviation between nights, sampling aside

    @property
    def rise(self) -> Array:
        """Tonight's distance above the centre, where 1 is the limit."""
        return np.nan_to_num(np.maximum(self.values[-1] - self.centre, 0) / self.above)

    @property
    def fall(self) -> Array:
        return np.nan_to_num(np.maximum(self.centre - self.values[-1], 0) / self.below)

    @property
    def score(self) -> Array:
        return np.maximum(self.rise, self.fall)

    def highest(self, values: Array) -> Array:
        """Of any other nightly values, over the ordinary nights."""
        return np.where(self.ordinary, values[:-1], -np.inf).max(axis=0)


def learn(values: Array, noise: Array, least: Array | float, caution: Caution, suspected: Array | float = 0) -> Usual:
    """Judge (nights, measures) `values`, whose sampling variance is `noise`.

    A change smaller than `least` never counts. While the reference is young, nights are taken to vary by at least
    the `suspected` standard deviation.
    """
    known = np.isfinite(values[:-1]) & np.isfinite(noise[:-1])
    past, past_noise = np.where(known, values[:-1], 0.0), np.where(known, noise[:-1], 0.0)

    def among(nights: Array) -> Usual:
        count = nights.sum(axis=0)
        centre, typical_noise = ((part * nights).sum(axis=0) / count for part in (past, past_noise))
        gaps = (past - centre) * nights
        between = np.maximum((gaps**2).sum(axis=0) / np.maximum(count - 1, 1) - typical_noise, 0)
        # Rows come in batches, so a small night varies more than its number of rows alone explains.
        smallness = np.sqrt(np.fmax(noise[-1] / typical_noise, 1))
        nightly = caution.nightly**2 * np.maximum(between * smallness, caution.youth * np.square(suspected))
        reach = np.maximum(np.sqrt(nightly + caution.sampling**2 * (noise[-1] + typical_noise / count)), least)
        # What an ordinary night has shown is no news, however rare.
        slack = 2 * np.sqrt(past_noise)
        below, above = (np.maximum(reach, _BEYOND_SEEN * (side - slack).max(axis=0)) for side in (-gaps, gaps))
        return Usual(values, nights, centre, below, above, np.sqrt(between))

    suspects = _oddest_run(past, known)
    if not suspects.any():
        return among(known)
    rest = among(known & ~suspects)
    outside = (past > rest.centre + 0.8 * rest.above) | (past < rest.centre - 0.8 * rest.below)
    return among(known & ~(suspects & outside))


def _oddest_run(past: Array, known: Array) -> Array:
    """For each measure, the run of nights that lies farthest from the median."""
    length = min(INCIDENT_NIGHTS, len(past) // 4)
    if not length:
        return np.zeros(past.shape, bool)
    oddness = np.where(known, np.abs(past - quantile(np.where(known, past, np.nan), 0.5)), 0)
    start = np.lib.stride_tricks.sliding_window_view(oddness, length, axis=0).sum(axis=-1).argmax(axis=0)
    night = np.arange(len(past))[:, None]
    # Where last night ends a full run of odd nights, tonight would be one too many for an incident.
    seen = np.where(known, oddness, np.nan)
    odd = np.fmin.reduce(seen[-length:]) > 3 * quantile(seen, 0.5)
    lasting = (length == INCIDENT_NIGHTS) & known[-length] & odd
    return (night >= start) & (night < start + length) & (known.sum(axis=0) > 3) & ~lasting


def quantile(values: Array, share: float, axis: int = 0) -> Array:
    """Skips NaN, as numpy.nanquantile does, without its loop in Python."""
    position = np.round(share * np.maximum((~np.isnan(values)).sum(axis=axis, keepdims=True) - 1, 0)).astype(int)
    return np.take_along_axis(np.sort(values, axis=axis), position, axis=axis).squeeze(axis)


def angle(share: Array | float) -> Array:
    """On this scale a share of n rows has variance 1/n, whatever its size."""
    return 2 * np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def share_of(angles: Array) -> Array:
    return np.sin(angles / 2) ** 2
