"""No request keeps the others from being answered."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pytest
import uvicorn
from hypothesis import given
from hypothesis import strategies as st
from starlette.responses import Response

from sarstream import limits
from sarstream.api.budget import MemoryBudget
from sarstream.api.middleware import RequestMiddleware
from sarstream.errors import Unavailable
from sarstream.formats import ChipReader
from sarstream.limits import MIB
from sarstream.operations.uploads import in_chunks, is_small
from sarstream.records import upload
from sarstream.settings import ServiceSettings
from tests.api.test_clients import answer
from tests.api.test_limits import begin, png_that_claims
from tests.serving import chips, until


def test_stalled_uploads_leave_room_for_smaller_requests(trained):
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(begin(trained, limits.MAX_BODY_BYTES)).sendall(b"x" * 999)
        assert len(trained.classify(chips(1))["predictions"]) == 3
        assert len(trained.classify(chips(1) * 100)["predictions"]) == 300
    stack = bytes(65 * MIB)  # The room comes back when they leave.
    assert "known format" in trained.http.post("/classify", content=stack).text


@pytest.fixture
def counting():
    """The middleware in this process, where its limits can be changed, before a plain route."""

    async def count(request):
        return Response(str(len(request.scope["body"])))

    app = RequestMiddleware(None, {"/classify": count}, ServiceSettings())
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server.port = listening.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        until(lambda: server.started)
        yield server
        server.should_exit = True
        thread.join()


def test_a_body_that_pauses_gets_a_408_and_the_next_request_gets_its_room(counting, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_PAUSE_SECONDS", 1)
    with begin(counting, limits.MAX_BODY_BYTES) as stalled, begin(counting, 9) as silent:
        stalled.sendall(b"x" * 999)
        unstated = (b"x" * MIB for _ in range(70))
        url = f"http://127.0.0.1:{counting.port}/classify"
        assert httpx.post(url, content=unstated, trust_env=False, timeout=60).json() == 70 * MIB
        assert answer(stalled)[0] == answer(silent)[0] == 408
        assert stalled.recv(1) == b""


def test_a_body_that_trickles_gets_a_408(counting, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_SECONDS", 0.1)
    with begin(counting, 10**6) as slow:
        slow.settimeout(0.05)

        def send_a_byte():
            slow.sendall(b"x")
            with suppress(TimeoutError):
                return slow.recv(12)

        assert until(send_a_byte, 15) == b"HTTP/1.1 408"


NEEDS = st.sampled_from([1, MIB, 2 * MIB, 40 * MIB, 64 * MIB, 100 * MIB, 256 * MIB])


@given(st.lists(st.tuples(NEEDS, st.integers(0, 9)), max_size=40), st.sets(st.integers(0, 39)))
def test_the_budget_is_never_exceeded_or_lost_and_everyone_gets_a_turn(requests, leaving):
    budget, held = MemoryBudget(), []

    async def use(need, turns):
        share = budget.take(need) or await budget.wait(need, 0)
        held.append(need)
        try:
            assert sum(held) <= sum(total for _, total in limits.MEMORY_LANES)
            for _ in range(turns):
                await asyncio.sleep(0)
        finally:
            held.remove(need)
            budget.give_back(share)

    async def run():
        tasks = [asyncio.create_task(use(*request)) for request in requests]
        for position in leaving & set(range(len(tasks))):
            await asyncio.sleep(0)
            tasks[position].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    assert not any(isinstance(outcome, Exception) for outcome in asyncio.run(run()))
    for largest, total in reversed(limits.MEMORY_LANES):
        assert all(budget.take(largest) for _ in range(total // largest))
    assert budget.take(1) is None


def test_a_request_that_cannot_wait_for_room_gets_a_503(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAIT_SECONDS", 0.05)
    budget, need = MemoryBudget(), limits.MAX_BODY_BYTES

    async def run():
        assert budget.take(need)
        first = asyncio.create_task(budget.wait(need, limits.MAX_QUEUED_BYTES))
        await asyncio.sleep(0)
        with pytest.raises(Unavailable):
            await budget.wait(need, 1)
        assert not first.done()
        with pytest.raises(Unavailable):
            await first

    asyncio.run(run())


@pytest.mark.parametrize("path", ["/classify", "/samples?label=a"])
def test_too_many_pixels_are_refused_before_any_chip_is_decoded(trained, path):
    files = [("files", png_that_claims(1024))] * 1025  # Decoding one would give a 422.
    refused = trained.http.post(path, files=files)
    assert (refused.status_code, "pixels. Send it in parts" in refused.text) == (413, True)


def test_a_small_file_of_many_pixels_is_not_decoded_in_the_event_loop():
    assert is_small([upload(png_that_claims(128))])
    assert not is_small([upload(png_that_claims(1024))])


def test_a_short_request_ends_before_the_long_ones_that_came_first():
    ended, chip = [], upload(np.zeros((128, 128)))

    async def work(count, threads):
        done = await in_chunks(list, iter(range(count)), [chip] * count, ChipReader(True), threads)
        assert done == list(range(count))
        ended.append(count)

    async def run():
        with ThreadPoolExecutor(1) as threads:
            await asyncio.gather(*(work(count, threads) for count in (3000, 3000, 5)))

    asyncio.run(run())
    assert ended == [5, 3000, 3000]
