"""Tests for what a faulty pipeline does to a column, and an AUC hardly sees.

`broken` stops retraining, so each test keeps it for what the world does not do by itself, and calls the rest drift.
"""

import re

import numpy as np

from driftline.drift.profile import Profile
from driftline.drift.signals import Finding, Signal, number, quoted, rows, size, usually
from driftline.drift.usual import angle, learn, quantile, share_of
from driftline.drift.values import Array
from driftline.results.check import Change

_PLACEHOLDER = re.compile(r"0|-1|-?9{2,}")


def guards(profile: Profile) -> list[Signal]:
    """The most specific first."""
    tests = (_retyped, _emptied, _stuck, _negated, _rescaled, _far_out, _shrunk, _piled_up)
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


def _emptied(profile: Profile) -> Signal:
    usual, shares = profile.emptiness, profile.empty_share
    worst = usual.highest(shares)

    def explain(column: int) -> Finding:
        share = shares[-1, column]
        # Some readings, such as gusts of wind, are absent for hours by nature.
        comes_and_goes = profile.spells[column] > 0.3 and worst[column] > 0.02
        at_random = profile.clustering(np.isnan(profile.table.values[[column], profile.table.split :]))[0] < 0.15
        total = share == 1 and worst[column] < (0.5 if comes_and_goes else 0.9)
        broken = total or (share < 1 and share - worst[column] >= 0.2 and (at_random or not comes_and_goes))
        predicate = f"is empty in {rows(share)} {usually(share_of(usual.centre)[column])}"
        return Finding(Change.EMPTIED if share > worst[column] else Change.MOVED, predicate, broken)

    return Signal(usual.score, explain, "share of empty rows", lambda column: shares[:, column])


def _stuck(profile: Profile) -> Signal:
    value, shares = profile.commonest
    usual = profile.usual_share(shares, 0.5)
    worst = usual.highest(shares)
    # A calm spell is a column resting at its commonest value, and no fault.
    resting = (profile.spells > 0.3) & ((value[:-1] == value[-1]) & (shares[:-1] >= 0.3)).any(axis=0)
    chance = worst ** (0.25 / profile.filled_noise[-1])
    stuck = (shares[-1] >= 0.99) & (worst <= 0.9) & (chance < 1e-3) & ~resting

    def explain(column: int) -> Finding:
        held = _spell(profile, column, value[-1, column])
        return Finding(Change.STUCK, f"is stuck at {held}", broken=worst[column] <= 0.8)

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
    flipped = (turned[-1] > 0.5) & (points[-1, :, 1] * points[-1, :, -2] >= 0) & mirrored & (far | profile.steady)
    return Signal(
        np.where(flipped & profile.table.is_number, 2 * profile.usual_share(turned, 0.5).rise, 0),
        lambda _: Finding(Change.RESCALED, "has changed its sign", broken=True),
        "median",
        lambda column: profile.median[:, column],
    )


def _sizes(values: Array) -> Array:
    return np.where(values == 0, np.nan, np.abs(values))


def _rescaled(profile: Profile) -> Signal:
    """The whole column grew or shrank, its spread with it."""
    points = profile.percentiles
    sizes = np.log10(quantile(_sizes(points), 0.5, axis=-1).astype(float))
    usual = learn(sizes, profile.filled_noise, 0.85, profile.caution, np.where(profile.spells > 0.3, 0.15, 0))
    spread = np.log10(points[..., -6].astype(float) - points[..., 5])
    growth, widening = sizes[-1] - usual.centre, spread[-1] - quantile(spread[:-1], 0.5)
    together = np.abs(widening - growth) < 0.5 * np.abs(growth)

    def explain(column: int) -> Finding:
        predicate = f"is about {size(10 ** growth[column])} its usual size"
        bursts = profile.dominated[column] and (profile.spells[column] > 0.3 or abs(growth[column]) < 1.7)
        return Finding(Change.RESCALED, predicate, broken=not bursts)

    scores = np.where(together & profile.table.is_number, usual.score, 0)
    return Signal(scores, explain, "median", lambda column: profile.median[:, column])


