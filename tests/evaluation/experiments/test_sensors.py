import json

import numpy as np
import pytest

from sarstream.errors import BadInput
from sarstream.evaluation.experiments import sensors, trials
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Report
from sarstream.evaluation.simulated_sets import ground_cover

SMALL = {"engine": {"rank": 12, "max_iter": 3}, "training": {"rows_per_class": 0}}


def run(experiment, folder):
    report = Report(folder / "out", experiment)
    Study(experiment, folder, report, repeats=1, overrides=SMALL).run()
    return json.loads((folder / "out" / "report.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def one_batch(monkeypatch):
    monkeypatch.setattr(trials, "FEW_BATCHES", 1)


def test_each_listed_fold_is_tested_under_each_condition(tmp_path):
    lines = ["file,label,fold"]
    for k, (image, label) in enumerate(zip(*ground_cover(20, size=48), strict=True)):
        np.save(tmp_path / f"{k}.npy", image.astype(np.complex64))
        lines.append(f"{k}.npy,{label},{k % 2}")
    (tmp_path / "terrain.csv").write_text("\n".join(lines))
    table = run("ground-cover", tmp_path)["ground-cover"]
    assert list(table) == list(sensors.CONDITIONS)
    assert all(row["Accuracy, %"]["mean"] > 65 for row in table.values())
    assert "texture" in table["Default settings"]["Most frequent choice"]


@pytest.mark.parametrize("text", ["file,label\na.npy,x", "file,label,fold\na.npy,x,0"])
def test_a_list_without_folds_is_refused(text, tmp_path):
    (tmp_path / "ships.csv").write_text(text)
    with pytest.raises(BadInput, match="file, label and fold"):
        run("ships", tmp_path)


def test_the_simulated_sets_need_no_data(tmp_path, monkeypatch):
    monkeypatch.setattr(sensors, "SIMULATED_CHIPS", 16)
    monkeypatch.setattr(sensors, "FOLDS", 2)
    found = run("simulated", tmp_path)
    for name in ("one-look", "four-looks", "aircraft"):
        assert found[name]["Default settings"]["Accuracy, %"]["mean"] > 20
