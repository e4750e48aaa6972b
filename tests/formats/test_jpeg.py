import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from sarstream.errors import BadInput
from sarstream.formats import decode
from tests import files

CHIP = files.eight_bit(files.amplitude())
PLAIN = files.pillow(CHIP, "JPEG", quality=95)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("radar", [True, False])
def test_every_colour_mode_gives_the_picture(mode, progressive, radar):
    data = files.pillow(CHIP, "JPEG", mode, quality=98, progressive=progressive)
    assert np.abs(decode(data, radar=radar).pixels - CHIP.astype(int)).mean() < 2


def test_colour_is_decoded_as_pillow_decodes_it():
    data = files.pillow(np.dstack([CHIP, CHIP[::-1], 255 - CHIP]), "JPEG")
    np.testing.assert_allclose(
        decode(data, radar=False).pixels, Image.open(io.BytesIO(data)), atol=2
    )


def test_twelve_bits_are_kept():
    deep = CHIP.astype(np.uint16) * 16
    data = imagecodecs.jpeg8_encode(deep, level=100, bitspersample=12)
    np.testing.assert_allclose(decode(data).pixels, deep, atol=3)


def test_a_cmyk_file_with_a_harmless_oddity_keeps_its_colours():
    data = files.pillow(np.dstack([CHIP, CHIP[::-1], 255 - CHIP]), "JPEG", "CMYK")
    padded = data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)
    expected = decode(data, radar=False).pixels
    np.testing.assert_allclose(decode(padded, radar=False).pixels, expected, atol=1)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
        imagecodecs.jpeg8_encode(CHIP.astype(np.uint16) * 16, bitspersample=12),
    ],
    ids=["padded", "12-bit"],
)
def test_a_truncated_file_is_refused_by_the_lenient_decoder_too(data):
    with pytest.raises(BadInput, match="truncated"):
        decode(data[:-100])


def test_half_a_scan_is_refused_even_with_an_end_marker():
    with pytest.raises(BadInput, match="truncated"):
        decode(PLAIN[: len(PLAIN) * 2 // 3] + b"\xff\xd9")


@pytest.mark.parametrize(
    "data",
    [
        PLAIN + b"a trailer",
        PLAIN.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
        PLAIN.replace(b"JFIF\0\x01", b"JFIF\0\x03"),
        PLAIN.replace(b"\xff\xdb", b"\xff\xe1\0\x0cExif\0\0MM\0*\xff\xdb", 1),
    ],
    ids=["trailer", "padding", "unknown revision", "damaged EXIF"],
)
def test_harmless_oddities_are_passed_over(data):
    np.testing.assert_array_equal(decode(data).pixels, decode(PLAIN).pixels)
