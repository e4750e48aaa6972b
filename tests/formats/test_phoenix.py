import numpy as np
import pytest

from sarstream.datasets import mstar
from sarstream.errors import BadInput
from sarstream.formats import decode
from tests.files import amplitude, phoenix

CHIP = amplitude()


@pytest.mark.parametrize(
    ("header", "label"), [("zsu23-4_gun", "ZSU_23_4"), ("Frégate", "Frégate"), ("", None)]
)
def test_the_label_is_the_headers_in_the_folders_spelling(header, label):
    assert decode(phoenix(CHIP, TargetType=header)).label == label


def test_real_chips_pass_their_checksums_and_agree_with_their_folders(data):
    paths = sorted((data / "mstar" / "raw").rglob("*.0??"))
    assert paths
    for path in paths:
        chip = decode(path.read_bytes())
        assert chip.label == mstar.identify(path.parent).label
        assert chip.spacing == pytest.approx((0.2, 0.2), rel=0.02)


def test_a_header_may_lack_its_checksum_and_spacing():
    chip = decode(phoenix(CHIP, Chip_MD5_CheckSum="", RangePixelSpacing=None))
    np.testing.assert_array_equal(chip.pixels, CHIP)
    assert chip.spacing is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (phoenix(CHIP)[:-1] + b"\1", "checksum"),
        (phoenix(CHIP).replace(b"\n", b"\r\n"), "checksum"),
        (phoenix(CHIP)[:100], "no end"),
        (phoenix(CHIP, NumberOfRows=47, Chip_MD5_CheckSum=""), "more data"),
        (phoenix(CHIP, NumberOfRows="-48"), "NumberOfRows"),
        (phoenix(CHIP, NumberOfRows="４８"), "NumberOfRows"),
        (phoenix(CHIP, NumberOfColumns="9" * 5000), "NumberOfColumns"),
        (phoenix(CHIP, PhoenixHeaderLength=None), "PhoenixHeaderLength"),
        (phoenix(CHIP, native_header_length=512)[: -4 * CHIP.size + 512], "16-bit scene"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data)
