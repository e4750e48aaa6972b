import numpy as np
import pytest

from sarstream.evaluation.experiments import measures
from sarstream.evaluation.experiments.trials import Answers


def answers(truth, predicted, names="1234", confidence=(), novelty=(), counts=()):
    fields = names, truth, predicted, confidence, novelty, counts
    return Answers(*(np.array(list(field)) for field in fields))


def test_errors_of_calibration_in_opposite_directions_do_not_cancel():
    found = answers("aaaa", "aaab", confidence=[0.5, 0.5, 1.0, 1.0])
    assert measures.mean_confidence(found) == measures.accuracy(found) == 75
    assert measures.calibration_error(found) == pytest.approx(0.5)


def test_a_loss_compares_only_the_chips_that_both_trials_hold():
    assert measures.loss(answers("aaaa", "aabb"), answers("aa", "ab", names="21")) == 50


def test_withheld_classes_are_those_of_which_nothing_was_learned():
    found = answers("aaxx", "aaaa", novelty=[0.1, 1.0, 0.9, 1.5], counts=[9, 9, 0, 0])
    assert measures.auroc(found) == 0.75
    assert (measures.flagged_known(found), measures.flagged_withheld(found)) == (0, 50)
    assert measures.accuracy_on_learned(found) == 100
