"""What training and the promotion gate found."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from driftline.results.check import Curve


@dataclass(frozen=True)
class Interval:
    """A figure with its 90% range."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    true_negatives: int
    false_positives: int
    false_negatives: int
    true_positives: int


@dataclass(frozen=True)
class Metrics:
    """One model on rows that it did not learn from."""

    auc: float
    pr_auc: float
    recall: float
    precision: float
    threshold: float
    confusion: Confusion
    roc: Curve  # false against true positive rate
    precision_recall: Curve  # recall against precision
    calibration: Curve  # predicted against observed share of positives


@dataclass(frozen=True)
class Span:
    """One part of a time-ordered split, from its first row to its last."""

    name: str  # "train", "validation", "gap" or "test"
    start: datetime
    end: datetime
    rows: int


@dataclass(frozen=True)
class CandidateScore:
    name: str
    auc: float  # by time-forward validation


@dataclass(frozen=True)
class TrainingSummary:
    """How a model was chosen, and what it learned from."""

    candidate: str
    parameters: dict[str, Any]
    candidates: tuple[CandidateScore, ...]
    learned_from: Span
    validated_on: Span
    validation: Metrics
    baseline: Metrics  # the plain baseline on the same validation rows
    seed_aucs: tuple[float, ...]  # each seed's members alone, on the validation rows
    set_aside: dict[str, str] = field(default_factory=dict)
    estimate_error: float = 0.0  # the standard error of its label-free AUC estimate, beyond the luck of the outcomes


@dataclass(frozen=True)
class Comparison:
    """A paired test of two models' AUCs on the same rows."""

    gain: float
    standard_error: float
    p_value: float  # one-sided: the chance of such a gain if the challenger were no better


@dataclass(frozen=True)
class Contest:
    """Challenger against champion, with the plain baseline beside them, on the test rows."""

    challenger: Metrics
    champion: Metrics
    baseline: Metrics
    comparison: Comparison
