"""The orientation tag of EXIF and TIFF, which says that a picture is stored turned or mirrored."""

from PIL import ExifTags, Image

from sarstream.formats.raster import Array

ORIENTATION = ExifTags.Base.Orientation
MAX_EXIF_BYTES = 65_536


def exif_orientation(data: bytes, marker: bytes, within: int) -> object:
    """Return the tag from the EXIF block that follows `marker` in the first `within` bytes."""
    start = data.find(marker, 0, within)
    if start < 0:
        return None
    exif = Image.Exif()
    try:
        exif.load(data[start + len(marker) : start + MAX_EXIF_BYTES])
        return exif.get(ORIENTATION)
    except Exception:  # Pillow raises many kinds of error on a damaged block. Viewers ignore one.
        return None


def upright(values: Array, orientation: object) -> Array:
    """Apply an orientation, 1 to 8. Pillow's own function cannot take complex or 16-bit colour."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
