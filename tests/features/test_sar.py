import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from sklearn.pipeline import make_pipeline

from sarstream.evaluation.simulator import simulate
from sarstream.features.sar import SarFeatures
from sarstream.features.sar_object import GRID, LENGTH
from sarstream.learning import RbfSVM

FEATURES = SarFeatures()
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=100)


@pytest.fixture(scope="module")
def chips():
    return simulate(4, size=160)[0]


def moved(chips, others):
    """Return how far each chip's vector moves, in distances between unrelated chips."""
    before, after = FEATURES.transform(chips), FEATURES.transform(others)
    apart = np.linalg.norm(before - np.roll(before, 1, axis=0), axis=1).mean()
    return np.linalg.norm(before - after, axis=1) / apart


def ship(rng, kind, length, shape):
    """Return a hull with a bright middle, whose kind shows only at its two ends."""
    y, x = np.indices(shape) - np.reshape(shape, (2, 1, 1)) / 2 + rng.uniform(-2, 2, (2, 1, 1))
    turn = rng.uniform(-0.1, 0.1)
    along, across = (x + turn * y) / length, (y - turn * x) / length
    hull = (abs(along) < 0.5) & (abs(across) < max(0.08, 4 / length))
    level = 1 + 3.0 * hull + 6 * (hull & (abs(along) < 0.06))
    end = 0.5 - max(0.1, 7 / length)
    level += 6 * (hull & (((kind & 1) * along > end) | ((kind >> 1) * along < -end)))
    return level * rng.rayleigh(size=shape)


@pytest.mark.parametrize("gain", [1e-20, 1 / 255, 7.3, 1e20])
def test_gain_changes_nothing(chips, gain):
    assert moved(chips, [chip * np.float32(gain) for chip in chips]).max() < 1e-3


def test_the_pixel_type_and_layout_change_nothing(chips):
    small = [(chip * 255 / chip.max()).astype(np.uint8) for chip in chips]
    assert moved(small, [np.asfortranarray(chip, np.float64) for chip in small]).max() == 0


def test_the_window_follows_a_shifted_target(chips):
    assert moved(chips, [np.roll(chip, (23, -17), (0, 1)) for chip in chips]).max() < 0.15


def test_the_chips_size_does_not_show(chips):
    assert moved(chips, [chip[33:-33, 18:-18] for chip in chips]).max() < 0.15


def test_a_border_without_data_is_not_taken_for_shadow(chips):
    tight = [chip[55:-55, 55:-55] for chip in chips]
    assert moved(tight, [np.pad(chip, ((40, 32), (20, 48))) for chip in tight]).max() < 0.15


def test_a_small_object_is_found_in_a_wide_scene_with_a_border():
    image = np.random.default_rng(0).rayleigh(size=(200, 200))
    image[94:106, 94:106] *= 5
    plain, framed = FEATURES.transform([image, np.pad(image, 40)])
    np.testing.assert_allclose(plain, framed, atol=1e-3)


def test_clipped_highlights_change_little(chips):
    clipped = [np.minimum(chip, np.sort(chip, axis=None)[-60]) for chip in chips]
    assert moved(chips, clipped).max() < 0.15


def test_a_neighbour_does_not_draw_the_window_away(chips):
    crowded = [np.hstack([chip[:, :120], chip[:, 55:105]])[:, 10:] for chip in chips]
    pictures = [FEATURES.transform(images)[:, : GRID**2] for images in (chips, crowded)]
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(*pictures, strict=True)) > 0.98


@pytest.mark.parametrize(
    ("length", "shape"), [(30, (32, 32)), (62, (64, 64)), (110, (48, 120)), (190, (200, 200))]
)
def test_objects_that_fill_the_chip_are_told_apart_by_their_ends(length, shape):
    rng, kinds = np.random.default_rng(0), np.arange(200) % 4
    images = [ship(rng, kind, length, shape) for kind in kinds]
    pipeline = make_pipeline(SarFeatures(), RbfSVM(10)).fit(images[:100], kinds[:100])
    assert pipeline.score(images[100:], kinds[100:]) > 0.9


def test_a_large_object_keeps_its_size():
    rng = np.random.default_rng(0)
    a, b, longer = FEATURES.transform([ship(rng, 0, n, (200, 200)) for n in (120, 120, 190)])
    assert np.linalg.norm(a - longer) > 1.5 * np.linalg.norm(a - b)


def test_an_object_on_masked_ground_keeps_its_shape():
    image = np.zeros((64, 64))
    image[20:44, 28:36] = 9
    picture = FEATURES.picture(FEATURES.transform([image])[0])
    assert (picture > (picture.max() + picture.min()) / 2).sum() == pytest.approx(48, abs=10)


def test_blank_chips_of_any_level_and_size_are_alike():
    vectors = FEATURES.transform([np.zeros((1, 1)), np.zeros((90, 40)), np.full((128, 128), 255)])
    np.testing.assert_allclose(vectors, vectors[[0, 0, 0]], atol=1e-3)


@given(
    arrays(np.uint8, SHAPES)
    | arrays(np.float32, SHAPES, elements=st.floats(0, allow_infinity=False, width=32))
)
def test_any_chip_gives_small_nonnegative_numbers(image):
    vectors = np.vstack([FEATURES.transform([image]), FEATURES.augment(image)])
    assert vectors.shape == (1 + len(FEATURES.views), LENGTH)
    assert vectors.dtype == np.float32
    assert ((vectors >= 0) & (vectors < 10)).all()


def test_augmentations_are_the_chip_mirrored_and_turned(chips):
    chip, features = chips[0], SarFeatures(views=((0, 1, True), (-30, 1, False)))
    expected = [chip[:, ::-1], ndimage.rotate(chip, 30, reshape=False, order=0)]
    np.testing.assert_allclose(features.augment(chip), features.transform(expected), atol=1e-3)
    assert len(features.augment(chip, 1)) == 1


def test_a_bare_image_is_refused_in_place_of_a_list(chips):
    with pytest.raises(ValueError, match="list of 2-D"):
        FEATURES.transform(chips[0])
