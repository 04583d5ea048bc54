"""The options of one comparison."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from driftline.config.fields import ColumnType
from driftline.results.history import Window


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    time_column: Hashable | None = None
    entity_column: Hashable | None = None
    label_column: Hashable | None = None
    auc_threshold: float | Literal["auto"] = "auto"
    ignore: Sequence[Hashable] = ()
    column_types: Mapping[Hashable, ColumnType] = field(default_factory=dict)
    seed: int = 0
    threads: int = 1
    # With these three the same code runs the textbook recipe.
    max_rows: int | None = 20_000
    folds: int = 1
    lightgbm_params: Mapping[str, Any] | None = None
    # A monitor knows these; a bare check does not.
    window: Window | None = None
    simultaneous_checks: int = 1
