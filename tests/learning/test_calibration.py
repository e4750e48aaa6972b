import numpy as np
import pytest
from scipy.special import softmax

from sarstream.learning.calibration import PRIOR_SLOPE, fit_slope, head_starts, probabilities


@pytest.mark.parametrize("slope", [0.5, 2, 6])
def test_the_slope_that_made_the_labels_is_recovered(slope):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 4))
    y = (slope * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_slope(scores, y) == pytest.approx(slope, rel=0.08)


def test_without_held_out_chips_the_slope_is_the_prior():
    assert fit_slope(np.empty((0, 3)), np.empty(0, int)) == pytest.approx(PRIOR_SLOPE, rel=1e-3)


def test_confidence_grows_with_the_evidence_and_stays_below_certainty():
    def confidence(count):
        scores = np.tile([1.0, -1.0], (count, 1))
        return softmax(fit_slope(scores, np.zeros(count, int)) * scores[0])[0]

    assert 0.8 < confidence(4) < 0.98 < confidence(400) < 0.999


def test_probabilities_are_a_softmax_even_of_huge_scores():
    scores, starts = np.float32([[1, 0, -1], [1e4, 0, -1e4]]), np.float32([0, 0.5, 0])
    assert probabilities(scores, starts, 3.0) == pytest.approx(softmax(3 * (scores + starts), 1))


def test_the_head_start_fades_as_a_class_grows():
    one, twenty, thousands = head_starts(np.array([1, 20, 5000]), 1.0)
    assert one > 0.9
    assert twenty == pytest.approx(0.5)
    assert thousands < 0.01
