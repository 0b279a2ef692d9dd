"""A user's own models and series, through the command."""

import pandas as pd
import pytest

from flows.settings import load_settings
from tasks.engine.catalog import settings_hashes
from tests.commands import only_models
from tests.data import OWN_MODELS, sample_prices
from warehouse.errors import InputError
from warehouse.home import Home

PRICES = sample_prices(last=420)


def test_own_models_run_in_workers_beside_a_series_and_a_bad_one_stores_nothing(user):
    user.configure(
        'history_years = 0.5\nworkers = 2\nheadline = "mood"\n'
        + only_models("nhmm")
        + '[models.nhmm]\ncovariates = ["SPREAD", "CPI:change"]\nrefit = "weekly"\n'
        + "".join(
            f'[models.{name.lower()}]\ntype = "models.py:{name}"\nrefit = "weekly"\n'
            for name in ("Momentum", "Mood", "Peeking", "Crashing")
        )
    )
    (user.home / "models.py").write_text(OWN_MODELS)
    user.imports("A", PRICES)
    spread = PRICES[["date"]].assign(value=PRICES.close / PRICES.close.mean() - 1)
    spread.to_csv(user.folder / "SPREAD.csv", index=False)
    assert "--series" in user.inline("import", "SPREAD.csv", exits=2).stderr
    user.inline("import", "SPREAD.csv", "--series")
    months = pd.date_range("2017-01-01", "2018-12-01", freq="MS")
    pd.DataFrame({"DATE": months, "CPI": PRICES.close[: len(months)]}).to_csv(
        user.folder / "x.csv", index=False
    )
    user.inline("import", "x.csv", "--series", "--lag", "40")

    with user.starts("run", "--verbose") as run:
        assert run.wait(300) == 3
    assert 'models.py", line' in run.output()
    assert user.query("SELECT DISTINCT symbol, model FROM fits ORDER BY ALL") == [
        ("A", "momentum"), ("A", "mood"), ("A", "nhmm"),
    ]  # fmt: skip
    [(_, crash), (_, peek)] = user.query(
        "SELECT model, message FROM data_issues WHERE model IS NOT NULL ORDER BY 1"
    )
    assert "ZeroDivisionError" in crash
    assert "looks ahead" in peek
    assert user.query("SELECT symbol, regime FROM current_regimes") == [("A", "wild")]
    [(share,)] = user.query("SELECT avg(rank) FROM regimes")
    assert user.query(
        "SELECT value FROM metrics WHERE (model, period, metric) = ('mood', 'all', 'volatile_share')"
    ) == [(pytest.approx(share),)]


def settings(home, source, type="mine.py:Momentum", more=""):
    (home / "mine.py").write_text(source)
    (home / "regimes.toml").write_text(f'[models.mine]\ntype = "{type}"\n{more}')
    return load_settings(Home(home))


def test_a_change_of_code_but_not_of_comments_changes_the_fingerprint(tmp_path):
    sources = OWN_MODELS, OWN_MODELS + "\n# a remark\n", OWN_MODELS.replace("self.share *", "-self.share *")
    first, same, other = (
        settings_hashes(settings(tmp_path, text).enabled_models)["mine"] for text in sources
    )
    assert first == same != other


def test_a_model_loads_from_a_package_with_its_own_keys(tmp_path, monkeypatch):
    (tmp_path / "desk_models.py").write_text(OWN_MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    assert settings(tmp_path, "", "desk_models:Momentum", "share = 0.5").enabled_models["mine"].share == 0.5


NEEDS = OWN_MODELS + "class Needy(Momentum):\n    def needs(self):\n        return (Need({}),)\n"


@pytest.mark.parametrize(
    ("source", "type", "cause"),
    [
        (OWN_MODELS, "gone.py:Momentum", "there is no file"),
        (OWN_MODELS, "mine.py:np", "no subclass of Model"),
        (OWN_MODELS, "no_such.package:Model", "ModuleNotFoundError"),
        ("x = (", "mine.py:Momentum", "SyntaxError"),
        ("\n\n1 / 0", "mine.py:Momentum", "line 3: ZeroDivisionError"),
        (NEEDS.format("'hmmm', 'rank'"), "mine.py:Needy", "needs the rows of hmmm"),
        (NEEDS.format("'hmm', 'volatility'"), "mine.py:Needy", "unknown column 'volatility'"),
        (NEEDS.format("'mine', 'p_up', 1"), "mine.py:Needy", "need each other's rows"),
    ],
)
def test_a_model_that_cannot_be_loaded_is_refused_with_the_cause(tmp_path, source, type, cause):
    with pytest.raises(InputError, match=cause):
        settings(tmp_path, source, type)
