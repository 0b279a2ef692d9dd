"""Prices for tests: real ones that arch installs, and reference files that may lie beside the checkout."""

import os
from functools import cache
from pathlib import Path

import pytest

REFERENCE_DATA = Path(os.environ.get("REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def reference_file(name):
    """A vendor's file, which the project may not redistribute. Skips the test where it is absent."""
    path = REFERENCE_DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not there; set REFERENCE_DATA to the folder of reference prices")
    return path


@cache
def _sample(name):
    from arch.data import nasdaq, sp500

    frame = {"sp500": sp500, "nasdaq": nasdaq}[name].load().reset_index()
    return frame.rename(columns=lambda column: column.lower().replace(" ", "_")).astype({"volume": float})


def sample_prices(name="sp500", last=None):
    """Real daily prices from 1999 to 2018, with the columns of the prices table."""
    frame = _sample(name)
    return frame.tail(last or len(frame)).reset_index(drop=True).copy()
