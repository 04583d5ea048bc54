"""Tests for a population that moved: its level, its spread, its mix of categories."""

import numpy as np

from driftline.drift.profile import LEAST_SHIFT, Profile
from driftline.drift.signals import Finding, Signal, numbers, percent, quoted, rows, usually
from driftline.drift.table import EMPTY, RARE
from driftline.drift.usual import learn, quantile, share_of
from driftline.drift.values import Array
from driftline.results.check import Change


def shifts(profile: Profile) -> list[Signal]:
    """The most specific first."""
    return [test(profile) for test in (_new_values, _mix, _level, _spread, _rounded)]


def _level(profile: Profile) -> Signal:
    table, points, (low, high) = profile.table, profile.percentiles, profile.span
    # Ranks resist outliers, but a column that moves every night uses up their whole range. Its own unit has room.
    middle = points[..., 25:75].mean(axis=-1, dtype=float)
    width = high - low
    least = np.where(profile.dominated, np.inf, width / 4)
    raw = learn(middle, profile.filled_noise * (width / 4) ** 2, least, profile.caution, profile.suspected * width)
    bursts = profile.dominated & (profile.spells > 0.3)
    scores = np.maximum(np.where(bursts, 0, profile.level.score), np.where(profile.steady, 0, raw.score * 1.25))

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


def _mix(profile: Profile) -> Signal:
    table, usual = profile.table, profile.mix
    columns = list(table.labels)
    before = share_of(usual.centre).reshape(-1, EMPTY)
    by_bin = usual.score.reshape(-1, EMPTY)
    # A category that every night has plenty of is missed even if its share varies widely.
    counts = (profile.shares[:, columns] / profile.filled_noise[:, columns, None])[..., :RARE]
    fewest = quantile(profile.shares[:-1, columns, :RARE], 0.15)
    expected = fewest / profile.filled_noise[-1, columns, None]
    enough = 3 * profile.caution.sampling * (1 + 10 * profile.caution.youth)
    missed = np.where((counts[-1] == 0) & (fewest >= 0.04), np.minimum(expected / enough, 2), 0)
    by_bin[:, :RARE] = np.maximum(by_bin[:, :RARE], missed)
    scores, worst = np.zeros(len(table.names)), np.zeros(len(table.names), int)
    scores[columns], worst[columns] = by_bin.max(axis=1), by_bin.argmax(axis=1)

    def explain(column: int) -> Finding:
        code = worst[column]
        now, then = profile.shares[-1, column, code], before[columns.index(column), code]
        value = "one of its rarer values" if code == RARE else quoted(table.labels[column][code])
        if now == 0:
            return Finding(Change.MOVED, f"is never {value} (usually in {rows(then)})")
        return Finding(Change.MOVED, f"is {value} in {rows(now)} {usually(then)}")

    return Signal(scores, explain, "share of that value", lambda column: profile.shares[:, column, worst[column]])


def _new_values(profile: Profile) -> Signal:
    table = profile.table
    unseen = {column: _unseen(profile, column) for column in table.labels}
    shares = np.zeros(profile.filled.shape)
    for column, marks in unseen.items():
        shares[:, column] = table.total(marks) / profile.filled[:, column]
    # Where new values are routine, as with a column of thousands of models, their share swings.
    routine = shares[:-1].mean(axis=0) > 0.005
    least = np.where(routine, 1.5 * profile.least_share(shares), LEAST_SHIFT)
    usual = profile.usual_share(shares, least, np.where(routine, 0.2, profile.suspected))

    def explain(column: int) -> Finding:
        labels, tonight = table.labels[column], table.values[column, table.split :]
        counts = np.bincount(tonight[unseen[column][table.split :]].astype(int))
        new, share = labels[counts.argmax()], counts.max() / profile.filled[-1, column]
        for code, old in enumerate(labels[:RARE]):
            if old != new and _plain(old) == _plain(new) and profile.shares[-1, column, code] < share:
                predicate = f"spells {quoted(old)} as {quoted(new)}"
                return Finding(Change.NEW_VALUES, f"{predicate} in {rows(share)}", broken=True)
        if counts.max() < 0.8 * counts.sum():
            such_as = f", such as {quoted(new)}," if share >= 0.02 else ""
            predicate = f"has values never seen before{such_as} in {rows(shares[-1, column])}"
            return Finding(Change.NEW_VALUES, f"{predicate} {usually(share_of(usual.centre)[column])}")
        predicate = f"has the new value {quoted(new)} in {rows(share)}"
        lost = np.where(profile.shares[-1, column, :RARE] == 0, profile.typical_shares[column, :RARE], 0)
        if lost.max() > share / 2:
            predicate += f", and {quoted(labels[lost.argmax()])} (usually {percent(lost.max())}) is gone"
        return Finding(Change.NEW_VALUES, predicate)

    return Signal(usual.rise, explain, "share of rows with a new value", lambda column: shares[:, column])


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
    return np.concatenate([~shared[past], home[codes[table.split :]] < 0])


def _plain(label: str) -> str:
    return "".join(label.casefold().split())
