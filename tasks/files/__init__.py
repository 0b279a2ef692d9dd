"""Reading users' files: prices, and lists of symbols."""

from tasks.files.prices import read_prices
from tasks.files.symbols import read_symbol_list

__all__ = ["read_prices", "read_symbol_list"]
