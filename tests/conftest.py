import pytest
from hypothesis import settings

from tests.needs import DATA, need
from tests.serving import serve

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder that holds mstar/, ucmerced/ and sicd/."""
    need(DATA.is_dir(), f"no public data at {DATA}: set SARSTREAM_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def postgres():
    from tests.postgres import cluster

    # After a crash, it would sync every file of every test's database, which can take minutes.
    with cluster(fsync=False) as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def _server_on_each_database(request, tmp_path_factory):
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    options = ("--publish-seconds", 0.1, *(("--database-url", url) if url else ()))
    with serve(tmp_path_factory.mktemp("store"), *options) as server:
        yield server


@pytest.fixture
def service(_server_on_each_database):
    """A running service with no samples, once on each database."""
    yield (server := _server_on_each_database.emptied())
    assert not server.events("learner failed") + server.events("request failed")
