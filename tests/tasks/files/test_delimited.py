import gzip

import pytest

from tasks.files import delimited, table

HEADER = "Date,Close,Volume,Note\n"
ROWS = "2024-01-02,10.5,100,a\n2024-01-03,11.5,200,b\n"


@pytest.mark.parametrize(
    "text",
    [
        (HEADER + ROWS).replace("\n", "\r"),
        (HEADER + ROWS).replace("\n", "\n\n"),
        (HEADER + ROWS).replace(",", "   "),
        HEADER + ROWS.replace("\n", ",\n") + ",,,\n  \n",
        HEADER + ROWS.replace("a\n", "a\n" + HEADER + "# checked\n"),
        HEADER + ROWS.replace(",a", ',"two\nlines, ""quoted"""'),
        HEADER + ROWS.replace(",a", ""),
        HEADER + ROWS + "Total,22,300,\nDownloaded from a vendor as of 01-04-2024\n2 rows were exported\n",
        HEADER + "2024-01-02,,0.24 Dividend\n" + ROWS,
    ],
)
def test_untidy_text_gives_the_same_bars(read, text):
    assert read(text)["SPX"][["close", "volume"]].to_numpy().tolist() == [[10.5, 100], [11.5, 200]]


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("2024-01-04,1", "line 4 has 2 of 4 cells: it is cut off"),
        ("2024-01-04", "line 4 has 1 of 4 cells: it is cut off"),
        ("2024-0", "line 4: Date '2024-0' is not a date"),
        ('2024-01-04,"1', "line 4 is cut off or has a stray quote"),
        ('2024-01-04,1,2,"c\n2024-01-05,1,2,d\n', "line 4 is cut off or has a stray quote"),
        ("2024-01-04,1,234.5,300,c\n", "line 4 has 5 cells and the header 4"),
        ("2024-01-04;12;300;c\n", "line 4: Date '2024-01-04;12;300;c' is not a date"),
        ("Date,Volume,Close,Note\n2024-01-04,300,12,c\n", "line 4: Date 'Date' is not a date"),
    ],
)
def test_a_damaged_line_is_named(refusal, last, cause):
    assert cause in refusal(HEADER + ROWS + last)


@pytest.mark.parametrize("note", ["plain", '"two\nlines"'])
def test_batches_keep_rows_and_line_numbers(read, refusal, monkeypatch, note):
    monkeypatch.setattr(delimited, "TOP_ROWS", 5)
    monkeypatch.setattr(delimited, "_BATCH", 7)
    text = HEADER + "".join(f"2024-01-{day:02},{day},1,{note}\n" for day in range(1, 29))
    assert list(read(text)["SPX"].close) == list(range(1, 29))
    assert f"line {len(text.splitlines()) + 1}: Close 'x'" in refusal(text + "2024-01-29,x,1,c")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, refusal, write, encoding):
    path = write("Date;Clôture\n2024-01-02;10,5\n", encoding=encoding)
    assert "is not UTF-8 text; pass --encoding" in refusal(path)
    assert read(path, encoding=encoding)["SPX"].close.item() == 10.5


def test_gzipped_text_is_read_unless_cut_off(read, refusal, tmp_path):
    path, packed = tmp_path / "spx.csv.gz", gzip.compress((HEADER + ROWS).encode())
    path.write_bytes(packed)
    assert list(read(path)["SPX"].close) == [10.5, 11.5]
    path.write_bytes(packed[:-10])
    assert "spx.csv.gz: Compressed file ended" in refusal(path)


@pytest.mark.parametrize(
    ("module", "limit"), [(delimited, "MAX_LINE"), (delimited, "MAX_TEXT"), (table, "MAX_CELLS")]
)
def test_limits_are_refused_by_name(refusal, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    assert "the limit of" in refusal(HEADER + ROWS)
