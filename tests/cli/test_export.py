"""An export that is sent again gives the same samples."""

import pytest

from sarstream.client import Client
from sarstream.records import upload
from tests.serving import chips, run, serve

LABELS = "'-2", "-2", "soft\u00adhyphen", "NA", "1.0", "../=戦車"


def records(client):
    kept = "data", "label", "role", "name", "source", "scale", "band", "meta", "arrived"
    return sorted([file[key] for key in kept] for file in client.sample_files())


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    store = tmp_path_factory.mktemp("live")
    data = iter(data for data, _ in chips(3))
    with serve(store) as server, Client(server.url) as client:
        meta = {"pass": " =1\n", "label": ""}
        named = [upload(next(data), f"{y}.npy", y, source="-feed", meta=meta) for y in LABELS]
        client.add_uploads(named)
        client.add_uploads([upload(next(data), label="NA", scale="amplitude")], role="check")
        client.add_uploads([upload(next(data), "b.npy", band="1")], role="pool")
        yield server, store, records(client)


def test_the_round_trip_keeps_everything(live, tmp_path):
    server, store, expected = live
    run("export", tmp_path / "a", "--url", server.url).check_returncode()
    run("export", tmp_path / "b", "--data-dir", store).check_returncode()
    assert (tmp_path / "a/manifest.csv").read_bytes() == (tmp_path / "b/manifest.csv").read_bytes()
    with serve(tmp_path / "store") as other, Client(other.url) as client:
        sent = run("send", tmp_path / "a", "--url", other.url, "--no-wait")
        assert sent.returncode == 0, sent.stderr
        assert records(client) == expected
        again = run(
            "send", "--manifest", tmp_path / "b/manifest.csv", "--url", other.url, "--no-wait"
        )
    assert "0 new, 8 duplicates" in again.stdout


def test_two_places_to_read_from_are_refused(tmp_path):
    refused = run("export", tmp_path, "--url", "http://127.0.0.1:1", "--data-dir", tmp_path)
    assert (refused.returncode, "--data-dir has no use" in refused.stderr) == (1, True)
