"""An Airflow DAG that checks one night of flights, with no monitor file. Trigger it by hand."""

from airflow.sdk import DAG

from driftline.airflow.operators import AdversarialValidationOperator, DriftAlertOperator, DriftReportOperator
from driftline.sample import FLIGHTS

# The sample is from 2013. With data of your own, set a schedule and drop `params`.
with DAG("driftline_example_check", schedule=None, params={"window_end": "2013-03-06"}, tags=["example"]) as dag:
    check = AdversarialValidationOperator(
        task_id="check",
        source=FLIGHTS,
        time_column="departure",
        timezone="America/New_York",
        ignore=["late"],
    )
    # Add alerts={"email": "you@example.com"}. Whatever follows this task runs only on sound data.
    alert = DriftAlertOperator(task_id="alert", fail_on_alert=True)
    check >> DriftReportOperator(task_id="report") >> alert
