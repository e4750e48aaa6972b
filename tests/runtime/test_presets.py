import datetime

import pytest

from sarstream.errors import BadInput
from sarstream.runtime.presets import NAMES, Preset, load_preset, read_overrides
from tests.needs import ROOT


@pytest.mark.parametrize("name", NAMES)
def test_a_preset_states_every_setting_and_survives_json(name):
    preset = load_preset(name)
    again = Preset.model_validate_json(preset.model_dump_json())
    assert again == preset
    assert again.fingerprint == preset.fingerprint
    assert {"kind", *preset.make_features().get_params()} - {"bands", "calibrated"} == set(
        preset.features
    )


@pytest.mark.parametrize("name", NAMES)
def test_every_setting_is_in_the_docs(name):
    preset, page = load_preset(name), (ROOT / "docs" / "presets.md").read_text()
    keys = {*preset.features, *preset.engine, *preset.training.model_dump()}
    assert {key for key in keys if f"`{key}`" not in page} == set()


def test_a_file_overrides_what_it_names_and_nothing_else(tmp_path):
    (tmp_path / "mine.toml").write_text("[engine]\nrank = 7\nC = 3\n", encoding="utf-8-sig")
    plain, mine = load_preset("sar"), load_preset("sar", read_overrides(tmp_path / "mine.toml"))
    assert mine.engine == plain.engine | {"rank": 7, "C": 3.0}
    assert mine.features == plain.features
    assert mine.make_engine(0, {}).basis.n_components == 7
    assert mine.fingerprint != plain.fingerprint


def test_an_override_that_changes_nothing_keeps_the_fingerprint():
    plain = load_preset("sar")
    assert load_preset("sar", {"engine": plain.engine}).fingerprint == plain.fingerprint


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"rank": 7}, "'rank' is not a table"),
        ({"engine": 7}, "'engine' is not a table"),
        ({"engine": {"rnak": 7}}, "no setting 'engine.rnak'.*rank"),
        ({"engine": {"rank": 0}}, "engine.rank cannot be 0"),
        ({"engine": {"rank": "7"}}, "engine.rank cannot be '7'"),
        ({"engine": {"rank": True}}, "engine.rank cannot be True"),
        ({"engine": {"rank": datetime.date(2000, 1, 1)}}, "engine.rank cannot be"),
        ({"engine": {"gamma": float("nan")}}, "engine.gamma cannot be nan"),
        ({"engine": {"p": 2}}, "engine.p cannot be 2"),
        ({"engine": {"kind": "dictionary"}}, "engine.kind is fixed"),
        ({"features": {"colour": 1}}, "no setting 'features.colour'"),
        ({"features": {"views": [[1]]}}, "features.views cannot be"),
        ({"training": {"renew_after": -1}}, "training.renew_after cannot be -1"),
        ({"training": {"kind": None}}, "no setting 'training.kind'"),
    ],
)
def test_a_bad_override_is_refused_by_name(overrides, cause):
    with pytest.raises(BadInput, match=cause):
        load_preset("sar", overrides)


def test_an_unknown_preset_is_refused_with_the_choices():
    with pytest.raises(BadInput, match="sar-paper"):
        load_preset("../sar")


def test_a_file_that_is_missing_or_not_toml_is_refused(tmp_path):
    with pytest.raises(BadInput, match="cannot be read"):
        read_overrides(tmp_path / "mine.toml")
    (tmp_path / "mine.toml").write_bytes(b"[engine\xff")
    with pytest.raises(BadInput, match="not valid TOML"):
        read_overrides(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("optical", {"scale": "db"}),
        ("optical", {"bands": ["VV", "VH"]}),
        ("optical-paper", {"calibrated": True}),
        ("sar-paper", {"bands": ["VV"]}),
        ("sar-paper", {"calibrated": True}),
    ],
)
def test_a_preset_refuses_an_input_setting_that_it_cannot_use(name, setting):
    with pytest.raises(BadInput, match=f"cannot use --{next(iter(setting))}"):
        load_preset(name, {"input": setting})


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("sar", {"level": 1.0}),
        ("sar", {"object": 0.0}),
        ("sar", {}),
        ("sar-paper", {"object": 1.0}),
    ],
)
def test_weights_that_cannot_be_used_are_refused(name, weights):
    with pytest.raises(BadInput, match=r"engine\.weights"):
        load_preset(name, {"engine": {"weights": weights}})
