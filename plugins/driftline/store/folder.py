"""A local folder or an object-store prefix, in which a file appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from fsspec import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from driftline.errors import StoreError


class Folder:
    def __init__(self, url: str) -> None:
        self._url = url
        with self._explained("open"):
            # Other workers write here too, so a remembered listing would be wrong.
            self._files, self._root = url_to_fs(url, use_listings_cache=False)

    def address(self, name: str) -> str:
        return f"{self._url}/{name}"

    def read(self, name: str) -> bytes | None:
        with self._explained("read", name), suppress(FileNotFoundError):
            return self._files.cat_file(f"{self._root}/{name}")
        return None

    def write(self, name: str, data: bytes) -> None:
        with self._explained("write", name):
            if isinstance(self._files, LocalFileSystem):
                Path(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)  # samples hold users' rows
                _replace(Path(self._root, name), data)
            else:
                self._files.pipe_file(f"{self._root}/{name}", data)

    def names(self, subfolder: str) -> list[str]:
        with self._explained("list", subfolder), suppress(FileNotFoundError):
            paths = self._files.ls(f"{self._root}/{subfolder}", detail=False)
            return sorted(path.rpartition("/")[2] for path in paths)
        return []

    def delete(self, name: str = "") -> None:
        with self._explained("delete", name), suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{name}".rstrip("/"), recursive=True)

    @contextmanager
    def _explained(self, verb: str, name: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each object store's client has errors of its own
            raise StoreError(f"Cannot {verb} {self.address(name)}: {error}") from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            partial.replace(path)
        except FileNotFoundError:
            if not path.exists():  # otherwise a second writer of this file finished first, and tidied up
                raise
        for leftover in path.parent.glob(f".{path.name}.*"):  # from a task that was killed
            leftover.unlink(missing_ok=True)
    finally:
        partial.unlink(missing_ok=True)
