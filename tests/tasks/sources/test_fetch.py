import os
import subprocess
import sys

import pytest
from curl_cffi.requests import Session

from tasks.sources import downloads
from tasks.sources import fetch as fetch_module
from tasks.sources.fetch import Fetched, fetch_prices
from tasks.sources.settings import Sources
from tests.data import sample_prices
from tests.tasks.prices.warehouse import assert_stored, findings
from warehouse.errors import RunError
from warehouse.store import work_queue

PRICES = sample_prices(last=300)


def test_the_first_fetch_takes_all_history_and_the_next_only_recent_bars(con, yahoo, fetch):
    yahoo.list("AAA", PRICES[:-2])
    assert fetch("AAA") == Fetched(298)
    yahoo.list("AAA", PRICES)
    assert fetch("AAA") == Fetched(2)
    assert yahoo.asked("AAA") == ["whole", "recent"]
    assert_stored(con, "AAA", PRICES)
    assert con.execute("FROM symbols").fetchall() == [
        ("AAA", "yahoo", "XNYS", "America/New_York", 252, "USD", True, "price")
    ]


def test_fetching_again_changes_nothing_and_leaves_no_work(con, yahoo, fetch, tmp_path):
    yahoo.list("AAA", PRICES)
    fetch("AAA")
    con.execute("DELETE FROM store.pending")
    assert fetch_prices(con, ["AAA"], 2, Sources(), tmp_path / "cache") == Fetched(0)
    assert not work_queue.waiting(con, "encode") | work_queue.waiting(con, "publish")


def test_an_unknown_symbol_is_recorded_until_it_works_and_the_rest_go_on(con, yahoo, fetch, caplog, capfd):
    yahoo.list("AAA", PRICES)
    for _ in range(2):
        assert list(fetch("NOPE", "AAA").failed) == ["NOPE"]
    assert_stored(con, "AAA", PRICES)
    assert findings(con) == [("NOPE", None, "fetch_failed")]
    yahoo.list("NOPE", PRICES)
    assert fetch("NOPE", "AAA") == Fetched(300)
    assert findings(con) == []
    assert not caplog.records
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("count", [1, 40])
def test_with_no_network_the_fetch_fails_and_says_so(con, yahoo, fetch, count):
    yahoo.go_offline()
    with pytest.raises(RunError, match="cannot reach Yahoo: the connection failed"):
        fetch("A/B", *(f"S{number}" for number in range(count)))
    assert findings(con) == []


def test_a_child_process_reaches_the_stand_in(yahoo, tmp_path):
    yahoo.list("AAA", PRICES)
    script = """if True:
        import yfinance, curl_cffi.requests
        assert curl_cffi.requests.Session.request.__name__ == "request_locally"
        yfinance.set_tz_cache_location("cache")
        print(len(yfinance.Ticker("AAA").history(period="max")))"""
    environment = os.environ | {"YF_DISABLE_CURL_CFFI": "1"}
    child = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert child.stdout.strip() == b"300", child.stderr


def test_covariates_go_first_then_the_stalest_and_current_symbols_not_at_all(yahoo, fetch, monkeypatch):
    monkeypatch.setattr(downloads, "THREADS", 1)
    for symbol, behind in {"AAA": 1, "CURRENT": 0, "ZZZ": 3, "^VIX": 1}.items():
        yahoo.list(symbol, PRICES[: len(PRICES) - behind])
    fetch(*yahoo.listings, at="2019-01-02T21:10")
    yahoo.list("NEW", PRICES)
    yahoo.requests.clear()
    fetch(*sorted(yahoo.listings), first=["^VIX"])
    assert [r.symbol for r in yahoo.requests if r.kind != "probe"] == ["^VIX", "NEW", "ZZZ", "AAA"]
    fetch("CURRENT", at="2019-01-02T21:30")
    assert yahoo.asked("CURRENT") == ["recent"]


def test_a_mirror_gets_every_request(con, yahoo, fetch, monkeypatch):
    asked, request = [], Session.request
    monkeypatch.setattr(Session, "request", lambda *a, **k: asked.append(a[2]) or request(*a, **k))
    yahoo.list("AAA", PRICES)
    mirror = f"http://127.0.0.1:{yahoo.port}"
    assert fetch("AAA", settings={"url": mirror}) == Fetched(300)
    assert f"{mirror}/v8/finance/chart/AAA" in asked
    assert all(url.startswith(f"{mirror}/") for url in asked)


def test_stored_symbols_are_handed_over_while_a_slow_source_is_asked_for_the_rest(
    con, yahoo, fetch, monkeypatch
):
    monkeypatch.setattr(fetch_module, "BATCH", 2)
    names = ["A", "B", "C", "D", "E", "F", "G"]
    for name in names:
        yahoo.list(name, PRICES[:30])
    handed = []

    def meanwhile(symbols):
        stored = {name for (name,) in con.execute("SELECT symbol FROM prices").fetchall()}
        assert {*symbols, *first} <= stored
        handed.append(symbols)

    first = names[-3:]
    monkeypatch.setattr(fetch_module, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(downloads, "THREADS", 1)
    fetch(*names, first=first, meanwhile=meanwhile)
    assert handed == [["A", "G"], ["B", "C"]]

    monkeypatch.setattr(fetch_module, "_SLOW_SECONDS", 60)
    fetch(*names, reload=names, meanwhile=meanwhile)
    assert len(handed) == 2
