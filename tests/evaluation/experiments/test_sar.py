import json

import pytest

from sarstream.errors import BadInput
from sarstream.evaluation.experiments import EXPERIMENTS, protocols, trials
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Report
from tests.datasets.cds import VIEWS, write_cds

SMALL = {"engine": {"rank": 12, "max_iter": 5}, "training": {"rows_per_class": 24}}


@pytest.fixture(scope="module")
def cds(tmp_path_factory):
    """A whole rendering, and another that has the test chips of one class."""
    root = tmp_path_factory.mktemp("mstar")
    write_cds(root / "PNG", 12)
    write_cds(root / "some", 5, "bmp", [v for v in VIEWS if (v.label, v.depression) == ("D7", 15)])
    return root


def run(experiment, data, out, repeats=1):
    Study(experiment, data, Report(out, experiment), repeats=repeats, overrides=SMALL).run()
    return json.loads((out / "report.json").read_text("utf-8"))


def test_all_protocols_run_together_and_learn_each_model_once(cds, tmp_path, monkeypatch):
    trainings, stream = [], trials.stream
    monkeypatch.setattr(trials, "stream", lambda *args: trainings.append(args) or stream(*args))
    found = run("sar", cds, tmp_path)

    def figure(protocol, name):
        return found[protocol][name]["PNG"]["mean"]

    assert len(trainings) == 11
    assert {name for name, e in EXPERIMENTS.items() if e.function == "sar:run"} - {*found} == {
        "sar"
    }
    assert all(
        figure(name, "Accuracy, %") > 70 for name in ("standard", "variants", "eoc1", "eoc2")
    )
    assert figure("renderings", "Tested on some: chips") == 5
    assert figure("renderings", "Tested on PNG: points lost") == 0
    assert figure("unknown", "AUROC") > 0.7
    assert "Nothing is learned from some" in found["notes"][0]
    assert {"standard-PNG.png", "novelty.png", "reliability.png"} < {
        p.name for p in tmp_path.iterdir()
    }


def test_a_figure_is_the_mean_of_three_orders(cds, tmp_path):
    found = run("eoc1", cds / "PNG", tmp_path, repeats=None)
    assert len(found["eoc1"]["Accuracy, %"]["PNG"]["runs"]) == 3
    assert found.keys().isdisjoint(protocols.PROTOCOLS.keys() - {"eoc1"})


def test_a_protocol_is_refused_on_part_of_its_split(cds, tmp_path):
    with pytest.raises(BadInput, match="it lacks 2S1 at 15°"):
        run("standard", cds / "some", tmp_path)


def test_comparing_renderings_needs_more_than_one(cds, tmp_path):
    with pytest.raises(BadInput, match="holds several"):
        run("renderings", cds / "PNG", tmp_path)
