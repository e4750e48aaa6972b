import re

from sarstream.runtime.model import Model
from tests.serving import chips

TEST = chips(3, seed=1)


def test_a_pinned_version_serves_while_learning_goes_on(trained):
    before = trained.classify(TEST)
    old = before["model_version"]
    trained.learn(chips(5, seed=3))
    assert trained.classify(TEST, version=old) == before
    assert trained.http.put("/model/pin", json={"version": old}).json()["pinned"]
    assert trained.learn(chips(5, seed=4))["model_version"] == old
    assert trained.classify(TEST) == before
    latest = trained.model()["latest"]
    assert trained.http.delete("/model/pin").json()["version"] == latest > old
    assert trained.classify(TEST)["model_version"] == latest


def test_a_version_that_is_not_kept_is_a_404(trained):
    assert trained.http.put("/model/pin", json={"version": 10**6}).status_code == 404
    assert trained.http.post("/classify?version=1000000", content=TEST[0][0]).status_code == 404


def test_chips_are_scored_before_they_are_learned(trained):
    batch = chips(10, seed=6)
    batch[0] = batch[0][0], next(label for _, label in batch if label != batch[0][1])
    said = [p["label"] for p in trained.classify(batch)["predictions"]]
    trained.learn(batch, source="scored")
    assert [sample["predicted"] for sample in trained.samples(source="scored")] == said
    expected = sum(s == label for s, (_, label) in zip(said, batch, strict=True)) / len(batch)
    newest = trained.http.get("/versions?limit=1").json()["versions"][0]
    assert newest["accuracy"] == trained.model()["accuracy"] == expected < 1


def test_a_downloaded_version_loads_as_a_model(trained):
    model = trained.model()
    file = trained.http.get(f"/versions/{model['version']}/file")
    assert Model.from_bytes(file.content).counts == model["classes"]


def test_metrics_follow_requests_samples_and_the_learner(trained):
    awkward = 'a "b" \\ {戦車}'
    trained.learn([(TEST[0][0], awkward)])
    before = trained.metrics()
    trained.classify(TEST[:1])
    after = trained.metrics()
    for counter in (
        ("sarstream_requests_total", "POST", "/classify", "200"),
        ("sarstream_request_seconds_count", "/classify"),
        ("sarstream_predictions_total", awkward),
        "sarstream_confidence_count",
    ):
        assert after[counter] == before.get(counter, 0) + 1
    assert after["sarstream_samples", awkward] == 1
    assert after["sarstream_model_version"] == trained.model()["version"]
    for name in ("pending_changes", "pending_age_seconds", "learner_failures_total"):
        assert after[f"sarstream_{name}"] == 0
    for name in ("update_seconds", "retrain_seconds", "store_bytes"):
        assert after[f"sarstream_{name}"] > 0
    for name in ("reconstruction_error", "unknown_rate"):
        assert 0 <= after[f"sarstream_{name}"] < 1


def test_routes_are_counted_by_their_pattern(trained):
    for path in ("/samples/999999999", "/nowhere/1"):
        assert trained.http.get(path).headers["content-type"] == "application/problem+json"
    routes = {key[2] for key in trained.metrics() if key[0] == "sarstream_requests_total"}
    assert {"/samples/{id}", "other"} <= routes
    assert not any(route[-1].isdigit() and route != "/v2" for route in routes)


def test_the_api_docs_load_nothing_from_elsewhere(empty):
    links = re.findall(r'(?:src|href)="([^"]+)"', empty.http.get("/docs").text)
    assert len(links) == 3
    assert all(link.startswith("/") and empty.http.get(link).is_success for link in links)
