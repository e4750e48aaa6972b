"""What GDAL's and SNAP's tags say about each band: its name, scale, packing and no-data value."""

import re

import numpy as np
from tifffile import TiffPage

from sarstream.formats import dimap
from sarstream.formats.bands import POLARISATIONS, words
from sarstream.formats.raster import Array
from sarstream.records import Scale

Items = list[dict[str, str]]  # One table for each band.

GDAL_METADATA, GDAL_NODATA = 42112, 42113
ITEM = re.compile(r'<Item name="([^"<]{1,64})"([^<>]{0,128})>([^<]{0,128})</Item>')
SAMPLE = re.compile(r'sample="(\d+)"')
UNITS = "unittype", "units", "unit"
SPELLINGS: dict[Scale, str] = {
    "db": "db|decibels?",
    "amplitude": "amplitude|magnitude",
    "intensity": r"intensity|power|(sigma|gamma|beta)[ _-]?(0|n[ao]ught)|m\^?2 ?/ ?m\^?2",
}


def band_items(page: TiffPage) -> Items:
    """Return what the tags say about each band, or an empty list if there are no such tags."""
    tag, count = page.tags.valueof, page.samplesperpixel
    snap = dimap.items(str(tag(dimap.TAG)), count) if dimap.TAG in page.tags else []
    metadata, no_data = tag(GDAL_METADATA), tag(GDAL_NODATA)
    if not (metadata or no_data):
        return snap
    bands = snap or [{} for _ in range(count)]
    shared = {}
    for name, attributes, text in ITEM.findall(str(metadata)):
        key, sample = name.lower(), SAMPLE.search(attributes)
        if sample is None:
            if key in UNITS:  # The rest is free text about the whole data set.
                shared[key] = text
        elif int(sample[1]) < count and ("role=" in attributes or key not in ("scale", "offset")):
            bands[int(sample[1])][key] = text
    return [shared | band | ({"nodata": no_data} if no_data else {}) for band in bands]


def no_data_mask(values: Array, items: Items) -> Array | None:
    """Return where each band holds its no-data value."""
    if not any(band.get("nodata") for band in items):
        return None
    mask = np.zeros(values.shape, bool)
    for k, band in enumerate(items):
        value, plane = float((band.get("nodata") or "nan").replace(",", ".")), values[..., k]
        with np.errstate(all="ignore"):
            # The tag is text, in which writers round the largest floats.
            rounded = abs(value) > 1e30
            mask[..., k] = (
                np.isclose(plane, np.float64(value), 1e-5, 0) if rounded else plane == value
            )
    return mask if mask.any() else None


def unpacked(values: Array, items: Items) -> Array:
    """Apply the scale and offset by which GDAL packs measurements into integers."""
    gains = [float(band.get("scale", 1)) for band in items]
    offsets = [float(band.get("offset", 0)) for band in items]
    if set(gains) <= {1} and set(offsets) <= {0}:
        return values
    with np.errstate(all="ignore"):
        return np.asarray(values * np.array(gains, np.float32) + np.array(offsets, np.float32))


def name(band: dict[str, str]) -> str:
    return band.get("description") or band.get("polarization") or band.get("polarisation", "")


def scale(band: dict[str, str]) -> Scale | None:
    """Return the scale that a band's unit, or else its name, such as Sigma0_VV_db, states."""
    described = band.get("description", "").lower()
    if words(described) - POLARISATIONS - {"power", "linear"}:
        described = described.replace("power", "")  # As in "power plant".
    for text in (*(band[key].lower() for key in UNITS if key in band), described):
        for found, spellings in SPELLINGS.items():
            if text and re.search(f"(?<![a-z])({spellings})(?![a-z])", text):
                return found
    return None
