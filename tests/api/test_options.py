"""Every condition and option means what it says, or is refused."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from sarstream.client import Client
from sarstream.errors import BadInput
from sarstream.records import upload
from tests.serving import chips

CHIP = chips(1, seed=9)[0][0]


def routes(server):
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        url = re.sub(r"\{\w+\}", "1", path.replace("{model}", "sarstream"))
        yield from ((method, url, route) for method, route in methods.items())


def test_every_route_refuses_an_unknown_or_repeated_option_and_an_unwanted_body(trained):
    before = trained.history(limit=1)
    for method, url, route in routes(trained):
        queries = {"scael=db": "no option `scael`"}
        for option in route.get("parameters", ()):
            if option["in"] == "query" and option["schema"].get("type") != "array":
                queries[f"{option['name']}=1&{option['name']}=1"] = "given 2 times"
        for query, cause in queries.items():
            answer = trained.http.request(method, f"{url}?{query}")
            assert (answer.status_code, cause in answer.text) == (422, True), (method, url, query)
        if "requestBody" not in route:
            assert "no body" in trained.http.request(method, url, json={"label": "a"}).text
    assert trained.history(limit=1) == before


def test_a_date_in_any_iso_form_is_that_date(trained):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    for form in ("%Y%m%d", "%Y-%m-%d", "%Y%m%dT%H%M%SZ", "%Y-%m-%d %H:%M:%S.%f-01:00"):
        time = tomorrow.strftime(form)
        assert trained.http.delete("/samples", params={"since": time}).json() == {"changed": 0}
        assert len(trained.samples(until=time)) == 60


@pytest.mark.parametrize(
    "query",
    [
        *(f"since={t}" for t in ("2020", "1701011200", "0", "", "2020-01-01T09.5", "2020-13-01")),
        "since=2020-01-01T09:00+02:00",  # The + arrives as a space.
        "role=train",
        "role=any",
        "role=trash",
        "sha256=abc",
    ],
)
def test_a_condition_that_is_unclear_deletes_nothing(trained, query):
    assert trained.http.delete(f"/samples?{query}").status_code == 422
    assert trained.model()["samples"] == 60


def test_a_body_has_no_field_that_is_ignored(trained):
    for method, url, body in (
        ("PATCH", "/samples?source=first", {"label": "a", "source": "other"}),
        ("PUT", "/model/pin", {"version": 1, "until": "tomorrow"}),
    ):
        assert trained.http.request(method, url, json=body).status_code == 422
    assert trained.http.post("/classify?name=a", files={"files": CHIP}).status_code == 422


def test_samples_are_found_by_their_metadata_name_and_hash(empty):
    (first, _), (second, _), (third, _) = chips(1)
    empty.http.post("/samples?label=a&name=one.npy&meta.sensor=S1&meta.id=7", content=first)
    with Client(empty.url) as client:
        client.add([second], "b", meta={"sensor": "S1", "pass": "déjà & co"}, role="check")
        then = "2026-05-04T03:02:01.500000Z"
        client.add_uploads(
            [upload(third, 'a "b"\n', "b", source="s", meta={"id": "8"}, arrived=then)]
        )

        def ids(**conditions):
            return [sample["id"] for sample in client.samples(**conditions)]

        one, two, three = client.samples(role="any")
        assert one["meta"] == {"sensor": "S1", "id": "7"}
        assert (three["name"], three["source"], three["arrived"]) == ('a "b"\n', "s", then)
        assert ids(meta={"sensor": "S1"}) == ids(name="one.npy") == [one["id"]]
        assert ids(meta={"sensor": "S1", "pass": "déjà & co"}, role="any") == [two["id"]]
        assert ids(sha256=three["sha256"].upper()) == [three["id"]]
        assert ids(meta={"sensor": "s1"}) == ids(meta={"id": "7"}, label="b") == []
        with pytest.raises(BadInput, match="`source` is None"):
            client.delete_matching(label="a", source=None)
        assert client.delete_matching(meta={"id": "8"}) == 1


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"meta": {str(n): "" for n in range(33)}}, "over 32 keys"),
        ({"meta": {"": "a"}}, "1 to 64"),
        ({"meta": {"k": "a" * 1025}}, "meta.k holds"),
        ({"meta": {"k": 1}}, "Expected `str`"),
        ({"source": "\0"}, "source holds NUL"),
        ({"arrived": "2999-01-01"}, "cannot have arrived"),
    ],
)
def test_details_past_their_limits_are_refused(empty, details, cause):
    form = {"details": json.dumps(details), "label": "a"}
    assert cause in empty.http.post("/samples", files={"files": CHIP}, data=form).json()["detail"]
    assert empty.model()["samples"] == 0
