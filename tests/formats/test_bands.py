"""Polarisations, and the shapes of the arrays that hold them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream import formats
from sarstream.errors import BadInput, TooLarge
from sarstream.formats import decode, split
from tests import files

BANDS = "VH", "VV"
VH, VV = files.amplitude(seed=1) / 4, files.amplitude(seed=2)
DUAL = np.dstack([VH, VV])
PAIRS = np.dstack([files.parts(VH, "f4"), files.parts(VV, "f4")])
QUAD = np.dstack([files.amplitude(seed=seed) for seed in range(4)])


def first(array):
    return np.moveaxis(array, -1, -3)


UNNAMED = {
    "array": DUAL,
    "npy": files.npy(DUAL),
    "npy bands first": files.npy(first(DUAL)),
    "npy stack of one": files.npy(first(DUAL)[None]),
    "npy complex": files.npy(files.with_phase(DUAL)),
    "npy pairs": files.npy(PAIRS),
    "npy pairs first": files.npy(first(PAIRS)),
    "mat": files.mat(chip=DUAL),
    "mat complex first": files.mat(True, chip=first(files.with_phase(DUAL))),
    "tiff": files.geotiff(DUAL),
    "tiff planes": files.geotiff(DUAL, interleave="band", names=["Band 1", "Band 2"]),
    "tiff pages": files.tiff(first(DUAL)),
    "tiff complex": files.geotiff(files.with_phase(DUAL)),
    "tiff pairs": files.geotiff(PAIRS),
    "tiff pairs tagged as RGBA": files.tiff(PAIRS, photometric="rgb"),
}
NAMED = {
    "reversed": files.geotiff(DUAL[..., ::-1], ["vv", "vh"], ["amplitude"] * 2),
    "with a ratio": files.geotiff(
        np.dstack([VV**2, VV / VH, VH**2]), ["Sigma0_VV", "ratio", "Sigma0_VH"]
    ),
    "decibels": files.geotiff(20 * np.log10(DUAL), ["Gamma0_VH_db", "Gamma0_VV_db"]),
    "packed": files.geotiff(
        (20 * np.log10(DUAL) * [1e5, 2e5]).astype("i4"), BANDS, ["dB"] * 2, [1e-5, 5e-6]
    ),
    "snap pairs": files.snap(
        PAIRS[..., [2, 3, 0, 1]],
        *((f"{part}_{band}", "real", 0) for band in ("VV", "VH") for part in "iq"),
    ),
    "mat variables": files.mat(vv=VV, vh=VH),
    "npy fields": files.npy(np.rec.fromarrays([VV, VH], names="VV,VH")),
}


def assert_close(chip, expected):
    np.testing.assert_allclose(chip.pixels, expected, rtol=1e-5)


@pytest.mark.parametrize("way", UNNAMED)
def test_unnamed_bands_are_taken_in_order_or_by_number(way):
    [data] = split(UNNAMED[way], bands=BANDS)
    assert_close(decode(data, "amplitude", bands=BANDS), DUAL)
    for number, expected in ("1", VH), ("2", VV):
        [data] = split(UNNAMED[way], band=number)
        assert_close(decode(data, "amplitude", band=number), expected)
    with pytest.raises(BadInput, match="no band 3"):
        decode(data, band=3)
    with pytest.raises(BadInput, match="without names"):
        decode(data, band="VV")


@pytest.mark.parametrize("way", NAMED)
def test_named_bands_are_matched_by_name(way):
    assert_close(decode(NAMED[way], bands=BANDS), DUAL)
    assert_close(decode(NAMED[way], band="VV"), VV)
    assert_close(decode(NAMED[way], bands=["VH"]), VH[..., None])
    with pytest.raises(BadInput, match="none matches 'HH'"):
        decode(NAMED[way], bands=("HH", "HV"))
    with pytest.raises(BadInput, match=r"\?band=.*--bands"):
        decode(NAMED[way])


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("write", [files.npy, files.geotiff, lambda a: files.mat(chip=a)])
def test_polarisations_are_never_mixed_as_colour(write, dtype, count):
    image = files.eight_bit(QUAD[..., :count]).astype(dtype)
    with pytest.raises(BadInput, match=f"{count} bands"):
        decode(write(image), "amplitude")
    assert_close(decode(write(image), "amplitude", bands="abcd"[:count]), image)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (VV, {"bands": BANDS}, "1 band, but every chip here has 2"),
        (QUAD, {"bands": BANDS}, "4 bands, but"),
        (QUAD[..., :3], {"bands": BANDS}, "H×W×2 or 2×H×W"),
        (DUAL, {"bands": BANDS, "band": 1}, "Leave out `band`"),
        (VV, {"band": 2}, "no band 2"),
        (DUAL, {"band": 0}, "no band 0"),
        (files.geotiff(VV, ["Amplitude_VV"]), {"bands": ["VH"]}, "none matches"),
        (files.geotiff(DUAL, ["Sigma0_VV", "Gamma0_VV"]), {"band": "VV"}, "several match"),
        (files.geotiff(DUAL, ["Amplitude_VH", "Sigma0_VV"]), {"bands": BANDS}, "different scales"),
        (files.geotiff(DUAL - np.median(DUAL, (0, 1)), BANDS), {}, "2 bands"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_chip_without_the_bands_is_refused_with_the_cause(data, options, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data, **options)


@pytest.mark.parametrize(
    ("scale", "values"), [("amplitude", DUAL * np.float64(1e60)), ("db", 20 * np.log10(DUAL) - 400)]
)
def test_the_ratio_survives_a_level_that_float32_cannot_hold(scale, values):
    np.testing.assert_allclose(decode(values, scale, bands=BANDS).pixels, DUAL / DUAL.max(), 1e-4)


def test_a_gap_in_one_band_leaves_the_other_whole():
    image = DUAL.copy()
    image[:5, :, 0] = 77
    pixels = decode(files.geotiff(image, nodata=77), "amplitude", bands=BANDS).pixels
    np.testing.assert_array_equal(pixels, np.where(image == 77, 0, image))


def test_bands_are_drawn_side_by_side_in_grey():
    shown = decode(formats.preview(np.dstack([VV / 4, VV]), radar=True), radar=False).pixels
    assert shown.shape == (48, 80)
    assert shown[:, :40].mean() < 0.6 * shown[:, 40:].mean()


@pytest.mark.parametrize(
    ("shape", "options", "chips", "each"),
    [
        ((2, 48, 40), {}, 2, (48, 40)),
        ((50, 48, 40), {}, 50, (48, 40)),
        ((32, 32, 32), {}, 32, (32, 32)),
        ((5, 1, 48, 40), {}, 5, (48, 40)),
        ((64, 64, 10, 1), {}, 64, (64, 10)),
        ((5, 3, 48, 40), {"radar": False}, 5, (48, 40, 3)),
        ((48, 40, 10), {"band": "7"}, 1, (48, 40)),
        ((5, 2, 48, 40), {"band": "2"}, 5, (48, 40)),
        ((5, 2, 48, 40), {"bands": BANDS}, 5, (48, 40, 2)),
        ((2, 48, 40, 2), {"bands": BANDS}, 2, (48, 40, 2)),
        ((6, 48, 40), {"bands": "abcdef"}, 1, (48, 40, 6)),
        ((3, 48, 40), {"bands": ["VV"]}, 3, (48, 40, 1)),
    ],
    ids=str,
)
def test_a_shape_with_one_reading_is_read(shape, options, chips, each):
    array = np.random.default_rng(0).uniform(1, 2, shape)
    layout = {key: value for key, value in options.items() if key != "radar"}
    for data in array, files.npy(array):
        parts = split(data, **layout)
        assert [decode(part, **options).pixels.shape for part in parts] == [each] * chips
        # A client splits a stack, and the service must not split the slices again.
        assert len(split(formats.as_file(parts[0]), **layout)) == 1
    if chips > 1:
        assert len(formats.to_uploads(array, None, **layout)) == chips
    else:
        with pytest.raises(BadInput, match="one chip"):
            formats.as_list(array, **layout)


@pytest.mark.parametrize(
    ("shape", "band"),
    [
        ((64, 64, 10), None),
        ((64, 48, 10), None),
        ((32, 32, 50), None),
        ((12, 1024), None),
        ((200, 1024), None),
        ((12, 4096), None),
        ((6, 48, 40), "1"),
    ],
    ids=str,
)
def test_a_shape_with_two_readings_is_refused_with_the_shapes_that_are_read(shape, band):
    [whole] = split(files.npy(np.ones(shape)), band=band)
    with pytest.raises(BadInput, match="N×H×W×C"):
        decode(whole, band=band)
    with pytest.raises(BadInput, match="N×H×W×C"):
        formats.to_uploads(np.ones(shape), None, band=band)


def test_a_sender_can_tell_when_it_needs_the_bands_to_split_an_array():
    shapes = (2, 48, 40), (48, 40, 2), (5, 2, 48, 40), (100, 48, 40), (48, 40)
    assert [formats.depends_on_bands(np.ones(shape)) for shape in shapes] == [True] + [False] * 4


@given(
    shape=st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, 8, 17]), max_size=5),
    dtype=st.sampled_from(["?", "u1", "i2", "f4", "c8"]),
    bands=st.sampled_from([(), ("VV",), BANDS, tuple("abcd")]),
    band=st.sampled_from([None, "1", "2", "VV", "", "brightness"]),
    low=st.sampled_from([-9, 1]),
)
def test_any_shape_gives_the_bands_or_a_refusal(shape, dtype, bands, band, low):
    array = np.random.default_rng(0).integers(low, 10, shape).astype(dtype)
    with contextlib.suppress(BadInput, TooLarge):
        for part in split(files.npy(array), bands=bands, band=band):
            pixels = decode(part, bands=bands, band=band).pixels
            assert pixels.shape[2:] == ((len(bands),) if bands else ())
