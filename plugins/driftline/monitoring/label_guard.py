"""Guards the labels like any column, so that a faulty feed neither starts a retraining nor gets into one."""

from collections.abc import Sequence
from datetime import datetime
from math import exp, log, sqrt
from statistics import median

from driftline.monitoring.actions import LABELS
from driftline.monitoring.journal import Journal
from driftline.results.history import LabelCount, Window

USUAL_WINDOWS = 28
LASTING_WINDOWS = 7
"""In history that no monitor watched, nobody could accept a change. One that lasts this long is taken as intended."""

_LEAST_WINDOWS = 3
_LEAST_LABELS = 20
_ODDS_MARGINS = log(2.5), log(8)  # beyond the usual range; wider where the share of positives swings anyway


def label_fault(count: LabelCount, usual: Sequence[LabelCount]) -> str | None:
    """A sentence, if these labels look like a fault of the feed rather than a change in the world."""
    usual = [past for past in usual if past.rows][-USUAL_WINDOWS:]
    if len(usual) < _LEAST_WINDOWS:
        return None
    coverages = sorted(past.labelled / past.rows for past in usual)
    lowest = coverages[len(coverages) // 10] * count.rows
    if lowest >= _LEAST_LABELS and count.labelled < lowest / 2:
        return (
            f"{count.labelled / count.rows:.0%} of the rows of {count.window.label} have a label, "
            f"where {median(coverages):.0%} is usual. If labels take longer to come, raise label_delay"
        )
    labelled = [past for past in usual if past.labelled >= _LEAST_LABELS]
    if len(labelled) < _LEAST_WINDOWS or count.labelled < _LEAST_LABELS:
        return None
    one_class = count.positives in (0, count.labelled)
    if not one_class and sum(past.positives for past in labelled) in (0, sum(past.labelled for past in labelled)):
        return None  # the second class has appeared
    odds = [_log_odds(past) for past in labelled]
    margin = min(max(max(odds) - min(odds), _ODDS_MARGINS[0]), _ODDS_MARGINS[1])
    low, high = min(odds), max(odds)
    nearest = min(max(_log_odds(count), low), high)
    if (one_class or abs(_log_odds(count) - nearest) > margin) and _is_beyond_chance(count, nearest):
        share = median(past.positives / past.labelled for past in labelled)
        return (
            f"{count.positives / count.labelled:.1%} of the labels of {count.window.label} are positive, "
            f"where {share:.1%} is usual"
        )
    return None


def is_lull(count: LabelCount, usual: Sequence[LabelCount]) -> bool:
    """Whether a window has too few rows to show a fault that other windows would."""
    return count.rows < _LEAST_LABELS <= max((past.rows for past in usual[-USUAL_WINDOWS:]), default=0)


def faulty_windows(counts: Sequence[LabelCount], journal: Journal, watched_from: datetime) -> list[Window]:
    """Judge each window, oldest first, against the sound ones before it."""
    usual: list[LabelCount] = []
    run: list[LabelCount] = []
    faulty: list[Window] = []
    accepted = journal.accepted_spans(LABELS)  # which need not begin or end where these windows do
    for count in counts:
        if any(map(count.window.overlaps, accepted)):
            usual, run = [past for past in usual if any(map(past.window.overlaps, accepted))], []
        elif label_fault(count, usual):
            faulty.append(count.window)
            run.append(count)
            lasts = len(run) >= LASTING_WINDOWS and count.window.end <= watched_from
            if lasts and all(0 < past.positives < past.labelled for past in run):
                usual, faulty, run = run, faulty[: -len(run)], []
            continue
        usual.append(count)
        run = []
    return faulty


def _log_odds(count: LabelCount) -> float:
    return log((count.positives + 0.5) / (count.labelled - count.positives + 0.5))


def _is_beyond_chance(count: LabelCount, log_odds: float) -> bool:
    share = 1 / (1 + exp(-log_odds))
    return abs(count.positives - share * count.labelled) > 3 * sqrt(count.labelled * share * (1 - share))
