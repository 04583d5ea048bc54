"""The asset through which a monitor asks other DAGs for retraining."""

from airflow.sdk import Asset


def retraining_asset(monitor: str) -> Asset:
    """Gets an event whenever a night of this monitor calls for retraining. Use it as a DAG's schedule."""
    return Asset(name=f"driftline_{monitor}_retraining", uri=f"driftline://monitors/{monitor}/retraining")
