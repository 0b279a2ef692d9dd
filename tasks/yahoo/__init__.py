"""Fetching prices from Yahoo Finance."""

from tasks.yahoo.fetch import Fetched, fetch_prices

__all__ = ["Fetched", "fetch_prices"]
