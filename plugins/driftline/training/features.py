"""From raw columns to the numbers that members learn from."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from driftline.drift.values import HUGE, as_numbers, factorize, label, stray_text
from driftline.errors import DataError
from driftline.training.arrays import Flags, Floats, Matrix

_PRIOR_ROWS = 50  # a value with this many rows keeps half of its own positive rate
_FEW_VALUES = 32
_BLOCKS = 5
_CODED_ROWS, _CODED_SHARE = 50, 1 / 300  # what a value needs for trees to tell it apart from all others
_TELLING_ROWS = 20  # fewer may well hold only new values


@dataclass(frozen=True)
class Number:
    column: str
    fill: float | None  # for a column that was never empty, where LightGBM would read an empty cell as 0

    def encode(self, cells: pd.Series) -> list[Matrix]:
        numbers = read_numbers(cells)
        return [numbers if self.fill is None else np.where(np.isnan(numbers), self.fill, numbers)]


@dataclass(frozen=True)
class Category:
    """A value becomes its effect: the log-odds of its rows, shrunk towards those of all rows. An unseen one has none.

    In a column of many values the commonest get a code too, with which trees can group them in other ways.
    """

    column: str
    values: tuple[str | None, ...]  # commonest first; None is the empty cell
    effects: tuple[float, ...]
    coded: int  # how many of the values have a code

    def encode(self, cells: pd.Series) -> list[Matrix]:
        codes, found = factorize(cells)
        positions = np.array([*(self._position(label(value)) for value in found), self._positions.get(None, -1)])
        effects = self._effects[positions][codes]
        return [effects, np.where(positions < self.coded, positions + 1, 0)[codes]] if self.coded else [effects]

    @property
    def is_text(self) -> bool:
        """Whether a value is spelt as no number or boolean is, such as "NA" or "1.10"."""
        return any(value not in (None, "True", "False") and value != _as_number_label(value) for value in self.values)

    def knows_none_of(self, cells: pd.Series) -> bool:
        """One new value may be a new month. Several, with no known one among them, are another spelling."""
        found = factorize(cells)[1]
        return len(found) > 1 and all(self._position(label(value)) < 0 for value in found)

    def _position(self, value: str) -> int:
        return self._positions[value] if value in self._positions else self._positions.get(_as_any_dtype(value), -1)

    @cached_property
    def _effects(self) -> Floats:
        return np.array([*self.effects, 0.0])

    @cached_property
    def _positions(self) -> dict[str | float | None, int]:
        exact: dict[str | float | None, int] = {value: position for position, value in enumerate(self.values)}
        return {_as_any_dtype(value): exact[value] for value in reversed(self.values) if value is not None} | exact


Feature = Number | Category


def read_numbers(cells: pd.Series) -> NDArray[np.float32]:
    """NaN where a cell is empty, infinite or not a number."""
    numbers = as_numbers(cells)
    return np.where(np.abs(numbers) < HUGE, numbers, np.nan).astype(np.float32)


def fit_features(columns: pd.DataFrame, positive: Flags) -> tuple[tuple[Feature, ...], Matrix]:
    """Learn the features from typed columns in time order, and encode those same rows for training."""
    features = tuple(
        _fit_number(cells) if cells.dtype.kind == "f" else _fit_category(cells, positive)
        for _, cells in columns.items()
    )
    matrix = encode(features, columns)
    for position, feature in enumerate(features):
        if isinstance(feature, Category) and len(feature.values) > _FEW_VALUES:
            matrix[:, position] = _effects_from_other_blocks(_codes(columns[feature.column]), positive)
    return features, matrix


def encode(features: Sequence[Feature], frame: pd.DataFrame) -> Matrix:
    """One column for each feature, followed by the codes."""
    return encode_cells(features, select(features, frame))


def encode_cells(features: Sequence[Feature], columns: Sequence[pd.Series]) -> Matrix:
    matrix = np.empty((len(columns[0]), len(sources(features))), dtype=np.float32, order="F")
    next_code = len(features)
    for position, (feature, cells) in enumerate(zip(features, columns, strict=True)):
        matrix[:, position], *codes = feature.encode(cells)
        if codes:
            matrix[:, next_code] = codes[0]
            next_code += 1
    return matrix


def sources(features: Iterable[Feature]) -> list[str]:
    """The raw column behind each column of the encoded matrix."""
    coded = [feature for feature in features if isinstance(feature, Category) and feature.coded]
    return [feature.column for feature in (*features, *coded)]


def select(features: Sequence[Feature], frame: pd.DataFrame) -> list[pd.Series]:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The rows to score are a {type(frame).__name__}. Pass a pandas DataFrame with named columns")
    names = {str(name): name for name in frame.columns.tolist()}
    if missing := [feature.column for feature in features if feature.column not in names]:
        raise DataError(
            f"The rows lack {len(missing)} of the columns that the model learned from: "
            f"{', '.join(map(repr, missing[:10]))}. Spell them exactly so, or else add them, empty if need be"
        )
    columns = [frame[names[feature.column]] for feature in features]
    for feature, cells in zip(features, columns, strict=True):
        if isinstance(cells, pd.DataFrame):
            raise DataError(f"Several columns are named {feature.column!r}. Give each its own name")
    return columns


def refuse_text(features: Sequence[Feature], columns: Sequence[pd.Series]) -> None:
    for feature, cells in zip(features, columns, strict=True):
        if isinstance(feature, Number) and (stray := stray_text(cells)).any():
            raise DataError(
                f"The column {feature.column!r} holds text that is not a number in {stray.sum():,} of {len(cells):,} "
                f"rows, such as {str(cells[stray].iloc[0])[:40]!r}. The model learned it as numbers. "
                "Write those cells like 1234.5, or leave them empty"
            )


def warn_of_unknown_values(features: Sequence[Feature], columns: Sequence[pd.Series]) -> None:
    for feature, cells in zip(features, columns, strict=True):
        if not isinstance(feature, Category) or len(cells) < _TELLING_ROWS:
            continue
        if feature.knows_none_of(cells.iloc[:1000]) and feature.knows_none_of(cells):  # the first rows save time
            warnings.warn(
                f"The column {feature.column!r} holds no value that the model knows, so it has no effect on the "
                "scores. Spell its values as they were in training",
                stacklevel=3,
            )


def _fit_number(cells: pd.Series) -> Number:
    return Number(str(cells.name), None if cells.hasnans else float(np.median(cells)))


def _fit_category(cells: pd.Series, positive: Flags) -> Category:
    codes, values = _codes(cells), [None, *cells.cat.categories.tolist()]
    rows = np.bincount(codes)
    effects = _effects(rows, np.bincount(codes, positive))
    # Ties go by spelling, since the order of the categories comes from later rows too.
    seen = sorted(np.flatnonzero(rows).tolist(), key=lambda code: (-rows[code], code > 0, values[code] or ""))
    common = int((rows >= max(_CODED_ROWS, _CODED_SHARE * len(codes))).sum())
    coded = common if len(seen) > _FEW_VALUES else 0
    return Category(str(cells.name), tuple(values[code] for code in seen), tuple(effects[seen].tolist()), coded)


def _codes(cells: pd.Series) -> NDArray[np.intp]:
    return cells.cat.codes.to_numpy().astype(np.intp) + 1


def _effects(rows: NDArray[np.intp], positives: NDArray[Any]) -> Floats:
    overall = (positives.sum() + 1) / (rows.sum() + 2)
    return (logit((positives + _PRIOR_ROWS * overall) / (rows + _PRIOR_ROWS)) - logit(overall)).round(6)


def _effects_from_other_blocks(codes: NDArray[np.intp], positive: Flags) -> Floats:
    """A rare value's effect would give away its rows' own labels, so each block of time gets the others' effects."""
    rows, positives = np.bincount(codes), np.bincount(codes, positive)
    return np.concatenate(
        [
            _effects(rows - np.bincount(own, minlength=len(rows)), positives - np.bincount(own, labels, len(rows)))[own]
            for own, labels in zip(np.array_split(codes, _BLOCKS), np.array_split(positive, _BLOCKS), strict=True)
        ]
    )


def _as_number_label(value: str | None) -> str | None:
    try:
        return label(float(str(value)))
    except ValueError:
        return None


def _as_any_dtype(value: str) -> str | float:
    """What "7", "007", "7.0" and "7,0" share, as do True, "true" and 1: the file reader picks the spelling."""
    if value.lower() in ("true", "false"):
        return float(value.lower() == "true")
    try:
        return number if abs(number := float(value.replace(",", "."))) < 2**53 else value
    except ValueError:
        return value
