import io

import numpy as np
import pytest
import tifffile

from sarstream.errors import BadInput
from sarstream.formats import decode
from tests import files

CHIP = files.amplitude()
GREY = files.eight_bit(CHIP)


def geotiff(steps, north=0, **keys):
    codes = {"model": 1024, "projection": 3072, "units": 3076}
    directory = [1, 1, 0, len(keys), *(n for k, v in keys.items() for n in (codes[k], 0, 1, v))]
    tags = [
        (33550, "d", 3, (*steps, 0)),
        (33922, "d", 6, (0, 0, 0, 10, north, 0)),
        (34735, "H", len(directory), directory),
    ]
    return files.tiff(CHIP, extratags=tags)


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


@pytest.mark.parametrize(
    ("data", "spacing"),
    [
        (geotiff((0.5, 0.25), model=1), (0.25, 0.5)),
        (geotiff((1, 1), model=1, units=9002), (0.3048, 0.3048)),
        (geotiff((2e-5, 1e-5), north=60, model=2), (1.1132, 1.1132)),
        (geotiff((2, 2), north=8_399_738, model=1, projection=3857), (1, 1)),
        (files.tiff(CHIP, extratags=[(34264, "d", 16, [3, 8, 0, 0, 4, -6] + [0] * 10)]), (10, 5)),
        (geotiff((1, 1)), None),
        (geotiff((0, 0), model=1), None),
        (files.tiff(CHIP, resolution=(72, 72)), None),
    ],
    ids=["metres", "feet", "degrees", "mercator", "turned", "identity", "zero", "for print"],
)
def test_spacing_is_in_metres_where_the_file_states_it(data, spacing):
    assert decode(data).spacing == (spacing and pytest.approx(spacing, rel=1e-3))


@pytest.mark.parametrize(("dtype", "value"), [("u2", 4000), ("f4", -7.7), ("f4", "-3.40282e+38")])
def test_the_stated_no_data_value_becomes_no_return(dtype, value):
    image = GREY.astype(dtype)
    image[:5] = value
    pixels = decode(gdal(image, value)).pixels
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
        (pages((GREY, {}), (GREY, {})), "several pages"),
        (files.tiff(np.dstack([GREY, GREY, ~GREY]), photometric=1, planarconfig=1), "3 bands"),
        (files.tiff(GREY, compression="jpeg2000"), "compression, JPEG2000"),
        (files.retagged(files.tiff(GREY, rowsperstrip=8), 257, 96), "missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_one_readable_image_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data)
