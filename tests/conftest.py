import gc
import os
import shutil
import tempfile

import pytest
from hypothesis import settings

from flows.prefect.server import prefect_server
from tests.commands import User
from tests.flows.prefect.servers import api_client
from tests.yahoo.fixture import redirected_yahoo, yahoo  # noqa: F401
from warehouse.database import connect
from warehouse.home import Home

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep the developer's own Prefect profile, server and blocks out of every test and command."""
    folder = tempfile.TemporaryDirectory(prefix="regimes-tests-")
    config.add_cleanup(folder.cleanup)
    os.environ["HOME"] = folder.name
    for name in list(os.environ):
        if name.startswith(("PREFECT_API_", "PREFECT_HOME", "PREFECT_PROFILE", "PREFECT_SERVER_DATABASE_")):
            del os.environ[name]


def pytest_collection_finish():
    """Spare the garbage collector from walking all the imported libraries again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def empty_warehouse(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "empty.duckdb"
    connect(path).close()
    return path


@pytest.fixture
def con(empty_warehouse, tmp_path_factory):
    """An empty warehouse. Copying one is quicker than making one."""
    with connect(shutil.copy(empty_warehouse, tmp_path_factory.mktemp("warehouse"))) as connection:
        connection.execute("PRAGMA disable_checkpoint_on_shutdown; SET threads = 1")
        yield connection


@pytest.fixture(scope="session")
def prefect_env(tmp_path_factory):
    """The variables that lead to one Prefect server, shared since it takes seconds to start."""
    before = dict(os.environ)
    with prefect_server(Home(tmp_path_factory.mktemp("prefect")), offline=True) as server:
        names = "PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "PREFECT_HOME"
        variables = {name: os.environ[name] for name in names}
        os.environ.clear()
        os.environ.update(before)
        server.wait()
        yield variables


@pytest.fixture(scope="session")
def prefect_api(prefect_env):
    """An HTTP client of that server."""
    with api_client(prefect_env["PREFECT_API_URL"], prefect_env["PREFECT_API_AUTH_STRING"]) as client:
        yield client


@pytest.fixture
def user(tmp_path, prefect_env, yahoo):  # noqa: F811
    return User(tmp_path, **prefect_env)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A new user who has run the demo, with no Prefect server at hand. What it printed is in `output`."""
    with redirected_yahoo() as stand_in:
        user = User(tmp_path_factory.mktemp("demo"))
        user.output = user("demo")
        assert stand_in.requests == []
    return user
