"""What holds for every format."""

import contextlib
import functools
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from sarstream import formats
from sarstream.errors import BadInput, TooLarge
from sarstream.formats import decode
from tests import files
from tests.files import LOSSLESS

CHIP = files.eight_bit(files.amplitude(48, 41))
WRITERS = LOSSLESS | {
    "jpeg": lambda a: files.pillow(a, "JPEG"),
    "jpeg progressive": lambda a: files.pillow(a, "JPEG", "RGB", progressive=True),
    "tiff jpeg": lambda a: files.tiff(files.grey_as(a, 3), compression="jpeg"),
}
MUTATED = [
    *("npy <f4", "png palette", "png 16-bit", "jpeg", "jpeg progressive", "jpeg lossless"),
    *("bmp", "bmp palette", "tiff lzw", "tiff big and tiled", "tiff jpeg", "tiff palette"),
    *("mat", "mat of SAMPLE", "phoenix", "sicd integer"),
]


@functools.cache
def saved(way):
    return bytes(WRITERS[way](CHIP))


def assert_usable(pixels):
    assert pixels.dtype in (np.uint8, np.float32)
    assert pixels.flags.c_contiguous
    assert pixels.flags.aligned
    assert 0 <= pixels.min() <= pixels.max() <= 2.0**31


@pytest.mark.parametrize("radar", [True, False])
@pytest.mark.parametrize("way", LOSSLESS)
def test_a_chip_is_the_same_however_it_was_saved_without_loss(way, radar):
    pixels = decode(saved(way), "amplitude", radar=radar).pixels
    assert_usable(pixels)
    np.testing.assert_allclose(pixels / pixels.max(), CHIP / 255, atol=1e-6)


@pytest.mark.parametrize("way", WRITERS)
def test_a_truncated_file_is_refused_and_never_half_decoded(way):
    data = saved(way)
    for share in (0.01, 0.3, 0.6, 0.9):
        with contextlib.suppress(BadInput):
            # Only spare bytes may have been lost.
            whole = decode(data[: int(share * len(data))], "amplitude")
            np.testing.assert_array_equal(whole.pixels, decode(data, "amplitude").pixels)
    with pytest.raises(BadInput):
        decode(data[: len(data) // 3], "amplitude")


@pytest.mark.parametrize("way", MUTATED)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(-400, 400) | st.integers(0, 10**5), st.binary(min_size=1, max_size=4)
        ),
        min_size=1,
        max_size=4,
    ),
    scale=st.sampled_from([None, "db", "intensity"]),
    radar=st.booleans(),
)
def test_a_mutated_file_gives_usable_pixels_or_a_refusal(way, edits, scale, radar):
    data = bytearray(saved(way))
    for at, new in edits:
        data[at % len(data) : at % len(data) + len(new)] = new
    assert formats.count_pixels(bytes(data)) >= 0
    with contextlib.suppress(BadInput, TooLarge):
        for part in formats.split(bytes(data)):
            assert_usable(decode(part, scale, radar=radar).pixels)


