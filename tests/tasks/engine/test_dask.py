"""The same batches on a Dask scheduler and two workers, all on loopback."""

import psutil
import pytest
from distributed import LocalCluster

from tasks.engine.fill import fill
from tasks.engine.pool import Pool
from tasks.engine.requests import Backfill
from tasks.engine.user_models import load_type
from tests.data import OWN_MODELS, sample_prices
from tests.warehouses import PORTFOLIO_RECORD, Warehouse, assert_same_rows, default_models, with_portfolios

PRICES = {"A": sample_prices(last=500), "B": sample_prices("nasdaq", last=500)}
REQUEST = Backfill(PRICES["A"]["date"][260].date(), refit="daily")


pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
        "silence_logs": 50,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_writes_the_same_rows_even_if_a_worker_is_killed_midway(cluster):
    models = default_models("hmm", "markov_chain")
    doomed = [psutil.Process(cluster.workers[0].pid)]

    def kill_a_worker(label, done, total):
        if done > 0 and doomed:
            doomed.pop().kill()

    remote = Warehouse(models, **PRICES)
    pool = Pool(dask_address=cluster.scheduler_address)
    fill(remote.con, remote.work(), REQUEST, remote.next_run(), pool, kill_a_worker)
    assert not doomed
    assert_same_rows(remote.rows(), Warehouse(models, **PRICES).fill(REQUEST).rows())


def test_a_cluster_writes_the_same_rows_for_portfolios(cluster):
    start, pool = PRICES["A"]["date"][400], Pool(dask_address=cluster.scheduler_address)
    remote, local = (with_portfolios(**PRICES).backfill(start, pool=one) for one in (pool, Pool()))
    assert_same_rows(remote.rows(tables=PORTFOLIO_RECORD), local.rows(tables=PORTFOLIO_RECORD))


def test_a_users_model_runs_on_workers_that_do_not_have_its_file(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODELS)
    models = {name: load_type(f"mine.py:{name}", tmp_path)() for name in ("Momentum", "Mood")}
    local = Warehouse(models, **PRICES).backfill(PRICES["A"]["date"][400])
    (tmp_path / "mine.py").unlink()
    pool = Pool(dask_address=cluster.scheduler_address)
    assert_same_rows(
        Warehouse(models, **PRICES).backfill(PRICES["A"]["date"][400], pool=pool).rows(), local.rows()
    )
