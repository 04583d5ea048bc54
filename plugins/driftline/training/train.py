"""From a frame of raw, labelled rows to a calibrated model."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from driftline.config.candidates import CANDIDATES
from driftline.config.check import CheckOptions
from driftline.config.fields import ColumnType, one_or_many
from driftline.drift.inputs import validate
from driftline.errors import ConfigError, TooLittleDataError
from driftline.results.training import CandidateScore, TrainingSummary
from driftline.training.baseline import BASELINE_THRESHOLD, score_baseline
from driftline.training.calibration import calibrate, estimate_error
from driftline.training.candidates import Blend, Candidates
from driftline.training.learners import Learner
from driftline.training.metrics import auc, best_threshold, evaluate
from driftline.training.model import Model, Settings
from driftline.training.rows import Rows, read_rows
from driftline.training.split import span_of
from driftline.training.validation import Examiner, Trial, choose, forward_cut, mean_auc

BYTES_PER_CELL = 40
"""The most memory that training adds to the frame itself, for each row and column."""

_LEARNED_SHARE = 0.8  # of the rows, in the last fold; the fold before it cuts those rows in turn
_EARLIER_LEARNED_SHARE = 0.75


def train(
    frame: pd.DataFrame,
    time_column: Hashable,
    label_column: Hashable,
    current: pd.DataFrame | None = None,
    candidates: Sequence[str] | None = None,
    *,
    positive_label: str | None = None,
    ignore: Sequence[Hashable] = (),
    column_types: Mapping[Hashable, ColumnType] | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: Callable[[str], None] | None = None,
) -> Model:
    """Choose among the candidates by time-forward validation, then fit the winner on all labelled rows.

    `current` holds the newest rows, labelled or not, for the adversarial candidates. `progress` is told of each step.
    """
    names = _read_candidates(candidates)
    if not isinstance(seed, Integral):
        raise ConfigError(f"seed is {seed!r}. Use a whole number")
    options = CheckOptions(
        time_column=time_column, label_column=label_column, ignore=one_or_many(ignore), column_types=column_types or {}
    )
    if current is not None:
        validate(frame, current, CheckOptions())
    rows, set_aside = read_rows(frame, options, positive_label)
    say = progress or (lambda message: None)

    def try_candidates(learner: Learner, later: Rows) -> dict[str, Trial]:
        fold, examiner, trials = Candidates(learner), Examiner(later), {}
        for name in names:
            say(f"Validating {name} on {later.times[0]:%Y-%m-%d} to {later.times[-1]:%Y-%m-%d}")
            trials[name] = examiner.trial(fold.blend(name))
        return trials

    with threadpool_limits(threads):
        cut = forward_cut(rows, _LEARNED_SHARE)
        earlier, later, folds = rows[:cut], rows[cut:], []
        if len(names) > 1:
            with suppress(TooLittleDataError):  # then the last fold decides alone
                first_cut = forward_cut(earlier, _EARLIER_LEARNED_SHARE)
                folds.append(try_candidates(Learner(earlier[:first_cut], seed, threads), earlier[first_cut:]))
        learner = Learner(earlier, seed, threads)
        folds.append(try_candidates(learner, later))
        baseline = score_baseline(learner, later.columns)
        trials = {name: [fold[name] for fold in folds] for name in names}
        winner = choose(trials)

        say(f"Fitting {winner} on {len(rows):,} rows")
        learner = Learner(rows, seed, threads)
        blend = Candidates(learner, current).blend(winner)
        members = blend.members()

    last = trials[winner][-1]
    calibration = calibrate(last.log_odds, later.positive)
    probabilities = calibration.probabilities(last.log_odds)
    threshold = best_threshold(later.positive, probabilities)
    dropped = rows.columns.columns.difference(blend.learner.rows.columns.columns)
    summary = TrainingSummary(
        candidate=winner,
        parameters=_parameters(blend),
        candidates=tuple(CandidateScore(name, mean_auc(trials[name])) for name in names),
        learned_from=span_of("train", rows.times),
        validated_on=span_of("validation", later.times),
        validation=evaluate(later.positive, probabilities, threshold),
        baseline=evaluate(later.positive, baseline, BASELINE_THRESHOLD),
        seed_aucs=tuple(auc(later.positive, scores) for scores in last.by_seed),
        set_aside=set_aside | dict.fromkeys(dropped, "drifts, and the model does better without it"),
        estimate_error=estimate_error(probabilities, later.positive),
    )
    settings = Settings(
        str(time_column),
        str(label_column),
        None if positive_label is None else str(positive_label),
        tuple(map(str, options.ignore)),
        {str(name): kind for name, kind in options.column_types.items()},
        seed,
    )
    return Model(blend.learner.features, members, calibration, threshold, settings, summary)


def refit(
    model: Model,
    frame: pd.DataFrame,
    current: pd.DataFrame | None = None,
    *,
    threads: int = 1,
    progress: Callable[[str], None] | None = None,
) -> Model:
    """The same candidate with the same settings, on other rows. Its summary keeps the scores by which it was chosen."""
    settings, frame = model.settings, frame.rename(columns=str)
    refitted = train(
        frame,
        settings.time_column,
        settings.label_column,
        current,
        [model.summary.candidate],
        positive_label=settings.positive_label,
        ignore=[name for name in settings.ignore if name in frame],
        column_types={name: kind for name, kind in settings.column_types.items() if name in frame},
        seed=settings.seed,
        threads=threads,
        progress=progress,
    )
    if len(model.summary.candidates) == 1:  # there was no choice to keep a record of
        return refitted
    return replace(refitted, summary=replace(refitted.summary, candidates=model.summary.candidates))


def refit_unvalidated(model: Model, frame: pd.DataFrame, candidate: str, options: CheckOptions) -> Model:
    """Ranks rows as `train` would with this one candidate, in half the time. Calibration and summary stay the old."""
    rows, _ = read_rows(frame, options, model.settings.positive_label)
    with threadpool_limits(options.threads):
        blend = Candidates(Learner(rows, options.seed, options.threads)).blend(candidate)
        return replace(model, features=blend.learner.features, members=blend.members())


def _read_candidates(candidates: Sequence[str] | None) -> list[str]:
    """In the order of CANDIDATES, which is the order of preference."""
    named = CANDIDATES if candidates is None else one_or_many(candidates)
    if not named or not set(named) <= set(CANDIDATES):
        raise ConfigError(f"candidates is {list(named)}. List one or more of {', '.join(CANDIDATES)}")
    return [name for name in CANDIDATES if name in named]


def _parameters(blend: Blend) -> dict[str, Any]:
    return {
        "seed": blend.learner.seed,
        **{f"{name}_share": round(share, 6) for name, share in blend.shares.items()},
        **{f"{name}_seeds": len(blend.learner.ensemble(name)) for name in blend.shares},
    }
