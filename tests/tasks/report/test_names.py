import re
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.report.names import portfolio_page, symbol_page

AWKWARD = ["^GSPC", "GSPC", "gspc", "BRK-B", "BRK.B", "BRK/B", "EURUSD=X", "A/B", "A\\B", "O'X", "..", "."]
AWKWARD += ["CON", "COM1", "NUL.L", "INDEX", "index", "con", "日本", "X" * 400, "X" * 401]


each_kind = pytest.mark.parametrize("page_name", [symbol_page, portfolio_page])


def test_an_ordinary_name_is_that_of_its_page():
    assert (symbol_page("AAPL"), portfolio_page("aapl")) == ("symbols/AAPL.html", "portfolios/aapl.html")


@each_kind
def test_names_differ_on_a_disk_that_ignores_case(page_name):
    assert len({page_name(symbol).lower() for symbol in AWKWARD}) == len(AWKWARD)


@each_kind
def test_no_page_is_a_device_or_an_index(page_name):
    stems = {PureWindowsPath(page_name(symbol)).stem.upper() for symbol in AWKWARD}
    assert not stems & {"CON", "COM1", "NUL", "INDEX"}


@each_kind
@given(symbol=st.sampled_from(AWKWARD) | st.text(min_size=1))
def test_a_name_is_short_plain_and_inside_the_folder(page_name, symbol):
    path = PurePosixPath(page_name(symbol))
    assert str(path.parent) in ("symbols", "portfolios")
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,40}\.html", path.name)
