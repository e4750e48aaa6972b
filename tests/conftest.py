import pytest
from hypothesis import settings

from tests.needs import DATA, need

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

    with cluster() as running:
        yield running
