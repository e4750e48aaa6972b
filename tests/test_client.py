"""Retries, against a server that misbehaves on cue. tests/cli/ runs the client on a real one."""

import http.server
import threading

import pytest

from sarstream import client as module
from sarstream.client import Client
from sarstream.errors import BadInput, NotFound, StoreFull, Unavailable
from tests.serving import free_port

DROP = None  # close the connection without an answer


@pytest.fixture
def scripted(monkeypatch):
    """Return a client whose requests get the given statuses, then the requests and the pauses."""
    script, requests, pauses = [], [], []
    monkeypatch.setattr(module.tenacity.nap.time, "sleep", pauses.append)

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self.headers)
            if (status := script.pop(0)) is not DROP:
                self.send_response_only(status)
                self.send_header("Retry-After", "3")
                self.end_headers()
                self.wfile.write(b'{"samples": []}')

        do_GET = do_POST = do_DELETE = answer

    def start(*statuses, **options):
        script.extend(statuses)
        return Client(f"127.0.0.1:{server.server_port}", **options), requests, pauses

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield start
        server.shutdown()


def test_adding_is_repeated_until_it_is_answered_and_heeds_retry_after(scripted):
    client, requests, pauses = scripted(503, DROP, 502, 202)
    assert client.add([b"chip"], "T72") == {"samples": [], "late": True}
    assert len(requests) == 4
    assert pauses[0] >= 3 > pauses[1]


def test_a_delete_is_repeated_only_when_it_was_surely_not_taken(scripted):
    client, requests, _ = scripted(503, DROP, 200)
    with pytest.raises(Unavailable):
        client.delete_matching(source="feed")
    assert len(requests) == 2


@pytest.mark.parametrize(("status", "error"), [(404, NotFound), (507, StoreFull)])
def test_a_refusal_is_not_repeated(scripted, status, error):
    client, requests, _ = scripted(status, 200)
    with pytest.raises(error, match="Check the URL"):
        client.model()
    assert len(requests) == 1


def test_retries_end(scripted):
    client, requests, _ = scripted(503, 503, 503, 200, retries=2)
    with pytest.raises(Unavailable):
        client.model()
    assert len(requests) == 3


def test_the_key_comes_from_the_environment_and_loopback_is_never_proxied(scripted, monkeypatch):
    monkeypatch.setenv("SARSTREAM_KEY", "secret\n")
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    client, requests, _ = scripted(200)
    client.model()
    assert requests[0]["Authorization"] == "Bearer secret"


def test_an_absent_service_is_named_without_its_password():
    port = free_port()
    with pytest.raises(Unavailable, match=f"http://127.0.0.1:{port}: .*sarstream serve"):
        Client(f"http://ann:secret@127.0.0.1:{port}", retries=0).model()


def test_one_chip_is_not_taken_for_a_list_of_them(scripted):
    with pytest.raises(BadInput, match="in a list"):
        scripted()[0].classify(b"chip")
