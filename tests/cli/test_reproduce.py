import json

import pytest
from typer.testing import CliRunner

from sarstream.cli import app
from sarstream.datasets import mstar
from sarstream.errors import BadInput
from sarstream.evaluation import experiments
from tests.datasets.cds import write_cds


def reproduce(*args):
    return CliRunner().invoke(app, ["reproduce", *map(str, args)])


def test_a_quick_run_takes_part_of_the_data_and_the_given_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_cds(tmp_path / "PNG", 24, views={*mstar.SPLITS["eoc1"], *mstar.SPLITS["eoc1-train"]})
    (tmp_path / "mine.toml").write_text("[engine]\nrank = 6\n")
    result = reproduce("eoc1", "--data", "PNG", "--quick", "--jobs", 1, "--settings", "mine.toml")

    assert result.exit_code == 0, result.output
    assert "Accuracy, %" in result.stdout and "quick run" in result.stdout
    found = json.loads((tmp_path / "reports" / "eoc1" / "report.json").read_text("utf-8"))
    assert found["run"]["overrides"] == {"engine": {"rank": 6}}
    assert 0 < sum(map(sum, found["eoc1-PNG"]["counts"])) < 24


def test_an_unknown_experiment_is_refused_with_the_known_ones(tmp_path):
    assert "Choose one of: sar-paper" in str(reproduce("nothing", "--data", tmp_path).exception)


def test_an_experiment_that_needs_data_asks_for_it():
    assert "--data" in str(reproduce("ships").exception)


@pytest.mark.parametrize("name", experiments.EXPERIMENTS)
def test_every_experiment_refuses_a_folder_without_its_data(name, tmp_path):
    result = reproduce(name, "--data", tmp_path, "--out", tmp_path / "out", "--jobs", 1)
    assert isinstance(result.exception, BadInput)
