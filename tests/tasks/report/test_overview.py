from datetime import date

import pytest

from models.registry import REGISTRY, model_type
from tasks.report import write_report
from tasks.report.glossary import BY_CLASS
from tasks.report.overview import overview
from tasks.report.portfolio_data import scenario_title
from tests.data import sample_prices
from tests.warehouses import Warehouse, default_models
from warehouse.store import symbols
from warehouse.store.report import reading, records

pytestmark = pytest.mark.xdist_group("report")

# A quiet year ends with falls of 2% and 4%, on 2 and 5 February 2018.
PRICES = sample_prices(last=900)


def through(day):
    return PRICES[PRICES["date"] <= day]


def read(warehouse):
    names = symbols.tracked(warehouse.con)
    with reading(warehouse.con, names) as reader:
        problems = records(reader, "problems", names=names)
        return overview(reader, records(reader, "summaries"), set(names)) | {"problems": problems}


def changes(warehouse, news):
    return [(c["symbol"], c["to_regime"]) for c in read(warehouse)["changes"] if c["is_news"] == news]


@pytest.fixture
def warehouse():
    models = default_models("hmm", "combined")
    return Warehouse(models, A=through("2018-01-26")).nightly().evaluate()


def night(warehouse, **days):
    return warehouse.load(**{symbol: through(day) for symbol, day in days.items()}).nightly().evaluate()


def test_a_change_is_news_until_the_next_night_even_if_a_run_caught_up_on_it(warehouse):
    assert changes(night(warehouse, A="2018-02-08"), news=True) == [("A", "volatile")]
    assert changes(warehouse.nightly().evaluate(), news=True) == [("A", "volatile")]
    assert changes(night(warehouse, A="2018-02-09"), news=True) == []
    assert changes(warehouse, news=False) == [("A", "volatile")]


def test_a_later_run_of_another_symbol_hides_no_news_unless_it_is_long_after(warehouse):
    [(day,)] = night(warehouse, A="2018-02-08").query("SELECT date FROM regime_changes")
    other = Warehouse(warehouse.models, A=through("2018-01-26")).nightly()
    night(other, A=str(day))
    assert changes(night(other, B=str(day)), news=True) == [("A", "volatile")]
    assert ("A", "volatile") in changes(night(other, B="2018-02-16"), news=False)


def test_a_fall_beyond_the_forecast_interval_is_marked(warehouse):
    [move] = read(night(warehouse, A="2018-02-05"))["moves"]
    assert move["day_return"] == pytest.approx(-0.041, abs=5e-4)
    assert move["is_shock"]


def test_prices_that_no_run_has_seen_yet_hide_no_news(warehouse):
    before = read(night(warehouse, A="2018-02-05"))
    after = read(warehouse.load(A=through("2018-02-16")).evaluate())
    assert before["moves"] and before["changes"]
    assert [after[key] for key in ("newest", "moves", "changes")] == [
        before[key] for key in ("newest", "moves", "changes")
    ]


def test_the_strip_leaves_a_hole_in_the_record_blank(warehouse):
    warehouse.backfill(*through("2018-01-12")["date"].iloc[[-9, -1]]).evaluate()
    strips = read(warehouse)["strips"]
    assert strips["start"] == date(2017, 12, 30)
    assert [path["path"] for path in strips["paths"]["A"]] == ["M3 0H14M27 0H28"]
    assert [label for _, label in strips["ticks"]] == ["1 Jan 2018", "15 Jan 2018"]
    assert [problem["kind"] for problem in read(warehouse)["problems"]] == ["stale", "missing days"]


def test_old_findings_are_not_open_problems(warehouse):
    for day, kind in [("2016-03-01", "gap"), ("2018-01-25", "flat"), ("2016-03-01", "fetch_failed")]:
        warehouse.query("INSERT INTO data_issues VALUES ('A', ?, ?, 'why', 1, NULL)", day, kind)
    assert [problem["kind"] for problem in read(warehouse)["problems"]] == ["fetch failed", "stale", "flat"]


def test_a_halt_is_an_open_problem_for_as_long_as_it_lasts(warehouse):
    halted = through("2018-01-26").copy()
    columns = ["open", "high", "low", "close", "adj_close"]
    halted.loc[halted.index[-60:], columns] = halted["close"].iloc[-61]
    warehouse.load(B=halted)
    assert warehouse.query("SELECT symbol, severity FROM open_problems WHERE kind = 'halted'") == [
        ("B", "warning")
    ]


def test_flagged_rows_come_with_the_command_that_redoes_them(warehouse, tmp_path):
    warehouse.query("UPDATE store.regimes SET flagged = true")
    text = write_report(warehouse.con, tmp_path).read_text("utf-8")
    assert "regimes backfill A --from 2018-01-26 --to 2018-01-26 --replace" in text


def test_a_symbols_page_opens_with_its_failure_and_any_doubt_about_its_last_move(warehouse, tmp_path):
    for day, kind in [(None, "fetch_failed"), ("2018-01-26", "extreme_move")]:
        warehouse.query("INSERT INTO data_issues VALUES ('A', ?, ?, ?, 1, NULL)", day, kind, f"why {kind}")
    write_report(warehouse.con, tmp_path)
    top = (tmp_path / "symbols/A.html").read_text("utf-8").split("<h1>")[0]
    assert "why fetch_failed" in top and "why extreme_move" in top


def test_an_untracked_symbol_is_shown_only_when_named(warehouse, tmp_path):
    symbols.remove(warehouse.con, ["A"], purge=False)
    assert "symbols/A.html" not in write_report(warehouse.con, tmp_path).read_text("utf-8")
    assert "1 calm" in write_report(warehouse.con, tmp_path, ["A"]).read_text("utf-8")


def test_every_built_in_model_has_its_few_words():
    assert BY_CLASS.keys() == {model_type(name).__name__ for name in REGISTRY}


def test_scenarios_are_titled_in_plain_words():
    titles = map(scenario_title, ["worst_day_2", "us_downgrade_2011", "russia_and_ltcm_1998", "late_2018"])
    assert list(titles) == ["Second worst day", "US downgrade 2011", "Russia and LTCM 1998", "Late 2018"]
