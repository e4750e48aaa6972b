"""JPEG, through libjpeg-turbo, which refuses a file that it could only half decode."""

import simplejpeg

from sarstream.formats.raster import Raster, check_size


def read(data: bytes, radar: bool) -> Raster:
    rows, columns, colours, _ = simplejpeg.decode_jpeg_header(data)
    grey = radar or colours == "Gray"
    check_size(rows, columns, radar, 1 if grey else 3)
    values = simplejpeg.decode_jpeg(data, "GRAY" if grey else "RGB")
    return Raster(values[..., 0] if grey else values)