def _far_out(profile: Profile) -> Signal:
    table, (low, high) = profile.table, profile.span
    unproven = (profile.spells > 0.3) * np.sqrt(profile.caution.youth)
    margin = 2 * (high - low) + unproven * 6 * np.maximum(high - low, np.abs(high))
    far = (table.values < (low - margin).astype("f4")[:, None]) | (table.values > (high + margin).astype("f4")[:, None])
    shares = table.total(far) / profile.filled
    bursts = profile.dominated | (profile.spells > 0.3)
    usual = profile.usual_share(shares, np.where(bursts, 0.6, 0.25), np.where(profile.dominated, profile.suspected, 0))

    def explain(column: int) -> Finding:
        strays = table.values[column, table.split :][far[column, table.split :]]
        stray, share = float(np.sort(strays)[len(strays) // 2]), shares[-1, column]
        factor = stray / quantile(profile.median[:-1], 0.5)[column]
        sized = np.median(np.abs(strays)) / _usual_size(profile, column)
        if (strays == stray).mean() > 0.9:
            placeholder = abs(stray) >= 99 and (abs(stray) >= 1e29 or _is_placeholder(stray))
            predicate = f"is {number(stray)} in {rows(share)}, far outside {_range(profile, column)}"
            return Finding(Change.OUT_OF_RANGE, predicate, placeholder or not profile.dominated[column])
        broken = not profile.dominated[column]
        scattered = np.subtract(*np.quantile(strays, [0.9, 0.1])) > 2 * (high - low)[column]
        if sized > 5 and scattered and (factor > 0 or low[column] < 0):
            return Finding(Change.RESCALED, f"is about {size(sized)} its usual size in {rows(share)}", broken)
        predicate = f"is around {number(stray)} in {rows(share)}, far outside {_range(profile, column)}"
        return Finding(Change.OUT_OF_RANGE, predicate, broken)

    scores = np.where(
        table.is_number & ~(profile.dominated & (profile.spells > 0.3) & (shares[-1] < 0.5)), usual.rise, 0
    )
    return Signal(scores, explain, "share of rows far out of range", lambda column: shares[:, column])


def _shrunk(profile: Profile) -> Signal:
    """Some rows are far smaller than the column ever is, as when they come in a larger unit."""
    sizes = _sizes(profile.percentiles)
    tiny = sizes < quantile(quantile(sizes[:-1], 0.03, axis=-1), 0.2)[:, None] / 8
    shares = tiny.mean(axis=-1)
    usual = profile.usual_share(shares, 0.35)

    def explain(column: int) -> Finding:
        factor = float(np.median(sizes[-1, column][tiny[-1, column]])) / _usual_size(profile, column)
        predicate = f"is about {size(factor)} its usual size in {rows(shares[-1, column])}"
        return Finding(Change.RESCALED, predicate, broken=bool(profile.steady[column]))

    # Values that come in spells, such as a temperature, pass close to zero on their way.
    passing = (profile.spells > 0.3) & (
        profile.dominated
        | (
            profile.clustering(
                np.abs(profile.table.values[:, profile.table.split :])
                < np.where(tiny[-1], sizes[-1], 0).max(axis=-1)[:, None] * 1.01
            )
            > 0.2
        )
    )
    scores = np.where(profile.table.is_number & (profile.span[0] >= 0) & ~passing, usual.rise, 0)
    return Signal(scores, explain, "share of rows far too small", lambda column: shares[:, column])


def _piled_up(profile: Profile) -> Signal:
    """Many rows share one value: a default, a placeholder or a cap."""
    (value, shares), (low, high) = profile.commonest, profile.span
    usual = profile.usual_share(shares, profile.least_share(shares), profile.suspected)

    def explain(column: int) -> Finding:
        held = value[-1, column]
        before = (profile.table.values[column, : profile.table.split] == held).sum() / profile.filled[:-1, column].sum()
        foreign = not low[column] <= held <= high[column] and _is_placeholder(held) and profile.steady[column]
        predicate = f"is exactly {number(held)} in {rows(shares[-1, column])} {usually(before)}"
        return Finding(Change.OUT_OF_RANGE if foreign else Change.MOVED, predicate, broken=bool(foreign))

    scores = np.where(profile.table.is_number, usual.rise, 0)
    return Signal(scores, explain, "share of the commonest value", lambda column: shares[:, column])


def _is_placeholder(value: float) -> bool:
    return bool(_PLACEHOLDER.fullmatch(f"{value:.7g}"))


def _usual_size(profile: Profile, column: int) -> float:
    return float(quantile(_sizes(profile.percentiles[:-1, column]).ravel(), 0.5))


def _range(profile: Profile, column: int) -> str:
    low, high = (number(side[column]) for side in profile.span)
    return f"its usual {low}" if low == high else f"its usual range of {low} to {high}"


def _spell(profile: Profile, column: int, value: float) -> str:
    labels = profile.table.labels.get(column)
    return quoted(labels[int(value)]) if labels else number(value)
