"""Writers of every format, for tests and benchmarks."""

import hashlib
import io
import tempfile
import warnings

import imagecodecs
import numpy as np
import scipy.io
import tifffile
from PIL import Image

from sarstream.evaluation.simulator import simulate


def amplitude(rows=48, columns=40, seed=0):
    """Return a simulated chip, which is not square so that a transposition shows."""
    size = max(rows, columns, 48)
    return simulate(1, classes=2, seed=seed, size=size)[0][0][:rows, :columns].copy()


def eight_bit(image):
    return (image * (255 / image.max())).round().astype(np.uint8)


def with_phase(image):
    """Turn each pixel by a right angle or two, which keeps its magnitude exactly."""
    turns = np.random.default_rng(0).choice([1, 1j, -1, -1j], image.shape)
    return (image * turns).astype(np.complex64)


def parts(image, dtype):
    """Return real and imaginary parts as two bands."""
    values = with_phase(image)
    return np.dstack([values.real, values.imag]).astype(dtype)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def png(array):
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(array)))


def tiff(array, **options):
    return written(lambda file: tifffile.imwrite(file, array, **options))


def mat(compress=False, **variables):
    return written(lambda file: scipy.io.savemat(file, variables, do_compression=compress))


def pillow(array, format, mode=None, **options):
    image = Image.fromarray(array)
    return written(lambda file: image.convert(mode or image.mode).save(file, format, **options))


def palette(array, format):
    """Store grey through a shuffled palette, so that the indices are not the pixels."""
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[array])
    image.putpalette(order.repeat(3).tobytes())
    return written(lambda file: image.save(file, format))


def phoenix(image, **fields):
    body = np.stack([image, np.ones_like(image)]).astype(">f4").tobytes()
    fields = {
        "PhoenixHeaderLength": "#####",
        "PhoenixHeaderCallingSequence": "",
        "native_header_length": 0,
        "Chip_MD5_CheckSum": hashlib.md5(body).hexdigest(),
        "NumberOfColumns": image.shape[1],
        "NumberOfRows": image.shape[0],
        "TargetType": "t72_tank",
        "RangePixelSpacing": 0.202148,
        "CrossRangePixelSpacing": 0.203125,
    } | fields
    lines = "".join(f"{key}= {value}\n" for key, value in fields.items() if value is not None)
    header = f"\n[PhoenixHeaderVer01.04]\n{lines}[EndofPhoenixHeader]\n".encode()
    return header.replace(b"#####", b"%05d" % len(header)) + body


def sicd(values, pixel_type="RE32F_IM32F", table=None, version="1.3.0"):
    """Write, with sarkit, a SICD that holds little more than a reader needs."""
    import lxml.etree
    import sarkit.sicd

    rows, columns = values.shape[:2]
    entries = [f'<Amplitude index="{k}">{a}</Amplitude>' for k, a in enumerate(table or [])]
    corners = "".join(
        f'<ICP index="{name}"><Lat>{lat}</Lat><Lon>{lon}</Lon></ICP>'
        for name, lat, lon in [
            ("1:FRFC", 1, 1),
            ("2:FRLC", 1, 2),
            ("3:LRLC", 2, 2),
            ("4:LRFC", 2, 1),
        ]
    )
    xml = f"""<SICD xmlns="urn:SICD:{version}">
        <CollectionInfo><CoreName>test</CoreName></CollectionInfo>
        <ImageData><PixelType>{pixel_type}</PixelType>
            {f'<AmpTable size="256">{"".join(entries)}</AmpTable>' if table else ""}
            <NumRows>{rows}</NumRows><NumCols>{columns}</NumCols></ImageData>
        <GeoData><ImageCorners>{corners}</ImageCorners></GeoData>
        <Grid><Row><SS>0.2</SS></Row><Col><SS>0.21</SS></Col></Grid>
        <Timeline><CollectStart>2020-01-01T00:00:00Z</CollectStart></Timeline></SICD>"""
    security = {"security": {"clas": "U"}}
    metadata = sarkit.sicd.NitfMetadata(
        xmltree=lxml.etree.fromstring(xml).getroottree(),
        file_header_part={"ostaid": "test"} | security,
        im_subheader_part={"isorce": "test"} | security,
        de_subheader_part=security,
    )
    if values.ndim == 3:
        values = values.view(sarkit.sicd.PIXEL_TYPES[pixel_type]["dtype"])[..., 0]
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryFile() as file:
        with sarkit.sicd.NitfWriter(file, metadata) as writer:
            writer.write_image(values)
        file.seek(0)
        return file.read()


