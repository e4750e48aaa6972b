import io
import socket
import struct
import sys
import zlib
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from sarstream import limits
from sarstream.formats import to_npy
from tests.needs import need
from tests.serving import chips, serve, until


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A service that may map only 1 GiB more than it needs at rest."""
    if sys.platform != "linux":
        pytest.skip("memory caps need Linux")
    with serve(tmp_path_factory.mktemp("capped")) as server:
        server.learn(chips(3))
        main = server.processes[0]
        main.rlimit(psutil.RLIMIT_DATA, (main.memory_info().data + 2**30,) * 2)
        main.rlimit(psutil.RLIMIT_NOFILE, (main.rlimit(psutil.RLIMIT_NOFILE)[1],) * 2)
        yield server


def begin(server, length, path="/classify", headers=""):
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{headers}\r\n"
    connection.sendall(head.encode())
    return connection


def png_that_claims(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(999)))
        + chunk(b"IEND", b"")
    )


def npy_that_claims(*shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue() + bytes(64)


@pytest.mark.parametrize(
    ("path", "most"),
    [("/samples", limits.MAX_BODY_BYTES), ("/model/rebuild", limits.MAX_SMALL_BODY_BYTES)],
)
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(capped, path, most):
    with begin(capped, most + 1, path) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(capped):
    endless = (bytes(limits.MIB) for _ in range(300))
    assert capped.http.post("/classify", content=endless).status_code == 413


HOSTILE = {
    "a PNG that claims a scene": lambda: png_that_claims(60_000),
    "an array that claims a scene": lambda: npy_that_claims(10**5, 10**5),
    "a stack that claims a billion chips": lambda: npy_that_claims(10**9, 64, 64),
    "too many chips": lambda: to_npy(np.ones((limits.MAX_CHIPS + 1, 8, 8), np.uint8)),
    "millions of JSON chips": lambda: b'{"chips": [' + b"{}," * 20_000_000 + b"{}]}",
    "millions of metadata keys": lambda: (
        b'{"chips": [{"meta": {' + b'"a":"",' * 9_000_000 + b"}}]}"
    ),
    "millions of JSON rows": lambda: (
        b'{"chips": [{"pixels": [' + b"[[0]]," * 4_000_000 + b"[[0]]]}]}"
    ),
    "millions of JSON pixels": lambda: b'{"chips": [{"pixels": [[' + b"0," * 30_000_000 + b"0]]}]}",
}


@pytest.mark.parametrize("case", HOSTILE)
def test_input_past_a_limit_is_refused_within_the_memory_cap(capped, case):
    assert capped.http.post("/samples?label=a", content=HOSTILE[case]()).status_code in (413, 422)
    assert capped.model()["samples"] == 9


def test_a_request_at_the_limits_fits_within_the_memory_cap(capped):
    stack = np.random.default_rng(0).integers(0, 255, (limits.MAX_CHIPS, 160, 160), np.uint8)
    answer = capped.http.post("/classify?top=1", content=to_npy(stack))
    assert len(answer.json()["predictions"]) == limits.MAX_CHIPS


def test_too_many_requests_in_flight_get_a_503_with_retry_after(capped):
    resource = pytest.importorskip("resource")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (need(most > 2000 and most, "too few files"), most))
    with ExitStack() as stack:
        for _ in range(limits.MAX_REQUESTS_IN_FLIGHT):
            held = stack.enter_context(begin(capped, 10, headers="Expect: 100-continue\r\n"))
            # It is in flight once its body is asked for. An earlier probe could take its place.
            assert held.recv(12) == b"HTTP/1.1 100"
        assert capped.http.get("/model").status_code == 503
        assert capped.http.get("/model").headers["retry-after"] == "1"
        assert capped.http.get("/health/live").is_success
    until(lambda: capped.http.get("/model").is_success)
