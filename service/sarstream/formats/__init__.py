"""Turn a file or an array into a checked chip. HTTP, the command line and Python all come here."""

from sarstream.formats.chip import Chip, ChipReader, decode
from sarstream.formats.npy import to_npy
from sarstream.formats.previews import preview
from sarstream.formats.raster import MAX_PIXELS, MAX_SIDE, MIN_SIDE, Array
from sarstream.formats.registry import FORMATS, extension, identify
from sarstream.formats.sources import (
    Source,
    as_file,
    as_list,
    count_pixels,
    depends_on_bands,
    read_chip,
    read_file,
    size_in_bytes,
    split,
    to_uploads,
)

__all__ = [
    "FORMATS",
    "MAX_PIXELS",
    "MAX_SIDE",
    "MIN_SIDE",
    "Array",
    "Chip",
    "ChipReader",
    "Source",
    "as_file",
    "as_list",
    "count_pixels",
    "decode",
    "depends_on_bands",
    "extension",
    "identify",
    "preview",
    "read_chip",
    "read_file",
    "size_in_bytes",
    "split",
    "to_npy",
    "to_uploads",
]
