import numpy as np
import pandas as pd
import pytest

from models.bars import Bars
from models.distributions.earnings import A_WEEK_OFF, QUARTERS_AGO, YEARS_AGO, news_due, news_score


def bars_on(dates, periods_per_year=252):
    return Bars.from_frame(pd.DataFrame({"date": dates, "close": 1.0}), periods_per_year)


def plain_due(dates, news, today, coming):
    by_date = dict(zip(dates[: today + 1], news, strict=False))
    due = np.zeros(3)
    for column, lags in enumerate((YEARS_AGO, QUARTERS_AGO, A_WEEK_OFF)):
        for day in coming:
            earlier = {day - pd.Timedelta(days=lag): weight for lag, weight in lags.items()}
            known = {date: weight for date, weight in earlier.items() if date >= dates[0]}
            total = sum(weight * by_date.get(date, 0) for date, weight in known.items())
            due[column] += total / max(1, sum(known.values())) / len(coming)
    return due * (1 - news[max(0, today - 29) : today + 1].max())


@pytest.mark.parametrize(
    "week", ["Mon Tue Wed Thu Fri", "Sun Mon Tue Wed Thu", "Mon Tue Wed Thu Fri Sat Sun"]
)
def test_it_agrees_with_looking_up_each_earlier_date(week):
    dates = pd.bdate_range("2015-01-01", periods=1300, freq="C", weekmask=week)
    news = np.random.default_rng(0).random(1270) / 2
    horizons = (1, 5, 21)
    for horizon, due in zip(horizons, news_due(bars_on(dates[:1270]), news, horizons), strict=True):
        for today in (10, 100, 301, 302, 303, 304, 305, 1269):
            coming = dates[today + 1 : today + 1 + horizon]
            np.testing.assert_allclose(due[today], plain_due(dates, news, today, coming), atol=1e-12)


def test_a_report_that_came_early_is_no_longer_due():
    bars = bars_on(pd.bdate_range("2015-01-01", periods=520))
    news = np.zeros(520)
    news[::65] = 1
    assert news_due(bars, news, (1,))[0][-1, :2] == pytest.approx(1)
    news[-5] = 1
    assert news_due(bars, news, (1,))[0][-1, :2] == pytest.approx(0)


def test_news_takes_a_large_move_on_heavy_volume_or_on_unknown_volume():
    move, volume = np.array([(5, 1.2), (5, 0), (1, 1.2), (5, np.nan), (np.nan, np.nan)]).T
    assert news_score(move, volume).tolist() == [1, 0, 0, 1, 0]
