from tests.data import sample_prices
from tests.warehouses import Warehouse, assert_same_rows, default_models, rows
from warehouse import compact
from warehouse.home import Home
from warehouse.tables import column
from warehouse.working import open_working

PRICES = sample_prices(last=300)


def test_after_many_nights_the_database_is_rewritten_in_symbol_order_with_every_row(tmp_path):
    home = Home(tmp_path)
    with open_working(home, "test") as con:
        warehouse = Warehouse(default_models("hmm", "markov_chain"), con)
        for end in (-1, None):
            warehouse.load(A=PRICES[:end], B=PRICES[:end]).nightly().evaluate()
        assert not compact.is_due(con)
        con.execute("""INSERT INTO runs (run_id, command, arguments, status, started_at, rows_written)
            SELECT range, 'run', '', 'completed', '2020-01-01', 1 FROM range(1, 61)""")
        assert column(con, "SELECT symbol FROM store.regimes") == ["A", "B", "A", "B"]
        tables = column(
            con, "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE table_name <> 'meta'"
        )
        before = rows(con, ignore=(), tables=tables)

    with open_working(home, "test", tidy=True) as con:
        assert column(con, "SELECT symbol FROM store.regimes") == ["A", "A", "B", "B"]
        assert_same_rows(rows(con, ignore=(), tables=tables), before)
        assert con.execute("SELECT count(*) FROM regimes").fetchall() == [(4,)]
        assert column(con, "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path NOTNULL") == [
            "v1.0.0+"
        ]
        assert not compact.is_due(con)
