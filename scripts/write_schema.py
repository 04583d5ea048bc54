"""Writes the JSON Schema of monitor files, which editors use to complete and check them."""

import json
from pathlib import Path

from driftline.config.loading import file_schema

path = Path(__file__).parents[1] / "plugins" / "driftline" / "monitor.schema.json"
path.write_text(json.dumps(file_schema(), indent=2) + "\n")
