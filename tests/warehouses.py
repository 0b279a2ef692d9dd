"""Building small warehouses without Prefect, and comparing them."""

from datetime import date
from unittest.mock import patch

import pandas as pd

from models.registry import FORECASTER, HEADLINE, REGISTRY, model_type
from tasks.engine import catalog
from tasks.engine.fill import fill
from tasks.engine.pool import Pool
from tasks.engine.requests import Backfill, Nightly
from tasks.engine.stages import Work
from tasks.evaluate import evaluate_pending
from tasks.portfolios.market import keep_up
from tasks.prices.encode import encode_pending
from tasks.prices.importing import import_prices
from tasks.prices.incoming import PriceSeries
from warehouse.database import connect
from warehouse.store import portfolios
from warehouse.store.portfolios import Holding, Portfolio
from warehouse.store.summaries import summarise_pending
from warehouse.store.symbols import tracked

RECORD = ("model_regimes", "forecasts", "regime_probabilities", "regime_transitions")


SYMBOL_MODELS, PORTFOLIO_MODELS = (
    [name for name in REGISTRY if model_type(name).scope == scope] for scope in ("symbol", "portfolio")
)
PORTFOLIO_RECORD = ("store.portfolio_risk", "store.risk_contributions", "store.portfolio_regimes")


def default_models(*names):
    return {name: model_type(name)() for name in names or REGISTRY}


def with_portfolios(**prices):
    """Every portfolio model and what they need, on `market` and on a long-short book that changes in late 2018."""
    warehouse = Warehouse(catalog.with_needed(default_models(), PORTFOLIO_MODELS), market=True, **prices)
    holdings = [
        Holding(date(2018, 1, 2), "A", 0.7),
        Holding(date(2018, 1, 2), "B", 0.3),
        Holding(date(2018, 12, 3), "A", 0.9),
        Holding(date(2018, 12, 3), "B", -0.4),
    ]
    portfolios.store(warehouse.con, Portfolio("book", "XNYS", "USD"), holdings, {})
    return warehouse


def in_memory():
    """An empty warehouse without its columns' comments, which are half the work of making one."""
    with patch("warehouse.schema._comment"):
        return connect().execute("SET threads = 1")


class Warehouse:
    """The engine on a database in memory, or on the connection given."""

    def __init__(self, models=None, con=None, market=False, **prices):
        self.market = market
        self.con = con or in_memory()
        self.models = models or default_models()
        self.run_id = 0
        if prices:
            self.load(**prices)

    def next_run(self):
        self.run_id += 1
        catalog.register(self.con, self.models, HEADLINE, FORECASTER)
        return self.run_id

    def load(self, replace=False, **prices):
        series = [PriceSeries(symbol, bars.reset_index(drop=True)) for symbol, bars in prices.items()]
        import_prices(self.con, series, self.next_run(), replace=replace)
        encode_pending(self.con, self.run_id)
        return self

    def work(self, *chosen):
        return Work(self.models, tracked(self.con), portfolios.names(self.con), chosen)

    def fill(self, request, pool=None):
        if self.market:
            keep_up(self.con)
        self.filled = fill(self.con, self.work(), request, self.next_run(), pool or Pool())
        return self

    def nightly(self, history_years=0, pool=None):
        return self.fill(Nightly(history_years), pool)

    def backfill(self, start, end=None, pool=None, **options):
        return self.fill(Backfill(start.date(), end and end.date(), **options), pool)

    def evaluate(self):
        summarise_pending(self.con)
        evaluate_pending(self.con, self.models)
        return self

    def query(self, sql, *parameters):
        return self.con.execute(sql, parameters).fetchall()

    def rows(self, **options):
        return rows(self.con, **options)


def rows(con, through="9999-01-01", ignore=("run_id",), tables=RECORD):
    """Whole tables in a fixed order, for comparing."""
    frames = {}
    for table in tables:
        frame = con.execute(f"FROM {table} ORDER BY ALL").df().drop(columns=list(ignore), errors="ignore")
        frames[table] = frame[frame["date"] <= through].reset_index(drop=True) if "date" in frame else frame
    return frames


def assert_same_rows(some, others):
    assert any(len(frame) for frame in some.values())
    for table, frame in some.items():
        pd.testing.assert_frame_equal(frame, others[table], check_exact=True, obj=table)
