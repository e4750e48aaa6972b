"""SICD, the NGA's standard for complex radar images, in its NITF container, through jbpy.

sarkit brings jbpy. Its own reader refuses the versions before 1.1, whose pixels are the same.
"""

import io
import re
from typing import Any, cast
from xml.etree import ElementTree

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.raster import Raster, check_length, check_size
from sarstream.formats.spacing import parse_spacing

# A pixel is two of these: real and imaginary parts, or an amplitude's index and a phase.
PARTS = {"RE32F_IM32F": ">f4", "RE16I_IM16I": ">i2", "AMP8I_PHS8I": "u1"}
FILE_LENGTH = slice(342, 354)
SIZE = re.compile(rb"NumRows>\s*(\d{1,9})\s*<[^>]{1,64}>\s*<[^>]{0,64}NumCols>\s*(\d{1,9})")


def read(data: bytes, radar: bool) -> Raster:
    if (length := data[FILE_LENGTH]).isdigit() and length != b"9" * 12:
        check_length(data, int(length))
    if b"urn:SIDD" in data:
        raise BadInput(
            "The file is a SIDD, whose pixels were remapped for display. Send the SICD that it "
            "was made from, or export the chip as GeoTIFF."
        )
    if b"urn:SICD" not in data:
        raise BadInput("The NITF file is not a SICD. Export the chip as GeoTIFF.")
    try:
        import jbpy
    except ImportError as error:
        raise BadInput(
            "Reading SICD needs sarkit. Install it where the service runs: "
            "pip install '.[sicd]' in sarstream's checkout."
        ) from error
    container = cast(Any, jbpy).Jbp().load(io.BytesIO(data))
    documents = (_content(data, s["DESDATA"]) for s in container["DataExtensionSegments"])
    xml: Any = ElementTree.fromstring(next(text for text in documents if b"urn:SICD" in text))
    rows, columns = (int(xml.findtext(f"{{*}}ImageData/{{*}}Num{n}")) for n in ("Rows", "Cols"))
    check_size(rows, columns, radar, 8)
    part = np.dtype(PARTS[xml.findtext("{*}ImageData/{*}PixelType")])

    segments = [s for s in container["ImageSegments"] if s["subheader"]["IID1"].value[:4] == "SICD"]
    segments.sort(key=lambda segment: segment["subheader"]["IID1"].value)
    if any(s["subheader"]["IC"].value != "NC" for s in segments):
        raise BadInput("The SICD's pixels are compressed or masked. Save it without either.")
    if sum(s["Data"].size for s in segments) != 2 * part.itemsize * rows * columns or any(
        s["subheader"]["NCOLS"].value != columns for s in segments
    ):
        raise ValueError("its pixels are not of the size that its XML states")
    stored = b"".join(_content(data, s["Data"]) for s in segments)
    pairs = np.frombuffer(stored, part).reshape(rows, columns, 2)

    if part != np.uint8:
        values = pairs.astype(np.float32).view(np.complex64)[..., 0]
    elif entries := xml.findall("{*}ImageData/{*}AmpTable/{*}Amplitude"):
        table = {int(entry.get("index")): float(entry.text) for entry in entries}
        values = np.array([table[index] for index in range(256)])[pairs[..., 0]]
    else:
        values = pairs[..., 0]
    spacing = parse_spacing(
        *(xml.findtext(f"{{*}}Grid/{{*}}{axis}/{{*}}SS") for axis in ("Row", "Col"))
    )
    # Range grows with the row in every SICD, whichever side the radar looks to.
    return Raster(values, is_amplitude=True, shadows_down=True, spacing=spacing)


def count_pixels(data: bytes) -> int:
    size = SIZE.search(data)
    return int(size[1]) * int(size[2]) if size else 0


def _content(data: bytes, field: Any) -> bytes:
    start = field.get_offset()
    return data[start : start + field.size]
