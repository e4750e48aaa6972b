"""Decoding a chip, against the library call that a user would write for its format.

Ours also checks the limits, no-data and the scale, which the libraries do not.
"""

import hashlib
import io
import timeit
from functools import partial
from time import process_time

import numpy as np
import rasterio
import sarkit.sicd
import scipy.io
import tifffile
from PIL import Image

from benchmarks.harness import DATA, ratio, show
from sarstream import formats
from tests import files


def with_pillow(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def with_numpy(data):
    return np.load(io.BytesIO(data))


def with_tifffile(data):
    return tifffile.imread(io.BytesIO(data))


def with_rasterio(data):
    with rasterio.MemoryFile(data) as memory, memory.open() as file:
        return file.read(1), file.crs, file.res


def in_utm(image):
    return files.geotiff(
        image, crs="EPSG:32633", transform=rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)
    )


def with_scipy(data):
    return np.abs(scipy.io.loadmat(io.BytesIO(data))["complex_img"])


def by_hand(data):
    header = data[: data.index(b"[EndofPhoenixHeader]")].decode()
    fields = dict(line.split("=") for line in header.splitlines() if "=" in line)
    shape = int(fields["NumberOfRows"]), int(fields["NumberOfColumns"])
    start = int(fields["PhoenixHeaderLength"])
    assert hashlib.md5(data[start:]).hexdigest() == fields["Chip_MD5_CheckSum"].strip()
    return np.ndarray(shape, ">f4", data, start).astype(np.float32)


def with_sarkit(data):
    reader = sarkit.sicd.NitfReader(io.BytesIO(data))
    return np.abs(reader.read_image())


CASES = {
    "JPEG": (lambda a: files.pillow(files.eight_bit(a), "JPEG"), with_pillow),
    "PNG": (lambda a: files.pillow(files.eight_bit(a), "PNG"), with_pillow),
    "BMP": (lambda a: files.pillow(files.eight_bit(a), "BMP"), with_pillow),
    ".npy, 8-bit": (lambda a: files.npy(files.eight_bit(a)), with_numpy),
    ".npy, float32": (files.npy, with_numpy),
    "TIFF, float32": (files.tiff, with_tifffile),
    "TIFF, Deflate": (lambda a: files.tiff(a, compression="zlib"), with_tifffile),
    "GeoTIFF": (in_utm, with_rasterio),
    "MATLAB, compressed": (lambda a: files.mat(True, complex_img=files.with_phase(a)), with_scipy),
    "Phoenix": (files.phoenix, by_hand),
}


def microseconds(read, data):
    timer = timeit.Timer(lambda: read(data), timer=process_time)
    calls = max(1, int(0.03 / min(timer.repeat(2, 1))))
    return min(timer.repeat(5, calls)) / calls * 1e6


def compare(work, data, peer):
    scale = "amplitude" if peer in (with_tifffile, with_rasterio) else None
    ours = microseconds(partial(formats.decode, scale=scale), data)
    show(work, ours, "µs")
    ratio(
        f"  against reading it {peer.__name__.replace('_', ' ')}", microseconds(peer, data) / ours
    )


def main():
    for side in (128, formats.MAX_SIDE):
        image = files.amplitude(side, side)
        for name, (write, peer) in CASES.items():
            compare(f"{name}, {side}×{side}", write(image), peer)
    compare("SICD, 50×50", (DATA / "sicd" / "sicd_50x50.nitf").read_bytes(), with_sarkit)


if __name__ == "__main__":
    main()
