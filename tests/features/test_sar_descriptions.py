"""The descriptions that the default preset adds to the object's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from sarstream.evaluation.simulated_sets import ground_cover, near_duplicate
from sarstream.evaluation.simulator import simulate
from sarstream.features import SarFeatures
from sarstream.learning.duplicate_groups import duplicate_groups

SETTINGS = {"ground": 2.5, "extras": ("shape", "texture", "signature")}
FEATURES = SarFeatures(**SETTINGS)
CHIPS = simulate(4)[0]


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)),
    st.sampled_from([1e-12, 1, 1e9]),
    st.sampled_from([0, 1, 3]),
)
def test_any_chip_gives_features_that_fit_in_16_bits(pixels, gain, ratio):
    chip = np.float32(gain) * np.dstack([pixels, np.float32(ratio) * pixels[::-1]])
    features = SarFeatures(**SETTINGS, bands=2, calibrated=True)
    own = features.transform([chip])
    vectors = np.vstack([own, features.augment(chip, 3), features.on_other_ground(chip, own)])
    assert np.isfinite(vectors.astype(np.float16)).all()


@pytest.mark.parametrize("gain", [1e-6, 3000])
def test_gain_changes_only_the_level_of_a_calibrated_chip(gain):
    features, chip = SarFeatures(**SETTINGS, calibrated=True), CHIPS[0]
    change = features.augment(gain * chip) - features.augment(chip)
    change[:, features.layout["level"].columns] -= np.log(gain)
    assert abs(change).max() < 0.01


def test_a_description_that_is_not_wanted_is_left_as_zeros():
    expected, columns = np.zeros_like(FEATURES.transform(CHIPS)), FEATURES.layout["texture"].columns
    expected[:, columns] = FEATURES.transform(CHIPS)[:, columns]
    assert np.array_equal(FEATURES.only(["texture"]).transform(CHIPS), expected)


def test_a_turn_changes_the_shape_far_less_than_the_object():
    turned = [ndimage.rotate(chip, 50, reshape=False, order=0, mode="reflect") for chip in CHIPS]
    before, after = FEATURES.transform(CHIPS), FEATURES.transform(turned)

    def moved(name):
        columns = FEATURES.layout[name].columns
        return np.square(before - after)[:, columns].mean() / before[:, columns].var(axis=0).mean()

    assert moved("shape") < moved("object") / 3


def test_other_ground_changes_only_the_object_and_is_marked():
    own = FEATURES.transform(CHIPS[:1])
    changed = FEATURES.on_other_ground(CHIPS[0], own)
    assert changed[:, FEATURES.ground_column].tolist() == [1, 1, 1]
    assert np.allclose(FEATURES.on_other_ground(40.0 * CHIPS[0], own), changed, atol=0.01)
    differs = changed != own
    assert differs[:, FEATURES.layout["object"].columns].any(axis=1).all()
    differs[:, FEATURES.layout["object"].columns] = differs[:, FEATURES.ground_column] = False
    assert not differs.any()


@pytest.mark.parametrize("chips", [CHIPS, ground_cover(3)[0]], ids=["vehicles", "ground"])
def test_near_duplicates_are_grouped_and_separate_chips_are_not(chips):
    rng = np.random.default_rng(0)
    copies = [near_duplicate(chip, rng) for _ in range(3) for chip in chips]
    copies += [np.rot90(chip) for chip in chips]
    signatures = FEATURES.transform(chips + copies)[:, FEATURES.signature]
    count = len(signatures)
    groups = duplicate_groups(signatures, np.zeros(count, np.intp), np.ones(count, bool))
    assert groups.tolist() == list(range(len(chips))) * 5
