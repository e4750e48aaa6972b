import pytest

from tests.serving import chips, serve


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("store")) as server:
        yield server


@pytest.fixture
def empty(_server):
    """A running service with no samples and no model."""
    return _server.emptied()


@pytest.fixture
def trained(empty):
    """A running service that has learned `chips(20)`."""
    empty.learn(chips(20), source="first")
    return empty
