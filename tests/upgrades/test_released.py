"""What users stored with each release opens, whole, in this one."""

import hashlib
from contextlib import ExitStack, closing

import pytest

from sarstream.evaluation.simulator import simulate
from sarstream.formats import to_npy
from sarstream.runtime.model import Model
from sarstream.store import connect_to
from tests import files
from tests.serving import serve
from tests.upgrades.recordings import RELEASES, assert_same_answers, queries, recorded, restore

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def old_fields(rows, expected):
    return [{key: row[key] for key in old} for row, old in zip(rows, expected, strict=True)]


@each_release
@pytest.mark.parametrize("preset", ["sar", "sar-paper", "optical", "optical-paper"])
def test_a_downloaded_model_gives_the_same_answers(release, preset):
    model = Model.load(release / f"{preset}.npz")
    expected = recorded(release, "models")[preset]
    assert_same_answers(model.classify(queries(release, preset)), expected)


@each_release
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_store_opens_whole_and_goes_on_learning(release, kind, tmp_path, request):
    expected = recorded(release, "stores")[kind]
    options = restore(release, kind, tmp_path, request)
    with (
        closing(connect_to(options[-1] if options else tmp_path)) as database,
        ExitStack() as stack,
    ):
        with database.learner_lock():  # Or the learner may publish under today's preset meanwhile.
            server = stack.enter_context(serve(tmp_path, *options))
            check_samples(server, expected)
            check_versions(server, expected, queries(release))
        check_learning(server, expected, queries(release))
        check_history(server, expected)


def check_samples(server, expected):
    status = expected["model"] | {"accuracy": None}  # So few samples give no running accuracy.
    assert old_fields([server.model()], [status]) == [status]
    assert old_fields(server.samples(), expected["samples"]) == expected["samples"]
    if "history" in expected:  # Release 0.1.0 had none of these.
        assert old_fields(server.history(limit=1000), expected["history"]) == expected["history"]
        every = expected["every_role"]
        assert old_fields(server.samples(role="any"), every) == every
        assert server.http.get("/trash").json() == expected["trash"]
    for sample in expected["samples"]:
        data = server.http.get(f"/samples/{sample['id']}/file").content
        assert hashlib.sha256(data).hexdigest() == sample["sha256"]
        assert server.http.get(f"/samples/{sample['id']}/image").status_code == 200
        [again] = server.add([(data, sample["label"])], **stated_scale(sample)).json()["samples"]
        assert (again["id"], again["duplicate"]) == (sample["id"], True)
    other_spacing = files.phoenix(files.amplitude(), RangePixelSpacing=1)
    assert "pixel spacing" in server.add([(other_spacing, "tank")]).json()["detail"]


def check_history(server, expected):
    """The old log's changes have become operations, and its names can be searched."""
    operations = server.history(limit=1000)
    assert {"add", "relabel", "delete"} <= {operation["kind"] for operation in operations}
    last = expected["samples"][-1]
    assert last["id"] in [sample["id"] for sample in server.samples(name=last["name"])]
    before = server.samples()
    relabel = next(operation for operation in operations if operation["kind"] == "relabel")
    undone = server.http.post(f"/history/{relabel['id']}/undo")
    assert undone.json()["changed"] == relabel["count"]
    server.undo(undone)
    assert server.samples() == before


def stated_scale(sample):
    return {"scale": sample["scale"]} if sample["scale"] else {}


def check_versions(server, expected, chips):
    versions = server.http.get("/versions").json()["versions"]
    assert old_fields(versions, expected["versions"]) == expected["versions"]
    pairs = [(chip, None) for chip in chips]
    assert server.classify(pairs)["model_version"] == expected["model"]["version"]
    for version, answers in expected["answers"].items():
        assert_same_answers(server.classify(pairs, version=version)["predictions"], answers)
        downloaded = Model.from_bytes(server.http.get(f"/versions/{version}/file").content)
        assert_same_answers(downloaded.classify(chips), answers)


def check_learning(server, expected, chips):
    pinned, pairs = expected["model"]["version"], [(chip, None) for chip in chips]
    images, labels = simulate(3, classes=4, seed=5, size=48, length=20)
    new = [
        (to_npy(x), label) for x, label in zip(images, labels, strict=True) if label == "bulldozer"
    ]
    server.learn(new, scale="amplitude")
    assert '"level": "error"' not in server.log  # The checkpoint and the cached features were used.
    assert_same_answers(server.classify(pairs)["predictions"], expected["answers"][str(pinned)])

    server.http.delete("/model/pin").raise_for_status()
    answers = server.classify(new, scale="amplitude")["predictions"]
    assert {answer["label"] for answer in answers} == {"bulldozer"}

    # A rebuild reads every sample again from its bytes, under the scale that it was sent with.
    server.http.post("/model/rebuild?wait=true").raise_for_status()
    model = Model.from_bytes(server.http.get(f"/versions/{server.model()['version']}/file").content)
    assert model.counts == expected["model"]["classes"] | {"bulldozer": 3}
    for sample in expected["samples"]:
        data = server.http.get(f"/samples/{sample['id']}/file").content
        [answer] = server.classify([(data, None)], explain=True, **stated_scale(sample))[
            "predictions"
        ]
        assert answer["explanation"]["nearest"][0]["id"] == sample["id"]
