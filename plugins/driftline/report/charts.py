"""The charts of the reports and pages. Each returns None where there is nothing to draw."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from driftline.report.axes import Axis, bin_axis, clock, number_axis, time_axis, unit_axis
from driftline.report.plot import Plot, Point
from driftline.report.wording import STATUSES
from driftline.results.check import CheckResult, Course, Curve, Histogram, Status
from driftline.results.history import Night, Outcome
from driftline.results.replay import ReplayResult
from driftline.results.training import Metrics, Span, TrainingSummary

DRIFT_AUC_TITLE = "Can a classifier tell the windows apart?"
DRIFT_AUC_NOTE = "At an AUC of 0.5 they look alike; at 1 every row gives itself away."
STYLES = {
    "champion": "second dashed",
    "plain baseline": "reference dotted",
    "never": "reference dotted",
    "always": "third",
    "schedule": "second dashed",
    "train": "reference",
    "gap": "faint",
    "validation": "second",
}


def check_auc(result: CheckResult, nights: Sequence[Night]) -> Plot | None:
    """The AUC over the monitor's nights or, while those are fewer, over the reference's own."""
    course = result.auc_course
    if course is None or len(course.starts) <= len(nights):
        return nightly_auc(nights, result.usual_auc)
    points = _course_points(course)
    y = number_axis("AUC", [0.5, 1, *course.values, *(result.usual_auc or ())])
    plot = _shade_usual(Plot(DRIFT_AUC_TITLE, time_axis(course.starts), y, DRIFT_AUC_NOTE), result.usual_auc)
    plot.level(result.auc_threshold, "ink dashed", "threshold").line(points, "current", "AUC")
    return plot.dots(points[-1:], result.status if result.alert else "current", "this window")


def nightly_auc(nights: Sequence[Night], usual: tuple[float, float] | None = None) -> Plot | None:
    if sum(night.auc is not None for night in nights) < 2:
        return None
    x = time_axis(night.window.start for night in nights)
    y = number_axis("AUC", [0.5, 1, *(night.auc for night in nights), *(usual or ())])
    plot = _shade_usual(Plot(DRIFT_AUC_TITLE, x, y, DRIFT_AUC_NOTE), usual)
    plot.line([(_at(night), night.auc_threshold) for night in nights], "ink dashed", "threshold")
    plot.line([(_at(night), night.auc) for night in nights], "current", "AUC")
    for status in (Status.DRIFT, Status.BROKEN):
        alerts = [(_at(night), night.auc) for night in nights if night.status == status]
        plot.dots(alerts, status, STATUSES[status].lower())
    return plot


def model_auc(nights: Sequence[Night]) -> Plot | None:
    """Measured AUCs stand at the night whose rows they measure, so they line up with that night's estimate."""
    watched = [(night, night.model) for night in nights if night.model]
    measured = {watch.measured.window.start: watch.measured.auc.value for _, watch in watched if watch.measured}
    estimates = [(_at(night), watch.estimate) for night, watch in watched]
    ends = [end for _, estimate in estimates if estimate for end in (estimate.low, estimate.high)]
    if len(measured) < 2 and sum(estimate is not None for _, estimate in estimates) < 2:
        return None
    expected = [(_at(night), watch.expected_auc) for night, watch in watched]
    x = time_axis([*measured, *(night.window.start for night in nights)])
    y = _model_axis([*measured.values(), *ends, *(auc for _, auc in expected)])
    plot = Plot(
        "How well does the model rank?", x, y, "Labels come late, so the newest nights have at most an estimate."
    )
    for _, run in groupby(estimates, key=lambda pair: pair[1] is None):
        plot.band([(at, each.low, each.high) for at, each in run if each], "second", "90% range of the estimate")
    return (
        plot.line([(at, each.value if each else None) for at, each in estimates], "second dotted", "estimate")
        .line(expected, "ink dashed", "expected")
        .line([(clock(start), auc) for start, auc in sorted(measured.items())], "current", "measured")
    )


def histogram(shares: Histogram, title: str, label: str, note: str = "") -> Plot | None:
    if len(shares.edges) < 2:
        return None
    y = number_axis("share of rows", [0, *shares.reference, *shares.current], shares=True)
    before, now = (
        [(index + side, 0.0, share) for index, share in enumerate(heights) for side in (0, 1)]
        for heights in (shares.reference, shares.current)
    )
    # The current window is an outline over the reference's solid shape, so that neither hides the other.
    outline = [(0, 0), *((x, share) for x, _, share in now), (len(shares.current), 0)]
    plot = Plot(title, bin_axis(label, shares.edges), y, note).band(before, "solid reference", "reference")
    return plot.band(now, "current").line(outline, "current", "current")


