"""An Airflow DAG that chains all seven operators, with no monitor file. Trigger it by hand."""

from airflow.sdk import DAG, chain

from driftline.airflow import operators
from driftline.sample import FLIGHTS

with DAG(
    "driftline_example_loop",
    schedule=None,  # the sample is from 2013. With data of your own, set a schedule and drop `params`
    params={"window_end": "2013-01-23"},
    default_args={
        "source": FLIGHTS,
        "time_column": "departure",
        "timezone": "America/New_York",
        "label_column": "late",
        "retrain": {"candidates": ["linear"]},
        "retries": 2,
    },
    tags=["example"],
) as dag:
    chain(
        operators.AdversarialValidationOperator(task_id="check"),
        operators.FlagDriftingFeaturesOperator(task_id="flag"),
        operators.TimeSplitOperator(task_id="split"),
        operators.RetrainEnsembleOperator(task_id="retrain"),
        operators.PromoteModelOperator(task_id="promote"),
        operators.DriftReportOperator(task_id="report"),
        operators.DriftAlertOperator(task_id="alert"),
    )
