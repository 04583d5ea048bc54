"""The Airflow DAGs of the monitor files in include/monitors."""

from pathlib import Path

from driftline.airflow.factory import monitor_dags
from driftline.config.environment import monitors_folder

globals().update(monitor_dags(monitors_folder(Path(__file__).parents[1])))
