"""Requests as real clients send them."""

import codecs
import http.client
import json
import shutil
import socket
import subprocess

import msgspec
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from sarstream.api.json_input import parse_array
from sarstream.errors import BadInput
from sarstream.evaluation.simulator import simulate
from tests.needs import need
from tests.serving import chips, until

[(CHIP, LABEL), *_] = chips(1, seed=1)
OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
JAVA = """
import java.net.URI;
import java.net.http.*;
import java.nio.file.Path;

class Post {
    public static void main(String[] args) throws Exception {
        var body = HttpRequest.BodyPublishers.ofFile(Path.of(args[1]));
        var request = HttpRequest.newBuilder(URI.create(args[0])).POST(body).build();
        var answer = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        System.out.print(answer.body());
    }
}
"""


def request(path, body, headers=OFFER, *, chunked=False):
    length = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}{length}\r\n\r\n".encode()
    return head + (b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body) if chunked else body)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def answer(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def test_a_request_that_offers_http2_keeps_its_body(trained):
    expected = 200, trained.classify([(CHIP, None)])
    with connect(trained) as connection:
        for chunked in (False, True):
            whole = request("/classify", CHIP, chunked=chunked)
            for cut in (0, 40, whole.index(b"\r\n\r\n") + 4, 300):
                connection.sendall(whole[:cut])
                trained.http.get("/health/live")  # By now the server has read the first part.
                connection.sendall(whole[cut:])
                assert answer(connection) == expected
        as_json = f"{OFFER}Content-Type: application/json\r\n"
        connection.sendall(request("/model/rebuild", b'{"preset": "misspelt"}', as_json))
        status, problem = answer(connection)
        assert (status, "misspelt" in problem["detail"]) == (422, True)


def test_pipelined_offers_are_each_answered(trained):
    last = request("/classify", CHIP, "Connection: close, Upgrade\r\nUpgrade: websocket\r\n")
    with connect(trained) as connection:
        connection.sendall(request("/classify", CHIP) * 2 + last)
        received = b""
        while received.count(b"HTTP/1.1 ") < 3 or not received.endswith(b"}"):
            received += connection.recv(9999) or pytest.fail("the connection was closed")
        assert received.count(b"HTTP/1.1 200") == 3


@pytest.mark.parametrize("program", ["curl", "java"])
def test_curl_with_http2_and_javas_default_client_are_answered(trained, program, tmp_path):
    found, url = need(shutil.which(program), f"{program} is missing"), f"{trained.url}/classify"
    (tmp_path / "chip").write_bytes(CHIP)
    (tmp_path / "Post.java").write_text(JAVA)
    arguments = {
        "curl": ["--http2", "--noproxy", "*", "--form", "files=@chip", url],
        "java": ["-XX:TieredStopAtLevel=1", "Post.java", url, "chip"],
    }
    done = subprocess.run([found, *arguments[program]], cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout) == trained.classify([(CHIP, None)])


@pytest.mark.parametrize("headers", ["", OFFER])
def test_a_body_shorter_than_its_stated_length_is_not_acted_on(empty, headers):
    before = len(empty.events("request"))
    with connect(empty) as connection:
        connection.sendall(request("/samples?label=a", CHIP + bytes(9), headers)[:-9])
    until(lambda: any(line["status"] == 499 for line in empty.events("request")[before:]))
    assert empty.samples() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_json_may_start_with_a_byte_order_mark(trained, encoding):
    pixels = simulate(1, size=64)[0][0].tolist()
    tensor = {"name": "chips", "datatype": "FP32", "shape": [1, 64, 64], "data": pixels}
    for method, path, body in (
        ("POST", "/classify", {"chips": [{"pixels": pixels}]}),
        ("POST", "/v2/models/sarstream/infer", {"inputs": [tensor]}),
        ("PATCH", f"/samples/{(first := trained.samples()[0])['id']}", {"label": first["label"]}),
    ):
        content = (codecs.BOM_UTF8.decode() + json.dumps(body)).encode(encoding)
        headers = {"content-type": "application/json"}
        marked = trained.http.request(method, path, content=content, headers=headers)
        assert (
            marked.raise_for_status().json() == trained.http.request(method, path, json=body).json()
        )


def test_a_latin_1_file_name_is_named_as_the_cause(empty):
    head = '--b\r\nContent-Disposition: form-data; name="files"; filename="Köln.npy"\r\n\r\n'
    refused = empty.http.post(
        "/samples?label=a",
        content=head.encode("latin-1") + CHIP + b"\r\n--b--\r\n",
        headers={"content-type": "multipart/form-data; boundary=b"},
    )
    assert refused.status_code == 422
    assert refused.json()["detail"].startswith("A file's name is not UTF-8 text (")
    assert "K\ufffdln.npy" in refused.json()["detail"]


NUMBERS = st.floats(allow_infinity=False, allow_nan=False) | st.just(np.nan)


@given(
    arrays.arrays(float, arrays.array_shapes(max_dims=5, max_side=4), elements=NUMBERS),
    st.booleans(),
)
@example(np.arange(90_000.0).reshape(300, 300), True)
def test_a_json_array_is_read_exactly(values, indented):
    text = msgspec.json.format(msgspec.json.encode(values.tolist()), indent=2 if indented else -1)
    np.testing.assert_array_equal(parse_array(msgspec.Raw(text), float), values, strict=True)


@given(
    st.recursive(st.sampled_from([1, 2, "3", "[4]", ",", {}]), lambda x: st.lists(x, max_size=3))
)
@example([[1, 2], [3], [4, 5, 6]])
@example([[1], [], [2]])
@example([[1, [2]], [[3], 4]])
@example([[[1, 2], [3, 4]], [[5, 6, 7, 8]]])
def test_json_that_is_no_rectangle_of_numbers_is_refused(nested):
    try:
        values = parse_array(msgspec.Raw(json.dumps(nested)), float)
    except BadInput:
        values = np.array(nested, object)
        assert not (values.ndim and values.size and all(type(v) is int for v in values.flat))
    else:
        assert values.tolist() == nested