def turned(array):
    return array[::-1, ::-1]


def geotiff(array, names=(), units=(), scales=(), offsets=(), tags=None, **profile):
    """Write H×W or H×W×C with GDAL, as GIS tools do."""
    import rasterio

    planes = np.moveaxis(np.atleast_3d(array), 2, 0)
    profile = dict(zip(("count", "height", "width"), planes.shape, strict=True)) | profile
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", **{"dtype": array.dtype} | profile) as file:
            file.write(planes)
            file.update_tags(**tags or {})
            stated = {"descriptions": names, "units": units, "scales": scales, "offsets": offsets}
            for key, values in stated.items():
                if values:
                    setattr(file, key, values)
        return memory.read()


def snap(array, *bands, tags=()):
    """Write a TIFF as SNAP does, given each band's name, unit and no-data value."""
    described = "".join(
        f"<Spectral_Band_Info><BAND_NAME>{name}</BAND_NAME><PHYSICAL_UNIT>{unit}</PHYSICAL_UNIT>"
        f"<NO_DATA_VALUE_USED>{str(no_data is not None).lower()}</NO_DATA_VALUE_USED>"
        f"<NO_DATA_VALUE>{no_data or 0}</NO_DATA_VALUE></Spectral_Band_Info>"
        for name, unit, no_data in bands
    )
    xml = (
        f"<Dimap_Document><Image_Interpretation>{described}</Image_Interpretation></Dimap_Document>"
    )
    layout = {"planarconfig": "contig"} if array.ndim == 3 else {}
    return tiff(array, photometric="minisblack", extratags=[(65000, "s", 0, xml), *tags], **layout)


def grey_as(array, channels):
    opaque = [np.full_like(array, np.iinfo(array.dtype).max)] if channels % 2 == 0 else []
    return np.dstack([array] * (channels - len(opaque)) + opaque)


def deep(array):
    return array.astype(np.uint16) * 257


