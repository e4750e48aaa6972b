"""MSTAR's Phoenix format: a text header, then big-endian float32 magnitudes and phases."""

import hashlib
import re

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.raster import Raster, check_length, check_size
from sarstream.formats.spacing import parse_spacing
from sarstream.labels import clean_label

MAX_HEADER_BYTES = 16_384
FIELD = re.compile(
    r"\n(PhoenixHeaderLength|native_header_length|Chip_MD5_CheckSum|NumberOf(?:Rows|Columns)"
    r"|TargetType|(?:Cross)?RangePixelSpacing) *=(.*)"
)
# The headers' names for the classes, and the names of their folders on MSTAR's CDs.
CLASSES = {
    "2s1_gun": "2S1",
    "bmp2_tank": "BMP2",
    "brdm2_truck": "BRDM_2",
    "btr60_transport": "BTR_60",
    "btr70_transport": "BTR70",
    "d7_bulldozer": "D7",
    "slicey": "SLICY",
    "t62_tank": "T62",
    "t72_tank": "T72",
    "zil131_truck": "ZIL131",
    "zsu23-4_gun": "ZSU_23_4",
}


def read(data: bytes, radar: bool) -> Raster:
    fields = _fields(data)
    rows, columns = _count(fields, "NumberOfRows"), _count(fields, "NumberOfColumns")
    check_size(rows, columns, radar, 4)
    length = _count(fields, "PhoenixHeaderLength")
    native = _count(fields, "native_header_length") if fields.get("native_header_length") else 0
    start = length + native
    end = start + 8 * rows * columns
    if native and len(data) == start + 4 * rows * columns:
        raise BadInput("This Phoenix file is a 16-bit scene, not a chip. Cut out each object.")
    check_length(data, end)
    if stated := fields.get("Chip_MD5_CheckSum"):
        digest = hashlib.md5(memoryview(data)[length:end], usedforsecurity=False)
        if digest.hexdigest() != stated.lower():
            raise BadInput(
                "The Phoenix file's pixels do not match its MD5 checksum, so it is damaged. "
                "Copy it again, in binary mode."
            )
    # The checksum does not cover the header, where a wrong size would shear the picture.
    if data[end:].strip(b"\0\x1a\r\n"):
        raise BadInput(
            f"The Phoenix file has more data than its header's {rows}×{columns} pixels, "
            "so it is damaged. Copy it again, in binary mode."
        )
    return Raster(
        np.ndarray((rows, columns), ">f4", data, start),
        is_amplitude=True,
        spacing=parse_spacing(
            fields.get("RangePixelSpacing"), fields.get("CrossRangePixelSpacing")
        ),
        label=_label(fields),
    )


def count_pixels(data: bytes) -> int:
    fields = _fields(data)
    return _count(fields, "NumberOfRows") * _count(fields, "NumberOfColumns")


def read_label(head: bytes) -> str | None:
    """Return the class that the header names, given a file's first MAX_HEADER_BYTES."""
    return _label(_fields(head))


def _fields(data: bytes) -> dict[str, str]:
    end = data.find(b"[EndofPhoenixHeader]", 0, MAX_HEADER_BYTES)
    if end < 0:
        raise BadInput("The Phoenix header has no end, so the file is truncated. Copy it again.")
    text = data[:end].decode(errors="replace")
    return {key: value.strip() for key, value in FIELD.findall(text)}


def _count(fields: dict[str, str], key: str) -> int:
    text = fields.get(key, "")
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise BadInput(f"The Phoenix header's {key} is not a whole number. Copy the file again.")
    return int(text)


def _label(fields: dict[str, str]) -> str | None:
    name = fields.get("TargetType")
    return clean_label(CLASSES.get(name.lower(), name)) if name else None
