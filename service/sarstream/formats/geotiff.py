"""What GeoTIFF's and GDAL's tags say about the pixels: no-data, packing, scale and spacing."""

import math
import re

import numpy as np
from tifffile import TiffPage

from sarstream.formats.raster import Array
from sarstream.formats.spacing import parse_spacing
from sarstream.records import Scale

PIXEL_SCALE, TIEPOINT, TRANSFORMATION, GEO_KEYS = 33550, 33922, 34264, 34735
GDAL_METADATA, GDAL_NODATA = 42112, 42113
MODEL_TYPE, PROJECTION, LINEAR_UNITS = 1024, 3072, 3076
GEOGRAPHIC, WEB_MERCATOR = 2, 3857
METRES_IN = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937, 9036: 1000.0}
EARTH_RADIUS = 6_378_137

ITEM = re.compile(r'<Item name="([^"<]{1,64})"([^<>]{0,128})>([^<]{0,128})</Item>')
SCALE_WORDS: dict[Scale, set[str]] = {
    "db": {"db", "decibel", "decibels"},
    "amplitude": {"amplitude", "magnitude"},
    "intensity": {"intensity", "power"},
}


def no_data_mask(values: Array, page: TiffPage) -> Array | None:
    """Return where every band holds the file's no-data value."""
    text = page.tags.valueof(GDAL_NODATA)
    if not text:
        return None
    value = float(text.replace(",", "."))
    with np.errstate(all="ignore"):
        # The tag is text, in which writers round the largest floats.
        equal = (
            np.isclose(values, np.float64(value), 1e-5, 0) if abs(value) > 1e30 else values == value
        )
    mask = np.asarray(equal.all(axis=2))
    return mask if mask.any() else None


def unpacked(values: Array, page: TiffPage) -> Array:
    """Apply the scale and offset by which GDAL packs measurements into integers."""
    items = _items(page)
    gain, offset = float(items.get("scale", 1)), float(items.get("offset", 0))
    with np.errstate(all="ignore"):
        return (
            values if (gain, offset) == (1, 0) else values * np.float32(gain) + np.float32(offset)
        )


def scale(page: TiffPage) -> Scale | None:
    """Return the scale that the band's unit, or else its name, such as Sigma0_VV_db, states."""
    items = _items(page)
    for key in ("unittype", "units", "unit", "description"):
        words = set(re.split("[^a-z]+", items.get(key, "").lower()))
        for name, spellings in SCALE_WORDS.items():
            if words & spellings:
                return name
    return None


def spacing(page: TiffPage) -> tuple[float, float] | None:
    """Return the metres between rows and between columns."""
    tag = page.tags.valueof
    if (steps := tag(PIXEL_SCALE)) is not None:
        column, row, north = steps[0], steps[1], tag(TIEPOINT, (0,) * 6)[4]
    elif (matrix := tag(TRANSFORMATION)) is not None:
        column, row = math.hypot(matrix[0], matrix[4]), math.hypot(matrix[1], matrix[5])
        north = matrix[7]
    else:
        return None
    directory = tag(GEO_KEYS, ())
    keys = dict(zip(directory[4::4], directory[7::4], strict=False))
    if keys.get(MODEL_TYPE) == GEOGRAPHIC:
        degree = math.radians(EARTH_RADIUS)
        return parse_spacing(row * degree, column * degree * math.cos(math.radians(north)))
    if MODEL_TYPE not in keys and abs(row) == abs(column) == 1:
        return None  # The identity transform means that the image has no georeferencing.
    unit = METRES_IN.get(keys.get(LINEAR_UNITS, 9001), math.nan)
    if keys.get(PROJECTION) == WEB_MERCATOR:
        unit /= math.cosh(north / EARTH_RADIUS)
    return parse_spacing(row * unit, column * unit)


def _items(page: TiffPage) -> dict[str, str]:
    """Return GDAL's metadata, preferring the first band's. Scale and offset must be a band's."""
    found = ITEM.findall(str(page.tags.valueof(GDAL_METADATA, "")))
    return {
        name.lower(): text
        for name, attributes, text in reversed(found)
        if "role=" in attributes or name.lower() not in ("scale", "offset")
    }
