"""Reads the model's measured AUCs: has it fallen, and what is tonight's likely to be?"""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, median, pstdev

from driftline.results.history import Measurement
from driftline.results.training import Interval

HARMLESS_LOSS = 0.02
"""A loss of AUC up to this is no harm."""

_USUAL_WINDOWS = 28
_LEAST_WINDOWS = 4
_SPREADS = 3
_Z_90 = 1.645


def usual_auc(earlier: Sequence[Measurement], expected: float | None) -> float | None:
    """What single windows usually score, which can lie well off an AUC that was pooled over months."""
    recent = earlier[-_USUAL_WINDOWS:]
    return median(past.auc.value for past in recent) if len(recent) >= _LEAST_WINDOWS else expected


def has_fallen(own: Sequence[Measurement], earlier: Sequence[Measurement], expected: float | None) -> bool:
    """Whether the newest of a model's `own` measurements, alone or with those just before, is below the usual.

    `earlier` are those of the models before it.
    """
    for count in (1, 3, 7):
        latest, before = own[-count:], [*earlier, *own[:-count]][-_USUAL_WINDOWS:]
        if len(latest) < count or (usual := usual_auc(before, expected)) is None:
            continue
        noise = fmean((past.auc.high - past.auc.low) / (2 * _Z_90) for past in latest)
        if len(before) >= _LEAST_WINDOWS:
            noise = max(noise, 1.48 * median(abs(past.auc.value - usual) for past in before))
        if usual - fmean(past.auc.value for past in latest) > max(HARMLESS_LOSS, _SPREADS * noise / sqrt(count)):
            return True
    return False


def corrected(estimate: Interval, measurements: Sequence[Measurement]) -> Interval:
    """Shift and widen an estimate by how wrong such estimates proved once their labels came."""
    errors = [past.auc.value - past.estimated for past in measurements[-8:] if past.estimated is not None]
    shift = sum(errors) / (len(errors) + 1)  # a single error counts half
    reach = max((estimate.high - estimate.low) / 2, _Z_90 * pstdev(errors) if errors else 0)
    value = estimate.value + shift
    return Interval(*(min(max(figure, 0.0), 1.0) for figure in (value, value - reach, value + reach)))
