"""Reads a monitor file's YAML into plain text values, and remembers where each key stands."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from driftline.config.encoding import encoding_of
from driftline.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 10
MAX_VALUES = 100_000  # after aliases are expanded

# Text copied from a web page has no-break spaces, which YAML takes for letters.
_LAYOUT_SPACES = re.compile(r"^[ \xa0-]+|:\xa0+", re.MULTILINE)

Location = tuple[str | int, ...]


@dataclass
class Document:
    """Scalars stay text until the settings give them a type: YAML alone reads NO as false and 010 as 8."""

    path: Path
    lines: dict[Location, int] = field(default_factory=dict)

    def read(self) -> Any:
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise ConfigError(f"{self.path}: cannot be read: {error.strerror}") from None
        if len(data) > MAX_BYTES:
            raise ConfigError(f"{self.path}: is larger than {MAX_BYTES:,} bytes, the limit for a monitor file")
        try:
            text = _LAYOUT_SPACES.sub(lambda spaces: spaces[0].replace("\xa0", " "), data.decode(encoding_of(data)))
            self._refuse_deep_nesting(text)
            root = yaml.compose(text, Loader=yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "Indent with spaces, and put quotes around a value that starts with * or @ or holds ': '"
            if text.lstrip().startswith("```"):
                advice = "Remove the ``` lines around the settings"
            raise ConfigError(f"{self.path}, line {line}: not valid YAML: {error.problem}. {advice}") from None
        except (yaml.YAMLError, UnicodeError):
            raise ConfigError(f"{self.path}: holds control characters or is not text. Save it as plain UTF-8") from None
        return self._value(root, ()) if root else None

    def where(self, location: Location) -> str:
        """The file and the nearest line."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.path}, line {self.lines[location]}" if location else str(self.path)

    def _refuse_deep_nesting(self, text: str) -> None:
        # Parsing is a loop, whereas composing recurses.
        depth = 0
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ConfigError(f"{self.path}: is nested more than {MAX_DEPTH} levels deep")

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self.lines.setdefault(location, node.start_mark.line + 1)
        if len(self.lines) > MAX_VALUES or len(location) > MAX_DEPTH:
            raise ConfigError(f"{self.path}: its aliases expand past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("null", "Null", "NULL", "~") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*location, number)) for number, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(f"{self.path}, line {line}: put quotes around a value that starts with {{ or [")
            if (inner := (*location, key.value)) in self.lines:
                raise ConfigError(f"{self.path}, line {line}: {key.value} is given twice. Remove one")
            self.lines[inner] = line
            if value.value != "":  # a key with nothing after it keeps its default
                mapping[key.value] = self._value(value, inner)
        return mapping
