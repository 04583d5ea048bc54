"""Tests for what a faulty pipeline does to a column, and an AUC hardly sees.

`broken` stops retraining, so each test keeps it for what the world does not do by itself, and calls the rest drift.
"""

import numpy as np

from driftline.drift.profile import TONIGHT, Profile
from driftline.drift.signals import Finding, Signal, number, quoted, rows, size, usually
from driftline.drift.usual import angle, learn, quantile, share_of
from driftline.drift.values import HUGE, Array
from driftline.results.check import Change

_NINES = np.array([*(10**digits - 1 for digits in range(2, 10)), HUGE], np.float32)


def guards(profile: Profile) -> list[Signal]:
    """The most specific first."""
    tests = (_retyped, emptied, _stuck, _negated, _rescaled, _placeholder, _far_out, _shrunk, _piled_up)
    return [test(profile) for test in tests]


def _retyped(profile: Profile) -> Signal:
    table = profile.table
    shares = np.zeros(profile.filled.shape)
    for column, unread in table.unread.items():
        shares[:, column] = table.total(unread) / table.sizes
    usual = learn(angle(shares), profile.noise, 0.2, profile.caution)

    def explain(column: int) -> Finding:
        share = shares[-1, column]
        return Finding(Change.RETYPED, f"holds text that is not a number in {rows(share)}", broken=True)

    return Signal(usual.rise, explain, "share of rows that are not numbers", lambda column: shares[:, column])


def emptied(profile: Profile) -> Signal:
    usual, shares = profile.emptiness, profile.empty_share
    worst = usual.highest(shares)

    def explain(column: int) -> Finding:
        share = shares[-1, column]
        at_random = profile.clustering(np.isnan(profile.table.values[[column]]), TONIGHT)[0] < 0.15
        natural = profile.gaps[column] or (profile.roaming[column] and share < 0.8)
        if share == 1:
            broken = worst[column] < (0.5 if natural else 0.9)
        else:
            # How often an optional field is filled depends on the rows' mix, and only nights show how far that swings.
            optional = worst[column] > 0.15 and (not profile.timed or profile.caution.youth > 0.3)
            least = max(0.2, optional * (1 - worst[column]) * 2 / 3)
            broken = share - worst[column] >= least and (at_random or not natural)
        predicate = f"is empty in {rows(share)} {usually(share_of(usual.centre)[column])}"
        emptier = share > worst[column] or profile.scattered[column]
        return Finding(Change.EMPTIED if emptier else Change.MOVED, predicate, broken)

    scores = np.maximum(usual.score, 1.5 * profile.scattered)
    return Signal(scores, explain, "share of empty rows", lambda column: shares[:, column])


def _stuck(profile: Profile) -> Signal:
    value, shares = profile.commonest
    usual = profile.usual_share(shares, 0.5)
    worst = usual.highest(shares)
    # A calm spell is a column resting at its commonest value, and no fault.
    ends = np.fmin.reduce(profile.percentiles[:-1, :, 0]), np.fmax.reduce(profile.percentiles[:-1, :, -1])
    familiar = ((value[:-1] == value[-1]) & (shares[:-1] >= 0.3)).any(axis=0)
    unproven = np.zeros(len(worst), bool)
    if profile.caution.youth > 0.1:
        # A rate that is set once a day varies in a night made of several thin days, but row after row repeats it.
        stepwise = (np.diff(profile.table.values[:, : profile.table.split]) == 0).mean(axis=1) > 0.6
        unproven = (value[-1] == ends[0]) | (value[-1] == ends[1]) | (worst > 0.35) | stepwise
    glimpsed = profile.timed & (profile.empty_share[-1] > 0.8)  # its few rows may all come from one reading
    resting = (profile.roaming & (familiar | unproven)) | glimpsed
    chance = worst ** (0.25 / profile.filled_noise[-1])
    stopped = (worst <= 0.9) & (chance < 1e-3) & ~resting
    # A column that was once constant, has come alive since, and now holds a value that it never did.
    foreign = (shares[-2] < 0.5) & ((profile.percentiles[:-1] == value[-1, :, None]).mean(axis=(0, 2)) < 0.01)
    stuck = (shares[-1] >= 0.99) & (stopped | foreign & (profile.filled[-1] >= 30) & ~resting)

    def explain(column: int) -> Finding:
        held = _spell(profile, column, value[-1, column])
        return Finding(Change.STUCK, f"is stuck at {held}", broken=bool(worst[column] <= 0.75 or foreign[column]))

    scores = np.where(stuck, np.maximum(usual.rise, 2), 0)
    return Signal(scores, explain, "share of the commonest value", lambda column: shares[:, column])


