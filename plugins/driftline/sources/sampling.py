"""The one sample that every source draws: number the rows, scramble the numbers, and keep the lowest.

Taking every nth row would fall in step with rows that come in cycles, such as one per sensor.
The scramble is plain 64-bit arithmetic, so that any database can run it too.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PRIME = 2_147_483_647
_BLOCK = 1_000_000


def scramble(position: Any) -> Any:
    """A number that looks random for each row position. Takes an array or a SQL expression."""
    mixed = (position * 506_952_113 + 1_013_904_223) % _PRIME
    return (mixed * mixed % _PRIME * mixed + position) % _PRIME


def cutoff(total: int, max_rows: int) -> int:
    """A scrambled number that a few more than `max_rows` rows stay under, which saves sorting the rest."""
    return int(_PRIME * min(1, (max_rows + 8 * sqrt(max_rows) + 30) / max(total, 1)))


def within(positions: NDArray[np.int64], start: int, count: int) -> NDArray[np.int64]:
    """The ascending positions that fall among `count` rows from `start`, counted from there."""
    return positions[slice(*np.searchsorted(positions, [start, start + count]))] - start


def sample_positions(total: int, max_rows: int) -> NDArray[np.int64]:
    """The ascending positions of at most `max_rows` among `total` rows."""
    if total <= max_rows:
        return np.arange(total, dtype=np.int64)
    blocks = (np.arange(start, min(start + _BLOCK, total), dtype=np.int64) for start in range(0, total, _BLOCK))
    low = np.concatenate([block[scramble(block) < cutoff(total, max_rows)] for block in blocks])
    return np.sort(low[np.argsort(scramble(low), kind="stable")[:max_rows]])
