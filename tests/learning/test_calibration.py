import numpy as np
import pytest
from scipy import special

from sarstream.learning.calibration import (
    class_biases,
    fit_inverse_temperature,
    softmax,
)


@pytest.mark.parametrize("inverse_temperature", [0.5, 2, 6])
def test_the_inverse_temperature_that_made_the_labels_is_recovered(inverse_temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 4))
    y = (inverse_temperature * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_inverse_temperature(scores, y) == pytest.approx(inverse_temperature, rel=0.08)


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_without_held_out_chips_even_a_clear_answer_is_not_sure(classes):
    fitted = fit_inverse_temperature(np.empty((0, classes)), np.empty(0, int))
    clear = np.array([1.0] + [-1.0] * (classes - 1))
    assert special.softmax(fitted * clear)[0] == pytest.approx(0.7, abs=1e-3)


def test_confidence_grows_with_the_evidence_and_stays_below_certainty():
    def confidence(count):
        scores = np.tile([1.0, -1.0], (count, 1))
        return special.softmax(fit_inverse_temperature(scores, np.zeros(count, int)) * scores[0])[0]

    assert 0.7 < confidence(4) < 0.9 < confidence(400) < 0.999


def test_probabilities_are_a_softmax_even_of_huge_scores():
    scores, biases = np.float32([[1, 0, -1], [1e4, 0, -1e4]]), np.float32([0, 0.5, 0])
    assert softmax(scores, biases, 3.0) == pytest.approx(special.softmax(3 * (scores + biases), 1))


def test_the_bias_fades_as_a_class_grows():
    one, twenty, thousands = class_biases(np.array([1, 20, 5000]), 1.0)
    assert one > 0.9
    assert twenty == pytest.approx(0.5)
    assert thousands < 0.01
