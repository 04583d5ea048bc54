"""Did something happen in this window? The first of a night's two questions."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from driftline.drift.compare import compare
from driftline.errors import DataError
from driftline.monitoring.job import Job
from driftline.monitoring.references import Past
from driftline.monitoring.samples import keep_sample
from driftline.monitoring.volume import usual_volume, volume_fault
from driftline.results.check import Change, CheckResult, Culprit, Status
from driftline.results.history import Window

CURRENT_ROWS, CURRENT_CELLS = 50_000, 10_000_000
MAX_SEGMENTS = 200
GRAVITY = (Status.TOO_LITTLE_DATA, Status.OK, Status.DRIFT, Status.BROKEN)  # of several verdicts, the last stands


def data_has_arrived(job: Job, window: Window) -> bool:
    """Whether the window holds enough rows to be worth checking now."""
    usual = usual_volume(window, Past(job, window).counts())
    return job.source.count(window) >= (usual.least if usual else 1)


def segments_of(job: Job, window: Window) -> list[str | None]:
    """What to check: None for the whole table, then each segment that has rows tonight or had them lately."""
    if (column := job.monitor.segment_by) is None:
        return [None]
    past = Past(job, window)
    lately = past.nights[-1].segments if past.nights else {}
    names = {name for name, status in lately.items() if status is not Status.TOO_LITTLE_DATA}
    for span in (window, past.trailing[-1]):
        names |= {name for name in job.source.counts_by(column, span, MAX_SEGMENTS + 2) if name is not None}
    if len(names) > MAX_SEGMENTS:
        raise DataError(f"segment_by: {column!r} has more than {MAX_SEGMENTS} values. Choose a coarser column")
    return [None, *sorted(names)]


def check_window(job: Job, window: Window, segment: str | None = None, simultaneous: int = 1) -> CheckResult:
    """Check the whole table or one segment, as one of so many `simultaneous` checks, and store the result."""
    job.require_columns()
    rows = job.read(window, job.row_limit(CURRENT_ROWS, CURRENT_CELLS), segment=segment)
    keep_sample(job, window, segment, rows)
    past = Past(job, window, segment)
    result = compare_with(past, rows.frame, window, simultaneous)
    culprits = list(result.culprits)
    if fault := volume_fault(window, rows.frame, rows.total, past.counts()):
        result = replace(result, status=Status.BROKEN, summary=f"{fault.sentence}.")
        culprits.insert(0, fault)
    if rows.untimed:
        remark = f"the time column; {rows.untimed:,} rows of the source have none, and so belong to no window"
        result = replace(result, set_aside={**result.set_aside, job.monitor.time_column: remark})
    current = replace(result.current, rows=rows.total)
    result = replace(result, culprits=_with_dependence(past, culprits), current=current)
    job.history.artifacts.save_check(window, segment, result)
    return result


def compare_with(past: Past, current: pd.DataFrame, window: Window, simultaneous: int = 1) -> CheckResult:
    """Compare a window's rows with this past's references, reusing what the night before learned."""
    job, retired = past.job, past.journal.retired
    main, *shorter = past.references(current)
    apart = {name for frame in shorter for name in frame.columns if name not in main}
    last = job.history.artifacts.check(past.nights[-1].window, past.segment) if past.nights else None

    def run(reference: pd.DataFrame, rows: pd.DataFrame) -> CheckResult:
        options = job.check_options([*reference.columns], window, simultaneous_checks=simultaneous)
        unwanted = [name for name in job.monitor.non_features if name != options.entity_column]
        reference, rows = (frame.drop(columns=unwanted, errors="ignore") for frame in (reference, rows))
        return compare(reference, rows, options, last.learned if last else None)

    result = run(main, current.drop(columns=[*apart, *retired], errors="ignore"))
    for reference in shorter:
        columns = [name for name in reference.columns if name in apart]
        result = _joined(result, run(reference, current.filter(items=reference.columns)), columns)
    set_aside = result.set_aside | job.unchecked()
    set_aside.update((name, "retired") for name in sorted(retired))
    return replace(result, set_aside=set_aside)


def _joined(main: CheckResult, extra: CheckResult, columns: Sequence[str]) -> CheckResult:
    """Add the check of a few columns, which have a reference of their own, to that of the rest."""
    if extra.status is Status.TOO_LITTLE_DATA:
        waiting: dict[Hashable, str] = dict.fromkeys(
            columns, "too few rows since it appeared or its change was accepted"
        )
        return replace(main, set_aside={**main.set_aside, **waiting, **extra.set_aside})
    first, second = (extra, main) if GRAVITY.index(extra.status) > GRAVITY.index(main.status) else (main, extra)
    return replace(
        main,
        status=first.status,
        summary=first.summary,
        culprits=(*first.culprits, *second.culprits),
        columns=(*main.columns, *(replace(score, importance=0.0) for score in extra.columns)),
        set_aside={**extra.set_aside, **main.set_aside},
    )


def _with_dependence(past: Past, culprits: Sequence[Culprit]) -> tuple[Culprit, ...]:
    champion = past.journal.champion and past.job.history.models.get(past.journal.champion)
    if not champion:
        return tuple(culprits)
    return tuple(
        culprit
        if culprit.change is Change.ROW_COUNT
        else replace(culprit, dependence=champion.dependence.get(str(culprit.column), 0))
        for culprit in culprits
    )
