"""A home written by release 0.1.0 opens whole in this one."""

import io
import os
import subprocess
import sys
import tarfile
from datetime import date
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from tests.commands import only_models
from tests.data import currency_prices, sample_prices
from tests.tasks.prices.warehouse import scaled

RELEASE = "5214d9f"
PRICES = sample_prices(last=330)
STEPS = [
    {"A": scaled(PRICES, 1.05, [320])[:-5], "EURUSD=X": currency_prices(330)[1][:-2], "B": PRICES[:-2]},
    {"A": PRICES[:-2], "FALLEN": scaled(PRICES, 0.012, slice(325, None))[:-2], "YOUNG": PRICES[-30:-2]},
]
WRITE = """
import pickle, sys
from pathlib import Path
from tasks.engine.requests import Backfill
from tests.warehouses import Warehouse, default_models
from warehouse import schema
from warehouse.home import Home
from warehouse.publish import publish
from warehouse.working import open_working

assert schema.VERSION == 1
sys.modules["tasks.engine.fill"].is_compiled = lambda: True
home = Home(Path(sys.argv[1]))
with open_working(home, "release") as con:
    warehouse = Warehouse(default_models("random_walk", "jump", "garch"), con)
    for prices in pickle.load(sys.stdin.buffer):
        warehouse.load(replace=True, **prices).nightly(history_years=0.1)
    warehouse.fill(Backfill(prices["A"]["date"].iloc[-1].date(), replace=True)).evaluate()
    con.execute('''INSERT INTO runs (run_id, command, arguments, status, started_at)
        SELECT range + 1, 'run', '', 'completed', now() FROM range(?)''', [warehouse.run_id])
    publish(con, home)
"""


def write_with_release(folder, home):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history, with commit {RELEASE}, is not here")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    steps = io.BytesIO()
    pd.to_pickle(STEPS, steps)
    # Without compiling, so short a history is quicker.
    environment = os.environ | {"PYTHONPATH": str(folder), "NUMBA_DISABLE_JIT": "1"}
    subprocess.run(
        [sys.executable, "-c", WRITE, home], input=steps.getvalue(), cwd=folder, env=environment, check=True
    )


def tables(database):
    with duckdb.connect(database, read_only=True) as con:
        names = con.execute("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
        names = {*names, ("main.regimes_hindsight",)}  # once a table, now a view
        return {name: con.execute(f"FROM {name} ORDER BY ALL").df() for (name,) in names}


def test_every_stored_row_is_kept_and_those_built_on_wrong_cleaning_are_flagged(user, tmp_path):
    write_with_release(tmp_path / "release", user.home)
    user.configure(only_models("random_walk", "garch", "jump"))
    user.env |= {"REGIMES_HEADLINE": "jump", "REGIMES_HISTORY_YEARS": "0.1"}
    before = tables(user.home / "market.duckdb")
    assert len(before["main.regimes_hindsight"])
    assert len(before["main.archived_forecasts"]) and before["store.forecasts"].flagged.any()
    assert "the version of garch, jump, random_walk changed" in user.inline("status").stdout

    user.inline("add", "A")
    migrated = tables(user.home / "market.duckdb")
    for name, rows in before.items():
        if name not in ("store.meta", "store.pending"):
            pd.testing.assert_frame_equal(migrated[name][rows.columns], rows, obj=name)

    user.imports("A", PRICES)
    user.inline("run")
    after = tables(user.home / "market.duckdb")
    for name in ("store.regimes", "store.forecasts"):
        old, kept = before[name], after[name][after[name].run_id <= before[name].run_id.max()]
        kept = kept[old.columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(kept.drop(columns="flagged"), old.drop(columns="flagged"))
        wrong = (old.symbol == "EURUSD=X") | ((old.symbol == "FALLEN") & (old.date >= PRICES.date[325]))
        assert list(kept.flagged) == list(old.flagged | wrong)
    assert user.query("SELECT max(date) FROM regimes WHERE symbol = 'A'") == [(date(2018, 12, 31),)]
    assert user.query("SELECT count(DISTINCT settings_hash) FROM fits WHERE model = 'random_walk'") == [(2,)]
