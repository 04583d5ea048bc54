"""Scaler, PCA and logistic regression, fitted for all members of an ensemble at once.

Each member is the pipeline that scikit-learn would fit on its rows. The work is shared: scalers and components come
from sums over the folds, and the regressions descend together, one pass over the table a step.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.optimize import minimize

from driftline.training.arrays import Flags, Floats, Matrix, chunks
from driftline.training.sampling import Samples

COMPONENTS = 50
INVERSE_PENALTY = 0.1  # scikit-learn's C

_TOLERANCE = 0.1  # in standard errors of a coefficient
_TYPICAL_CURVATURE = 0.2  # p(1 - p) in a balanced sample; it sets the length of the first step, not the answer
_CONSTANT_VARIANCE = 1e-5  # as a share of the mean square; below it, single precision sees rounding alone
_CACHED_CELLS = 2**18


@dataclass(frozen=True)
class LinearMembers:
    """Each member's three steps, folded into one column of weights."""

    weights: Floats  # features x members
    intercepts: Floats

    def only(self, members: NDArray[np.intp]) -> "LinearMembers":
        return LinearMembers(self.weights[:, members], self.intercepts[members])

    def log_odds(self, features: Matrix) -> Floats:
        return features @ self.weights + self.intercepts

    def probabilities(self, features: Matrix) -> Floats:
        return 0.5 + 0.5 * np.tanh(self.log_odds(features) / 2)


def fit_linear_members(
    features: Matrix,
    positive: Flags,
    samples: Samples,
    row_weights: Floats | None = None,
    least_deviation: float = 0.0,
) -> LinearMembers:
    """The scaler divides no column by less than `least_deviation`."""
    table, centre, scale = _standardise(features)
    table[:, 0] = np.where(positive, 1, -1) * (1 if row_weights is None else row_weights)
    bases, penalties, starts = [], [], []
    for moments in _moments_by_member(table, samples):
        basis, penalty = _principal_axes(moments[1:, 1:], least_deviation / scale)
        bases.append(basis)
        penalties.append(penalty)
        starts.append(moments[0, 1:] @ basis / 2)  # the first step from zero, which needs no pass over the table
    coefficients = _descend(table[:, 1:], table[:, 0], samples, np.stack(bases), np.stack(penalties), np.ravel(starts))
    weights = coefficients[:-1] / scale[:, None]
    return LinearMembers(weights, coefficients[-1] - centre @ weights)


def _standardise(features: Matrix) -> tuple[NDArray[np.float32], Floats, Floats]:
    """Features in units safe for single precision, between a first column for the labels and a last one of ones."""
    rows, columns = features.shape
    centre = features.mean(axis=0, dtype=np.float64)
    scale = np.maximum(features.max(axis=0) - centre, centre - features.min(axis=0))
    scale[scale <= np.abs(centre) * 1e-12] = np.inf
    table = np.ones((rows, columns + 2), dtype=np.float32)
    for part in chunks(rows, columns, _CACHED_CELLS):
        np.multiply(features[part] - centre, 1 / scale, out=table[part, 1:-1], casting="same_kind")
    return table, centre, scale


def _moments_by_member(table: NDArray[np.float32], samples: Samples) -> Iterator[Floats]:
    """The Gram matrix of each member's rows. Its last row holds their sums and their count."""

    def grams_by_fold(chosen: Flags) -> Floats:
        grams = np.zeros((samples.held_out.shape[1], table.shape[1], table.shape[1]))
        for fold, gram in enumerate(grams):
            rows = np.flatnonzero(chosen & (samples.folds == fold))
            for part in chunks(len(rows), table.shape[1]):
                block = table[rows[part]]
                gram += block.T @ block
        return grams

    in_every_seed = np.asarray(samples.drawn.all(axis=1))
    shared = grams_by_fold(in_every_seed)
    for drawn, held_out in zip(samples.drawn.T, samples.held_out, strict=True):
        grams = shared + grams_by_fold(drawn & ~in_every_seed)
        for fold in held_out:
            yield grams[np.arange(len(grams)) != fold].sum(axis=0)


def _principal_axes(moments: Floats, least_deviations: Floats) -> tuple[Floats, Floats]:
    """A member's components and intercept as columns of weights on the table, and the penalty on each.

    Every axis is scaled so that the loss curves about equally along it, which lets the descent end in a few steps.
    """
    count = moments[-1, -1]
    mean = moments[-1, :-1] / count
    covariance = moments[:-1, :-1] / count - np.outer(mean, mean)
    variance = covariance.diagonal()
    deviation = np.sqrt(np.where(variance > _CONSTANT_VARIANCE * mean**2, variance, np.inf)).clip(least_deviations)
    spreads, components = eigh((covariance / np.outer(deviation, deviation)).astype(np.float32), driver="evd")
    spreads, components = spreads[-COMPONENTS:].clip(0), components[:, -COMPONENTS:] / deviation[:, None]

    basis = np.block([[components, np.zeros((len(mean), 1))], [-mean @ components, 1.0]])
    penalty = np.append(np.full(len(spreads), 1 / INVERSE_PENALTY), 0.0)
    curvature = _TYPICAL_CURVATURE * count * np.append(spreads.astype(float), 1.0) + penalty
    return basis / np.sqrt(curvature), penalty / curvature


def _descend(
    table: NDArray[np.float32],
    signed_weights: NDArray[np.float32],
    samples: Samples,
    bases: Floats,
    penalties: Floats,
    start: Floats,
) -> Floats:
    """Minimise the sum of all members' penalised losses. Returns their weights on the table, one column each."""
    learns = samples.learns()
    signs, importance = -np.sign(signed_weights), np.abs(signed_weights)

    def on_table(position: Floats) -> Floats:
        return np.einsum("mfa,ma->mf", bases, position.reshape(penalties.shape))

    def loss_and_gradient(position: Floats) -> tuple[float, Floats]:
        weights = on_table(position).astype(np.float32)
        loss, gradient = 0.0, np.zeros(weights.shape)
        for part in chunks(len(table), max(weights.shape), _CACHED_CELLS):
            counted = learns[:, part] * importance[part]
            error = (weights @ table[part].T) * signs[part]
            softplus = np.maximum(error, 0) + np.log(1 + np.exp(-np.abs(error)))
            loss += float(np.vdot(softplus, counted))
            gradient += (np.exp(error - softplus) * counted * signs[part]) @ table[part]
        shrinkage = penalties.ravel() * position
        return loss + float(shrinkage @ position) / 2, np.einsum("mfa,mf->ma", bases, gradient).ravel() + shrinkage

    # L-BFGS-B begins with a step of length 1, and would spend several passes on stretching it.
    stride = max(1.0, float(np.linalg.norm(start)) / 4)

    def in_strides(steps: Floats) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(steps * stride)
        return loss, gradient * stride

    options = {"gtol": _TOLERANCE * stride, "ftol": 0, "maxiter": 200}
    return on_table(stride * minimize(in_strides, start / stride, jac=True, method="L-BFGS-B", options=options).x).T
