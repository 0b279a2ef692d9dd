import re
from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import given
from hypothesis import strategies as st

from tasks.report.names import page_name

AWKWARD = ["^GSPC", "GSPC", "gspc", "BRK-B", "BRK.B", "BRK/B", "EURUSD=X", "A/B", "A\\B", "O'X", "..", "."]
AWKWARD += ["CON", "COM1", "NUL.L", "INDEX", "index", "日本", "X" * 400, "X" * 401]


def test_an_ordinary_symbol_names_its_page():
    assert page_name("AAPL") == "symbols/AAPL.html"


def test_names_differ_on_a_disk_that_ignores_case():
    assert len({page_name(symbol).lower() for symbol in AWKWARD}) == len(AWKWARD)


def test_no_page_is_a_device_or_an_index():
    stems = {PureWindowsPath(page_name(symbol)).stem.upper() for symbol in AWKWARD}
    assert not stems & {"CON", "COM1", "NUL", "INDEX"}


@given(st.sampled_from(AWKWARD) | st.text(min_size=1))
def test_a_name_is_short_plain_and_inside_the_folder(symbol):
    path = PurePosixPath(page_name(symbol))
    assert str(path.parent) == "symbols"
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,40}\.html", path.name)
