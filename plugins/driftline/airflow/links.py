"""The button on a task."""

from typing import Any

from airflow.sdk import BaseOperator, BaseOperatorLink

from driftline.airflow.addresses import page_path


class ReportLink(BaseOperatorLink):
    """Opens the report on what the task did or, where there is none, the monitor's page."""

    name = "Driftline report"

    def get_link(self, operator: BaseOperator, *, ti_key: Any) -> str:
        # Airflow asks the operator that has just run, on the worker, and stores the answer.
        return getattr(operator, "report_path", None) or page_path()
