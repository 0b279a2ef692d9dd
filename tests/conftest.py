import os

import pytest
from hypothesis import settings

from warehouse.database import connect

os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def con():
    """An empty warehouse in memory."""
    with connect() as connection:
        yield connection
