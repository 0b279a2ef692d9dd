"""`regimes demo`."""

from flows.cli.conclusion import conclude
from flows.cli.running import run_flow
from flows.cli.summary import (
    own_command,
)
from flows.edits import edit, run_import
from tasks.portfolios.sample import SAMPLE_PORTFOLIO, set_sample_portfolio
from tasks.prices.importing import import_prices
from tasks.prices.samples import sample_series
from warehouse.home import Home

_DEMO_QUERY = "SELECT symbol, date, regime, since, p_volatile FROM current_regimes"


def run_demo(users_home: Home) -> int:
    home = users_home.demo
    print("Running the nightly on the S&P 500 and the NASDAQ Composite, 1999 to 2018.", flush=True)
    samples = sample_series()
    run_import(
        home,
        [one.symbol for one in samples],
        lambda con, run_id: import_prices(con, samples, run_id, replace=True),
    )
    edit(home, "demo", set_sample_portfolio)
    command = f"{own_command().replace(' --demo', '')} --demo"
    suggestions = [f'{command} sql "{_DEMO_QUERY}"', f"{command} portfolio show {SAMPLE_PORTFOLIO}"]
    return conclude(home, run_flow(home, "run", fetch=False), suggestions)
