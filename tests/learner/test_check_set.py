"""The check set, and what the learner says of samples before it learns them."""

import io

import numpy as np
import pytest

from sarstream.formats import to_npy
from sarstream.learner.judge import is_clearly_worse
from tests.serving import chips, serve

CLEAN, CHECK = chips(15), chips(20, seed=1)
LABELS = FIRST, SECOND, THIRD = sorted({label for _, label in CLEAN})


def wrong(pairs):
    return [(data, LABELS[LABELS.index(label) - 1]) for data, label in pairs]


def near_duplicates(pairs):
    return [(to_npy(3 * np.load(io.BytesIO(data))[2:, 1:] ** 0.9), label) for data, label in pairs]


def learned(service):
    return sum(service.download(service.model()["latest"]).counts.values())


@pytest.fixture
def checked(service):
    service.learn(CLEAN)
    service.learn(CHECK, role="check")
    return service


def test_a_drop_is_clear_only_if_the_check_set_is_large_enough_to_show_it():
    def worse(best, lost, gained, samples):
        return is_clearly_worse(set(range(lost, best + gained)), set(range(best)), samples)

    assert worse(398, 5, 0, 400)
    assert not worse(398, 4, 0, 400)
    assert not worse(398, 7, 2, 400)
    assert not worse(20, 3, 0, 20)
    assert not worse(245, 25, 8, 400)
    assert not worse(0, 0, 0, 5)


def test_check_samples_score_the_version_and_are_neither_counted_nor_learned(service):
    version = service.learn(CLEAN)["model_version"]
    assert service.model()["check"] == {"samples": 0, "accuracy": None, "classes": {}}
    assert service.learn(CHECK, role="check")["model_version"] == version
    answers = service.classify(CHECK)["predictions"]
    right = [label for (_, label), a in zip(CHECK, answers, strict=True) if a["label"] == label]
    status = service.model()
    assert status["check"] == {
        "samples": 60,
        "accuracy": len(right) / 60,
        "classes": {
            label: {"samples": 20, "accuracy": right.count(label) / 20} for label in LABELS
        },
    }
    assert status["samples"] == len(service.samples()) == learned(service) == 45
    assert service.metrics()["sarstream_check_accuracy"] == len(right) / 60


def test_no_duplicate_of_a_check_sample_is_learned_whichever_comes_first(service):
    service.learn(CLEAN + near_duplicates(CHECK[:3]) + CHECK[3:5])
    added = service.add(CHECK[:9], role="check", wait=True)
    service.learn(CHECK[:9] + near_duplicates(CHECK[5:9]))
    assert (service.model()["samples"], learned(service)) == (52, 45)
    service.http.post("/model/rebuild?wait=true")
    assert learned(service) == 45
    service.undo(added)
    assert service.model()["samples"] == learned(service) == 54


def test_a_bad_feed_is_held_back_until_it_is_undone(checked):
    good = checked.model()["version"]
    fed = checked.add(wrong(chips(40, seed=2)), source="bad", wait=True)
    assert (fed.status_code, fed.json()["model_version"]) == (202, good)
    status = checked.model()
    assert status["held_back"] == fed.json()["held_back"]
    assert (
        status["held_back"]["version"]
        == status["latest"]
        == checked.metrics()["sarstream_held_back_version"]
    )
    assert checked.classify(CHECK[:1])["model_version"] == good
    assert checked.http.get("/versions?limit=1").json()["versions"][0]["check"]["accuracy"] < 0.5

    pinned = checked.http.put("/model/pin", json={"version": status["latest"]}).json()
    assert pinned["version"] == status["latest"]
    assert checked.http.delete("/model/pin").json()["version"] == good

    assert checked.undo(fed).status_code == 200
    status = checked.model()
    assert (status["version"], status["held_back"]) == (status["latest"], None)


def test_small_drops_do_not_add_up(checked):
    start, feed = checked.model()["check"]["accuracy"], wrong(chips(20, seed=2))
    for first in range(0, len(feed), 4):
        checked.add(feed[first : first + 4], wait=True)
        assert checked.model()["check"]["accuracy"] > start - 0.15
    assert checked.model()["held_back"]


