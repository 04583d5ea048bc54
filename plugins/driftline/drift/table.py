"""Both windows as one numeric array, binned once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from driftline.config.fields import ColumnType
from driftline.drift.values import HUGE, Array, as_labels, as_numbers, holds_numbers, stray_text

BINS = 32
EMPTY = BINS - 1  # the bin of empty cells
RARE = BINS - 2  # the bin that pools a column's rarest categories


@dataclass(frozen=True)
class Table:
    """Rows run night by night through the reference, then through the current window, which is the last night."""

    names: list[Hashable]
    labels: dict[int, list[str]]  # of the category columns, commonest first
    values: Array  # (columns, rows): the number, or the position of the label; NaN where empty
    unread: dict[int, Array]  # for number columns that came as text: the rows that hold something else
    bounds: Array  # where each night starts, and where the last one ends
    entities: Array | None  # a code for each row

    @property
    def split(self) -> int:
        """The first row of the current window."""
        return int(self.bounds[-2])

    @cached_property
    def nights(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.bounds)]

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def night_of_row(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def is_number(self) -> Array:
        return np.array([column not in self.labels for column in range(len(self.names))], bool)

    @cached_property
    def bins(self) -> Array:
        """(columns, rows). The bins know nothing of which window a row is in, or held-out scores would be biased."""
        bins = np.empty(self.values.shape, np.uint8)
        for column, values in enumerate(self.values):
            empty = np.isnan(values)
            bins[column] = np.fmin(values, RARE) if column in self.labels else _quantile_bins(values, empty)
            bins[column, empty] = EMPTY
        return bins

    @cached_property
    def counts(self) -> Array:
        """(nights, columns, bins)."""
        offsets, cells = self.night_of_row * BINS, len(self.sizes) * BINS
        return np.stack([np.bincount(offsets + bins, minlength=cells).reshape(-1, BINS) for bins in self.bins], axis=1)

    def kind(self, column: int) -> ColumnType:
        return "category" if column in self.labels else "number"

    def select(self, columns: Array) -> "Table":
        def renumbered(by_column: dict[int, Any]) -> dict[int, Any]:
            return {new: by_column[old] for new, old in enumerate(columns) if old in by_column}

        names, values = [self.names[column] for column in columns], self.values[columns]
        return Table(names, renumbered(self.labels), values, renumbered(self.unread), self.bounds, self.entities)

    def total(self, cells: Array) -> Array:
        """Sums (..., rows) night by night, to (nights, ...)."""
        return np.stack([cells[..., night].sum(axis=-1) for night in self.nights])


def build(
    old: pd.DataFrame,
    new: pd.DataFrame,
    kinds: Mapping[Hashable, ColumnType],
    entity_column: Hashable | None,
    night_sizes: list[int] | None = None,
) -> Table:
    values = np.empty((len(kinds), len(old) + len(new)), np.float32)
    labels, unread = {}, {}
    old_columns, new_columns = dict(old.items()), dict(new.items())
    for column, (name, kind) in enumerate(kinds.items()):
        pair = old_columns[name], new_columns[name]
        if kind == "category":
            codes, labels[column] = as_labels(*pair)
            values[column] = np.where(codes < 0, np.nan, codes)
            continue
        values[column] = np.concatenate([as_numbers(cells) for cells in pair]).clip(-HUGE, HUGE)
        if not all(map(holds_numbers, pair)):
            unread[column] = np.concatenate([stray_text(cells) for cells in pair])
    entities = None
    if entity_column is not None:
        codes = as_labels(old_columns[entity_column], new_columns[entity_column])[0]
        entities = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)  # a row with none stands alone
    bounds = np.cumsum([0, *(night_sizes or [len(old)]), len(new)])
    return Table(list(kinds), labels, values, unread, bounds, entities)


def presence(old: pd.DataFrame, new: pd.DataFrame, names: list[Hashable], rows: Table) -> Table:
    """More columns for the same `rows`, which tell only where a cell is empty. A blank id or note is, too."""

    def empty(cells: pd.Series) -> Array:
        return (cells.isna() | cells.isin([""]) if cells.dtype.kind in "OU" else cells.isna()).to_numpy(bool)

    gaps = [np.concatenate([empty(old[name]), empty(new[name])]) for name in names]
    return Table(names, {}, np.where(gaps, np.float32(np.nan), np.float32(0)), {}, rows.bounds, rows.entities)


def _quantile_bins(values: Array, empty: Array) -> Array:
    ordered = np.sort(values[~empty][:: 1 + len(values) // 8_000])
    if not len(ordered):
        return np.zeros(len(values), np.uint8)
    edges = ordered[np.arange(1, EMPTY) * len(ordered) // EMPTY]
    # A value that fills several quantiles gets a bin to itself.
    edges[:-1] = np.where(edges[:-1] == edges[1:], np.nextafter(edges[:-1], -np.inf), edges[:-1])
    # Thirty vectorised comparisons beat a binary search several times over.
    return (values > np.unique(edges)[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
