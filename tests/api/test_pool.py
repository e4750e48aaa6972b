"""The pool over HTTP, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sarstream.client import Client
from sarstream.errors import Conflict, Forbidden
from sarstream.formats import to_npy
from tests.serving import chips, serve
from tests.textures import textures

POOL, TEST = chips(150), chips(20, seed=1)


def fill(client, pairs):
    receipts = client.add([data for data, _ in pairs], role="pool", wait=True)["samples"]
    return {receipt["id"]: label for receipt, (_, label) in zip(receipts, pairs, strict=True)}


def label(client, truth, batches):
    for _ in range(batches):
        ids = [sample["id"] for sample in client.next_to_label(5)]
        for id in ids:
            client.relabel(id, truth[id], wait=id == ids[-1])


def speckle(seed):
    return to_npy(np.random.default_rng(seed).rayleigh(size=(64, 64)).astype(np.float32))


def test_a_service_goes_from_a_pool_to_a_model_and_no_inferred_label_shows_as_given(service):
    with Client(service.url) as client:
        truth = fill(client, POOL)
        assert service.settled()["pool"] == {"samples": 450, "inferred": 0}
        label(client, truth, 6)
        status = client.model()
        assert (status["samples"], sum(status["classes"].values())) == (30, 30)
        assert status["pool"]["samples"] == 420 >= status["pool"]["inferred"] > 200
        said = [answer["label"] for answer in service.classify(TEST)["predictions"]]
        assert np.mean(np.array(said) == [name for _, name in TEST]) > 0.95
        assert [file["label"] for file in client.sample_files()].count(None) == 420
        [answer] = service.classify(TEST[:1], explain=True)["predictions"]
        assert len([n["label"] for n in answer["explanation"]["nearest"] if n["label"]]) == 5
        offered = client.next_to_label(20)
        assert any(sample["suggested"] for sample in offered)
        assert all(sample["label"] is None and sample["neighbours"] for sample in offered)

        deleted = service.http.delete("/samples", params={"label": TEST[0][1], "wait": True})
        assert TEST[0][1] not in service.download(client.model()["version"]).classes
        assert client.model()["pool"]["inferred"] < status["pool"]["inferred"]
        service.undo(deleted)
        assert client.model()["pool"]["inferred"] > 0.9 * status["pool"]["inferred"]


def test_analysts_get_different_chips_and_a_skipped_one_stays_away(service):
    with Client(service.url) as client:
        truth = fill(client, POOL[:30])
        skipped = min(truth)
        assert client.skip(skipped)["role"] == "pool"
        with ThreadPoolExecutor(4) as analysts:
            batches = list(analysts.map(client.next_to_label, [8] * 4))
        assert sorted(s["id"] for batch in batches for s in batch) == sorted(truth)[1:]
        assert client.next_to_label() == []

        labelled = service.http.patch(f"/samples/{skipped}", json={"label": "a"})
        assert (labelled.json()["role"], client.model()["samples"]) == ("train", 1)
        with pytest.raises(Conflict, match="not in the pool"):
            client.skip(skipped)
        service.undo(labelled)
        assert [(s["id"], s["label"]) for s in client.next_to_label()] == [(skipped, None)]


def test_the_pool_takes_no_label_and_a_labelled_copy_takes_a_chip_out_of_it(service):
    data, name = POOL[0]
    assert service.http.post("/pool?label=a", content=data).status_code == 422
    assert service.http.post("/pool", files={"files": data}, data={"label": "a"}).status_code == 422
    [pooled] = service.http.post("/pool?meta.k=v", content=data).json()["samples"]
    assert service.samples() == []
    assert service.add(POOL[:1]).json()["samples"] == [pooled | {"label": name, "duplicate": True}]
    assert [s["meta"] for s in service.samples(ids=pooled["id"])] == [{"k": "v"}]
    assert service.model()["pool"]["samples"] == 0


def test_a_full_pool_is_refused_and_kept_chips_displace_only_kept_ones(tmp_path):
    keys = {f"SARSTREAM_{kind.upper()}_KEY": kind for kind in ("read", "ingest", "write")}
    with (
        serve(tmp_path, "--max-pool", 5, env=keys) as server,
        Client(server.url, "write") as client,
    ):

        def keep(*seeds):
            files = [TEST[0][0], *map(speckle, seeds)]
            sure, *others = client.classify(files, keep="unsure")["predictions"]
            assert "kept" not in sure
            return [answer.get("kept") for answer in others]

        def in_pool():
            return [sample["id"] for sample in client.samples(role="pool")]

        client.add(*zip(*(POOL[:90] + TEST[:1]), strict=True), wait=True)
        with Client(server.url, "read") as reader, pytest.raises(Forbidden, match="write key"):
            reader.classify([speckle(0)], keep="unsure")
        with Client(server.url, "ingest") as feed:
            sent = list(fill(feed, POOL[90:93]))
        first = keep(1, 2)
        with pytest.raises(Conflict, match="room for 0 more"):
            fill(client, POOL[93:94])
        second = keep(3)
        assert in_pool() == [*sent, first[1], *second]
        fill(client, [(speckle(2), None)])  # It is now there on purpose.
        third = keep(4, 5)
        assert third[1] is None
        assert in_pool() == [*sent, first[1], third[0]]


def test_optical_replicas_share_one_pool_which_outlasts_them(tmp_path, postgres):
    images, labels = textures(15)
    options = "--preset", "optical", "--database-url", postgres.new_database()
    with serve(tmp_path, *options) as first, Client(first.url) as client:
        truth = fill(client, list(zip(images, labels, strict=True)))
        reserved = {sample["id"] for sample in client.next_to_label(5)}
        with serve(tmp_path, *options) as second, Client(second.url) as other:
            label(other, truth, 1)
            first.kill()
            label(other, truth, 2)
            assert not reserved & {sample["id"] for sample in other.samples()}
            said = [answer["label"] for answer in other.classify(images)["predictions"]]
            assert np.mean(np.array(said) == labels) > 0.9
