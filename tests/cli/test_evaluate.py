import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from sarstream import simulate
from sarstream.cli import app
from sarstream.client import Client
from sarstream.datasets import mstar
from sarstream.records import upload
from tests import files
from tests.datasets.cds import class_folders, write_cds
from tests.serving import serve


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("train"), 16, seed=0)


@pytest.fixture
def test(tmp_path):
    return class_folders(tmp_path / "test", 6, seed=1)


@pytest.fixture
def evaluate(tmp_path):
    """Run the command, and return its result and its JSON."""

    def run(*args):
        command = ["evaluate", *map(str, args), "--out", str(tmp_path)]
        result = CliRunner().invoke(app, command, env={"SARSTREAM_URL": None})
        report = tmp_path / "evaluate" / "report.json"
        return result, json.loads(report.read_text("utf-8")) if report.exists() else None

    return run


def plant_duplicates(train, test):
    """Copy three training chips among the tests: as they are, as a cropped .npy and as JPEG."""
    first, second, third = sorted((train / "tank").iterdir())[:3]
    shutil.copy(first, test / "tank" / "same.png")
    with Image.open(second) as one, Image.open(third) as other:
        np.save(test / "tank" / "scaled.npy", np.asarray(one)[5:, :-4] / 255)
        other.save(test / "truck" / "lossy.jpg", quality=85)
    return {str(test / name) for name in ("tank/same.png", "tank/scaled.npy", "truck/lossy.jpg")}


def test_a_preset_trained_here_is_scored_without_duplicates(evaluate, train, test, tmp_path):
    copies = plant_duplicates(train, test)
    result, found = evaluate(test, "--train", train)

    assert result.exit_code == 0, result.output
    assert "Left out 3 of 21 test chips as duplicates" in result.output
    assert found["copies"].keys() == copies
    assert found["chips"] == np.sum(found["confusion"]["counts"]) == 18
    assert found["accuracy"] == pytest.approx(100 * (1 - len(found["mistakes"]) / 18))
    assert found["accuracy_by_class"].keys() == {"tank", "truck", "carrier"}
    curve = found["learning_curve"]
    assert curve["x"][-1] == 48 and len(curve["x"]) > 4
    assert curve["series"]["accuracy"][-1] == found["accuracy"] > 70
    assert len(list((tmp_path / "evaluate").glob("*.png"))) == 3


def test_the_live_model_is_scored_as_it_answers(evaluate, train, test, tmp_path):
    def pairs(root):
        return [(path.read_bytes(), path.parent.name) for path in sorted(root.glob("*/*.png"))]

    training, tests = pairs(train), pairs(test)
    copies = plant_duplicates(train, test)
    with serve(tmp_path / "data") as server:
        early, _ = evaluate(test, "--url", server.url)
        for start in range(3):
            server.learn(training[start::3])
        result, found = evaluate(test, "--url", server.url)
        answers = server.classify(tests)

    assert "no model yet" in str(early.exception)
    assert result.exit_code == 0, result.output
    right = [
        p["label"] == label for p, (_, label) in zip(answers["predictions"], tests, strict=True)
    ]
    assert found["accuracy"] == pytest.approx(100 * np.mean(right))
    assert found["version"] == answers["model_version"]
    assert found["copies"].keys() == copies
    assert found["learning_curve"]["x"] == [16, 32, 48]


