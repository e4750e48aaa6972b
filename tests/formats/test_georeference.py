import subprocess
import sys

import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine

from sarstream.formats import decode
from tests import files

GREY = files.eight_bit(files.amplitude())
WGS84 = pyproj.Geod(ellps="WGS84")


def on_the_ground(crs, east, north, heading):
    """Write a chip whose rows are 10 m apart on the ground, and whose columns are 5 m apart."""
    to_map = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    x, y = to_map(east, north)
    (a, d), (b, e) = (
        np.subtract(to_map(*WGS84.fwd(east, north, heading + turn, metres)[:2]), (x, y))
        for turn, metres in ((90, 5), (180, 10))
    )
    return files.geotiff(GREY, crs=crs, transform=Affine(a, b, x, d, e, y))


@pytest.mark.parametrize(
    ("crs", "east", "north"),
    [
        ("EPSG:32633", 15, 45),
        ("EPSG:4326", 10, 60),
        ("EPSG:4807", 2, 48),  # In grads.
        ("EPSG:2263", -74, 40.7),  # In feet.
        ("EPSG:3857", 10, 60),
        ("EPSG:3395", 10, 60),
        ("EPSG:3413", -45, 55),
        ("+proj=merc +lat_ts=20 +ellps=WGS84", 10, 60),
    ],
)
@settings(max_examples=5)
@given(heading=st.floats(0, 360))
def test_spacing_is_in_metres_on_the_ground_at_any_rotation(crs, east, north, heading):
    assert decode(on_the_ground(crs, east, north, heading)).spacing == pytest.approx((10, 5), 1e-3)


def keyed(steps, ties=(0, 0, 0, 10, 50, 0), **keys):
    codes = {"model": 1024, "geographic": 2048, "units": 3076}
    directory = [1, 1, 0, len(keys), *(n for k, v in keys.items() for n in (codes[k], 0, 1, v))]
    tags = [(33550, "d", 3, (*steps, 0)), (33922, "d", len(ties), ties)]
    return files.tiff(GREY, extratags=[*tags, (34735, "H", len(directory), directory)])


@pytest.mark.parametrize(
    ("data", "spacing"),
    [
        (keyed((0.5, 0.25), model=1), (0.25, 0.5)),
        (keyed((1, 1), model=1, units=9002), (0.3048, 0.3048)),
        (keyed((2e-5, 1e-5), (0, 0, 0, 10, 60, 0), model=2), (1.114, 1.116)),
        (files.geotiff(GREY, transform=Affine(9e-5, 0, 10, 0, -9e-5, 60)), None),
        (keyed((1e-4, 1e-4), (0, 0, 0, 10, 50, 0) * 4, model=2, geographic=4326), None),
        (keyed((1e-4, 1e-4), (0, 0, 0, 10, 500, 0), model=2, geographic=4326), None),
        (keyed((1, 1)), None),
        (keyed((0, 0), model=1), None),
        (files.tiff(GREY, resolution=(72, 72)), None),
    ],
    ids=[
        "local",
        "feet",
        "no datum",
        "no system",
        "tie points",
        "off the map",
        "no keys",
        "zero",
        "for print",
    ],
)
def test_spacing_is_taken_only_where_the_file_states_it(data, spacing):
    assert decode(data).spacing == (spacing and pytest.approx(spacing, rel=1e-3))


def test_a_plain_tiff_does_not_load_gdal_or_proj():
    script = (
        "import sys; from sarstream.formats import decode; decode(sys.stdin.buffer.read()); "
        "assert not {'rasterio', 'pyproj'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], input=files.tiff(GREY), check=True)
