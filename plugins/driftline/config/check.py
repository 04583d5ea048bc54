"""The options of one comparison."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, get_args

from driftline.config.fields import ColumnType
from driftline.errors import ConfigError
from driftline.results.history import Window

_LOWEST = {"seed": 0, "threads": 1, "max_rows": 100, "folds": 1, "simultaneous_checks": 1}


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

    def __post_init__(self) -> None:
        many = isinstance(self.ignore, Iterable) and not isinstance(self.ignore, str)
        object.__setattr__(self, "ignore", tuple(self.ignore) if many else (self.ignore,))
        threshold: object = self.auc_threshold
        if threshold != "auto" and not (isinstance(threshold, Real) and 0.5 <= float(threshold) < 1):
            raise ConfigError(f'auc_threshold is {threshold!r}. Use "auto", or a number from 0.5 to below 1')
        for option, lowest in _LOWEST.items():
            value = getattr(self, option)
            if not (isinstance(value, Integral) and int(value) >= lowest) and (option, value) != ("max_rows", None):
                raise ConfigError(f"{option} is {value!r}. Use a whole number, {lowest} or more")
        if not isinstance(self.column_types, Mapping):
            raise ConfigError(f"column_types is {self.column_types!r}. Use a mapping, such as {{'zip': 'category'}}")
        for column, kind in self.column_types.items():
            if kind not in get_args(ColumnType):
                raise ConfigError(f'column_types gives {column!r} the type {kind!r}. Use "number" or "category"')
        if not isinstance(self.lightgbm_params, Mapping | None):
            raise ConfigError("lightgbm_params must be a mapping, such as {'max_depth': 5}")
        if self.window and self.window.end <= self.window.start:
            raise ConfigError(f"window ends at {self.window.end}, which is not after its start")