def _negated(profile: Profile) -> Signal:
    points, (low, high) = profile.percentiles, profile.span
    shares = (points < 0).mean(axis=-1)
    turned = np.where(low >= 0, shares, np.where(high <= 0, (points > 0).mean(axis=-1), 0))
    mirrored = (-profile.median[-1] >= low) & (-profile.median[-1] <= high)
    # A temperature may well dip below zero, so it must land far from where it was.
    far = np.minimum(np.abs(low), np.abs(high)) + np.abs(profile.median[-1]) > (high - low) * (
        1 + 4 * profile.caution.youth
    )
    flipped = (turned[-1] > 0.5) & (points[-1, :, 1] * points[-1, :, -2] >= 0) & mirrored & (far | ~profile.roaming)
    # An air pressure roams too, but never comes near zero.
    broken = ~profile.roaming | (np.minimum(np.abs(low), np.abs(high)) > 5 * (high - low))
    return Signal(
        np.where(flipped & profile.has_range, 2 * profile.usual_share(turned, 0.5).rise, 0),
        lambda column: Finding(Change.RESCALED, "has changed its sign", bool(broken[column])),
        "median",
        lambda column: profile.median[:, column],
    )


def _sizes(values: Array) -> Array:
    return np.where(values == 0, np.nan, np.abs(values))


def _rescaled(profile: Profile) -> Signal:
    """The whole column grew or shrank, its spread with it."""
    points = profile.percentiles
    sizes = np.log10(quantile(_sizes(points), 0.5, axis=-1).astype(float))
    usual = learn(sizes, profile.filled_noise, 0.85, profile.caution, np.where(profile.spells, 0.15, 0))
    spread = np.log10(points[..., -6].astype(float) - points[..., 5])
    growth, widening = sizes[-1] - usual.centre, spread[-1] - quantile(spread[:-1], 0.5)
    together = np.abs(widening - growth) < 0.5 * np.abs(growth)

    def explain(column: int) -> Finding:
        predicate = f"is about {size(10 ** growth[column], 0.12 + 3 * usual.nightly[column])} its usual size"
        # A temperature near zero is a tenth of summer's, and a rare count's few values say little.
        doubtful = profile.dominated[column] or profile.roaming[column]
        natural = profile.bursts[column] or (doubtful and abs(growth[column]) < 1.6)
        return Finding(Change.RESCALED, predicate, broken=not natural)

    scores = np.where(together & profile.has_range, usual.score, 0)
    return Signal(scores, explain, "median", lambda column: profile.median[:, column])


def _placeholder(profile: Profile) -> Signal:
    """Some rows hold a stand-in for "unknown", such as -999, where the column has never been."""
    table, (low, high) = profile.table, profile.span
    lowest, highest = profile.percentiles[-1, :, 0], profile.percentiles[-1, :, -1]
    # A count can come down to 0 by itself, and a temperature to -1.
    unlikely = ~profile.spells & (quantile(profile.commonest[1][:-1], 0.5) < 0.1) & (low - lowest > (high - low) / 10)
    under = (np.isin(-lowest, _NINES) & (lowest < 2 * low)) | (np.isin(lowest, (0, -1)) & (lowest < low) & unlikely)
    over = np.isin(highest, _NINES) & (highest > 2 * high)
    # In a column that has just come alive, 99 is one new value among others.
    alone = (np.diff(profile.percentiles[-1]) != 0).sum(axis=-1) <= 1
    judged = profile.has_range | (table.is_number & alone)
    value = np.where(judged, np.select([under, over], [lowest, highest], np.nan), np.nan)
    shares = np.zeros(profile.filled.shape)
    for column in np.flatnonzero(~np.isnan(value)):
        shares[:, column] = table.total(table.values[column] == value[column]) / profile.filled[:, column]

    def explain(column: int) -> Finding:
        where = profile.rows(column, shares[-1, column])
        predicate = f"is {number(value[column])} in {where}, outside {_range(profile, column)}"
        return Finding(Change.OUT_OF_RANGE, predicate, broken=True)

    scores = profile.usual_share(shares, 0.25).rise
    return Signal(scores, explain, "share of rows with that value", lambda column: shares[:, column])


