import numpy as np
import pytest

from sarstream.evaluation.experiments import alterations
from sarstream.evaluation.simulator import simulate


def test_shifts_reach_eight_pixels_and_no_more():
    dot = np.zeros((33, 33))
    dot[16, 16] = 1
    moved = alterations.shifted([dot] * 200, [], np.random.default_rng(0))
    assert set((np.argwhere(moved)[:, 1:] - 16).ravel()) == set(range(-8, 9))


def test_swapped_clutter_keeps_the_target_and_takes_another_class_surroundings():
    chips, labels = simulate(1, classes=2, size=128)
    chips[1] = chips[1] * 5
    swapped = alterations.other_clutter(chips, labels, np.random.default_rng(0))[0]

    assert np.array_equal(swapped[61:67, 61:67], chips[0][61:67, 61:67])
    assert np.allclose(swapped[:, :20], chips[1][:, :20] / 5, rtol=0.05)


@pytest.mark.parametrize(
    ("change", "factor"),
    [(alterations.darker_ground, 0.5), (alterations.brighter_ground, 2), (alterations.noisy, 2)],
)
def test_the_ground_changes_by_its_factor_and_the_target_keeps_its_peak(change, factor):
    [chip], labels = simulate(1, classes=1, size=128)
    [changed] = change([chip], labels, np.random.default_rng(0))
    assert changed[:, :20].mean() / chip[:, :20].mean() == pytest.approx(factor, rel=0.05)
    assert changed.max() == pytest.approx(chip.max(), rel=0.15)
