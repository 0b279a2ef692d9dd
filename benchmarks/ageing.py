"""A warehouse as five years of nightlies would leave it, without running 1,260 of them."""

from pathlib import Path

from warehouse.home import Home
from warehouse.store import work_queue
from warehouse.store.record import FORECASTS, PORTFOLIO_REGIMES, REGIMES
from warehouse.store.symbols import tracked
from warehouse.working import open_working

_RUNS_DUE_FOR_COMPACTING = 60
_EARLIER = """CREATE TEMP TABLE earlier AS
SELECT
    date, lag(date, $1::INTEGER) OVER (ORDER BY date) AS moved,
    (SELECT string_agg(digit::VARCHAR, '' ORDER BY hash(digit, date)) FROM range(1, 10) AS t (digit)) AS digits
FROM (SELECT DISTINCT date FROM store.days)"""
_OWN_FIT = "(hash(symbol, model, date) >> 1)::BIGINT"


def add_five_years_of_nights(folder: Path) -> None:
    """Copy the five replayed years to the five before, and turn them into live rows with a fit of their own each.

    A day's parameters are those of its quarter with the digits shuffled, so that they pack no better than real ones.
    """
    with open_working(Home(folder), "a benchmark") as con:
        con.execute("SET memory_limit = '4GB'")
        [(days,)] = con.execute("SELECT count(DISTINCT date) FROM store.regimes").fetchall()
        con.execute(_EARLIER, [days])
        con.execute(
            f"""INSERT INTO fits
            SELECT fits.* REPLACE (
                {_OWN_FIT} AS fit_id, date AS train_end,
                translate(parameters, '123456789', digits) AS parameters
            )
            FROM (
                SELECT fit_id, date FROM store.regimes WHERE origin = 'replay' AND model NOT IN (
                    SELECT DISTINCT model FROM store.forecasts
                )
                UNION ALL SELECT fit_id, date FROM store.forecasts WHERE origin = 'replay' AND horizon = 1
            )
            JOIN fits USING (fit_id) JOIN earlier USING (date)"""
        )
        for table in (REGIMES, FORECASTS, PORTFOLIO_REGIMES):
            target = ", moved + (target_date - date)::INTEGER AS target_date" if table is FORECASTS else ""
            rows = f"FROM {table.name} AS old JOIN earlier USING (date)"
            con.execute(f"INSERT INTO {table.name} SELECT old.* REPLACE (moved AS date{target}) {rows}")
        for table in (REGIMES, FORECASTS):
            con.execute(
                f"""UPDATE {table.name}
                SET fit_id = {_OWN_FIT}, trained_through = date, origin = 'live'
                WHERE origin = 'replay' AND date > (SELECT max(moved) FROM earlier)"""
            )
        con.execute(
            """INSERT INTO runs BY NAME SELECT runs.* REPLACE (run_id + 1 + range AS run_id)
            FROM (FROM runs ORDER BY run_id DESC LIMIT 1) AS runs, range(?)""",
            [_RUNS_DUE_FOR_COMPACTING],
        )
        work_queue.rows_changed(con, tracked(con))
