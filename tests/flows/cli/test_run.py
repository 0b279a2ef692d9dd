"""The nightly and a backfill through the command, Prefect and yfinance."""

from tests.commands import only_models
from tests.data import sample_prices

PRICES = sample_prices(last=330)
QUICK = "history_years = 0.1\n" + only_models("hmm", "random_walk")


def test_a_symbol_is_fetched_whole_then_by_increments_while_a_reader_holds_the_file(user, yahoo):
    user.configure(QUICK)
    listing = yahoo.list("BRK-B", PRICES[:-1])
    assert "1 symbol: 329 new bars" in user("run", "brk-b").stdout

    listing.prices = PRICES
    with user.connect() as reader:
        done = user("run")
        assert str(reader.execute("SELECT max(date) FROM regimes").fetchone()[0]) == "2018-12-28"
    assert "1 new bar, 2 fits" in done.stdout
    assert done.stderr == "Warning: prices are out of date for BRK-B\n"
    assert yahoo.asked("BRK-B") == ["whole", "recent"]
    assert user.query("SELECT date::VARCHAR FROM current_regimes") == [("2018-12-31",)]
    assert user.query("SELECT command, status, bars_written FROM runs") == [
        ("run", "completed", 329),
        ("run", "completed", 1),
    ]

    published = (user.home / "market.duckdb").read_bytes()
    assert "nothing new" in user("run").stdout
    assert (user.home / "market.duckdb").read_bytes() == published


def test_the_market_comes_with_the_first_run_and_a_run_of_one_member_leaves_it_alone(user, yahoo):
    user.configure("history_years = 0\n" + only_models("hmm", "portfolio_hmm"))
    listings = [yahoo.list(symbol, PRICES[:-1]) for symbol in ("AAA", "BBB")]
    lead = user.inline("run", "AAA", "BBB").stdout.splitlines()[0]
    assert lead.startswith("Market: volatile on 2018-12-28")
    assert lead.endswith("(2 members, 100% of them volatile, average correlation 1.00)")
    for listing in listings:
        listing.prices = PRICES
    assert user.inline("run", "AAA").stdout.startswith(lead)
    assert user.inline("run", "BBB").stdout.startswith("Market: volatile on 2018-12-31")
    assert user.query("SELECT count(*) FROM market_regimes WHERE members = 2 AND NOT flagged") == [(2,)]


def test_one_bad_symbol_does_not_stop_the_rest(user, yahoo, prefect_api):
    user.configure(QUICK)
    yahoo.list("GOOD", PRICES)
    assert "Failed: O'B*D*: " in user.inline("run", "GOOD", "O'B*D*", exits=3).stderr
    assert user.query("SELECT DISTINCT symbol FROM regimes") == [("GOOD",)]
    assert user.query("SELECT symbol FROM data_issues WHERE kind = 'fetch_failed'") == [("O'B*D*",)]
    assert "Last run: partial" in user.inline("status", exits=1).stdout
    artifacts = prefect_api.post("/artifacts/filter").json()
    assert any("## Failures\n- O'B\\*D\\*: " in artifact["data"] for artifact in artifacts)

    user.inline("remove", "O'B*D*")
    assert "Failed" not in user.inline("status", exits=1).stdout


def test_backfill_fetches_only_what_is_missing_and_a_dry_run_nothing(user, yahoo):
    user.configure(QUICK).imports("MINE", PRICES)
    yahoo.list("NEW", PRICES)
    request = ["backfill", "MINE", "NEW", "--from", "2018-12-17", "--to", "2018-12-21", "--model", "hmm"]
    assert "hmm        1             5" in user.inline(*request, "--dry-run").stdout
    assert yahoo.requests == []
    user.inline(*request)
    assert {request.symbol for request in yahoo.requests} == {"NEW"}
    assert user.query("SELECT symbol, origin, count(*) FROM regimes GROUP BY ALL ORDER BY ALL") == [
        ("MINE", "replay", 5),
        ("NEW", "replay", 5),
    ]
    assert user.query("SELECT DISTINCT model FROM fits") == [("hmm",)]


def test_a_refused_file_changes_nothing(user):
    user.imports("A", PRICES)
    before = (user.home / "market.duckdb").read_bytes()
    PRICES.assign(close=PRICES["close"] * 2, adj_close=PRICES["close"] * 2).to_csv(
        user.folder / "A.csv", index=False
    )
    [line] = user.inline("import", "A.csv", exits=2).stderr.splitlines()
    assert "--replace" in line
    assert (user.home / "market.duckdb").read_bytes() == before


def test_symbols_are_added_from_a_list_and_removed_with_or_without_their_rows(user):
    (user.folder / "list.txt").write_text("# mine\n^gspc\nEURUSD=X\n")
    user.inline("add", "--file", "list.txt")
    user.imports("A", PRICES)
    user.inline("remove", "A", "^GSPC")
    assert user.query("SELECT symbol FROM current_regimes") == [("EURUSD=X",)]
    assert user.query("SELECT count(*) FROM prices") == [(330,)]
    user.inline("remove", "A", "--purge")
    assert user.query("SELECT symbol FROM prices UNION FROM (SELECT symbol FROM encodings)") == []


def test_a_covariate_symbol_is_fetched_unasked_and_a_row_waits_for_its_bar(user, yahoo):
    user.configure(only_models("hmm", "nhmm") + '[models.nhmm]\ncovariates = ["^VIX"]\n')
    user.env["REGIMES_HISTORY_YEARS"] = "0.02"
    yahoo.list("A", PRICES)
    vix = yahoo.list("^VIX", sample_prices("nasdaq", last=330)[:-1])
    newest = "SELECT max(date)::VARCHAR FROM model_regimes WHERE model = 'nhmm'"
    assert "waiting for the bar of ^VIX for 2018-12-31" in user.inline("run", "A").stdout
    assert user.query(newest) == [("2018-12-28",)]
    vix.prices = sample_prices("nasdaq", last=330)
    user.inline("run")
    assert user.query(newest) == [("2018-12-31",)]
    assert user.query("SELECT symbol FROM current_regimes") == [("A",)]
