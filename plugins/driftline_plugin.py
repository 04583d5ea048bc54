"""Registers Driftline where it is dropped into a project's plugins folder."""

from importlib.metadata import entry_points

# An installed copy registers itself, and Airflow counts a second registration as an import error.
if not entry_points(group="airflow.plugins", name="driftline"):
    from driftline.airflow.plugin import DriftlinePlugin  # noqa: F401
