import pandas as pd
import pytest

from tasks.files import read_prices
from tests.data import sample_prices
from warehouse.errors import InputError


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_long_file_gives_one_series_a_symbol(tmp_path, kind):
    prices = {name.upper(): sample_prices(name, 50) for name in ("nasdaq", "sp500")}
    table = pd.concat(frame.assign(symbol=name) for name, frame in prices.items())
    getattr(table, f"to_{kind}")(tmp_path / f"all.{kind}", index=False)
    series = read_prices([tmp_path / f"all.{kind}"])
    assert [each.symbol for each in series] == list(prices)
    for each in series:
        pd.testing.assert_frame_equal(each.bars, prices[each.symbol], check_dtype=False)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_prices([tmp_path / "absent.csv"])
