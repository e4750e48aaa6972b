import struct

import numpy as np
import pytest

from sarstream.errors import BadInput
from sarstream.formats import decode
from tests.files import amplitude, eight_bit, mat

CHIP = eight_bit(amplitude())


def test_sample_files_state_their_spacing():
    data = mat(True, complex_img=CHIP + 0j, range_pixel_spacing=0.2, xrange_pixel_spacing=0.25)
    assert decode(data).spacing == (0.2, 0.25)


def test_vectors_text_and_structs_beside_the_image_are_passed_over():
    data = mat(x=np.arange(40), notes=np.array(["eight ch"] * 8), meta={"a": CHIP.T}, c=CHIP)
    np.testing.assert_array_equal(decode(data).pixels, CHIP)


def test_big_endian_doubles_that_matlab_packed_into_bytes_are_read():
    matrix = struct.pack(">8I", 6, 8, 6, 0, 5, 8, *CHIP.shape) + struct.pack(">HH4s", 1, 1, b"a")
    matrix += struct.pack(">II", 2, CHIP.size) + CHIP.tobytes("F")
    data = b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI" + struct.pack(">II", 14, len(matrix))
    np.testing.assert_array_equal(decode(data + matrix).pixels, CHIP)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (mat(hh=CHIP, vv=CHIP.T), "2 images .'hh', 'vv'"),
        (mat(hh=CHIP, vv=~CHIP), "2 bands .hh, vv"),
        (mat(inside={"chip": CHIP}), "no numeric image"),
        (mat(stack=np.ones((9, 9, 9))), "not one image"),
        (b"MATLAB 7.3 MAT-file".ljust(600), "-v7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_one_plain_image_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data)
