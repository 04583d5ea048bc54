"""Finds the broken windows in history that no nightly run checked, so that no model learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import pandas as pd

from driftline.drift.compare import compare
from driftline.monitoring.job import Job, thinned
from driftline.monitoring.journal import REDEFINING
from driftline.monitoring.label_guard import LASTING_WINDOWS
from driftline.monitoring.samples import Sample, stack
from driftline.monitoring.volume import volume_fault
from driftline.results.check import Status
from driftline.results.history import Flag, Screening, Window

_ROWS_A_WINDOW = 1_000


@dataclass
class Screened:
    broken: list[Window] = field(default_factory=list)
    normal_since: dict[str, datetime] = field(default_factory=dict)  # columns whose meaning changed for good


def screen(
    job: Job, frame: pd.DataFrame, windows: Sequence[Window], checked: Sequence[Window], broken: Sequence[Window]
) -> Screened:
    """Judge each window that is not among `checked` against the sound ones before it.

    A sound window is judged once. A faulty one is judged again each time, since it may have been repaired.
    """
    screened, reference_length = Screened(), job.monitor.reference.windows
    passed = {screening.window for screening in job.history.screenings.all() if not screening.faults}
    features = frame.drop(columns=job.monitor.non_features, errors="ignore")
    sound: list[Sample] = []
    run: list[tuple[Sample, tuple[Flag, ...]]] = []
    for window in windows:
        rows = features.iloc[job.positions(features, window)]
        if any(map(window.overlaps, broken)) or not (sound or len(rows)):
            continue
        sample = Sample(window, rows, len(rows))
        faults: tuple[Flag, ...] = ()
        if window not in passed and not any(map(window.overlaps, checked)):
            faults = _faults(job, sample, sound[-reference_length:])
            job.history.screenings.save(Screening(window, faults))
        if not faults:
            sound.append(sample)
            run = []
            continue
        screened.broken.append(window)
        run.append((sample, faults))
        if len(run) >= LASTING_WINDOWS:
            del screened.broken[-len(run) :]
            redefined = [flag.column for flag in run[0][1] if flag.change in REDEFINING]
            screened.normal_since |= dict.fromkeys(redefined, run[0][0].window.start)
            sound, run = [sample for sample, _ in run], []
    return screened


def _faults(job: Job, sample: Sample, reference: Sequence[Sample]) -> tuple[Flag, ...]:
    current = thinned(sample.frame, _ROWS_A_WINDOW * 5, job.monitor.seed)
    # A fixed threshold spares learning one. Only the guards count here.
    options = job.check_options(current.columns, sample.window, auc_threshold=0.999)
    culprits = list(compare(stack(reference, current, _ROWS_A_WINDOW), current, options).culprits)
    volume = volume_fault(sample.window, sample.frame, sample.total, {old.window: old.total for old in reference})
    # A quiet spell leaves no rows to keep out.
    culprits += [volume] if volume and sample.total else []
    return tuple(Flag(str(c.column), c.status, c.change, c.sentence) for c in culprits if c.status is Status.BROKEN)
