from contextlib import closing

import pytest

from sarstream.store import open_database


@pytest.fixture(params=["sqlite", "postgres"])
def where(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "store"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(where):
    with closing(open_database(where)) as opened:
        yield opened
