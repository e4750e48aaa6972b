import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import logm
from scipy.ndimage import gaussian_filter
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from sarstream.errors import BadInput
from sarstream.features import CovarianceDescriptor
from sarstream.features.covariance import log_covariance
from sarstream.features.scale_space import jet
from tests.textures import textures

FIVE = CovarianceDescriptor("five", 64, means=False, floor=1e-6)
GABOR = CovarianceDescriptor("gabor", 64, means=False, floor=1e-6)
OURS = CovarianceDescriptor()
every_set = pytest.mark.parametrize("descriptor", [FIVE, GABOR, OURS], ids=lambda d: d.features)


def photo(seed=0, shape=(96, 96, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def gap(descriptor, one, other):
    return np.linalg.norm(np.subtract(*descriptor.transform([one, other])))


def test_distance_between_vectors_is_the_log_euclidean_distance():
    def reference(image):
        padded = np.pad(image / image.mean(), 1, mode="edge")
        middle, left, right = padded[1:-1, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
        up, down = padded[:-2, 1:-1], padded[2:, 1:-1]
        planes = [
            middle,
            right - left,
            down - up,
            2 * middle - left - right,
            2 * middle - up - down,
        ]
        return logm(np.cov(np.abs(planes).reshape(5, -1), bias=True) + 1e-6 * np.eye(5))

    one, other = textures(1, (64, 64))[0][:2]
    expected = np.linalg.norm(reference(one) - reference(other))
    assert gap(FIVE, one, other) == pytest.approx(expected, rel=1e-3)


def test_means_make_the_matrix_the_second_moment_of_the_features_and_a_one():
    planes = np.random.default_rng(0).normal(2, 1, (3, 20, 20)).astype(np.float32)
    rows = np.vstack([planes.reshape(3, -1), np.ones(400)])
    expected = logm(rows @ rows.T / 400 + 0.01 * np.eye(4))
    assert log_covariance(list(planes), means=True, floor=0.01) == pytest.approx(expected, abs=1e-4)


def test_first_derivatives_match_scipy():
    plane = textures(1)[0][0]
    found = jet(plane, 1.5)
    assert found.x == pytest.approx(1.5 * gaussian_filter(plane, 1.5, order=(0, 1)), abs=1e-5)
    assert found.xy == pytest.approx(2.25 * gaussian_filter(plane, 1.5, order=(1, 1)), abs=1e-5)


@pytest.mark.parametrize(("descriptor", "length"), [(FIVE, 15), (GABOR, 210), (OURS, 1140)])
def test_length_is_the_same_for_any_size_and_for_grey_and_colour(descriptor, length):
    shapes = [(32, 40), (128, 160), (256, 256, 3), (8, 1024), (1, 1), (9, 9, 1)]
    vectors = descriptor.transform([photo(shape=shape) for shape in shapes])
    assert (vectors.shape, vectors.dtype) == ((len(shapes), length), np.float32)
    assert descriptor.augment(photo()).shape == (0, length)


@every_set
@pytest.mark.parametrize("level", [0, 1e-42, 1, 255, 3e38])
def test_flat_images_stay_finite_even_as_float16(descriptor, level):
    flats = [np.full(shape, level, np.float32) for shape in ((32, 40), (50, 50, 3))]
    assert np.isfinite(descriptor.transform(flats).astype(np.float16)).all()


@given(
    arrays(
        np.float32,
        st.sampled_from([(8, 8), (9, 31), (12, 10, 3)]),
        elements=st.floats(0, 2.0**127, width=32),
    )
)
def test_any_pixels_give_finite_vectors(image):
    for descriptor in FIVE, GABOR, OURS:
        assert np.isfinite(descriptor.transform([image]).astype(np.float16)).all()


@every_set
def test_gain_and_bit_depth_do_not_matter(descriptor):
    image = photo()
    for other in image.astype(np.uint16) * 257, image / 255, image * np.float32(1e-9):
        assert gap(descriptor, image, other) < 1e-3


@every_set
def test_grey_saved_as_colour_is_still_grey(descriptor):
    grey = photo(shape=(64, 64))
    assert gap(descriptor, grey, np.dstack([grey] * 3)) < 1e-3


def test_the_pedestal_of_a_thermal_image_does_not_matter():
    counts = (textures(1)[0][1] * 200).astype(np.uint16)
    assert gap(OURS, counts, counts + 30_000) < 0.02


def test_colours_of_equal_brightness_differ_in_our_set_alone():
    grey = photo(shape=(64, 64, 1))
    red, green = grey * np.array([1, 0.5, 0.5]), grey * np.array([0.5, 1, 0.5])
    assert gap(OURS, red, green) > 1 > 1e-3 > gap(FIVE, red, green)


def test_a_half_turn_leaves_the_papers_descriptor_as_it_was():
    assert gap(FIVE, photo(), np.rot90(photo(), 2)) < 1e-3


def test_a_quarter_turn_changes_only_the_upright_block():
    one, turned = OURS.transform([photo(), np.rot90(photo())])
    assert turned[:-120] == pytest.approx(one[:-120], abs=1e-3)
    assert turned[-120:] != pytest.approx(one[-120:], abs=1e-2)


@every_set
def test_a_pipeline_tells_textures_apart(descriptor):
    pipeline = make_pipeline(descriptor, KNeighborsClassifier(1)).fit(*textures(3))
    assert pipeline.score(*textures(5, seed=1)) >= 0.9


def test_a_picture_is_the_symmetric_matrix():
    picture = OURS.picture(OURS.transform([photo()])[0])
    assert picture.shape == (102, 102)
    assert picture.any()
    assert (picture == picture.T).all()


@pytest.mark.parametrize(
    "image", [np.ones(9), np.ones((9, 9, 4)), np.ones((0, 9)), -np.eye(9), np.full((9, 9), np.nan)]
)
def test_what_is_no_image_is_refused(image):
    with pytest.raises(BadInput, match="H×W"):
        OURS.transform([image])
