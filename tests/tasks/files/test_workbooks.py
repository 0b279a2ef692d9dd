from datetime import date

import openpyxl
import pandas as pd
import pytest

from tasks.files import workbooks

TABLE = [["Date", "Close"], [date(2024, 1, 2), 1.234], [date(2024, 1, 3), 1.235]]


@pytest.fixture
def book(tmp_path):
    def book(hidden=(), **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "spx.xlsx")
        return tmp_path / "spx.xlsx"

    return book


def test_a_table_is_found_anywhere_on_its_sheet(read, prices, tmp_path):
    prices.set_index("date").rename_axis(None).to_excel(tmp_path / "spx.xlsx", startrow=3, startcol=2)
    pd.testing.assert_frame_equal(read(tmp_path / "spx.xlsx")["SPX"], prices)


def test_true_numbers_are_never_ambiguous_beside_text(read, book):
    rows = [["Datum", "Schluss", "Vol."], [date(2024, 1, 2), 1.234, "8,73M"], ["15.01.2024", "1,5", 100]]
    assert read(book(Kurse=rows))["SPX"][["close", "volume"]].to_numpy().tolist() == [
        [1.234, 8.73e6],
        [1.5, 100],
    ]


def test_symbols_in_merged_or_typed_cells_are_text(read, tmp_path):
    index = pd.MultiIndex.from_product(
        [[7203, "NA"], pd.date_range("2024-01-02", periods=2)], names=["Ticker", "Date"]
    )
    pd.DataFrame({"Close": [1, 2, 3, 4]}, index).to_excel(tmp_path / "all.xlsx")
    assert {name: list(bars.close) for name, bars in read(tmp_path / "all.xlsx").items()} == {
        "7203": [1, 2],
        "NA": [3, 4],
    }


def test_each_visible_sheet_with_a_tickers_name_is_a_symbol(read, book):
    path = book(Notes=[["From a vendor"]], Empty=[], AAPL=TABLE, MSFT=TABLE, OLD=TABLE, hidden=["OLD"])
    assert list(read(path)) == ["AAPL", "MSFT"]
    assert list(read(path, sheet="msft")) == list(read(path, symbol="msft")) == ["MSFT"]


def test_sheets_that_name_no_symbol_must_be_chosen(read, refusal, book):
    path = book(Raw=TABLE, Adjusted=TABLE)
    assert "choose one with --sheet" in refusal(path)
    assert "give --sheet one of 'Raw', 'Adjusted'" in refusal(path, sheet="Other")
    assert list(read(path, sheet="Raw")["SPX"].close) == [1.234, 1.235]


def test_a_failed_formula_is_named(refusal, book):
    path = book(Notes=[], Prices=[*TABLE, [date(2024, 1, 4), "#N/A"], [date(2024, 1, 5), "#DIV/0!"]])
    assert "spx.xlsx, sheet 'Prices': row 5: Close '#DIV/0!' is not a number" in refusal(path)


def test_text_named_as_a_workbook_is_refused(refusal, write):
    assert "cannot be read as a workbook" in refusal(write("Date,Close\n2024-01-02,1", "spx.xlsx"))


@pytest.mark.parametrize("limit", ["MAX_UNPACKED", "MAX_SHEET_CELLS"])
def test_limits_are_refused_by_name(refusal, book, monkeypatch, limit):
    monkeypatch.setattr(workbooks, limit, 5)
    assert "more than the limit" in refusal(book(Prices=TABLE))
