"""A trained model, and the one file that holds it."""

import gzip
import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm.basic import LightGBMError
from numpy.typing import NDArray
from pydantic import TypeAdapter

from driftline.config.fields import ColumnType
from driftline.errors import ModelError
from driftline.results.training import TrainingSummary
from driftline.training.arrays import Floats, chunks
from driftline.training.calibration import Calibration
from driftline.training.features import Feature, encode_cells, refuse_text, select, sources, warn_of_unknown_values
from driftline.training.scorers import Member

FORMAT = "driftline-model"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2**29

_CELLS_AT_ONCE = 2**21
_GZIP = 16 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Settings:
    """What `train` was told, kept so that `refit` can do the same."""

    time_column: str
    label_column: str
    positive_label: str | None
    ignore: tuple[str, ...]
    column_types: Mapping[str, ColumnType]
    seed: int


@dataclass(frozen=True, repr=False)
class Model:
    """Scores raw rows. A row gets exactly the same score alone as in any batch, before and after saving."""

    features: tuple[Feature, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    threshold: float  # the probability from which `predict` says 1
    settings: Settings
    summary: TrainingSummary

    def __repr__(self) -> str:
        return (
            f"<Model {self.summary.candidate}: {len(self.features)} columns, {self.summary.learned_from.rows:,} rows>"
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """The raw columns that scoring needs."""
        return tuple(feature.column for feature in self.features)

    @cached_property
    def dependence(self) -> dict[str, float]:
        """How much the model leans on each column, most first. The shares add up to 1."""
        totals = dict.fromkeys(self.columns, 0.0)
        for member in self.members:
            importance = member.scorer.importance()
            for column, amount in zip(sources(self.features), importance, strict=False):
                totals[column] += member.share * float(amount / (importance.sum() or 1))
        whole = sum(totals.values())
        ranked = sorted(totals.items(), key=lambda item: -item[1])
        return {column: amount / whole if whole else 1 / len(totals) for column, amount in ranked}

    def predict_proba(self, frame: pd.DataFrame, threads: int = 1) -> Floats:
        """Calibrated probabilities of the negative and the positive class, shape (rows, 2)."""
        columns = select(self.features, frame)
        refuse_text(self.features, columns)
        warn_of_unknown_values(self.features, columns)
        probabilities = np.empty((len(frame), 2))
        for part in chunks(len(frame), len(columns), _CELLS_AT_ONCE):
            whole = part.start == 0 and part.stop >= len(frame)
            matrix = encode_cells(self.features, columns if whole else [cells.iloc[part] for cells in columns])
            log_odds = np.zeros(len(matrix))
            for member in self.members:
                log_odds += member.share * member.scorer.log_odds(matrix, threads)
            probabilities[part, 1] = self.calibration.probabilities(log_odds)
        probabilities[:, 0] = 1 - probabilities[:, 1]
        return probabilities

    def predict(self, frame: pd.DataFrame, threads: int = 1) -> NDArray[np.int64]:
        """1 where the probability of the positive class reaches the threshold, else 0."""
        return (self.predict_proba(frame, threads)[:, 1] >= self.threshold).astype(np.int64)

    def to_bytes(self) -> bytes:
        document = {"format": FORMAT, "version": FORMAT_VERSION, "model": _schema().dump_python(self, mode="json")}
        return gzip.compress(json.dumps(document, separators=(",", ":")).encode(), compresslevel=3, mtime=0)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            document = json.loads(_unpack(data))
            if document["format"] != FORMAT:
                raise ValueError("another format")
            if document["version"] > FORMAT_VERSION:
                raise ModelError(
                    f"The model file has format version {document['version']}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade Driftline"
                )
            model = _schema().validate_python(document["model"])
            model.predict_proba(pd.DataFrame(np.nan, index=[0], columns=model.columns))  # do its parts fit together?
        except (zlib.error, ValueError, LookupError, TypeError, RecursionError, LightGBMError) as error:
            raise ModelError("The file is damaged, or is not a Driftline model. Restore it or train again") from error
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all."""
        target = Path(path).expanduser()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=target.parent) as folder:
                (draft := Path(folder, "model")).write_bytes(self.to_bytes())
                draft.replace(target)
        except OSError as error:
            raise ModelError(f"Cannot write the model to {target}: {error.strerror}. Give a file's path") from error


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        return Model.from_bytes(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise ModelError(f"Cannot read the model at {path}: {error.strerror}. Check the path") from error
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


@cache
def _schema() -> TypeAdapter[Model]:
    return TypeAdapter(Model)


def _unpack(data: bytes) -> bytes:
    unpacker = zlib.decompressobj(_GZIP)
    text = unpacker.decompress(data, MAX_UNPACKED_BYTES)
    if len(text) == MAX_UNPACKED_BYTES:
        raise ModelError(f"The model file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB, which no model needs")
    if not unpacker.eof or unpacker.unused_data:  # the checksum is read only at the end
        raise ValueError("cut short or padded")
    return text
