from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from sklearn.svm import SVC

from sarstream.evaluation.simulator import class_shape, render, simulate


@given(st.integers(1, 12), st.integers(8, 64), st.floats(2, 100), st.integers(0, 2**32))
def test_chips_are_finite_amplitudes_in_equal_classes(classes, size, length, seed):
    chips, labels = simulate(2, classes=classes, size=size, length=length, seed=seed)
    chips = np.array(chips)
    assert (chips.shape, chips.dtype) == ((2 * classes, size, size), np.float32)
    assert np.isfinite(chips).all() and chips.min() >= 0
    assert list(Counter(labels).values()) == [2] * classes


def test_a_seed_fixes_the_chips():
    assert np.array_equal(simulate(2, seed=3)[0], simulate(2, seed=3)[0])
    assert not np.array_equal(simulate(2, seed=3)[0], simulate(2, seed=4)[0])


def test_classes_are_learnable_but_not_from_a_few_chips():
    def vectors(chips):
        return np.array([gaussian_filter(chip**0.3, 1)[16:80:2, 16:80:2].ravel() for chip in chips])

    (train, labels), (test, truth) = simulate(50), simulate(20, seed=1)
    few, many = (
        SVC(C=100).fit(vectors(train[:n]), labels[:n]).score(vectors(test), truth)
        for n in (20, 250)
    )
    assert few < 0.8 < 0.9 < many


def test_the_shadow_falls_away_from_the_radar():
    chip = render(class_shape(0), 0, 96, np.random.default_rng(0))
    behind, before = chip[32:38, 40:56].mean(), chip[58:64, 40:56].mean()
    assert behind < 0.5 * before


def test_a_long_object_fills_its_chip():
    chip = render(class_shape(1, length=160), 0, 200, np.random.default_rng(0))
    assert (chip[95:105].mean(axis=0) > 1.5 * chip[-10:].mean()).sum() > 150
