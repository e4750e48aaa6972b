"""TIFF and BigTIFF, through tifffile."""

import io
import math

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from sarstream.errors import BadInput, TooLarge
from sarstream.formats import channels, geotiff, nodata
from sarstream.formats.orientation import ORIENTATION, upright
from sarstream.formats.raster import Array, Raster, check_length, check_size

MAX_PAGES = 32
MAX_BANDS = 16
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
    with TiffFile(io.BytesIO(data), is_ome=False, is_lsm=False, is_ndpi=False) as file:
        page, mask = _pages(file)
        values = _values(page, data, radar)
        missing = geotiff.no_data_mask(values, page)
        if mask is not None:
            missing = nodata.either(missing, _values(mask, data, radar)[..., 0] == 0)
        if values.shape[2] > 1 and page.extrasamples[-1:] in ALPHAS:
            missing = nodata.either(missing, nodata.transparent(values[..., -1]))
            values = values[..., :-1]
        values = geotiff.unpacked(_colours(values, page, radar), page)
        turn = page.tags.valueof(ORIENTATION)
        return Raster(
            upright(values, turn),
            scale=geotiff.scale(page) if radar else None,
            missing=None if missing is None else upright(missing, turn),
            spacing=geotiff.spacing(page),
        )


def _pages(file: TiffFile) -> tuple[TiffPage, TiffPage | None]:
    """Return the one image and its mask, skipping overviews and thumbnails."""
    pages = [page.aspage() for _, page in zip(range(MAX_PAGES), file.pages, strict=False)]
    if not pages:
        raise ValueError("it has no image")
    whole = [page for page in pages if not page.is_reduced] or pages[:1]
    images = [page for page in whole if not page.is_mask]
    if len(images) != 1 or images[0].imagedepth != 1:
        raise BadInput(
            "The TIFF file holds several pages. Save one chip a file, or a stack as .npy."
        )
    masks = [page for page in whole if page.is_mask and page.shape == images[0].shaped[2:4]]
    return images[0], masks[0] if masks else None


def _values(page: TiffPage, data: bytes, radar: bool) -> Array:
    """Return the page's samples as H×W×C, after checking the sizes that its header states."""
    bands = page.samplesperpixel
    if page.dtype is None or not 1 <= bands <= MAX_BANDS:
        raise BadInput(
            f"The TIFF file has {bands} bands of {page.bitspersample} bits, which cannot be "
            "read. Save one band, or RGB, in a usual type."
        )
    check_size(page.imagelength, page.imagewidth, radar, bands * page.dtype.itemsize)
    if page.is_tiled and math.prod(page.chunks) * page.dtype.itemsize > MAX_TILE_BYTES:
        raise TooLarge("The TIFF file's tiles are far larger than a chip. Save it in strips.")
    if not len(page.dataoffsets) == len(page.databytecounts) == math.prod(page.chunked):
        raise ValueError("strips or tiles are missing")
    check_length(data, max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))
    if sum(page.databytecounts) > max(len(data), MAX_TILE_BYTES):
        raise ValueError("its strips or tiles overlap")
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


def _colours(values: Array, page: TiffPage, radar: bool) -> Array:
    """Return grey, complex parts or RGB, whatever colour model the file uses."""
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
    if model in GREYS and values.shape[2] > (2 if radar else 4) and not channels.is_grey(values):
        fix = "one band, such as one polarisation" if radar else "one band, or red, green and blue"
        raise BadInput(f"The TIFF file has {values.shape[2]} bands. Send {fix}.")
    return values[..., :3]