# Ways to save an 8-bit chip that lose nothing but its gain.
LOSSLESS = {
    "npy": npy,
    **{
        f"npy {dtype}": lambda a, dtype=dtype: npy(a.astype(dtype))
        for dtype in ("<u2", ">u2", ">i2", "<i4", "<u8", "<f2", "<f4", ">f4", ">f8", "longdouble")
    },
    "npy in Fortran order": lambda a: npy(np.asfortranarray(a)),
    "npy version 3": lambda a: written(lambda f: np.lib.format.write_array(f, a, (3, 0))),
    "npy complex": lambda a: npy(with_phase(a)),
    "npy big-endian complex": lambda a: npy(with_phase(a).astype(">c16")),
    "npy I and Q bands": lambda a: npy(parts(a, "i2")),
    "npy I and Q fields": lambda a: npy(parts(a, "i2").view("i2,i2")[..., 0]),
    "npy of one channel": lambda a: npy(a[..., None]),
    "npy stack of one": lambda a: npy(a[None]),
    "npy RGB": lambda a: npy(grey_as(a, 3)),
    "npy RGBA": lambda a: npy(grey_as(a, 4)),
    **{f"npy gain {g:g}": lambda a, g=g: npy(a * g) for g in (1e-300, 1e-6, 1e6, 1e60, 1e305)},
    "npy float32 near overflow": lambda a: npy(a * np.float32(1e36)),
    "png": png,
    "png 16-bit": lambda a: png(deep(a)),
    "png grey and alpha": lambda a: png(grey_as(a, 2)),
    "png RGB": lambda a: png(grey_as(a, 3)),
    "png RGBA": lambda a: png(grey_as(a, 4)),
    "png 16-bit RGB, dark": lambda a: png(grey_as(a.astype(np.uint16), 3)),
    "png palette": lambda a: palette(a, "PNG"),
    "jpeg lossless": lambda a: imagecodecs.jpeg8_encode(a, lossless=True),
    "jpeg lossless 16-bit": lambda a: imagecodecs.jpeg8_encode(
        deep(a), lossless=True, bitspersample=16
    ),
    "bmp": lambda a: pillow(a, "BMP"),
    "bmp RGB": lambda a: pillow(a, "BMP", "RGB"),
    "bmp RGBA": lambda a: pillow(a, "BMP", "RGBA"),
    "bmp palette": lambda a: palette(a, "BMP"),
    "tiff": tiff,
    **{
        f"tiff {name}": lambda a, name=name: tiff(deep(a), compression=name, rowsperstrip=16)
        for name in ("lzw", "zlib", "packbits", "zstd", "lzma", "lerc")
    },
    "tiff webp": lambda a: tiff(grey_as(a, 3), compression="webp"),
    "tiff big-endian": lambda a: tiff(deep(a), byteorder=">"),
    "tiff 12-bit": lambda a: tiff(a.astype(np.uint16) * 16, bitspersample=12),
    "tiff float with a predictor": lambda a: tiff(
        a.astype("f4"), compression="zlib", predictor=True
    ),
    "tiff big and tiled": lambda a: tiff(a.astype("f8"), bigtiff=True, tile=(32, 32)),
    "tiff complex": lambda a: tiff(with_phase(a)),
    "tiff complex integers": lambda a: retagged(tiff(parts(a, "i2").view("i4")[..., 0]), 339, 5),
    "tiff I and Q bands": lambda a: tiff(
        parts(a, "i2"), photometric="minisblack", planarconfig="contig"
    ),
    "tiff min-is-white": lambda a: tiff(65535 - deep(a), photometric="miniswhite"),
    "tiff planar": lambda a: tiff(np.stack([a] * 3), photometric="rgb", planarconfig="separate"),
    "tiff planar lerc": lambda a: tiff(
        np.stack([a] * 3), photometric="rgb", planarconfig="separate", compression="lerc"
    ),
    "tiff palette": lambda a: palette(a, "TIFF"),
    **{
        f"tiff {mode}": lambda a, mode=mode: pillow(a, "TIFF", mode)
        for mode in ("LA", "RGBA", "CMYK", "YCbCr", "I", "F")
    },
    "mat": lambda a: mat(chip=a),
    "mat compressed": lambda a: mat(True, chip=a / 255, note="text", angle=17.0),
    "mat RGB": lambda a: mat(chip=grey_as(a, 3)),
    "mat of SAMPLE": lambda a: mat(True, complex_img_unshifted=a.T, complex_img=with_phase(a)),
    "phoenix": lambda a: phoenix(a / 100),
    "sicd float": lambda a: sicd(with_phase(turned(a))),
    "sicd integer": lambda a: sicd(parts(turned(a), "i2"), "RE16I_IM16I"),
    "sicd amplitude": lambda a: sicd(np.dstack([turned(a), a]), "AMP8I_PHS8I"),
    "sicd amplitude table": lambda a: sicd(
        np.dstack([255 - turned(a), a]), "AMP8I_PHS8I", [(255 - k) / 8 for k in range(256)]
    ),
}


def retagged(data, tag, value):
    """Return a TIFF file with one tag overwritten."""
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        opened.pages[0].tags[tag].overwrite(value)
    return file.getvalue()


def tree(root, contents):
    """Write files, given by their paths below `root`."""
    for name, data in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root
