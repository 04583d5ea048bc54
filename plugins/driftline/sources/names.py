"""Matches column names that differ only in letter case, spaces or underscores."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import pandas as pd

from driftline.errors import DataError


def match_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """Rename the columns that differ from a wanted name only in such ways, where that is unambiguous."""
    renames = {own: name for name, own in match_names(frame.columns, wanted).items() if own != name}
    return frame.rename(columns=renames) if renames else frame


def match_names(names: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to its spelling among `names`. One with no match, or with several, is left out."""
    own, asked = set(names), dict.fromkeys(wanted)
    if own >= asked.keys():
        return {name: name for name in asked}
    spare, missing = _by_fold(own - asked.keys()), _by_fold(asked.keys() - own)
    loose = {name: spare[fold] for fold, name in missing.items() if fold in spare}
    return {name: loose.get(name, name) for name in asked if name in own or name in loose}


def find_column(names: Sequence[str], wanted: str, place: str) -> str:
    """The spelling among `names` of a column that has to be there."""
    if found := match_names(names, [wanted]):
        return found[wanted]
    texts = [str(name) for name in names]
    shown = ", ".join(repr(name[:60]) for name in get_close_matches(wanted, texts, n=8, cutoff=0))
    raise DataError(f"{place} has no column {wanted!r}. Name one that it has, such as {shown}")


def select_names(names: Sequence[str], first: str | None, columns: Sequence[str] | None) -> dict[str, str]:
    """Map the names to return to their spelling among `names`: `first` and `columns`, or else every column."""
    asked = list(columns or ())
    found = match_names(names, asked if first is None or first in asked else [first, *asked])
    if columns is not None:
        return found
    renames = {own: name for name, own in found.items()}
    return {renames.get(own, own): own for own in names}


def refuse_repeats(names: Iterable[str], place: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"{place} has more than one column named {repeated[0]!r}. Give each its own name")


def _by_fold(names: Iterable[str]) -> dict[str, str]:
    folds = [
        ("".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split()), name) for name in names
    ]
    counts = Counter(fold for fold, _ in folds)
    return {fold: name for fold, name in folds if counts[fold] == 1}
