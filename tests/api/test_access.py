import json

import pytest

from tests.serving import chips, free_port, run, serve, until

KEYS = {"read": "r-secret", "ingest": "i-secret", "write": "w-secret"}
CHIP = chips(1)[0][0]


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    env = {f"SARSTREAM_{role.upper()}_KEY": key for role, key in KEYS.items()}
    with serve(tmp_path_factory.mktemp("locked"), "--access-log", env=env) as server:
        yield server


def allowed(server, method, path):
    found = set()
    for role, key in (KEYS | {"stranger": "guess", "nobody": None}).items():
        headers = {"authorization": f"Bearer {key}"} if key else {}
        status = server.http.request(method, path, headers=headers).status_code
        assert status != (401 if role in KEYS else 403)
        if status not in (401, 403):
            found.add(role)
    return found


def test_each_key_may_do_only_its_part_on_every_route(locked):
    for pattern, operations in locked.http.get("/openapi.json").json()["paths"].items():
        path = pattern.format(id=1, version=1, model="sarstream")
        for method in operations:
            if "/health/" in path:
                expected = {*KEYS, "stranger", "nobody"}
            elif method == "get" or path.endswith(("/classify", "/infer")):
                expected = {"read", "write"}
            else:
                adds = method == "post" and path in ("/samples", "/pool")
                expected = {"ingest", "write"} if adds else {"write"}
            assert allowed(locked, method, path) == expected, (method, path)


def test_logs_are_json_with_the_request_id_and_hold_no_key_or_pixels(locked):
    body = {"chips": [{"pixels": [[31337] * 9] * 9}]}
    answer = locked.http.post("/samples", json=body, headers={"authorization": "Bearer i-secret"})
    id = answer.headers["x-request-id"]
    [line] = until(lambda: [e for e in locked.events("request") if e["request_id"] == id])
    assert (line["path"], line["status"]) == ("/samples", 422)
    assert all(json.loads(line) for line in locked.log.splitlines())
    assert "secret" not in locked.log
    assert "31337" not in locked.log


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.rebound.example:8000"},
    ],
)
def test_without_keys_another_sites_page_can_neither_add_nor_read(empty, headers):
    assert empty.http.post("/samples?label=a", content=CHIP, headers=headers).status_code == 403
    assert empty.http.get("/samples", headers=headers).status_code == 403
    assert empty.model()["samples"] == 0


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_keys_the_services_own_page_may(empty, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert empty.http.post("/samples?label=a", content=CHIP, headers=headers).status_code == 200


def test_listening_beyond_loopback_needs_a_write_key(tmp_path):
    env = {"SARSTREAM_READ_KEY": "r", "SARSTREAM_WRITE_KEY": ""}
    refused = run(
        "serve", "--host", "0.0.0.0", "--port", free_port(), "--data-dir", tmp_path / "d", env=env
    )
    assert refused.returncode == 1
    assert "export SARSTREAM_WRITE_KEY=$(" in refused.stderr
    assert not (tmp_path / "d").exists()


def test_it_listens_on_loopback_by_default(empty):
    listening = [c for c in empty.processes[0].net_connections() if c.status == "LISTEN"]
    assert [c.laddr.ip for c in listening] == ["127.0.0.1"]


def test_head_is_answered_like_get(locked):
    for path in ("/health/live", "/health/ready", "/v2/health/ready"):
        head, get = locked.http.head(path), locked.http.get(path)
        assert (head.status_code, head.headers["content-length"]) == (200, str(len(get.content)))
    assert allowed(locked, "HEAD", "/model") == {"read", "write"}