def test_a_service_is_scored_by_what_it_has_learned(evaluate, train, test, tmp_path):
    def uploads(paths, labelled=True):
        return [upload(p.read_bytes(), label=p.parent.name if labelled else None) for p in paths]

    training, (checked, pooled, *_) = sorted(train.glob("*/*")), sorted(test.glob("*/*"))
    with serve(tmp_path / "data") as server, Client(server.url) as client:
        first = client.add_uploads(uploads(training[::4]), wait=True)["model_version"]
        mistake = client.add_uploads(uploads(training[1::4]), wait=True)["samples"][0]
        client.delete(mistake["id"], wait=True)
        client.add_uploads(uploads(training[2::4]), wait=True)
        client.add_uploads(uploads([checked]), role="check", wait=True)
        client.add_uploads(uploads([pooled], labelled=False), role="pool", wait=True)
        _, live = evaluate(test, "--url", server.url)
        _, early = evaluate(test, "--url", server.url, "--version", first)
        (tmp_path / "model.npz").write_bytes(client.download(first))
    assert list(live["copies"]) == [str(pooled)]
    assert live["learning_curve"]["x"] == [12, 23, 35]
    assert (early["version"], early["learning_curve"]["x"]) == (first, [12])

    pooled.unlink()
    for least, status in (early["accuracy"], 0), (early["accuracy"] + 0.01, 1):
        result, found = evaluate(test, "--model", tmp_path / "model.npz", "--fail-under", least)
        assert (result.exit_code, found["accuracy"]) == (status, early["accuracy"])


def test_folds_keep_groups_and_duplicates_together(evaluate, test):
    paths = sorted(test.glob("*/*"))
    np.save(copy := test / "carrier/copy.npy", np.asarray(Image.open(paths[0]))[3:, 6:])
    rows = [
        f"{path},{path.parent.name},{k % 7},{'ab'[k < 4]}" for k, path in enumerate([*paths, copy])
    ]
    (test / "list.csv").write_text("\n".join(["file,label,pass,site", *rows]))
    options = "--folds", 3, "--group", "pass", "--by", "site"
    result, found = evaluate("--manifest", test / "list.csv", *options)

    assert result.exit_code == 0, result.output
    folds = [found["fold_of"][str(path)] for path in [*paths, copy]]
    assert folds == (folds[:7] * 3)[:19] and folds[0] == folds[-1] and set(folds) == {1, 2, 3}
    wrong = {mistake["file"] for mistake in found["mistakes"]}
    right = [str(path) not in wrong for path in [*paths, copy]]
    assert found["accuracy"] == pytest.approx(100 * np.mean(right))
    assert found["by.site"]["b"]["Accuracy, %"] == pytest.approx(100 * np.mean(right[:4]))
    flagged = sum(row["Tested"] * row["Flagged unknown, %"] for row in found["folds"].values())
    assert found["unknown"] == pytest.approx(flagged / 19)


def test_training_takes_the_scale_and_the_bands(evaluate, tmp_path):
    for seed, name in enumerate(["train", "test"]):
        chips, labels = simulate(8, classes=2, seed=seed, size=64)
        pairs = [
            np.dstack([files.amplitude(64, 64, seed=99 * seed + k), c]) for k, c in enumerate(chips)
        ]
        contents = [files.tiff(pair**2, planarconfig="contig") for pair in pairs]
        files.tree(tmp_path / name, {f"{labels[k]}/{k}.tif": c for k, c in enumerate(contents)})
    command = tmp_path / "test", "--train", tmp_path / "train"
    assert "No chip could be read" in str(evaluate(*command, "--bands=VH,VV")[0].exception)
    for option in "--bands=VH,VV", "--band=2":
        result, found = evaluate(*command, option, "--scale=intensity", "--calibrated")
        assert (result.exit_code, found["chips"]) == (0, 16), result.output


def test_bad_files_are_named_and_the_rest_is_scored(evaluate, train, test):
    (test / "tank" / "cut.png").write_bytes(next((test / "tank").iterdir()).read_bytes()[:99])
    (test / "tank" / "notes.txt").write_text("stray")
    (test / "truck").rename(test / "TRUCK")
    (test / "carrier").rename(test / "[b]戦車$")
    result, found = evaluate(test, "--train", train, "--preset", "sar-paper")

    assert result.exit_code == 1
    assert "cut.png" in result.stderr and "notes.txt" in result.stderr
    assert list(found["failed"]) == [str(test / "tank" / "cut.png")]
    assert found["classes"]["truck"]["Tested"] == 6
    assert found["classes"]["[b]戦車$"]["Learned"] == 0
    assert "count as wrong: [b]戦車$" in result.stdout
    assert found["accuracy"] == pytest.approx(found["accuracy_on_learned"] * 12 / 18)