def test_a_version_serves_again_once_the_check_labels_agree_with_it(checked):
    merge = {"params": {"label": FIRST, "wait": True}, "json": {"label": SECOND}}
    assert FIRST in checked.http.patch("/samples", **merge).json()["held_back"]["reason"]
    merge["params"]["role"] = "check"
    assert checked.http.patch("/samples", **merge).json() == {"changed": 20}
    assert checked.model()["version"] == checked.model()["latest"]


def test_a_rename_or_a_new_class_is_no_drop(checked):
    accuracy = checked.model()["check"]["accuracy"]
    for role in ("train", "check"):
        params = {"label": FIRST, "role": role, "wait": True}
        assert (
            checked.http.patch("/samples", params=params, json={"label": "new"}).status_code == 200
        )
        assert checked.model()["check"]["accuracy"] == pytest.approx(accuracy, abs=0.04)
    others = [pair for pair in chips(30, classes=4, seed=3) if pair[1] not in LABELS]
    checked.learn(others[:20], role="check")
    checked.learn(others[20:])
    assert checked.model()["version"] == checked.model()["latest"]


def test_a_version_gets_no_credit_for_check_samples_that_it_once_learned(service):
    noise = wrong(chips(10, seed=4)[::2]) + chips(10, seed=5)[1::2]
    service.learn(CLEAN + noise)
    service.learn(noise, role="check")
    assert service.model()["held_back"] is None


def test_a_version_stays_held_back_through_a_restart(tmp_path):
    with serve(tmp_path) as server:
        good = server.learn(CLEAN)["model_version"]
        server.learn(CHECK, role="check")
        server.add(wrong(chips(40, seed=2)) + near_duplicates(CHECK[:3]), wait=True)
    with serve(tmp_path) as server:
        assert server.classify(CHECK[:1])["model_version"] == good
        assert server.add(chips(1, seed=3), wait=True).json()["model_version"] == good
        assert learned(server) == 45 + 120 + 3


def test_without_a_check_set_a_bad_source_serves_but_shows(service):
    service.learn(CLEAN)
    service.learn(chips(10, seed=2), source="good")
    assert (
        service.learn(wrong(chips(10, seed=3)), source="bad")["model_version"]
        == service.model()["latest"]
    )
    bad, good = service.model()["sources"]
    assert (bad["source"], bad["samples"], good["source"]) == ("bad", 30, "good")
    assert bad["disagreement"] > 0.8 > 0.2 > good["disagreement"]
    assert service.metrics()["sarstream_source_disagreement", "bad"] == bad["disagreement"]


def test_the_running_accuracy_counts_only_fair_tests_and_waits_for_enough(service):
    service.learn(CLEAN)
    strangers = [(data, "never seen") for data, _ in chips(12, seed=6)]
    service.learn(near_duplicates(CLEAN) + strangers[:35] + chips(9, seed=7))
    assert service.model()["accuracy"] is None
    assert service.http.get("/model/confusion").json() == {"outcomes": []}
    service.learn(chips(1, seed=8))
    outcomes = service.http.get("/model/confusion").json()["outcomes"]
    assert sum(outcome["count"] for outcome in outcomes) == 30
    right = sum(o["count"] for o in outcomes if o["label"] == o["predicted"])
    assert service.model()["accuracy"] == service.metrics()["sarstream_accuracy"] == right / 30
    for outcome in outcomes:
        assert (
            len(service.samples(label=outcome["label"], predicted=outcome["predicted"]))
            == outcome["count"]
        )


def test_a_version_holds_whole_operations_only(service):
    first = service.learn(chips(3, seed=9))["model_version"]
    service.add(chips(200))
    service.http.patch("/samples", params={"label": FIRST}, json={"label": "renamed"})
    service.add(chips(100, seed=1, classes=2)[::2], source="more")
    service.http.delete("/samples?source=more&wait=true")
    for version in range(first, service.model()["latest"] + 1):
        counts = service.download(version).counts
        assert sum(counts.values()) in (9, 609, 709)
        assert counts.get("renamed") in (None, 3, 203)
