import numpy as np
import pytest

from sarstream.learning.contrast import PENALTY, ContrastPenalty


def test_only_a_contrast_that_is_too_high_for_a_class_counts_against_it():
    penalty = ContrastPenalty.fit(0, np.array([0.9, 1.1, 1.9, 2.1]), np.array([0, 0, 1, 1]))
    faint, usual, glaring = penalty(np.float32([[0.2], [2.0], [9.0]]))
    assert faint.tolist() == [0, 0]
    assert usual == pytest.approx([-PENALTY, 0], abs=1e-3)
    assert glaring == pytest.approx([-PENALTY, 0])
