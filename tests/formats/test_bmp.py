import struct

import numpy as np

from sarstream.formats import decode


def test_a_run_length_encoded_file_is_read():
    greys = b"".join(bytes([level] * 3 + [0]) for level in range(256))
    rows = b"".join(bytes([8, level, 0, 0]) for level in (40, 30, 20, 10)) + b"\0\1"
    info = struct.pack("<IiiHHII16x", 40, 8, 4, 1, 8, 1, len(rows))
    start = 14 + len(info) + len(greys)
    data = b"BM" + struct.pack("<I4xI", start + len(rows), start) + info + greys + rows
    np.testing.assert_array_equal(decode(data).pixels, [[level] * 8 for level in (10, 20, 30, 40)])
