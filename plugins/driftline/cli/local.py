"""Commands that run Airflow on this machine."""

from pathlib import Path
from typing import Annotated

import typer


def demo() -> None:
    """Run the whole loop in Airflow on 2013 New York flights."""
    from driftline.airflow.demo import demo as run_demo

    run_demo()


def up(port: Annotated[int, typer.Option(min=1, max=65_535, help="The port of Airflow's UI.")] = 8080) -> None:
    """Start a local Airflow with the monitors in include/monitors."""
    from driftline.airflow.local import up as start

    start(Path.cwd(), port)
