"""TIFF and BigTIFF, through tifffile."""

import io
import math
import warnings

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from sarstream.errors import BadInput, TooLarge
from sarstream.formats import colour, georeference, geotiff, nodata
from sarstream.formats.orientation import ORIENTATION, upright
from sarstream.formats.raster import MAX_BANDS, Array, Raster, check_length, check_size

MAX_PAGES = 32
MAX_TILE_BYTES = 32 << 20
# tifffile unpacks these into a buffer of the size that the header states.
BYTE_CODECS = {
    COMPRESSION[name]
    for name in ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "ZSTD", "LZMA")
}
# Each tile of these states its own size, so libtiff reads them: it checks that against the header.
IMAGE_CODECS = {
    COMPRESSION[name] for name in ("JPEG", "WEBP", "LERC", "CCITTRLE", "CCITTFAX3", "CCITTFAX4")
}
ALPHAS = (EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)
GREYS = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE


def read(data: bytes, radar: bool) -> Raster:
    with _opened(data) as file:
        (page, *others), mask = _pages(file)
        values = _values(page, data, radar, 1 + len(others))
        items = geotiff.band_items(page)
        if others:
            values = np.dstack([values, *(_values(other, data, radar) for other in others)])
            items = items and [band | {"description": ""} for band in items] * (1 + len(others))
        missing = geotiff.no_data_mask(values, items)
        if mask is not None:
            missing = nodata.either(missing, _values(mask, data, radar)[..., :1] == 0)
        count = values.shape[2]
        tagged_alpha = count > 1 and page.extrasamples[-1:] in ALPHAS
        if tagged_alpha and (count == 2 or colour.is_alpha(values[..., -1])):
            marked = None if missing is None else missing[..., : count - 1]
            missing = nodata.either(marked, nodata.transparent(values[..., -1:]))
            values, items = values[..., :-1], items[:-1]
        coloured = _colours(values, page)
        if coloured.shape != values.shape:  # A palette or inks became RGB.
            items = items[:1] * coloured.shape[2]
            missing = None if missing is None else missing.min(axis=2, keepdims=True)
        values = geotiff.unpacked(coloured, items)
        if page.photometric in GREYS:
            is_colour = not radar and not others and values.shape[2] <= 4
        else:  # Libraries tag any three or four bands as RGB.
            is_colour = not radar or values.dtype.kind == "u"
        if values.shape[2] == 1:
            values = values[..., 0]
        turn = page.tags.valueof(ORIENTATION)
        return Raster(
            upright(values, turn),
            is_colour=is_colour,
            names=tuple(map(geotiff.name, items)),
            scales=tuple(map(geotiff.scale, items)) if radar else (),
            needs_scale=values.dtype.kind == "f",
            missing=None if missing is None else upright(missing, turn),
            spacing=georeference.spacing(page) if radar else None,
        )


def count_pixels(data: bytes) -> int:
    with _opened(data) as file:
        return sum(math.prod(page.shaped) for page in _pages(file)[0])


def _opened(data: bytes) -> TiffFile:
    return TiffFile(io.BytesIO(data), is_ome=False, is_lsm=False, is_ndpi=False)


def _pages(file: TiffFile) -> tuple[list[TiffPage], TiffPage | None]:
    """Return the one image, or a page for each of its bands, and its mask. Skip overviews."""
    pages = [page.aspage() for _, page in zip(range(MAX_PAGES), file.pages, strict=False)]
    if not pages:
        raise ValueError("it has no image")
    whole = [page for page in pages if not page.is_reduced] or pages[:1]
    images = [page for page in whole if not page.is_mask]
    kinds = {(page.shape, page.dtype, page.photometric) for page in images}
    are_planes = all(page.ndim == 2 and page.photometric in GREYS for page in images)
    are_bands = are_planes and len(kinds) == 1 and len(images) <= MAX_BANDS
    if not (are_bands or (len(images) == 1 and images[0].imagedepth == 1)):
        raise BadInput(
            "The TIFF file holds several pages. Save one chip a file, or a stack as .npy."
        )
    masks = [page for page in whole if page.is_mask and page.shape == images[0].shaped[2:4]]
    return images, masks[0] if masks else None