def patched(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def huge_matrix(shape, megabytes):
    """A compressed MATLAB variable that claims a shape, and unpacks to many zeros."""
    matrix = patched(files.mat(chip=np.zeros((8, 8)))[128:], 32, struct.pack("<ii", *shape))
    packed = zlib.compress(matrix + bytes(megabytes << 20))
    return saved("mat")[:128] + struct.pack("<II", 15, len(packed)) + packed


CLAIMS = {
    "npy": lambda: saved("npy").replace(b"(48, 41), }      ", b"(60000, 60000), }"),
    "png": lambda: patched(saved("png"), 16, struct.pack(">II", 60_000, 60_000)),
    "jpeg": lambda: patched(saved("jpeg"), saved("jpeg").index(b"\xff\xc0") + 5, b"\xf0\0\xf0\0"),
    "bmp": lambda: patched(saved("bmp"), 18, struct.pack("<ii", 60_000, 60_000)),
    "tiff": lambda: files.retagged(files.retagged(saved("tiff"), 256, 60_000), 257, 60_000),
    "tiff tile": lambda: files.retagged(saved("tiff big and tiled"), 322, 2**28),
    "mat": lambda: huge_matrix((60_000, 60_000), 20),
    "phoenix": lambda: files.phoenix(CHIP, NumberOfRows=60_000, NumberOfColumns=60_000),
    "sicd": lambda: saved("sicd float").replace(
        b"   <NumRows>48</NumRows><NumCols>41<", b"<NumRows>9999</NumRows><NumCols>999<"
    ),
}


def peak_bytes_refusing(data, error, radar=True):
    with contextlib.suppress(error):
        decode(data, radar=radar)  # Imports are not what is measured.
    tracemalloc.start()
    try:
        with pytest.raises(error):
            decode(data, radar=radar)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("way", CLAIMS)
def test_a_small_file_that_claims_a_huge_image_is_refused_before_allocating(way):
    assert peak_bytes_refusing(CLAIMS[way](), TooLarge, radar=way == "sicd") < 2**21


@pytest.mark.parametrize("way", WRITERS)
def test_pixels_are_counted_with_their_bands(way):
    assert formats.count_pixels(saved(way)) / CHIP.size in (1, 2, 3, 4)


@pytest.mark.parametrize("way", sorted(CLAIMS.keys() - {"tiff tile"}))
def test_pixels_are_counted_from_the_header_alone(way):
    assert formats.count_pixels(CLAIMS[way]()) == (
        9999 * 999 if way == "sicd" else 0xF000**2 if way == "jpeg" else 60_000**2
    )


def test_an_unreadable_header_counts_no_pixels():
    assert {formats.count_pixels(saved(way)[:9]) for way in WRITERS} == {0}


def test_a_compressed_matrix_is_unpacked_no_further_than_its_stated_size():
    assert peak_bytes_refusing(huge_matrix((8, 8), 20), BadInput) < 2**21


def test_a_jpeg_tile_cannot_claim_more_than_its_tiff_does():
    data = saved("tiff jpeg")
    data = patched(data, data.index(b"\xff\xc0") + 5, b"\x40\0\x40\0")
    assert peak_bytes_refusing(data, BadInput) < 2**21


def test_a_whole_scene_is_not_a_chip():
    with pytest.raises(TooLarge, match="whole scene, not a chip"):
        decode(files.png(np.zeros((1784, 1476), np.uint8)))


@pytest.mark.parametrize("shape", [(3, 64), (0, 0), (64,), (), (4, 1000), (2, 2, 9, 9, 9)])
def test_an_array_that_cannot_show_an_object_is_refused(shape):
    with pytest.raises(BadInput, match=r"too small|not one image|a strip"):
        decode(files.npy(np.ones(shape)))


def test_a_large_photograph_is_shrunk_by_averaging():
    small = np.random.default_rng(0).integers(1, 255, (300, 700, 3), np.uint8)
    large = small.repeat(2, axis=0).repeat(2, axis=1)
    large[::2] += 1
    large[1::2] -= 1
    np.testing.assert_array_equal(decode(files.npy(large), radar=False).pixels, small)
    larger = large.repeat(2, axis=0).repeat(2, axis=1)
    np.testing.assert_array_equal(decode(files.npy(larger), radar=False).pixels, small)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"BMP2/a.png,BMP2\nBMP2/b.png,BMP2\n", "not in a known format")],
)
def test_other_bytes_are_refused_with_the_formats_that_are_read(data, cause):
    with pytest.raises(BadInput, match=f"{cause}.*JPEG.*SICD"):
        decode(data)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_picture_is_turned_as_a_viewer_turns_it(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = files.pillow(CHIP, format, exif=exif)
    stored = Image.fromarray(decode(files.pillow(CHIP, format)).pixels)
    stored.getexif()[274] = orientation
    np.testing.assert_array_equal(decode(data).pixels, ImageOps.exif_transpose(stored))


def test_the_extension_comes_from_the_bytes():
    ways = "jpeg", "png", "npy", "tiff", "bmp", "mat", "sicd float"
    endings = [formats.extension(saved(way)) for way in ways]
    assert endings == [".jpg", ".png", ".npy", ".tif", ".bmp", ".mat", ".nitf"]


def test_a_preview_brings_out_the_clutter_at_any_gain_and_survives_a_blank():
    image = files.amplitude()
    shown = decode(formats.preview(image * 1e-7, radar=True)).pixels
    assert shown.shape == image.shape
    assert shown.max() == 255
    assert np.median(shown) > np.median(files.eight_bit(image))
    assert not decode(formats.preview(np.ones((8, 8), "f4"), radar=True)).pixels.any()
