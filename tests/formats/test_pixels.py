"""Scales, no-data and colour."""

import contextlib

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from sarstream.errors import BadInput
from sarstream.formats import decode
from tests import files

CHIP = files.amplitude(64, 64)
DECIBELS = 20 * np.log10(CHIP / CHIP.max())
COLOURS = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)


def read(array, scale=None, radar=True):
    return decode(files.npy(array), scale, radar=radar).pixels


def assert_same(pixels, expected=CHIP):
    np.testing.assert_allclose(pixels / pixels.max(), expected / expected.max(), atol=1e-4)


def holed(image, value, where=np.s_[:, :6]):
    image = image.copy()
    image[where] = value
    return image


@pytest.mark.parametrize("offset", [0, 20, 90, -700, 900])
def test_stated_decibels_give_the_amplitude_at_any_gain(offset):
    assert_same(read(DECIBELS + offset, "db"))


def test_stated_intensity_gives_the_amplitude():
    assert_same(read(CHIP**2, "intensity"))


@pytest.mark.parametrize("offset", [0, 30, 100])
def test_unstated_decibels_are_refused_even_when_all_are_positive(offset):
    with pytest.raises(BadInput, match=r"decibels.*\?scale="):
        read(DECIBELS + offset)
    with pytest.raises(BadInput, match="decibels"):
        read(holed(DECIBELS + offset, np.nan))


def test_single_look_intensity_is_asked_about_and_never_converted():
    with pytest.raises(BadInput, match="may be intensity"):
        read(CHIP**2)
    assert_same(read(CHIP**2, "amplitude"), CHIP**2)
    assert_same(read(CHIP[:25, :25] ** 2), CHIP[:25, :25] ** 2)