def _far_out(profile: Profile) -> Signal:
    table, (low, high) = profile.table, profile.span
    width = high - low
    margin = 2 * width + 6 * profile.spells * np.sqrt(profile.caution.youth) * np.maximum(width, np.abs(high))
    # A column that rests at one value has no width to go by.
    margin = np.where(profile.dominated, np.maximum(margin, 2 * np.abs(high)), margin)
    floor, ceiling = (side.astype(np.float32)[:, None] for side in (low - margin, high + margin))
    far = (table.values < floor) | (table.values > ceiling)
    shares = table.total(far) / profile.filled
    spiked = profile.together(far)
    least = np.select([profile.bursts, profile.dominated | spiked], [1.8, 0.6], 0.25)
    usual = profile.usual_share(shares, least, np.where(profile.dominated, profile.suspected, 0))

    def explain(column: int) -> Finding:
        strays = np.sort(table.values[column, table.split :][far[column, table.split :]]).astype(float)
        stray, where = strays[len(strays) // 2], profile.rows(column, shares[-1, column])
        factor = np.median(np.abs(strays)) / _usual_size(profile, column)
        # An interest rate or a temperature can leave its range far behind, but not grow many times over.
        wanders = profile.spells[column] or not profile.steady[column] or profile.caution.youth > 0.3
        # Of a skewed column in the wrong unit, many rows land just out of range. A natural spike comes in a spell.
        reach = abs(stray) if spiked[column] else np.quantile(np.abs(strays), 0.8)
        gross = reach > (5 if low[column] > width[column] / 5 else 20) * max(-low[column], high[column])
        broken = bool(profile.has_range[column] and not profile.dominated[column] and (gross or not wanders))
        if (strays == stray).mean() > 0.9:
            predicate = f"is {number(stray)} in {where}, far outside {_range(profile, column)}"
            return Finding(Change.OUT_OF_RANGE, predicate, broken)
        if factor > 5 and np.ptp(np.quantile(strays, [0.1, 0.9])) > 2 * width[column]:
            # Strays that crowd the limit are the top of a larger group, and say little of its factor or its share.
            whole = np.median(np.abs(strays)) > 2 * max(-floor[column, 0], ceiling[column, 0])
            amount = f"about {size(factor)} its usual size in" if whole else "many times its usual size in at least"
            return Finding(Change.RESCALED, f"is {amount} {where}", broken)
        predicate = f"is around {number(stray)} in {where}, far outside {_range(profile, column)}"
        return Finding(Change.OUT_OF_RANGE, predicate, broken)

    scores = np.where(profile.has_range | (table.is_number & (width > 0)), usual.rise, 0)
    return Signal(scores, explain, "share of rows far out of range", lambda column: shares[:, column])


def _shrunk(profile: Profile) -> Signal:
    """Some rows are far smaller than the column ever is, as when they come in a larger unit."""
    sizes = _sizes(profile.percentiles)
    tiny = sizes < quantile(quantile(sizes[:-1], 0.03, axis=-1), 0.2)[:, None] / 8
    shares = tiny.mean(axis=-1)
    usual = profile.usual_share(shares, 0.35)

    def explain(column: int) -> Finding:
        factor = float(np.median(sizes[-1, column][tiny[-1, column]])) / _usual_size(profile, column)
        predicate = f"is about {size(factor)} its usual size in {profile.rows(column, shares[-1, column])}"
        gross = factor < 1 / 50 and shares[-1, column] > 0.1
        return Finding(Change.RESCALED, predicate, broken=bool(profile.steady[column] or gross))

    # Values that come in spells, such as a temperature, pass close to zero on their way.
    ceiling = np.where(tiny[-1], sizes[-1], 0).max(axis=-1)[:, None]
    passing = profile.dominated | (profile.together(np.abs(profile.table.values) <= ceiling) & ~profile.steady)
    scores = np.where(profile.has_range & (profile.span[0] >= 0) & ~passing, usual.rise, 0)
    return Signal(scores, explain, "share of rows far too small", lambda column: shares[:, column])


def _piled_up(profile: Profile) -> Signal:
    """Many rows share one value: a default, a placeholder or a cap."""
    value, shares = profile.commonest
    # A temperature may stay the same for half a day, but does not return to one value in rows here and there.
    lingers = profile.roaming & profile.together(profile.table.values == value[-1, :, None])
    usual = profile.usual_share(shares, profile.least_share(shares, np.where(lingers, 0.42, 0.05)), profile.suspected)

    def explain(column: int) -> Finding:
        held = value[-1, column]
        before = (profile.table.values[column, : profile.table.split] == held).sum() / profile.filled[:-1, column].sum()
        return Finding(
            Change.MOVED, f"is exactly {number(held)} in {profile.rows(column, shares[-1, column])} {usually(before)}"
        )

    # A rate that is set once a day fills the night with one value whenever it holds still.
    stepwise = profile.roaming & ((quantile(shares[:-1], 0.75) > 0.3) | (profile.empty_share[-1] > 0.5))
    scores = np.where(profile.table.is_number & ~stepwise, usual.rise, 0)
    return Signal(scores, explain, "share of the commonest value", lambda column: shares[:, column])


def _usual_size(profile: Profile, column: int) -> float:
    return float(quantile(_sizes(profile.percentiles[:-1, column]).ravel(), 0.5))


def _range(profile: Profile, column: int) -> str:
    low, high = (number(side[column]) for side in profile.span)
    return f"its usual {low}" if low == high else f"its usual range of {low} to {high}"


def _spell(profile: Profile, column: int, value: float) -> str:
    labels = profile.table.labels.get(column)
    return quoted(labels[int(value)]) if labels else number(value)
