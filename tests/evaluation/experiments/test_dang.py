import json

import numpy as np
import pytest

from sarstream.datasets import mstar
from sarstream.errors import BadInput
from sarstream.evaluation.experiments.dang import recognition, sweep, updates
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Report
from tests.datasets.cds import write_cds

SMALL = {"features": {"size": 24}, "engine": {"rank": 5, "max_iter": 10}}


def run(experiment, splits, folder, repeats, per_view=6):
    views = {view for split in splits for view in mstar.SPLITS[split]}
    data = write_cds(folder / "PNG", per_view, views=views)
    Study(experiment, data, Report(folder, experiment), repeats=repeats, overrides=SMALL).run()
    return json.loads((folder / "report.json").read_text("utf-8"))


def test_the_protocol_is_497_chips_and_then_nine_batches_of_250():
    assert np.diff([0, *recognition.SIZES]).tolist() == [497] + [250] * 9


def test_the_paper_gives_three_tables_and_five_figures_that_agree(tmp_path):
    found = run("sar-paper", ["train", "variants"], tmp_path, 1)

    assert {path.name for path in tmp_path.glob("*.png")} == {
        f"figure-{number}-PNG.png" for number in range(5, 10)
    }
    curves = found["figure-9-PNG"]["series"]
    for table, method in ("table-3-PNG", "NMF"), ("table-4-PNG", "L½-INMF"):
        row = found[table][method]
        assert row["Mean"]["runs"] == [curve[-1] for curve in curves[method]]
        assert row["Best run"] >= row["Mean"]["mean"] > np.mean(curves[method], axis=0)[0]
    first = next(iter(found["table-5-PNG"].values()))
    assert first["Then"]["runs"] == [curve[0] for curve in curves["NMF"]]
    assert first["After all chips"]["mean"] > first["Then"]["mean"]


def test_the_sweep_needs_no_test_chip(tmp_path):
    found = run("sar-paper-sweep", ["train", "validation"], tmp_path, 1)
    assert list(map(float, found["lambda-PNG"])) == list(sweep.LAMBDAS)
    assert len({row["L½-INMF"]["mean"] for row in found["lambda-PNG"].values()}) > 1


def test_the_paper_is_refused_without_its_test_chips(tmp_path):
    with pytest.raises(BadInput, match="lacks vehicles"):
        run("sar-paper", ["train"], tmp_path, 1)


def test_both_errors_are_zero_for_an_exact_factorisation_and_grow_with_a_wrong_one():
    rng = np.random.default_rng(0)
    H, W = rng.random((50, 4)), rng.random((4, 30))
    V, projection = H @ W, np.linalg.pinv(W)
    assert updates.vector_angle_error(V, W, H) == pytest.approx(0, abs=1e-6)
    assert updates.root_mean_square_error(V, H, projection) == pytest.approx(0, abs=1e-9)
    assert updates.vector_angle_error(V, W[::-1], H) > 1
    assert updates.root_mean_square_error(V, H + 0.5, projection) == pytest.approx(4 * 0.5)
