"""A service that meets a version or settings that it cannot use, on both databases."""

import re
from contextlib import closing

import pytest
from sqlalchemy import select, update

from sarstream.records import Figures
from sarstream.store import history, open_database, state, tables, versions
from tests.runtime.misfits import MISFITS, altered
from tests.serving import chips, serve, until

TEST = chips(2, seed=1)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """Yield an open database, and a function that serves it."""
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    with closing(open_database(url or tmp_path)) as database:
        yield database, lambda: serve(tmp_path, *(("--database-url", url) if url else ()))


def models(database):
    with database.read() as connection:
        return dict(connection.execute(select(tables.models)).all())


def publish_as_another_release(database, data):
    with database.write() as connection:
        now, [latest] = state.read(connection), versions.find(connection, limit=1)
        figures = {name: latest[name] for name in Figures.__annotations__}
        version = versions.add(connection, data, now.position, figures)
        versions.publish(connection, version, now.position, now.fingerprint, versions.Verdict())
        return version


def test_a_replica_keeps_its_last_version_says_why_and_deletes_nothing(store):
    database, start = store
    with start() as server:
        good = server.learn(chips(3))["model_version"]
        answers, expected = server.classify(TEST), models(database)
        for change, cause in MISFITS.values():
            data = altered(expected[good], change)
            expected[bad := publish_as_another_release(database, data)] = data
            status = server.model()
            assert (status["version"], status["latest"]) == (good, bad)
            assert status["unreadable"]["version"] == bad
            assert re.search(cause, status["unreadable"]["reason"])
            assert server.classify(TEST) == answers
        assert server.metrics()["sarstream_unreadable_version"] == bad
        assert len(server.events("version unreadable")) == len(MISFITS)
        assert server.http.put("/model/pin", json={"version": bad}).status_code == 422

        with database.write() as connection:  # A replica that can read it pins it.
            versions.pin(connection, None, bad)
        server.learn(chips(1, seed=2))
        assert server.model()["pinned"]
        assert server.classify(TEST) == answers
        assert expected.items() <= models(database).items()

        status = server.http.delete("/model/pin").json()
        assert (status["version"], status["unreadable"]) == (bad + 1, None)


@pytest.mark.parametrize("misfit", ["unknown feature setting", "arrays of another release"])
def test_with_no_usable_model_the_service_starts_and_learns_again(store, misfit):
    database, start = store
    with start() as server:
        pinned = server.learn(chips(3))["model_version"]
        latest = server.learn(chips(3, seed=2))["model_version"]
        server.http.put("/model/pin", json={"version": pinned}).raise_for_status()
    unusable = {n: altered(data, MISFITS[misfit][0]) for n, data in models(database).items()}
    with database.write() as connection:
        for version, data in unusable.items():
            connection.execute(update(tables.models).filter_by(version=version).values(data=data))
        checkpoint = connection.scalar(select(tables.checkpoints.c.data))
        newer = altered(checkpoint, MISFITS["newer format"][0])
        connection.execute(update(tables.checkpoints).values(data=newer))
        connection.execute(update(tables.vectors).values(data=b"ab" * 77))

    with start() as server:
        assert until(lambda: server.model()["version"]) == latest + 1
        assert server.classify(TEST)["model_version"] == latest + 1
        status = server.model()
        assert (status["pinned"], status["unreadable"]["version"]) == (True, pinned)
        assert until(lambda: server.events("published"))[-1]["samples"] == 18
        assert not server.events("learner failed")
    assert unusable.items() <= models(database).items()


def test_settings_from_another_release_stop_only_the_learner_until_a_rebuild(store):
    database, start = store
    with start() as server:
        version = server.learn(chips(3))["model_version"]
    with database.write() as connection:
        history.rebuild(connection, None, "sar", {"engine": {"depth": 3}})

    with start() as server:
        assert "'engine.depth'" in until(lambda: server.model()["error"])
        assert server.classify(TEST)["model_version"] == version
        assert server.add(chips(1, seed=2)).status_code == 200
        server.http.post("/model/rebuild", json={"settings": {}}).raise_for_status()
        status = server.settled()
        assert (status["version"], status["error"]) == (version + 1, None)
