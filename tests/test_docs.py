"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from docs.generate import PAGES
from flows.settings import load_settings
from warehouse.home import Home

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs" / "recipes.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A block that begins with a file's name belongs in that file, in the home folder.
FILE = re.compile(r"# (\w+\.(?:py|toml))\n")


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text("utf-8")) if kind == language]


def pages_with(language, but=None):
    pages = [page for page in MANUAL if blocks(page, language) and page != but]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def recipe(words):
    """The language and code of each block under the heading that has these words."""
    [text] = [text for text in RECIPES.read_text("utf-8").split("\n## ") if words in text.split("\n")[0]]
    return BLOCK.findall(text)


@pytest.fixture
def warehouse(demo):
    with duckdb.connect(demo.home / "demo" / "market.duckdb", read_only=True) as con:
        yield con


@pytest.mark.xdist_group("demo")
@pages_with("sql")
def test_sql_examples_run_on_the_demo(warehouse, page):
    for query in blocks(page, "sql"):
        assert warehouse.execute(query).fetchall(), query


@pytest.mark.xdist_group("demo")
@pytest.mark.parametrize("machine", ["UTC", "Asia/Tokyo", "America/Los_Angeles"])
def test_timestamped_trades_get_the_last_close_before_them_in_any_zone(warehouse, machine):
    [(_, query)] = recipe("timestamps")
    warehouse.execute(f"SET TimeZone = '{machine}'")

    def closes(query):
        return list(warehouse.execute(query).df().as_of.dt.day_name())

    assert closes(query) == ["Thursday", "Thursday", "Friday", "Friday"]
    assert closes(query.replace("America/New_York", "UTC")) == ["Thursday", "Thursday", "Thursday", "Friday"]


@pytest.mark.xdist_group("demo")
def test_volatility_targeting_trades_a_forecast_at_the_next_close(warehouse):
    [(_, query)] = recipe("volatility target")
    days = warehouse.execute("""
        SELECT date, adj_close, volatility FROM forecasts_at_open JOIN prices USING (symbol, date)
        WHERE symbol = '^GSPC' AND horizon = 1 ORDER BY date
    """).df()
    bought = (0.10 / (days.volatility * 252**0.5)).clip(upper=1)
    gains = (1 + bought.shift() * days.adj_close.pct_change()).groupby(days.date.dt.year).prod() - 1
    assert list(warehouse.execute(query).df().gain) == pytest.approx(list(gains), abs=1e-6)


@pytest.mark.xdist_group("demo")
@pytest.mark.parametrize(("words", "model"), [("macro figure", "nhmm_credit"), ("own rule", "mean_rule")])
def test_recipes_that_add_a_model_give_it_scores(demo, user, words, model):
    shutil.copy(demo.home / "demo" / "market.duckdb", user.configure("").home)
    *steps, (_, query) = recipe(words)
    for language, code in steps:
        if file := FILE.match(code):
            (user.home / file[1]).write_text(code)
        elif language == "python":
            subprocess.run([sys.executable, "-P", "-c", code], check=True, **user.options())
        else:
            for line in code.splitlines():
                user.inline(*shlex.split(line.removeprefix("regimes")))
    assert [row[1] for row in user.query(query)].count(model) >= 2
    assert user.query(f"SELECT DISTINCT days, missing_days FROM coverage WHERE model = '{model}'") == [
        (1259, 0)
    ]


@pytest.mark.xdist_group("demo")
@pages_with("python", but=RECIPES)
def test_python_examples_run(demo, page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REGIMES_HOME", str(demo.home / "demo"))
    namespace = {"__name__": __name__}
    for example in blocks(page, "python"):
        exec(compile(example, page.name, "exec"), namespace)
    assert len(namespace) > 2


@pages_with("toml")
def test_settings_examples_load(page, tmp_path):
    home = Home(tmp_path)
    for code in blocks(page, "python"):
        if file := FILE.match(code):
            (tmp_path / file[1]).write_text(code)
    for example in blocks(page, "toml"):
        home.settings.write_text(example)
        assert load_settings(home).model_fields_set


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / name).read_text("utf-8") == PAGES[name](), "run `make docs`"
