from types import SimpleNamespace

import pytest

from tasks.sources import downloads, pacing
from tasks.sources import fetch as fetching
from tasks.sources import yahoo as client
from tasks.sources.fetch import Fetched
from tasks.sources.protocol import FetchError, Trouble
from tasks.sources.settings import SourceSettings
from tests.data import sample_prices
from tests.tasks.prices.warehouse import assert_stored, findings
from tests.yahoo import server
from warehouse.errors import RunError
from warehouse.tables import column

PRICES = sample_prices(last=30)
FAULTS = ["SERVER_ERROR", "SERVER_ERROR_AS_JSON", "BAD_CRUMB", "MAINTENANCE", "BLANK", "HANG"]


def listed(yahoo, count):
    symbols = [f"S{number:02}" for number in range(count)]
    for symbol in symbols:
        yahoo.list(symbol, PRICES)
    return symbols


def test_every_kind_of_fault_is_retried_and_if_it_lasts_fails_only_its_symbol(con, yahoo, fetch, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", (0.3, 0.3))
    monkeypatch.setattr(pacing, "FAULTS_BEFORE_PAUSE", 100)
    for name in FAULTS:
        for symbol, kind, times in (("PROBE", "probe", 2), ("BRIEF", "whole", 2), ("LASTING", "whole", 99)):
            yahoo.list(f"{name}-{symbol}", PRICES)
            yahoo.fail(getattr(server, name), f"{name}-{symbol}", kind, times)

    fetched = fetch(*yahoo.listings)
    assert list(fetched.failed) == sorted(f"{name}-LASTING" for name in FAULTS)
    assert fetched.bars_written == 2 * len(FAULTS) * len(PRICES)
    assert findings(con) == [(symbol, None, "fetch_failed") for symbol in fetched.failed]
    assert "timed out" in fetched.failed["HANG-LASTING"]
    for symbol, reason in fetched.failed.items():
        assert len(yahoo.asked(symbol)) <= 8
        assert "\n" not in reason
        assert "delisted" not in reason


def test_every_request_takes_its_turn_the_time_zone_probes_too(yahoo, fetch):
    fetch(*listed(yahoo, 5), settings={"requests_per_second": 20})
    times = [request.time for request in yahoo.requests]
    assert len(times) == 10
    assert times[-1] - times[0] > 8 / 20


class Clock:
    """Stands in for time and for the pacer's lock, so that waiting takes none."""

    now = 0.0

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds

    __enter__ = __exit__ = notify_all = lambda self, *_: None


@pytest.mark.parametrize(("trouble", "seconds"), [(Trouble.RATE_LIMIT, 600), (Trouble.BAD_REPLY, 30)])
def test_by_default_a_ban_is_waited_out_for_minutes_with_few_requests(monkeypatch, trouble, seconds):
    monkeypatch.setattr(pacing, "time", clock := Clock())
    monkeypatch.setattr(pacing, "threading", SimpleNamespace(Condition=lambda: clock))
    pacer, tries = pacing.Pacer(SourceSettings()), 0
    while not pacer.gave_up:
        pacer.failed(FetchError(trouble, "no"), pacer.begin())
        tries += 1
    assert clock.now == seconds
    assert tries < 20


def test_a_ban_that_ends_costs_no_symbol_its_place(con, yahoo, fetch, monkeypatch):
    monkeypatch.setattr(downloads, "THREADS", 1)
    monkeypatch.setattr(pacing, "LONGEST_PAUSE", 0.02)
    symbols = listed(yahoo, 4)
    yahoo.fail(server.RATE_LIMIT, kind="whole", after=1, times=20)
    assert fetch(*symbols, settings={"patience_minutes": 1}) == Fetched(4 * len(PRICES))
    asked = [request.symbol for request in yahoo.requests]
    assert asked == sorted(asked)


@pytest.mark.parametrize(("fault", "count"), [(server.RATE_LIMIT, 40), (server.SERVER_ERROR, 60)])
def test_a_lasting_outage_is_given_up_with_progress_kept(con, yahoo, fetch, monkeypatch, fault, count):
    monkeypatch.setattr(pacing, "FAULTS_BEFORE_PAUSE", 2)
    symbols = listed(yahoo, count)
    yahoo.fail(fault, kind="whole", after=5)
    fetched = fetch(*symbols)
    assert (fetched.bars_written, len(fetched.failed)) == (5 * len(PRICES), count - 5)
    assert not yahoo.asked(symbols[-1])
    assert ("rate limit" in fetched.failed[symbols[-1]]) == (fault is server.RATE_LIMIT)

    yahoo.recover()
    assert fetch(*symbols[:8]) == Fetched(3 * len(PRICES))


def test_a_run_of_unknown_symbols_does_not_stop_the_ones_after_it(con, yahoo, fetch, monkeypatch):
    monkeypatch.setattr(pacing, "FAULTS_BEFORE_PAUSE", 1)
    yahoo.list("ZZZ", PRICES)
    assert (
        len(fetch(*(f"NO{number}" for number in range(6)), "ZZZ", settings={"patience_minutes": 0}).failed)
        == 6
    )
    assert_stored(con, "ZZZ", PRICES)


def test_a_network_that_swallows_requests_is_given_up(yahoo, fetch, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", (0.1, 0.1))
    monkeypatch.setattr(pacing, "SILENCE", 0.19)
    yahoo.fail(server.HANG)
    with pytest.raises(RunError, match="cannot reach Yahoo: the request timed out"):
        fetch(*listed(yahoo, 30))
    assert len(yahoo.requests) <= 4


def test_batches_written_before_an_interruption_stay(con, yahoo, fetch, monkeypatch):
    def interrupt(label, done, total):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(fetching, "BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        fetch(*listed(yahoo, 8), progress=interrupt)
    assert column(con, "SELECT count(*) FROM prices GROUP BY symbol") == [len(PRICES)] * 4


def test_a_damaged_cache_is_rebuilt(con, yahoo, fetch, tmp_path):
    cache = tmp_path / "cache" / "yahoo"
    cache.mkdir(parents=True)
    for name in ("tkr-tz.db", "cookies.db"):
        (cache / name).write_bytes(b"not a database" * 100)
    assert fetch(*listed(yahoo, 1)) == Fetched(len(PRICES))
    assert (cache / "tkr-tz.db").read_bytes().startswith(b"SQLite")


def test_a_symbol_cannot_change_the_address_that_is_asked(con, yahoo, fetch):
    for symbol in ("AAA", "^GSPC", "BRK-B", "EURUSD=X", "O'NEIL", "M&M.NS"):
        yahoo.list(symbol, PRICES)
    fetched = fetch(*yahoo.listings, "AAA?X", "AAA#X", "X/../AAA")
    assert list(fetched.failed) == ["AAA#X", "AAA?X", "X/../AAA"]
    assert set(column(con, "SELECT symbol FROM prices")) == set(yahoo.listings)
