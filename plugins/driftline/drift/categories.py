"""Tests of category columns: their mix of values, and values that are new."""

import numpy as np

from driftline.drift.profile import Profile
from driftline.drift.signals import Finding, Signal, percent, quoted, usually
from driftline.drift.table import EMPTY, RARE
from driftline.drift.usual import angle, learn, quantile, share_of
from driftline.drift.values import Array
from driftline.results.check import Change

_DEBUT = 0.02  # the share of its first night with which a value is an arrival, and not merely rare
_REPLACED = 0.05  # the share from which a spelling that has replaced another is news, however routine new values are


def mix(profile: Profile) -> Signal:
    table, usual = profile.table, profile.mix
    columns = list(table.labels)
    before = share_of(usual.centre).reshape(-1, EMPTY)
    shares, noise = profile.shares[:, columns], profile.filled_noise[:, columns]
    # Where some value or other has a big night every night, as agents do, one more is no news.
    gaps = np.abs(angle(shares) - quantile(angle(shares[:-1]), 0.5))
    gaps = np.maximum(gaps[..., :RARE] - 2 * np.sqrt(noise)[..., None], 0).max(axis=-1)
    churn = learn(gaps, noise / 4, 0.1, profile.caution)
    restless = churn.centre > 0.05
    by_bin = np.minimum(usual.score.reshape(-1, EMPTY), np.where(restless, churn.rise, np.inf)[:, None])
    # A category that every night has plenty of is missed, even if its share varies widely.
    fewest = quantile(shares[:-1, :, :RARE], 0.1) - np.where(restless, churn.centre**2, 0)[:, None]
    enough = 3 * profile.caution.sampling * (1 + 10 * profile.caution.youth)
    missed = (shares[-1, :, :RARE] == 0) & (fewest >= np.where(restless, 0.1, 0.03)[:, None])
    by_bin[:, :RARE] = np.maximum(by_bin[:, :RARE], missed * np.minimum(fewest / noise[-1, :, None] / enough, 2))
    scores, worst = np.zeros(len(table.names)), np.zeros(len(table.names), int)
    scores[columns], worst[columns] = (
        by_bin.max(axis=1),
        (by_bin + 1e-3 * usual.score.reshape(-1, EMPTY)).argmax(axis=1),
    )

    def explain(column: int) -> Finding:
        code = worst[column]
        now, then = profile.shares[-1, column, code], before[columns.index(column), code]
        value = "one of its rarer values" if code == RARE else quoted(table.labels[column][code])
        if now == 0:
            return Finding(Change.MOVED, f"is never {value} (usually in {profile.rows(column, then)})")
        return Finding(Change.MOVED, f"is {value} in {profile.rows(column, now)} {usually(then)}")

    return Signal(scores, explain, "share of that value", lambda column: profile.shares[:, column, worst[column]])


