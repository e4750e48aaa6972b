"""The order in which a chip's scale is decided."""

import numpy as np
import pytest

from sarstream.errors import BadInput
from sarstream.formats import ChipReader, decode, to_uploads
from sarstream.records import upload
from tests import files

LEVELS = np.tile(np.arange(4, 36, dtype=np.float32), (32, 1))
AMPLITUDES = {"amplitude": LEVELS, "intensity": LEVELS**0.5, "db": 10 ** (LEVELS / 20)}
FILES = {
    "complex": files.npy(files.with_phase(LEVELS)),
    "phoenix": files.phoenix(LEVELS),
    "tagged": files.geotiff(LEVELS, units=["dB"]),
    "float tiff": files.tiff(LEVELS),
    "integer tiff": files.tiff(LEVELS.astype("u2")),
    "png": files.png(LEVELS.astype("u1")),
    "npy": files.npy(LEVELS),
    "mat": files.mat(chip=LEVELS),
    "array": LEVELS,
}


@pytest.mark.parametrize(
    ("kind", "request_", "service", "used", "stated"),
    [
        ("complex", "db", "db", "amplitude", None),
        ("phoenix", "db", "db", "amplitude", None),
        ("tagged", "intensity", "amplitude", "intensity", "intensity"),
        ("tagged", None, "intensity", "db", "db"),
        *((kind, None, "intensity", "intensity", None) for kind in ("float tiff", "png", "array")),
        *(
            (kind, None, None, "amplitude", None)
            for kind in ("integer tiff", "png", "npy", "mat", "array")
        ),
    ],
)
def test_the_format_then_the_request_then_the_tags_then_the_service_decide(
    kind, request_, service, used, stated
):
    reader = ChipReader(radar=True, scale=service)
    [chip] = reader.read_all(to_uploads([FILES[kind]], request_))
    np.testing.assert_allclose(chip.pixels, AMPLITUDES[used], rtol=1e-5)
    assert chip.scale == stated


def test_a_floating_point_tiff_needs_a_scale_only_for_radar():
    with pytest.raises(BadInput, match=r"floating-point TIFF.*--scale"):
        decode(FILES["float tiff"])
    np.testing.assert_array_equal(decode(FILES["float tiff"], radar=False).pixels, LEVELS)


@pytest.mark.parametrize("kind", ["integer tiff", "npy", "mat", "array"])
def test_after_decibels_a_chip_over_8_bits_must_state_its_scale(kind):
    reader = ChipReader(radar=True, training=True)
    reader.read(upload(FILES["tagged"]))
    with pytest.raises(BadInput, match="sent as db"):
        reader.read(upload(FILES[kind]))
    for taken in (
        upload(FILES[kind], scale="amplitude"),
        upload(FILES["png"]),
        upload(FILES["complex"]),
    ):
        np.testing.assert_array_equal(reader.read(taken).pixels, LEVELS)


@pytest.mark.parametrize(
    "data",
    [
        files.tiff(files.amplitude(64, 64) ** 2),
        files.npy(LEVELS - 20),
        files.npy(np.full((8, 8), np.nan)),
        files.npy(np.ones((12, 1024))),
        files.phoenix(LEVELS),
        files.png(np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)),
    ],
    ids=["float tiff", "negative", "no data", "strip", "spacing", "false colour"],
)
def test_a_stored_sample_is_read_whatever_it_looks_like(data):
    reader = ChipReader(radar=True, spacing=(10, 10), sent_scale="db")
    with pytest.raises(BadInput):
        reader.read(upload(data))
    pixels = reader.read_stored(upload(data)).pixels
    assert pixels.ndim == 2
    assert 0 <= pixels.min() <= pixels.max() < np.inf


def test_a_sample_that_was_stored_with_one_band_gives_both_after_a_rebuild():
    sample = upload(files.npy(np.dstack([LEVELS, 2 * LEVELS])), band="2")
    np.testing.assert_array_equal(ChipReader(radar=True).read_stored(sample).pixels, 2 * LEVELS)
    assert ChipReader(radar=True, bands=("VH", "VV")).read_stored(sample).pixels.shape[2] == 2


def test_a_chip_that_was_read_with_other_bands_is_refused():
    with pytest.raises(BadInput, match=r"bands=\(\)"):
        ChipReader(radar=True, bands=("VH", "VV")).read(upload(decode(LEVELS)))
