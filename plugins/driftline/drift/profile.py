"""What each column looks like on each night. Arrays are (nights, columns) unless they say otherwise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftline.drift.signals import rows as in_words
from driftline.drift.table import EMPTY, Table
from driftline.drift.usual import INCIDENT_NIGHTS, Caution, Usual, angle, learn, quantile
from driftline.drift.values import Array

LEAST_SHIFT = 0.3  # in standard deviations of the rows
_STEADY = 0.2  # the most that a steady column moves between nights, in the same unit
_SUSPECTED = 0.06  # what any column may move between nights, until the reference shows otherwise
_POINTS = 100
PAST, TONIGHT = slice(-1), slice(-1, None)


@dataclass(frozen=True)
class Profile:
    table: Table
    caution: Caution
    timed: bool

    @cached_property
    def filled(self) -> Array:
        return self.table.sizes[:, None] - self.table.counts[..., EMPTY]

    @cached_property
    def empty_share(self) -> Array:
        return 1 - self.filled / self.table.sizes[:, None]

    @cached_property
    def shares(self) -> Array:
        """(nights, columns, bins), of the filled rows."""
        return self.table.counts[..., :EMPTY] / self.filled[..., None]

    @cached_property
    def percentiles(self) -> Array:
        """(nights, columns, 100): a night's values in small, from which most measures are read."""
        positions = (self.filled[..., None] * ((np.arange(_POINTS) + 0.5) / _POINTS)).astype(np.int32)
        nights = zip(self.table.nights, positions, strict=True)
        return np.stack([np.take_along_axis(np.sort(self.table.values[:, rows]), at, axis=1) for rows, at in nights])

    @cached_property
    def median(self) -> Array:
        return self.percentiles[..., _POINTS // 2].astype(float)

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """For each column, the lowest and highest value that most nights stay within."""
        low, high = self.percentiles[:-1, :, 0], self.percentiles[:-1, :, -1]
        # Of a column that has just come alive, the last few nights are all that is known.
        low = np.where(np.isnan(self.resting), quantile(low, 0.2), np.fmin.reduce(low))
        high = np.where(np.isnan(self.resting), quantile(high, 0.8), np.fmax.reduce(high))
        return low.astype(float), high.astype(float)

    @cached_property
    def commonest(self) -> tuple[Array, Array]:
        """Each night's commonest value, and its share."""
        points, position = self.percentiles, np.arange(_POINTS, dtype=np.int8)
        fresh = np.diff(points, prepend=np.nan) != 0
        run = position + 1 - np.maximum.accumulate(position * fresh, axis=-1)
        value = np.take_along_axis(points, run.argmax(axis=-1)[..., None], axis=-1)[..., 0]
        return value, np.where(self.filled > 0, run.max(axis=-1) / _POINTS, np.nan)

    @cached_property
    def dominated(self) -> Array:
        """The columns that mostly hold one value, such as rainfall. Their other values come in bursts."""
        commonest = np.nan_to_num(self.typical_shares).argmax(axis=1)
        shares = self.shares[:-1, np.arange(len(commonest)), commonest]
        top = self.commonest[1][:-1]
        come_alive = (top[-INCIDENT_NIGHTS:] < 0.15).all(axis=0)
        return (quantile(shares, 0.6) >= 0.7) & (quantile(top, 0.6) >= 0.65) & ~come_alive

    @cached_property
    def resting(self) -> Array:
        """The one value that a column held on every night, up to the last few. NaN for all other columns."""
        nights = len(self.table.nights) - 1
        early = self.table.values[:, : self.table.bounds[nights - min(INCIDENT_NIGHTS, nights // 2)]]
        low, high = np.fmin.reduce(early, axis=1), np.fmax.reduce(early, axis=1)
        return np.where(low == high, low, np.nan)

    @cached_property
    def has_range(self) -> Array:
        """The number columns that have varied for long enough to have a usual size."""
        return self.table.is_number & np.isnan(self.resting)

    @cached_property
    def standardized(self) -> Array:
        """(columns, rows), with mean 0 and variance 1 within each night, outliers pulled in, and 0 where empty."""
        result = np.empty_like(self.table.values)
        for rows, points in zip(self.table.nights, self.percentiles, strict=True):
            low, middle, high = (points[:, [at]] for at in (1, _POINTS // 2, -2))
            cells = (np.minimum(np.maximum(self.table.values[:, rows], low), high) - middle) / (high - low)
            cells[np.isnan(cells)] = 0
            cells -= cells.mean(axis=1, keepdims=True)
            scale = np.sqrt(np.einsum("ij,ij->i", cells, cells) / cells.shape[1])
            np.multiply(cells, np.where(scale > 0, 1 / scale, 0)[:, None], out=result[:, rows])
        return result

    @cached_property
    def smoothness(self) -> Array:
        """The correlation of each row with the next in time: near 1 for the weather, near 0 for people's ages."""
        if not self.timed:
            return np.zeros(self.filled.shape)
        nights = (self.standardized[:, rows] for rows in self.table.nights)
        return np.stack([np.einsum("ij,ij->i", cells[:, 1:], cells[:, :-1]) / cells.shape[1] for cells in nights])

    def clustering(self, marks: Array, nights: slice, luck: float = 0) -> Array:
        """For each line of the (lines, rows) `marks`, how far marked rows come together within nights, from 0 to 1.

        `luck` standard errors are taken off, where a handful of marks must prove nothing.
        """
        flips, by_chance = np.zeros((2, len(marks)))
        for rows in self.table.nights[nights] if self.timed else ():
            night = marks[:, rows]
            count = night.sum(axis=1, dtype=np.int32)
            flips += (night[:, 1:] != night[:, :-1]).sum(axis=1, dtype=np.int32)
            by_chance += 2 * count * (1 - count / night.shape[1])
        return ((by_chance - flips - luck * np.sqrt(by_chance)) / (by_chance + 2)).clip(0, 1)

    def rows(self, column: int, share: float) -> str:
        """Words for a share of a column's filled rows."""
        return in_words(share, "filled row" if self.empty_share[-1, column] > 0.1 else "row")

    def together(self, marks: Array) -> Array:
        """The columns whose marked rows come in spells tonight, as nature makes them. Most faults strike at random."""
        return self.spells & (self.clustering(marks, TONIGHT) > 0.15)

    @cached_property
    def spells(self) -> Array:
        """The columns whose values come in spells, as the weather's do, so that a night is like very few rows."""
        bins, usual = self.table.bins, np.nan_to_num(self.typical_shares)
        middle = (usual.cumsum(axis=1) < 0.5).sum(axis=1).astype(np.uint8)[:, None]
        sides = [(bins > middle) & (bins != EMPTY), bins < middle]
        before, tonight = (
            np.max([self.clustering(side, part, luck=2) for side in sides], axis=0) for part in (PAST, TONIGHT)
        )
        # A column that has been constant, or hardly been seen, may show its nature only tonight.
        unknown = (usual.max(axis=1) > 0.97) | (self.caution.youth > 0.3)
        found = np.where(unknown, np.maximum(before, tonight) > 0.1, before > 0.28 - 0.4 * self.caution.youth)
        return found | (self.gaps & (self.caution.youth > 0))

    @cached_property
    def roaming(self) -> Array:
        """The columns whose spells move whole nights. Those of a steady column are only batches, such as baskets."""
        return self.spells & ~self.steady

    @cached_property
    def bursts(self) -> Array:
        """The columns that rest at one value and leave it for hours at a time, such as rainfall."""
        return self.dominated & self.spells

    @cached_property
    def noise(self) -> Array:
        """The sampling variance of a mean over a night's rows. Rows of one entity count for less, if alike."""
        sizes, entities = self.table.sizes[:, None], self.table.entities
        if entities is None:
            return np.broadcast_to(1 / sizes, self.filled.shape)
        order = np.argsort(entities, kind="stable")
        pairs = np.flatnonzero(np.diff(entities[order]) == 0)[:5_000]
        first, second = (self.table.bins[:, order[pairs + step]].astype(float) for step in (0, 1))
        likeness = np.nan_to_num(
            1 - ((first - second) ** 2).sum(axis=1) / len(pairs) / (2 * self.table.bins.var(axis=1))
        )
        company = np.array([(np.bincount(entities[rows]) ** 2).sum() for rows in self.table.nights])[:, None] / sizes
        return (1 + (company - 1) * likeness.clip(0, 1)) / sizes

    @cached_property
    def filled_noise(self) -> Array:
        return self.noise / (1 - self.empty_share)

    @cached_property
    def suspected(self) -> Array:
        """How much each column is taken to move between nights, while the reference is too young to show it."""
        lumpy = self.dominated | ~self.table.is_number
        return np.where(self.spells, 1 + self.caution.youth, _SUSPECTED * (1 + lumpy * self.caution.youth))

    def usual_share(self, shares: Array, least: Array | float, suspected: Array | float = _SUSPECTED) -> Usual:
        """The usual range of a share of the filled rows, as angles."""
        return learn(angle(shares), self.filled_noise, least * self.sparseness, self.wary, suspected)

    @cached_property
    def typical_shares(self) -> Array:
        """(columns, bins)."""
        counts = self.table.counts[:-1, :, :EMPTY].sum(axis=0)
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def ranks(self) -> Array:
        """(columns, bins): each bin's place among the reference's values, from -0.5 to 0.5."""
        return self.typical_shares.cumsum(axis=1) - self.typical_shares / 2 - 0.5

    def usual_mean(self, weights: Array, least: float) -> Usual:
        """The usual range of the mean of a (columns, bins) weight, in standard deviations of the rows."""
        mean = (self.typical_shares * weights).sum(axis=1, keepdims=True)
        deviation = np.sqrt((self.typical_shares * (weights - mean) ** 2).sum(axis=1)).clip(0.1)
        means = (self.shares * weights).sum(axis=2) / deviation
        return learn(means, self.filled_noise, least * self.sparseness, self.caution, self.suspected)

    @cached_property
    def level(self) -> Usual:
        return self.usual_mean(self.ranks, LEAST_SHIFT)

    @cached_property
    def gaps(self) -> Array:
        """The columns that are by nature empty for hours at a time, such as gusts of wind."""
        empty = self.table.bins == EMPTY
        some = quantile(self.empty_share[:-1], 0.75) > 0.02 * (1 - self.caution.youth)
        return some & (self.clustering(empty, PAST, luck=1) > 0.17 - 0.1 * self.caution.youth)

    @cached_property
    def scattered(self) -> Array:
        """The columns whose gaps come in spells by nature, but tonight are many more and strike at random."""
        share = self.empty_share[-1]
        many = (share > quantile(self.empty_share[:-1], 0.5) + 0.25) & (share < 0.7) & (self.filled[-1] >= 100)
        found = self.gaps & many & (self.caution.youth == 0)
        empty = self.table.bins[found] == EMPTY
        found[found] = self.clustering(empty, TONIGHT) < self.clustering(empty, PAST) / 3
        return found

    @cached_property
    def emptiness(self) -> Usual:
        outage = self.together(self.table.bins == EMPTY)
        least = self.least_share(self.empty_share, np.where(outage, 0.15, 0.05))
        # Gaps are the commonest fault, so lean towards reporting them where nature makes none.
        young_weather = self.spells & (self.caution.youth > 0.3) & (self.empty_share[-1] < 0.3)
        natural = self.gaps | outage | young_weather | (quantile(self.empty_share[:-1], 0.5) > 0.5)
        caution = replace(self.wary, nightly=np.where(natural, 1.1, 0.7) * self.wary.nightly)
        return learn(angle(self.empty_share), self.noise, least, caution, np.where(natural, 1, _SUSPECTED))

    @cached_property
    def wary(self) -> Caution:
        """For shares. A count near zero is further from normal than its angle makes it look."""
        return replace(self.caution, sampling=self.caution.sampling + 1)

    @staticmethod
    def least_share(shares: Array, points: Array | float = 0.05) -> Array:
        """The smallest change of a share that matters, as an angle: `points` near 0 or 1, about 0.15 near a half."""
        typical = quantile(shares[:-1], 0.5)
        typical = np.minimum(typical, 1 - typical)
        return np.fmax(angle(typical + points) - angle(typical), LEAST_SHIFT)

    @cached_property
    def sparseness(self) -> Array:
        """In a mostly empty column a change touches few rows, so it must be this many times larger to matter."""
        return np.fmax(1 - quantile(self.empty_share[:-1], 0.5), 0.1) ** -0.5

    @cached_property
    def mix(self) -> Usual:
        """The usual share of each bin of each category column, with (columns, bins) flattened."""
        columns = list(self.table.labels)
        shares = self.shares[:, columns].reshape(len(self.shares), -1)
        noise, suspected, sparseness = (
            np.repeat(part[..., columns], EMPTY, axis=-1)
            for part in (self.filled_noise, self.suspected, self.sparseness)
        )
        return learn(angle(shares), noise, self.least_share(shares) * sparseness, self.wary, suspected)

    @cached_property
    def steady(self) -> Array:
        """The columns that look much the same every night."""
        moves = np.nan_to_num(self.level.nightly)
        moves[list(self.table.labels)] = np.nan_to_num(self.mix.nightly).reshape(-1, EMPTY).max(axis=1)
        unproven = self.bursts | (self.spells & (self.caution.youth > 0.3))
        return (np.fmax(moves, self.emptiness.nightly) <= _STEADY) & ~unproven