def _values(page: TiffPage, data: bytes, radar: bool, pages: int = 1) -> Array:
    """Return the page's samples as H×W×C, after checking the sizes that its header states."""
    bands = page.samplesperpixel
    if page.dtype is None or not 1 <= bands <= MAX_BANDS:
        raise BadInput(
            f"The TIFF file has {bands} bands of {page.bitspersample} bits, which cannot be "
            "read. Save one band, or RGB, in a usual type."
        )
    check_size(page.imagelength, page.imagewidth, radar, pages * bands * page.dtype.itemsize)
    if page.is_tiled and math.prod(page.chunks) * page.dtype.itemsize > MAX_TILE_BYTES:
        raise TooLarge("The TIFF file's tiles are far larger than a chip. Save it in strips.")
    if not len(page.dataoffsets) == len(page.databytecounts) == math.prod(page.chunked):
        raise ValueError("strips or tiles are missing")
    check_length(data, max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))
    if sum(page.databytecounts) > max(len(data), MAX_TILE_BYTES):
        raise ValueError("its strips or tiles overlap")
    is_sparse = page.compression in IMAGE_CODECS and 0 in page.databytecounts
    is_predicted = page.sampleformat == SAMPLEFORMAT.COMPLEXINT and page.predictor != 1
    if is_sparse or (is_predicted and page.compression in BYTE_CODECS):
        return _through_gdal(page, data)
    if page.compression in BYTE_CODECS:
        values = page.asarray(maxworkers=1)
    elif page.compression in IMAGE_CODECS:
        values = imagecodecs.tiff_decode(data, index=page.index)
    else:
        name = getattr(page.compression, "name", page.compression)
        raise BadInput(f"The TIFF file's compression, {name}, is not read. Use Deflate or LZW.")
    planes, _, rows, columns, _ = page.shaped
    if planes > 1 and values.shape[0] == planes:
        return np.moveaxis(values, 0, -1)
    return values.reshape(rows, columns, -1)


def _through_gdal(page: TiffPage, data: bytes) -> Array:
    """Read what only GDAL writes. Its other drivers could open files and URLs, so they are off."""
    import rasterio

    with (
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED=False),
        rasterio.MemoryFile(data) as memory,
        memory.open(driver="GTiff", GEOREF_SOURCES="NONE") as image,
    ):
        checked = page.samplesperpixel, page.imagelength, page.imagewidth
        if page.index != 0 or (image.count, *image.shape) != checked:
            raise ValueError("its first page is not its image")
        return np.moveaxis(np.asarray(image.read()), 0, -1)


def _colours(values: Array, page: TiffPage) -> Array:
    """Return the bands or RGB, whatever colour model the file uses."""
    model, top = page.photometric, 2**page.bitspersample - 1
    if model == PHOTOMETRIC.PALETTE and page.colormap is not None:
        table: Array = page.colormap.T
        if table.max() > 255 and ((table % 257 == 0) | (table % 256 == 0)).all():
            table = (table >> 8).astype(np.uint8)  # The tag widens 8-bit colours to 16.
        return np.asarray(table[values[..., 0].astype(np.uint16)])
    if model == PHOTOMETRIC.MINISWHITE and values.dtype.kind in "bu":
        return ~values if values.dtype.kind == "b" else top - values
    if model == PHOTOMETRIC.SEPARATED and values.shape[2] == 4 and values.dtype.kind == "u":
        white = (top - values[..., 3]) / np.float32(top)
        inks = np.moveaxis(values[..., :3], 2, 0)
        return np.dstack([((top - ink) * white).astype(values.dtype) for ink in inks])
    if model == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
        from PIL import Image

        return np.asarray(
            Image.frombytes("YCbCr", values.shape[1::-1], values.tobytes()).convert("RGB")
        )
    if model not in (*GREYS, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        name = getattr(model, "name", model)
        raise BadInput(f"The TIFF file's colour model, {name}, is not read. Save grey or RGB.")
    return values
