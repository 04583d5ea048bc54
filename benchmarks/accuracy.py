"""Check real nights twice, as they were and with one column spoilt.

python -m benchmarks.accuracy DATA_FOLDER [--rivals textbook deepchecks] [--nights 30] [--seed 0]

Each Parquet file in the folder is a table with a `ts` column, and perhaps a `label`, which is left out.
noisy: untouched nights that alert (a few hold real events). caught: spoilt nights that alert.
named: spoilt nights on which the spoilt column comes first.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS, answers

REFERENCE_NIGHTS = 28
LEAST_ROWS = 200
Spoil = Callable[[pd.Series, np.random.Generator], pd.Series]


def in_some(share: float, change: Callable[[pd.Series], object]) -> Spoil:
    return lambda cells, rng: cells.mask(rng.random(len(cells)) < share, change(cells))


def commonest_becomes(change: Callable[[str], str]) -> Spoil:
    return lambda cells, _: cells.replace(top := cells.mode()[0], change(top))


# Each fault, with the kind of column that it can befall.
FAULTS: dict[str, tuple[str, Spoil]] = {
    "times 1000": ("number", lambda cells, _: cells * 1000),
    "divided by 100": ("number", lambda cells, _: cells / 100),
    "times 100 in a tenth": ("number", in_some(0.1, lambda cells: cells * 100)),
    "sign flipped": ("number", lambda cells, _: -cells),
    "offset by 3 deviations": ("number", lambda cells, _: cells + 3 * cells.attrs["deviation"]),
    "-999 in a tenth": ("number", in_some(0.1, lambda _: -999)),
    "stuck at its median": ("number", lambda cells, _: cells * 0 + cells.median()),
    "capped at its median": ("number", lambda cells, _: cells.clip(upper=cells.median())),
    "rounded coarsely": ("number", lambda cells, _: (cells / (step := 3 * cells.std())).round() * step),
    "turned to text": ("number", lambda cells, _: cells.map("{:.2f} units".format, na_action="ignore")),
    "shuffled": ("tied", lambda cells, rng: cells.sample(frac=1, random_state=rng).set_axis(cells.index)),
    "empty in a third": ("any", in_some(1 / 3, lambda _: np.nan)),
    "category padded": ("text", commonest_becomes(lambda top: f"{top} ")),
    "category renamed": ("text", commonest_becomes(lambda top: f"new {top}")),
    "category vanished": ("text", lambda cells, _: cells.mask(cells == cells.mode()[0]).ffill().bfill()),
}


def candidates(night: pd.DataFrame) -> dict[str, list[str]]:
    """The columns that are filled and varied enough for a fault to change them, by kind."""
    night = night.drop(columns="ts").dropna(axis="columns", thresh=0.9 * len(night))
    top = night.apply(lambda cells: cells.value_counts(normalize=True).max())
    night = night.loc[:, top < 2 / 3]
    numbers = night.select_dtypes("number")
    texts = [name for name in night if name not in numbers and top[name] > 0.15]
    numbers = numbers.loc[:, numbers.nunique() > 20]
    tied = (numbers.corr().abs() > 0.7).sum() > 1
    return {"any": list(night), "number": list(numbers), "text": texts, "tied": list(tied.index[tied])}


def trials(file: Path, count: int, rng: np.random.Generator) -> Iterator[tuple[str, str, list[pd.DataFrame]]]:
    """A fault, its column, and the reference, the night and the spoilt night."""
    table = pd.read_parquet(file).drop(columns="label", errors="ignore")
    day = (table["ts"].dt.normalize() - table["ts"].min().normalize()).dt.days
    night = day if day.value_counts().median() >= LEAST_ROWS else day // 7  # a thin table is checked weekly
    sizes = night.value_counts().sort_index()
    usable = sizes.index[(sizes >= LEAST_ROWS) & (sizes.index >= REFERENCE_NIGHTS)]
    used = dict.fromkeys(rng.permutation(list(FAULTS)).tolist(), 0)
    for number in rng.permutation(usable)[:count]:
        reference, current = table[night.between(number - REFERENCE_NIGHTS, number - 1)], table[night == number]
        columns = candidates(current)
        fault = min((fault for fault in used if columns[FAULTS[fault][0]]), key=used.__getitem__)
        used[fault] += 1
        kind, spoil = FAULTS[fault]
        column = str(rng.choice(columns[kind]))
        cells = current[column].copy()
        if kind == "number":
            cells = cells.astype(float)
            cells.attrs["deviation"] = reference[column].std()
        yield fault, column, [reference, current, current.assign(**{column: spoil(cells, rng)})]


def score(file: Path, checks: list[str], count: int, seed: int) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        faults, files = [], []
        for index, (fault, column, frames) in enumerate(trials(file, count, np.random.default_rng(seed))):
            reference, plain, spoilt = paths = [Path(folder, f"{index}-{part}.parquet") for part in range(3)]
            for frame, path in zip(frames, paths, strict=True):
                frame.to_parquet(path, index=False)
            faults.append((fault, column))
            files += [reference, plain, reference, spoilt]
        for check in checks:
            said = answers(check, *files)
            for (fault, column), before, after in zip(faults, said[::2], said[1::2], strict=True):
                yield {
                    "check": check,
                    "table": file.stem,
                    "fault": fault,
                    "noisy": before["alert"],
                    "caught": after["alert"],
                    "named": after["alert"] and after["columns"][:1] == [column],
                    "crashed": bool(before["error"] or after["error"]),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", help="file names without .parquet (default: all)")
    parser.add_argument("--rivals", nargs="*", choices=("textbook", *PEERS), default=["textbook"])
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.parquet"))
    files = [file for file in files if file.stem in (arguments.tables or [file.stem])]
    checks = ["driftline", *arguments.rivals]
    rows = pd.DataFrame([row for file in files for row in score(file, checks, arguments.nights, arguments.seed)])
    if rows.empty:
        parser.error(f"{arguments.folder} holds no Parquet table with more than {REFERENCE_NIGHTS} nights")
    for keys in (["check", "fault"], ["check", "table"], ["check"]):
        groups = rows.groupby(keys)
        figures = groups[["noisy", "caught", "named", "crashed"]].mean().round(3).assign(nights=groups.size())
        print(figures.to_string(), end="\n\n")


if __name__ == "__main__":
    main()
