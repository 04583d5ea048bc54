"""Labels as users keep them, read as 0, 1 or not yet known."""

from typing import Any

import numpy as np
import pandas as pd

from driftline.drift.values import factorize
from driftline.errors import DataError

_KNOWN_SPELLINGS = {
    **dict.fromkeys(("0", "false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0),
}
_VALUES_SHOWN = 6


def binary_labels(column: pd.Series, positive: str | None = None) -> pd.Series:
    """1.0 for the positive class, 0.0 for the other and NaN where the label is null or blank.

    The mapping never depends on which classes are present, so a night with one class reads like any other.
    """
    codes, values = factorize(column)
    spellings = [_spell(value) for value in values]
    found = sorted(set(spellings) - {""})
    meanings = _KNOWN_SPELLINGS if positive is None else _meanings_beside(_spell(positive), found)
    if not meanings.keys() >= set(found):
        raise DataError(_unreadable(column, [str(value) for value in values], positive))
    # A null has the code -1, which picks the last entry.
    labels = np.array([meanings.get(spelling, np.nan) for spelling in spellings] + [np.nan])
    return pd.Series(labels[codes], index=column.index, name=column.name)


def _meanings_beside(positive: str, found: list[str]) -> dict[str, float]:
    if positive in _KNOWN_SPELLINGS and _KNOWN_SPELLINGS.keys() >= set(found):
        # A database may hand over 1 where the monitor file says true.
        return {
            spelling: float(meaning == _KNOWN_SPELLINGS[positive]) for spelling, meaning in _KNOWN_SPELLINGS.items()
        }
    others = [spelling for spelling in found if spelling != positive]
    return {positive: 1.0} | dict.fromkeys(others[:1], 0.0)


def _spell(value: Any) -> str:
    whole, point, decimals = (text := str(value).strip().casefold()).partition(".")
    return whole if point and whole.lstrip("-").isdigit() and not decimals.strip("0") else text


def _unreadable(column: pd.Series, values: list[str], positive: str | None) -> str:
    shown = ", ".join(repr(value[:40]) for value in sorted(values)[:_VALUES_SHOWN])
    if len(values) > _VALUES_SHOWN:
        shown += f" and {len(values) - _VALUES_SHOWN:,} more"
    found = f"The label column {column.name!r} holds {shown}"
    if positive is None:
        return f"{found}. Use 0/1, true/false or yes/no, or keep two values and name one as positive_label"
    return f"{found}. It must hold the positive_label, {positive!r}, and one other value"
