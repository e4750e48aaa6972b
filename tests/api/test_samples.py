import io

from PIL import Image

from sarstream.client import Client
from tests.serving import chips


def label_of(server, pair, **params):
    return server.classify([pair], **params)["predictions"][0]["label"]


def test_the_next_version_reflects_a_relabel_and_a_delete(trained):
    pair, id = chips(20)[0], trained.samples()[0]["id"]
    answer = trained.http.patch(f"/samples/{id}?wait=true", json={"label": "odd one"})
    assert (answer.status_code, answer.json()["label"]) == (200, "odd one")
    assert label_of(trained, pair) == "odd one"
    assert trained.http.delete(f"/samples/{id}?wait=true").status_code == 200
    assert "odd one" not in trained.classify([pair])["predictions"][0]["scores"]
    assert "odd one" not in trained.model()["classes"]
    for method, body in (("GET", None), ("DELETE", None), ("PATCH", {"label": "a"})):
        assert trained.http.request(method, f"/samples/{id}", json=body).status_code == 404


def test_pages_cover_every_sample_once_in_either_order(trained):
    ids = [sample["id"] for sample in trained.samples(limit=7)]
    assert ids == sorted(set(ids))
    assert len(ids) == trained.http.get("/samples?limit=1").json()["total"] == 60
    newest = trained.http.get("/samples", params={"order": "newest", "cursor": ids[5]}).json()
    assert [sample["id"] for sample in newest["samples"]] == ids[4::-1]


def test_a_bad_feed_is_undone_by_source_and_time(trained):
    trained.learn([(data, "junk") for data, _ in chips(2, seed=5)], source="bad")
    since = trained.samples(source="bad")[0]["arrived"]
    undone = trained.http.delete("/samples", params={"since": since, "wait": True})
    assert undone.json() == {"changed": 6}
    assert {sample["source"] for sample in trained.samples()} == {"first"}


def test_a_class_is_renamed_in_the_model_too(trained):
    pair = chips(20)[0]
    params = {"label": pair[1].upper(), "wait": True}
    assert (
        trained.http.patch("/samples", params=params, json={"label": "new"}).json()["changed"] == 20
    )
    assert label_of(trained, pair) == "new"


def test_a_missing_or_misspelt_condition_deletes_nothing(trained):
    for query in ("", "?wait=true", "?source=first&lable=x"):
        assert trained.http.delete(f"/samples{query}").status_code == 422
    assert trained.model()["samples"] == 60


def test_no_model_serves_once_fewer_than_two_classes_are_left(trained):
    for label in list(trained.model()["classes"])[1:]:
        trained.http.delete("/samples", params={"label": label, "wait": True})
    assert trained.model()["version"] is None
    assert trained.http.post("/classify", content=chips(1)[0][0]).status_code == 409


def test_a_sample_is_shown_as_a_png(trained):
    image = trained.http.get(f"/samples/{trained.samples()[0]['id']}/image")
    assert Image.open(io.BytesIO(image.content)).format == "PNG"


def test_a_wrong_label_is_the_first_suspect(trained):
    trained.learn(chips(40, seed=2))
    victim = trained.samples()[7]
    wrong = next(label for label in trained.model()["classes"] if label != victim["label"])
    trained.http.patch(f"/samples/{victim['id']}?wait=true", json={"label": wrong})
    first = trained.http.get("/samples/suspects").json()["samples"][0]
    assert (first["id"], first["suggested"]) == (victim["id"], victim["label"])


def test_the_suspects_follow_samples_that_come_and_go_between_versions(trained):
    def suspects():
        return trained.http.get("/samples/suspects?limit=1000").json()

    assert suspects()["total"] == 60
    data, label = chips(1, seed=3)[0]
    wrong = next(other for other in trained.model()["classes"] if other != label)
    [added] = trained.learn([(data, wrong)])["samples"]
    assert (suspects()["total"], suspects()["samples"][0]["id"]) == (61, added["id"])
    trained.http.delete(f"/samples/{added['id']}?wait=true")
    assert suspects()["total"] == 60


def test_all_files_can_be_read_a_page_at_a_time(trained):
    with Client(trained.url) as client:
        assert [(file["data"], file["label"]) for file in client.sample_files()] == chips(20)
