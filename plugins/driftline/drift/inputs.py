"""Refuse frames that cannot be compared, and options that name no column."""

from collections.abc import Hashable
from difflib import get_close_matches

import pandas as pd

from driftline.config.check import CheckOptions
from driftline.config.fields import MAX_COLUMNS
from driftline.errors import ConfigError, DataError

LEAST_ROWS = 30
"""In each window, for any verdict."""


def validate(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> None:
    for title, frame in (("reference", reference), ("current", current)):
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"The {title} window is a {type(frame).__name__}. Pass a pandas DataFrame")
        if frame.shape[1] > MAX_COLUMNS:
            raise DataError(
                f"The {title} window has {frame.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Pass only the columns that the model uses"
            )
        if frame.columns.has_duplicates:
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise DataError(f"The {title} window has more than one column named {repeated!r}. Rename or drop one")
    if not len(reference) or not len(current):
        return  # An empty window often comes without columns, and gets a verdict of its own.
    known = dict.fromkeys([*reference.columns, *current.columns])
    named = [(option, getattr(options, option)) for option in ("time_column", "entity_column", "label_column")]
    named += [("ignore", name) for name in options.ignore] + [("column_types", name) for name in options.column_types]
    for option, name in named:
        if name is not None and not (isinstance(name, Hashable) and name in known):
            spellings = {str(column).lower(): column for column in known}
            nearest = get_close_matches(str(name).lower(), spellings, n=1, cutoff=0)
            advice = f". The nearest name is {spellings[nearest[0]]!r}" if nearest else ""
            raise ConfigError(f"{option} names {name!r}, which is not a column{advice}")
    for option, name in named[:2]:
        for title, frame in (("reference", reference), ("current", current)):
            if name is not None and name not in frame.columns:
                raise DataError(f"The {title} window lacks the {option} {name!r}. Both windows need it")
