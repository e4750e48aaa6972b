import io

import numpy as np
import pytest
import tifffile

from sarstream.errors import BadInput
from sarstream.formats import decode
from tests import files

CHIP = files.amplitude()
GREY = files.eight_bit(CHIP)


def gdal(array, nodata=None, **roles):
    items = "".join(
        f'<Item name="{role.upper()}" sample="0" role="{role}">{text}</Item>'
        for role, text in roles.items()
    )
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    return files.tiff(array, extratags=tags + [(42113, "s", 0, str(nodata))] * (nodata is not None))


def pages(*images):
    def write(file):
        with tifffile.TiffWriter(file) as writer:
            for image, options in images:
                writer.write(image, metadata=None, **options)

    return files.written(write)


@pytest.mark.parametrize(("dtype", "value"), [("u2", 4000), ("f4", -7.7), ("f4", "-3.40282e+38")])
def test_the_stated_no_data_value_becomes_no_return(dtype, value):
    image = GREY.astype(dtype)
    image[:5] = value
    pixels = decode(gdal(image, value), "amplitude").pixels
    assert not pixels[:5].any()
    np.testing.assert_array_equal(pixels[5:], GREY[5:])


def test_a_mask_marks_no_data_and_overviews_are_passed_over():
    mask = np.arange(48)[:, None].repeat(40, axis=1) >= 5
    data = pages(
        (GREY, {}),
        (mask, {"subfiletype": 4, "photometric": 4}),
        (GREY[::2, ::2], {"subfiletype": 1}),
    )
    np.testing.assert_array_equal(decode(data).pixels, mask * GREY)


@pytest.mark.parametrize(
    "data",
    [
        gdal(20 * np.log10(CHIP), unittype="dB"),
        gdal(20 * np.log10(CHIP), description="Sigma0_VV_db"),
        gdal(CHIP**2, description="Intensity_HH"),
        gdal((2000 * np.log10(CHIP) + 9000).astype("u2"), scale=0.01, offset=-90, unittype="dB"),
    ],
    ids=["unit", "name", "intensity", "packed"],
)
def test_the_scale_that_the_band_states_is_used(data):
    pixels = decode(data).pixels
    np.testing.assert_allclose(pixels / pixels.max(), CHIP / CHIP.max(), rtol=2e-3)


@pytest.mark.parametrize(
    ("stated", "scale"),
    [
        *(
            ({"names": [name]}, "intensity")
            for name in ("Sigma0_VV", "Gamma0_HH", "beta0", "VV power")
        ),
        ({"names": ["Gamma0_VH_db"]}, "db"),
        ({"names": ["Sigma0_VV"], "units": ["dB"]}, "db"),
        ({"units": ["m2/m2"]}, "intensity"),
        ({"tags": {"UNITS": "dB"}}, "db"),
        ({"tags": {"DESCRIPTION": "Amplitude of a power plant"}}, None),
        ({"names": ["power plant"]}, None),
    ],
    ids=str,
)
def test_units_and_band_names_state_a_scale_and_free_text_does_not(stated, scale):
    assert decode(files.geotiff(GREY.astype("u2") // 4, **stated)).scale == scale


def test_snap_states_the_scale_and_the_no_data_value():
    image = CHIP**2
    image[:5] = 77
    chip = decode(files.snap(image, ("Intensity_VV", "intensity", 77)))
    assert chip.scale == "intensity"
    assert not chip.pixels[:5].any()
    np.testing.assert_allclose(chip.pixels[5:], CHIP[5:], rtol=1e-6)


@pytest.mark.parametrize("write", [files.geotiff, files.npy])
def test_near_infrared_is_not_taken_for_alpha(write):
    image = np.dstack([GREY, ~GREY, GREY // 2, GREY[::-1]])
    image[:20, :, 3] = 0  # Water.
    np.testing.assert_array_equal(decode(write(image), radar=False).pixels, image[..., :3])


def test_complex_integers_with_a_predictor_are_read():
    data = files.geotiff(files.with_phase(GREY), dtype="complex_int16", compress="lzw", predictor=2)
    np.testing.assert_array_equal(decode(data).pixels, GREY)


@pytest.mark.parametrize("compress", ["lerc", "deflate"])
def test_tiles_that_a_sparse_file_leaves_out_are_no_data(compress):
    image = CHIP.copy()
    image[:16, :16] = -7
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
    data = files.geotiff(image, compress=compress, nodata=-7, **tiles)
    assert 0 in tifffile.TiffFile(io.BytesIO(data)).pages[0].databytecounts
    np.testing.assert_array_equal(decode(data, "amplitude").pixels, image.clip(0))


def test_a_lone_band_is_not_taken_for_alpha():
    data = files.tiff(GREY, extratags=[(65000, "H", 1, 2)]).replace(b"\xe8\xfd\3\0", b"R\1\3\0")
    assert tifffile.TiffFile(io.BytesIO(data)).pages[0].extrasamples
    np.testing.assert_array_equal(decode(data).pixels, GREY)


def test_the_senders_scale_overrules_the_bands_name():
    np.testing.assert_array_equal(decode(gdal(CHIP, description="power"), "amplitude").pixels, CHIP)


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16)}, {"photometric": "rgb"}])
def test_jpeg_compression_keeps_the_colours(options):
    ramp = np.linspace(0, 255, 48 * 40).reshape(48, 40).astype(np.uint8)
    photo = np.dstack([ramp, ramp[::-1], ramp // 2])
    pixels = decode(files.tiff(photo, compression="jpeg", **options), radar=False).pixels
    assert np.abs(pixels - photo.astype(int)).mean() < 3


@pytest.mark.parametrize("compression", [None, "group4"])
def test_one_bit_a_pixel_is_black_and_white(compression):
    data = files.pillow(GREY > 20, "TIFF", compression=compression)
    np.testing.assert_array_equal(decode(data).pixels, (GREY > 20) * 255)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pages((GREY, {}), (GREY.T, {})), "several pages"),
        (pages((GREY, {}), (~GREY, {})), "2 bands"),
        (files.tiff(np.dstack([GREY, GREY, ~GREY]), photometric=1, planarconfig=1), "3 bands"),
        (files.tiff(GREY, compression="jpeg2000"), "compression, JPEG2000"),
        (files.retagged(files.tiff(GREY, rowsperstrip=8), 257, 96), "missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_one_readable_image_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data)
