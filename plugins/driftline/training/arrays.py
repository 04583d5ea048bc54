"""Array types, and the slicing that keeps memory bounded."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Matrix = NDArray[np.floating[Any]]  # rows x features


def chunks(rows: int, columns: int, cells: int = 2**21) -> Iterator[slice]:
    """Slices of whole rows that hold about this many cells each."""
    step = max(1, cells // max(1, columns))
    return (slice(start, start + step) for start in range(0, rows, step))
