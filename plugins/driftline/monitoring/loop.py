"""The steps in the order in which a monitor's DAGs run them, for callers outside Airflow."""

from driftline.monitoring.checking import check_window, segments_of
from driftline.monitoring.job import Job
from driftline.monitoring.night import conclude_night
from driftline.monitoring.retraining import Progress, promote_winner, train_challenger
from driftline.results.history import Night, Retraining, Window


def run_check(job: Job, window: Window, *, backfill: bool = False) -> Night:
    segments = segments_of(job, window)
    for segment in segments:
        check_window(job, window, segment, len(segments))
    return conclude_night(job, window, segments, backfill=backfill)


def run_retraining(job: Job, window: Window, progress: Progress | None = None) -> Retraining:
    """Where the monitor asks for approval, the winner is left for a person to promote."""
    retraining = train_challenger(job, window, progress)
    return retraining if job.monitor.retrain.approval else promote_winner(job.history, window)
