from contextlib import closing

import pytest

from sarstream.store import Database


@pytest.fixture(params=["sqlite", "postgres"])
def where(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "store"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(where):
    with closing(Database.open(where)) as opened:
        yield opened
