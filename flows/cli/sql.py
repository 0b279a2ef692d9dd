"""`regimes sql`."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.published import check_published, open_published
from warehouse.tables import Connection, identifier, literal

_MOST_TABLE_ROWS = 1000
_ANSWERING = ("SELECT", "EXPLAIN", "PRAGMA", "CALL", "MULTI", "EXECUTE")
# A spreadsheet would run such text as a formula. Signed numbers, such as the state "-1,2", are left alone.
_FORMULA = r"^([=@\t\r]|[+-].*[\pL(])"


def run_sql(home: Home, query: str | None, file: Path | None, format: str, attach: Sequence[Path]) -> None:
    if file is not None:
        if query is not None:
            raise InputError("give a query or --file, not both")
        try:
            query = file.read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None
    with open_published(home) as con:
        for database in attach:
            _execute(con, f"ATTACH {literal(database)} AS {identifier(database.stem)} (READ_ONLY)", format)
        if query is None and sys.stdin.isatty():
            _interact(con, format)
            return
        try:
            _execute(con, sys.stdin.read() if query is None else query, format)
        except InputError as error:
            if not isinstance(error.__cause__, duckdb.ProgrammingError):
                check_published(home)
            raise


def _execute(con: Connection, script: str, format: str) -> None:
    try:
        for statement in con.extract_statements(_without_tail(script)):
            answer = con.sql(statement)
            if answer is None or statement.type.name not in _ANSWERING:
                continue
            if format == "table":
                _print_table(answer)
            else:
                _export(answer, format)
    except duckdb.Error as error:
        raise InputError(" ".join(str(error).split("\n\n")[0].split())) from error


def _without_tail(script: str) -> str:
    """DuckDB can neither show nor export a statement that ends in a semicolon and then a comment."""
    text, tokens = script.encode(), duckdb.tokenize(script)
    while tokens and (tokens[-1][1].name == "comment" or text[tokens[-1][0] :].startswith(b";")):
        text = text[: tokens.pop()[0]]
    return text.decode()


def _print_table(answer: duckdb.DuckDBPyRelation) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100_000
    answer.show(max_rows=_MOST_TABLE_ROWS, max_width=width, max_col_width=width)


def _export(answer: duckdb.DuckDBPyRelation, format: str) -> None:
    named = ", ".join(
        f"{_exported(f'#{at}', str(kind), format)} AS {identifier(name)}"
        for at, (name, kind) in enumerate(zip(answer.columns, answer.types, strict=True), 1)
    )
    with TemporaryDirectory() as folder:
        path = Path(folder) / "answer"
        layout = "FORMAT csv, HEADER" if format == "csv" else "FORMAT json, ARRAY"
        answer.query("answer", f"COPY (SELECT {named} FROM answer) TO {literal(path)} ({layout})")
        with path.open("rb") as text:
            shutil.copyfileobj(text, sys.stdout.buffer)
        sys.stdout.flush()


def _exported(column: str, kind: str, format: str) -> str:
    if format == "csv" and kind == "VARCHAR":
        return f"if(regexp_matches({column}, '{_FORMULA}'), '''' || {column}, {column})"
    if format == "json" and kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN or infinity
        return f"if(isfinite({column}), {column}, NULL)"
    return column


def _interact(con: Connection, format: str) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (importing it gives input() its history and editing)
    print("Read-only. End a query with a semicolon; SHOW TABLES; lists the tables; Ctrl-D leaves.")
    script = ""
    while True:
        try:
            script += input("    ...> " if script.strip() else "regimes> ") + "\n"
            if script.strip(" ;\n").lower() in ("exit", "quit", ".exit", ".quit"):
                return
            if script.rstrip().endswith(";"):
                ready, script = script, ""
                _execute(con, ready, format)
        except InputError as error:
            print(error, file=sys.stderr)
        except KeyboardInterrupt:
            script = ""
            print()
        except EOFError:
            print()
            return
