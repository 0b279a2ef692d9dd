"""Lists of symbols."""

from pathlib import Path

from tasks.prices.series import clean_symbol
from warehouse.errors import InputError


def read_symbol_list(path: Path) -> list[str]:
    """The symbols of a file with one a line, where `#` starts a comment."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from error
    return list(dict.fromkeys(clean_symbol(text) for line in lines if (text := line.split("#")[0].strip())))
