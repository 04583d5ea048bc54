"""One monitor's files: reports, models and each check's details, which last, and samples, which are working files."""

import gzip
import re
from collections.abc import Collection
from hashlib import sha256

from driftline.errors import ModelError
from driftline.results.check import CheckResult
from driftline.results.history import Window
from driftline.store.folder import Folder
from driftline.store.records import codec


def digest(text: str | None) -> str:
    """Users' text never becomes part of a path."""
    return "all" if text is None else sha256(text.encode()).hexdigest()[:16]


class Artifacts:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def save_report(self, name: str, html: str) -> str:
        """Returns the report's path or URL."""
        self._folder.write(f"reports/{name}.html", html.encode())
        return self._folder.address(f"reports/{name}.html")

    def report(self, name: str) -> str | None:
        data = self._folder.read(f"reports/{name}.html") if re.fullmatch(r"[A-Za-z0-9-]{1,100}", name) else None
        return None if data is None else data.decode()

    def report_names(self) -> list[str]:
        return [name.removesuffix(".html") for name in self._folder.names("reports") if name.endswith(".html")]

    def save_check(self, window: Window, segment: str | None, result: CheckResult) -> None:
        data = gzip.compress(codec(CheckResult).dump_json(result), mtime=0)
        self._folder.write(f"checks/{window.key}-{digest(segment)}.json.gz", data)

    def check(self, window: Window, segment: str | None = None) -> CheckResult | None:
        data = self._folder.read(f"checks/{window.key}-{digest(segment)}.json.gz")
        return None if data is None else codec(CheckResult).validate_json(gzip.decompress(data))

    def save_model(self, model: bytes, reference: bytes) -> str:
        """Files a model, and the sample of rows that it learned from, under its checksum, which it returns."""
        checksum = sha256(model).hexdigest()
        self._folder.write(f"models/{checksum}.parquet", reference)
        self._folder.write(f"models/{checksum}.model", model)
        return checksum

    def model(self, checksum: str) -> bytes:
        name = f"models/{checksum}.model"
        data = self._folder.read(name)
        if data is None or sha256(data).hexdigest() != checksum:
            fault = "is missing" if data is None else "is damaged: it does not match its checksum"
            raise ModelError(
                f"The model file {self._folder.address(name)} {fault}. "
                "Restore it from a backup, or promote another version with `driftline models promote`"
            )
        return data

    def model_reference(self, checksum: str) -> bytes:
        name = f"models/{checksum}.parquet"
        if (data := self._folder.read(name)) is None:
            raise ModelError(f"The model's reference {self._folder.address(name)} is missing. Restore it from a backup")
        return data

    def save_sample(self, window: Window, origin: str, data: bytes) -> None:
        self._folder.write(f"samples/{window.key}-{digest(origin)}.parquet", data)

    def sample(self, window: Window, origin: str) -> bytes | None:
        """`origin` spells out all that the sample depends on, so a changed setting finds none."""
        return self._folder.read(f"samples/{window.key}-{digest(origin)}.parquet")

    def prune_samples(self, keep: Collection[str]) -> None:
        """Keep the samples of the windows with these keys."""
        for name in self._folder.names("samples"):
            if name.lstrip(".").partition("-")[0] not in keep:
                self._folder.delete(f"samples/{name}")

    def erase(self) -> None:
        self._folder.delete()
