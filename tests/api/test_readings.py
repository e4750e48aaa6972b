"""What a service is told about its chips: their scale, their bands and their spacing."""

import numpy as np

from sarstream import simulate
from sarstream.formats import to_npy
from tests.files import phoenix
from tests.serving import run, serve

IMAGES, LABELS = simulate(8, classes=2, size=64)


def labelled(change):
    return [(to_npy(change(image)), label) for image, label in zip(IMAGES, LABELS, strict=True)]


def confidences(answer):
    return [prediction["confidence"] for prediction in answer["predictions"]]


def test_a_service_is_told_once_and_a_rebuild_changes_it(tmp_path):
    pairs = labelled(lambda image: np.dstack([image, image[::-1]]) ** 2)
    with serve(tmp_path, "--scale", "intensity", "--bands", "VV,VH") as server:
        server.learn(pairs)
        told = {"scale": "intensity", "bands": ["VV", "VH"], "calibrated": False}
        assert server.model()["input"] == told
        amplitudes = labelled(lambda image: np.dstack([image, image[::-1]]))
        expected = confidences(server.classify(amplitudes, scale="amplitude"))
        assert np.allclose(confidences(server.classify(pairs)), expected, atol=0.002)
        refusal = server.http.post("/classify", content=to_npy(IMAGES[0]))
        assert (refusal.status_code, "VV" in refusal.text) == (422, True)

        assert run("rebuild", "--calibrated", "--url", server.url).returncode == 0
        assert server.model()["input"] == told | {"calibrated": True}
        assert "level" in server.model()["choices"]["weights"]


def test_a_tensor_takes_a_scale_and_a_band(empty):
    empty.learn(labelled(lambda image: image))
    expected = confidences(empty.classify(labelled(lambda image: image)[:2]))
    stack = np.stack([np.dstack([np.ones_like(image), image**2]) for image in IMAGES[:2]])
    tensor = {"name": "chips", "datatype": "FP32", "shape": stack.shape, "data": stack.tolist()}
    request = {"inputs": [tensor], "outputs": [{"name": "confidence"}]}
    path, reading = "/v2/models/sarstream/infer", {"scale": "intensity", "band": "2"}
    assert empty.http.post(path, json=request).status_code == 422
    for answer in (
        empty.http.post(path, json=request, params=reading),
        empty.http.post(path, json=request | {"parameters": reading}),
    ):
        assert np.allclose(answer.json()["outputs"][0]["data"], expected, atol=0.002)


def test_a_rebuild_takes_the_spacing_again_from_the_samples(empty):
    def spaced(n, metres):
        data = phoenix(IMAGES[n], RangePixelSpacing=metres, CrossRangePixelSpacing=metres)
        return data, LABELS[n]

    first = empty.learn([spaced(0, 0.2), spaced(1, 0.215), spaced(2, 0.215)])["samples"][0]
    assert empty.add([spaced(3, 0.23)]).status_code == 422
    empty.http.delete(f"/samples/{first['id']}").raise_for_status()
    empty.http.post("/model/rebuild?wait=true").raise_for_status()
    empty.learn([spaced(3, 0.23)])
