"""PostgreSQL as others have set it up: shared, restricted, or with another encoding."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from sarstream.errors import BadInput, Conflict, NotFound, Unavailable
from sarstream.store import open_database, state
from tests.postgres import execute
from tests.store.test_log import add, read, sample

OLD_WRITER_LOCK, OLD_LEARNER_LOCK = 0x5A25_0001, 0x5A25_0002  # Those of release 0.1.0.


def in_schema(url, name):
    execute(url, f"CREATE SCHEMA {name}")
    return f"{url}?options=-csearch_path%3D{name}"


def hold_the_lock(database):
    with database.learner_lock():
        return True


def test_stores_in_two_schemas_share_no_lock_and_no_sample(postgres, monkeypatch):
    url = postgres.new_database()
    first = in_schema(url, "a")
    execute(url, 'CREATE SCHEMA "B"')
    monkeypatch.setenv("PGOPTIONS", '-c search_path="B"')  # The URL's options come after these.
    with closing(open_database(first)) as a, closing(open_database(url)) as b:
        with a.learner_lock(), a.write(), b.learner_lock():
            add(b, sample("large" * 10**6))
        assert [read(d, state.read).position for d in (a, b)] == [0, 1]
        assert read(a, a.size) < read(b, b.size)
        assert read(b, lambda c: c.scalar(text('SELECT count(*) FROM "B".samples'))) == 1


@pytest.mark.parametrize("schema", [None, "own"])
def test_a_replica_of_release_0_1_0_and_this_one_take_turns(postgres, schema):
    url = postgres.new_database()
    url = in_schema(url, schema) if schema else url
    with closing(open_database(url)) as database, psycopg.connect(url, autocommit=True) as old:

        def old_gets(lock):
            return old.execute("SELECT pg_try_advisory_lock(%s)", [lock]).fetchone()[0]

        with database.learner_lock(), database.write():
            assert not old_gets(OLD_LEARNER_LOCK)
            assert not old_gets(OLD_WRITER_LOCK)
        old.execute("SELECT pg_advisory_lock(%s)", [OLD_LEARNER_LOCK])
        with ThreadPoolExecutor(1) as pool:
            new = pool.submit(hold_the_lock, database)
            with pytest.raises(TimeoutError):
                new.result(0.4)
            old.close()
            assert new.result()


@pytest.mark.parametrize(
    "table", ["alembic_version AS SELECT '0002' AS version_num", "files (name text)"]
)
def test_another_applications_table_is_named_and_the_advice_works(postgres, table):
    execute(url := postgres.new_database(), f"CREATE TABLE {table}")
    with pytest.raises(Conflict, match=f"{table.split()[0]} here belongs to another") as refusal:
        open_database(url)
    _, statement, rest = str(refusal.value).split("`")
    execute(url, statement)
    open_database(url + rest.split()[-1].rstrip(".")).close()


def test_a_role_that_cannot_create_tables_is_told_what_to_grant(postgres):
    url = postgres.new_database()
    execute(url, "CREATE ROLE guest LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(Unavailable, match=r"permission denied for schema public.*GRANT USAGE"):
        open_database(url.replace("test@", "guest@"))
    execute(url, "GRANT USAGE, CREATE ON SCHEMA public TO guest")
    open_database(url.replace("test@", "guest@")).close()


def test_a_read_only_database_and_a_missing_schema_are_named(postgres):
    url = postgres.new_database()
    read_only = f"{url}?options=-c default_transaction_read_only=on"
    with pytest.raises(Unavailable, match="It is read-only"):
        open_database(read_only)
    with pytest.raises(Unavailable, match="CREATE SCHEMA"):
        open_database(f"{url}?options=-csearch_path=misspelt")
    with pytest.raises(NotFound, match="holds no store"):
        open_database(url, create=False)
    open_database(url).close()
    with closing(open_database(read_only)) as database:
        with pytest.raises(Unavailable, match="It is read-only"):
            add(database, sample(1))
        assert read(database, state.read).position == 0


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf_8_is_refused(postgres, encoding):
    url = postgres.new_database(f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    with pytest.raises(BadInput, match=f"{encoding}.*CREATE DATABASE"):
        open_database(url)


def test_the_ways_to_write_a_url_reach_the_same_store(postgres):
    url, (host, port) = postgres.new_database(), postgres.address.split(":")
    name = url.rpartition("/")[2]
    open_database(url).close()
    for other in (
        f"postgres://test:p%40ss/w?rd@{host}:{port}/{name}",
        f"postgresql+psycopg://{host}:{port},{host}:{port}/{name}?user=test",
        f"postgresql://test@/{name}?host={host},{host}&port={port},{port}",
    ):
        open_database(other, create=False).close()
    with pytest.raises(BadInput, match="host:port"):
        open_database("postgresql://test@[::1/name")
