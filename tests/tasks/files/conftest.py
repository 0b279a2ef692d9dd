import pytest

from tasks.files import read_prices
from tests.data import sample_prices
from warehouse.errors import InputError


@pytest.fixture
def prices():
    """Thirty real bars, in cents, with an adjusted close that differs from the close."""
    frame = sample_prices(last=30)
    frame["adj_close"] = 0.9 * frame["close"]
    return frame.round(dict.fromkeys(frame.columns[1:], 2))


@pytest.fixture
def write(tmp_path):
    def write(text, name="spx.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """The bars, by symbol, of a path or of a file with the given text."""

    def read(source, **options):
        path = write(source) if isinstance(source, str) else source
        return {series.symbol: series.bars for series in read_prices([path], **options)}

    return read


@pytest.fixture
def refusal(read):
    """The message with which a file is refused, which must be one line."""

    def refusal(source, **options):
        with pytest.raises(InputError) as caught:
            read(source, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
