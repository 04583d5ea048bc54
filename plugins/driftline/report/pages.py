"""Results as self-contained HTML pages: nothing remote, and readable without JavaScript."""

from collections.abc import Mapping, Sequence
from html import escape

from driftline.report import wording
from driftline.report.rendering import create_environment
from driftline.results.check import CheckResult
from driftline.results.history import Incident, Night, Retraining
from driftline.results.replay import ReplayResult
from driftline.results.training import Metrics

_environment = create_environment()


def render_check(
    result: CheckResult,
    *,
    monitor: str | None = None,
    nights: Sequence[Night] = (),
    incident: Incident | None = None,
    segments: Mapping[str, CheckResult] | None = None,
) -> str:
    """The report on one check.

    `result` is the whole table's check. For a monitor, `nights` is its recent history, oldest first. The last
    entry is this night, and its verdict over all segments then leads the page.
    """
    night = nights[-1] if nights else None
    if night:
        step = wording.night_step(night, monitor)
    else:
        step = wording.next_step(result.status, [str(culprit.column) for culprit in result.culprits], monitor)
    checks = [(None, result), *(segments or {}).items()]
    return _environment.get_template("check.html").render(
        result=result,
        monitor=monitor,
        nights=nights,
        night=night,
        verdict=night or result,
        incident=incident,
        segments=segments or {},
        step=step,
        culprits=[(culprit, segment, check) for segment, check in checks for culprit in check.culprits],
        flagged={culprit.column: culprit for culprit in result.culprits},
    )


def render_retraining(retraining: Retraining, *, monitor: str) -> str:
    """The report on one attempt to train a better model, however far it got."""
    contest, training = retraining.contest, retraining.training
    models: dict[str, Metrics] = {}
    if contest:
        models = {"challenger": contest.challenger, "champion": contest.champion, "plain baseline": contest.baseline}
    elif training:
        models = {"new model": training.validation, "plain baseline": training.baseline}
    spans = retraining.spans or ((training.learned_from, training.validated_on) if training else ())
    return _environment.get_template("retraining.html").render(
        retraining=retraining, monitor=monitor, contest=contest, training=training, models=models, spans=spans
    )


def render_replay(replay: ReplayResult) -> str:
    """The report on what a monitor would have done over past data."""
    return _environment.get_template("replay.html").render(replay=replay, runs={run.name: run for run in replay.runs})


def embed(html: str) -> str:
    """A page as a notebook's output. The frame keeps each one's styles and scripts from the other."""
    style = "width:100%;height:42rem;border:1px solid #8884;border-radius:8px;resize:vertical"
    return f'<iframe title="Driftline report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(html)}"></iframe>'
