import json

from sarstream.evaluation.experiments import few_labels
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Report
from tests.datasets.cds import write_cds
from tests.evaluation.experiments.test_optical import save
from tests.textures import textures


def run(experiment, data, out, overrides):
    Study(experiment, data, Report(out, experiment), quick=True, overrides=overrides).run()
    return json.loads((out / "report.json").read_text("utf-8"))


def test_each_protocol_on_mstar_gives_its_table_and_curve(tmp_path, monkeypatch):
    monkeypatch.setattr(few_labels, "QUICK_STEP", 1)
    write_cds(tmp_path / "PNG", 12)
    small = {"engine": {"rank": 12, "max_iter": 3}, "training": {"rows_per_class": 0}}
    found = run("pool", tmp_path / "PNG", tmp_path / "out", small)
    assert {"standard", "depression", "wrong-labels", "never-labelled"} < found.keys()
    accuracies = found["standard"]["20 labels: accuracy, %"]
    assert accuracies[few_labels.ASKED]["mean"] > 40
    assert (tmp_path / "out" / "standard-curve.png").exists()


def test_the_optical_preset_is_asked_too(tmp_path):
    found = run("pool-optical", save(tmp_path / "data", *textures(10)), tmp_path / "out", {})
    assert found["optical"]["20 labels: accuracy, %"][few_labels.ASKED]["mean"] > 50
