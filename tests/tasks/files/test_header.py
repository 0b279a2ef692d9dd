import pandas as pd
import pytest

TABLE = "Date,Open,Close\n2024-01-02,9,10\n2024-01-03,10,11\n"


def closes(found):
    return {symbol: list(bars.close) for symbol, bars in found.items()}


@pytest.mark.parametrize(
    "above",
    [
        "Prices, daily\n\n",
        "sep=,\n",
        "Date,2024-05-01\nPrice type,Close\n",
        "Date,Price\n2024-05-01,99\n\n",
        "Date,Price,Price\n",
        "Price,Volume\n280 - 300,67\nHigh,288,03-Dec-2025\n",
    ],
)
def test_titles_and_summaries_above_the_table_are_skipped(read, above):
    assert closes(read(above + TABLE)) == {"SPX": [10, 11]}


@pytest.mark.parametrize("units", [",USD,USD", "day,$,$", ",USD,EUR", ",,"])
def test_a_row_of_units_names_no_symbol(read, units):
    assert closes(read(TABLE.replace("Close\n", f"Close\n{units}\n"))) == {"SPX": [10, 11]}


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        ("Ticker: MSFT\n" + TABLE, "MSFT"),
        ("Symbol,^GSPC,\n\n" + TABLE, "^GSPC"),
        ("AAPL.OQ,,\n" + TABLE, "AAPL.OQ"),
        (TABLE.replace("Close\n", "Close\n,Tlt,Tlt\n"), "TLT"),
        ("observation_date,DGS10\n2024-01-02,10\n2024-01-03,11\n2024-01-04,.", "DGS10"),
        ("DATE,VALUE\n2024-01-02,10\n2024-01-03,11", "SPX"),
        ("Date,Gold price\n2024-01-02,10\n2024-01-03,11", "SPX"),
        ("Date,Close,Name\n2024-01-02,10,Apple Inc.\n2024-01-03,11,Apple Inc.", "SPX"),
        ("Date,Close,Name\n2024-01-02,10,AAPL\n2024-01-03,11,AAPL", "AAPL"),
    ],
)
def test_the_symbol_comes_from_the_content_if_it_is_there(read, text, symbol):
    assert closes(read(text)) == {symbol: [10, 11]}


@pytest.mark.parametrize("symbols", [("AAPL", "LOW"), ("0700", "7203"), ("NA",)])
@pytest.mark.parametrize("by_ticker", [False, True])
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_yfinance_downloads_load_with_either_row_on_top(read, prices, tmp_path, symbols, by_ticker, kind):
    expected = {symbol: prices[3 * count :].reset_index(drop=True) for count, symbol in enumerate(symbols)}
    frames = {
        symbol: bars.set_index("date").rename(columns=lambda name: name.replace("_", " ").title())
        for symbol, bars in expected.items()
    }
    table = pd.concat(frames, axis=1, names=["Ticker", "Price"], sort=True).rename_axis("Date")
    table = table if by_ticker else table.swaplevel(axis=1).sort_index(axis=1)
    getattr(table, f"to_{kind}".replace("xlsx", "excel"))(tmp_path / f"all.{kind}")
    found = read(tmp_path / f"all.{kind}")
    assert list(found) == sorted(symbols)
    for symbol in symbols:
        pd.testing.assert_frame_equal(found[symbol], expected[symbol])


@pytest.mark.parametrize(
    "header",
    [
        ",Close,Close,Open,Open\n,A,LOW,A,LOW\nDate,,,,",
        ",A,LOW,A,LOW\n,Close,Close,Open,Open\nDate,,,,",
        "Date,Close,Close,Open,Open\n,A,LOW,A,LOW",
        "Date,Close_A,Close_LOW,Open_A,Open_LOW",
        "Date,a close,low close,a open,low open",
    ],
)
def test_other_headers_that_pair_a_symbol_with_each_column(read, header):
    found = read(f"{header}\n2024-01-02,1,2,3,4\n2024-01-03,5,6,7,8")
    assert closes(found) == {"A": [1, 5], "LOW": [2, 6]}
    assert list(found["LOW"].open) == [4, 8]


@pytest.mark.parametrize(
    "symbols",
    [
        "AAPL,MSFT,IBM",
        "C,JPM,BAC",
        "LOW,HD,OPEN",
        "c,jpm,t",
        "Gold,Brent oil,S&P 500",
        "7203,0700,NA",
        "SYM,DAY,F",
        "T,V,C",
        "SON.LS,EDP.LS,BTC-USD",
    ],
)
@pytest.mark.parametrize("corner", ["Date", "Ticker"])
def test_a_wide_file_has_one_symbols_closes_in_each_column(read, symbols, corner):
    found = read(f"{corner},{symbols}\n2024-01-02,1,20,\n2024-01-03,2,30,400")
    assert closes(found) == dict(zip(symbols.upper().split(","), [[1, 2], [20, 30], [400]], strict=True))


