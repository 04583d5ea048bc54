"""Records built by hand, with every field filled in."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import sin

from driftline.results.check import (
    Change,
    CheckResult,
    ColumnScore,
    Course,
    Culprit,
    Curve,
    Extent,
    HeldOut,
    Histogram,
    Status,
)
from driftline.results.history import (
    Decision,
    Flag,
    Incident,
    Measurement,
    ModelWatch,
    Night,
    Notice,
    NoticeKind,
    Outcome,
    Retraining,
    Severity,
    Window,
)
from driftline.results.replay import PolicyRun, ReplayResult
from driftline.results.training import (
    CandidateScore,
    Comparison,
    Confusion,
    Contest,
    Interval,
    Metrics,
    Span,
    TrainingSummary,
)

START = datetime(2026, 1, 1, tzinfo=UTC)
HOSTILE = ["<script>alert(1)</script>", "{{ 7*7 }}", '"><img src=x onerror=alert(1)>', "a\nb", "<!--navigation-->"]


def day(index):
    return START + timedelta(days=index)


def window(index):
    return Window(day(index), day(index + 1))


def curve(bend):
    return Curve(tuple(step / 20 for step in range(21)), tuple((step / 20) ** bend for step in range(21)))


def course(measure, usual, last):
    values = [usual * (1 + sin(index * 2) / 25) for index in range(28)]
    return Course(measure, tuple(map(day, range(29))), (*values, last))


def check_result(number="price", category="region"):
    shares = Histogram((0.1, 0.4, 0.3, 0.2, 0), (0, 0.1, 0.2, 0.3, 0.4), edges=(0, 0.2, 0.4, 0.6, 0.8, 1))
    values = Histogram((0.7, 0.3, 0), (0.2, 0.3, 0.5), labels=("north", "south", category))
    rescaled = f"`{number}` is 100 times its usual size"
    return CheckResult(
        Status.BROKEN,
        f"The data looks broken: {rescaled}.",
        Extent(28_000, day(0), day(27)),
        Extent(1000, day(28), day(28)),
        auc=0.93,
        auc_threshold=0.62,
        p_value=1e-9,
        usual_auc=(0.5, 0.56),
        auc_course=course("AUC", 0.53, 0.93),
        culprits=(
            Culprit(number, Status.BROKEN, Change.RESCALED, rescaled, shares, course("median", 20, 2000), 0.31),
            Culprit(category, Status.DRIFT, Change.NEW_VALUES, f"`{category}` has new values in half its rows", values),
        ),
        columns=(
            ColumnScore("age", "number", 0.3, 0.05, False, 0.02, 0.0004),
            ColumnScore(number, "number", 12.0, 0.75, True, 0, 0),
            ColumnScore(category, "category", 2.5, 0.2, True, 0, 0.1),
        ),
        set_aside={f"{number}_id": "an id: every row has its own value"},
        new_columns=(f"{category}_2",),
        held_out=HeldOut(curve(0.1), shares, shares),
    )


def night(index, status=Status.OK, column="price", **changes):
    flags = (Flag(column, status, Change.MOVED, f"`{column}` rose", dependence=0.31),) if status.alert else ()
    measured = Measurement(window(index - 7), Interval(0.75 + sin(index) / 100, 0.72, 0.78), 1000)
    estimate = 0.75 + sin(index + 1) / 150
    watch = ModelWatch(2, 0.755, estimate=Interval(estimate, estimate - 0.02, estimate + 0.02), measured=measured)
    usual = Night(
        window(index),
        status,
        Severity.WARNING if status.alert else Severity.INFO,
        f"`{column}` has changed." if status.alert else "The data looks as usual.",
        rows=1000,
        auc=0.9 if status.alert else 0.53 + sin(index) / 50,
        auc_threshold=0.62,
        flags=flags,
        scores={column: 4.0 if status.alert else 0.4, "age": abs(sin(index)) * 0.9},
        model=watch,
        decision=Decision(False, "nothing calls for it"),
    )
    return replace(usual, **changes)


def history(count=30, column="price"):
    """Quiet nights, one of drift among them, and two broken ones at the end."""
    statuses = {10: Status.DRIFT, 15: Status.TOO_LITTLE_DATA, count - 2: Status.BROKEN, count - 1: Status.BROKEN}
    return [night(index, statuses.get(index, Status.OK), column) for index in range(count)]


def incident(column="price"):
    return Incident(window(28), window(29), 2, Status.BROKEN, (column,))


def metrics(auc):
    falling = Curve((0, 0.5, 1), (1, auc - 0.2, 0.2))
    return Metrics(auc, auc - 0.3, 0.7, 0.3, 0.5, Confusion(700, 150, 45, 105), curve(1 / auc - 1), falling, curve(auc))


def training(name="lightgbm"):
    return TrainingSummary(
        name,
        {"n_seeds": 4},
        (CandidateScore("linear", 0.72), CandidateScore(name, 0.78)),
        Span("train", day(-200), day(0), 200_000),
        Span("validation", day(0), day(20), 20_000),
        metrics(0.78),
        metrics(0.7),
        (0.771, 0.775, 0.768, 0.774),
        {name: "free text"},
    )


def retraining(name="lightgbm"):
    summary = training(name)
    spans = (summary.learned_from, summary.validated_on, Span("test", day(20), day(22), 2000))
    contest = Contest(metrics(0.78), metrics(0.74), metrics(0.7), Comparison(0.04, 0.01, 0.0001))
    return Retraining(
        window(29),
        f"`{name}` drifted",
        Outcome.PROMOTED,
        "It won.",
        spans=spans,
        champion_version=1,
        version=2,
        training=summary,
        contest=contest,
    )


def replay(name="price"):
    runs = tuple(
        PolicyRun(policy, (*(0.76 + sin(index) / 100 - index * decay for index in range(29)), None), attempts)
        for policy, decay, attempts in (("default", 0.0002, 1), ("never", 0.002, 0), ("always", 0, 29))
    )
    notice = Notice(NoticeKind.OPENED, Severity.CRITICAL, window(28), f"`{name}` is broken")
    attempt = replace(retraining(name), window=window(12))
    return ReplayResult(name, tuple(history(column=name)), (incident(name),), (notice,), (attempt,), runs)
