"""History, undo and the trash over HTTP, on both databases."""

import time
from contextlib import closing

from sqlalchemy import update

from sarstream.client import Client
from sarstream.limits import TRASH_SECONDS
from sarstream.store import open_database, tables
from tests.serving import chips, serve, until

CHIPS = chips(6)
FIRST, SECOND, THIRD = sorted({label for _, label in CHIPS})


def relabel(service, old, new, **params):
    params = {"label": old, "wait": True} | params
    return service.http.patch("/samples", params=params, json={"label": new})


def test_each_request_is_one_operation_and_its_log_line_says_the_same(service):
    version = service.learn(CHIPS, source="feed")["model_version"]
    service.learn(CHIPS)  # It changes nothing.
    relabel(service, FIRST, "renamed")
    relabel(service, "renamed", SECOND)
    service.http.delete("/samples", params={"label": THIRD, "since": "20200101"})
    service.http.put("/model/pin", json={"version": version})
    service.http.delete("/model/pin")
    service.http.post("/model/rebuild")
    operations = service.history(limit=7)[::-1]
    assert [(o["kind"], o["count"], o["conditions"]) for o in operations] == [
        ("add", 18, {"source": "feed"}),
        ("relabel", 6, {"label": FIRST}),
        ("merge", 6, {"label": "renamed"}),
        ("delete", 6, {"label": THIRD, "since": "2020-01-01T00:00:00Z"}),
        ("pin", 0, {}),
        ("unpin", 0, {}),
        ("rebuild", 0, {}),
    ]
    for operation, line in zip(operations, service.events("operation")[-7:], strict=True):
        assert operation.items() <= line.items()
    assert service.history(limit=2, cursor=operations[2]["id"]) == operations[1::-1]
    assert service.history(kind="merge", limit=1) == [operations[2]]


def test_deleted_samples_show_nowhere_until_an_undo_brings_them_back(service):
    service.learn(CHIPS)
    before = service.samples()
    deleted = service.http.delete("/samples", params={"label": FIRST, "wait": True})
    id = next(sample["id"] for sample in before if sample["label"] == FIRST)
    for path in ("", "/image", "/file"):
        assert service.http.get(f"/samples/{id}{path}").status_code == 404
    for listing in ("?role=any", "/files?role=any", "/suspects"):
        assert len(service.http.get(f"/samples{listing}").json()["samples"]) == 12
    assert service.download(service.model()["version"]).classes == (SECOND, THIRD)
    assert service.http.get("/trash").json()["samples"] == 6

    assert service.undo(deleted).json() == {"changed": 6, "skipped": 0}
    assert service.samples() == before
    assert service.download(service.model()["version"]).counts == service.model()["classes"]
    history = service.http.get(f"/samples/{id}").json()["history"]
    assert [event["kind"] for event in history] == ["undo", "delete", "add"]


def test_an_old_undo_leaves_alone_what_has_changed_since(service):
    added = service.add(CHIPS)
    relabel(service, FIRST, "corrected")
    assert service.undo(added).json() == {"changed": 12, "skipped": 6}
    assert service.model()["classes"] == {"corrected": 6}


def test_what_was_erased_cannot_be_undone(service):
    ids = [receipt["id"] for receipt in service.learn(CHIPS)["samples"]]
    with Client(service.url) as client:
        client.delete(ids[0], erase=True)
        client.delete(ids[1])
        assert client.empty_trash() == 1
        emptied, deleted, erased = (operation["id"] for operation in service.history(limit=3))
        assert client.undo(deleted) == {"changed": 0, "skipped": 1}
    for id in (emptied, erased):
        assert service.http.post(f"/history/{id}/undo").status_code == 409


def test_no_version_answers_once_every_sample_is_erased(service):
    first = service.learn(CHIPS)["model_version"]
    service.learn(chips(1, seed=1))
    service.classify(CHIPS[:1], version=first)
    answer = service.emptied().http.post(f"/classify?version={first}", content=CHIPS[0][0])
    assert answer.status_code == 404


def test_a_bulk_edit_can_insist_on_the_count_that_its_user_saw(service):
    service.add(CHIPS)
    assert relabel(service, FIRST, "x", expect=5).status_code == 409
    assert service.http.delete("/samples", params={"label": FIRST, "expect": 7}).status_code == 409
    assert relabel(service, FIRST, "x", expect=6).json() == {"changed": 6}


def test_versions_that_learned_a_sample_are_outdated_once_it_is_deleted(service):
    early = service.learn(CHIPS)["model_version"]
    late = service.learn(chips(1, seed=1))
    service.http.delete(f"/samples/{late['samples'][0]['id']}?wait=true")
    found = service.http.get("/versions?limit=3").json()["versions"]
    assert [(v["version"], v["outdated"]) for v in found] == [
        (early + 2, False),
        (early + 1, True),
        (early, False),
    ]


def test_the_trash_keeps_its_bytes_for_seven_days_and_the_key_is_recorded(tmp_path):
    keys = {"SARSTREAM_WRITE_KEY": "w", "SARSTREAM_INGEST_KEY": "i"}
    with serve(tmp_path, env=keys) as server:
        server.http.headers["Authorization"] = "Bearer i"
        server.add(CHIPS[:2])
        assert server.http.post("/history/1/undo").status_code == 403
        server.http.headers["Authorization"] = "Bearer w"
        server.http.delete("/samples?since=2020-01-01")
        assert [operation["key"] for operation in server.history()] == ["write", "ingest"]
    with closing(open_database(tmp_path)) as database, database.write() as connection:
        for id, margin in ((1, -60), (2, 600)):
            deleted = time.time() - TRASH_SECONDS + margin
            connection.execute(update(tables.trash).filter_by(id=id).values(deleted=deleted))
    with serve(tmp_path) as server:
        until(lambda: server.events("operation"))
        assert server.http.post("/history/2/undo").json() == {"changed": 1, "skipped": 1}
    held = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [data[-500:-400] in held for data, _ in CHIPS[:2]] == [False, True]
