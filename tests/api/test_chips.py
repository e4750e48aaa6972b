import base64
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from sarstream.formats import to_npy
from tests.files import phoenix
from tests.serving import chips, run

TEST = chips(10, seed=1)
GOOD = TEST[0][0]


def pixels(data):
    return np.load(io.BytesIO(data))


def labels_of(answer):
    return [prediction["label"] for prediction in answer["predictions"]]


def test_the_first_model_appears_once_two_classes_have_a_chip_each(empty):
    (a, _), (b, _) = TEST[:2]
    refusal = empty.http.post("/classify", content=a)
    assert refusal.status_code == 409
    assert "two classes" in refusal.json()["detail"]
    assert empty.learn([(a, "one")])["model_version"] is None
    assert empty.model()["version"] is None
    version = empty.learn([(b, "two")])["model_version"]
    answer = empty.classify(TEST[:2])
    assert (answer["model_version"], labels_of(answer)) == (version, ["one", "two"])


def test_predictions_are_mostly_right_and_agree_with_their_scores(trained):
    predictions = trained.classify(TEST, top=2)["predictions"]
    assert np.mean([p["label"] == y for p, (_, y) in zip(predictions, TEST, strict=True)]) > 0.8
    for p in predictions:
        assert len(p["scores"]) == 2
        assert p["confidence"] == p["scores"][p["label"]] == max(p["scores"].values())
        assert p["unknown"] == (p["novelty"] > 1)


def test_a_new_class_is_in_use_once_wait_returns(trained):
    new = [pair for pair in chips(1, classes=4) if pair[1] not in trained.model()["classes"]]
    trained.learn(new)
    assert labels_of(trained.classify(new)) == [new[0][1]]
    assert trained.model()["pending"] == 0


def test_the_three_bodies_give_the_same_answers(trained):
    files = [data for data, _ in TEST[:6]]
    bodies = [
        {"content": to_npy(np.stack([pixels(data) for data in files]))},
        {"json": {"chips": [{"data": base64.b64encode(data).decode()} for data in files]}},
        {"json": {"chips": [{"pixels": pixels(data).tolist()} for data in files]}},
    ]
    expected = trained.classify(TEST[:6])["predictions"]
    for body in bodies:
        found = trained.http.post("/classify", **body).json()["predictions"]
        for got, want in zip(found, expected, strict=True):
            assert got["scores"] == pytest.approx(want["scores"], abs=1e-3)


def test_each_body_carries_labels_once_for_all_or_once_a_chip(empty):
    files = [data for data, _ in TEST]
    stack = to_npy(np.stack([pixels(data) for data in files[:2]]))
    requests = [
        ({"content": stack, "params": {"label": ["a", "b"]}}, ["a", "b"]),
        ({"content": files[2], "params": {"label": " A "}}, ["a"]),
        ({"files": [("files", f) for f in files[3:5]], "data": {"label": "č"}}, ["č", "č"]),
        ({"json": {"chips": [{"pixels": pixels(files[5]).tolist(), "label": "戦車"}]}}, ["戦車"]),
    ]
    for request, labels in requests:
        stored = empty.http.post("/samples", **request).json()["samples"]
        assert [sample["label"] for sample in stored] == labels
    second = empty.samples()[1]["id"]
    assert (pixels(empty.http.get(f"/samples/{second}/file").content) == pixels(files[1])).all()


def test_a_format_comes_from_the_bytes_and_not_the_content_type(trained):
    png = io.BytesIO()
    Image.fromarray((pixels(GOOD) / pixels(GOOD).max() * 255).astype(np.uint8)).save(png, "PNG")
    for kind in ("image/jpeg", "application/json", "application/x-www-form-urlencoded"):
        answer = trained.http.post(
            "/classify", content=png.getvalue(), headers={"content-type": kind}
        )
        assert labels_of(answer.json()) == labels_of(trained.classify(TEST[:1]))


def test_a_phoenix_file_without_a_label_takes_its_headers(empty, data):
    file = next((data / "mstar/raw/TARGETS/TRAIN/17_DEG/T72/SN_132").iterdir())
    assert (
        empty.http.post("/samples", content=file.read_bytes()).json()["samples"][0]["label"]
        == "T72"
    )


def test_a_replay_is_a_duplicate_and_another_label_a_conflict(empty):
    [first] = empty.add([(GOOD, "a")]).json()["samples"]
    assert empty.add([(GOOD, "A")]).json()["samples"] == [first | {"duplicate": True}]
    conflict = empty.add([TEST[1], (GOOD, "b")])
    assert conflict.status_code == 409
    assert conflict.json()["conflicts"] == [{"position": 1, "id": first["id"], "label": "a"}]
    assert empty.model()["samples"] == 1