@pytest.mark.parametrize(("preset", "refused"), [("optical", 0), ("sar", 2)])
def test_pixel_spacing_counts_for_radar_alone_as_in_the_service(
    evaluate, tmp_path, preset, refused
):
    def write(folder, seed, spacings):
        chips = zip(*simulate(3, classes=2, seed=seed, size=48), spacings, strict=True)
        return files.tree(
            tmp_path / folder,
            {
                f"{label}/{k}.000": files.phoenix(image, TargetType=None, RangePixelSpacing=metres)
                for k, (image, label, metres) in enumerate(chips)
            },
        )

    train = write("train", 0, [0.2] * 6)
    test = write("test", 1, [0.2] * 4 + [0.5, 3])
    with serve(tmp_path / "data", "--preset", preset) as server:
        server.learn([(path.read_bytes(), path.parent.name) for path in train.glob("*/*")])
        answers = [server.http.post("/classify", content=p.read_bytes()) for p in test.glob("*/*")]
        _, live = evaluate(test, "--url", server.url)
    _, local = evaluate(test, "--train", train, "--preset", preset)
    assert sum(answer.status_code == 422 for answer in answers) == refused
    for found in (live, local):
        assert (found["chips"], len(found["failed"])) == (6 - refused, refused)


def test_an_mstar_split_brings_its_own_training_split(evaluate, tmp_path):
    cds = write_cds(tmp_path / "cds", 2, views={*mstar.SPLITS["eoc1"], *mstar.SPLITS["eoc1-train"]})
    result, found = evaluate(cds, "--split", "eoc1", "--train", cds)
    assert result.exit_code == 0, result.output
    assert {name: row["Learned"] for name, row in found["classes"].items()} == dict.fromkeys(
        ["2S1", "BRDM_2", "T72", "ZSU_23_4"], 2
    )


def test_what_cannot_be_scored_is_refused_with_the_cause(evaluate, train, test):
    def refusal(*args):
        return str(evaluate(*args)[0].exception)

    assert "either --url" in refusal(test)
    assert "All 48 test chips are duplicates" in refusal(train, "--train", train)
    assert "two classes" in refusal(test, "--train", train / "tank")
    assert "either --url" in refusal(test, "--train", train, "--folds", 2)
    assert "--group has no use" in refusal(test, "--train", train, "--group", "a")
    assert "--version has no use" in refusal(test, "--train", train, "--version", 1)
    assert "--calibrated has no use" in refusal(test, "--model", "m.npz", "--calibrated")
    assert "Write 95, not 0.95" in refusal(test, "--train", train, "--fail-under", 0.95)
    assert "metadata 'pass'" in refusal(test, "--train", train, "--by", "pass")
    assert "--label" in refusal((test / "tank").rename(test / "unsorted"), "--train", train)
    assert "no preset 'sonar'" in refusal(test, "--train", train, "--preset", "sonar")


def test_both_sets_can_be_cut_from_scenes(evaluate, tmp_path):
    for seed, name in enumerate(["train", "test"]):
        chips, labels = simulate(8, classes=2, seed=seed)
        rows = [f"a.npy,{y},{96 * k + 28},28,{96 * k + 68},68" for k, y in enumerate(labels)]
        table = "\n".join(["file,label,xmin,ymin,xmax,ymax", *rows]).encode()
        files.tree(tmp_path / name, {"a.npy": files.npy(np.hstack(chips)), "boxes.csv": table})
    test, train = tmp_path / "test", tmp_path / "train"
    boxes = "--boxes", test / "boxes.csv", "--train-boxes", train / "boxes.csv"
    result, found = evaluate(test, "--train", train, *boxes)
    assert (result.exit_code, found["chips"]) == (0, 16), result.output
    assert found["accuracy"] > 75
