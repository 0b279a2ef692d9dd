"""Reading prices and covariates from data frames, as pandas, yfinance and the warehouse hold them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import multimode

import numpy as np
import pandas as pd

from models.arrays import Dates
from models.bars import Bars
from models.core import covariates
from models.core.aligning import Holdings, align
from models.core.calendars import Calendar, build_calendar, periods_per_year
from models.core.cleaning import clean
from models.core.covariates import Covariate, split_name
from models.core.history import History
from models.core.markets import calendar_of_dates, calendar_of_symbol
from models.core.quotes import PRICE_COLUMNS, Actions, Quotes, filled_adjusted
from models.panel import Panel

Frame = pd.DataFrame | pd.Series

# Names without case or punctuation, where they differ from ours.
_ALIASES = {
    "adjclose": "adj_close",
    "adjustedclose": "adj_close",
    "datetime": "date",
    "timestamp": "date",
    "ticker": "symbol",
    "stocksplits": "split",
    "knownat": "known_at",
}


def histories_of(
    prices: Frame, reads: Sequence[str], given: Mapping[str, Frame] | None = None, calendar: str | None = None
) -> dict[str, History[Bars]]:
    """Each symbol's cleaned history, with the covariates that a model `reads`. A nameless symbol is "".

    A covariate is among those `given`, or else it is one of the symbols in `prices`, and gets no history.
    """
    frames = _by_symbol(prices)
    sources = {split_name(name)[0].upper(): frame for name, frame in (given or {}).items()}
    read = {split_name(name)[0] for name in reads}
    if missing := sorted(read - sources.keys() - frames.keys()):
        raise ValueError(f"the model reads {', '.join(missing)}; pass it in covariates")
    known = {name: _covariate(name, (frames | sources)[split_name(name)[0]]) for name in reads}
    histories = {}
    for symbol in sorted(frames.keys() - (read - sources.keys()) or frames):
        quotes, actions = _quotes(frames[symbol])
        if quotes.usable.any():
            days = _calendar(symbol, quotes.dates, calendar)
            bars = replace(clean(quotes, actions).bars, periods_per_year=periods_per_year(days.name))
            histories[symbol] = History(bars, days).with_covariates(known)
    if not histories:
        raise ValueError("prices has no row with a positive close")
    return histories


def panel_of(prices: Frame, calendar: str | None = None) -> Panel:
    """The symbols side by side, on the sessions of most of them. Each has the weight 1 from its first bar on."""
    members = histories_of(prices, ())
    # Of calendars that are equally common, an exchange's comes before 24/5 and 24/7.
    name = calendar or max(multimode(member.calendar.name for member in members.values()))
    ends = np.concatenate([member.data.dates[[0, -1]] for member in members.values()])
    days = build_calendar(name, ends.min(), ends.max())
    dates = days.sessions[(days.sessions >= ends.min()) & (days.sessions <= ends.max())]
    holdings = Holdings(dates[:1], list(members), np.ones((1, len(members))))
    panel = align(members.items(), holdings, days, dates, periods_per_year(name)).data
    return replace(panel, weights=np.isfinite(panel.close).astype(float))


def quoted_closes(prices: Frame) -> dict[str, pd.Series]:
    """Each symbol's closes as they were given, by date."""
    return {symbol: frame.set_index("date")["close"] for symbol, frame in _by_symbol(prices).items()}


def _covariate(name: str, source: Frame) -> Covariate | None:
    frame = _tidy(source)
    if "value" not in frame:
        [frame, *more] = _by_symbol(frame).values()
        if more:
            raise ValueError(f"the covariate {name} must hold one symbol")
        quotes, _ = _quotes(frame)
        if not len(quotes):
            return None
        return covariates.of_prices(name, quotes, _calendar(split_name(name)[0], quotes.dates))
    frame = frame.dropna(subset="value")
    dates = frame["date"].to_numpy("datetime64[D]")
    if "known_at" in frame:
        known_at = pd.to_datetime(frame["known_at"], utc=True).to_numpy("datetime64[s]")
    elif covariates.is_daily(np.unique(dates)):
        known_at = covariates.end_of_day(dates)
    else:
        raise ValueError(f"the covariate {name} is not daily, so it needs the column known_at")
    return covariates.of_series(name, dates, known_at, frame["value"].to_numpy(float)) if len(dates) else None


def _calendar(symbol: str, dates: Dates, name: str | None = None) -> Calendar:
    return build_calendar(name or calendar_of_symbol(symbol) or calendar_of_dates(dates), dates[0], dates[-1])


def _quotes(frame: pd.DataFrame) -> tuple[Quotes, Actions]:
    frame = frame.dropna(subset="close")
    if frame["date"].duplicated().any():
        raise ValueError("prices must have one row a date for each symbol")
    frame = frame.reindex(columns=["date", *PRICE_COLUMNS, "split"])
    columns = (frame[name].to_numpy(float, na_value=np.nan) for name in ("close", "adj_close", "split"))
    frame["adj_close"] = filled_adjusted(*columns)
    splits = frame[frame["split"] > 0]
    actions = {
        (day.date(), "split"): ratio for day, ratio in zip(splits["date"], splits["split"], strict=True)
    }
    return Quotes.from_columns(frame["date"].to_numpy(), [frame[name] for name in PRICE_COLUMNS]), actions


def _by_symbol(prices: Frame) -> dict[str, pd.DataFrame]:
    frame = _tidy(prices.to_frame("close") if isinstance(prices, pd.Series) else prices)
    if "close" not in frame:
        if "adj_close" not in frame:
            raise ValueError(f"prices has no column named close, only {', '.join(frame.columns)}")
        frame = frame.assign(close=frame["adj_close"])
    if "symbol" not in frame:
        return {"": frame}
    return {str(symbol).upper(): own for symbol, own in frame.groupby("symbol", observed=True)}


def _tidy(source: Frame) -> pd.DataFrame:
    """Our column names, a row for each symbol and date, in date order."""
    frame = source.to_frame("value") if isinstance(source, pd.Series) else source
    if frame.columns.nlevels == 2:  # fields by tickers, in either order, as `yfinance.download` gives them
        tickers = int(bool({"close", "adj_close"} & set(map(_plain, frame.columns.get_level_values(0)))))
        frame = pd.DataFrame(frame.rename_axis(index="date").stack(tickers)).rename_axis(["date", "symbol"])
    frame = frame.rename(columns=_plain)
    for level in range(frame.index.nlevels):
        index = frame.index.get_level_values(level)
        name = "symbol" if _plain(index.name) == "symbol" else "date"
        if name not in frame and not pd.api.types.is_numeric_dtype(index):
            frame = frame.assign(**{name: index})
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are both named {frame.columns[frame.columns.duplicated()][0]}")
    if "date" not in frame:
        raise ValueError("the dates must be the index, or a column named date")
    frame = frame.reset_index(drop=True)
    return frame.assign(date=_days(frame["date"])).sort_values("date", kind="stable")


def _days(dates: pd.Series) -> pd.Series:
    """Each date in its own time zone, which for yfinance is the exchange's."""
    if not pd.api.types.is_datetime64_any_dtype(dates):
        dates = pd.to_datetime(dates.astype(str).str[:10], format="ISO8601", errors="coerce")
    if dates.isna().any():
        raise ValueError("every date must be a date, or text such as 2024-01-31")
    return dates.dt.tz_localize(None).dt.normalize()


def _plain(name: object) -> str:
    bare = re.sub(r"[\W_]", "", str(name).lower())
    return _ALIASES.get(bare, bare)