def test_amplitude_with_rows_of_bright_objects_is_not_taken_for_intensity():
    striped = CHIP * np.where(np.arange(64) // 3 % 2, 5, 1)[:, None]
    assert_same(read(striped), striped)


@pytest.mark.parametrize("gain", [1e-8, 1e-3, 1, 1e5, 1e7])
def test_the_level_survives_in_every_scale(gain):
    level = CHIP * gain
    for scale, values in (
        ("amplitude", level),
        ("intensity", level**2),
        ("db", 20 * np.log10(level)),
    ):
        np.testing.assert_allclose(read(values, scale), level, rtol=1e-4)


@pytest.mark.parametrize("scale", [None, "amplitude", "intensity", "db"])
def test_half_of_a_complex_chip_is_not_advised_a_scale_that_would_fail(scale):
    with pytest.raises(BadInput, match="H×W×2") as refusal:
        read(np.random.default_rng(0).normal(0, 200, (64, 64)), scale)
    assert "state" not in str(refusal.value).lower()


def test_speckle_between_amplitude_and_intensity_asks_for_the_scale():
    speckle = np.random.default_rng(0).exponential(size=(400, 400)) ** 0.868
    with pytest.raises(BadInput, match="may be intensity"):
        read(speckle)


@pytest.mark.parametrize("looks", [1, 2, 4, 16])
@pytest.mark.parametrize("gain", [1, 10, 20, 40])
def test_amplitude_of_any_looks_and_gain_is_left_alone(looks, gain):
    speckle = gain * np.sqrt(np.random.default_rng(0).gamma(looks, 1 / looks, (48, 48)))
    np.testing.assert_allclose(read(speckle), speckle, rtol=1e-6)


@pytest.mark.parametrize("wrong", [CHIP / CHIP.max(), files.eight_bit(CHIP)])
def test_pixels_that_cannot_be_decibels_are_refused_as_such(wrong):
    with pytest.raises(BadInput, match="not plain decibels"):
        read(wrong, "db")


def test_decibels_are_refused_as_amplitude():
    with pytest.raises(BadInput, match="negative"):
        read(DECIBELS, "amplitude")


def test_a_file_that_can_only_hold_amplitude_overrules_the_scale():
    assert_same(read(files.with_phase(CHIP), "db"))
    assert_same(decode(files.phoenix(CHIP), "intensity").pixels)


def test_slight_negatives_from_resampling_are_clipped_once_the_scale_is_stated():
    overshot = CHIP - np.quantile(CHIP, 0.02)
    with pytest.raises(BadInput, match="negative"):
        read(overshot)
    assert_same(read(overshot, "amplitude"), overshot.clip(0))


def test_minus_infinity_decibels_is_no_return():
    assert_same(read(holed(DECIBELS, -np.inf), "db"), holed(CHIP, 0))


@pytest.mark.parametrize(
    "filler", [np.nan, np.inf, -np.inf, -9999, -32768, -1, -3.4028235e38, 9.96921e36, 65535]
)
def test_no_data_becomes_no_return_for_radar_and_otherwise_the_median(filler):
    assert_same(read(holed(CHIP, filler)), holed(CHIP, 0))
    assert_same(read(holed(CHIP, filler), radar=False), holed(CHIP, np.median(CHIP[:, 6:])))


@pytest.mark.parametrize("filler", [np.nan, -9999, 0])
def test_no_data_among_decibels_becomes_no_return(filler):
    assert_same(read(holed(DECIBELS - 3, filler), "db"), holed(CHIP, 0))


def test_transparent_pixels_are_no_data():
    grey = files.eight_bit(CHIP)
    for channels in (2, 4):
        image = holed(files.grey_as(grey, channels), 255)
        image[:, :6, -1] = 0
        assert_same(decode(files.png(image)).pixels, holed(grey, 0))


def test_saturated_pixels_are_not_no_data():
    clipped = (CHIP * (4 * 65535 / CHIP.max())).clip(0, 65535).astype(np.uint16)
    np.testing.assert_array_equal(read(clipped), clipped)


@pytest.mark.parametrize("where", [np.s_[:], np.s_[22:42, 22:42]])
def test_no_data_over_the_object_is_refused(where):
    with pytest.raises(BadInput, match="No-data"):
        read(holed(CHIP, np.nan, where))


def test_temperatures_below_zero_are_ordinary_pixels_outside_radar():
    celsius = np.random.default_rng(0).normal(-5, 3, (32, 40))
    np.testing.assert_allclose(read(celsius, radar=False), celsius - celsius.min(), atol=1e-5)


def test_colour_is_kept_for_photographs_and_mixed_for_radar_only_on_request():
    np.testing.assert_array_equal(read(COLOURS, radar=False), COLOURS)
    with pytest.raises(BadInput, match=r"3 bands.*brightness"):
        decode(files.png(COLOURS))
    mixed = decode(files.png(COLOURS), band="brightness").pixels
    np.testing.assert_allclose(mixed, COLOURS @ [0.299, 0.587, 0.114], atol=0.51)


def test_a_tinted_radar_picture_is_read_as_its_brightness():
    tinted = (files.eight_bit(CHIP**0.5)[..., None] * [1, 0.9, 0.7]).astype(np.uint8)
    np.testing.assert_allclose(read(tinted), tinted @ [0.299, 0.587, 0.114], atol=0.51)


@pytest.mark.parametrize("name", ["viridis", "jet"])
def test_a_radar_chip_drawn_in_a_colour_map_is_refused(name):
    with pytest.raises(BadInput, match="colour map"):
        decode(files.png(matplotlib.colormaps[name](CHIP / CHIP.max(), bytes=True)))


def test_two_polarisations_are_not_taken_for_complex_parts():
    with pytest.raises(BadInput, match="2 bands"):
        read(np.dstack([CHIP, CHIP.T]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "f8", "c8", "c16"])
@given(st.data(), st.sampled_from([None, "amplitude", "intensity", "db"]), st.booleans())
def test_any_numbers_give_finite_nonnegative_pixels_or_a_refusal(dtype, data, scale, radar):
    shape = st.sampled_from([(4, 5), (6, 4, 2), (5, 5, 3), (4, 4, 4)])
    with contextlib.suppress(BadInput):
        pixels = read(data.draw(arrays.arrays(dtype, shape)), scale, radar)
        assert 0 <= pixels.min() <= pixels.max() <= 2.0**31
