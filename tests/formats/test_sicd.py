import sys

import numpy as np
import pytest
import sarkit.sicd

from sarstream.errors import BadInput
from sarstream.formats import ChipReader, decode
from sarstream.records import upload
from tests import files

SICD = files.sicd(files.with_phase(files.amplitude()))


def test_the_grid_gives_the_spacing():
    assert decode(SICD).spacing == (0.2, 0.21)


@pytest.mark.parametrize("version", [b"0.4.1", b"1.2.0", b"1.3.0"])
def test_each_version_is_turned_so_that_shadows_fall_up(version):
    data = SICD.replace(b"urn:SICD:1.3.0", b"urn:SICD:" + version)
    np.testing.assert_array_equal(decode(data).pixels, files.turned(files.amplitude()))


def test_a_model_that_learned_unturned_chips_gets_them_unturned():
    chip = ChipReader(radar=True, turn=False).read(upload(SICD))
    np.testing.assert_array_equal(chip.pixels, files.amplitude())


@pytest.mark.parametrize("name", ["sicd_50x50", "sicd_French_xml"])
def test_real_files_give_the_magnitude_of_what_sarkit_reads(data, name):
    path = data / "sicd" / f"{name}.nitf"
    with path.open("rb") as file:
        expected = np.abs(sarkit.sicd.NitfReader(file).read_image())
    np.testing.assert_allclose(decode(path.read_bytes()).pixels, files.turned(expected), rtol=1e-6)


@pytest.mark.parametrize("version", ["110", "120"])
def test_real_files_of_older_versions_are_read(data, version):
    chip = decode((data / "sicd" / f"cropped_sicd_{version}.nitf").read_bytes())
    assert chip.pixels.shape == (5, 5)
    assert chip.spacing == pytest.approx((0.9094, 1.2793), abs=1e-4)


def test_a_sidd_is_refused_by_name(data):
    with pytest.raises(BadInput, match="is a SIDD"):
        decode((data / "sicd" / "cropped_sidd.nitf").read_bytes())


def test_other_nitf_files_are_refused():
    with pytest.raises(BadInput, match="not a SICD"):
        decode(SICD.replace(b"urn:SICD", b"urn:ELSE"))


def test_without_sarkit_the_refusal_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "jbpy", None)
    with pytest.raises(BadInput, match=r"\.\[sicd\]"):
        decode(SICD)
