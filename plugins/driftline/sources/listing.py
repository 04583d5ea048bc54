"""Finds a source's files, and reads what their paths say."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import IO, Any
from urllib.parse import unquote

import fsspec
from fsspec.core import split_protocol
from fsspec.utils import infer_compression

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError, DataError, DriftlineError, SourceUnavailableError
from driftline.sources.base import Connections

_TABLE = re.compile(r"\.(parquet|parq|pq|csv|tsv|jsonl|ndjson|json)(\.(gz|gzip|bz2|xz|snappy))?$", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[]")
_DATE_KEYS = {"year", "month", "day", "hour"}
_DAY = re.compile(
    r"(?<![0-9a-z])((?:19|20)\d\d)(?:[-_/]|/month=|(?=\d{4}(?!\d)))(\d\d?)(?:[-_/]|/day=|(?<=\d{6}))(\d\d?)(?!\d)"
)


@dataclass(frozen=True)
class Entry:
    """One version of one file."""

    path: str
    place: str
    """Its name in messages, with no secret."""
    version: str
    day: datetime | None
    """The date in its path."""
    partitions: tuple[tuple[str, str], ...]
    """The key=value folders in its path."""

    def dated_range(self) -> tuple[datetime, datetime] | None:
        """The times that its name promises, with a day's slack for time zones and next-day exports."""
        return None if self.day is None else (self.day - timedelta(days=1), self.day + timedelta(days=2))


class Listing:
    """A file, a glob or a folder."""

    def __init__(self, config: SourceConfig, connections: Connections | None) -> None:
        self._path = str(config.path)
        self._conn_id = config.conn_id
        self._connections = connections
        self._protocol = split_protocol(self._path)[0] or "file"
        self.place = re.sub(r"(?<=://)[^/]*@|(?<=\w)\?\w+=.*", "", self._path)

    def entries(self) -> list[Entry]:
        """The files as they are now, the oldest first."""
        with self.reading(self.place):
            files = self._filesystem
            files.invalidate_cache()
            root, info, pattern = self._split()
            if info["type"] != "directory":
                return [Entry(info["name"], self.place, _version(info), None, ())]
            found = files.glob(f"{glob.escape(root)}/{pattern}", detail=True) if pattern else {root: info}
            for folder in [name for name, details in found.items() if details["type"] == "directory"]:
                found |= files.find(folder, detail=True)
        if any("/_delta_log/" in name or name.endswith(".metadata.json") for name in found):
            raise DataError(
                f"{self.place} is a Delta or Iceberg table, whose files also hold deleted rows. Read it with a query"
            )
        start, named = len(info["name"].rstrip("/")), bool(re.search(r"\.\w+$", pattern))
        entries = [
            _entry(name, name[start:], details)
            for name, details in found.items()
            if details["type"] != "directory" and _is_data(name[start:], named)
        ]
        return sorted(entries, key=lambda entry: (entry.day or datetime.min, _natural(entry.path)))

    def open(self, path: str, block_size: int = 2**23) -> IO[bytes]:
        """`block_size` is how far an object store reads ahead."""
        # Of a zip archive, fsspec would read the first file only.
        compression = None if path.lower().endswith(".zip") else infer_compression(path.lower())
        return self._filesystem.open(path, "rb", block_size=block_size, compression=compression)

    def _split(self) -> tuple[str, dict[str, Any], str]:
        """The longest part of the path that exists, its details, and the pattern that follows it."""
        root, rest = self._path, list[str]()
        while True:
            try:
                info = self._filesystem.info(root or ".")
                break
            except FileNotFoundError:
                if not _WILDCARD.search(root):
                    raise
                root, _, last = root.rpartition("/")
                rest.insert(0, last)
        if rest and not _WILDCARD.search(rest[0]):
            raise FileNotFoundError
        return root or ".", info, "/".join(rest)

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Turns whatever a reader or a store raises into an error that says what to do."""
        try:
            yield
        except (DriftlineError, MemoryError):
            raise
        except FileNotFoundError:
            raise DataError(f"{place} does not exist. Check the path") from None
        except PermissionError:
            raise ConfigError(f"{place} may not be read. Check the permissions or the credentials") from None
        except UnicodeError as error:
            raise DataError(f"{place} is not valid text ({error}). Save it as UTF-8, or set encoding") from None
        except Exception as error:
            if self._protocol == "file" or isinstance(error, ValueError | EOFError):
                raise DataError(f"{place} cannot be read: {error}. Replace it with a whole file") from error
            # A store's own message may quote a signed address.
            raise SourceUnavailableError(f"the store of {place} did not answer ({type(error).__name__})") from None

    @cached_property
    def _filesystem(self) -> fsspec.AbstractFileSystem:
        if self._conn_id is not None and self._connections is not None:
            return self._connections.filesystem(self._conn_id, self._protocol)
        try:
            return fsspec.url_to_fs(self._path)[0]
        except (ImportError, ValueError) as error:
            raise ConfigError(f"{self.place} cannot be opened: {error}") from None


def is_date_partition(key: str, value: str) -> bool:
    return key.lower() in _DATE_KEYS or _DAY.match(value) is not None


def _is_data(relative: str, named: bool) -> bool:
    """Writers keep their unfinished files and their notes under names that start with a dot or an underscore."""
    if any(part.startswith((".", "_", "~$")) and "=" not in part for part in relative.split("/")):
        return False
    has_no_suffix = re.search(r"/(?![A-Z]+$)[^./]+(\.gz)?$", relative)
    return named or bool(_TABLE.search(relative) or has_no_suffix)


def _entry(path: str, relative: str, info: dict[str, Any]) -> Entry:
    folders = (unquote(folder).partition("=") for folder in relative.split("/")[:-1])
    partitions = tuple(
        (key, value.replace("__HIVE_DEFAULT_PARTITION__", "")) for key, is_set, value in folders if is_set
    )
    match = _DAY.search(relative)
    try:
        day = datetime(int(match[1]), int(match[2]), int(match[3])) if match else None
    except ValueError:
        day = None
    return Entry(path, path, _version(info), day, partitions)


def _version(info: dict[str, Any]) -> str:
    return str([info.get(key) for key in ("size", "mtime", "ETag", "etag", "LastModified", "last_modified", "updated")])


def _natural(path: str) -> str:
    """Puts part-9 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)
