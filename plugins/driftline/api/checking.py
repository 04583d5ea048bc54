"""Comparing two frames."""

from collections.abc import Hashable
from typing import Any, Literal

import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift import uses
from driftline.drift.compare import compare
from driftline.results.check import CheckResult


class Check(CheckResult):
    """A check's result that can show itself."""

    def to_html(self) -> str:
        """The report, as one self-contained page."""
        from driftline.report.pages import render_check

        return render_check(self)

    def _repr_html_(self) -> str:
        from driftline.report.pages import embed

        return embed(self.to_html())

    def __repr__(self) -> str:
        return f"<Check {self.status}: {self.summary}>"


def check(
    reference: pd.DataFrame,
    current: pd.DataFrame,
    time_column: Hashable | None = None,
    entity_column: Hashable | None = None,
    auc_threshold: float | Literal["auto"] = "auto",
    **options: Any,
) -> Check:
    """Say whether `current` still looks like `reference`, and name the columns that changed.

    With a `time_column`, the reference's own nights show what is usual. `entity_column` names a repeated
    customer or device. A numeric `auc_threshold` alone decides `drift`. `options` are those of `CheckOptions`.
    """
    settings = CheckOptions(
        time_column=time_column, entity_column=entity_column, auc_threshold=auc_threshold, **options
    )
    return Check(**vars(compare(reference, current, settings)))


def adversarial_split(
    reference: pd.DataFrame, current: pd.DataFrame, share: float = 0.2, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split `reference` into training rows and the `share` of rows that look most like `current`."""
    return uses.adversarial_split(reference, current, share, CheckOptions(**options))


def adversarial_weights(reference: pd.DataFrame, current: pd.DataFrame, **options: Any) -> pd.Series:
    """One clipped weight a reference row, with mean 1, that makes `reference` look like `current`.

    The series carries its `attrs["effective_sample_size"]`.
    """
    return uses.adversarial_weights(reference, current, CheckOptions(**options))


def features_to_drop(reference: pd.DataFrame, current: pd.DataFrame, **options: Any) -> list[Hashable]:
    """The columns to drop, most telling first, until the two windows look alike."""
    return uses.features_to_drop(reference, current, CheckOptions(**options))
