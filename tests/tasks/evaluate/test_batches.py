import numpy as np
import pytest

from tasks.evaluate import batches, evaluate_pending
from tests.data import sample_prices
from tests.tasks.evaluate.rows import add_forecasts, add_prices, add_regimes, evaluate
from warehouse.store import work_queue

DERIVED = ("metrics", "leaderboard", "regime_summary", "coverage", "regime_spells", "current_forecasts")


def derived(con):
    return {table: con.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in DERIVED}


@pytest.fixture
def three_symbols(con):
    rng = np.random.default_rng(0)
    for symbol, name, length in (("A", "sp500", 400), ("B'; --", "nasdaq", 300), ("C", "sp500", 40)):
        bars = add_prices(con, symbol, sample_prices(name, length))
        days = rng.permutation(length)
        add_forecasts(
            con, bars, "combined", days=days, expected_return=rng.normal(0, 0.001, length), volatility=0.01
        )
        add_regimes(con, bars, "hmm", rng.integers(2, size=length), days=days)


@pytest.mark.parametrize("size", ["batches.BATCH_ROWS", "stored_rows.PART_ROWS"])
def test_rows_depend_neither_on_the_batches_nor_on_an_earlier_run(con, three_symbols, monkeypatch, size):
    evaluate(con)
    together = derived(con)
    monkeypatch.setattr(f"tasks.evaluate.{size}", 1)
    evaluate(con)
    assert derived(con) == together
    assert {row[0] for row in together["metrics"]} == {"A", "B'; --", "C"}
    assert not work_queue.waiting(con, "evaluate")


def test_an_interrupted_evaluation_leaves_its_debts_to_the_next(con, three_symbols, monkeypatch):
    def interrupt(label, done, total):
        if done == 1:
            raise KeyboardInterrupt

    evaluate(con)
    whole = derived(con)
    monkeypatch.setattr(batches, "BATCH_ROWS", 1)
    monkeypatch.setattr(batches, "WRITE_ROWS", 1)
    work_queue.add(con, ["A", "B'; --", "C"], "evaluate")
    with pytest.raises(KeyboardInterrupt):
        evaluate_pending(con, {}, interrupt)
    assert list(work_queue.waiting(con, "evaluate")) == ["B'; --", "C"]
    evaluate_pending(con, {})
    assert derived(con) == whole


@pytest.mark.parametrize("tables", [("store.forecasts", "store.regimes"), ("prices", "store.days")])
def test_scores_go_with_the_rows_or_bars_behind_them(con, three_symbols, tables):
    evaluate(con)
    for table in tables:
        con.execute(f"DELETE FROM {table}")
    evaluate(con)
    found = derived(con)
    assert found["metrics"] == found["leaderboard"] == found["regime_summary"] == found["coverage"] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [1, 2, 3, 60])
def test_a_price_that_never_moves_gives_only_finite_scores_once_each(con, length):
    bars = add_prices(con, bars=sample_prices(last=length).assign(close=5.0, adj_close=5.0))
    zeros = dict.fromkeys(("volatility", "q01", "q05", "q25", "q50", "q75", "q95", "q99"), 0.0)
    add_forecasts(con, bars, "m", expected_return=0.01, origin="live", **zeros)
    for model in ("hmm", "plain_hmm"):
        add_regimes(con, bars, model, np.arange(length) % 2)
    evaluate(con)
    found = con.execute("FROM metrics").fetchall()
    assert np.isfinite([(row[5], row[7] or 0) for row in found]).all()
    assert len({row[:5] for row in found}) == len(found) > 0
