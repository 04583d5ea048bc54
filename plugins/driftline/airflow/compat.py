"""What has changed since Airflow 3.1."""

from airflow.sdk import DAG

try:
    from airflow.sdk import conf
    from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException, AirflowSkipException
except ImportError:  # Airflow 3.1
    from airflow.configuration import conf  # type: ignore[assignment]
    from airflow.exceptions import (  # type: ignore[no-redef, attr-defined]
        AirflowFailException,
        AirflowNotFoundException,
        AirflowSkipException,
    )

__all__ = ["AirflowFailException", "AirflowNotFoundException", "AirflowSkipException", "conf", "schedule_text"]


def schedule_text(dag: DAG) -> str:
    """The cron expression of a DAG that has one. Airflow 3.1 calls it the timetable's summary."""
    return str(getattr(dag.timetable, "expression", None) or getattr(dag.timetable, "summary", ""))
