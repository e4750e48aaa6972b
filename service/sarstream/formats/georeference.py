"""A GeoTIFF's pixel spacing on the ground. GDAL reads its keys, and PROJ measures the distances."""

import functools
import io
import math
from collections.abc import Callable, Sequence

import numpy as np
import tifffile

from sarstream.formats.spacing import parse_spacing

PIXEL_SCALE, TIEPOINTS, TRANSFORMATION = 33550, 33922, 34264
GEO_KEYS, GEO_DOUBLES = 34735, 34736
MODEL_TYPE, LINEAR_UNIT, USER_DEFINED, METRE = 1024, 3076, 32767, 9001

# Takes the x and the y of three points. Returns the metres from the first to each of the others.
Ruler = Callable[[Sequence[float], Sequence[float]], Sequence[float]]


def spacing(page: tifffile.TiffPage) -> tuple[float, float] | None:
    """Return the metres between rows and between columns, in the middle of the image."""
    tag = page.tags.valueof
    if (keys := tag(GEO_KEYS)) is None:  # Without a coordinate system, the unit is not known.
        return None
    ties = tag(TIEPOINTS, (0,) * 6)
    if (steps := tag(PIXEL_SCALE)) is not None and len(ties) == 6:
        a, b, d, e = steps[0], 0, 0, -steps[1]
        c, f = ties[3] - a * ties[0], ties[4] - e * ties[1]
    elif (matrix := tag(TRANSFORMATION)) is not None:
        a, b, _, c, d, e, _, f = matrix[:8]
    else:
        return None  # A grid of tie points states no spacing.
    ruler = _ruler(tuple(keys), tuple(np.ravel(tag(GEO_DOUBLES, ())).tolist()))
    if ruler is None:
        return None
    column, row = page.imagewidth / 2, page.imagelength / 2
    x, y = a * column + b * row + c, d * column + e * row + f
    return parse_spacing(*ruler((x, x + b, x + a), (y, y + e, y + d)))


@functools.lru_cache(maxsize=256)
def _ruler(keys: tuple[int, ...], doubles: tuple[float, ...]) -> Ruler | None:
    """Return a ruler for a coordinate system. That takes milliseconds, and feeds repeat theirs."""
    import pyproj

    try:
        if (definition := _definition(keys, doubles)) is None:
            return None
        system = pyproj.CRS(definition)
        earth, ellipsoid = system.geodetic_crs, system.get_geod()
        if earth is None or ellipsoid is None:
            return _local_ruler(dict(zip(keys[4::4], keys[7::4], strict=False)))
        unit = earth.axis_info[0].unit_conversion_factor  # In radians.
        to_earth = pyproj.Transformer.from_crs(system, earth, always_xy=True)
    except Exception:  # Keys that GDAL or PROJ cannot use state no spacing. The pixels are whole.
        return None

    def ruler(x: Sequence[float], y: Sequence[float]) -> Sequence[float]:
        east, north = ([math.degrees(unit * v) for v in axis] for axis in to_earth.transform(x, y))
        return [ellipsoid.inv(east[0], north[0], east[k], north[k])[2] for k in (1, 2)]

    return ruler


def _local_ruler(keys: dict[int, int]) -> Ruler:
    """Return a ruler for a flat grid that is not tied to the Earth. GDAL may drop its unit."""
    import pyproj

    units = pyproj.get_units_map("EPSG", "linear").values()
    unit = next(u.conv_factor for u in units if int(u.code) == keys.get(LINEAR_UNIT, METRE))
    return lambda x, y: [unit * math.hypot(x[k] - x[0], y[k] - y[0]) for k in (1, 2)]


def _definition(keys: tuple[int, ...], doubles: tuple[float, ...]) -> str | None:
    """Return the coordinate system as WKT. GDAL sees only numbers, since text could name files."""
    import rasterio

    entries = [keys[at : at + 4] for at in range(4, len(keys) - 3, 4)]
    entries = [entry for entry in entries if entry[1] in (0, GEO_DOUBLES)]
    if not entries or (MODEL_TYPE, 0, 1, USER_DEFINED) in entries:
        return None
    directory = [*keys[:3], len(entries), *(number for entry in entries for number in entry)]
    tags = [
        (GEO_KEYS, "H", len(directory), directory, True),
        (GEO_DOUBLES, "d", len(doubles) + 1, (*doubles, 0), True),
        (TRANSFORMATION, "d", 16, (2 * np.eye(4)).ravel().tolist(), True),
    ]
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((1, 1), np.uint8), extratags=tags)
    with rasterio.MemoryFile(file.getvalue()) as memory, memory.open(driver="GTiff") as image:
        return str(image.crs.to_wkt(version="WKT2_2019")) if image.crs else None
