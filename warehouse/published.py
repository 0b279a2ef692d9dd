"""Reading the published file."""

import time

import duckdb

from warehouse.errors import InputError, RunError
from warehouse.home import Home
from warehouse.rescue import has_writer, rescue_stray_log
from warehouse.schema import check_version
from warehouse.tables import Connection

_ATTEMPTS = 3


def open_published(home: Home) -> Connection:
    """Open `market.duckdb` read-only. The connection keeps seeing that night's data."""
    if not home.published.exists():
        hint = "add --demo to read the demo" if home.demo.published.exists() else "or try `regimes demo`"
        raise InputError(f"no warehouse in {home.root}: start with `regimes run SYMBOL`; {hint}")
    rescue_stray_log(home)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            con = duckdb.connect(
                home.published, read_only=True, config={"autoinstall_known_extensions": False}
            )
            break
        except duckdb.Error as error:
            if has_writer(home.published):
                raise RunError(
                    f"another program has {home.published} open for writing; open it read-only instead"
                ) from error
            if attempt == _ATTEMPTS:
                raise
            time.sleep(0.05)  # the file may have been swapped at this instant
    try:
        if not check_version(con):
            raise InputError(f"{home.published} was not made by regime-warehouse; choose another --home")
    except InputError:
        con.close()
        raise
    return con