FORM = {"content-type": "multipart/form-data; boundary=b"}
BAD = {
    "bad.png (chip 1): The file is not in a known format": {
        "files": [("files", ("ok.npy", GOOD)), ("files", ("bad.png", b"junk"))],
        "data": {"label": "a"},
    },
    "no label": {"content": GOOD},
    "no chips": {"content": b""},
    "label is empty": {"content": GOOD, "params": {"label": " "}},
    "longer than": {"content": GOOD, "params": {"label": "x" * 201}},
    "control character": {"content": GOOD, "params": {"label": "a\0b"}},
    "2 labels for 1 chips": {"content": GOOD, "params": {"label": ["a", "b"]}},
    "`scale` is wrong": {"content": GOOD, "params": {"label": "a", "scale": "feet"}},
    "a field 'file'": {"files": {"file": GOOD}},
    "Both the form and": {
        "files": {"files": GOOD},
        "data": {"label": "a"},
        "params": {"label": "b"},
    },
    "multipart body is malformed": {"content": b"--b\r\nhalf", "headers": FORM},
    "JSON is not": {"content": b'{"chips": [', "headers": {"content-type": "application/json"}},
    "unknown field `scael`": {"json": {"chips": [{"pixels": [[1]], "scael": "db"}]}},
    "differ in length": {"json": {"chips": [{"pixels": [[1, 2], [3]], "label": "a"}]}},
    "exactly one": {"json": {"chips": [{"label": "a"}]}},
    "Content-Encoding": {"content": GOOD, "headers": {"content-encoding": "gzip"}},
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_gets_a_problem_that_names_the_cause_and_stores_nothing(empty, cause):
    answer = empty.http.post("/samples", **BAD[cause])
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.status_code == answer.json()["status"] == 422
    assert cause in answer.json()["detail"]
    assert empty.model()["samples"] == 0


def test_a_label_that_is_not_utf8_is_refused_rather_than_garbled(empty):
    assert "UTF-8" in empty.http.post("/samples?label=caf%E9", content=GOOD).json()["detail"]


def test_concurrent_callers_get_their_own_answers_whatever_the_others_send(trained):
    expected = labels_of(trained.classify(TEST))

    def ask(n):
        return trained.http.post("/classify", content=TEST[n // 2][0][: 200 if n % 2 else None])

    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(ask, range(2 * len(TEST))))
    assert [labels_of(answer.json())[0] for answer in answers[::2]] == expected
    assert {answer.status_code for answer in answers[1::2]} == {422}


def test_odd_chips_neither_stop_the_learner_nor_put_nan_in_a_model(empty):
    spike = np.zeros((40, 40))
    spike[0, 0] = 1e300
    odd = [np.zeros((64, 64)), np.zeros((8, 8), np.uint8), np.ones((9, 60)), spike, spike * 1e-320]
    for n, image in enumerate(odd):
        empty.learn([(to_npy(image), "ab"[n % 2])])
    for p in empty.classify([*TEST[:2], *((to_npy(image), "") for image in odd)])["predictions"]:
        assert np.isfinite([p["novelty"], *p["scores"].values()]).all()
    assert (empty.model()["error"], empty.metrics()["sarstream_skipped"]) == (None, 0)


def test_an_explanation_has_the_nearest_samples_and_pictures(trained):
    [prediction] = trained.classify(chips(20)[:1], explain=True)["predictions"]
    why = prediction["explanation"]
    assert why["nearest"][0]["id"] == trained.samples()[0]["id"]
    assert len(why["nearest"]) == 5
    for picture in ("image", "seen", "reconstruction"):
        assert Image.open(io.BytesIO(base64.b64decode(why[picture].split(",")[1]))).format == "PNG"


def test_a_chip_of_another_pixel_spacing_is_refused_by_both_routes_and_offline(empty, tmp_path):
    def spaced(n, metres):
        return phoenix(pixels(TEST[n][0]), RangePixelSpacing=metres, CrossRangePixelSpacing=metres)

    version = empty.learn([(spaced(0, 0.2), "a"), (spaced(1, 0.2), "b")])["model_version"]
    for route in ("/samples?label=a", "/classify"):
        assert "pixel spacing is 0.5" in empty.http.post(route, content=spaced(2, 0.5)).text
    (tmp_path / "model").write_bytes(empty.http.get(f"/versions/{version}/file").content)
    (tmp_path / "chip").write_bytes(spaced(2, 0.5))
    offline = run("classify", tmp_path / "chip", "--model", tmp_path / "model")
    assert (offline.returncode, "pixel spacing is 0.5" in offline.stderr) == (1, True)


def test_too_many_chips_to_explain_are_refused(trained):
    stack = to_npy(np.ones((257, 8, 8), np.uint8))
    assert trained.http.post("/classify?explain=true", content=stack).status_code == 413