def test_a_wide_file_leaves_out_columns_that_are_not_prices(read):
    found = read(
        "Field,Close\n,Date,A,B,Return,Remark,FAILED\n0,2024-01-02,1,2,0.1,ok,\n1,2024-01-03,3,4,0.2,,"
    )
    assert closes(found) == {"A": [1, 3], "B": [2, 4]}


def test_a_title_that_says_close_does_not_hide_a_wide_header(read):
    assert closes(read("Field,Close\nDate,A,B\n2024-01-02,1,2\n2024-01-03,3,4")) == {"A": [1, 3], "B": [2, 4]}


def test_tickers_that_look_like_other_things_stay_text(read):
    symbols = ["0700", "1E5", "7203.T", "BRK-B", "EURUSD=X", "NA", "NULL", "O'X", "SYM", "TRUE", "^GSPC"]
    rows = "".join(f"{symbol},2024-01-02,{count + 1}\n" for count, symbol in enumerate(symbols))
    assert closes(read("Ticker,Date,Close\n" + rows)) == {
        name: [count + 1] for count, name in enumerate(symbols)
    }


@pytest.mark.parametrize("form", ["{}", "Kurs {}"])
def test_bars_under_unknown_names_are_not_taken_for_four_symbols(refusal, prices, form):
    names = map(form.format, ["Nyitó", "Legmagasabb", "Legkisebb", "Záró", "Korr", "Forgalom"])
    text = prices.to_csv(index=False, header=["Datum", *names])
    assert "name that column Close" in refusal(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Date,Open,High,Low,Value\n2024-01-02,1,2,3,4", "no column of closing prices"),
        ("Date,Return\n2024-01-02,0.01", "no column of closing prices"),
        ("Date,Close,Close\n2024-01-02,1,2", "two columns of closes"),
        ("Date,Close,Date,Close\n2024-01-02,1,2024-01-03,2", "two columns of closes"),
        ("Date,A,A\n2024-01-02,1,2", "two columns named 'A'"),
        ("2024-01-02,1,2\n2024-01-03,3,4", "no header row; name its columns, as in --columns"),
        ("Open,Close\n1,2", "no column of dates among 'Open, Close'"),
        ("Close,Volume\n40000,2\n40001,3", "no column of dates"),
        ('{"Note": "rate limit"}', "is not a table"),
        ("DATE,CPI\n2024-01,1\n2024-02,2", "daily bars are needed"),
        ("Date,Close,Last\n2024-01-02,1.10.2024,1", "Close '1.10.2024' is not a number"),
        ("Date,Close\n", "holds no prices"),
        ("Date,Close\n2024-01-02,null\n", "holds no prices"),
        ("\n\n", "is empty"),
        ("Date,Symbol,Close\n2024-01-02,A,1\n2024-01-03,,2", "line 3: Symbol '' is not a symbol"),
    ],
)
def test_a_file_without_a_clear_table_is_refused(refusal, text, cause):
    assert "spx.csv: " in refusal(text) and cause in refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "A US Equity,,,B LN Equity,\nDate,PX_LAST,,Date,PX_LAST\n{}",
        ",A US Equity,,,B LN Equity\nDates,Last Price,,Dates,Last Price\n{}",
        "Date,A US Equity,,Date.1,B LN Equity\n{}",
        "A US Equity,,,B LN Equity,\n{}",
    ],
)
def test_tables_side_by_side_each_keep_their_own_dates(read, text):
    found = read(text.format("2024-01-02,1,,2024-01-03,5\n2024-01-03,2,,2024-01-04,6\n,,,2024-01-05,7"))
    assert closes(found) == {"A US EQUITY": [1, 2], "B LN EQUITY": [5, 6, 7]}
    assert [bars.date[0].day for bars in found.values()] == [2, 3]


def test_a_symbol_stands_over_the_first_of_its_fields(read):
    titles = (
        "Start Date,1/1/2024\nEnd Date,1/3/2024\n\n,A Index,,B Index,\n,Volume,Last Price,Volume,Last Price\n"
    )
    found = read(titles + "Dates,PX_VOLUME,PX_LAST,PX_VOLUME,PX_LAST\n2024-01-02,1,2,3,4\n2024-01-03,5,6,7,8")
    assert closes(found) == {"A INDEX": [2, 6], "B INDEX": [4, 8]}
    assert list(found["B INDEX"].volume) == [3, 7]


