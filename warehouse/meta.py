"""Single facts about a warehouse, such as its format version and headline model."""

from warehouse.tables import Connection


def get(con: Connection, key: str) -> str | None:
    row = con.execute("SELECT value FROM store.meta WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def put(con: Connection, key: str, value: str) -> None:
    con.execute(
        """MERGE INTO store.meta USING (SELECT ? AS key, ? AS value) AS new USING (key)
        WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT""",
        [key, value],
    )
