"""The DuckDB warehouse: schema, reading, writing and publishing."""
