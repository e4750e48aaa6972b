import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from sarstream.errors import BadInput, Conflict, Unavailable
from sarstream.store import accuracy, history, open_database, state, tables, versions
from sarstream.store.backup import copy_store
from sarstream.store.samples import SampleFilter
from tests.store.test_log import add, read, remove, sample, write


def test_the_migrations_make_the_schema_that_the_code_uses(database):
    with database.read() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_a_store_from_a_newer_release_is_refused_untouched(database, where, tmp_path):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    database.close()

    def files():
        return {path: path.read_bytes() for path in tmp_path.glob("store/*")}

    before = files()
    with pytest.raises(Conflict, match="newer release"):
        open_database(where)
    assert files() == before
    assert read(database, lambda c: c.scalar(text("SELECT * FROM alembic_version"))) == "9999"


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "sarstream.db").write_text("not a database, but long enough to have a header")
    with pytest.raises(BadInput, match=r"sarstream\.db: file is not a database"):
        open_database(tmp_path)


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        history.rebuild(connection, None, "sar", {})
        raise ZeroDivisionError
    assert read(database, state.read).position == 0


def test_a_second_learner_gets_the_lock_only_after_the_first(database, where):
    order, waiting = [], threading.Event()

    def second():
        with closing(open_database(where)) as other:
            waiting.set()
            with other.learner_lock():
                order.append("second")

    with ThreadPoolExecutor(1) as pool:
        with database.learner_lock():
            done = pool.submit(second)
            waiting.wait()
            with pytest.raises(TimeoutError):
                done.result(0.4)
            order.append("first")
        done.result()
    assert order == ["first", "second"]


def test_a_learner_that_has_lost_its_lock_cannot_publish(postgres):
    with closing(open_database(postgres.new_database())) as database:
        with pytest.raises(Unavailable), database.learner_lock() as lock:
            with lock.begin():
                pid = lock.scalar(text("SELECT pg_backend_pid()"))
            read(database, lambda c: c.execute(text(f"SELECT pg_terminate_backend({pid}, 5000)")))
            with database.writing(lock) as connection:
                versions.add(connection, b"", 1, {})
        assert read(database, versions.find) == []


def test_an_erased_samples_bytes_leave_the_files(tmp_path):
    with closing(open_database(tmp_path)) as database:
        add(database, *(sample(f"chip-{n}-of-many " * 40 * n) for n in range(1, 40)))
        remove(database, SampleFilter(ids=[2, 30]), erase=True)
        database.purge_deleted()
        held = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [b"chip-%d-of" % n in held for n in (2, 3, 30)] == [False, True, False]


def test_a_copy_to_the_other_kind_of_database_is_whole(database, where, postgres, tmp_path):
    add(database, sample(1, spacing=(0.2, 0.3)), sample(2, "b"), sample(3))
    remove(database, SampleFilter(ids=[3]))
    write(database, accuracy.record_predictions, {1: ("b", "new")})
    write(database, versions.add, b"model", 4, {"accuracy": None})
    write(database, versions.save_checkpoint, "f", b"checkpoint")

    def contents(connection):
        return {
            n: sorted(connection.execute(select(t)), key=str)
            for n, t in tables.metadata.tables.items()
        }

    other = tmp_path / "copy" if isinstance(where, str) else postgres.new_database()
    with closing(open_database(other)) as target:
        assert copy_store(database, target) == 2
        assert read(target, contents) == read(database, contents)
        assert add(target, sample(9))[0]["id"] == 5
        with pytest.raises(Conflict, match="already holds"):
            copy_store(database, target)
