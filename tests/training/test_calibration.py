import numpy as np
import pytest
from scipy.special import expit

from driftline.training.calibration import calibrate, estimate_error


def test_overconfident_log_odds_get_back_their_true_probabilities():
    rng = np.random.default_rng(0)
    truth = rng.normal(-2, 1, 20_000)
    calibration = calibrate(2 * truth + 5, rng.random(20_000) < expit(truth))
    np.testing.assert_allclose(calibration.probabilities(2 * truth + 5), expit(truth), atol=0.03)


@pytest.mark.parametrize("direction", [1, -1, 0])
def test_no_order_is_lost_whatever_the_validation_rows_showed(direction):
    calibration = calibrate(direction * np.linspace(-3, 3, 100), np.arange(100) >= 80)
    probabilities = calibration.probabilities(np.linspace(-100, 100, 2_001))
    assert (np.diff(probabilities, prepend=0, append=1) > 0).all()


def test_the_error_of_the_estimate_grows_when_skill_comes_and_goes():
    rng = np.random.default_rng(0)
    chances = expit(rng.normal(-1, 1.5, 8_000))
    steady = rng.random(8_000) < chances
    fickle = np.concatenate([steady[:4_000], rng.permutation(steady[4_000:])])
    assert estimate_error(chances, steady) < 0.03
    assert estimate_error(chances, fickle) > 0.15
