"""The aggregates that reports draw."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np

from driftline.drift.classifier import Scores
from driftline.drift.table import Table
from driftline.drift.values import HUGE, Array
from driftline.results.check import Course, Curve, HeldOut, Histogram

_BARS = 20
_LABELS = 10
_LEAST_COUNT = 5  # a rarer category could point to one person


def histogram(table: Table, column: int) -> Histogram | None:
    """Shares of all rows, so the bars of a half-empty column add up to a half."""
    windows = np.split(table.values[column].astype(float), [table.split])
    filled = [values[~np.isnan(values)] for values in windows]
    if column in table.labels:
        return _categories(table.labels[column], filled, [len(values) for values in windows])
    finite = [values for values in (values[np.abs(values) < HUGE / 2] for values in filled) if len(values)]
    if not finite:
        return None
    ends = [np.quantile(values, [0.01, 0.99], method="nearest") for values in finite]
    low, high = np.min(ends), np.max(ends)
    # Leave the reference a few bars, however far tonight's values lie.
    reach = 2 * np.ptp(ends[0]) or np.inf
    low, high = max(low, ends[0][0] - reach), min(high, ends[0][1] + reach)
    if high - low < _BARS and all((values == np.round(values)).all() for values in finite) and abs(low) < 1e9:
        edges = np.arange(low - 0.5, high + 1)
    else:
        padding = 0 if high > low else max(abs(low) / 10, 0.5)
        edges = np.linspace(low - padding, high + padding, _BARS + 1)
    shares = (_shares(values, edges, len(window)) for values, window in zip(filled, windows, strict=True))
    return Histogram(next(shares), next(shares), edges=tuple(edges.tolist()))


def _categories(labels: list[str], filled: list[Array], sizes: list[int]) -> Histogram:
    counts = np.array([np.bincount(codes.astype(int), minlength=len(labels)) for codes in filled])
    shares = counts / np.array(sizes)[:, None]
    common = (counts.sum(axis=0) >= _LEAST_COUNT) & (shares.max(axis=0) >= 0.01)
    shown = [code for code in np.argsort(-shares.max(axis=0), kind="stable") if common[code]][:_LABELS]
    names, bars = [labels[code][:60] for code in shown], shares[:, shown]
    if len(shown) < len(labels):
        names.append("other")
        bars = np.column_stack([bars, np.delete(shares, shown, axis=1).sum(axis=1)])
    return Histogram(_rounded(bars[0]), _rounded(bars[1]), labels=tuple(names))


def course(measure: str, starts: Iterable[datetime], values: Iterable[float]) -> Course | None:
    points = tuple(float(f"{value:.6g}") if abs(value) < HUGE / 2 else None for value in values)
    return Course(measure, tuple(starts), points) if starts else None


def held_out(scores: Scores) -> HeldOut | None:
    if not len(scores.old) or not len(scores.new):
        return None
    cuts = np.unique(np.quantile(np.concatenate([scores.old, scores.new]), np.linspace(0, 1, 60)))[::-1]
    x, y = (
        _rounded(np.append(0, 1 - np.searchsorted(np.sort(side), cuts) / len(side)))
        for side in (scores.old, scores.new)
    )
    old, new = (0.5 + np.tanh(side / 2) / 2 for side in (scores.old, scores.new))
    edges = np.linspace(0, 1, _BARS + 1)

    def both(first: Array, second: Array) -> Histogram:
        return Histogram(_shares(first, edges, len(first)), _shares(second, edges, len(second)), _rounded(edges))

    return HeldOut(Curve(x, y), both(old, new), both(old, 1 - new))


def _shares(values: Array, edges: Array, rows: int) -> tuple[float, ...]:
    return _rounded(np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / rows)


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(values.round(5).tolist())
