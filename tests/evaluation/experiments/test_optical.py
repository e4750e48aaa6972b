import json

import numpy as np
import pytest
from PIL import Image

from sarstream.errors import BadInput
from sarstream.evaluation.experiments import optical_data, sun
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Report
from tests.textures import textures


def save(folder, images, labels):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray((image * 255).astype(np.uint8)).save(folder / label / f"{index}.png")
    return folder


def quick(name, folder, out):
    return Study(name, folder, Report(out, name), quick=True)


def results(study):
    study.run()
    return json.loads((study.report.folder / "report.json").read_text())


@pytest.mark.parametrize("seed", range(3))
def test_views_and_exact_copies_of_an_image_stay_on_one_side(tmp_path, seed):
    images, labels = textures(5)
    folder = save(tmp_path / "data", images * 2, labels * 2)
    data = optical_data.load(quick("optical", folder, tmp_path), lambda image: image[:3])
    train, test = data.by_image(seed)
    assert (len(train), len(test)) == (96, 24)
    assert not {*map(bytes, data.vectors[train])} & {*map(bytes, data.vectors[test])}


def test_the_papers_experiment_runs_both_ways_and_measures_the_leak(tmp_path, monkeypatch):
    monkeypatch.setattr(sun, "SWEEPS", {"atoms_per_class": [1, 3], "gamma": [30, 300]})
    found = results(quick("optical-paper", save(tmp_path / "data", *textures(5)), tmp_path))
    assert found["leak"]["Split by image"]["%"] == 0
    assert found["leak"]["Turned, then split"]["%"] > 80
    assert {"SRC", "Kernel SRC", "Kernel dictionary"} < found["accuracy"].keys()
    assert found["atoms"]["x"] == [4, 12]
    assert np.sum(found["confusion-by-image"]["counts"]) == 12
    assert (tmp_path / "gamma.png").stat().st_size


def test_the_optical_preset_learns_uc_merced_from_eight_images_a_class(data, tmp_path):
    figures = results(quick("optical", data / "ucmerced", tmp_path))["optical"]
    assert figures["Accuracy, %"]["Over the repeats"]["mean"] > 75


def test_a_folder_with_too_few_images_is_refused(tmp_path):
    with pytest.raises(BadInput, match="at least 5 images"):
        quick("optical", save(tmp_path / "data", *textures(2)), tmp_path).run()
