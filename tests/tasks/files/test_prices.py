import os

import pandas as pd
import pytest

from tasks.files import read_prices
from tests.data import sample_prices


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_long_file_gives_one_series_a_symbol(tmp_path, kind):
    prices = {name.upper(): sample_prices(name, 50) for name in ("nasdaq", "sp500")}
    table = pd.concat(frame.assign(symbol=name) for name, frame in prices.items())
    getattr(table, f"to_{kind}")(tmp_path / f"all.{kind}", index=False)
    series = read_prices([tmp_path / f"all.{kind}"])
    assert [each.symbol for each in series] == list(prices)
    for each in series:
        pd.testing.assert_frame_equal(each.bars, prices[each.symbol], check_dtype=False)


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        *[
            (f"{symbol}.csv", symbol)
            for symbol in ("^GSPC", "BRK-B", "EURUSD=X", "O'X", "A[1]*", "NA", "0700.HK")
        ],
        *[("7203.T", "7203.T"), ("spy.us.TXT", "SPY.US"), ("aapl (1).csv", "AAPL")],
    ],
)
def test_the_files_name_is_the_symbol_of_last_resort(read, write, name, symbol):
    assert list(read(write("Date,Close\n2024-01-02,1", name))) == [symbol]


def test_the_symbol_option_renames_one_and_picks_among_several(read, refusal):
    long = "Symbol,Date,Close\nA,2024-01-02,1\n"
    assert list(read(long, symbol="new")) == ["NEW"]
    assert list(read(long + "B,2024-01-02,2", symbol="b")) == ["B"]
    assert "holds 2 symbols (A, B); leave --symbol out" in refusal(long + "B,2024-01-02,2", symbol="new")
    assert list(read("Date,A,B\n2024-01-02,1,2x", symbol="a")) == ["A"]


def test_what_is_no_price_file_is_named(refusal, write, tmp_path):
    huge = write("", "huge.csv")
    os.truncate(huge, 2**30 + 1)
    assert "huge.csv: is larger than the limit of 1,024 MB" in refusal(huge)
    assert "absent.csv: No such file" in refusal(tmp_path / "absent.csv")
    assert "is a folder" in refusal(tmp_path)
    assert "unpack it first" in refusal(write("PK", "prices.zip"))
    assert "pass --symbol" in refusal(write("Date,Close\n2024-01-02,1", "x" * 99))


@pytest.mark.parametrize("option", ["decimal", "encoding", "date_format"])
def test_a_wrong_option_is_named(refusal, option):
    assert refusal("Date,Close\n2024-01-02,1", **{option: "x"}).startswith("--" + option.replace("_", "-"))


def test_progress_counts_files(write):
    calls = []
    paths = [write("Date,Close\n2024-01-02,1", name) for name in ("a.csv", "b.csv")]
    read_prices(paths, progress=lambda *call: calls.append(call[1:]))
    assert calls == [(1, 2), (2, 2)]
