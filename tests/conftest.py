import os
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Airflow reads these when it is first imported, and no test may touch the developer's own.
for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
    del os.environ[name]
_airflow_home = tempfile.TemporaryDirectory(prefix="driftline-airflow-")
os.environ.update(AIRFLOW_HOME=_airflow_home.name, AIRFLOW__CORE__LOAD_EXAMPLES="False")


@pytest.fixture(autouse=True)
def driftline_home(tmp_path, monkeypatch):
    """No test reads or writes the developer's own history."""
    for name in [name for name in os.environ if name.startswith("DRIFTLINE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DRIFTLINE_HOME", str(tmp_path / "driftline"))
    return tmp_path / "driftline"
