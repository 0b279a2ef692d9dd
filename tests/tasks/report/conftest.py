import pytest

from tasks.report import write_report
from tests.tasks.report.sample import morning_warehouse, sample_warehouse


@pytest.fixture(scope="session")
def sample():
    return sample_warehouse()


@pytest.fixture(scope="session")
def report(sample, tmp_path_factory):
    return write_report(sample.con, tmp_path_factory.mktemp("report")).parent


@pytest.fixture(scope="session")
def morning():
    return morning_warehouse()


@pytest.fixture(scope="session")
def morning_report(morning, tmp_path_factory):
    return write_report(morning.con, tmp_path_factory.mktemp("morning")).parent
