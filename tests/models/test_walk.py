import numpy as np
import pandas as pd
import pytest

from models.walk import refit_bars

DATES = pd.bdate_range("2019-01-01", "2021-06-30").to_numpy().astype("datetime64[D]")


@pytest.mark.parametrize(
    ("refit", "fitted_on"),
    [
        ("daily", "2021-05-13"),
        ("weekly", "2021-05-10"),
        ("monthly", "2021-05-03"),
        ("quarterly", "2021-04-01"),
        ("yearly", "2021-01-01"),
    ],
)
def test_a_day_uses_the_fit_from_the_first_trading_day_of_its_period(refit, fitted_on):
    day = np.searchsorted(DATES, np.datetime64("2021-05-13"))
    assert str(DATES[refit_bars(DATES, refit, 252)[day]]) == fitted_on


def test_the_first_fit_waits_for_a_year_of_bars():
    assert refit_bars(DATES, "yearly", 252)[249:254].tolist() == [-1, -1, 251, 251, 251]