@pytest.mark.parametrize(
    "text",
    [
        '"SPX.Open" "SPX.Close"\n"2024-01-02" 9 10\n"2024-01-03" 10 11',
        '"Date" "Close"\n"1" 2024-01-02 10\n"2" 2024-01-03 11',
        '"SPX"\n"2024-01-02" 10\n"2024-01-03" 11',
        "Date\tClose\n2024-01-02,10\n2024-01-03,11",
        "Level,Price\nCurrency,USD\nDate,SPX\n2024-01-02,10\n2024-01-03,11\n1. This is a vendor's property.",
        "Code,SPX\nCURRENCY,USD\n2024-01-02,10\n2024-01-03,11",
        "Date,SPX,SPX Volume\n2024-01-02,10,500\n2024-01-03,11,600",
        "Date,Close\n2024-01-02,10\nDate,Close\n2024-01-03,11\n2024-01-03,11",
        "Date,Close,,2024-05-01\n2024-01-02,10,,\n2024-01-03,11,,",
        "open,close,whenever\n9,10,2024-01-02\n10,11,2024-01-03",
        "close,window_start\n10,1704171600000000000\n11,1704258000000000000",
        "timeOpen;name;close\n2024-01-02;2781;10\n2024-01-03;2781;11",
        "Code,Date,Close\n'SPX,2024-01-02,10\n'SPX,2024-01-03,11",
        'Code,Date,Close\n="SPX",2024-01-02,10\n="SPX",2024-01-03,11',
    ],
)
def test_dates_and_symbols_are_found_where_the_header_is_no_help(read, text):
    assert closes(read(text)) == {"SPX": [10, 11]}


@pytest.mark.parametrize("corner", ["", "date"])
def test_numeric_symbols_are_no_row_of_values(read, corner):
    found = read(f"{corner},600519,000001,35420\n2024-01-02,1,2,3")
    assert closes(found) == {"600519": [1], "000001": [2], "35420": [3]}


@pytest.mark.parametrize("header", ["", "Prices\n", "Nap,Nyitó,Záró,Egyéb\n"])
def test_the_columns_option_stands_in_for_any_header(read, header):
    bars = read(header + "20240102,9,10,7\n20240103,10,11,7", columns="date,open,close")["SPX"]
    assert bars[["open", "close"]].to_numpy().tolist() == [[9, 10], [10, 11]]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("open,close", "must name the date"),
        ("date,open,high,close", "no rows of 4 cells"),
        ("date,open,volume", "no column of closing"),
    ],
)
def test_columns_that_do_not_fit_are_refused(refusal, columns, cause):
    assert cause in refusal("2024-01-02,9,10\n2024-01-03,10,11", columns=columns)


@pytest.mark.parametrize("name", ["r_spot", "Spot Return", "Rendite"])
@pytest.mark.parametrize("scale", [1, 100])
def test_a_column_of_returns_is_no_symbol(read, prices, name, scale):
    table = prices.set_index("date")[["close"]][-8:].rename(columns={"close": "Spot"})
    table[name] = (scale * table.Spot.pct_change()).round(4).astype(object).fillna("#DIV/0!")
    assert list(read(table.to_csv())) == ["SPOT"]


def test_a_column_without_a_name_is_ignored(read):
    assert closes(read("SPX,2024-01-02,9,10\nSPX,2024-01-03,10,11", columns=",date,,close")) == {
        "SPX": [10, 11]
    }


@pytest.mark.parametrize("name", ["Volume USD", "Hacim (TL)", "Volumen in EUR", "成交量(万元)"])
def test_a_volume_in_money_is_not_stored_in_any_language(read, name):
    bars = read(f"Date;Close;{name}\n2024-01-02;10;5000\n2024-01-03;11;5500\n", encoding="utf-8")["SPX"]
    assert bars.volume.isna().all()


def test_a_damaged_first_date_is_refused_and_no_other_column_of_dates_taken(refusal):
    text = "Trade Date,Settled,Close\n2024-0x-02,2024-01-04,10\n2024-01-03,2024-01-05,11\n"
    assert "Trade Date '2024-0x-02' is not a date" in refusal(text)


@pytest.mark.parametrize("name", ["Spread", "SPREAD", "Change", "Volume"])
def test_a_lone_column_that_is_no_price_can_be_a_series(read, refusal, name):
    text = f"Date,{name}\n2024-01-02,10\n2024-01-03,11\n"
    assert list(closes(read(text, as_prices=False)).values()) == [[10, 11]]
    assert "no column of closing prices" in refusal(text)
