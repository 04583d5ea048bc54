"""Tests for a column that looks as usual alone but has come loose from its rows, as after a faulty join."""

import numpy as np

from driftline.drift.profile import Profile
from driftline.drift.signals import Finding, Signal
from driftline.drift.table import BINS
from driftline.drift.usual import angle, learn, quantile
from driftline.drift.values import Array
from driftline.results.check import Change

_RELATED = 0.2  # a weaker correlation is no tie
_STRONG = 0.55  # nor is a column judged whose ties add up to less
_LEAST_FALL = 0.35
_ALIKE = 0.1  # columns that keep shares of their ties this close are equally suspect
_GROUPS = 6  # of a number's values, where ties of any shape are counted
_ROWS = 4_000  # enough to learn correlations from
_MOST_CULPRITS = 10


def out_of_order(profile: Profile) -> Signal:
    """A column that changes gradually with time now jumps about."""
    smoothness = np.where(profile.commonest[1] < 0.7, profile.smoothness, np.nan)
    low, tonight = quantile(smoothness[:-1], 0.18), smoothness[-1]
    # Sparser rows are further apart in time, and so less alike.
    thinning = np.maximum(np.median(profile.filled[:-1], axis=0) / profile.filled[-1], 1)
    low = np.maximum(low, 0) ** thinning
    error = np.sqrt(profile.filled_noise[-1])
    # On a calm day the readings of several stations differ more than each one changes. But each still repeats itself.
    values = profile.table.values[:, profile.table.split :]
    shuffled = values[:, np.random.default_rng(0).permutation(values.shape[1])]
    repeats, by_chance = (angle((cells[:, 1:] == cells[:, :-1]).mean(axis=1)) for cells in (values, shuffled))
    orderless = (tonight < 0.05 + 3 * error) & (repeats - by_chance < 4 * error)
    # A category may look smooth only because it comes in batches, and a night may have none.
    proven = low > np.where(profile.table.is_number, 0.25, 0.5) + 0.4 * profile.caution.youth
    scores = np.where(orderless & proven, np.nan_to_num((low - tonight) / (profile.caution.sampling * error)), 0)
    predicate = "jumps about from row to row, where it usually changes gradually with time"
    return Signal(
        scores.clip(0, 4),
        lambda _: Finding(Change.RELATION, predicate),
        "correlation of each row with the next",
        lambda column: smoothness[:, column],
    )


def untied(profile: Profile, flagged: Array) -> Signal:
    """A column no longer follows those that it usually does. The `flagged` columns have an explanation already."""
    table, cells = profile.table, profile.standardized
    sample = cells[:, : table.split : 1 + table.split // _ROWS]
    ties = sample @ sample.T / sample.shape[1]
    np.fill_diagonal(ties, 0)
    unfit = flagged | profile.roaming  # the weather's ties differ from day to day
    ties[(np.abs(ties) < _RELATED) | unfit | unfit[:, None]] = 0
    scores, courses, partners = np.zeros(len(ties)), np.full(profile.filled.shape, np.nan), np.zeros(len(ties), int)
    columns = np.flatnonzero(ties.any(axis=1))
    for _ in range(_MOST_CULPRITS):
        courses[:, columns] = _agreement(profile, ties, columns)
        partners[columns] = np.abs(ties[columns]).argmax(axis=1)
        course = courses[:, columns]
        typical = quantile(course[:-1], 0.5)
        least = np.arctanh(typical) - np.arctanh(np.minimum(typical - _LEAST_FALL, 0.6 * typical))
        noise, suspected = profile.filled_noise[:, columns], 3 * profile.suspected[columns]
        scores[columns] = learn(np.arctanh(course), noise, least, profile.caution, suspected).fall * (typical > _STRONG)
        loose = scores[columns] > 1
        if not loose.any():
            break
        # Its partners agree less too, but the column that came loose keeps the least of its ties.
        left = np.where(loose, np.abs(course[-1] / typical), np.inf)
        culprit = columns[left.argmin()]
        partner = partners[culprit]
        if (left[columns == partner] < left.min() + _ALIKE).any():
            # Two columns that have only each other lose the same. Their faint ties to the rest tell which one moved.
            rest = np.setdiff1d(np.flatnonzero(~unfit), columns[loose])
            culprit = min(culprit, partner, key=lambda column: _attachment(profile, column, rest))
        pair = np.array([culprit, partners[culprit]])
        # A category's codes are in no order, so their correlation changes with the mix while the tie itself holds.
        if not table.is_number[pair].all() and _attachment(profile, culprit, pair[1:]) > 0:
            scores[culprit] = 0
        columns = columns[loose & (columns != culprit)]
        ties[:, culprit], scores[columns] = 0, 0

    def explain(column: int) -> Finding:
        partner = partners[column]
        past, now = (
            np.mean(cells[column, part] * cells[partner, part]) for part in (slice(table.split), table.nights[-1])
        )
        figures = f"their correlation is {now:z.2f} (usually {past:z.2f})"
        return Finding(Change.RELATION, f"no longer follows `{table.names[partner]}` as it did: {figures}")

    return Signal(scores, explain, "correlation with related columns", lambda column: courses[:, column])


def _attachment(profile: Profile, column: int, others: Array) -> float:
    """Above 0 if tonight's rows keep most of the column's ties to the `others`, of whatever shape; below if not."""
    table = profile.table

    def groups(at: int) -> Array:
        if not table.is_number[at]:
            return table.bins[at].astype(np.intp)
        places = np.nan_to_num(profile.ranks[at] + 0.5) * _GROUPS
        return np.append(places.astype(np.intp), BINS - 1)[table.bins[at]]

    def seen_and_by_chance(pairs: Array) -> tuple[Array, Array]:
        seen = np.bincount(pairs, minlength=BINS**2).reshape(BINS, BINS) / len(pairs)
        return seen, np.outer(seen.sum(axis=1), seen.sum(axis=0))

    own, total = groups(column) * BINS, 0.0
    for other in others:
        before, tonight = map(seen_and_by_chance, np.split(own + groups(other), [table.split]))
        prior = 10 / table.split  # a pair of values that few rows hold says little
        weights = np.log((before[0] + prior) / (before[1] + prior))
        usual, now = ((weights * (seen - by_chance)).sum() for seen, by_chance in (before, tonight))
        total += now - usual / 3
    return total


def _agreement(profile: Profile, ties: Array, columns: Array) -> Array:
    """Each night's correlation of the columns with the sum of their partners."""
    result = []
    for rows in profile.table.nights:
        cells = profile.standardized[:, rows]
        own, partners = cells[columns], ties[columns] @ cells
        both, first, second = (
            np.einsum("ij,ij->i", *pair) for pair in ((own, partners), (own, own), (partners, partners))
        )
        result.append(both / np.sqrt(first * second))
    return np.clip(np.array(result, float), -0.99, 0.99)
