"""What is on the disk: backups that were cut short, stores that were removed, and free space."""

import lzma
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
from sqlalchemy import event, func, select

from sarstream.errors import SarstreamError
from sarstream.limits import MIB
from sarstream.store import (
    connect_to,
    files,
    open_database,
    retention,
    state,
    tables,
    trash,
    versions,
)
from sarstream.store.backup import copy_store
from sarstream.store.samples import SampleFilter
from sarstream.store.versions import Verdict
from tests.needs import ROOT
from tests.serving import chips, free_port, run, serve, until
from tests.store.test_log import add, read, remove, sample, write

KILLED = """
import os, signal, sqlalchemy, sarstream.cli

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *rest):
    if "INSERT INTO files" in statement:
        os.kill(os.getpid(), signal.SIGKILL)

sarstream.cli.main()
"""


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def fill(database, count, size):
    add(database, *(sample(n) | {"data": noise(size, n)} for n in range(count)))


def publish(connection, size):
    position = state.read(connection).position
    version = versions.add(connection, noise(size), position, {})
    versions.publish(connection, version, position, "f", Verdict())
    versions.save_checkpoint(connection, "f", noise(size))


def kept(connection):
    checkpoints = connection.scalar(select(func.count()).select_from(tables.checkpoints))
    return [row["version"] for row in versions.find(connection, kept=True)], checkpoints


def test_a_backup_that_stops_at_any_statement_is_refused_and_can_be_made_again(where, tmp_path):
    with closing(open_database(tmp_path / "source")) as source:
        add(source, sample(1), sample(2))
        for statement in ("CREATE TABLE samples", "INSERT INTO files", "DROP TABLE unfinished"):

            def stop(_, __, sql, *___, statement=statement):
                if statement in sql:
                    raise KeyboardInterrupt

            with closing(connect_to(where)) as target, pytest.raises(KeyboardInterrupt):
                event.listen(target.engine, "before_cursor_execute", stop)
                copy_store(source, target)
            with pytest.raises(SarstreamError, match="interrupted"):
                open_database(where)
        with closing(connect_to(where)) as target:
            assert copy_store(source, target) == 2
    open_database(where).close()


def test_a_backup_that_was_killed_is_neither_served_nor_restored(tmp_path):
    source, copy = tmp_path / "source", tmp_path / "copy"
    with closing(open_database(source)) as database:
        fill(database, 5, MIB)
    killed = subprocess.run([sys.executable, "-c", KILLED, "backup", copy, "--data-dir", source])
    assert killed.returncode == -signal.SIGKILL
    for command in (("backup", tmp_path / "restored"), ("serve", "--port", free_port())):
        refused = run(*command, "--data-dir", copy)
        assert (refused.returncode, "was interrupted" in refused.stderr) == (1, True)


def test_an_empty_copy_or_one_that_is_cut_short_is_not_restored(tmp_path):
    open_database(copy := tmp_path / "copy").close()  # What release 0.1.0 left if interrupted.
    assert "interrupted" in run("backup", tmp_path / "to", "--data-dir", copy).stderr
    file = copy / "sarstream.db"
    file.write_bytes(file.read_bytes()[:-8192])
    with pytest.raises(SarstreamError, match="a backup"):
        open_database(copy)


def test_a_store_that_was_removed_takes_no_samples_and_is_not_made_again(tmp_path):
    with serve(folder := tmp_path / "store") as server:
        server.learn(chips(2))
        until(lambda: server.events("published"))
        shutil.rmtree(folder)
        refused = server.add(chips(1, seed=1))
        assert (refused.status_code, "has been removed" in refused.text) == (503, True)
        assert server.http.get("/samples").status_code == 503
        assert server.metrics()["sarstream_store_up"] == 0
        assert server.classify(chips(1))["predictions"]
        psutil.Process(server.events("learning")[-1]["pid"]).kill()
        until(lambda: server.events("learner waits for the store"))
        assert not folder.exists()


def test_a_large_file_is_stored_exactly_beside_a_small_one(database):
    given = {2**40: noise(17 * MIB), 3: b"small"}
    write(database, files.add, given)
    assert read(database, lambda c: dict(c.execute(select(tables.files)).all())) == given


def test_versions_stay_until_the_last_sample_is_erased_and_then_the_space_comes_back(database):
    empty = read(database, database.size)
    fill(database, 20, MIB // 2)
    for _ in range(3):
        write(database, publish, MIB)
    remove(database, SampleFilter(ids=[1]))
    remove(database, SampleFilter(), erase=True)
    assert read(database, kept) == ([3, 2, 1], 1)
    write(database, versions.pin, None, 2)
    write(database, trash.empty, None)
    assert read(database, kept) == ([2], 0)
    assert read(database, state.read).serving == 2
    write(database, versions.pin, None, None)
    write(database, trash.empty, None)
    database.purge_deleted()
    assert read(database, kept) == ([], 0)
    assert read(database, database.size) < empty + MIB


def test_pruned_versions_give_their_space_back(tmp_path):
    with closing(open_database(tmp_path)) as database:
        for size in [10 * MIB] * 4 + [1] * retention.NEWEST:
            write(database, publish, size)
        write(database, retention.prune, time.time() + 2 * retention.MONTH)
        assert read(database, database.size) < MIB


def test_a_store_of_release_0_1_0_gives_its_space_back(tmp_path):
    packed = ROOT / "tests/upgrades/0.1.0/sarstream.db.xz"
    (tmp_path / "sarstream.db").write_bytes(lzma.decompress(packed.read_bytes()))
    with closing(open_database(tmp_path)) as database:
        fill(database, 5, MIB)
        remove(database, SampleFilter(), erase=True)
        write(database, versions.pin, None, None)
        write(database, trash.empty, None)
        database.purge_deleted()
        assert read(database, database.size) < MIB / 2


def test_the_learner_forgets_samples_that_were_all_erased(service):
    first = service.learn(chips(3))["model_version"]
    service.emptied()
    assert service.http.get(f"/versions/{first}/file").status_code == 404
    assert service.model()["pending"] == 0
    service.learn(chips(2, seed=1))
    [version] = service.http.get("/versions?kept=true").json()["versions"]
    assert version["samples"] == version["folded"] == 6
