"""Versions of a monitor's model, each with a sample of the rows that it learned from."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftline.drift.values import as_numbers, holds_numbers
from driftline.errors import ModelError
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.results.history import ModelVersion
from driftline.sources.names import match_columns
from driftline.store.history import History
from driftline.training.features import Number
from driftline.training.model import Model


@dataclass(frozen=True)
class Registered:
    history: History
    record: ModelVersion

    @cached_property
    def model(self) -> Model:
        return Model.from_bytes(self.history.artifacts.model(self.record.checksum))

    @cached_property
    def reference(self) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(self.history.artifacts.model_reference(self.record.checksum)))

    def scores(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        return scores_of(self.model, frame)


def scores_of(model: Model, frame: pd.DataFrame) -> NDArray[np.float64]:
    return model.predict_proba(inputs_of(model, frame))[:, 1]


def inputs_of(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """A column that has been retired since counts as empty, as does text where the model learned numbers.

    The check reports both. Refusing them here would keep a champion from ever meeting its successor.
    """
    inputs = match_columns(frame, model.columns).reindex(columns=list(model.columns))
    for name in (feature.column for feature in model.features if isinstance(feature, Number)):
        if not holds_numbers(inputs[name]):
            inputs[name] = as_numbers(inputs[name])
    return inputs


def registered(history: History, version: int | None = None) -> Registered:
    """A version, by default the champion."""
    number = Journal.of(history).champion if version is None else version
    if number is None:
        raise ModelError(f"{history.name} has no champion yet. A sound night trains one, as does `driftline train`")
    if (record := history.models.get(number)) is None:
        raise ModelError(f"{history.name} has no version {number}. See `driftline models list {history.name}`")
    return Registered(history, record)


def champion_of(job: Job, journal: Journal) -> Registered | None:
    if journal.champion is None or not job.monitor.trains:
        return None
    loaded: Registered | None = job.memo.get(Registered)
    if loaded is None or loaded.record.version != journal.champion:
        job.memo[Registered] = loaded = registered(job.history, journal.champion)
    return loaded
