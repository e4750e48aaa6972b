"""What an upgrade writes down about the samples that release 0.1.0 stored."""

import hashlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command, config
from rasterio import Affine

from sarstream.formats import ChipReader
from sarstream.records import upload
from sarstream.store import postgres, sqlite
from tests import files

CHIP = files.amplitude(64, 64)
GREY = files.eight_bit(CHIP)
JPEG = files.pillow(GREY, "JPEG")
DECIBELS = {"data": files.npy(20 * np.log10(CHIP)), "scale": "db"}


class Upgraded:
    def __init__(self, connection):
        def rows(name):
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            return connection.execute(table.select().order_by(table.c[0])).mappings().all()

        [self.state], self.cached = rows("state"), [row["sample"] for row in rows("vectors")]
        stored = {row["sample"]: row["data"] for row in rows("files")}
        self.samples = [{**row, "data": stored[row["id"]]} for row in rows("samples")]
        self.scale = self.state["overrides"].get("input", {}).get("scale")
        self.reader = ChipReader(
            True, self.state["spacing"], scale=self.scale, sent_scale=self.state["sent_scale"]
        )

    def reads(self, *expected):
        for sample, pixels in zip(self.samples, expected, strict=True):
            np.testing.assert_allclose(self.reader.read_stored(sample).pixels, pixels, rtol=1e-5)

    def takes(self, data, pixels):
        np.testing.assert_allclose(self.reader.read(upload(data)).pixels, pixels, rtol=1e-5)


@pytest.fixture
def upgrade(where):
    def run(*samples, preset="sar"):
        alembic = config.Config()
        alembic.set_main_option("script_location", "sarstream.store:migrations")
        is_folder = isinstance(where, Path)
        database = sqlite.Sqlite(where, create=True) if is_folder else postgres.Postgres(where)
        with closing(database), database.write() as connection:
            alembic.attributes["connection"] = connection
            command.upgrade(alembic, "0001")
            old = sa.MetaData()
            old.reflect(connection)
            connection.execute(old.tables["state"].update().values(preset=preset))
            for id, sample in enumerate(samples, 1):
                fields = {"data": sample} if isinstance(sample, bytes) else dict(sample)
                data = fields.pop("data")
                fields |= {"id": id, "sha256": hashlib.sha256(data).digest(), "arrived": 0}
                vectors = {"sample": id, "fingerprint": "old", "views": 1, "data": b""}
                connection.execute(old.tables["samples"].insert(), fields | {"label": "ship"})
                connection.execute(old.tables["files"].insert(), {"sample": id, "data": data})
                connection.execute(old.tables["vectors"].insert(), vectors)
            command.upgrade(alembic, "0002")
            return Upgraded(connection)

    return run


def test_a_store_that_needed_no_guess_is_given_no_scale(upgrade):
    store = upgrade(JPEG, files.npy(CHIP), files.phoenix(CHIP), files.png(files.deep(GREY)))
    assert store.state["overrides"] == {}
    assert store.state["sent_scale"] is None
    assert {sample["scale"] for sample in store.samples} == {None}


def test_a_store_of_guessed_intensity_goes_on_taking_it(upgrade):
    store = upgrade(files.npy(CHIP**2), files.tiff(CHIP**2), files.phoenix(CHIP))
    store.reads(CHIP, CHIP, CHIP)
    store.takes(files.tiff(CHIP.T**2), CHIP.T)


def test_a_store_of_floating_point_amplitude_goes_on_taking_it(upgrade):
    store = upgrade(files.tiff(CHIP), files.png(GREY))
    store.reads(CHIP, GREY)
    store.takes(files.tiff(CHIP.T), CHIP.T)


def test_a_store_of_several_scales_keeps_each_reading_and_converts_nothing_new(upgrade):
    store = upgrade(files.tiff(CHIP), files.npy(CHIP**2), files.npy(CHIP))
    store.reads(CHIP, CHIP, CHIP)
    assert [sample["scale"] for sample in store.samples] == ["amplitude", "intensity", None]
    assert store.scale is None
    store.takes(files.npy(CHIP.T), CHIP.T)


def test_a_stated_scale_is_remembered_as_sent(upgrade):
    store = upgrade({"data": files.phoenix(CHIP), "scale": "intensity"}, DECIBELS, JPEG)
    assert [sample["read_as"] for sample in store.samples] == [None, "db", None]
    assert (store.state["sent_scale"], store.scale) == ("db", None)


def test_amplitude_that_was_taken_beside_stated_decibels_is_still_taken(upgrade):
    upgrade(DECIBELS, files.npy(CHIP)).takes(files.npy(CHIP.T), CHIP.T)


def test_a_reading_from_free_text_is_kept_but_not_made_the_rule(upgrade):
    store = upgrade(files.geotiff(files.deep(GREY), tags={"DESCRIPTION": "A power plant"}))
    store.reads(np.sqrt(files.deep(GREY), dtype="f4"))
    assert (store.scale, store.state["sent_scale"]) == (None, "intensity")


def test_bands_that_were_mixed_as_colour_still_are(upgrade):
    bands = np.dstack([CHIP, CHIP.T, CHIP[::-1]])
    upgrade(files.npy(bands)).reads(bands @ [0.299, 0.587, 0.114])


def test_a_sample_whose_file_shows_that_it_was_misread_is_learned_again(upgrade):
    smooth = np.tile(np.arange(1, 33, dtype="f4"), (32, 1))
    store = upgrade(files.geotiff(smooth**2, ["Sigma0_VV"]), files.sicd(files.with_phase(CHIP)))
    store.reads(smooth, files.turned(CHIP))
    assert store.cached == []


def test_spacings_are_corrected_so_that_the_same_files_are_taken(upgrade):
    degrees = files.geotiff(GREY, transform=Affine(9e-5, 0, 10, 0, -9e-5, 60))
    feet = files.geotiff(GREY, crs="EPSG:2263", transform=Affine(32.8, 0, 1e6, 0, -32.8, 2e5))
    store = upgrade({"data": degrees, "spacing": [9e-5] * 2}, {"data": feet, "spacing": [32.8] * 2})
    assert store.samples[0]["spacing"] is None
    assert store.state["spacing"] == pytest.approx([10, 10], rel=1e-3)
    store.takes(feet, GREY)


def test_damaged_files_do_not_stop_the_upgrade(upgrade):
    store = upgrade(b"", JPEG[:30], files.tiff(CHIP)[:200], b"text", files.npy(CHIP**2))
    assert store.samples[-1]["scale"] == "intensity"


def test_an_optical_store_is_left_alone(upgrade):
    store = upgrade(files.tiff(CHIP**2), preset="optical")
    assert (store.scale, store.samples[0]["scale"]) == (None, None)
