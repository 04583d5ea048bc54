"""Challenger and champion meet once, on rows that neither learned from."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pandas as pd

from driftline.errors import TooLittleDataError
from driftline.monitoring.job import Job
from driftline.monitoring.labels import label_name
from driftline.monitoring.registry import Registered, scores_of
from driftline.results.training import Contest, Span
from driftline.training.baseline import BASELINE_THRESHOLD, baseline_scores
from driftline.training.metrics import compare_aucs, evaluate
from driftline.training.model import Model
from driftline.training.split import span_of, time_split

SIGNIFICANCE = 0.1  # one-sided


def split_rows(job: Job, rows: pd.DataFrame, champion: Registered | None, since: datetime | None) -> tuple[Span, ...]:
    """By default the test rows are the newest third of those that the champion never saw.

    They take at most half of the rows since a change began, so that the challenger learns from the change too.
    """
    monitor, times = job.monitor, rows[job.monitor.time_column]
    seen_until = champion.record.training.learned_from.end if champion else None
    if fixed := monitor.retrain.split:
        parts = time_split(rows, monitor.time_column, fixed.train, fixed.gap, fixed.test)
        train, test = (part[monitor.time_column] for part in parts)
        test = test[test > seen_until] if seen_until else test
    elif seen_until is None:
        return (span_of("train", times),)
    else:
        unseen, least = times[times > seen_until], monitor.retrain.min_new_labels
        if len(unseen) < least:
            raise TooLittleDataError(
                f"{len(unseen):,} labelled rows are new to the champion, and retrain.min_new_labels asks for {least:,}"
            )
        changed = int((unseen >= since).sum()) if since else len(unseen)
        first_tested = unseen.iloc[-max(min(len(unseen) // 3, changed // 2), least // 2, 1)]
        train, test = times[times < first_tested], times[times >= first_tested]
    learned, tested = span_of("train", train), span_of("test", test)
    gap = times[(times > learned.end) & (times < tested.start)]
    return learned, *([span_of("gap", gap)] if len(gap) else []), tested


def hold_contest(
    job: Job,
    champion: Registered,
    challenger: Model,
    train: pd.DataFrame,
    test: pd.DataFrame,
    arguments: Mapping[str, Any],
) -> Contest:
    labels, old, new = test[label_name(job)], champion.scores(test), scores_of(challenger, test)
    return Contest(
        challenger=evaluate(labels, new, challenger.threshold),
        champion=evaluate(labels, old, champion.model.threshold),
        baseline=evaluate(labels, baseline_scores(train, test, **arguments), BASELINE_THRESHOLD),
        comparison=compare_aucs(labels, old, new),
    )


def verdict(contest: Contest, *, champion_is_outdated: bool) -> tuple[bool, str]:
    """Whether the challenger wins, and why."""
    test = contest.comparison
    score = f"The challenger's AUC is {contest.challenger.auc:.3f} against the champion's {contest.champion.auc:.3f}"
    if test.gain > 0 and test.p_value < SIGNIFICANCE:
        return True, f"{score}, a gain beyond noise (p = {test.p_value:.2g})."
    # A champion that needs a retired or redefined column cannot go on as it is, so a draw unseats it.
    if champion_is_outdated and test.gain > -test.standard_error:
        return True, f"{score}. It is no worse, and the champion relies on a column that has changed for good."
    return False, f"{score}, " + (f"a gain within noise (p = {test.p_value:.2g})." if test.gain > 0 else "so no gain.")
