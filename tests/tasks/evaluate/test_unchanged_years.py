"""A night leaves the scores of earlier years' forecasts alone, and must end as if it had scored everything."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from models.regimes.hmm import Hmm
from tasks.evaluate import evaluate_pending
from tasks.prices.encode import encode_pending
from tasks.prices.stored import read_quotes
from tasks.prices.writing import Update, write_updates
from tests.data import sample_prices
from tests.tasks.evaluate.rows import add_forecasts, add_prices, evaluate, metrics
from tests.warehouses import Warehouse, default_models
from warehouse.database import connect
from warehouse.store import work_queue

PRICES = sample_prices(last=1100).reset_index(drop=True)
MODELS = default_models("random_walk", "hmm", "plain_hmm")
NEW_YEAR = int(PRICES.date.searchsorted(pd.Timestamp("2017-01-01")))
STORED = PRICES[:-1]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Rows from late 2016 to the end of 2018, and their scores."""
    path = tmp_path_factory.mktemp("scored") / "warehouse.duckdb"
    with connect(path) as con:
        Warehouse(MODELS, con, A=STORED).nightly(history_years=2.2).evaluate()
    return path


@pytest.fixture
def warehouse(scored, tmp_path):
    with connect(shutil.copy(scored, tmp_path)) as con:
        warehouse = Warehouse(MODELS, con)
        warehouse.run_id = 10
        yield warehouse


def corrected(day):
    prices = STORED.copy()
    prices.loc[day, ["open", "high", "low", "close", "adj_close"]] *= 1.02
    return prices


def change_settings(warehouse):
    warehouse.models = MODELS | {"hmm": Hmm(confidence=0.6)}
    warehouse.next_run()


def replace_rows(warehouse):
    warehouse.models = MODELS | {"random_walk": MODELS["random_walk"].model_copy(update={"horizons": (1, 2)})}
    warehouse.backfill(*PRICES.date[[NEW_YEAR - 5, NEW_YEAR + 5]], replace=True)


def remove_bar(warehouse, day=NEW_YEAR):
    quotes = read_quotes(warehouse.con, ["A"])["A"]
    update = Update(quotes, quotes[np.arange(len(quotes)) != day], {}, {})
    write_updates(warehouse.con, {"A": update}, warehouse.next_run())
    encode_pending(warehouse.con, warehouse.run_id)


def add_late_bar(warehouse):
    remove_bar(warehouse, NEW_YEAR - 2)
    warehouse.evaluate().load(A=STORED).nightly()


CHANGES = {
    "a new bar": lambda warehouse: warehouse.load(A=PRICES).nightly(),
    "a corrected outcome of the year before": lambda warehouse: warehouse.load(
        replace=True, A=corrected(NEW_YEAR + 15)
    ),
    "a removed bar": remove_bar,
    "a late bar": add_late_bar,
    "earlier rows": lambda warehouse: warehouse.backfill(*PRICES.date[[300, 310]]),
    "replaced rows": replace_rows,
    "other settings": change_settings,
}


def scores(warehouse):
    return [
        warehouse.query(f"FROM {table} ORDER BY ALL")
        for table in ("metrics", "leaderboard", "regime_summary")
    ]


@pytest.mark.parametrize("change", CHANGES)
def test_scores_after_a_change_are_those_from_nothing(warehouse, change):
    before = scores(warehouse)
    CHANGES[change](warehouse)
    after = scores(warehouse.evaluate())
    warehouse.con.execute("DELETE FROM metrics")
    work_queue.rows_changed(warehouse.con, ["A"])
    assert after == scores(warehouse.evaluate())
    assert after != before or change == "a late bar"


def test_a_night_rescores_only_the_years_that_its_bar_reaches(warehouse):
    warehouse.con.execute("UPDATE metrics SET n = -1")
    warehouse.load(A=PRICES).nightly().evaluate()
    kept = warehouse.query("SELECT DISTINCT period, horizon > 0 FROM metrics WHERE n = -1 ORDER BY ALL")
    assert kept == [("2016", True), ("2017", True)]


def test_a_bar_that_settles_a_forecast_late_rescores_the_year_of_that_forecast(con):
    dates = pd.to_datetime(["2019-12-30", "2020-01-07"])
    bars = pd.DataFrame({"date": dates, "close": [1.0, 2.0], "adj_close": [1.0, 2.0]})
    bars = add_prices(con, bars=bars)
    add_forecasts(con, bars, "m", target_date=[date(2019, 12, 31), date(2020, 1, 8)])
    evaluate(con)
    con.execute("DELETE FROM metrics")
    work_queue.days_changed(con, {"A": date(2020, 1, 7)})
    evaluate_pending(con, {})
    assert metrics(con, "m", "2019").n["rmse"] == 1
