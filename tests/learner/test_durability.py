import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import psutil
import pytest

from sarstream.formats import to_npy
from tests.crashes import crash
from tests.needs import need
from tests.serving import chips, free_port, run, serve, until

TEST = chips(3, seed=1)


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "sarstream.db", timeout=30)) as connection, connection:
        return connection.execute(statement).fetchall()


def learner(server):
    return psutil.Process(until(lambda: server.events("learning"))[-1]["pid"])


def test_sigkill_at_random_moments_loses_nothing(tmp_path):
    assert crash(tmp_path, 4) > 0


def test_a_restart_serves_the_same_answers_without_learning_again(tmp_path):
    with serve(tmp_path, "--preset", "sar-paper") as server:
        first = server.learn(chips(5))["model_version"]
        server.learn(chips(5, seed=2))
        server.http.put("/model/pin", json={"version": first})
        before = server.model(), server.classify(TEST)
    refused = run("serve", "--data-dir", tmp_path, "--preset", "sar", "--port", free_port())
    assert refused.returncode == 1
    assert "sarstream rebuild --preset sar" in refused.stderr
    with serve(tmp_path) as server:
        assert (server.model(), server.classify(TEST)) == before
        server.learn(chips(1, seed=3))
        assert server.model()["latest"] == before[0]["latest"] + 1


def test_a_damaged_version_and_checkpoint_are_rebuilt_from_the_log(tmp_path):
    with serve(tmp_path) as server:
        server.learn(chips(5))
        damaged = server.learn(chips(5, seed=2))["model_version"]
    sql(tmp_path, f"UPDATE models SET data = substr(data, 1, 999) WHERE version = {damaged}")
    sql(tmp_path, "UPDATE checkpoints SET data = zeroblob(99)")
    with serve(tmp_path) as server:
        assert server.classify(TEST)["model_version"] != damaged
        assert server.settled()["version"] == damaged + 1
        assert until(lambda: server.events("published"))[-1]["samples"] == 30


def test_a_stalled_learner_blocks_nothing_and_a_dead_one_is_replaced(tmp_path):
    with serve(tmp_path) as server:
        version = server.learn(chips(3))["model_version"]
        until(lambda: sql(tmp_path, "SELECT 1 FROM checkpoints"))  # its last write
        learner(server).suspend()
        assert server.add(chips(3, seed=2)).status_code == 200
        assert server.classify(TEST)["model_version"] == version
        assert server.metrics()["sarstream_pending_changes"] == 9
        assert server.metrics()["sarstream_pending_age_seconds"] > 0
        learner(server).kill()
        assert server.settled()["error"] is None
        assert server.metrics()["sarstream_learner_failures_total"] == 1
        assert server.events("published")[-1]["folded"] == 18


def test_a_failed_publish_answers_202_and_the_last_version_goes_on_serving(tmp_path):
    with serve(tmp_path) as server:
        version = server.learn(chips(3))["model_version"]
        sql(
            tmp_path,
            "CREATE TRIGGER no BEFORE INSERT ON models BEGIN SELECT RAISE(ABORT, 'no!'); END",
        )
        assert server.add(chips(3, seed=2), wait=True).status_code == 202
        assert "no!" in server.model()["error"]
        assert server.classify(TEST)["model_version"] == version
        sql(tmp_path, "DROP TRIGGER no")
        assert server.settled()["error"] is None


def test_sigterm_finishes_the_requests_in_flight(tmp_path):
    with serve(tmp_path) as server:
        server.learn(chips(2))
        data = TEST[0][0]
        head = "POST /samples?label=late&wait=true HTTP/1.1\r\nHost: localhost\r\n"
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(
                f"{head}Expect: 100-continue\r\nContent-Length: {len(data)}\r\n\r\n".encode()
            )
            assert b"100 Continue" in connection.recv(999)
            processes = server.processes
            server.process.send_signal(signal.SIGTERM)
            until(lambda: all(c.status != "LISTEN" for c in processes[0].net_connections()))
            connection.sendall(data)
            assert connection.recv(12) == b"HTTP/1.1 200"
        assert server.process.wait(60) == 0
    assert sql(tmp_path, "SELECT samples FROM classes WHERE label = 'late'") == [(1,)]


@pytest.fixture
def small_disk(tmp_path):
    command = ["mount", "-t", "tmpfs", "-o", "size=24m", "none", tmp_path]
    mounted = shutil.which("mount") and subprocess.run(command, capture_output=True).returncode == 0
    need(mounted, "mounting a small disk needs root on Linux")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_gives_a_507_and_classifying_goes_on(small_disk):
    big = [(to_npy(np.random.default_rng(0).rayleigh(size=(512, 512))), "big")]
    with serve(small_disk / "store") as server:
        server.learn(chips(3))
        with pytest.raises(OSError, match="No space"):
            (small_disk / "ballast").write_bytes(bytes(25 * 2**20))
        refused = server.add(big)
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)
        assert server.classify(TEST)["predictions"]
        assert server.model()["samples"] == 9
        (small_disk / "ballast").unlink()
        server.add(big).raise_for_status()
        assert server.settled()["classes"]["big"] == 1
