"""From price files to one series a symbol."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tasks.prices.series import PRICE_COLUMNS, PriceSeries, clean_symbol
from tasks.progress import Progress, silent
from warehouse.errors import InputError


def read_prices(
    paths: Sequence[Path],
    *,
    symbol: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Progress = silent,
) -> list[PriceSeries]:
    """Read CSV and Parquet files of daily prices, as one series a symbol."""
    frames = []
    for done, path in enumerate(paths, 1):
        try:
            frames.append(_read_file(path, symbol, date_format, decimal, encoding))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from error
        except ValueError as error:
            raise InputError(f"{path}: {str(error).splitlines()[0]}") from error
        progress("Reading files", done, len(paths))
    series = []
    for name, rows in pd.concat(frames).drop_duplicates().groupby("symbol"):
        bars = rows.drop(columns="symbol").sort_values("date", ignore_index=True)
        if (twice := bars.date[bars.date.duplicated()]).size:
            raise InputError(f"{name} has two different bars for {twice.iloc[0]:%Y-%m-%d}")
        series.append(PriceSeries(str(name), bars))
    return series


def _read_file(
    path: Path, symbol: str | None, date_format: str | None, decimal: str | None, encoding: str | None
) -> pd.DataFrame:
    with path.open("rb") as file:
        if path.suffix.lower() == ".parquet":
            table = pd.read_parquet(file)
        else:
            table = pd.read_csv(file, encoding=encoding, decimal=decimal or ".")
    table = table.rename(columns=lambda name: name.strip().lower().replace(" ", "_"))
    if not {"date", "close"} <= set(table):
        raise InputError("needs a Date and a Close column")
    table = table.dropna(subset="close")
    if table.empty:
        raise InputError("holds no prices")
    bars = table.reindex(columns=list(PRICE_COLUMNS)).astype(float)
    bars["adj_close"] = bars.adj_close.fillna(bars.close)
    bars.insert(0, "date", pd.to_datetime(table.date, format=date_format or "%Y-%m-%d").dt.as_unit("us"))
    if symbol or "symbol" not in table:
        return bars.assign(symbol=clean_symbol(symbol or path.stem))
    return bars.assign(symbol=table.symbol.map({name: clean_symbol(name) for name in table.symbol.unique()}))
