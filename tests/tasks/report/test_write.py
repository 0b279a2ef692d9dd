import os
import shutil
from pathlib import Path

import pytest

from tasks.report import symbol_data, write, write_report
from tasks.report.names import symbol_page
from tests.tasks.report.sample import hold
from warehouse.errors import InputError
from warehouse.store import portfolios

pytestmark = pytest.mark.xdist_group("report")

GSPC, ONEDAY = symbol_page("^GSPC"), symbol_page("ONEDAY")


@pytest.fixture
def out(report, tmp_path):
    """A report whose files all look very old."""
    folder = shutil.copytree(report, tmp_path / "out")
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))
    return folder


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def rewritten(folder):
    return {name for name in files(folder) if (folder / name).stat().st_mtime > 0}


def test_each_tracked_symbol_has_a_page_and_plotly_is_stored_once(report):
    assert len(list((report / "symbols").iterdir())) == 4
    assert [name for name in files(report) if (report / name).stat().st_size > 500_000] == [
        "assets/plotly.min.js"
    ]


def test_only_changed_and_missing_pages_are_rewritten(sample, out):
    (out / ONEDAY).unlink()
    assert write_report(sample.con, out, changed=["^GSPC", "REMOVED"]) == out / "index.html"
    assert rewritten(out) == {"index.html", GSPC, ONEDAY}


def test_another_version_of_the_report_rewrites_everything(sample, out, monkeypatch):
    monkeypatch.setattr(write, "_version", lambda: "0123456789ab")
    write_report(sample.con, out, changed=[])
    assert rewritten(out) == files(out)


def test_batches_give_every_page_and_progress_counts_them(sample, out, monkeypatch):
    monkeypatch.setattr(symbol_data, "BATCH_SYMBOLS", 3)
    sizes = {path: path.stat().st_size for path in (out / "symbols").iterdir()}
    calls = []
    write_report(sample.con, out, progress=lambda _, done, total: calls.append((done, total)))
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert {path: path.stat().st_size for path in sizes} == sizes


def test_pages_of_other_symbols_go_but_a_users_files_stay(sample, out):
    theirs = {"notes.txt", "symbols/MSFT.html", "assets/logo.js", "symbols/KEPT.html"}
    for name in theirs:
        (out / name).write_text("mine")
    shutil.copy(out / GSPC, out / "symbols/KEPT.html")
    (out / "symbols/folder").mkdir()
    before = files(out)
    write_report(sample.con, out, ["ONEDAY"])
    assert files(out) == {name for name in before if not name.startswith("symbols/")} | theirs | {ONEDAY}
    assert "GSPC" not in (out / "index.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["index.html", ONEDAY, "assets/report.css", "symbols"])
def test_a_users_file_is_never_overwritten(sample, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=Path(name).name):
        write_report(sample.con, tmp_path)
    assert files(tmp_path) == {name}
    assert (tmp_path / name).read_text() == "mine"


def test_an_unknown_symbol_is_refused_before_anything_is_written(sample, tmp_path):
    with pytest.raises(InputError, match="not in the warehouse: NOPE"):
        write_report(sample.con, tmp_path / "out", ["^GSPC", "NOPE"])
    assert not (tmp_path / "out").exists()


def test_a_full_disk_leaves_the_old_pages_whole(sample, report, out, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(OSError, match="No space"):
        write_report(sample.con, out)
    assert files(out) == files(report)
    assert not rewritten(out)


def test_the_draft_of_a_killed_writer_is_cleared_away(sample, report, out):
    (out / "symbols/.regimes-draft-99999999").write_text("half")
    write_report(sample.con, out, changed=[])
    assert files(out) == files(report)


def test_a_selection_tells_nothing_of_the_portfolios(morning, tmp_path):
    text = write_report(morning.con, tmp_path, ["A"]).read_text("utf-8")
    assert "The market is" in text
    assert not list((tmp_path / "portfolios").iterdir())
    assert not [word for word in ("book", "typo", "NOPE") if word in text]


def test_flagged_risk_says_so_and_its_repair_stays_out_of_a_selection(morning, tmp_path):
    morning.query("UPDATE store.portfolio_risk SET flagged = true WHERE portfolio = 'book'")
    try:
        whole = write_report(morning.con, tmp_path).read_text("utf-8")
        page = (tmp_path / "portfolios/book.html").read_text("utf-8")
        selection = write_report(morning.con, tmp_path, ["A"]).read_text("utf-8")
    finally:
        morning.query("UPDATE store.portfolio_risk SET flagged = false WHERE portfolio = 'book'")
    assert "Flagged." in page
    assert "backfill --portfolio=book" in whole
    assert "book" not in selection


def test_a_removed_portfolio_loses_its_page_and_its_line(con, tmp_path):
    hold(con, "book", "weight", {"A": 1.0})
    assert "portfolios/book.html" in write_report(con, tmp_path).read_text("utf-8")
    assert "portfolios/book.html" in files(tmp_path)
    portfolios.remove(con, "book", purge=False)
    assert "book" not in write_report(con, tmp_path, changed=["book"]).read_text("utf-8")
    assert "portfolios/book.html" not in files(tmp_path)
