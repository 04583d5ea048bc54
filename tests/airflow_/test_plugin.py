import json
import os
import subprocess
import sys
import tomllib

import pytest

from tests.support.airflow import PROJECT

# Whether this checkout is installed is not the test's to change, so the entry point is shown or hidden here.
SCRIPT = """
import importlib.metadata as standard, importlib_metadata as backport, json, sys

for metadata in (standard, backport):
    def read_text(self, name, read=metadata.PathDistribution.read_text):
        if name == "entry_points.txt" and "Name: airflow-driftline" in (read(self, "METADATA") or ""):
            return sys.argv[1]
        return read(self, name)
    metadata.PathDistribution.read_text = read_text

from airflow import plugins_manager

sources = [str(plugin["source"]) for plugin in plugins_manager.get_plugin_info() if plugin["name"] == "driftline"]
errors = getattr(plugins_manager, "get_import_errors", lambda: plugins_manager.import_errors)()  # Airflow 3.1
print(json.dumps([sources, errors, "driftline.airflow.web.app" in sys.modules]))
"""


@pytest.mark.parametrize(("dropped_in", "installed"), [(True, False), (False, True), (True, True)])
def test_the_plugin_loads_once_and_without_its_pages(dropped_in, installed, tmp_path):
    target = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["entry-points"]["airflow.plugins"]
    entry_points = f"[airflow.plugins]\ndriftline = {target['driftline']}\n" if installed else ""
    environment = os.environ | {"AIRFLOW__CORE__PLUGINS_FOLDER": str(PROJECT / "plugins" if dropped_in else tmp_path)}
    result = subprocess.run([sys.executable, "-c", SCRIPT, entry_points], env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    [source], errors, has_pages = json.loads(result.stdout.splitlines()[-1])
    assert ("airflow-driftline" if installed else "driftline_plugin.py") in source
    assert (errors, has_pages) == ({}, False)
