import numpy as np

from sarstream.features.crop import CentreCrop, centre_crop


def test_the_crop_is_the_middle_of_the_chip():
    image = np.arange(48).reshape(6, 8)
    np.testing.assert_array_equal(centre_crop(image, 2), image[2:4, 3:5])


def test_a_narrow_chip_is_padded_with_zeros():
    np.testing.assert_array_equal(centre_crop(np.ones((9, 2)), 4), [[0, 1, 1, 0]] * 4)


def test_gain_changes_nothing():
    image = np.random.default_rng(0).integers(0, 256, (70, 128), np.uint8)
    vectors = CentreCrop().transform([image, image * np.float32(1e30)])
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)


def test_a_blank_chip_gives_zeros():
    assert not CentreCrop().transform([np.zeros((64, 64), np.uint8)]).any()
