"""A portfolio through the commands, Prefect and yfinance."""

import shlex

from tests.commands import only_models
from tests.data import currency_prices, sample_prices
from tests.yahoo.charts import CURRENCIES, LONDON

PRICES = sample_prices(last=600)


def test_a_book_is_fetched_with_its_rate_shown_in_money_and_repaired(user, yahoo):
    user.configure("history_years = 0.02\nworkers = 1\n" + only_models("correlated", "combined"))
    yahoo.list("AAA", PRICES)
    yahoo.list("BBB.L", sample_prices("nasdaq", last=600), LONDON)
    yahoo.list("GBPUSD=X", currency_prices(700)[1], CURRENCIES)
    files = {"good": "AAA,100\nBBB.L,-1000\n", "typo": "AAA,1\nNOPE,1\n", "other": "AAA,5\n"}
    for name, rows in files.items():
        (user.folder / f"{name}.csv").write_text(f"symbol,quantity\n{rows}")
    assert (
        "2 positions"
        in user.inline("portfolio", "set", "Al's book", "good.csv", "--date", "2018-06-01").stdout
    )
    user.inline("portfolio", "set", "typo", "typo.csv")
    assert "no figures yet" in user.inline("portfolio", "show", "Al's book").stdout
    assert "there is no portfolio 'x'" in user.inline("run", "--portfolio", "x", exits=2).stderr

    done = user.inline("run", exits=3)
    assert "Failed: typo: it holds NOPE" in done.stderr
    assert "it holds NOPE" in user.inline("portfolio", "show", "typo").stdout
    assert user.query("SELECT symbol FROM symbols WHERE NOT tracked") == [("GBPUSD=X",)]
    [(name, loss)] = user.query(
        "SELECT portfolio, var_99_money FROM current_portfolio_risk WHERE horizon = 1"
    )
    assert name == "Al's book" and f"({loss:,.0f})" in done.stdout
    shown = user.inline("portfolio", "show", name).stdout
    assert f"({loss:,.0f})" in shown and "BBB.L" in shown

    changed = user.inline("portfolio", "set", name, "other.csv", "--date", "2018-12-31").stdout
    assert (
        f"({loss:,.0f})"
        not in user.inline("portfolio", "show", name).stdout + user.inline("portfolio", "show").stdout
    )
    user.inline(*shlex.split(changed.split("Next:")[1])[1:])
    assert f"{5 * PRICES.close.iloc[-1]:,.0f} USD" in user.inline("portfolio", "show", name).stdout
    assert user.query("SELECT count(*) FROM archived_forecasts") == [(0,)]

    user.inline("portfolio", "set", "typo", "other.csv")
    assert user.query("SELECT tracked FROM symbols WHERE symbol = 'NOPE'") == [(False,)]
    user.inline("portfolio", "remove", name)
    assert user.query("FROM current_portfolio_risk") == [] != user.query("FROM portfolio_risk")
