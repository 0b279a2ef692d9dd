import numpy as np
import pandas as pd
import pytest

from tasks.prices import clock
from tasks.prices.importing import import_prices
from tasks.prices.incoming import PriceSeries
from tests.data import sample_prices
from tests.tasks.prices.warehouse import (
    assert_stored,
    day,
    flagged,
    record_rows,
    revised,
    scaled,
    store,
    table,
)
from warehouse.errors import InputError
from warehouse.store import work_queue
from warehouse.tables import column

PRICES = sample_prices(last=300)
OLD, NEW = PRICES[:200], PRICES[150:]


def test_importing_the_same_prices_again_changes_nothing(con):
    assert store(con, "O'NEIL", PRICES) == 300
    con.execute("DELETE FROM store.pending")
    assert import_prices(con, [PriceSeries("O'NEIL", PRICES)], 2) == 0
    assert_stored(con, "O'NEIL", PRICES)
    assert column(con, "SELECT step FROM store.pending") == []


def test_blanks_are_stored_as_null(con):
    store(con, "AAA", PRICES.assign(open=np.nan, high=np.inf))
    assert con.execute("SELECT count(open), count(high), count(low) FROM prices").fetchone() == (0, 0, 300)


@pytest.mark.parametrize("parts", [(OLD, NEW), (NEW, OLD), (OLD, PRICES[200:]), (PRICES[200:], OLD)])
def test_files_on_one_basis_join_up_in_any_order(con, parts):
    assert sum(import_prices(con, [PriceSeries("AAA", part)], 1) for part in parts) == 300
    assert_stored(con, "AAA", PRICES)
    assert revised(con) == []


def test_rounded_prices_and_another_volume_are_no_disagreement(con):
    small = scaled(PRICES, 0.002)
    store(con, "AAA", small[:200])
    rounded = scaled(small, 1.1, columns=["volume"]).set_index("date").round(2).reset_index()
    assert store(con, "AAA", rounded[150:]) == 100
    assert_stored(con, "AAA", pd.concat([small[:200], rounded[200:]]))


def test_a_close_only_file_erases_no_stored_range(con):
    store(con, "AAA", PRICES)
    assert store(con, "AAA", PRICES.assign(open=np.nan, high=np.nan, low=np.nan, volume=np.nan)) == 0


OTHER_BASES = {
    "split": scaled(NEW, 0.5),
    "dividend": scaled(NEW, 0.99, slice(None, 250), ["adj_close"]),
    "split, one shared day": scaled(PRICES[199:], 0.5),
    "dividend, one shared day": scaled(PRICES[199:], 0.99, slice(None, 250), ["adj_close"]),
    "split, no shared day": scaled(PRICES[200:], 0.5),
    "dividend, no shared day": scaled(PRICES[200:], 0.99, slice(None, 250), ["adj_close"]),
    "pence, months apart": scaled(PRICES[280:], 100),
}


@pytest.mark.parametrize("case", OTHER_BASES)
def test_two_bases_are_never_spliced(con, case):
    store(con, "AAA", OLD)
    with pytest.raises(InputError, match=r"^AAA: .*--replace"):
        import_prices(con, [PriceSeries("BBB", PRICES), PriceSeries("AAA", OTHER_BASES[case])], 2)
    assert_stored(con, "AAA", OLD)
    assert column(con, "SELECT symbol FROM symbols UNION SELECT symbol FROM prices") == ["AAA"]
    assert not work_queue.waiting(con, "encode")

    store(con, "AAA", OTHER_BASES[case], replace=True)
    assert_stored(con, "AAA", OTHER_BASES[case])
    assert list(table(con, "encodings", "AAA").date) == list(OTHER_BASES[case].date)
    assert (day(PRICES, 0), "removed") in revised(con)


@pytest.mark.parametrize("rows", [slice(None), slice(170, 171), slice(170, 180), slice(169, 171)])
def test_replacing_a_bad_tick_keeps_the_rest_of_the_history(con, rows):
    store(con, "AAA", scaled(PRICES, 10, [170]))
    with pytest.raises(InputError, match=f"close of {day(PRICES, 170)}"):
        store(con, "AAA", PRICES[rows])
    assert store(con, "AAA", PRICES[rows], replace=True) == 1
    assert_stored(con, "AAA", PRICES)
    assert revised(con) == [(day(PRICES, 170), "correction")]


def test_a_great_move_is_accepted_from_a_file_that_overlaps(con):
    soared = scaled(PRICES, 2.35, slice(200, None))
    store(con, "AAA", OLD)
    store(con, "AAA", soared[199:])
    assert_stored(con, "AAA", soared)


def test_a_correction_flags_just_the_rows_whose_fits_read_it(con):
    store(con, "^VIX", scaled(PRICES, 1.1, [290], ["high"]))
    dates = PRICES.date[285:]
    record_rows(con, "^VIX", dates, window=2)
    record_rows(con, "AAA", dates, model="with_vix", others=["^VIX"])
    record_rows(con, "AAA", dates, model="without")
    con.execute("DELETE FROM store.pending")
    store(con, "^VIX", PRICES, replace=True)
    assert flagged(con, "^VIX") == ["2018-12-17", "2018-12-18", "2018-12-19"]
    assert flagged(con, "AAA", "with_vix") == [day(PRICES, row) for row in range(290, 300)]
    assert flagged(con, "AAA", "without") == []
    assert list(work_queue.waiting(con, "publish")) == ["AAA", "^VIX"]


def test_an_impossible_close_that_is_corrected_is_a_late_bar(con):
    store(con, "AAA", scaled(PRICES, 0, [170]))
    store(con, "AAA", PRICES, replace=True)
    assert revised(con) == [(day(PRICES, 170), "correction"), (day(PRICES, 170), "late")]


@pytest.mark.parametrize(("time", "bars"), [("17:59", 295), ("18:00", 296)])
def test_a_bar_is_stored_only_once_its_session_has_closed(con, monkeypatch, time, bars):
    monkeypatch.setattr(clock, "now", lambda: np.datetime64(f"2018-12-24T{time}:00"))
    assert store(con, "AAA", PRICES) == bars


def test_a_file_from_the_future_is_refused(con):
    with pytest.raises(InputError, match="no bar is from a session that has closed"):
        store(con, "AAA", PRICES.assign(date=PRICES.date + pd.DateOffset(years=100)))


def test_a_file_that_disagrees_may_be_another_instrument(con):
    store(con, "AAA", OLD)
    with pytest.raises(InputError, match="another instrument's, name it with --symbol"):
        store(con, "AAA", scaled(OLD, 0.05))