def new_values(profile: Profile) -> Signal:
    table = profile.table
    shares, top_shares = np.zeros((2, *profile.filled.shape))
    newcomer = {}
    for column, labels in table.labels.items():
        unseen = _unseen(profile, column)
        keys = table.night_of_row[unseen] * len(labels) + table.values[column, unseen].astype(int)
        keys, counts = np.unique(keys, return_counts=True)
        nights, codes = np.divmod(keys, max(len(labels), 1))
        np.add.at(shares[:, column], nights, counts / profile.filled[nights, column])
        np.maximum.at(top_shares[:, column], nights, counts / profile.filled[nights, column])
        if shares[-1, column]:
            newcomer[column] = labels[codes[np.argmax(counts * (nights == nights[-1]))]]
    # Where new values are routine, as among thousands of models, their share swings.
    closed = (profile.timed and not profile.caution.youth) & (np.fmax.reduce(shares[:-1]) == 0)
    routine = (quantile(shares[:-1], 0.75) > 0) | ((profile.typical_shares[:, RARE // 2] > 0) & ~closed)
    suspected = np.where(routine, 0.2, profile.suspected)
    usual = profile.usual_share(shares, profile.least_share(shares, np.where(routine, 0.2, 0.02)), suspected)
    single = profile.usual_share(top_shares, profile.least_share(top_shares, np.where(routine, 0.1, 0.02)), suspected)
    scores = np.maximum(usual.rise, single.rise)
    respelt = {column: old for column, new in newcomer.items() if (old := _respelt(profile, column, new))}
    for column, old in respelt.items():
        scores[column] = max(scores[column], profile.usual_share(top_shares, 0.2).rise[column])
        if profile.shares[-1, column, list(table.labels[column]).index(old)] == 0:
            scores[column] = max(scores[column], top_shares[-1, column] / _REPLACED)

    def explain(column: int) -> Finding:
        new, share = quoted(newcomer[column]), top_shares[-1, column]
        if column in respelt:
            return Finding(
                Change.NEW_VALUES, f"spells {quoted(respelt[column])} as {new} in {profile.rows(column, share)}", True
            )
        if share < 0.7 * shares[-1, column]:
            such_as = f", such as {new}," if share >= 0.02 else ""
            predicate = f"has values never seen before{such_as} in {profile.rows(column, shares[-1, column])}"
            return Finding(
                Change.NEW_VALUES, f"{predicate} {usually(share_of(usual.centre)[column])}", routine=routine[column]
            )
        predicate = f"has the new value {new} in {profile.rows(column, share)}"
        lost = np.where(profile.shares[-1, column, :RARE] == 0, profile.typical_shares[column, :RARE], 0)
        if lost.max() > share / 2:
            predicate += f", and {quoted(table.labels[column][lost.argmax()])} (usually {percent(lost.max())}) is gone"
        return Finding(Change.NEW_VALUES, predicate, routine=routine[column] and lost.max() <= share / 2)

    return Signal(scores, explain, "share of rows with a new value", lambda column: shares[:, column])


def _respelt(profile: Profile, column: int, new: str) -> str | None:
    """The familiar label that differs from the new one only in case or spaces."""
    for code, old in enumerate(profile.table.labels[column][:RARE]):
        if old != new and _plain(old) == _plain(new) and profile.typical_shares[column, code] > 0:
            return old
    return None


def _unseen(profile: Profile, column: int) -> Array:
    """Marks the rows whose value no other part of the reference holds: no other night, or else entity, or else row."""
    table = profile.table
    codes = np.fmax(table.values[column], -1).astype(np.intp) + 1
    parts = np.arange(len(codes)) if table.entities is None else table.entities
    parts = (table.night_of_row if len(table.sizes) > 2 else parts)[: table.split]
    past, count = codes[: table.split], len(table.labels[column]) + 1
    home = np.full(count, -1)
    home[past] = parts
    shared = np.zeros(count, bool)
    shared[past[home[past] != parts]] = True
    shared[0], home[0] = True, 0  # an empty cell is not a value
    return np.concatenate([~shared[past] | _debuts(profile, column), home[codes[table.split :]] < 0])


def _debuts(profile: Profile, column: int) -> Array:
    """Marks the reference's rows on the first night of each value, where values take turns as weekly coupons do."""
    table, shares = profile.table, profile.shares[:-1, column, :RARE]
    first = (shares > 0).argmax(axis=0)
    # In the first nights every value is new.
    late = (first >= max(len(shares) // 5, 1)) & (shares[first, np.arange(RARE)] > _DEBUT)
    lasting = profile.typical_shares[column, :RARE][(shares > 0).mean(axis=0) > 0.9].sum()
    if late.sum() < 2 or lasting > 0.25:  # the values do not take turns
        return np.zeros(table.split, bool)
    night = np.append(np.where(late, first, -1), [-1, -1])
    return night[table.bins[column, : table.split]] == table.night_of_row[: table.split]


def _plain(label: str) -> str:
    return "".join(label.casefold().split())