def column_course(course: Course | None, status: Status) -> Plot | None:
    if course is None or len(course.starts) < 2:
        return None
    points = _course_points(course)
    y = number_axis(course.measure, course.values, shares=course.measure.startswith("share"))
    plot = Plot("Night by night", time_axis(course.starts), y)
    return plot.line(points, "current", "each night").dots(points[-1:], status, "this window")


def drift_roc(curve: Curve) -> Plot:
    x, y = unit_axis("false positive rate"), unit_axis("true positive rate")
    plot = Plot("ROC curve", x, y, "On the diagonal, the windows look alike.")
    return plot.line([(0, 0), (1, 1)], "reference dashed", "chance").line(_points(curve), "current", "classifier")


def model_curves(models: Mapping[str, Metrics]) -> list[Plot]:
    roc = Plot("ROC curve", unit_axis("false positive rate"), unit_axis("true positive rate"))
    precision = Plot("Precision and recall", unit_axis("recall"), unit_axis("precision"))
    # Where positives are rare, the whole curve lies near zero.
    shares = [0, *(share for each in models.values() for share in (*each.calibration.x, *each.calibration.y))]
    calibration = Plot("Calibration", number_axis("predicted share", shares), number_axis("observed share", shares))
    for plot in (roc, calibration):
        plot.line([(0, 0), (plot.x.high, plot.y.high)], "faint")
    for name, metrics in models.items():
        style = STYLES.get(name, "current")
        roc.line(_points(metrics.roc), style, name)
        precision.line(_points(metrics.precision_recall), style, name)
        calibration.line(_points(metrics.calibration), style, name)
    return [roc, precision, calibration]


def split(spans: Sequence[Span]) -> Plot | None:
    if not spans:
        return None
    x = time_axis(end for span in spans for end in (span.start, span.end))
    overlap = any(later.start < earlier.end for earlier, later in pairwise(spans))
    note = "Where parts overlap, the model was scored on those rows first, and only then refitted on them."
    plot = Plot("The split in time", x, Axis("", 0, len(spans), ()), note if overlap else "")
    for row, span in enumerate(spans):
        start, top = clock(span.start), len(spans) - row
        end = max(clock(span.end), start + (x.high - x.low) / 200)  # one day among years still shows
        shift = max(end - x.high, 0)
        style = f"bar {STYLES.get(span.name, 'current')}"
        plot.boxes([(start - shift, end - shift, top - 0.85, top - 0.15)], style, span.name)
    return plot


def seed_spread(training: TrainingSummary) -> Plot | None:
    aucs = training.seed_aucs
    if len(aucs) < 2:
        return None
    ticks = tuple((seed, str(seed)) for seed in range(1, len(aucs) + 1, 1 + len(aucs) // 12))
    y = _model_axis([*aucs, training.validation.auc])
    note = "Each seed's members alone, on the validation rows. A narrow spread means that luck played little part."
    plot = Plot("Spread over seeds", Axis("seed", 0.5, len(aucs) + 0.5, ticks), y, note)
    plot.level(training.validation.auc, "ink dashed", "all seeds together")
    return plot.dots(enumerate(aucs, start=1), "current", "one seed")


def policy_aucs(replay: ReplayResult) -> Plot | None:
    if all(run.auc is None for run in replay.runs):
        return None
    x = time_axis(night.window.start for night in replay.history)
    y = _model_axis([auc for run in replay.runs for auc in run.aucs])
    plot = Plot("The model's AUC under each policy", x, y, "Measured on each window, from the labels that came later.")
    for promoted, style, label in ((True, "current", "promotion"), (False, "reference dotted", "no promotion")):
        attempts = [each for each in replay.retrainings if (each.outcome == Outcome.PROMOTED) == promoted]
        plot.rules([clock(each.window.end) for each in attempts], style, label)
    for run in sorted(replay.runs, key=lambda run: run.name == "default"):
        label = "this monitor" if run.name == "default" else run.name
        plot.line(zip(map(_at, replay.history), run.aucs, strict=False), STYLES.get(run.name, "current"), label)
    return plot


def _model_axis(aucs: Sequence[float | None]) -> Axis:
    """At least 0.05 tall, so that noise looks like noise, and never past 1."""
    known = [auc for auc in aucs if auc is not None]
    return number_axis("AUC", [*known, max(min(known) - 0.025, 0), min(max(known) + 0.025, 1)])


def _shade_usual(plot: Plot, usual: tuple[float, float] | None) -> Plot:
    return plot.band([(plot.x.low, *usual), (plot.x.high, *usual)] if usual else [], "reference", "usual range")


def _at(night: Night) -> float:
    return clock(night.window.start)


def _points(curve: Curve) -> list[Point]:
    return list(zip(curve.x, curve.y, strict=True))


def _course_points(course: Course) -> list[Point]:
    return sorted(zip(map(clock, course.starts), course.values, strict=True), key=lambda point: point[0])
